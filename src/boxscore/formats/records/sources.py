"""Files and folders as Arrow tables that know where each row came from."""

import re
from collections.abc import Container
from importlib import import_module
from pathlib import Path
from typing import Any

import pyarrow as pa

from boxscore._util.errors import InputError
from boxscore._util.files import Location
from boxscore.formats.helpers.contents import inner_suffix, read_bytes, unreadable
from boxscore.formats.helpers.faults import RAISE_FIRST, Faults
from boxscore.formats.helpers.folders import files_in
from boxscore.formats.recognition import HEAD_BYTES, JSON_LINES_SUFFIXES, is_json_lines
from boxscore.formats.records import cells, csv_folders
from boxscore.formats.tabular import csv
from boxscore.formats.tabular.sheet import file_starts, with_origin

CONTAINERS = {"csv": "csv", "openimages": "csv", "json": "json", "jsonl": "jsonl", "parquet": "parquet"}
"""What holds the records of each format that is no layout."""


def container_of(path: Path, format_name: str | None) -> str:
    """Return what holds the records. A layout's name leaves that open."""
    if format_name in CONTAINERS:
        return CONTAINERS[format_name]
    if path.is_dir():
        return next((kind for kind in ("parquet", "json") if files_in(path, [f".{kind}"])), "csv")
    # A pipe can be read only once, so it is not sampled.
    head = read_bytes(path, HEAD_BYTES) if path.is_file() else b""
    if head.startswith(b"PAR1"):
        return "parquet"
    if inner_suffix(path) in JSON_LINES_SUFFIXES or is_json_lines(head):
        return "jsonl"
    from boxscore.formats.records.layouts import LAYOUTS

    is_nested = any(layout.name == format_name and layout.marks for layout in LAYOUTS)
    opens = re.match(rb'\W*?(?:\[\s*[\[{\]]|\{\s*")', head.replace(b"\0", b"")) if head else is_nested
    return "json" if opens or inner_suffix(path) == ".json" else "csv"


def load_table(
    path: Location,
    container: str | None = None,
    numeric: Container[str] = (),
    wanted: Container[str] = (),
    faults: Faults = RAISE_FIRST,
) -> pa.Table:
    """For `numeric`, see `csv.load`. `wanted` are the names of fields that the user has given a role."""
    try:
        if not isinstance(path, Path) or (container := container or container_of(path, None)) == "parquet":
            return import_module("boxscore.formats.tabular.parquet").load(path)
        match container:
            case "csv":
                return csv_folders.load(path, numeric) if path.is_dir() else csv.load(path, numeric, faults)
            case "json" if path.is_dir():
                files = cells.require_files([path / name for name in files_in(path, [".json"])], path)
                table = _json().load_files(path, files)
                return with_origin(table, str(path), "record", files=file_starts(files, [1] * len(files)))
            case "json":
                return with_origin(_json().load_document(path, wanted, faults), str(path), "record")
            case _:
                return with_origin(_json().load_lines(path, faults), str(path), "record")
    except UnicodeError:
        raise InputError(f"{path} is not UTF-8 text. Save it as UTF-8 (in Excel: CSV UTF-8).") from None
    except OSError as error:
        raise unreadable(path, error) from None


def _json() -> Any:
    # Imported on use, so that CSV does not wait for it.
    return import_module(f"{__package__}.json")
