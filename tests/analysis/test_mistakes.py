"""Listing mistakes."""

import csv
import json
import math

import pandas as pd
import pytest
from PIL import Image

import boxscore
from tests.analysis.examples import box, tables
from tests.cli.test_analyses import run

BOX = ["xmin", "ymin", "xmax", "ymax"]
TRUTH = pd.DataFrame(
    [
        ["a", "cat", 0, 0, 10, 10, False, "door", 5],
        ["a", "dog", 20, 0, 30, 10, True, "door", 25],
        ["=b", "cat", 0, 0, 100, 100, True, "yard", 40],
        ["=b", "dog", 200, 0, 300, 100, False, "yard", None],
    ],
    columns=["image", "class", *BOX, "occluded", "camera", "speed"],
)
FOUND = pd.DataFrame(
    [
        ["a", "cat", 0.9, 0, 0, 10, 10, "p"],
        ["a", "cat", 0.8, 20, 0, 30, 10, "q"],
        ["=b", "cat", 0.7, 0, 0, 40, 100, "p"],
        ["=b", "dog", 0.6, 400, 0, 410, 10, "q"],
        ["=b", "dog", 0.1, 200, 0, 300, 100, "p"],
    ],
    columns=["image", "class", "score", *BOX, "head"],
)


def errors(**filters):
    return boxscore.mistakes(boxscore.evaluate(TRUTH, FOUND), score=0.5, **filters).table["error"].to_pylist()


def test_each_mistake_has_both_sides():
    table = boxscore.mistakes(boxscore.evaluate(TRUTH, FOUND), score=0.5).table
    fields = [
        "error",
        "true_class",
        "detected_class",
        "score",
        "iou",
        "object",
        "true_xmax",
        "detection",
        "detected_xmax",
    ]
    assert [tuple(row.values()) for row in table.select(fields).to_pylist()] == [
        ("Cls", "dog", "cat", 0.8, 1, 1, 30, 1, 30),
        ("Loc", "cat", "cat", 0.7, 0.4, 2, 100, 2, 40),
        ("Bkg", None, "dog", 0.6, None, None, None, 3, 410),
        ("Miss", "dog", "dog", 0.1, 1, 3, 300, 4, 300),
    ]
    assert table["camera"].to_pylist() == ["door", "yard", "yard", "yard"]


@pytest.mark.parametrize(
    ("filters", "expected"),
    [
        ({"classes": "dog"}, ["Cls", "Bkg", "Miss"]),
        ({"classes": "dog", "types": "fp"}, ["Bkg"]),
        ({"classes": "dog", "types": "FN"}, ["Cls", "Miss"]),
        ({"types": ["missed", boxscore.ErrorType.Loc]}, ["Loc", "Miss"]),
        ({"classes": "dog", "taken_for": "cat"}, ["Cls"]),
        ({"classes": "cat", "taken_for": "cat"}, []),
        ({"where": {"occluded": True}}, ["Cls", "Loc"]),
        ({"where": {"occluded": "false"}}, ["Miss"]),
        ({"where": {"camera": "yard", "head": "q"}}, ["Bkg"]),
        ({"where": {"speed": [">10", "<30"]}}, ["Cls"]),
        ({"where": {"speed": ["25", "(none)"]}}, ["Cls", "Miss"]),
        ({"where": {"size": "small"}}, ["Cls"]),
    ],
)
def test_filters(filters, expected):
    assert errors(**filters) == expected


@pytest.mark.parametrize(
    ("filters", "message"),
    [
        ({"classes": "dgo"}, "Unknown class 'dgo'.*cat, dog"),
        ({"types": "odd"}, "Cls, Loc"),
        ({"where": {"weather": "fog"}}, "Unknown attribute 'weather'.*camera.*head"),
        ({"where": {"camera": "roof"}}, "yard, door"),
        ({"where": {"camera": ">3"}}, "takes numbers"),
    ],
)
def test_a_filter_that_fits_nothing_is_refused(filters, message):
    with pytest.raises(boxscore.InputError, match=message):
        errors(**filters)


def test_the_command_states_its_score_and_writes_text_as_text(tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    TRUTH.to_parquet("gt.parquet")
    FOUND.to_parquet("dt.parquet")
    command = "mistakes", "gt.parquet", "dt.parquet"
    assert "the threshold of the best F1" in " ".join(run(*command).stdout.split())
    for name in "m.csv", "m.jsonl", "m.parquet":
        printed = json.loads(
            run(*command, "--score", "0.5", "--where", "speed >= 40", "--json", "-o", name).stdout
        )
    assert (
        [row["image"] for row in printed["mistakes"]] == ["=b"] == pd.read_parquet("m.parquet").image.tolist()
    )
    assert json.loads((tmp_path / "m.jsonl").read_text()) == printed["mistakes"][0]
    assert next(csv.DictReader((tmp_path / "m.csv").read_text().splitlines()))["image"] == "'=b"


def in_a_row(count, **attributes):
    """Evaluate so many objects of rising size in one image, none of which is detected."""
    boxes = [[50 * n, 0, 50 * n + 1 + n, 10] for n in range(count)]
    rows = {"images": ["a"] * count, "labels": ["cat"] * count, "boxes": boxes}
    difficult = attributes.pop("difficult", None)
    return boxscore.evaluate(
        boxscore.Truth.from_arrays(**rows, difficult=difficult, attributes=attributes), []
    )


@pytest.mark.parametrize(
    ("where", "rows"),
    [
        ({"speed": "5 to 9"}, range(5, 10)),
        ({"speed": "below 10"}, range(10)),
        ({"speed": [7, "19.0"]}, [7, 19]),
        ({"speed": "!=15 or more"}, range(15)),
        ({"size": "small"}, range(20)),
        ({"size": "<= 30"}, range(3)),
        ({"aspect-ratio": "about square or wide"}, range(4, 20)),
        ({"objects": ">19"}, range(20)),
        ({"age": "<18"}, range(0, 20, 2)),
        ({"age": math.nan}, range(1, 20, 2)),
        ({"difficult": "true"}, [0]),
    ],
)
def test_a_condition_takes_what_slices_calls_a_slice_or_the_number_behind_it(where, rows):
    result = in_a_row(20, speed=range(20), age=["<18", None] * 10, difficult=[1] + [0] * 19)
    assert boxscore.mistakes(result, where=where).table["object"].to_pylist() == list(rows)


def test_infinities_do_not_spoil_json(tmp_path):
    result = in_a_row(2, depth=[math.inf, 1.5], serial=[10**400, 1])
    found = boxscore.mistakes(result, where={"depth": ">2", "serial": ">2"})
    found.save(tmp_path / "m.jsonl")
    (row,) = found.to_json()["mistakes"]
    assert (row["depth"], json.loads((tmp_path / "m.jsonl").read_text())) == (None, row)
    listed = json.loads(json.dumps(boxscore.slices(result, "depth").to_json(), allow_nan=False))["slices"]
    assert {each["value"] for each in listed} == {"inf", 1.5}


def test_no_attribute_is_lost_to_another_name():
    row = boxscore.mistakes(in_a_row(1, error=[1], attribute_error=[2])).table.to_pylist()[0]
    assert (row["error"], row["attribute_attribute_error"], row["attribute_error"]) == ("Miss", 1, 2)


def test_without_a_hit_no_threshold_is_called_the_best():
    result = in_a_row(2)
    assert "best F1" not in " ".join(f"{boxscore.mistakes(result)} {boxscore.slices(result, 'size')}".split())
    assert "No slice could be tested" in str(boxscore.slices(result))
    assert [each.value for each in boxscore.slices(in_a_row(1), "size").slices] == ["small"]


def test_pictures_give_the_sizes_that_the_result_lacks(tmp_path):
    Image.new("L", (52, 10)).save(tmp_path / "a.png")
    assert len(boxscore.mistakes(in_a_row(2), where={"image_size": "52x10"}, images=tmp_path)) == 2


def test_an_overlap_just_under_the_threshold_is_not_printed_as_reaching_it():
    result = boxscore.evaluate(*tables([("cat", box(0, 1000))], [("cat", box(0, 499), 0.9)]))
    assert " 0.49\n" in str(boxscore.mistakes(result))
