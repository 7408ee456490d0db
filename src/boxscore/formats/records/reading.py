"""The one reader of records, whatever holds them."""

from collections import defaultdict
from collections.abc import Iterator
from dataclasses import replace
from pathlib import Path
from typing import Any

import pyarrow as pa

from boxscore._util.errors import InputError
from boxscore.formats.helpers.contents import read_bytes
from boxscore.formats.options import ReadOptions
from boxscore.formats.records import cells, choice
from boxscore.formats.records.class_names import names_in, with_class_names
from boxscore.formats.records.columns import Columns, meaning_of
from boxscore.formats.records.documents import records_of
from boxscore.formats.records.flattening import Flattening
from boxscore.formats.records.layouts import Layout, layouts_of_lines
from boxscore.formats.records.nesting import is_list
from boxscore.formats.records.sources import container_of, load_cells, load_table
from boxscore.formats.records.texts import with_texts_parsed
from boxscore.formats.records.values import table_of_records
from boxscore.formats.tabular import objects
from boxscore.formats.tabular.box_columns import box_columns_by
from boxscore.formats.tabular.sheet import Sheet, with_origin
from boxscore.tables.catalogues import Images, Key
from boxscore.tables.objects import Table

MOST_FRAMES = 1_000_000


def read(path: Path, options: ReadOptions) -> Table:
    table = read_table(*_loaded(path, options))
    # Arrow would keep the records' memory, which NumPy cannot use while scoring.
    pa.default_memory_pool().release_unused()
    return table


read_truth = read_detections = read


def read_values(given: Any, options: ReadOptions) -> Table:
    """Read Python lists and dicts, as their JSON would be read."""
    name = f"the {options.side}"
    table = table_of_records(records_of(given, _wanted(options)), name)
    return read_table(with_origin(table, name, "record"), replace(options, format=options.format or "json"))


def read_table(table: pa.Table, options: ReadOptions, layout: Layout | None = None) -> Table:
    origin = Sheet(table.select([]))
    table = with_texts_parsed(table, origin)
    layout = layout or choice.layout_of_fields(table, origin, options)
    build = objects.truth_of if options.side == "truth" else objects.detections_of
    if layout is choice.UNNAMED and options.columns is None and _is_plain(table, options):
        return build(table, options)

    if layout.packed:
        size = len(choice.columns_given(options).in_order or Columns.parse(layout.columns).in_order)
        table = choice.unpacked(table, layout.packed, size)
    stated = choice.stated_roles(table, origin.name, layout, options)
    flat = Flattening(table, origin, layout, stated, options).flat()
    boxes = options.boxes or (
        None if "box" in map(meaning_of, choice.columns_given(options).named) else layout.boxes
    )
    read: Table = build(flat.table, replace(options, format=layout.name or options.format, boxes=boxes))
    read = replace(read, source=replace(read.source, **flat.source))
    for note in flat.assumptions:
        read = read.assuming(note)
    for note in flat.warnings:
        read = read.warning(note)
    if names := names_in(table, origin.name, layout, flat.class_field):
        read = with_class_names(read, names)
    return _with_all_frames(read) if layout.numbered_frames else read


def _loaded(path: Path, options: ReadOptions) -> tuple[pa.Table, ReadOptions, Layout | None]:
    container = container_of(path, options.format)
    if container == "csv" and (layout := _layout_without_header(path, options)):
        roles = choice.columns_given(options).in_order or Columns.parse(layout.columns).in_order
        return load_cells(path, cells.files_of_side(path, options.side), roles), options, layout
    return load_table(path, container, objects.NUMBER_COLUMNS, _wanted(options)), options, None


def _layout_without_header(path: Path, options: ReadOptions) -> Layout | None:
    if choice.columns_given(options).in_order:
        is_packed = path.is_file() and b"PredictionString" in read_bytes(path, 256)
        return None if is_packed else choice.IN_GIVEN_ORDER
    # What is read from a pipe is gone.
    rows = cells.sample_rows(path, options.side) if path.is_file() or path.is_dir() else []
    layout = choice.one_of(layouts_of_lines(rows, options.side), str(path), options)
    return layout if layout and layout.line else None


def _wanted(options: ReadOptions) -> set[str]:
    return {path.partition(".")[0] for path in choice.columns_given(options).named.values()}


def _is_plain(table: pa.Table, options: ReadOptions) -> bool:
    """Whether a row is one object, and the usual names say all that is needed."""
    sheet = Sheet(table.slice(0, 0))
    meanings = set(map(meaning_of, sheet.names))
    if not meanings >= {"image", "class"} or (options.side == "detections" and "score" not in meanings):
        return False
    if (box := box_columns_by(sheet.find)) is None:
        return False
    kind = sheet.table.schema.field(box.names[0]).type
    kind = kind.value_type if len(box.names) == 1 and is_list(kind) else kind
    return not pa.types.is_nested(kind)


def _with_all_frames(table: Table) -> Table:
    """List the frames that have no line, so that a detection in one is a false positive."""
    last: dict[str, int] = defaultdict(int)
    for key in table.images.keys:
        clip, slash, frame = str(key).rpartition("/")
        last[clip + slash] = max(last[clip + slash], int(frame) if frame.isdecimal() else 0)
    if sum(last.values()) > MOST_FRAMES:
        raise InputError(f"{table.source.name} counts over {MOST_FRAMES:,} frames. Check its first column.")
    known = set(table.images.keys)
    frames: Iterator[Key] = (
        f"{clip}{frame}" if clip else frame for clip, end in last.items() for frame in range(1, end)
    )
    missing = [key for key in frames if key not in known]
    return replace(table, images=table.images.joined(Images(missing))) if missing else table
