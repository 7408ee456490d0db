"""JSON Lines, Parquet and data frames, whose columns have types of their own."""

import json

import pandas as pd
import polars as pl
import pyarrow as pa
import pytest
from pyarrow import parquet

from boxscore._util.errors import InputError
from boxscore.formats.options import ReadOptions
from boxscore.formats.tabular import blocks, frames
from boxscore.formats.tabular.objects import detections_of
from tests.formats.reading import detections_at, objects, saved

RECORDS = [
    {"image": "007", "label": "cat", "bbox": [1.5, 2.0, 3.0, 4.0], "score": 0.5},
    {"image": "008", "label": None, "bbox": None, "score": None},
    {"image": "009", "label": "dog", "bbox": [5.0, 6.0, 1.0, 1.0], "score": 0.25},
]
OBJECTS = [("007", "cat", 1.5, 2, 4.5, 6), ("009", "dog", 5, 6, 6, 7)]


def detections_in(frame, options):
    return detections_of(frames.table_of_frame(frame, "the detections"), options)


OPTIONS = ReadOptions(side="detections")

FRAMES = {
    "arrow": pa.Table.from_pylist,
    "pandas": pd.DataFrame,
    "pandas with an index": lambda records: pd.DataFrame(records).set_index("image"),
    "pandas categories": lambda records: pd.DataFrame(records).astype(
        {"label": "category", "score": "float32"}
    ),
    "pandas with odd objects": lambda records: pd.DataFrame(records).assign(note=[object(), 1, "x"]),
    "polars": pl.DataFrame,
    "polars categories": lambda records: pl.DataFrame(records).cast({"label": pl.Categorical}),
    "polars arrays": lambda records: pl.DataFrame(records).cast({"bbox": pl.Array(pl.Float32, 4)}),
}


def json_lines(path, records):
    return saved(path, "".join(json.dumps(record) + "\n" for record in records))


@pytest.mark.parametrize("kind", FRAMES)
def test_frames(kind):
    detections = detections_in(FRAMES[kind](RECORDS), OPTIONS)
    assert objects(detections) == OBJECTS
    assert detections.score.tolist() == [0.5, 0.25]
    assert detections.images.keys == ["007", "008", "009"]
    assert detections.where(1) == "the detections, row 3"


def test_a_table_does_not_change_with_its_frame():
    frame = pd.DataFrame(
        {"image": [1], "class": [2.0], "x1": 1.0, "y1": 2.0, "x2": 3.0, "y2": 4.0, "conf": 0.5}
    )
    detections = detections_in(frame, OPTIONS)
    frame.loc[0, ["x1", "conf"]] = 0.0
    assert (objects(detections), detections.score.tolist()) == ([(1, "2", 1, 2, 3, 4)], [0.5])


def test_something_that_is_no_frame():
    with pytest.raises(InputError, match="from a set"):
        detections_in({1, 2}, OPTIONS)


@pytest.mark.parametrize("block_bytes", [1, 1000])
def test_json_lines(tmp_path, monkeypatch, block_bytes):
    monkeypatch.setattr(blocks, "BLOCK_BYTES", block_bytes)
    assert objects(detections_at(json_lines(tmp_path / "dt.jsonl", RECORDS))) == OBJECTS
    assert objects(detections_at(json_lines(tmp_path / "dt.json", RECORDS))) == OBJECTS


@pytest.mark.parametrize("images", [["2024-01-01", "2024-01-02"], [7, "porch"]])
def test_json_lines_with_names_that_arrow_cannot_type(tmp_path, images):
    box = {"x1": 1, "y1": 2, "x2": 3, "y2": 4.5}
    records = [{"image": image, "name": "cat", "box": box, "confidence": 0.5} for image in images]
    detections = detections_at(json_lines(tmp_path / "dt.jsonl", records))
    assert objects(detections) == [(str(image), "cat", 1, 2, 3, 4.5) for image in images]


def test_json_lines_whose_fields_are_new_on_every_line(tmp_path):
    nested = [RECORDS[0] | {"top": {f"class {row}": 0.1}} for row in range(2000)]
    assert objects(detections_at(json_lines(tmp_path / "dt.jsonl", nested))) == OBJECTS[:1] * 2000
    records = [RECORDS[0] | {f"track {row}": 1} for row in range(2000)]
    with pytest.raises(InputError, match="names change from record to record"):
        detections_at(json_lines(tmp_path / "dt.jsonl", records))
    assert len(detections_at(json_lines(tmp_path / "dt.jsonl", records[:10] * 200))) == 2000


def test_json_lines_cut_short(tmp_path):
    path = json_lines(tmp_path / "dt.jsonl", RECORDS)
    with pytest.raises(InputError, match="line 3: each line must be a JSON object"):
        detections_at(saved(path, path.read_bytes()[:-9]))


def test_a_parquet_folder_with_partitions(tmp_path):
    parquet.write_to_dataset(pa.Table.from_pylist(RECORDS), tmp_path, partition_cols=["label"])
    saved(tmp_path / "_SUCCESS", "")
    assert objects(detections_at(tmp_path)) == OBJECTS


@pytest.mark.parametrize("word", [b"cat", b"dog", b"label"], ids=["first row", "last row", "column name"])
@pytest.mark.parametrize("name", ["dt.jsonl", "dt.parquet"])
def test_text_that_is_not_utf8_is_refused(tmp_path, name, word):
    path = json_lines(tmp_path / name, RECORDS)
    if name.endswith(".parquet"):
        parquet.write_table(pa.Table.from_pylist(RECORDS), path, compression="none", store_schema=False)
    with pytest.raises(InputError, match=rf"(?i){name}.*utf-8"):
        detections_at(saved(path, path.read_bytes().replace(word, b"\xe9" + word[1:])))


def test_a_frame_with_nested_text_that_is_not_utf8_is_refused():
    names = pa.StructArray.from_arrays([pa.array([b"caf\xe9"] * 3).view(pa.string())], ["name"])
    with pytest.raises(InputError, match="the column kind holds text that is not UTF-8"):
        detections_in(pa.Table.from_pylist(RECORDS).append_column("kind", names), OPTIONS)


def test_a_missing_record_whose_fields_are_required_is_not_damage(tmp_path):
    kind = pa.struct([pa.field("text", pa.string(), nullable=False)])
    notes = pa.array([{"text": "a"}, None, None], kind)
    parquet.write_table(pa.Table.from_pylist(RECORDS).append_column("note", notes), tmp_path / "dt.parquet")
    assert objects(detections_at(tmp_path / "dt.parquet")) == OBJECTS


def test_parquet_cut_short_or_from_a_later_version(tmp_path):
    path = tmp_path / "dt.parquet"
    table = pa.Table.from_pylist(RECORDS).replace_schema_metadata({"boxscore": '{"format_version": 2}'})
    parquet.write_table(table, path)
    with pytest.raises(InputError, match="Upgrade boxscore"):
        detections_at(path)
    with pytest.raises(InputError, match="not a whole Parquet file"):
        detections_at(saved(path, path.read_bytes()[:-20]))
