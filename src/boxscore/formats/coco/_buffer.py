"""Kernel: the columns of some COCO records, which `_json` and `_dicts` both fill."""

from collections.abc import Sequence
from typing import Any

import cython
import numpy as np
from cython.cimports.cpython.buffer import PyBUF_READ
from cython.cimports.cpython.memoryview import PyMemoryView_FromMemory
from cython.cimports.libc.math import NAN

from boxscore.formats.coco.fields import Field, Kind

if not cython.compiled:
    from cython.cimports.boxscore.formats.coco._buffer import ColumnAt, MaskRow
    from cython.cimports.libcpp.vector import vector

KEY, NUMBER, BOX, MASK, POSITIONS = Kind.KEY, Kind.NUMBER, Kind.BOX, Kind.MASK, Kind.POSITIONS


@cython.cclass
class RecordBuffer:
    """Holds some records at a time, and reuses its memory for the next. Absent fields take no memory."""

    if not cython.compiled:  # The .pxd declares these.
        fields: Sequence[Field]
        rows: int
        exhaustive: bool
        columns: vector[Any]

    def __init__(self, fields: Sequence[Field]) -> None:
        self.fields = fields
        self.columns.resize(len(fields))
        for index, field in enumerate(fields):
            self.columns[index].kind = field.kind
            self.columns[index].required = field.required

    @cython.cfunc
    @cython.exceptval(-1, check=False)
    def clear(self) -> cython.int:
        self.rows = 0
        for index in range(self.columns.size()):
            column: ColumnAt = cython.address(self.columns[index])
            column.rows = 0
            column.padded = False
            column.numbers.clear()
            column.integers.clear()
            column.lengths.clear()
            column.characters.clear()
            column.masks.clear()
            column.runs.clear()
        return 0

    def streams(self) -> dict[str, dict[str, Any]]:
        """Return, for each field that any record had, its arrays that are not empty.

        They are views, and invalid once the buffer is filled again or dropped.
        """
        found = {}
        for index, field in enumerate(self.fields):
            column: ColumnAt = cython.address(self.columns[index])
            if column.rows:
                pad(column, self.rows)
                found[field.name] = streams_of(column)
        return found

    def complete_fields(self) -> set[str]:
        """Return the fields that every record had."""
        return {
            field.name
            for index, field in enumerate(self.fields)
            if self.columns[index].rows == self.rows and not self.columns[index].padded
        }


@cython.cfunc
def streams_of(column: ColumnAt) -> dict[str, Any]:
    streams: dict[str, Any] = {}
    if column.kind == KEY and column.lengths.size():
        column.lengths.resize(column.integers.size(), -1)
    add_stream(streams, "numbers", column.numbers.data(), column.numbers.size(), np.float64)
    add_stream(streams, "integers", column.integers.data(), column.integers.size(), np.int64)
    add_stream(streams, "lengths", column.lengths.data(), column.lengths.size(), np.int32)
    add_stream(streams, "characters", column.characters.data(), column.characters.size(), np.uint8)
    add_stream(streams, "masks", column.masks.data(), 6 * column.masks.size(), np.int32)
    add_stream(streams, "runs", column.runs.data(), column.runs.size(), np.uint32)
    return streams


@cython.cfunc
def add_stream(
    streams: dict[str, Any], name: str, start: cython.p_const_void, count: cython.size_t, dtype: Any
) -> None:
    if count:
        size: cython.size_t = count * np.dtype(dtype).itemsize
        memory = PyMemoryView_FromMemory(cython.cast(cython.p_char, start), size, PyBUF_READ)
        streams[name] = np.frombuffer(memory, dtype)


@cython.cfunc
@cython.nogil
@cython.exceptval(-1, check=False)
def pad(column: ColumnAt, rows: cython.size_t) -> cython.int:
    """Fill in for the records before `rows` that lacked the field."""
    column.padded |= column.rows != rows
    if column.kind == KEY:
        column.integers.resize(rows)
    elif column.kind == NUMBER:
        column.numbers.resize(rows, NAN)
    elif column.kind == BOX:
        column.numbers.resize(4 * rows, NAN)
    elif column.kind == MASK:
        column.masks.resize(rows)
    else:
        column.lengths.resize(rows)
    return 0


@cython.cfunc
@cython.nogil
@cython.exceptval(-1, check=False)
def end_list(column: ColumnAt, count: cython.int) -> cython.int:
    """Close a list that held `count` numbers, and return whether it may hold so many."""
    if count < 0 or (column.kind == POSITIONS and count % 3):
        return False
    column.lengths.push_back(count // 3 * 2 if column.kind == POSITIONS else count)
    return True


@cython.cfunc
@cython.nogil
@cython.exceptval(-1, check=False)
def put_text_key(column: ColumnAt, text: cython.p_const_char, length: cython.size_t) -> cython.int:
    """Add a key that is text. The keys that are integers have a length of -1."""
    column.lengths.resize(column.integers.size(), -1)
    column.lengths.push_back(length)
    column.integers.push_back(0)
    column.characters.append(text, length)
    return 0


@cython.cfunc
@cython.nogil
@cython.exceptval(-1, check=False)
def start_mask(column: ColumnAt) -> cython.int:
    """Add the mask that the functions below fill."""
    column.masks.resize(column.masks.size() + 1)
    return 0


@cython.cfunc
@cython.inline
@cython.nogil
@cython.exceptval(check=False)
def last_mask(column: ColumnAt) -> cython.pointer[MaskRow]:
    return column.masks.data() + column.masks.size() - 1


@cython.cfunc
@cython.nogil
@cython.exceptval(-1, check=False)
def end_ring(column: ColumnAt, count: cython.int) -> cython.int:
    """Close a polygon of the last `count` numbers."""
    column.lengths.push_back(count)
    last_mask(column).points += count
    last_mask(column).rings += 1
    return 0


@cython.cfunc
@cython.nogil
@cython.exceptval(-1, check=False)
def put_mask_string(column: ColumnAt, text: cython.p_const_char, length: cython.size_t) -> cython.int:
    column.characters.append(text, length)
    last_mask(column).characters = length
    return 0


@cython.cfunc
@cython.nogil
@cython.exceptval(-1, check=False)
def take_run_lengths(column: ColumnAt, count: cython.int) -> cython.int:
    """Move the last `count` numbers to the runs, and return whether each is a valid run length."""
    first: cython.size_t = column.numbers.size() - count
    index: cython.size_t
    for index in range(first, first + count):
        if not is_count(column.numbers[index], 4294967295.0):
            return False
        column.runs.push_back(cython.cast(cython.uint, column.numbers[index]))
    column.numbers.resize(first)
    last_mask(column).runs = count
    return True


@cython.cfunc
@cython.nogil
@cython.exceptval(-1, check=False)
def take_mask_size(column: ColumnAt, count: cython.int) -> cython.int:
    """Move the last `count` numbers to the mask's size, and return whether they are a height and width."""
    if count != 2:
        return False
    first: cython.size_t = column.numbers.size() - 2
    if not (
        is_count(column.numbers[first], 2147483647.0) and is_count(column.numbers[first + 1], 2147483647.0)
    ):
        return False
    last_mask(column).height = cython.cast(cython.int, column.numbers[first])
    last_mask(column).width = cython.cast(cython.int, column.numbers[first + 1])
    column.numbers.resize(first)
    return True


@cython.cfunc
@cython.inline
@cython.nogil
@cython.exceptval(check=False)
def is_count(number: cython.double, most: cython.double) -> cython.bint:
    whole: cython.bint = 0 <= number <= most and number == cython.cast(cython.uint, number)
    return whole
