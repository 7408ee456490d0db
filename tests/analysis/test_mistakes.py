"""Listing mistakes."""

import csv
import json

import pandas as pd
import pytest

import boxscore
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
