import json
import re
import shlex
from dataclasses import replace

import numpy as np
import pytest

import boxscore
from boxscore import InputError
from boxscore.cli.flags import with_flags
from boxscore.loading.class_maps import COCO_IDS
from tests.loading.checks.street import coco, street, write_clean
from tests.refusals import refused

TRUTH, FOUND = street()
CLEAN = boxscore.evaluate(coco(TRUTH), coco(FOUND)).map
BIG_TRUTH, BIG_FOUND = street(images=100, classes=80)
BIG_CLEAN = boxscore.evaluate(coco(BIG_TRUTH), coco(BIG_FOUND)).map


def numbered(side, ids):
    return replace(side, label=np.array(ids)[side.label])


def follow_advice(truth, detections, **options):
    """Return the map that the refusal offers, and the score with it."""
    with pytest.raises(InputError) as refusal:
        boxscore.evaluate(truth, detections, **options)
    offered = shlex.split(re.search(r"ass --class-map ('.*?'|\S+)\.", with_flags(refusal.value.message))[1])[
        0
    ]
    result = boxscore.evaluate(truth, detections, class_map=offered, **options)
    assert result.warnings == ()
    return offered, pytest.approx(result.map, abs=2e-3)


@pytest.mark.parametrize("format_name", ["coco", "txt", "csv", "yolo"])
@pytest.mark.parametrize(("first_true", "first_found", "rule"), [(1, 0, "+1"), (0, 1, "-1")])
def test_shifted_ids(tmp_path, format_name, first_true, first_found, rule):
    found = write_clean(replace(FOUND, label=FOUND.label + first_found), tmp_path / "dt", format_name)
    assert follow_advice(coco(replace(TRUTH, label=TRUTH.label + first_true)), found) == (rule, CLEAN)


def test_a_shift_that_leaves_no_stray_id():
    truth = coco(replace(TRUTH, label=TRUTH.label + 1), class_ids=range(6))
    assert follow_advice(truth, coco(FOUND)) == ("+1", CLEAN)


def test_a_single_class():
    truth, found = street(images=1, classes=1)
    assert follow_advice(coco(numbered(truth, [1])), coco(found))[0] == "+1"


@pytest.mark.parametrize(
    ("true_ids", "found_ids", "rule"),
    [
        (COCO_IDS, range(80), "coco80-91"),
        (COCO_IDS, range(1, 81), "-1,coco80-91"),
        (range(80), COCO_IDS, "coco91-80"),
        (range(100, 900, 10), range(80), "positions"),
    ],
)
def test_numberings(true_ids, found_ids, rule):
    inputs = coco(numbered(BIG_TRUTH, true_ids)), coco(numbered(BIG_FOUND, found_ids))
    assert follow_advice(*inputs) == (rule, BIG_CLEAN)


@pytest.mark.parametrize("with_names", [False, True])
def test_ultralytics_predictions_against_yolo_labels(tmp_path, with_names):
    from PIL import Image

    labels = write_clean(TRUTH, tmp_path / "labels", "yolo")
    (tmp_path / "images").mkdir()
    for label in labels.iterdir():
        Image.new("1", (640, 480)).save(tmp_path / "images" / f"{label.stem}.png")
    (names := tmp_path / "kinds.names").write_text("a\nb\nc\nd\ne\n")
    predictions = [
        record | {"image_id": f"shot{record['image_id']}", "file_name": f"shot{record['image_id']}.png"}
        for record in coco(replace(FOUND, label=FOUND.label + 1))
    ]
    result = boxscore.evaluate(labels, predictions, names=names if with_names else None)
    assert (pytest.approx(result.map, abs=2e-3), result.warnings) == (CLEAN, ())


def test_ids_past_the_end_of_a_names_file(tmp_path):
    (names := tmp_path / "kinds.names").write_text("".join(f"kind {number}\n" for number in range(5)))
    truth = coco(numbered(TRUTH, [10, 20, 30, 40, 50]))
    assert follow_advice(truth, coco(replace(FOUND, label=FOUND.label + 1)), dt_names=names) == ("-1", CLEAN)


@pytest.mark.parametrize("order", [[3, 0, 4, 2, 1], [0, 1, 2, 4, 3]])
@pytest.mark.parametrize("format_name", ["coco", "yolo"])
def test_reordered_ids(tmp_path, order, format_name):
    found = write_clean(numbered(FOUND, order), tmp_path / "dt", format_name)
    assert follow_advice(coco(TRUTH), found)[1] == CLEAN


def test_a_synonym_is_refused_with_its_map(tmp_path):
    names = [f"kind {number}" for number in range(4)]
    found = write_clean(numbered(FOUND, [*names, "telly"]), tmp_path / "dt", "csv")
    assert follow_advice(coco(TRUTH), found) == ("telly=kind 4", CLEAN)
    assert boxscore.evaluate(coco(TRUTH), found, class_map={"telly": "kind 4"}).map == CLEAN


@pytest.mark.parametrize(
    ("name", "text"),
    [
        ("map.txt", "0 1\n\n1   0\n"),
        ("map.csv", "\ufeff0,kind 1\r\n1,kind 0\r\n"),
        ("map.yaml", "0: kind 1\n1: 0\n"),
        ("map.json", '{"0": 1, "1": "kind 0"}'),
    ],
)
def test_map_files(tmp_path, name, text):
    (tmp_path / name).write_text(text, encoding="utf-8")
    found = coco(numbered(FOUND, [1, 0, 2, 3, 4]))
    assert boxscore.evaluate(coco(TRUTH), found, class_map=tmp_path / name).map == CLEAN


@pytest.mark.parametrize(
    ("given", "words"),
    [
        ("coco", "no such file or rule"),
        ("0=zebra", "zebra"),
        ("0=1,0=2", "twice"),
        ("0=", "expected"),
        ("0=kind 0,1=kinds 1", "Did you mean 'kind 1'"),
    ],
)
def test_bad_maps(given, words):
    with refused(words):
        boxscore.evaluate(coco(TRUTH), coco(FOUND), class_map=given)


def test_ids_that_a_rule_lacks_are_reported():
    found = [
        *coco(numbered(FOUND, COCO_IDS)),
        {"image_id": 0, "category_id": 12, "bbox": [1, 1, 9, 9], "score": 1},
    ]
    result = boxscore.evaluate(coco(TRUTH), found, class_map="coco91-80")
    assert result.map == CLEAN
    assert "(12)" in result.warnings[0]


def test_zero_keeps_the_ids():
    assert boxscore.evaluate(coco(TRUTH), coco(numbered(FOUND, [1, 2, 3, 4, 5])), class_map=0).map < 0.02


@pytest.mark.parametrize("iou_type", ["segm", "keypoints", "obb"])
def test_shapes_without_boxes(iou_type):
    def with_shape(record):
        x, y, width, height = record.pop("bbox")
        corners = [x, y, x + width, y, x + width, y + height, x, y + height]
        points = np.c_[np.reshape(corners, (4, 2)), [2] * 4].ravel().tolist()
        shapes = {
            "segm": {"segmentation": [corners]},
            "keypoints": {"keypoints": points},
            "obb": {"poly": corners},
        }
        return (
            record
            | shapes[iou_type]
            | ({} if "score" in record else {"area": width * height, "bbox": [x, y, width, height]})
        )

    truth = coco(replace(TRUTH, label=TRUTH.label + 1))
    truth["annotations"] = list(map(with_shape, truth["annotations"]))
    options = {"iou_type": iou_type, "keypoint_sigmas": [0.1] * 4 if iou_type == "keypoints" else None}
    assert follow_advice(truth, list(map(with_shape, coco(FOUND))), **options)[0] == "+1"


def test_a_shift_that_fits_only_the_commonest_class_is_not_offered():
    truth, found = street(images=60, classes=10)
    truth, found = (numbered(side, [0] * 7 + [1, 2, 3]) for side in (truth, found))
    clean = boxscore.evaluate(coco(truth), coco(found)).map
    assert follow_advice(coco(truth), coco(numbered(found, [1, 3, 0, 2]))) == ("0=2,1=0,2=3,3=1", clean)


@pytest.mark.parametrize(("first", "rule"), [(0, "coco80-91"), (1, "-1,coco80-91")])
def test_real_results_without_cocos_gaps(reference, first, rule):
    truth, results = reference / "coco100" / "gt.json", reference / "coco100" / "dt_bbox.json"
    found = [
        record | {"category_id": COCO_IDS.index(record["category_id"]) + first}
        for record in json.loads(results.read_text())
    ]
    assert follow_advice(truth, found) == (rule, boxscore.evaluate(truth, results).map)
