"""Suspect labels for Label Studio and CVAT, read back by boxscore's own readers."""

import json
from pathlib import Path
from xml.etree import ElementTree

import numpy as np
import pytest
from PIL import Image

import boxscore
from boxscore.geometry.masks import dense
from boxscore.geometry.quads import corners_of
from tests.analysis.examples import SHAPES, outlined
from tests.cli.test_analyses import run
from tests.refusals import refused

ODD = 'a "<b>" & c'
LABELS = [
    ("a", "cat", [0, 0, 20, 20]),
    ("a", "cat", [40, 0, 60, 20]),
    ("a", ODD, [80, 0, 100.25, 20]),
    ("b", "dog", [0, 0, 20, 20]),
    ("c", "dog", [0, 0, 20, 20]),
]
FOUND = [
    ("a", "cat", [0, 0, 20, 20], 0.9),
    ("a", "dog", [40, 0, 60, 20], 0.9),
    ("b", "dog", [10, 0, 30, 20], 0.8),
    ("b", "cat", [100, 50, 130, 80], 0.2),
    ("c", "dog", [0, 0, 20, 20], 0.9),
]
FIXED = [LABELS[0], ("a", "dog", LABELS[1][2]), LABELS[2], FOUND[2][:3], FOUND[3][:3]]
MARKS = [
    ("a", "boxscore-suspect", LABELS[1][2]),
    ("b", "boxscore-suspect", LABELS[3][2]),
    ("b", "boxscore-proposal", FOUND[2][2]),
    ("b", "boxscore-proposal", FOUND[3][2]),
]


@pytest.fixture(autouse=True)
def _beside_pictures(tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    Path("my images").mkdir()
    for name in "abc":
        Image.new("L", (200, 100)).save(f"my images/{name}.png")


def evaluated(truth=None, layout="xyxy", **options):
    def columns(rows):
        images, labels, boxes, *_ = map(list, zip(*rows, strict=True))
        scale = [200, 100] * 2 if layout == "xyxyn" else 1
        return {"images": images, "labels": labels, "boxes": np.divide(boxes, scale), "layout": layout}

    truth = truth or boxscore.Truth.from_arrays(
        **columns(LABELS),
        difficult=[0, 0, 1, 0, 0],
        attributes={"occluded": [1, 0, 0, 0, 0], "pose": list("vwxyz")},
    )
    found = boxscore.Detections.from_arrays(**columns(FOUND), scores=[row[3] for row in FOUND])
    return boxscore.evaluate(truth, found, as_is=True, **options)


def rows_of(table):
    names = (Path(table.images.name(image)).stem for image in table.image)
    return sorted(
        zip(names, map(table.classes.name, table.label), table.boxes.xyxy.round(6).tolist(), strict=True)
    )


@pytest.mark.parametrize("options", [{}, {"ignore": [ODD]}, {"layout": "xyxyn"}])
def test_label_studio_gets_the_labels_as_they_are_and_as_they_would_be(options):
    assert boxscore.mistakes(evaluated(**options), images="my images").save_review("review.json") == 3
    assert rows_of(boxscore.read_truth("review.json")) == sorted(LABELS[:4])
    assert rows_of(boxscore.read_detections("review.json")) == sorted(FIXED)

    tasks = json.loads(Path("review.json").read_text())
    assert [task["data"]["image"] for task in tasks] == [
        f"/data/local-files/?d=my%20images/{n}.png" for n in "ab"
    ]
    assert tasks[0]["data"]["fixes"] == "cat, suspicion 0.95: Change its class to dog."
    doubts = [
        [each["value"]["rectanglelabels"][0] for each in task["predictions"][0]["result"]] for task in tasks
    ]
    assert doubts == [
        ["suspect: cat, proposed: dog", "cat", ODD],
        ["suspect: dog", "proposed: dog", "proposed: cat"],
    ]
    for task in tasks:
        regions = [region for each in task["annotations"] + task["predictions"] for region in each["result"]]
        assert len({region["id"] for region in regions}) == len(regions)
        offered = {each["value"] for each in task["data"]["classes"]}
        assert {region["value"]["rectanglelabels"][0] for region in regions} <= offered
        assert task["annotations"][0]["ground_truth"] is False


@pytest.mark.parametrize("options", [{}, {"ignore": [ODD]}, {"layout": "xyxyn"}])
def test_cvat_gets_every_label_of_every_image_and_the_doubts_beside_them(options):
    boxscore.mistakes(evaluated(**options)).save_review("review.xml", "my images")
    read = boxscore.read_truth("review.xml")
    assert rows_of(read) == sorted(LABELS + MARKS)
    assert read.images.all_names() == ["a.png", "b.png", "c.png"]
    assert read.difficult[:3].tolist() == [False, False, True]
    assert read.attributes["pose"][:3].tolist() == list("vwx")
    assert read.attributes["occluded"][:3].tolist() == [1, 0, 0]
    assert read.attributes["fix"][3] == "cat, suspicion 0.95: Change its class to dog."


def test_scoring_all_classes_as_one_does_not_rename_the_labels():
    boxscore.mistakes(evaluated(class_agnostic=True), images="my images").save_review("review.json")
    assert rows_of(boxscore.read_truth("review.json")) == [LABELS[3]]
    assert rows_of(boxscore.read_detections("review.json")) == [FOUND[2][:3], ("b", "object", FOUND[3][2])]


def test_an_export_of_cvat_keeps_all_that_boxscore_does_not_read():
    export = """<annotations><meta><task><labels><label><name>cat</name></label></labels></task></meta>
    <image id="0" name="a.png" width="200" height="100"><tag label="night"/>
      <ellipse label="cat" cx="10" cy="10" rx="10" ry="10" z_order="3"/>
      <polyline label="lane" points="0,0;5,5"><attribute name="kind">dashed</attribute></polyline></image>
    <image id="1" name="b.png"><box label="dog" xtl="0" ytl="0" xbr="20" ybr="20" group_id="4"/></image>
    <image id="2" name="c.png"><box label="dog" xtl="0" ytl="0" xbr="20" ybr="20"/></image>
    </annotations>"""

    def parts(path, marks):
        elements = ElementTree.parse(path).iterfind("image//*")
        listed = [(each.tag, each.attrib, (each.text or "").strip()) for each in elements]
        return [each for each in listed if ("boxscore-" in str(each) or "suspicion" in each[2]) == marks]

    Path("export.xml").write_text(export)
    boxscore.mistakes(evaluated("export.xml", image_list=["a", "b"])).save_review("review.xml")
    assert parts("review.xml", marks=False) == parts("export.xml", marks=False)
    assert [each[0] for each in parts("review.xml", marks=True)] == ["box", "attribute"] * 4

    again = evaluated("review.xml", ignore=["boxscore-suspect", "boxscore-proposal"])
    boxscore.mistakes(again).save_review("again.xml")
    assert Path("again.xml").read_text() == Path("review.xml").read_text()
    with refused("one of the inputs"):
        boxscore.mistakes(again).save_review("review.xml")


@pytest.mark.parametrize("start", ["s3://bucket/set/", "/data/upload/3/0a1b2c3d-"])
def test_an_export_of_label_studio_keeps_the_addresses_of_its_pictures(start):
    boxscore.mistakes(evaluated(), images="my images").save_review("first.json")
    export = Path("first.json").read_text().replace("/data/local-files/?d=my%20images/", start)
    Path("export.json").write_text(export)
    boxscore.mistakes(evaluated("export.json", unknown_images="drop")).save_review("review.json")
    assert json.loads(Path("review.json").read_text())[0]["data"]["image"] == f"{start}a.png"


@pytest.mark.parametrize("name", ["review.json", "review.xml"])
def test_masks_come_back_pixel_for_pixel(name):
    masks = np.zeros((3, 100, 200), bool)
    masks[0, :30, :30], masks[1, 60:, 150:], masks[2, 40:50, 40:90] = True, True, True
    masks[:, 45:70:3, 42::5] = False
    truth = boxscore.Truth.from_arrays(images=["a"] * 2, labels=["cat"] * 2, masks=masks[:2])
    found = boxscore.Detections.from_arrays(
        images=["a"] * 2, labels=["cat"] * 2, masks=masks[::2], scores=[1, 0.9]
    )
    boxscore.mistakes(boxscore.evaluate(truth, found, iou_type="segm")).save_review(name, "my images")
    read = (boxscore.read_truth if "xml" in name else boxscore.read_detections)(name, iou_type="segm")
    assert sorted(dense(read, row).tobytes() for row in range(len(read))) == sorted(map(bytes, masks))


@pytest.mark.parametrize("name", ["review.json", "review.xml"])
@pytest.mark.parametrize("iou_type", ["segm", "obb"])
def test_polygons_and_oriented_boxes_keep_their_corners(name, iou_type):
    truth, found = outlined()
    if iou_type == "segm":
        truth["annotations"][0]["segmentation"].append([0, 50, 9, 50, 9, 59])
    result = boxscore.evaluate(truth, found, iou_type=iou_type, image_list=[0])
    assert boxscore.mistakes(result).save_review(name) > 0
    read, labels = boxscore.read_truth(name, iou_type=iou_type), result.tables.truth
    for row in range(len(labels)):
        if iou_type == "segm":
            assert (dense(read, row) == dense(labels, row)).all()
        else:
            assert read.quads[row].ravel() == pytest.approx(corners_of(labels)[row])


@pytest.mark.parametrize(
    ("filters", "top", "expected"),
    [
        ({}, None, ["wrong-class", "misplaced", "unlabelled"]),
        ({}, 1, ["wrong-class"]),
        ({"score": 0.5}, None, ["wrong-class", "misplaced"]),
        ({"classes": "dog", "types": ["misplaced", "Bkg"]}, None, ["misplaced"]),
        ({"classes": "cat", "types": "unlabelled"}, 1, ["unlabelled"]),
        ({"taken_for": "dog"}, None, ["wrong-class"]),
        ({"where": {"pose": "y"}}, None, ["misplaced"]),
    ],
)
def test_the_filters_narrow_the_suspects_but_the_default_score_does_not(filters, top, expected):
    suspects = boxscore.mistakes(evaluated(), **filters).suspects(top)
    assert [each.kind for each in suspects.likeliest()] == expected


def test_what_a_tool_cannot_take_is_refused():
    with refused("takes the size of a.*--images"):
        boxscore.mistakes(evaluated()).save_review("review.json")
    with refused("no keypoints.*--iou-type bbox"):
        boxscore.mistakes(boxscore.evaluate(*outlined(), iou_type="keypoints")).save_review("review.xml")
    assert (
        "End its name in .json" in run("mistakes", "absent", "absent", "--review", "a.csv", status=2).stderr
    )


def test_the_command_says_what_it_wrote_and_what_to_do_next():
    said = run("mistakes", *SHAPES, "--review", "review.xml", "--top", 3).stderr
    assert "Wrote 3 suspects in" in said
    assert "first add the labels boxscore-suspect and boxscore-proposal" in said
