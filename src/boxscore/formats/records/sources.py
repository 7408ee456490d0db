"""Files and folders as Arrow tables that know where each row came from."""

import re
from collections.abc import Container, Mapping, Sequence
from importlib import import_module
from itertools import accumulate
from pathlib import Path
from typing import Any

import numpy as np
import pyarrow as pa
import pyarrow.compute as pc

from boxscore._util.errors import InputError
from boxscore.formats.helpers.arrow import from_numbers, from_texts
from boxscore.formats.helpers.contents import inner_suffix, read_bytes, read_json, read_text, unreadable
from boxscore.formats.helpers.folders import files_in
from boxscore.formats.recognition import JSON_LINES_SUFFIXES, is_json_lines
from boxscore.formats.records import cells
from boxscore.formats.records.layouts import LAYOUTS
from boxscore.formats.records.values import column_of, table_of_records
from boxscore.formats.tabular import csv
from boxscore.formats.tabular.sheet import with_origin

CONTAINERS = ("csv", "json", "jsonl", "parquet")


def container_of(path: Path, format_name: str | None) -> str:
    """Return which of `CONTAINERS` holds the records. A layout's name leaves that open."""
    if format_name in (*CONTAINERS, "openimages"):
        return format_name.replace("openimages", "csv")
    if path.is_dir():
        return next((kind for kind in ("parquet", "json") if files_in(path, [f".{kind}"])), "csv")
    # What is read from a pipe is gone.
    head = read_bytes(path, 4096) if path.is_file() else b""
    if head.startswith(b"PAR1"):
        return "parquet"
    if inner_suffix(path) in JSON_LINES_SUFFIXES or is_json_lines(head):
        return "jsonl"
    is_nested = any(layout.name == format_name and layout.marks and not layout.packed for layout in LAYOUTS)
    opens = re.match(rb'\W*?(?:\[\s*[\[{\]]|\{\s*")', head.replace(b"\0", b"")) if head else is_nested
    return "json" if opens or inner_suffix(path) == ".json" else "csv"


def load_table(
    path: Path, container: str | None = None, numeric: Container[str] = (), wanted: Container[str] = ()
) -> pa.Table:
    """For `numeric`, see `csv.load`. `wanted` are the names of fields that the user has given a role."""
    try:
        match container or container_of(path, None):
            case "parquet":
                return import_module("boxscore.formats.tabular.parquet").load(path)
            case "csv":
                return _csv_folder(path, numeric) if path.is_dir() else csv.load(path, numeric)
            case "json" if path.is_dir():
                return _json_folder(path)
            case kind:
                json = import_module(f"{__package__}.json")
                table = json.load_lines(path) if kind == "jsonl" else json.load_document(path, wanted)
                return with_origin(table, str(path), "record")
    except UnicodeError:
        raise InputError(f"{path} is not UTF-8 text. Save it as UTF-8 (in Excel: CSV UTF-8).") from None
    except OSError as error:
        raise unreadable(path, error) from None


def _json_folder(folder: Path) -> pa.Table:
    files = [folder / name for name in files_in(folder, [".json"])]
    table = table_of_records(list(map(read_json, files)), str(folder))
    return with_origin(table, str(folder), "record", files={str(file): row for row, file in enumerate(files)})


def _csv_folder(folder: Path, numeric: Container[str]) -> pa.Table:
    """An empty file, or one with only a header, gives an empty row, so that its image is listed."""
    files = list(cells.text_files(folder).values())
    parts = [csv.load(file, numeric) if read_bytes(file, 64).strip() else pa.table({}) for file in files]
    names = list(dict.fromkeys(name for part in parts for name in part.column_names))
    blank = pa.Table.from_arrays([pa.nulls(1)] * len(names), names)
    parts = [part if len(part) else blank for part in parts]
    try:
        table = pa.concat_tables(parts, promote_options="permissive")
    except pa.ArrowException:  # Some file has a cell that is no plain number.
        if numeric:
            return _csv_folder(folder, ())
        raise InputError(f"{folder}: its files do not make one table. Give them the same columns.") from None
    numbers = np.concatenate([np.arange(2, len(part) + 2, dtype=np.int32) for part in parts])
    return with_origin(table, str(folder), "line", numbers, ",", _starts(files, list(map(len, parts))))


def _starts(files: Sequence[Path], counts: Sequence[int]) -> Mapping[str, int]:
    return dict(zip(map(str, files), accumulate([0, *counts]), strict=False))


def load_cells(path: Path, files: Sequence[Path], roles: Sequence[str]) -> pa.Table:
    """Return text without a header as one column, with a list of cells for each line or empty file."""
    contents = [cells.data_lines(read_text(file)) for file in files]
    lines = [line for _, own in contents for line in own or [""]]
    numbers = np.array([number for own, _ in contents for number in own or [1]], np.int32)
    delimiter = cells.delimiter_of(lines[:: len(lines) // 100 + 1])
    table = pa.table({"cells": _split(lines, delimiter, roles)})
    starts = _starts(files, [len(own) or 1 for own, _ in contents]) if path.is_dir() else None
    return with_origin(table, str(path), "line", numbers, delimiter, starts)


def _split(lines: list[str], delimiter: str, roles: Sequence[str]) -> Any:
    texts = from_texts(lines, empty_is_null=True)
    split = (
        pc.ascii_split_whitespace(texts) if delimiter == cells.SPACES else pc.split_pattern(texts, delimiter)
    )
    has_long_names = (
        delimiter == cells.SPACES
        and "class" in roles
        and (pc.max(pc.list_value_length(split)).as_py() or 0) > len(roles)
    )
    if has_long_names or pc.any(pc.match_substring(texts, '"')).as_py():
        rows = [cells.cells_of(line, delimiter) for line in lines]
        return column_of(
            [cells.with_name_joined(row, roles.index("class"), len(roles)) for row in rows]
            if has_long_names
            else rows
        )
    entries = pc.ascii_trim_whitespace(split.values)
    is_empty = np.frombuffer(pc.binary_length(entries).buffers()[1], np.int64, len(entries)) == 0
    if is_empty.any():
        entries = entries.take(from_numbers(np.arange(len(entries)), is_empty))
    return pa.ListArray.from_arrays(split.offsets, entries)
