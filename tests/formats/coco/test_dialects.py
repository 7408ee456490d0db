"""COCO as detectron2, Ultralytics and camera traps write it."""

import json
import math

import numpy as np
import pytest

from boxscore import evaluate, read_detections, read_truth
from tests.formats.reading import saved
from tests.loading.exports import PERFECT
from tests.refusals import refused

# A box of 100 x 50 around (200, 100), turned clockwise on the screen by the angle whose sine is 3/5.
CENTRED, TURN = [200, 100, 100, 50], math.asin(0.6)
QUAD = np.array([[175, 50], [255, 110], [225, 150], [145, 90]])


@pytest.fixture(params=["file", "dicts"])
def given(request, tmp_path):
    return lambda value: value if request.param == "dicts" else saved(tmp_path / "a.json", json.dumps(value))


def results(*fields):
    return [{"image_id": 1, "category_id": 1, "score": 0.5} | each for each in fields]


@pytest.mark.parametrize(
    "shape",
    [
        {"bbox": [*CENTRED, -math.degrees(TURN)]},
        {"rbox": [*CENTRED, TURN]},
        {"rbox": [*CENTRED, TURN], "bbox": [145, 50, 110, 100]},
        {"rbox": [*CENTRED, TURN], "poly": QUAD.ravel().tolist()},
    ],
)
def test_turned_boxes(given, shape):
    assert read_detections(given(results(shape)), iou_type="obb").quads[0] == pytest.approx(QUAD)
    assert read_detections(given(results(shape))).boxes.xyxy[0] == pytest.approx([145, 50, 255, 150])
    truth = read_truth(given({"annotations": results(shape)}), iou_type="obb")
    assert truth.quads[0] == pytest.approx(QUAD)


def test_small_fifth_numbers_need_their_unit(given):
    with refused("--dt-angles radians"):
        read_detections(given(results({"bbox": [*CENTRED, TURN]})))
    turned = read_detections(given(results({"bbox": [*CENTRED, TURN]})), iou_type="obb", dt_angles="radians")
    assert turned.quads[0] == pytest.approx(QUAD)
    stated = read_detections(given(results({"bbox": [*CENTRED, 1], "bbox_mode": 4})))
    assert "degrees-ccw" in stated.source.assumptions[0]


@pytest.mark.parametrize(
    ("fields", "words"),
    [
        ([{"bbox": [*CENTRED, 0.5]}], "record 1: the fifth number of each `bbox` is the `score`"),
        ([{"bbox": [*CENTRED, 30]}] * 2 + [{"bbox": CENTRED}], "record 3: `bbox` has 4 numbers, not 5"),
        ([{"bbox": [*CENTRED, 30]}, {"bbox": CENTRED}], "record 1: .*must be a list of four"),
        ([{"bbox": CENTRED, "bbox_mode": mode} for mode in (1, 0)], "record 2: `bbox_mode` is 0"),
        ([{"bbox": CENTRED, "bbox_mode": 9}], "record 1: `bbox_mode` is 9"),
    ],
)
def test_faulty_boxes(given, fields, words):
    with refused(words):
        read_detections(given(results(*fields)))


@pytest.mark.parametrize(("mode", "right"), [(0, 30), ("BoxMode.XYXY_ABS", 30), (1, 40)])
def test_a_stated_mode(given, mode, right):
    source = given(results({"bbox": [10, 10, 30, 30], "bbox_mode": mode}))
    assert read_detections(source).boxes.xyxy.tolist() == [[10, 10, right, right]]
    assert read_detections(source, dt_boxes="xywh").boxes.xyxy.tolist() == [[10, 10, 40, 40]]


def test_camera_traps(given):
    box = {"bbox": [10, 10, 30, 30]}
    labels = [("a", 1, box), ("a", 1, {}), ("b", 0, {}), ("c", 1, {}), ("d", 1, box), ("d", 2, {})]
    truth = {
        "images": [
            {"id": key, "file_name": f"{key}.jpg", "location": 7, "seq_id": key * 2} for key in "abcd"
        ],
        "categories": [{"id": key, "name": name} for key, name in enumerate(["empty", "fox", "owl"])],
        "annotations": [
            {"id": f"n{key}", "image_id": key, "category_id": at} | more for key, at, more in labels
        ],
    }
    found = [{"image_id": key, "category_id": 1, "score": 0.9 if key != "b" else 0.1} | box for key in "cbad"]
    result = evaluate(given(truth), found)
    assert (result.map, result.image_count, result.classes["fox"].fp) == (PERFECT, 2, 1)
    assert "Left out 2 such images: c.jpg, d.jpg" in result.warnings[0]
    attributes = read_truth(given(truth)).images.attributes
    assert (attributes["seq_id"].tolist(), attributes["location"].tolist()) == (["aa", "bb"], [7, 7])

    with refused("annotation 2: there is no `bbox`"):
        read_truth(given(truth | {"annotations": truth["annotations"][2:4]}))
