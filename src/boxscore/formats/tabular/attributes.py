"""The columns of a table that have no meaning of their own, as attributes."""

from collections import Counter
from dataclasses import replace

import numpy as np
import pyarrow as pa

from boxscore._util.arrays import Bools, Indices
from boxscore.formats.helpers.arrow import as_floats, is_text
from boxscore.formats.tabular.sheet import Sheet
from boxscore.tables.attributes import Attribute, Attributes, attribute_of, typed_texts, values_of
from boxscore.tables.objects import AnyTable
from boxscore.tables.schema import plain_name

SET_ASIDE = "set aside: "
"""Starts the name of a column that is an attribute, although its own name has a meaning."""
_CLASS_ATTRIBUTES = ("supercategory",)


def with_attributes(
    table: AnyTable, sheet: Sheet, image: Indices, label: Indices, rows: Bools | slice, *, now: bool
) -> AnyTable:
    """Add the other columns, or unless `now` only note that there are some.

    `image` and `label` have an entry for every row of the sheet, and `rows` are those of the objects.
    A column that has one value in each image is an attribute of the images too.
    """
    names = other_columns(sheet)
    table = replace(table, source=replace(table.source, has_attributes=bool(names)))
    if not now:
        return table
    columns: dict[str, Attribute] = {}
    for name in sorted(names, key=lambda name: name.count(SET_ASIDE)):
        own = name.replace(SET_ASIDE, "")
        columns[f"other_{own}" if own in columns else own] = attribute_in(sheet, name)
    of_classes = {name: columns.pop(name) for name in list(columns) if plain_name(name) in _CLASS_ATTRIBUTES}
    return replace(
        table,
        attributes=Attributes.of({name: _narrowed(column[rows]) for name, column in columns.items()}),
        images=replace(table.images, attributes=_shared(columns, image, len(table.images))),
        classes=replace(table.classes, attributes=_shared(of_classes, label, len(table.classes))),
    )


def other_columns(sheet: Sheet) -> list[str]:
    schema, counts = sheet.table.schema, Counter(sheet.names)
    return [
        field.name
        for field, cells in zip(schema, sheet.table.columns, strict=True)
        if field.name and field.name not in sheet.used and counts[field.name] == 1
        if _is_scalar(field.type) and cells.null_count < len(cells)
    ]


def _is_scalar(kind: pa.DataType) -> bool:
    kind = kind.value_type if pa.types.is_dictionary(kind) else kind
    return not pa.types.is_nested(kind) and "binary" not in str(kind)


def attribute_in(sheet: Sheet, name: str) -> Attribute:
    cells = sheet.cells(name)
    if pa.types.is_floating(cells.type) or pa.types.is_decimal(cells.type):
        return as_floats(cells)
    if pa.types.is_integer(cells.type) or pa.types.is_boolean(cells.type):
        return attribute_of(cells.to_pylist())
    texts, codes = sheet.texts(name)
    values = typed_texts(texts, sheet.decimal_mark) if is_text(cells) and sheet.is_untyped else texts
    return attribute_of([*values, None] if (codes < 0).any() else values)[codes]


def _narrowed(column: Attribute) -> Attribute:
    """The gaps may all have been in rows without an object."""
    return attribute_of(column.tolist()) if column.dtype == object else column


def _shared(columns: dict[str, Attribute], owner: Indices, count: int) -> Attributes:
    """Return, for each image or class, the columns in which all its rows agree."""
    rows = np.flatnonzero(owner >= 0)
    first = np.full(count, -1)
    first[owner[rows[::-1]]] = rows[::-1]

    def agrees(column: Attribute) -> bool:
        own, expected = column[rows], column[first[owner[rows]]]
        return bool(((own == expected) | ((own != own) & (expected != expected))).all())

    shared = Attributes.of({name: column for name, column in columns.items() if agrees(column)}).take(first)
    return Attributes.of({name: attribute_of(values_of(column)) for name, column in shared.items()})
