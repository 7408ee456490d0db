"""One small scene, with the faults that make other evaluators crash or print a wrong number.

The expected values are pycocotools', on the same boxes without the fault.
"""

import json
import math

import pytest

import boxscore
from tests.refusals import refused

RIGHT = pytest.approx(0.4917079207920792, abs=1e-12)
OBJECTS = [
    (1, 1, [12, 14, 42, 38]),
    (1, 2, [110, 70, 62, 54]),
    (2, 1, [120, 90, 52, 46]),
    (2, 2, [22, 30, 34, 58]),
    (3, 1, [90, 84, 66, 50]),
    (3, 2, [140, 12, 28, 26]),
]
DETECTIONS = [
    (1, 1, [13, 15, 42, 38], 0.94),
    (1, 2, [114, 73, 62, 54], 0.88),
    (2, 1, [124, 94, 52, 46], 0.71),
    (2, 2, [22, 32, 34, 58], 0.63),
    (3, 1, [130, 20, 40, 36], 0.82),
    (3, 1, [91, 85, 66, 50], 0.47),
    (2, 2, [140, 100, 44, 40], 0.77),
]
FIELDS = "image_id", "category_id", "bbox", "score"


@pytest.fixture
def truth():
    return {
        "images": [
            {"id": key, "file_name": f"shot{key}.png", "width": 200, "height": 160} for key in (1, 2, 3)
        ],
        "categories": [{"id": 1, "name": "kettle"}, {"id": 2, "name": "lantern"}],
        "annotations": [dict(zip(FIELDS, row, strict=False), id=key) for key, row in enumerate(OBJECTS)],
    }


@pytest.fixture
def found():
    return [dict(zip(FIELDS, row, strict=True)) for row in DETECTIONS]


def test_annotation_ids_from_zero_and_no_areas(truth, found):
    result = boxscore.evaluate(truth, found)
    assert (result.map, result.warnings) == (RIGHT, ())


def test_class_ids_from_zero(truth, found):
    for record in found:
        record["category_id"] -= 1
    with refused(r"no class 0.*--class-map \+1"):
        boxscore.evaluate(truth, found)
    assert boxscore.evaluate(truth, found, class_map=1).map == RIGHT


def test_corners_in_place_of_sizes(truth, found):
    for record in found:
        x, y, width, height = record["bbox"]
        record["bbox"] = [x, y, x + width, y + height]
    with refused("--dt-boxes xyxy"):
        boxscore.evaluate(truth, found)
    assert boxscore.evaluate(truth, found, dt_boxes="xyxy").map == RIGHT


def test_an_ignore_flag(truth, found):
    truth["annotations"][-1]["ignore"] = 1
    result = boxscore.evaluate(truth, found)
    assert result.map == RIGHT
    assert "ignore" in result.warnings[0]


def test_a_box_that_is_no_number(tmp_path, truth, found):
    (tmp_path / "dt.json").write_text(json.dumps([*found, found[0] | {"bbox": [math.nan] * 4}]))
    with refused(r"dt\.json, record 8.*nan"):
        boxscore.evaluate(truth, tmp_path / "dt.json")


def test_fractions_under_a_protocol_that_counts_pixels(tmp_path):
    from PIL import Image

    for folder, rows in ("gt", OBJECTS), ("dt", DETECTIONS):
        for unit, (across, down) in ("fractions", (200, 160)), ("pixels", (1, 1)):
            (tmp_path / unit / folder).mkdir(parents=True)
            for image, label, (x, y, width, height), *score in rows:
                corners = x / across, y / down, (x + width) / across, (y + height) / down
                with (tmp_path / unit / folder / f"{image}.txt").open("a") as file:
                    print(f"kind{label}", *score, *corners, file=file)
                Image.new("1", (200, 160)).save(tmp_path / f"{image}.png")
    fractions, pixels = ([tmp_path / unit / "gt", tmp_path / unit / "dt"] for unit in ("fractions", "pixels"))
    with refused(r"normalised.*--images"):
        boxscore.evaluate(*fractions, "voc12")
    assert (
        boxscore.evaluate(*fractions, "voc12", images=tmp_path).map == boxscore.evaluate(*pixels, "voc12").map
    )
