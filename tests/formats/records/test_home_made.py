"""Records that nobody has a name for give the right objects, or a message that says what to do."""

import json
from collections import namedtuple
from dataclasses import make_dataclass

import numpy as np
import pandas as pd
import pytest

import boxscore
from boxscore import evaluate, read_detections, read_truth
from tests.formats.reading import objects, saved
from tests.formats.records.spellers import CONTAINERS, CORNERS, as_csv, as_folder, as_json, named
from tests.refusals import refused

BOX, OTHER = [10, 20, 40, 60], [50, 20, 90, 60]
CAT = {"label": "cat", "score": 0.9, "xyxy": BOX}
TRUTH = [
    {"image": "a.jpg", "objects": [{"label": "cat", "xyxy": BOX}]},
    {"image": "b.jpg", "objects": [{"label": "dog", "xyxy": OTHER}]},
]
BOTH_SIDES = {
    "gt_xyxy": [OTHER, OTHER],
    "gt_labels": ["dog", "dog"],
    "pred_xyxy": [BOX],
    "pred_labels": ["cat"],
}
FIELDS = ["image", "label", "score", "xyxy"]


@pytest.mark.parametrize(
    "given",
    [
        [
            {
                "Image File Path": "a.jpg",
                "pred_class": "cat",
                "pred_score": 0.9,
                **named("pred_x1 pred_y1 pred_x2 pred_y2", BOX),
            }
        ],
        [{"image": "a", "gt_label": "dog", "prediction": "cat", "scores": 0.9, "xyxy": BOX}],
        [{"image": "a", **BOTH_SIDES, "pred_scores": [0.9]}],
        [{"image": "a", "truth": TRUTH[1]["objects"], "found": [CAT]}],
        [{"name": "a.jpg", **CAT}],
        [
            {"image": "a", "score": 0.1, "label": "day", "objects": [CAT | {"path": "crops/1.jpg"}]},
            {"image": "b"},
        ],
        [{"sample": "a", "objects": [CAT]}, {"sample": "b", "objects": []}],
        [{"image": "a", "xyxy": BOX, "classification": {"label": "cat", "confidence": 0.9}}],
        [{"image_id": "a", "objects": {"category_id": ["cat"], "score": [0.9], "xyxy": [BOX]}}],
        [{"image_id": "a", "category_id": "cat", "score": 0.9, "box": named(CORNERS, BOX)}],
        [{"image": "a", "note": "{'a': \ud800", **CAT}],
        {"name": "run", "file": "weights.pt", "predictions": [{"image": "a", **CAT}]},
        [
            {
                "file_name": "a.jpg",
                "annotations": [{"bbox": BOX, "bbox_mode": 0, "category_id": "cat", "score": 0.9}],
            }
        ],
        {"annotations": [{"image": "a", **CAT}]},
        {"data": [{"image": "a", "annotations": [CAT]}]},
        {"0": {"image": "a", **CAT}},
        {"image": ["a"], "label": ["cat"], "score": [0.9], "xyxy": [BOX]},
    ],
)
def test_one_cat(given, tmp_path):
    for source in given, as_json(given, tmp_path / "dt"):
        found = read_detections(source)
        assert (objects(found), found.score.tolist()) == ([("a", "cat", *BOX)], [0.9])


def test_python_objects_as_records():
    for kind in namedtuple("Found", FIELDS), make_dataclass("Found", FIELDS):
        assert objects(read_detections([kind("a", "cat", 0.9, BOX)])) == [("a", "cat", *BOX)]
    frame = pd.DataFrame([{"image": "a", "boxes": np.array([BOX]), "labels": np.array(["cat"])}])
    assert objects(read_truth(frame)) == [("a", "cat", *BOX)]
    array = np.array([[7, *BOX, 3]])
    assert objects(read_truth(array, gt_columns="image,xmin,ymin,xmax,ymax,class")) == [(7, "3", *BOX)]


@pytest.mark.parametrize(
    ("record", "columns"),
    [
        ({"at": [[20, 10, 60, 40]], "labels": ["cat"]}, "ymin=at.0,xmin=at.1,ymax=at.2,xmax=at.3"),
        (
            {"hits": [{"kind": "cat", "at": [BOX[:2], BOX[2:]]}]},
            "xmin=hits.at.0.0,ymin=hits.at.0.1,xmax=hits.at.1.0,ymax=hits.at.1.1",
        ),
        ({"label": "cat", "left": 10, "top": 20, "across": 30, "down": 40}, {"w": "across", "h": "down"}),
    ],
)
def test_fields_that_the_user_names(record, columns):
    assert objects(read_truth([{"image": "a", **record}], gt_columns=columns)) == [("a", "cat", *BOX)]


@pytest.mark.parametrize(
    ("content", "columns"),
    [
        ("TEST,gs://b/a.jpg,cat,10,20,,,40,60,,\n", "split,image,class,xmin,ymin,_,_,xmax,ymax"),
        ("0,1,2,3,4,5\ngs://b/a.jpg,cat,10,20,40,60\n", "image,class,xmin,ymin,xmax,ymax"),
        ("p,q,r,s,t,u\ngs://b/a.jpg,cat,10,20,40,60\n", "image,class,xmin,ymin,xmax,ymax"),
    ],
)
def test_roles_in_order(tmp_path, content, columns):
    truth = read_truth(saved(tmp_path / "gt.csv", content), gt_columns=columns)
    assert objects(truth) == [("gs://b/a", "cat", *BOX)]


@pytest.mark.parametrize("container", ["json", "csv", "parquet", "list"])
@pytest.mark.parametrize("rest", [{"detections": []}, {"boxes": [], "labels": []}])
def test_no_detections_at_all(tmp_path, container, rest):
    result = evaluate(TRUTH, CONTAINERS[container]([{"image": "a", **rest}], tmp_path / "dt"))
    assert (result.map, list(result.classes)) == (0, ["cat", "dog"])


def test_lists_as_text_between_semicolons(tmp_path):
    path = saved(tmp_path / "gt.csv", "image;labels;boxes\na;[1];[[10, 20, 40, 60]]\n")
    assert objects(read_truth(path)) == [("a", "1", *BOX)]


def test_an_empty_list_does_not_hide_boxes_under_odd_names():
    with refused("no column holds the boxes"):
        read_detections([{"image": "a", "labels": [], **named("p q r s", BOX)}])


def test_the_advice_can_be_completed():
    given = [{"uri": "a.jpg", "hits": [{"kind": "cat", "p": 0.9, "at": BOX}]}]
    with refused(
        r"uri \('a.jpg'\), hits.kind \('cat'\), hits.p \(0.9\).*image=uri,class=FIELD,score=FIELD,xyxy=FIELD"
    ):
        read_detections(given)
    with refused("--dt-columns image=uri,class=FIELD,score=FIELD,xyxy=hits.at"):
        read_detections(given, dt_columns="xyxy=hits.at")
    assert objects(read_detections(given, dt_columns="xyxy=hits.at,score=hits.p")) == [("a", "cat", *BOX)]


@pytest.mark.parametrize(
    ("second", "message"),
    [
        ({"objects": [CAT | {"xyxy": [1, 2, 3]}]}, "record 2: xyxy is .* a list of 4 numbers"),
        ({"objects": [{"rect": BOX, "kind": "cat"}]}, "record 2: an object has no box in the fields"),
        ({"objects": [CAT | {"score": None}]}, "record 2: score is empty"),
        ({"objects": "timed out"}, "record 2: objects is 'timed out'"),
        ({"objects": [CAT | {"turn": {"angle": 30}}]}, "may turn the boxes"),
        ({"others": [CAT]}, "--dt-columns xyxy=objects.xyxy or --dt-columns xyxy=others.xyxy"),
        ({"objects": [CAT | {"Score": 0.1}]}, "objects.score, objects.Score mean the same"),
    ],
)
def test_faulty_records(second, message):
    with refused(message):
        read_detections(
            [{"image": "a", "objects": [CAT]}, {"image": "b", **second}, {"image": "c", "objects": []}]
        )


@pytest.mark.parametrize(
    ("given", "message"),
    [
        ([{"image": "a", "xyxy": [BOX], "label": ["cat"], "iscrowd": [0, 1]}], "`iscrowd` has 2 values"),
        ([{"image": "a", "xyxy": [BOX], "label": ["cat"], "angles": [30]}], "may turn the boxes"),
        ([{"image": "a", "label": "cat", "box": named("cx cy w h angle", [*BOX, 30])}], "may turn the boxes"),
        (
            [each | {"meta": {"split": split}} for each, split in zip(TRUTH, ("train", "val"), strict=True)],
            "splits",
        ),
        ([{"path": "a.mp4", "frame": frame, "label": "cat", "xyxy": BOX} for frame in (1, 2)], "frame is 2"),
        (
            [{"small": "1.png", "large": "a.png", "objects": [CAT]}] * 2,
            "image=small or --gt-columns image=large",
        ),
        ([TRUTH[0], 7], "record 2: it is 7"),
    ],
)
def test_what_changes_a_row_is_not_passed_over(given, message):
    with refused(message):
        read_truth(given)


def rows(score=None, **columns):
    boxes = [("a", BOX), ("a", OTHER), ("b", BOX), ("b", OTHER)]
    frame = pd.DataFrame([{"image": image, **named(CORNERS, box)} for image, box in boxes])
    return frame.assign(**columns, **({"score": [0.9, 0.8, 0.7, 0.6]} if score else {}))


VARYING, CONSTANT = ["cat", "dog"] * 2, ["east", "east", "west", "west"]


@pytest.mark.parametrize(
    ("truth", "detections", "classes"),
    [
        ({}, {}, ["object"]),
        ({"cell_type": VARYING}, {"label": VARYING}, ["cat", "dog"]),
        ({"cell_type": VARYING, "camera": CONSTANT}, {"kind": VARYING}, ["cat", "dog"]),
        ({"side": CONSTANT}, {"label": CONSTANT}, ["east", "west"]),
        ({"camera": CONSTANT}, {}, ["object"]),
        ({"camera": CONSTANT}, {"label": "cat"}, ["cat"]),
        (
            {"source": VARYING, "uuid": list("pqrs"), "crop": ["1.png", "2.png"] * 2},
            {"label": "cat"},
            ["cat"],
        ),
    ],
)
def test_a_lone_column_of_text_is_the_class_if_the_other_side_agrees(truth, detections, classes):
    result = evaluate(rows(**truth), rows(True, **detections), "voc12")
    assert (list(result.classes), result.map) == (classes, 1)
    assert any("class" in note for note in result.assumptions)
    assert not any("camera" in note for note in result.assumptions)


@pytest.mark.parametrize(
    ("truth", "detections", "message"),
    [
        ({"camera": CONSTANT}, {"camera": CONSTANT}, "class=camera if it is, or --gt-columns class=_"),
        (
            {"quality": ["good", "poor"] * 2},
            {"label": "cat"},
            "class=quality if it is, or --gt-columns class=_",
        ),
        (
            {"kind": VARYING, "colour": VARYING},
            {},
            "class=kind or --gt-columns class=colour or --gt-columns class=_",
        ),
        ({"species": [1.0, 2.0] * 2}, {}, "class=species or --gt-columns class=_"),
        ({"label": VARYING}, {}, "names no classes, but `truth` has cat, dog"),
    ],
)
def test_a_doubtful_class_is_asked_about(truth, detections, message):
    with refused(message):
        evaluate(rows(**truth), rows(True, **detections))


def test_a_side_without_classes_can_be_scored_as_one_class():
    assert evaluate(rows(label=[1, 2] * 2), rows(True), "voc12", class_agnostic=True).map == 1


def test_lists_pair_by_order_only_where_nothing_names_the_images():
    found = [[CAT], [CAT | {"label": "dog", "xyxy": OTHER}]]
    result = evaluate(TRUTH, found, "voc12")
    assert result.map == 1
    assert "pair by their order" in result.assumptions[-1]
    keyed = [{"sample": name, "objects": each} for name, each in zip("ab", found, strict=True)]
    assert evaluate(TRUTH, keyed[::-1], "voc12").map == 1
    assert evaluate(TRUTH[:1], found[:1], "voc12").map == 1
    with refused("no column holds the image"):
        evaluate(TRUTH, {"predictions": [CAT, CAT]})
    with refused("has 3 images, but `truth` has 2"):
        evaluate(TRUTH, [*found, []])
    with refused("no entry says which image it is of"):
        evaluate(rows(label="cat"), found)


def test_each_file_of_a_folder_counts_its_frames_afresh(tmp_path):
    text = "frame,class,xmin,ymin,xmax,ymax\n1,cat,10,20,40,60\n"
    assert list(read_truth(as_folder({"a": text, "b": text}, tmp_path / "csv", ".csv")).images.keys) == [
        "a/1",
        "b/1",
    ]
    with refused("no column holds the image"):
        read_detections(as_folder({"clip": json.dumps([[CAT], [CAT]])}, tmp_path / "json", ".json"))


@pytest.mark.parametrize("first", ["cat,10,20,40,60\n", "\ncat,10,20,40,60\n", '"c\nat",10,20,40,60\n', ""])
def test_a_row_of_a_csv_folder_is_traced_to_its_file(tmp_path, first):
    header = "class,xmin,ymin,xmax,ymax\n"
    files = {"a": header + first, "b": "", "c": f"{header}dog,50,20,90,60\n"}
    truth = read_truth(as_folder(files, tmp_path, ".csv"))
    assert (objects(truth)[-1], len(truth.images)) == (("c", "dog", *OTHER), 3)
    assert truth.where(len(truth) - 1).endswith("c.csv, line 2")


@pytest.mark.parametrize(
    ("name", "sound", "faulty", "message"),
    [
        ("gt.jsonl", json.dumps(TRUTH[0]), "{oops", "must be a JSON object"),
        ("gt.csv", "image,class,xmin,ymin,xmax,ymax", "a,cat,big,1,2,3,4", "7 cells under 6"),
    ],
)
def test_check_counts_the_faulty_lines(tmp_path, name, sound, faulty, message):
    found = boxscore.check(saved(tmp_path / name, f"{sound}\n{faulty}\n{faulty}\n"))
    assert any(
        message in each.message and "2 records have this fault" in each.message for each in found.problems
    )


def test_other_fields_are_attributes_and_survive_conversion(tmp_path):
    given = [each | {"camera": {"site": site}, "name": "x"} for each, site in zip(TRUTH, "pq", strict=True)]
    boxscore.convert(as_csv(given, tmp_path / "in"), path := tmp_path / "out.parquet", "parquet")
    truth = read_truth(path)
    assert objects(truth) == [("a", "cat", *BOX), ("b", "dog", *OTHER)]
    assert truth.images.attributes["camera.site"].tolist() == ["p", "q"]


def test_null_in_place_of_every_list_of_detections():
    assert evaluate(TRUTH, [{"image": "a", "detections": None}]).map == 0
