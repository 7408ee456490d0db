"""A small Parquet file that stands for gigabytes is refused, under a cap on memory and time."""

import numpy as np
import pyarrow as pa
import pytest
from pyarrow import parquet

from boxscore import InputError
from boxscore.tables import objects as tables
from tests.formats.reading import truth_at
from tests.robustness.capped import refusal

ROW = {"image": ["a"], "class": ["cat"], "x1": [1.0], "y1": [2.0], "x2": [3.0], "y2": [4.0]}
LONG_TEXT = pa.DictionaryArray.from_arrays(np.zeros(10_000, np.int32), ["x" * (1 << 20)])


def repeated(path, table, times, **options):
    with parquet.ParquetWriter(
        path, table.schema, compression="zstd", store_schema=False, **options
    ) as writer:
        for _ in range(times):
            writer.write_table(table)
    return path


def test_runs_of_one_number(tmp_path):
    zeros = pa.table({"x1": pa.nulls(1 << 20, pa.float64())})
    assert "200 times its size" in refusal("check", repeated(tmp_path / "gt.parquet", zeros, 300))


@pytest.mark.parametrize(
    "column",
    [
        LONG_TEXT,
        pa.ListArray.from_arrays([0, len(LONG_TEXT)], LONG_TEXT),
        pa.StructArray.from_arrays([LONG_TEXT], ["name"]),
    ],
    ids=["plain", "list", "struct"],
)
def test_one_long_text_in_every_row(tmp_path, column):
    path = repeated(
        tmp_path / "gt.parquet", pa.table({"image": column}), 1, dictionary_pagesize_limit=1 << 22
    )
    assert "200 times its size" in refusal("check", path)


def test_texts_that_repeat_the_one_before(tmp_path):
    table = pa.table({"image": pa.chunked_array([["x" * 100_000] * 100] * 30)})
    options = {"use_dictionary": False, "column_encoding": "DELTA_BYTE_ARRAY"}
    assert "200 times its size" in refusal("check", repeated(tmp_path / "gt.parquet", table, 1, **options))


@pytest.mark.parametrize("encoding", [None, "PLAIN", "DELTA_BYTE_ARRAY", "DELTA_LENGTH_BYTE_ARRAY"])
def test_ordinary_names_are_measured_and_read(tmp_path, encoding):
    names = [f"pictures/{row // 3:012}" for row in range(30_000)]
    table = pa.table({name: values * len(names) for name, values in ROW.items()} | {"image": names})
    options = {"use_dictionary": False, "column_encoding": {"image": encoding}} if encoding else {}
    assert len(truth_at(repeated(tmp_path / "gt.parquet", table, 1, **options)).images) == 10_000


@pytest.mark.parametrize("nest", [lambda text: [text], lambda text: {"text": text}], ids=["list", "struct"])
@pytest.mark.parametrize("use_dictionary", [True, False])
def test_nested_texts_in_several_groups_are_read(tmp_path, nest, use_dictionary):
    notes = [nest(f"a remark on the object in row {row}") for row in range(5000)]
    table = pa.table({name: values * len(notes) for name, values in ROW.items()} | {"notes": notes})
    path = repeated(tmp_path / "gt.parquet", table, 3, use_dictionary=use_dictionary)
    assert len(truth_at(path)) == 15_000


def test_rows_are_counted_before_they_are_read(tmp_path, monkeypatch):
    path = repeated(tmp_path / "gt.parquet", pa.table(ROW), 3)
    monkeypatch.setattr(tables, "MAX_ROWS", 2)
    monkeypatch.delattr(parquet.ParquetFile, "read_row_groups")
    with pytest.raises(InputError, match="has 3 rows, but a table holds 2 at most"):
        truth_at(path)
