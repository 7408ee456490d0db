"""Rotations, placeholders, regions, copies and empty masks are honoured or refused, in every format."""

import json
from dataclasses import replace

import numpy as np
import pandas as pd
import pytest

from boxscore import evaluate, read_truth
from tests.formats.reading import saved
from tests.loading.exports import (
    EXPORTS,
    HEIGHT,
    PERFECT,
    WIDTH,
    Picture,
    Thing,
    album,
    coco_of,
    found_in,
    frame_of,
    txt,
    yolo,
)
from tests.refusals import refused

ALBUM = album()
FOUND = found_in(ALBUM)
every_format = pytest.mark.parametrize("export", [*EXPORTS.values(), txt], ids=[*EXPORTS, "txt"])


def tilted(**angle):
    """Return a box of 100 x 50 around (200, 100), with an angle."""
    return [Picture("a", [Thing("ship", [150, 75, 250, 125], angle)])]


# That box, turned clockwise on the screen by the angle whose sine is 3/5.
TURN = float(np.arcsin(0.6))
QUAD = [[175, 50], [255, 110], [225, 150], [145, 90]]


@pytest.mark.parametrize("export", ["coco", "coco dicts", "csv", "jsonl", "parquet", "frame"])
@pytest.mark.parametrize(
    ("field", "value", "unit"),
    [
        ("rotation", np.degrees(TURN), "degrees"),
        ("angle", -np.degrees(TURN), "degrees-ccw"),
        ("theta", TURN, "radians"),
        ("angle", -TURN, "radians-ccw"),
    ],
)
def test_an_angle_is_refused_until_its_unit_is_stated(tmp_path, export, field, value, unit):
    truth = EXPORTS[export](tmp_path, tilted(**{field: float(value)}))
    with refused(f"`{field}` holds values.*--gt-angles {unit}"):
        read_truth(truth)
    assert read_truth(truth, iou_type="obb", gt_angles=unit).quads[0] == pytest.approx(np.array(QUAD))
    assert read_truth(truth, gt_angles=unit).boxes.xyxy[0] == pytest.approx([145, 50, 255, 150])
    assert read_truth(truth, gt_angles="none").boxes.xyxy[0].tolist() == [150, 75, 250, 125]


def test_cvats_rotation_in_coco_needs_no_option():
    truth = coco_of(tilted(rotation=float(np.degrees(TURN))), nested=True)
    assert read_truth(truth, iou_type="obb").quads[0] == pytest.approx(np.array(QUAD))


def test_the_detections_angles_have_an_option_of_their_own():
    truth, found = frame_of(tilted(angle=40)), frame_of(tilted(angle=-40)).assign(score=0.5)
    with refused("--dt-angles degrees"):
        evaluate(truth, found, iou_type="obb", gt_angles="degrees")
    assert evaluate(truth, found, iou_type="obb", gt_angles="degrees", dt_angles="degrees-ccw").map == PERFECT


@pytest.mark.parametrize("angle", [0, "front"])
def test_an_angle_that_turns_nothing_needs_no_option(angle):
    assert read_truth(frame_of(tilted(angle=angle))).boxes.xyxy.tolist() == [[150, 75, 250, 125]]


@every_format
@pytest.mark.parametrize(
    "row",
    [
        Thing("cat", [0, 0, 0, 0]),
        Thing("cat", [-1, -1, -1, -1]),
        Thing("No finding", [0, 0, 1, 1]),
        Thing("background", [0, 0, WIDTH, HEIGHT]),
    ],
    ids=["zeros", "minus ones", "one pixel", "the whole image"],
)
def test_a_placeholder_lists_its_image_and_is_no_object(tmp_path, export, row):
    if export is txt and row.label == "background":
        pytest.skip("the format has no image sizes")
    alarm = found_in([Picture("empty", [Thing("cat", [5, 5, 60, 60])])]).assign(score=0.001)
    result = evaluate(export(tmp_path, [*ALBUM, Picture("empty", [row])]), pd.concat([FOUND, alarm]))
    assert (result.map, result.image_count, result.classes["cat"].fp) == (PERFECT, len(ALBUM) + 1, 1)
    assert "1 row without a real box" in " ".join(result.assumptions)


def test_a_placeholder_in_yolo_labels(tmp_path):
    yolo(tmp_path, ALBUM, ["cat", "dog", "owl"])
    saved(tmp_path / "empty.txt", "0 0 0 0 0\n")
    truth = read_truth(tmp_path, gt_format="yolo")
    assert (len(truth), len(truth.images)) == (len(FOUND), len(ALBUM) + 1)


@pytest.mark.parametrize(
    "things",
    [[Thing("negative", [10, 10, 90, 90])], [Thing("negative", [0, 0, WIDTH, HEIGHT]), *ALBUM[0].things]],
)
def test_a_real_class_with_a_placeholders_name_is_scored(things):
    result = evaluate(coco_of([*ALBUM, Picture("strip", things)]), FOUND)
    assert (result.classes["negative"].objects, result.classes["negative"].ap) == (1, 0)


def with_region(name):
    """Return truth with a region, and detections of which the best lies inside it."""
    first, *others = ALBUM
    inside = found_in([Picture(first.stem, [Thing("cat", [10, 260, 50, 300])])]).assign(score=1)
    region = Thing(name, [0, 250, 400, 400])
    return [replace(first, things=[*first.things, region]), *others], pd.concat([FOUND, inside])


@every_format
def test_a_class_of_regions_excuses_what_lies_inside(tmp_path, export):
    truth, found = with_region("DontCare")
    result = evaluate(export(tmp_path, truth), found)
    assert (result.map, result.classes["cat"].fp) == (PERFECT, 0)
    assert result.assumptions == (
        "Read DontCare as regions, in which no detection counts as a false positive.",
    )


@pytest.mark.parametrize("name", ["ignore", "__ignore__", "ignored regions", "Ignore_Areas", "do not care"])
@pytest.mark.parametrize("options", [{"protocol": "voc12"}, {"class_agnostic": True}])
def test_names_of_regions(name, options):
    truth, found = with_region(name)
    assert evaluate(frame_of(truth), found, **options).map == PERFECT


def test_a_class_of_that_name_is_no_region_if_it_is_detected_or_left_out():
    truth, found = with_region("ignore")
    detected = evaluate(frame_of(truth), found_in(truth))
    assert (detected.classes["ignore"].ap, detected.assumptions) == (PERFECT, ())
    left_out = evaluate(frame_of(truth), found, ignore="ignore")
    assert (left_out.classes["cat"].fp, left_out.assumptions) == (1, ())


def copies(pictures, letter):
    return [replace(picture, stem=f"{picture.stem}_jpg.rf.{letter * 32}") for picture in pictures]


def test_a_roboflow_picture_pairs_with_itself_and_its_original():
    for truth, found in (copies(ALBUM, "a"), copies(ALBUM, "a")), (copies(ALBUM, "a"), ALBUM):
        assert evaluate(coco_of(truth), found_in(found)).map == PERFECT
        assert evaluate(coco_of(found), found_in(truth)).map == PERFECT


def test_other_roboflow_copies_are_other_pictures():
    truth, other = coco_of(copies(ALBUM, "a")), coco_of(copies(ALBUM, "b"))
    other["annotations"] = [record | {"score": 0.5} for record in other["annotations"]]
    for found in found_in(copies(ALBUM, "b")), other:
        with refused("no image in common.*another hash"):
            evaluate(truth, found)
    with refused("on 2 images that the truth lacks"):
        evaluate(truth, found_in(copies(ALBUM[:4], "a") + copies(ALBUM[4:], "b")))
    with refused("cannot tell how its p0.jpg pairs"):
        evaluate(coco_of(copies(ALBUM, "a") + copies(ALBUM, "b")), FOUND)


def outline(left, top, width, height):
    return [[left, top, left + width, top, left + width, top + height, left, top + height]]


def masked(mask=outline, count=None):
    """Return truth in which the first objects have that kind of mask, and the others their box's outline."""
    truth = coco_of(ALBUM)
    for at, record in enumerate(truth["annotations"]):
        record["segmentation"] = (mask if count is None or at < count else outline)(*record["bbox"])
    return truth


def results(truth):
    return [record | {"score": 0.99 - at / 21} for at, record in enumerate(truth["annotations"])]


def blank(*box):
    return {"size": [HEIGHT, WIDTH], "counts": [HEIGHT * WIDTH]}


EMPTY_POLYGONS = {
    "fractions": lambda x, y, w, h: outline(x / WIDTH, y / HEIGHT, w / WIDTH, h / HEIGHT),
    "two points": lambda x, y, w, h: [[x, y, x + w, y + h]],
    "a line": lambda x, y, w, h: [[x, y, x + w, y + h, x + w, y + h]],
    "zeros": lambda *box: [[0] * 8],
    "beside the image": lambda x, y, w, h: outline(x + WIDTH, y, w, h),
}


@pytest.mark.parametrize("polygon", EMPTY_POLYGONS.values(), ids=EMPTY_POLYGONS)
def test_polygons_that_cover_nothing(polygon):
    with refused("^`truth`, annotation 1: the polygon covers no pixel"):
        evaluate(masked(polygon, 3), results(masked()), iou_type="segm")
    with refused("^`detections`, record 1: the polygon covers no pixel"):
        evaluate(masked(), results(masked(polygon)), iou_type="segm")
    (doubt,) = evaluate(masked(), results(masked(polygon, 5)), iou_type="segm").doubts
    assert "5 of 21 are like this" in doubt


def test_blank_masks_are_refused_in_the_truth_and_doubted_in_detections():
    with refused("^`truth`, annotation 1: the mask has no pixel.*3 of 21"):
        evaluate(masked(blank, 3), results(masked()), iou_type="segm")
    assert "the mask has no pixel" in evaluate(masked(), results(masked(blank)), iou_type="segm").doubts[0]
    assert evaluate(masked(), results(masked(blank, 3)), iou_type="segm").warnings == ()


def test_a_polygon_as_a_list_of_points():
    truth = masked(lambda *box: np.reshape(outline(*box), (4, 2)).tolist())
    assert evaluate(truth, results(masked()), iou_type="segm").map == PERFECT


@pytest.mark.parametrize("found", [FOUND, results(coco_of(ALBUM)), results(masked(lambda *box: []))])
def test_mask_ap_needs_masks(found):
    with refused("there are no masks.*--iou-type bbox"):
        evaluate(masked(), found, iou_type="segm")
    assert evaluate(masked(), found, iou_type="segm", as_is=True).map == PERFECT


@pytest.mark.parametrize(("contributor", "objects"), [("", 21), ("A lab", 18)])
def test_iscrowd_marks_a_painted_mask_only_in_cvats_export(tmp_path, contributor, objects):
    truth = masked() | {"info": {"contributor": contributor, "date_created": "", "year": ""}}
    for at, record in enumerate(truth["annotations"]):
        record |= {"iscrowd": int(at < 3), "attributes": {"occluded": False}}
    for given in truth, saved(tmp_path / "instances_default.json", json.dumps(truth)):
        classes = evaluate(given, results(masked())[3:], iou_type="segm").classes.values()
        assert (sum(each.objects for each in classes), sum(each.tp for each in classes)) == (objects, 18)
