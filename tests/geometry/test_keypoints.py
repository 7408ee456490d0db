from dataclasses import replace

import numpy as np
import pytest
from pycocotools.cocoeval import COCOeval

from boxscore import evaluate, geometry
from boxscore._util.errors import InputError
from boxscore.protocols import benchmarks
from boxscore.tables.objects import Detections, Truth
from tests.geometry.samples import all_overlaps, one_image

POSES = benchmarks.named("coco", "keypoints")
TWO_POINTS = replace(POSES, keypoint_sigmas=(0.5, 0.5))


def reference_oks(true, boxes, areas, found, sigmas):
    evaluator = COCOeval(iouType="keypoints")
    evaluator.params.maxDets = [len(found)]
    if sigmas is not None:
        evaluator.params.kpt_oks_sigmas = sigmas
    evaluator._gts[1, 1] = [
        {"keypoints": pose.ravel().tolist(), "bbox": box.tolist(), "area": area}
        for pose, box, area in zip(true, boxes, areas.tolist(), strict=True)
    ]
    evaluator._dts[1, 1] = [{"keypoints": pose.ravel().tolist(), "score": 1} for pose in found]
    return evaluator.computeOks(1, 1)


@pytest.mark.parametrize("seed", range(3))
@pytest.mark.parametrize("points", [1, 4, 8, 17, 133, 600])
def test_oks_is_that_of_pycocotools_to_the_last_bit(points, seed):
    rng = np.random.default_rng(seed)
    sigmas = None if points == 17 else rng.uniform(0.02, 0.2, points)
    protocol = POSES if sigmas is None else replace(POSES, keypoint_sigmas=tuple(sigmas))
    true = rng.uniform(0, 200, (10, points, 3))
    true[:, :, 2] = 2 * (rng.random((10, points)) < np.linspace(0, 1, 10)[:, None])
    found = true[rng.integers(0, 10, 25)] + rng.normal(0, 1, (25, points, 3)) * rng.uniform(0, 12, (25, 1, 1))
    boxes, areas = rng.uniform(10, 70, (10, 4)), np.append(rng.uniform(100, 9000, 9), 0)
    truth = one_image(Truth, 10, keypoints=true, boxes=boxes, layout="xywh", area=areas)
    detections = one_image(Detections, 25, keypoints=found)

    expected = reference_oks(true, boxes, areas, found, sigmas)
    np.testing.assert_array_equal(all_overlaps(truth, detections, protocol, rng.random(10) < 0.3), expected)
    for floor in 0.1, expected.max(), 1:
        pruned = all_overlaps(truth, detections, protocol, floor=floor)
        np.testing.assert_array_equal(pruned * (pruned >= floor), expected * (expected >= floor))


def test_truths_without_points_are_unmeasurable():
    truth = one_image(
        Truth, 3, keypoints=[[[1, 1, 2], [np.nan, np.nan, 0]], [[0, 0, 0]] * 2, [[1, 1, 1]] * 2]
    )
    detections = one_image(Detections, 0, keypoints=[])
    assert geometry.prepare(truth, detections, TWO_POINTS).unmeasurable.tolist() == [False, True, False]
    stated = replace(truth, keypoint_counts=np.array([np.nan, np.nan, 0]))
    assert geometry.prepare(stated, detections, TWO_POINTS).unmeasurable.tolist() == [False, True, True]


def test_areas_come_from_boxes_or_else_from_the_points():
    pose = [[[10, 10], [14, 15]]]
    bare = geometry.prepare(*(one_image(kind, 1, keypoints=pose) for kind in (Truth, Detections)), TWO_POINTS)
    assert (bare.truth.area, bare.detections.area) == (20, 20)
    tables = (one_image(kind, 1, keypoints=pose, boxes=[[0, 0, 9, 9]]) for kind in (Truth, Detections))
    boxed = geometry.prepare(*tables, TWO_POINTS)
    assert (boxed.truth.area, boxed.detections.area) == (81, 81)


@pytest.mark.parametrize(
    ("shapes", "protocol", "message"),
    [
        ({"keypoints": np.ones((1, 2, 3))}, POSES, "2 keypoints an object, but there are sigmas for 17"),
        ({"keypoints": np.ones((1, 2, 3))}, replace(POSES, keypoint_sigmas=(1, 0)), "positive sigma"),
        ({"keypoints": [[[1, 1], [np.inf, 1]]]}, TWO_POINTS, "row 1.*finite"),
        ({"keypoints": np.ones((1, 2, 4))}, TWO_POINTS, "must have the shape"),
        ({"boxes": [[0, 0, 1, 1]]}, TWO_POINTS, "holds no keypoints"),
    ],
)
def test_unusable_poses_are_refused(shapes, protocol, message):
    with pytest.raises(InputError, match=message):
        evaluate(one_image(Truth, 1, **shapes), one_image(Detections, 1, **shapes), protocol)
