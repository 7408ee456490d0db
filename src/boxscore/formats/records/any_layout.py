"""Reading records that are no plain table, from the choice of their layout to the names of their classes."""

import re
from collections import Counter, defaultdict
from collections.abc import Iterator
from dataclasses import replace
from pathlib import Path

import pyarrow as pa

from boxscore._util.errors import InputError
from boxscore._util.wording import format_list
from boxscore.formats.coco.boxes import layout_of_mode
from boxscore.formats.helpers.contents import read_bytes
from boxscore.formats.options import ReadOptions
from boxscore.formats.records import choice, packed
from boxscore.formats.records.class_names import names_in, with_class_names
from boxscore.formats.records.columns import Columns, meaning_of
from boxscore.formats.records.flattening import flattened
from boxscore.formats.records.headerless import load_cells
from boxscore.formats.records.nesting import in_plain_types
from boxscore.formats.records.records import Records
from boxscore.formats.records.texts import with_texts_parsed
from boxscore.formats.tabular import objects
from boxscore.formats.tabular.sheet import Sheet
from boxscore.tables.catalogues import Images, Key
from boxscore.tables.objects import Table
from boxscore.tables.schema import plain_name

MOST_FRAMES = 1_000_000


def read_fields(table: pa.Table, options: ReadOptions) -> Table:
    table = with_texts_parsed(in_plain_types(table))
    layout = choice.layout_of_fields(table, options)
    if layout.is_packed:
        roles = Columns.of(options).in_order or Columns.parse(layout.columns).in_order
        table = packed.unpacked(table, len(roles))
    return _read_records(Records(table, layout, options))


def read_headerless(path: Path, rows: list[list[str]], options: ReadOptions) -> Table | None:
    """Read text without a header, given the cells of its first lines. None if it is no such text."""
    if Columns.of(options).in_order:
        is_packed = path.is_file() and re.search(packed.HEADING, read_bytes(path, 256))
        layout = None if is_packed else choice.IN_GIVEN_ORDER
    else:
        layout = choice.layout_of_lines(rows, str(path), options)
    if layout is None:
        return None
    return _read_records(Records(load_cells(path, layout, options), layout, options))


def _read_records(records: Records) -> Table:
    layout, options = records.layout, records.options
    _refuse_namesakes(records)
    flat = flattened(records, choice.stated_roles(records))
    names_box = "box" in map(meaning_of, (*records.given.named, *records.given.in_order))
    boxes = options.boxes or (None if names_box else layout.boxes or _stated_layout(flat.table))
    table: Table = objects.objects_of(
        flat.table, replace(options, format=layout.name or options.format, boxes=boxes)
    )
    source = replace(
        table.source,
        has_attributes=True,
        usual_split=layout.split,
        assumptions=(*records.assumptions, *table.source.assumptions),
        warnings=(*records.warnings, *table.source.warnings),
        **records.findings,
    )
    table = replace(table, source=source)
    if names := names_in(records, flat.class_field):
        table = with_class_names(table, names)
    return _with_all_frames(table) if layout.numbered_frames else table


def _stated_layout(table: pa.Table) -> str | None:
    """detectron2's records say how their boxes are written."""
    sheet = Sheet(table)
    if (column := sheet.find("bboxmode")) is None:
        return None
    modes = sheet.texts(column)[0]
    if len(layouts := set(map(layout_of_mode, modes))) > 1 or None in layouts:
        raise InputError(
            f"{sheet.name}: `{column}` is {format_list(modes)}. Give all boxes one of detectron2's modes."
        )
    return next(iter(layouts), None)


def _refuse_namesakes(records: Records) -> None:
    counts = Counter((leaf.record, plain_name(leaf.name)) for leaf in records.leaves if meaning_of(leaf.name))
    for key, count in counts.most_common(1):
        paths = [leaf.path for leaf in records.leaves if (leaf.record, plain_name(leaf.name)) == key]
        if count > 1 and (len(set(paths)) < count or set(paths).isdisjoint(records.given.named.values())):
            raise InputError(f"{records.name}: the columns {format_list(paths)} mean the same. Keep one.")


def _with_all_frames(table: Table) -> Table:
    """List the frames that have no line, so that a detection in one is a false positive."""
    last: dict[str, int] = defaultdict(int)
    for key in table.images.keys:
        clip, slash, frame = str(key).rpartition("/")
        last[clip + slash] = max(last[clip + slash], int(frame[:20]) if frame.isdecimal() else 0)
    if sum(last.values()) > MOST_FRAMES:
        raise InputError(f"{table.source.name} counts over {MOST_FRAMES:,} frames. Check its first column.")
    known = set(table.images.keys)
    frames: Iterator[Key] = (
        f"{clip}{frame}" if clip else frame for clip, end in last.items() for frame in range(1, end)
    )
    missing = [key for key in frames if key not in known]
    return replace(table, images=table.images.joined(Images(missing))) if missing else table
