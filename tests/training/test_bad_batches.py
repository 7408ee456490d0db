"""A bad batch or setting is refused with its cause, and the evaluator stays as it was."""

import pickle

import numpy as np
import pytest

from boxscore import Evaluator, InputError

BOXES = [[0, 0, 10, 10], [5, 5, 20, 20]]
PRED = {"boxes": BOXES, "labels": [0, 1], "scores": [0.9, 0.8]}
TARGET = {"boxes": BOXES, "labels": [0, 1]}
MASKS = np.ones((2, 8, 8), bool)


def refused(evaluator, preds, targets):
    before = pickle.dumps(evaluator)
    with pytest.raises(InputError) as raised:
        evaluator.update(preds, targets)
    assert pickle.dumps(evaluator) == before
    return str(raised.value)


@pytest.mark.parametrize(
    ("pred", "target", "message"),
    [
        ({"scores": None}, {}, "preds[1] has no `scores`"),
        ({"labels": None}, {}, "preds[1] has no `labels`"),
        ({}, {"labels": None, "boxes": None, "bboxes": BOXES}, "targets[1] has no `labels`"),
        ({"scores": [0.5]}, {}, "preds[1] has 2 labels, but 1 of `scores`"),
        ({}, {"iscrowd": [0, 0, 1]}, "targets[1] has 2 labels, but 3 of `iscrowd`"),
        ({"scores": 0.5}, {}, "preds: `scores` must have an entry for each object"),
        ({"scores": [0.5, np.nan]}, {}, "preds[1], object 1: the score nan"),
        ({"scores": [[0.5], [0.4]]}, {}, "preds: cannot join the images' `scores`"),
        ({"boxes": [[0, 0, 1, np.inf], BOXES[0]]}, {}, "preds[1], object 0: the box"),
        ({"boxes": [[9, 9, 2, 2], [0, 0, 1, np.nan]]}, {}, "preds[1], object 1: the box"),
        ({}, {"boxes": [BOXES[0], [9, 9, 2, 2]]}, "targets[1], object 1: read as xyxy"),
        ({}, {"boxes": [BOXES[0], [9, 9, 2, 2]]}, "pass xywh as the box layout"),
        ({"boxes": [[0, 0, 1], BOXES[0]]}, {}, "preds: cannot join the images' `boxes`"),
        ({}, {"area": [1, -1]}, "targets[1], object 1: the area -1"),
        ({"labels": [0, 0.5]}, {}, "whole numbers, but one is 0.5"),
        ({}, {"labels": ["cat", "emu"]}, "targets: label emu is not in `names`"),
        ({"labels": [0, 2]}, {}, "preds: label 2 is not in `names`"),
        ({}, {"image_id": None}, "targets[1]: `image_id` must be"),
        ({}, {"image_id": [1, 2]}, "targets[1]: `image_id` must be"),
        ({}, {"image_id": [[1], [1, 2]]}, "targets: each `image_id` must be one"),
        ({}, {"image_id": 1, "labels": [1, 1]}, "Image 1 came before with different truth"),
        ({}, {"image_id": 2, "iscrowd": [0, 1]}, "Image 2 came before with different truth"),
    ],
)
def test_bad_image(pred, target, message):
    evaluator = Evaluator(names=["cat", "dog"])
    evaluator.update([PRED], [TARGET | {"image_id": 1}])
    targets = [TARGET | {"image_id": 2}, TARGET | {"image_id": 3} | target]
    assert message in refused(evaluator, [PRED, PRED | pred], targets)


@pytest.mark.parametrize(
    ("preds", "targets", "message"),
    [
        ([TARGET], [PRED], "The predictions come first"),
        (PRED, TARGET, "`preds` must be a list with one dict for each image"),
        ([np.zeros((2, 6))], [TARGET], "`preds` must be a list with one dict for each image"),
        ([PRED, PRED], [TARGET], "`preds` has 2 images, but `targets` has 1"),
        ([PRED | {"boxes": np.zeros((2, 5))}], [TARGET], "preds: Boxes must have the shape (n, 4)"),
        ([PRED | {"scores": np.zeros((2, 80))}], [TARGET], "`scores` must be one number an object"),
        ([PRED | {"image_id": 1}], [TARGET | {"image_id": 2}], "preds[0] is of image 1"),
        ([PRED], [TARGET | {"image_id": 2}], "Give one to all or to none"),
    ],
)
def test_bad_batch(preds, targets, message):
    evaluator = Evaluator()
    evaluator.update([PRED], [TARGET])
    assert message in refused(evaluator, preds, targets)


@pytest.mark.parametrize(
    ("pred", "target", "message"),
    [
        (MASKS * 0.7, MASKS, "Threshold probabilities first"),
        (MASKS[:, :4], MASKS, "preds[0], object 0: the mask is 8 x 4 pixels"),
        (MASKS[:, 0], MASKS, "must have the shape (height, width)"),
        (None, MASKS, "preds[0] has no `masks`"),
        (MASKS, ~MASKS, "came before with different truth"),
    ],
)
def test_bad_masks(pred, target, message):
    evaluator = Evaluator(iou_type="segm")
    evaluator.update([PRED | {"masks": MASKS}], [TARGET | {"masks": MASKS, "image_id": 1}])
    assert message in refused(
        evaluator, [PRED | {"masks": pred}], [TARGET | {"masks": target, "image_id": 1}]
    )


@pytest.mark.parametrize(
    ("iou_type", "shapes", "message"),
    [
        ("keypoints", {"keypoints": np.ones((2, 5, 3))}, "preds has 5 keypoints an object"),
        ("keypoints", {"keypoints": np.full((2, 17, 3), np.nan)}, "preds[0], object 0: the keypoints"),
        ("obb", {"quads": np.full((2, 4, 2), 1e12)}, "preds[0], object 0: corners must be"),
    ],
)
def test_bad_points(iou_type, shapes, message):
    assert message in refused(Evaluator(iou_type=iou_type), [PRED | shapes], [{"labels": []}])


@pytest.mark.parametrize(
    ("other", "target", "message"),
    [
        ({"iou": 0.5}, {"image_id": 2}, "settings differ: iou_thresholds"),
        ({"names": ["a", "b"]}, {"image_id": 2}, "settings differ: names"),
        ({}, {}, "Give one to all or to none"),
        ({}, {"image_id": 1, "area": [3, 3]}, "Image 1 came before with different truth"),
    ],
)
def test_bad_merge(other, target, message):
    first, second = Evaluator(), Evaluator(**other)
    first.update([PRED], [TARGET | {"image_id": 1}])
    second.update([PRED], [TARGET | target])
    before = pickle.dumps(first)
    with pytest.raises(InputError, match=message):
        first.merge(second)
    assert pickle.dumps(first) == before


@pytest.mark.parametrize(
    ("settings", "message"),
    [
        ({"layout": "ltrb"}, "Unknown box layout"),
        ({"protocol": "voc12", "layout": "xyxyn"}, "in pixels"),
        ({"names": ["cat"], "ignore": "cta"}, "Did you mean 'cat'"),
        ({"class_iou": {"cat": 0.7}}, "Name them with `names`"),
        ({"names": {"cat": 0}}, "must map whole numbers to names"),
        ({"frequencies": {0: "rare"}}, "Unknown frequency 'rare'"),
        ({"iou_type": "keypoints", "keypoint_sigmas": [0.1, 0]}, "sigma"),
        ({"names": "names.txt"}, "must be a list of names"),
    ],
)
def test_bad_settings_are_refused_before_the_first_batch(settings, message):
    with pytest.raises(InputError, match=message):
        Evaluator(**settings)
