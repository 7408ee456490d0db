"""Kernels: finding and ordering the document ids within each query.

Row `i` has the id `text[offsets[i]:offsets[i + 1]]`. Ids are never numbered across queries: a table of
millions would miss the cache at every row, where that of one query fits in it.
"""

from typing import Any

import cython
from cython.cimports.boxscore._util.views import Bytes, Doubles, Ints, Longs, OutInts
from cython.cimports.libc.string import memcmp, memcpy, memset
from cython.cimports.libcpp.algorithm import sort
from cython.cimports.libcpp.vector import vector

if cython.compiled:
    Document = cython.struct(
        text=cython.p_const_uchar, length=cython.longlong, place=cython.int, row=cython.int
    )
    Slot = cython.struct(digest=cython.uint, row=cython.int)
else:
    Document = Any
    Slot = Any

# 2**64 over the golden ratio, which spreads neighbouring ids over the high bits.
MULTIPLIER = cython.declare(cython.ulonglong, 0x9E3779B97F4A7C15)


@cython.cfunc
@cython.inline
@cython.nogil
@cython.exceptval(check=False)
def digest_of(text: cython.p_const_uchar, length: cython.longlong) -> cython.uint:
    """Hash four bytes at a time. The last four may overlap those before, which saves a loop over the rest."""
    mixed: cython.ulonglong = length
    word: cython.uint = 0
    at: cython.longlong
    if length < 4:
        for at in range(length):
            word = word << 8 | text[at]
    else:
        for at in range(0, length - 4, 4):
            memcpy(cython.address(word), text + at, 4)
            mixed = (mixed ^ mixed >> 32 ^ word) * MULTIPLIER
        memcpy(cython.address(word), text + length - 4, 4)
    mixed = (mixed ^ mixed >> 32 ^ word) * MULTIPLIER
    digest: cython.uint = (mixed ^ mixed >> 32) * MULTIPLIER >> 32
    return digest


def find_earlier(text: Bytes, offsets: Longs, rows: Ints, starts: Longs, earlier: OutInts) -> None:
    """Set `earlier[row]` to the last row before it in its group that has the same id, or to -1."""
    slots: vector[Slot] = cython.declare(vector[Slot])
    characters: cython.p_const_uchar = cython.address(text[0]) if text.shape[0] else cython.NULL
    group: cython.Py_ssize_t
    position: cython.Py_ssize_t
    index: cython.Py_ssize_t
    with cython.nogil:
        for group in range(starts.shape[0] - 1):
            size: cython.Py_ssize_t = 1
            while size < 3 * (starts[group + 1] - starts[group]):
                size *= 2
            slots.resize(size)
            memset(slots.data(), 0xFF, size * cython.sizeof(Slot))  # A row of -1 marks a free slot.
            for position in range(starts[group], starts[group + 1]):
                row: cython.int = rows[position]
                own: cython.p_const_uchar = characters + offsets[row]
                length: cython.longlong = offsets[row + 1] - offsets[row]
                digest: cython.uint = digest_of(own, length)
                index = digest & (size - 1)
                while slots[index].row >= 0:
                    other: cython.int = slots[index].row
                    if (
                        slots[index].digest == digest
                        and offsets[other + 1] - offsets[other] == length
                        and memcmp(characters + offsets[other], own, length) == 0
                    ):
                        break
                    index = (index + 1) & (size - 1)
                earlier[row] = slots[index].row
                slots[index] = Slot(digest, row)


@cython.cfunc
@cython.nogil
@cython.exceptval(check=False)
def by_falling_id(first: Document, second: Document) -> cython.bint:
    difference: cython.int = memcmp(first.text, second.text, min(first.length, second.length))
    longer: cython.longlong = first.length - second.length
    earlier: cython.bint = first.place < second.place
    return difference > 0 if difference else longer > 0 if longer else earlier


def break_ties(text: Bytes, offsets: Longs, scores: Doubles, rows: OutInts, starts: Longs) -> None:
    """Within groups that are ranked by score, sort equal scores by falling id, byte by byte."""
    tied: vector[Document] = cython.declare(vector[Document])
    group: cython.Py_ssize_t
    place: cython.int
    if text.shape[0] == 0:
        return
    characters: cython.p_const_uchar = cython.address(text[0])
    with cython.nogil:
        for group in range(starts.shape[0] - 1):
            first: cython.longlong = starts[group]
            while first < starts[group + 1]:
                end: cython.longlong = first + 1
                while end < starts[group + 1] and scores[rows[end]] == scores[rows[first]]:
                    end += 1
                if end - first > 1:
                    tied.clear()
                    for place in range(end - first):
                        row: cython.int = rows[first + place]
                        length: cython.longlong = offsets[row + 1] - offsets[row]
                        tied.push_back(Document(characters + offsets[row], length, place, row))
                    sort(tied.begin(), tied.end(), cython.address(by_falling_id))
                    for place in range(end - first):
                        rows[first + place] = tied[place].row
                first = end
