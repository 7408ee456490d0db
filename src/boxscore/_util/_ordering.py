"""Kernels: stable grouping by a small integer, and stable sorting of each group by falling score."""

from typing import Any

import cython
from cython.cimports.boxscore._util.views import Doubles, Ints, Longs, OutInts, OutLongs
from cython.cimports.libc.string import memcpy
from cython.cimports.libcpp.vector import vector

if cython.compiled:  # noqa: SIM108
    Entry = cython.struct(key=cython.ulonglong, row=cython.int)
else:
    Entry = Any

INSERTION_SIZE = cython.declare(cython.int, 24)
MOST_BUCKET_BITS = cython.declare(cython.int, 15)


def group(labels: Ints, order: Ints, rows: OutInts, starts: OutLongs) -> None:
    """Fill `rows` and the zeroed `starts`, visiting rows in `order`, or all of them if it is empty."""
    index: cython.Py_ssize_t
    row: cython.int
    ordered: cython.bint = order.shape[0] > 0
    free: vector[cython.longlong] = cython.declare(vector[cython.longlong])
    with cython.nogil:
        every_row: cython.bint = rows.shape[0] == labels.shape[0]
        for index in range(rows.shape[0]):
            starts[labels[index if every_row else order[index]] + 1] += 1
        for index in range(1, starts.shape[0]):
            free.push_back(starts[index - 1])
            starts[index] += starts[index - 1]
        for index in range(rows.shape[0]):
            row = order[index] if ordered else index
            rows[free[labels[row]]] = row
            free[labels[row]] += 1


@cython.cfunc
@cython.inline
@cython.nogil
@cython.exceptval(check=False)
def falling_key(score: cython.double) -> cython.ulonglong:
    """Return an integer that rises as the score falls."""
    bits: cython.longlong = 0
    score += 0.0  # -0.0 ties with 0.0
    memcpy(cython.address(bits), cython.address(score), 8)
    return bits if bits < 0 else cython.cast(cython.ulonglong, ~bits) << 1 >> 1


@cython.cfunc
@cython.nogil
@cython.exceptval(-1, check=False)
def spread(entries: cython.pointer[Entry], spare: cython.pointer[Entry], size: cython.int) -> cython.int:
    """Bucket entries by the leading bits in which their keys differ, until every bucket is small."""
    index: cython.int
    low: cython.ulonglong = entries[0].key
    high: cython.ulonglong = low
    for index in range(size):
        low = min(low, entries[index].key)
        high = max(high, entries[index].key)
    if low == high:
        return 0

    most_buckets: cython.ulonglong = min(2 * size, 1 << MOST_BUCKET_BITS)
    shift: cython.int = 0
    while (high - low) >> shift >= most_buckets:
        shift += 1
    buckets: cython.int = ((high - low) >> shift) + 1
    ends: vector[cython.int] = cython.declare(vector[cython.int])
    ends.resize(buckets + 1)
    for index in range(size):
        ends[((entries[index].key - low) >> shift) + 1] += 1
    for index in range(buckets):
        ends[index + 1] += ends[index]
    for index in range(size):
        bucket: cython.int = (entries[index].key - low) >> shift
        spare[ends[bucket]] = entries[index]
        ends[bucket] += 1
    memcpy(entries, spare, size * cython.sizeof(Entry))

    start: cython.int = 0
    for index in range(buckets):
        if ends[index] - start > INSERTION_SIZE:
            spread(entries + start, spare, ends[index] - start)
        start = ends[index]
    return 0


def sort_groups(scores: Doubles, rows: OutInts, starts: Longs) -> None:
    """Sort the rows of each group by falling score, keeping the order of equal scores."""
    room: vector[Entry] = cython.declare(vector[Entry])
    number: cython.Py_ssize_t
    index: cython.int
    with cython.nogil:
        for number in range(starts.shape[0] - 1):
            first: cython.longlong = starts[number]
            size: cython.int = starts[number + 1] - first
            index = 1
            while index < size and scores[rows[first + index - 1]] >= scores[rows[first + index]]:
                index += 1
            if index >= size:
                continue
            if 2 * cython.cast(cython.size_t, size) > room.size():
                room.clear()
                room.resize(2 * cython.cast(cython.size_t, size))
            entries: cython.pointer[Entry] = room.data()
            for index in range(size):
                row: cython.int = rows[first + index]
                entries[index] = Entry(falling_key(scores[row]), row)
            if size > INSERTION_SIZE:
                spread(entries, entries + size, size)
            for index in range(1, size):
                entry: Entry = entries[index]
                place: cython.int = index
                while place > 0 and entries[place - 1].key > entry.key:
                    entries[place] = entries[place - 1]
                    place -= 1
                entries[place] = entry
            for index in range(size):
                rows[first + index] = entries[index].row
