"""The two readers that all the table formats share. Each format's module only loads an Arrow table."""

from collections.abc import Callable, Container
from importlib import import_module
from pathlib import Path

import pyarrow as pa

from boxscore._util.errors import InputError
from boxscore.formats.helpers.contents import inner_suffix, read_bytes, unreadable
from boxscore.formats.options import ReadOptions
from boxscore.formats.recognition import JSON_LINES_SUFFIXES
from boxscore.formats.tabular import csv
from boxscore.formats.tabular.objects import NUMBER_COLUMNS, detections_of, truth_of
from boxscore.tables.objects import AnyTable, Detections, Truth


def read_truth(path: Path, options: ReadOptions) -> Truth:
    return _read(truth_of, path, options)


def read_detections(path: Path, options: ReadOptions) -> Detections:
    return _read(detections_of, path, options)


def _read(build: Callable[[pa.Table, ReadOptions], AnyTable], path: Path, options: ReadOptions) -> AnyTable:
    objects = build(load_table(path, options.format, NUMBER_COLUMNS), options)
    # Arrow would keep the table's memory, which NumPy cannot use while scoring.
    pa.default_memory_pool().release_unused()
    return objects


def load_table(path: Path, format_name: str | None = None, numeric: Container[str] = ()) -> pa.Table:
    """Return the table in a file, or in a folder of Parquet files. For `numeric`, see `csv.load`."""
    try:
        if (format_name := format_name or _format_of(path)) in ("jsonl", "parquet"):
            return import_module(f"{__package__}.{format_name}").load(path)
        return csv.load(path, numeric)
    except UnicodeError:
        raise InputError(f"{path} is not UTF-8 text. Save it as UTF-8 (in Excel: CSV UTF-8).") from None
    except OSError as error:
        raise unreadable(path, error) from None


def _format_of(path: Path) -> str:
    # A pipe can be read only once, so its first bytes are not inspected.
    if path.is_dir() or (path.is_file() and read_bytes(path, 4) == b"PAR1"):
        return "parquet"
    return "jsonl" if inner_suffix(path) in (*JSON_LINES_SUFFIXES, ".json") else "csv"
