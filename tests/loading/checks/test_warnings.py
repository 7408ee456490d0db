from dataclasses import replace

import numpy as np
import pytest

import boxscore
from boxscore.cli.flags import with_flags
from tests.loading.checks.street import Side, coco, street, write_clean

TRUTH, FOUND = street()


def warnings_of(*inputs, **options):
    return " ".join(with_flags(boxscore.evaluate(*inputs, **options).warnings))


@pytest.mark.parametrize(("cut", "warns"), [(0.001, False), (0.05, False), (0.25, True), (0.5, True)])
def test_scores_cut_at_a_threshold(cut, warns):
    kept = [record for record in coco(FOUND) if record["score"] >= cut]
    assert ("cut at a confidence threshold" in warnings_of(coco(TRUTH), kept)) == warns


def test_equal_scores():
    assert "every score is 1" in warnings_of(coco(TRUTH), coco(replace(FOUND, score=FOUND.score * 0 + 1)))


@pytest.mark.parametrize(("protocol", "count"), [("coco", 150), ("ultralytics", 400)])
def test_the_cap(protocol, count):
    cells = np.arange(count)
    truth = Side(cells * 0, cells * 0, np.c_[cells % 30 * 20, cells // 30 * 20, np.full((count, 2), 15)])
    inputs = coco(truth), coco(replace(truth, score=np.linspace(0.01, 1, count)))
    assert "--max-dets" in warnings_of(*inputs, protocol=protocol)
    assert warnings_of(*inputs, protocol=protocol, max_dets=500) == ""


@pytest.mark.parametrize("format_name", ["txt", "yolo"])
def test_a_missing_file(tmp_path, format_name):
    folder = write_clean(FOUND, tmp_path / "dt", format_name)
    (folder / "shot7.txt").write_text("")
    empty = boxscore.evaluate(coco(TRUTH), folder)
    (folder / "shot7.txt").unlink()
    missing = boxscore.evaluate(coco(TRUTH), folder)
    assert (empty.warnings, empty.map) == ((), missing.map)
    assert "no file for 1 of 30 images with objects (shot7.jpg)" in missing.warnings[0]
    assert warnings_of(coco(TRUTH), folder, image_list=["shot1", "shot2"]) == ""


def test_results_for_a_part_of_the_set():
    assert "--image-list" in warnings_of(
        coco(TRUTH), [record for record in coco(FOUND) if record["image_id"] < 5]
    )


@pytest.mark.parametrize("images", [3, 500])
def test_duplicates(images):
    truth, found = street(images)
    records = coco(found)
    assert warnings_of(coco(truth), records) == ""
    assert f"record {len(records) + 1}: an exact duplicate" in warnings_of(coco(truth), records * 2)
    assert f"({len(records):,} of {2 * len(records):,} are)" in warnings_of(coco(truth), records * 2)


def test_masks_that_differ_are_no_duplicates():
    truth = coco(TRUTH)
    truth["annotations"] = [{"image_id": 0, "category_id": 0, "segmentation": [[0, 0, 9, 0, 9, 9]]}]
    first = truth["annotations"][0] | {"score": 0.5}
    second = first | {"segmentation": [[0, 0, 0, 9, 9, 9]]}
    assert "duplicate" not in warnings_of(truth, [first, second], iou_type="segm")
    assert "duplicate" in warnings_of(truth, [first, first], iou_type="segm")


def test_image_level_labels():
    plain, lvis = coco(TRUTH), coco(TRUTH)
    for image in lvis["images"]:
        image |= {"neg_category_ids": [], "not_exhaustive_category_ids": []}
    for category in lvis["categories"]:
        category["frequency"] = "f"
    for protocol in "coco", "voc12", "openimages":
        assert "--protocol lvis" in warnings_of(lvis, coco(FOUND), protocol=protocol)
    for protocol in "lvis", "lvis-fixed":
        assert warnings_of(lvis, coco(FOUND), protocol=protocol) == ""
    assert "neg_category_ids" in warnings_of(plain, coco(FOUND), protocol="lvis")
    assert "--image-labels" in warnings_of(plain, coco(FOUND), protocol="openimages")


def test_a_flag_that_the_protocol_lacks():
    truth = coco(TRUTH)
    clean = boxscore.evaluate(truth, coco(FOUND)).map
    truth["annotations"][0]["ignore"] = 1
    result = boxscore.evaluate(truth, coco(FOUND))
    assert result.map == clean
    assert "`ignore`" in result.warnings[0]


@pytest.mark.parametrize("model", ["sharp", "blurry"])
def test_the_example_gets_no_warning(request, model):
    folder = request.config.rootpath / "examples" / "shapes"
    assert warnings_of(folder / "truth.json", folder / f"{model}.json") == ""


@pytest.mark.parametrize("images", [3, 600])
def test_duplicates_in_the_truth(images):
    truth, found = map(coco, street(images))
    truth["annotations"] *= 2
    assert "duplicate of an earlier object" in warnings_of(truth, found)
    assert "duplicate of an earlier object" in boxscore.check(truth).problems[0].message


@pytest.mark.parametrize(("names", "warns"), [(("Cat", "cat"), True), (("A", "a"), False)])
def test_classes_that_differ_only_in_case(names, warns):
    truth = coco(TRUTH)
    for category, name in zip(truth["categories"], names, strict=False):
        category["name"] = name
    assert ("only in case (Cat and cat)" in warnings_of(truth, coco(FOUND))) == warns


def test_areas_of_zero():
    truth = coco(TRUTH)
    for annotation in truth["annotations"]:
        annotation["area"] = 0
    assert "every `area` is 0" in warnings_of(truth, coco(FOUND))
    assert warnings_of(truth, coco(FOUND), protocol="voc12") == ""


def test_a_class_that_only_marks_empty_images():
    truth, clean = coco(TRUTH), boxscore.evaluate(coco(TRUTH), coco(FOUND)).map
    truth["categories"].append({"id": 9, "name": "No finding"})
    truth["annotations"].append({"image_id": 0, "category_id": 9, "bbox": [0, 0, 1, 1]})
    assert boxscore.evaluate(truth, coco(FOUND)).map == clean
    assert boxscore.evaluate(truth, coco(FOUND), ignore="No finding").map == clean
    truth["annotations"][-1]["bbox"] = [0, 0, 9, 9]
    assert boxscore.evaluate(truth, coco(FOUND)).classes["No finding"].ap == 0


def test_oriented_boxes_scored_upright_get_a_warning(tmp_path):
    (tmp_path / "gt").mkdir()
    (tmp_path / "gt/harbour.txt").write_text("20 0 40 20 20 40 0 20 ship 0\n")
    (tmp_path / "Task1_ship.txt").write_text("harbour 0.01 20 0 40 20 20 40 0 20\n")
    inputs = tmp_path / "gt", tmp_path / "Task1_ship.txt"
    assert "--protocol dota" in warnings_of(*inputs)
    assert boxscore.evaluate(*inputs, "dota").warnings == ()
