"""Kernel: COCO records to columns, from Python dicts.

The helpers raise TypeError or ValueError at a value that they cannot use.
"""

from collections.abc import Mapping
from typing import Any

import cython
import numpy as np
from cython.cimports.boxscore.formats.coco._buffer import (
    BOX,
    KEY,
    MASK,
    NUMBER,
    POSITIONS,
    ColumnAt,
    RecordBuffer,
    end_list,
    end_ring,
    pad,
    put_mask_string,
    put_text_key,
    start_mask,
    take_mask_size,
    take_run_lengths,
)
from cython.cimports.libc.math import isfinite

from boxscore.formats.coco.fields import NESTED
from boxscore.formats.helpers.spelling import FLAGS
from boxscore.tables.keys import as_key


class BadRecordError(Exception):
    """Its arguments are the record's position and the field, which is None if it is no dict at all."""


def read_dicts(records: Any, buffer: RecordBuffer) -> None:
    """Fill the buffer anew, or raise `BadRecordError`."""
    names: tuple[str, ...] = tuple([field.name for field in buffer.fields])
    nested = [(at, name.removeprefix(NESTED)) for at, name in enumerate(names) if name.startswith(NESTED)]
    index: cython.int
    buffer.clear()
    buffer.exhaustive = True
    for given in records:
        if type(given) is not dict and not isinstance(given, Mapping):
            raise BadRecordError(buffer.rows, None)
        record: dict[str, object] = given if type(given) is dict else dict(given)
        unread: cython.Py_ssize_t = len(record)
        for index in range(len(names)):
            if unread or buffer.columns[index].required:
                value = record.get(names[index])
                unread -= value is not None
                put_field(buffer, index, value)
        if unread:
            buffer.exhaustive = False
            if type(inner := record.get("attributes")) is dict:
                for index, name in nested:
                    if (value := inner.get(name)) is not None and buffer.columns[index].rows <= buffer.rows:
                        put_field(
                            buffer, index, FLAGS.get(value.lower(), value) if type(value) is str else value
                        )
        buffer.rows += 1


@cython.cfunc
@cython.inline
@cython.exceptval(-1, check=False)
def put_field(buffer: RecordBuffer, index: cython.int, value: Any) -> cython.int:
    try:
        put_value(cython.address(buffer.columns[index]), buffer.rows, value)
    except (TypeError, ValueError, OverflowError):
        if not buffer.fields[index].foreign:
            raise BadRecordError(buffer.rows, buffer.fields[index]) from None
    return 0


@cython.cfunc
@cython.exceptval(-1, check=False)
def put_value(column: ColumnAt, row: cython.size_t, value: Any) -> cython.int:
    if value is None or (column.kind == NUMBER and type(value) is str and not value):
        if column.required:
            raise ValueError
        return 0
    if column.rows != row:
        pad(column, row)
    if column.kind == KEY:
        put_key(column, value)
    elif column.kind == NUMBER:
        put_number(column, value)
    elif column.kind == BOX:
        count: cython.int = put_numbers(column, value)
        if count == 0:
            return 0
        if count != 4:
            raise ValueError
    elif column.kind == MASK:
        put_mask(column, value)
    elif not end_list(column, put_numbers(column, value)):
        raise ValueError
    column.rows = row + 1
    return 0


@cython.cfunc
@cython.exceptval(-1, check=False)
def put_key(column: ColumnAt, value: Any) -> cython.int:
    key = value if type(value) is int else as_key(value.item() if hasattr(value, "item") else value)
    if key is None:
        raise TypeError
    if type(key) is int:
        try:
            column.integers.push_back(key)
        except OverflowError:
            pass
        else:
            return 0
    text: bytes = str(key).encode()
    return put_text_key(column, text, len(text))


@cython.cfunc
@cython.inline
@cython.exceptval(-1, check=False)
def put_number(column: ColumnAt, value: Any) -> cython.int:
    number: cython.double = value if type(value) is float else float(value)
    if not isfinite(number):
        raise ValueError
    column.numbers.push_back(number)
    return 0


@cython.cfunc
@cython.exceptval(-1, check=False)
def put_numbers(column: ColumnAt, values: Any) -> cython.int:
    """Return their count."""
    if type(values) is not list and type(values) is not tuple:
        values = np.asarray(values).tolist()
        if type(values) is not list:
            raise TypeError
    count: cython.int = 0
    for value in values:
        if column.kind != POSITIONS or count % 3 != 2:
            put_number(column, value)
        count += 1
    return count


@cython.cfunc
@cython.exceptval(-1, check=False)
def put_mask(column: ColumnAt, value: Any) -> cython.int:
    start_mask(column)
    if type(value) is list or not isinstance(value, Mapping):
        flat = len(value) > 0 and not hasattr(value[0], "__len__")
        for ring in [value] if flat else value:
            end_ring(column, put_numbers(column, ring))
        return 0
    if not take_mask_size(column, put_numbers(column, value.get("size"))):
        raise ValueError
    counts = value.get("counts")
    if isinstance(counts, (str, bytes)):
        text: bytes = counts.encode() if isinstance(counts, str) else bytes(counts)
        put_mask_string(column, text, len(text))
    elif not take_run_lengths(column, put_numbers(column, counts)):
        raise ValueError
    return 0
