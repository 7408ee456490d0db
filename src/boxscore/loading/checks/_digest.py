"""Kernels: choosing each image's best detections, and comparing a few boxes with their images' objects."""

from typing import Any

import cython
import numpy as np
from cython.cimports.boxscore._util.views import (
    Bytes,
    DoubleRows,
    Doubles,
    Ints,
    Longs,
    OutDoubles,
    OutInts,
)
from cython.cimports.libcpp.algorithm import sort
from cython.cimports.libcpp.vector import vector

if cython.compiled:  # noqa: SIM108
    Entry = cython.struct(key=cython.double, row=cython.int)
else:
    Entry = Any

FEW_ROWS = cython.declare(cython.int, 32)


def best_rows(
    rows: Ints, starts: Longs, statuses: Bytes, capped: cython.uchar, quotas: Ints, chosen: OutInts
) -> cython.Py_ssize_t:
    """Write each image's first `quota` rows whose status is below `capped`, and as many of those above.

    `chosen` has room for twice the quotas. Return how many were written.
    """
    count: cython.Py_ssize_t = 0
    image: cython.Py_ssize_t
    position: cython.Py_ssize_t
    with cython.nogil:
        for image in range(quotas.shape[0]):
            below: cython.int = 0
            above: cython.int = 0
            for position in range(starts[image], starts[image + 1]):
                if below == quotas[image]:
                    break
                status: cython.uchar = statuses[rows[position]]
                if status < capped or (status > capped and above < quotas[image]):
                    below += status < capped
                    above += status > capped
                    chosen[count] = rows[position]
                    count += 1
    return count


def best_overlaps(
    boxes: DoubleRows,
    images: Ints,
    labels: Ints,
    objects: DoubleRows,
    object_starts: Longs,
    object_labels: Ints,
    enough: cython.double,
) -> tuple[Any, Any]:
    """Return each box's highest IoU with an object of its image, and that object's row; else 0 and -1.

    All are corners. An object of the box's own class that overlaps `enough` comes first.
    """
    overlaps, partners = np.zeros(boxes.shape[0]), np.full(boxes.shape[0], -1, np.int32)
    out_overlaps: OutDoubles = overlaps
    out_partners: OutInts = partners
    row: cython.Py_ssize_t
    other: cython.Py_ssize_t
    with cython.nogil:
        for row in range(boxes.shape[0]):
            if not 0 <= images[row] < object_starts.shape[0] - 1:
                continue
            box: cython.p_const_double = cython.address(boxes[row, 0])
            area: cython.double = (box[2] - box[0]) * (box[3] - box[1])
            best: cython.double = 0
            for other in range(object_starts[images[row]], object_starts[images[row] + 1]):
                true: cython.p_const_double = cython.address(objects[other, 0])
                width: cython.double = min(box[2], true[2]) - max(box[0], true[0])
                height: cython.double = min(box[3], true[3]) - max(box[1], true[1])
                if (width > 0) & (height > 0):
                    shared: cython.double = width * height
                    overlap: cython.double = shared / (
                        area + (true[2] - true[0]) * (true[3] - true[1]) - shared
                    )
                    merit: cython.double = overlap + (
                        overlap >= enough and object_labels[other] == labels[row]
                    )
                    if merit > best:
                        best, out_overlaps[row], out_partners[row] = merit, overlap, other
    return overlaps, partners


@cython.cfunc
@cython.nogil
@cython.exceptval(check=False)
def by_key(a: Entry, b: Entry) -> cython.bint:
    before: cython.bint = a.key < b.key
    return before


@cython.cfunc
@cython.nogil
@cython.exceptval(-1, check=False)
def add_twins(
    rows: cython.p_const_int,
    count: cython.Py_ssize_t,
    labels: cython.p_const_int,
    boxes: cython.p_const_double,
    found: cython.pointer[vector[cython.int]],
) -> cython.int:
    """Add the rows that have the class and, as far as a quick look tells, the box of another."""
    one: cython.Py_ssize_t
    other: cython.Py_ssize_t
    if count <= FEW_ROWS:
        for one in range(1, count):
            left: cython.double = boxes[4 * cython.cast(cython.Py_ssize_t, rows[one])]
            for other in range(one):
                if (
                    left == boxes[4 * cython.cast(cython.Py_ssize_t, rows[other])]
                    and labels[rows[one]] == labels[rows[other]]
                ):
                    found.push_back(rows[one])
                    found.push_back(rows[other])
        return 0
    entries: vector[Entry] = cython.declare(vector[Entry])
    entries.resize(count)
    for one in range(count):
        box: cython.p_const_double = boxes + 4 * cython.cast(cython.Py_ssize_t, rows[one])
        # Irrational weights, so that different rows seldom give one sum.
        key: cython.double = box[0] + 1.414213 * box[1] + 1.732051 * box[2] + 2.236068 * box[3]
        entries[one] = Entry(key + 2.645751 * labels[rows[one]], rows[one])
    sort(entries.begin(), entries.end(), cython.address(by_key))
    for one in range(1, count):
        if entries[one].key == entries[one - 1].key:
            found.push_back(entries[one].row)
            found.push_back(entries[one - 1].row)
    return 0


def likely_repeats(rows: Ints, starts: Longs, scores: Doubles, labels: Ints, boxes: DoubleRows) -> list[int]:
    """Return, some more than once, the rows that may equal another of their group.

    Equal scores stand together, and all numbers are finite. Without scores, a whole group is compared.
    """
    found: vector[cython.int] = cython.declare(vector[cython.int])
    group: cython.Py_ssize_t
    with cython.nogil:
        for group in range(starts.shape[0] - 1):
            first: cython.Py_ssize_t = starts[group]
            last: cython.Py_ssize_t = starts[group + 1]
            while first + 1 < last:
                end: cython.Py_ssize_t = first + 1 if scores.shape[0] else last
                while end < last and scores[rows[end]] == scores[rows[first]]:
                    end += 1
                if end - first > 1:
                    add_twins(
                        cython.address(rows[first]),
                        end - first,
                        cython.address(labels[0]),
                        cython.address(boxes[0, 0]),
                        cython.address(found),
                    )
                first = end
    listed: list[int] = cython.cast(object, found)
    return listed
