"""The one reader of records, whatever holds them.

A plain table goes straight to `tabular`. All else is imported on use, so that it does not wait for that.
"""

from dataclasses import replace
from pathlib import Path
from typing import Any

import pyarrow as pa

from boxscore._util.wording import in_memory
from boxscore.formats.options import ReadOptions
from boxscore.formats.records import cells
from boxscore.formats.records.columns import Columns
from boxscore.formats.records.plain import is_plain
from boxscore.formats.records.sources import CONTAINERS, container_of, load_table
from boxscore.formats.tabular.objects import NUMBER_COLUMNS, objects_of
from boxscore.formats.tabular.sheet import with_origin
from boxscore.tables.objects import Table


def read(path: Path, options: ReadOptions) -> Table:
    container = container_of(path, options.format)
    if container != "csv" or (table := _without_header(path, options)) is None:
        wanted = Columns.of(options).outer_fields
        table = read_table(load_table(path, container, NUMBER_COLUMNS, wanted, options.faults), options)
    # Arrow would keep the records' memory, which NumPy cannot use while scoring.
    pa.default_memory_pool().release_unused()
    return table


read_truth = read_detections = read


def read_values(given: Any, options: ReadOptions) -> Table:
    """Read Python lists and dicts, as their JSON would be read."""
    from boxscore.formats.records.documents import table_of_document

    name = in_memory(options.side)
    table = table_of_document(given, name, Columns.of(options).outer_fields)
    return read_table(with_origin(table, name, "record"), replace(options, format=options.format or "json"))


def read_table(table: pa.Table, options: ReadOptions) -> Table:
    if not _names_layout(options) and is_plain(table, options.side):
        return objects_of(table, options)
    from boxscore.formats.records.any_layout import read_fields

    return read_fields(table, options)


def _without_header(path: Path, options: ReadOptions) -> Table | None:
    # A pipe can be read only once, so it is not sampled.
    rows = cells.sample_rows(path, options.side) if path.is_file() or path.is_dir() else []
    if not rows and not _names_layout(options):
        return None
    from boxscore.formats.records.any_layout import read_headerless

    return read_headerless(path, rows, options)


def _names_layout(options: ReadOptions) -> bool:
    return options.columns is not None or options.format not in (None, *CONTAINERS)
