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


def likely_repeats(rows: Ints, starts: Longs, scores: Doubles, labels: Ints, boxes: DoubleRows) -> list[int]:
    """Return the rows that may equal another of their group, in which equal scores stand together.

    The numbers are finite. Without scores, all rows of a group are compared.
    """
    found: vector[cython.int] = cython.declare(vector[cython.int])
    entries: vector[Entry] = cython.declare(vector[Entry])
    scored: cython.bint = scores.shape[0] > 0
    group: cython.Py_ssize_t
    end: cython.Py_ssize_t
    index: cython.Py_ssize_t
    with cython.nogil:
        for group in range(starts.shape[0] - 1):
            first: cython.Py_ssize_t = starts[group]
            for end in range(first + 1, starts[group + 1] + 1):
                if end < starts[group + 1] and (not scored or scores[rows[end]] == scores[rows[first]]):
                    continue
                if end - first > 1:
                    entries.clear()
                    for index in range(first, end):
                        box: cython.p_const_double = cython.address(boxes[rows[index], 0])
                        # Irrational weights, so that different rows seldom give one sum.
                        key: cython.double = (
                            box[0] + 1.414213 * box[1] + 1.732051 * box[2] + 2.236068 * box[3]
                        )
                        entries.push_back(Entry(key + 2.645751 * labels[rows[index]], rows[index]))
                    sort(entries.begin(), entries.end(), by_key)
                    for index in range(end - first):
                        if (index and entries[index - 1].key == entries[index].key) or (
                            index + 1 < end - first and entries[index + 1].key == entries[index].key
                        ):
                            found.push_back(entries[index].row)
                first = end
    listed: list[int] = cython.cast(object, found)
    return listed
