"""Attributes take time and memory in proportion to their size, or are refused."""

import json

import pyarrow as pa
import pytest
from pyarrow import csv, parquet

from tests.formats.reading import saved
from tests.robustness.capped import perfect_pair, refusal, scored, succeeded

LONG = 10**6


def boxes(count, per_image, fields=lambda row: {}):
    return [
        {"image_id": row // per_image, "bbox": [row % per_image * 9, row // per_image % 50 * 9, 8, 8]}
        | fields(row)
        for row in range(count)
    ]


def many_fields(row, count=5000):
    return {f"f{number}": "abc"[(number + row) % 3] for number in range(count)}


def long_note(row):
    return {"note": "ab"[row % 2] * LONG}


def own_key(row):
    return {f"k{row}": 1}


def as_table(records):
    return pa.Table.from_pylist(
        [
            {"image": each["image_id"], "class": 1, **dict(zip("xywh", each["bbox"], strict=True))}
            | {name: value for name, value in each.items() if name not in ("image_id", "bbox")}
            for each in records
        ]
    )


WITHIN = {
    "many keys": lambda: boxes(6, 2, many_fields),
    "long values": lambda: boxes(10, 2, long_note),
    "a value for every row": lambda: boxes(50_000, 10, lambda row: {"uid": f"u{row}", "speed": row / 7}),
}
WRITERS = {"csv": csv.write_csv, "parquet": parquet.write_table}


@pytest.mark.parametrize("suffix", ["json", *WRITERS])
@pytest.mark.parametrize("name", WITHIN)
def test_within_the_limits(tmp_path, name, suffix):
    truth, detections = perfect_pair(tmp_path, records := WITHIN[name]())
    table = as_table(records)
    if suffix in WRITERS:
        WRITERS[suffix](table, truth := truth.with_suffix(f".{suffix}"))
    succeeded("eval", truth, detections, "--tables", tmp_path / "tables")
    attributes = table.column_names[6:]
    written = parquet.read_table(tmp_path / "tables" / "objects.parquet", columns=attributes)
    assert written.to_pydict() == table.select(attributes).to_pydict()
    succeeded("slices", truth, detections)


def test_the_time_for_text_columns_does_not_grow_with_their_square(tmp_path):
    _, detections = perfect_pair(tmp_path, boxes(2, 2))
    table = as_table(boxes(2, 2, lambda row: many_fields(row, 12_000)))
    parquet.write_table(table, truth := tmp_path / "gt.parquet")
    succeeded("eval", truth, detections, "--tables", tmp_path / "tables")


def test_a_few_rare_attributes_are_kept_however_many_rows_lack_them(tmp_path):
    paths = perfect_pair(tmp_path, boxes(30_000, 10, lambda row: own_key(row) if row < 200 else {}))
    succeeded("slices", *paths, "--by", "k199")


def test_a_long_value_is_cut_short_on_the_terminal_alone(tmp_path):
    paths = perfect_pair(tmp_path, boxes(10, 2, long_note))
    assert len(succeeded("slices", *paths, "--by", "note").stdout) < LONG / 10
    listed = json.loads(succeeded("slices", *paths, "--by", "note", "--json").stdout)["slices"]
    assert [len(each["value"]) for each in listed] == [LONG, LONG]


def test_a_value_for_every_row_makes_no_slices(tmp_path):
    paths = perfect_pair(tmp_path, WITHIN["a value for every row"]())
    assert "50,000 values, but at most 1,000" in refusal("slices", *paths, "--by", "uid")


@pytest.mark.parametrize("owner", ["objects", "images"])
def test_a_key_for_every_record_is_refused_only_where_attributes_are_needed(tmp_path, owner):
    if owner == "objects":
        truth, detections = perfect_pair(tmp_path, boxes(30_000, 1, own_key))
    else:
        truth, detections = perfect_pair(tmp_path, boxes(30_000, 1), of_image=own_key)
    # The checks look among the attributes for what the images without detections share.
    saved(detections, json.dumps(json.loads(detections.read_text())[:15_000]))
    assert scored(truth, detections, "--as-is")["map"] == pytest.approx(0.5, abs=0.01)
    for command, *flags in ["eval", "--tables", tmp_path / "tables"], ["slices"]:
        message = refusal(command, truth, detections, "--as-is", *flags)
        assert "gt.json has 30,000 different attributes" in " ".join(message.split())


@pytest.mark.parametrize(
    ("of_image", "largest"),
    [
        (long_note, "the image attribute `note`"),
        (lambda key: {"file_name": f"{key}{'a' * LONG}.jpg"}, "the image name"),
        (many_fields, "5,002 columns"),
    ],
    ids=["a long value", "a long name", "many keys"],
)
def test_what_a_table_would_repeat_for_each_object(tmp_path, of_image, largest):
    truth, detections = perfect_pair(tmp_path, boxes(10_000, 1000), of_image=of_image)
    saved(detections, json.dumps([each | {"category_id": 1, "score": 1} for each in boxes(10, 1)]))
    for command in (
        ["eval", truth, detections, "--as-is", "--tables", tmp_path / "tables"],
        ["mistakes", truth, detections, "--as-is", "--json"],
        ["convert", truth, tmp_path / "gt.parquet", "--to", "parquet"],
    ):
        message = " ".join(refusal(*command).split())
        assert "more than 4,096 bytes" in message
        assert largest in message


@pytest.mark.parametrize(
    ("columns", "limit"), [(10_000, "cells for under one in 50"), (60_000, "may take 262,144 bytes")]
)
def test_a_csv_file_with_many_names_and_short_rows(tmp_path, columns, limit):
    header = ",".join(["image,class,x,y,w,h", *many_fields(0, columns)])
    path = saved(tmp_path / "gt.csv", header + "\na,cat,1,2,3,4" * 50_000)
    assert limit in " ".join(refusal("check", path).split())
