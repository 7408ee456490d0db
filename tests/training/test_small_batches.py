"""Images that come a few at a time wait on a tray, which changes neither a result nor a refusal."""

import pickle

import numpy as np
import pytest

from boxscore import Evaluator, InputError
from tests.batches import assert_same


def image(number, **changes):
    rng = np.random.default_rng(number)
    count = number % 4 + (number == 0)
    boxes = np.hstack([corner := rng.uniform(0, 90, (count, 2)), corner + rng.uniform(20, 90, (count, 2))])
    points = boxes[:, None, :2] + rng.uniform(0, 20, (count, 17, 2))
    shared = {"labels": rng.integers(0, 3, count), "keypoints": points}
    target = shared | {"boxes": boxes, "image_id": number, "iscrowd": rng.random(count) < 0.1}
    pred = shared | {
        "boxes": (boxes + rng.normal(0, 2, boxes.shape)).astype("f4"),
        "scores": rng.random(count),
    }
    return pred | changes.get("pred", {}), target | changes.get("target", {})


def bit_by_bit(images, size=1, **options):
    evaluator = Evaluator(**options)
    for first in range(0, len(images), size):
        evaluator.update(*zip(*images[first : first + size], strict=True))
    return evaluator


def at_once(images, **options):
    evaluator = Evaluator(**options)
    evaluator.update(*zip(*images, strict=True))
    return evaluator.compute()


@pytest.mark.parametrize("options", [{}, {"iou_type": "keypoints"}, {"names": ["a", "b", "c"]}])
@pytest.mark.parametrize("size", [1, 3])
def test_the_result_is_that_of_one_batch(options, size):
    images = [image(number) for number in range(600)]
    images[50] = image(50, pred={"scores": np.array([-1.0, 0.5])})
    images[70] = image(70, target={"labels": np.array([1, -1]), "boxes": np.array([[1, 1, 9, 9], [-1] * 4])})
    images[90] = image(90, target={"area": np.array([5, 50_000])})
    images[110] = image(110, target={"image_id": np.array([110])}, pred={"labels": [0, 1]})
    evaluator = bit_by_bit([*images, images[599], images[5]], size, **options)
    assert_same(pickle.loads(pickle.dumps(evaluator)).compute(), at_once(images, **options))
    assert_same(evaluator.compute(), at_once(images, **options))


def test_equal_scores_rank_by_arrival_without_ids():
    images = [image(number, pred={"scores": np.ones(number % 4)}) for number in range(1, 40)]
    for _, target in images:
        del target["image_id"]
    images[20][0]["note"] = "Not like the others"
    assert_same(bit_by_bit(images).compute(), at_once(images))


def test_arrays_may_be_used_again():
    images = [image(number) for number in range(9)]
    expected, evaluator = at_once(images), bit_by_bit(images)
    for pred, target in images:
        pred["scores"][:], target["boxes"][:], target["labels"][:] = 0, 1, 2
    assert_same(evaluator.compute(), expected)


@pytest.mark.parametrize(
    ("side", "field", "value", "reason"),
    [
        ("pred", "scores", np.array([np.nan]), "finite"),
        ("pred", "scores", np.array([0.5, 0.5]), "2 of `scores`"),
        ("pred", "scores", None, "has no `scores`"),
        ("pred", "labels", np.array([0.5]), "whole numbers"),
        ("pred", "labels", np.array([7]), "not in `names`"),
        ("pred", "boxes", np.ones((1, 5)), "shape"),
        ("pred", "boxes", np.array([["a"] * 4]), "must hold numbers"),
        ("target", "boxes", np.array([[9, 9, 5, 20]]), "negative"),
        ("target", "boxes", np.array([[0, 0, np.inf, 20]]), "finite"),
        ("target", "image_id", 2, "different truth"),
        ("target", "image_id", 0, "different truth"),
        ("target", "image_id", None, "Give one to all"),
        ("target", "image_id", 1.5, "whole number"),
    ],
)
def test_a_faulty_image_is_refused_as_it_comes(side, field, value, reason):
    images, names = [image(number) for number in range(5)], ["a", "b", "c"]
    evaluator, (pred, target) = bit_by_bit(images, names=names), image(5, **{side: {field: value}})
    with pytest.raises(InputError, match=reason):
        evaluator.update([pred], [target])
    with pytest.raises(InputError):  # The sound image before it is not kept either.
        evaluator.update(*zip(image(6), (pred, target), strict=True))
    assert_same(evaluator.compute(), at_once(images, names=names))


def test_an_id_may_not_come_twice_in_a_batch_with_different_truth():
    evaluator = bit_by_bit([image(0)])
    with pytest.raises(InputError, match="different truth"):
        evaluator.update(*zip(image(1), image(2, target={"image_id": 1}), strict=True))
