"""Building Arrow columns from positions into short lists, with -1 for an empty cell."""

import math
from collections.abc import Mapping, Sequence
from typing import Any

import numpy as np
import pyarrow as pa
from numpy.typing import NDArray

from boxscore._util.arrays import Floats
from boxscore.analysis.errors.types import ErrorType
from boxscore.formats.helpers.arrow import from_attribute, from_numbers, from_texts
from boxscore.tables.attributes import Attributes
from boxscore.tables.catalogues import Images

CORNERS = ("xmin", "ymin", "xmax", "ymax")
Columns = dict[str, pa.Array]


def texts(values: Sequence[str]) -> pa.Array:
    return from_texts(list(map(_encodable, values))).cast(pa.string())


def picked(values: pa.Array, positions: NDArray[Any]) -> pa.Array:
    return values.take(positions_or_null(positions))


def picked_from(columns: Columns, positions: NDArray[Any]) -> Columns:
    return {name: picked(cells, positions) for name, cells in columns.items()}


def positions_or_null(positions: NDArray[Any]) -> pa.Array:
    is_gap = positions < 0
    return from_numbers(positions, is_gap if is_gap.any() else None)


def numbers(values: Floats) -> pa.Array:
    is_gap = np.isnan(values)
    return from_numbers(values, is_gap if is_gap.any() else None)


def error_names(errors: NDArray[np.int8]) -> pa.Array:
    return picked(texts([kind.name for kind in ErrorType]), errors)


def image_names(images: Images) -> pa.Array:
    """Return the file names, or else the ids, which stay numbers if they all are."""
    if not images.file_names and all(isinstance(key, int) and abs(key) < 2**63 for key in images.keys):
        return from_numbers(np.array(images.keys, np.int64))
    return texts(images.all_names())


def corner_columns(corners: Floats, prefix: str = "") -> Columns:
    return {prefix + name: numbers(corners[:, axis]) for axis, name in enumerate(CORNERS)}


def attribute_columns(attributes: Attributes, positions: NDArray[Any] | None = None) -> Columns:
    """Return all rows, or those at some positions."""
    columns = {}
    for name, values in attributes.items():
        cells = from_attribute(values, _encodable)
        if cells.type == pa.large_string():
            cells = cells.cast(pa.string())
        columns[name] = cells if positions is None else picked(cells, positions)
    return columns


def json_rows(table: pa.Table | pa.RecordBatch) -> list[dict[str, Any]]:
    """Return the rows with None for an infinity, which JSON cannot hold."""
    rows: list[dict[str, Any]] = table.to_pylist()
    for name in (field.name for field in table.schema if pa.types.is_floating(field.type)):
        for row in rows:
            if row[name] is not None and not math.isfinite(row[name]):
                row[name] = None
    return rows


def _encodable(text: str) -> str:
    """UTF-8 cannot hold a lone surrogate."""
    return text.encode(errors="backslashreplace").decode()


def table_of(fixed: Columns, attributes: Mapping[str, pa.Array]) -> pa.Table:
    """An attribute that has the name of a fixed column gets a prefix."""
    columns = with_columns(
        fixed, {_encodable(name): cells for name, cells in attributes.items()}, "attribute_"
    )
    return pa.Table.from_arrays(list(columns.values()), list(columns))


def with_columns(columns: Columns, more: Columns, prefix: str) -> Columns:
    """Add columns. One whose name is taken gets the prefix, as often as it takes to find a free one."""
    joined = dict(columns)
    for name, cells in more.items():
        free = name
        while free in joined or (free != name and free in more):
            free = prefix + free
        joined[free] = cells
    return joined
