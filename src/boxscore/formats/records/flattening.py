"""From records to a plain table: one object a row, under the usual names."""

from typing import Any, NamedTuple

import numpy as np
import pyarrow as pa
import pyarrow.compute as pc

from boxscore._util.arrays import Bools
from boxscore.formats.helpers.arrow import as_bools, from_numbers, from_texts, is_text
from boxscore.formats.records import advice
from boxscore.formats.records.boxes import box_fields, corners_around
from boxscore.formats.records.columns import NONE, meaning_of
from boxscore.formats.records.images import with_image
from boxscore.formats.records.lone_class import guessed_class
from boxscore.formats.records.nesting import Nest, is_list, lengths_of
from boxscore.formats.records.records import Records, Roles
from boxscore.formats.records.roles import level_of_images, lists_beside, with_other_fields
from boxscore.formats.records.row_rules import flag_columns, rows_among
from boxscore.formats.tabular.box_columns import find_box_columns
from boxscore.formats.tabular.catalogues import SPLITTING_NAMES, image_column
from boxscore.formats.tabular.sheet import Sheet, origin_of
from boxscore.tables.catalogues import ONE_CLASS
from boxscore.tables.schema import BOX_LISTS, POLYGON, plain_name
from boxscore.tables.shapes import BOX_LAYOUTS

Cells = dict[str, Any]
"""Arrow columns by name."""
_LIST_ROLES = (*BOX_LAYOUTS, *BOX_LISTS, POLYGON)


class Flat(NamedTuple):
    table: pa.Table
    class_field: str | None
    """The path of the field that holds the class."""


def flattened(records: Records, stated: Roles) -> Flat:
    """`stated` are the roles that the layout and the user give."""
    lacked = {meaning_of(role) for role, path in stated.items() if path == NONE}
    nest, roles = _with_roles(records, {role: path for role, path in stated.items() if path != NONE}, lacked)
    image_level = level_of_images(records, nest, roles)
    needed = (name for name, path in roles.items() if _is_needed(records, nest, name, path, image_level))
    cells = with_image(records, nest, roles, _tidied({name: nest.cells(roles[name]) for name in needed}))
    sheet = Sheet(pa.table(cells))
    has_box = _has_box(sheet)

    class_field = next((path for name, path in roles.items() if meaning_of(name) == "class"), None)
    if class_field is None:
        if "class" not in lacked and not records.layout.line:
            class_field = guessed_class(records, nest, roles, sheet.texts(image_column(sheet))[1])
        records.findings["has_classes"] = class_field is not None
        cells["class"] = _one_class(has_box) if class_field is None else nest.cells(class_field)

    if records.options.side == "truth":
        cells |= flag_columns(records.layout, sheet)
    elif "score" not in map(meaning_of, cells):
        if has_box.any():
            raise advice.lacking(records, "score")
        cells["score"] = pa.nulls(len(sheet))

    skipped = rows_among(sheet, records.layout.skipped)
    no_object = skipped | ~nest.filled | (records.layout.skips_boxless & ~has_box)
    cells = _cleared(_cleared(cells, skipped, "box"), no_object, "class")
    table = _located(records, nest, pa.table(cells), image_level)
    if image_level < nest.level:
        _refuse_unread_entries(records, nest, table, ~no_object & ~has_box)
    return Flat(table, class_field)


def _with_roles(records: Records, stated: Roles, lacked: set[str | None]) -> tuple[Nest, Roles]:
    """Return the records with a row for each box, and the column that each of their fields becomes."""
    box = box_fields(records, stated)
    beside = lists_beside(records, box, {*lacked, *map(meaning_of, stated)})
    nest = Nest(records.table, records.origin.where, [*box.values(), *stated.values(), *beside])
    roles = _opened(records, nest, box | stated)
    return nest, with_other_fields(records, nest, box, roles, {*lacked, *map(meaning_of, roles)} - {None})


def _opened(records: Records, nest: Nest, stated: Roles) -> Roles:
    """Open the records down to these fields, and return those found. Only a layout's may be missing."""
    found = {}
    for role, path in stated.items():
        is_shape = meaning_of(role) in ("box", POLYGON)
        if nest.reach(path, int(plain_name(role) in _LIST_ROLES), deepen=is_shape):
            found[role] = path
        elif role in (*records.given.named, *records.given.in_order):
            raise advice.unknown_field(records, role, path)
        elif is_shape:
            raise advice.lacking(records, "boxes")
    # A list of one entry, such as SageMaker's `image_size`, stands for that entry.
    for path, field in list(nest.fields.items()):
        is_used = any(f"{each}.".startswith(f"{path}.") for each in found.values())
        if is_list(field.cells.type) and not is_used:
            nest.unwrap(path)
    return found


def _is_needed(records: Records, nest: Nest, name: str, path: str, image_level: int) -> bool:
    """An image's attributes are repeated for each of its objects only on request, and a header's never."""
    level = nest.fields[path].level
    if meaning_of(name) or level == nest.level:
        return True
    is_header = level < image_level and records.is_document
    return not is_header and (records.options.attributes or plain_name(name) in SPLITTING_NAMES)


def _tidied(cells: Cells) -> Cells:
    for side in "image_width", "image_height":
        if side in cells and is_text(cells[side]):
            cells[side] = pc.replace_substring(cells[side], "px", "")
    polygons = cells.pop(POLYGON, None)
    return cells if polygons is None or "box" in map(meaning_of, cells) else cells | corners_around(polygons)


def _has_box(sheet: Sheet) -> Bools:
    """Flag the rows that hold any part of a box."""
    found = np.zeros(len(sheet), np.bool_)
    for cells in map(sheet.cells, find_box_columns(sheet).names):
        if is_list(cells.type):
            found |= lengths_of(cells) > 0
        elif is_text(cells):
            found |= as_bools(pc.and_kleene(pc.match_substring_regex(cells, r"\d"), cells.is_valid()))
        else:
            found |= ~as_bools(cells.is_null(nan_is_null=True))
    return found


def _one_class(has_box: Bools) -> pa.Array:
    return from_texts([ONE_CLASS]).take(from_numbers(np.zeros(len(has_box), np.int8), ~has_box))


def _cleared(cells: Cells, rows: Bools, meaning: str) -> Cells:
    """Empty some rows in the columns of one meaning. A row without class and box only lists its image."""
    if not rows.any():
        return cells
    kept = from_numbers(np.arange(len(rows)), rows)
    return cells | {name: column.take(kept) for name, column in cells.items() if meaning_of(name) == meaning}


def _located(records: Records, nest: Nest, table: pa.Table, image_level: int) -> pa.Table:
    """Note the record that each row came from. A document is counted by the records inside it."""
    numbers = nest.rows_at(max(image_level, 1)) + 1 if records.is_document and nest.level else None
    return records.origin.as_origin_of(table, nest.rows_at(0), numbers)


def _refuse_unread_entries(records: Records, nest: Nest, table: pa.Table, boxless: Bools) -> None:
    """An entry whose box and class are spelt otherwise must not pass for the mark of an empty image."""
    if records.layout.line or not boxless.any():
        return
    for name in table.column_names:
        if meaning_of(name) == "class":
            boxless = boxless & as_bools(table[name].is_null())
    own = [field.cells for field in nest.fields.values() if field.level == nest.level]
    records.options.faults.report_rows(
        boxless & np.any([as_bools(cells.is_valid()) for cells in own], axis=0),
        origin_of(table).where,
        lambda _: "an object has no box in the fields that the others use. Write all objects alike.",
    )
