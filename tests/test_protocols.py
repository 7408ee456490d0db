"""Protocols on shapes, and in units, other than their benchmark's own."""

from dataclasses import replace

import numpy as np
import pytest

import boxscore
from boxscore.protocols.benchmarks import COCO, PROTOCOLS, ULTRALYTICS, named
from boxscore.render.wording import protocol_title, rules_of

ONE = {"images": [1], "labels": ["cat"]}


def evaluate(true, found, protocol, **options):
    truth = boxscore.Truth.from_arrays(**ONE | true)
    return boxscore.evaluate(
        truth, boxscore.Detections.from_arrays(**ONE | found, scores=[1]), protocol, **options
    )


def test_ultralytics_finds_a_tiny_normalised_box_at_every_threshold():
    tiny = {"boxes": [[0.5, 0.5, 0.001, 0.001]], "layout": "xywhn"}
    assert evaluate(tiny, tiny, "ultralytics").map == pytest.approx(0.995)


@pytest.mark.parametrize("protocol", ["ultralytics", ULTRALYTICS], ids=["name", "value"])
def test_a_mask_overlap_exactly_on_a_threshold_passes_under_ultralytics(protocol):
    true, found = np.zeros((2, 1, 10, 10), bool)
    true[0, :5] = found[0, :3] = True
    aps = evaluate({"masks": true}, {"masks": found}, protocol, iou_type="segm").classes["cat"].ap_by_iou
    assert (aps[0.6], aps[0.65]) == pytest.approx((0.995, 0))


@pytest.mark.parametrize("name", PROTOCOLS)
def test_a_pose_without_labelled_points_steals_no_detection(name):
    poses = [[[10, 10, 2], [30, 60, 2]], [[0, 0, 0], [0, 0, 0]]]
    true = {"images": [1, 1], "labels": ["cat"] * 2, "keypoints": poses, "boxes": [[0, 0, 40, 70]] * 2}
    true["attributes"] = {"height": [60, 60], "vis_ratio": [1, 1]}
    found = {"keypoints": [[[11, 10], [30, 61]]]}
    result = evaluate(true, found, name, iou_type="keypoints", keypoint_sigmas=[0.1, 0.1])
    assert (result.classes["cat"].tp, result.classes["cat"].fn) == (1, name.startswith("ultralytics"))


def test_a_protocol_as_a_value_changes_with_the_shapes_as_its_name_does():
    pose = {"keypoints": np.arange(34).reshape(1, 17, 2)}
    assert evaluate(pose, pose, COCO, iou_type="keypoints").protocol == named("coco", "keypoints")


def test_rules_for_boxes_are_neither_applied_to_other_shapes_nor_claimed():
    assert rules_of(named("imagenet", "segm")) == ["masks", "IoU >= 0.5", "all-point AP"]
    quad = {"quads": [[0.2, 0, 0.4, 0.2, 0.2, 0.4, 0, 0.2]], "layout": "xyxyn"}
    assert evaluate(quad, quad, "voc12", iou_type="obb").map == 1
    with pytest.raises(boxscore.InputError, match="rules for upright boxes"):
        replace(ULTRALYTICS, iou_type="segm")


@pytest.mark.parametrize(
    ("name", "iou_type", "title"),
    [
        ("lvis", "segm", "lvis"),
        ("dota", "obb", "dota"),
        ("dota", "bbox", "dota (modified)"),
        ("lvis", "keypoints", "lvis (modified)"),
        ("ultralytics", "keypoints", "ultralytics"),
        ("ultralytics-8.3", "obb", "ultralytics-8.3"),
    ],
)
def test_a_number_that_is_not_the_benchmarks_own_is_marked(name, iou_type, title):
    assert protocol_title(named(name, iou_type)) == title
