"""Converting between NumPy and Arrow. Arrow's own functions import pandas, which takes longer than a read."""

from collections.abc import Callable, Sequence
from typing import Any

import numpy as np
import pyarrow as pa
from numpy.typing import NDArray

from boxscore._util.arrays import Bools, Floats, offsets_of
from boxscore._util.errors import InputError
from boxscore.tables.attributes import Attribute, attribute_of


def check_text(source: object, table: pa.Table) -> None:
    """Refuse text that is not UTF-8. Arrow's Parquet and JSON readers let it through."""
    for column, cells in zip(table.column_names, table.columns, strict=True):
        try:
            if "string" in str(cells.type):  # At any depth.
                cells.validate(full=True)
        except pa.ArrowInvalid:
            raise InputError(
                f"{source}: the column {column} holds text that is not UTF-8. Write it again as UTF-8."
            ) from None


def is_text(cells: pa.ChunkedArray) -> bool:
    return cells.type in (pa.string(), pa.large_string())


def first_texts(cells: pa.ChunkedArray, count: int) -> list[str]:
    """Return the texts in a column's first rows, and none for a column of another type."""
    return cells.slice(0, count).drop_null().to_pylist() if is_text(cells) else []


def as_floats(cells: pa.ChunkedArray) -> Floats:
    """Return a copy, with NaN for the empty cells."""
    cells = cells.cast(pa.float64(), safe=False)
    floats = as_numbers(cells, np.float64)
    if cells.null_count:
        floats[as_bools(cells.is_null())] = np.nan
    return floats


def as_bools(cells: pa.ChunkedArray) -> Bools:
    return as_numbers(cells.cast(pa.uint8()), np.bool_)


def as_numbers(cells: pa.ChunkedArray, dtype: type[np.generic]) -> NDArray[Any]:
    """Return a copy of a column that has this type already."""
    parts = [
        np.frombuffer(chunk.buffers()[1], dtype, chunk.offset + len(chunk))[chunk.offset :]
        for chunk in cells.chunks
        if len(chunk)
    ]
    return np.concatenate([np.empty(0, dtype), *parts])


def from_numbers(values: NDArray[Any], null: Bools | None = None) -> pa.Array:
    return _array(pa.from_numpy_dtype(values.dtype), len(values), null, np.ascontiguousarray(values))


def from_texts(texts: Sequence[str], *, empty_is_null: bool = False) -> pa.Array:
    encoded = list(map(str.encode, texts))
    lengths = np.fromiter(map(len, encoded), np.int64, len(encoded))
    null = lengths == 0 if empty_is_null else None
    return _array(pa.large_string(), len(encoded), null, offsets_of(lengths), b"".join(encoded))


def from_attribute(column: Attribute, spell: Callable[[str], str] = str) -> pa.Array:
    """Return flags or numbers if all values are those, and else text, to which `spell` is applied."""
    if column.dtype != object:
        numbers = from_numbers(
            column.view(np.uint8) if column.dtype == np.bool_ else column, column != column
        )
        return numbers.cast(pa.bool_()) if column.dtype == np.bool_ else numbers
    values = column.tolist()
    gaps = np.array([value is None for value in values], np.bool_)
    stated = attribute_of([value for value in values if value is not None])
    if stated.dtype == object:
        cells = from_texts([spell(str(value)) for value in stated.tolist()])
    else:
        cells = from_attribute(stated)
    return cells.take(from_numbers(np.cumsum(~gaps) - 1, gaps))


def _array(kind: pa.DataType, length: int, null: Bools | None, *buffers: object) -> pa.Array:
    validity = None if null is None else pa.py_buffer(np.packbits(~null, bitorder="little"))
    return pa.Array.from_buffers(kind, length, [validity, *map(pa.py_buffer, buffers)])
