"""What real loops do: pad their batches, flag objects, feed from threads, and keep what they fed."""

import sys
from concurrent.futures import ThreadPoolExecutor

import numpy as np
import pytest

import boxscore
from boxscore import Evaluator, InputWarning
from tests.batches import assert_same, class_names, fed, images_of, shapes_example

BOXES = [[10, 10, 50, 50], [100, 100, 160, 160]]


def scored(preds, targets, *protocol, **settings):
    evaluator = Evaluator(*protocol, **settings)
    evaluator.update(preds, targets)
    return evaluator.compute()


def test_lvis_honours_the_ignore_flag():
    pred = {"boxes": BOXES[:1], "labels": [0], "scores": [0.9]}
    target = {"boxes": BOXES, "labels": [0, 0], "ignore": [0, 1]}
    assert scored([pred], [target], "lvis").map == pytest.approx(1)
    under_coco = scored([pred], [target])
    assert under_coco.map == pytest.approx(51 / 101)
    assert "The `ignore` flag, set on 1 object, plays no part" in under_coco.warnings[0]


@pytest.mark.parametrize("layout", ["xyxy", "xywh", "cxcywh"])
@pytest.mark.parametrize(("number", "label"), [(-1, -1), (0, 0), (0, -1), (0, 255), (-100, -100)])
def test_padding_is_no_object_and_no_detection(layout, number, label):
    target = {"boxes": BOXES + [[number] * 4] * 3, "labels": [0, 1] + [label] * 3}
    empty = {"boxes": [[number] * 4] * 5, "labels": [label] * 5}
    preds = [target | {"scores": [0.9, 0.8] + [number] * 3}, empty | {"scores": [number] * 5}]
    result = scored(preds, [target, empty], names=["cat", "dog"], layout=layout)
    assert (result.map, result.image_count, result.warnings) == (pytest.approx(1), 2, ())
    assert [(each.objects, each.detections) for each in result.classes.values()] == [(1, 1), (1, 1)]


def test_a_confident_box_of_zeros_is_a_false_positive():
    pred = {"boxes": [BOXES[0], [0] * 4], "labels": [0, 0], "scores": [0.5, 0.9]}
    assert scored([pred], [{"boxes": BOXES[:1], "labels": [0]}]).map == pytest.approx(0.5)


def test_a_class_of_regions_is_doubted_until_its_rows_are_flagged():
    pred = {"boxes": [BOXES[0], [110, 110, 130, 130]], "labels": [0, 0], "scores": [0.5, 0.9]}
    target, names = {"boxes": BOXES, "labels": [0, 1]}, ["car", "DontCare"]
    with pytest.warns(InputWarning, match="DontCare is scored as a class.*`ignore_region`"):
        scored([pred], [target], names=names)
    flagged = scored([pred], [target | {"ignore_region": [0, 1]}], names=names)
    assert (flagged.map, flagged.warnings) == (pytest.approx(1), ())


@pytest.mark.parametrize("keep", [False, True])
def test_four_threads_lose_no_image(keep):
    rng, evaluator = np.random.default_rng(0), Evaluator(keep=keep)
    corners = rng.uniform(0, 500, (800, 60, 2))
    boxes, scores = np.dstack([corners, corners + 30]), rng.random((800, 60))
    images = [
        (
            {"boxes": boxes[key], "labels": [0] * 60, "scores": scores[key]},
            {"boxes": boxes[key, :5], "labels": [0] * 5, "image_id": key},
        )
        for key in range(800)
    ]

    def feed(first):
        fed(evaluator, images[first::4][:100], 1).__getstate__()  # Pickling matches what has waited.
        fed(evaluator, images[first::4][100:], 1)

    interval = sys.getswitchinterval()
    sys.setswitchinterval(1e-5)
    try:
        with ThreadPoolExecutor(4) as pool:
            list(pool.map(feed, range(4)))
    finally:
        sys.setswitchinterval(interval)
    assert_same(evaluator.compute(), fed(Evaluator(), images, 800).compute())


def test_a_kept_result_has_the_analyses_of_one_run():
    truth, found = shapes_example()
    first, second = (Evaluator(names=class_names(truth), layout="xywh", keep=True) for _ in range(2))
    images = images_of(truth, found)
    kept = fed(first, images[1::2]).merge(fed(second, images[::2])).compute()
    whole = boxscore.evaluate(truth, found)
    assert_same(kept, whole)
    for part in "counts", "costs", "confusion", "label_mistake_count":
        assert boxscore.errors(kept).to_json()[part] == boxscore.errors(whole).to_json()[part]
    assert np.bincount(kept.verdicts().verdict).tolist() == np.bincount(whole.verdicts().verdict).tolist()
