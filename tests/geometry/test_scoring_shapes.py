"""Masks, poses and oriented boxes from records to metrics."""

import copy

import numpy as np
import pytest
from pycocotools import mask
from pycocotools.coco import COCO
from pycocotools.cocoeval import COCOeval

import boxscore

HEIGHT, WIDTH = 150, 200
DIAMOND = [20, 0, 40, 20, 20, 40, 0, 20]


def dataset(annotations, images=1):
    return {
        "info": {},
        "images": [{"id": image, "height": HEIGHT, "width": WIDTH} for image in range(images)],
        "categories": [{"id": label, "name": f"class {label}"} for label in (1, 2)],
        "annotations": [
            {"id": number, "image_id": 0, "category_id": 1, "iscrowd": 0} | annotation
            for number, annotation in enumerate(annotations, 1)
        ],
    }


def scene(rng, fields):
    """Objects whose 17 points are both an outline and a pose, each with a few disturbed detections."""
    objects, detections = [], []
    angles = np.linspace(0, 2 * np.pi, 17, endpoint=False)
    for _ in range(40):
        place = {"image_id": int(rng.integers(6)), "category_id": int(rng.integers(1, 3))}
        size = rng.choice([10, 30, 80])
        radii = size * rng.uniform(0.6, 1, (17, 1))
        points = rng.uniform(0, 150, 2) + radii * np.column_stack([np.cos(angles), np.sin(angles)])
        visible = 2 * (rng.random(17) < rng.choice([0, 0.7, 0.7]))
        image_labels = {"iscrowd": int(rng.random() < 0.1), "num_keypoints": int(np.count_nonzero(visible))}
        objects.append(place | shapes(points, visible) | image_labels | {"area": 2.0 * size * size})
        for _ in range(rng.integers(4)):
            found = shapes(points + rng.normal(0, size * rng.uniform(0, 0.2), (17, 2)), np.ones(17))
            found["segmentation"] = mask.frPyObjects(found["segmentation"], HEIGHT, WIDTH)[0]
            detections.append(
                place | {name: found[name] for name in fields} | {"score": round(rng.random(), 1)}
            )
    return dataset(objects, 6), detections


def shapes(points, visible):
    return {
        "segmentation": [points.ravel().tolist()],
        "keypoints": np.column_stack([points, visible]).ravel().tolist(),
        "bbox": [*points.min(axis=0).tolist(), *np.ptp(points, axis=0).tolist()],
    }


@pytest.mark.parametrize("seed", range(3))
@pytest.mark.parametrize(
    ("iou_type", "fields"),
    [
        ("segm", ["segmentation"]),
        ("segm", ["segmentation", "bbox"]),
        ("segm", ["bbox"]),
        ("bbox", ["segmentation"]),
        ("keypoints", ["keypoints"]),
        ("keypoints", ["keypoints", "bbox"]),
    ],
)
def test_metrics_are_those_of_pycocotools(iou_type, fields, seed):
    truth, detections = scene(np.random.default_rng(seed), fields)
    coco = COCO()
    coco.dataset = copy.deepcopy(truth)
    coco.createIndex()
    reference = COCOeval(coco, coco.loadRes(copy.deepcopy(detections)), iou_type)
    reference.evaluate()
    reference.accumulate()
    reference.summarize()
    # Boxes are scored as masks only on request.
    metrics = boxscore.evaluate(truth, detections, iou_type=iou_type, as_is=fields == ["bbox"]).metrics
    assert 0 < metrics["AP"] < 1
    assert np.nan_to_num(list(metrics.values()), nan=-1) == pytest.approx(reference.stats, abs=1e-12)


def detected(**shape):
    return [{"image_id": 0, "category_id": 1, "score": 1, "bbox": [0, 0, 40, 40]} | shape]


def test_a_true_object_without_a_mask_is_a_miss_and_is_named():
    truth = dataset([{"bbox": [0, 0, 40, 40], "segmentation": each} for each in ([DIAMOND], [])])
    result = boxscore.evaluate(truth, detected(segmentation=[DIAMOND]), iou_type="segm")
    assert result.metrics["AR100"] == 0.5
    assert any("2: there is no mask" in warning for warning in result.warnings)


@pytest.mark.parametrize("polygon", [DIAMOND, DIAMOND + DIAMOND[:2]])
def test_oriented_boxes_may_be_coco_polygons(polygon):
    truth = dataset([{"bbox": [0, 0, 40, 40], "segmentation": [polygon]}])
    assert boxscore.evaluate(truth, detected(poly=DIAMOND), iou_type="obb").map == pytest.approx(1)
    # The upright box covers twice the diamond, which passes the first of ten thresholds.
    assert boxscore.evaluate(truth, detected(), iou_type="obb").map == pytest.approx(0.1)


def test_an_odd_polygon_among_oriented_boxes_is_refused():
    polygons = DIAMOND, DIAMOND, [*DIAMOND, 5, 5]
    truth = dataset([{"bbox": [0, 0, 40, 40], "segmentation": [each]} for each in polygons])
    with pytest.raises(boxscore.InputError, match="3: `segmentation` is not one polygon of four corners"):
        boxscore.evaluate(truth, detected(), iou_type="obb")


def test_oriented_boxes_in_fractions_need_no_image_size():
    common = {"images": [0], "labels": [0], "layout": "xyxyn"}
    truth = boxscore.Truth.from_arrays(quads=[np.divide(DIAMOND, 64)], **common)
    detections = boxscore.Detections.from_arrays(boxes=[[0, 0, 40 / 64, 40 / 64]], scores=[1], **common)
    assert boxscore.evaluate(truth, detections, iou_type="obb").map == pytest.approx(0.1)
