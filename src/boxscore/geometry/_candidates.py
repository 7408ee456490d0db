"""Kernels: the pairs of boxes in an image that overlap enough, and their order of preference."""

from typing import Any

import cython
import numpy as np
from cython.cimports.boxscore._util.views import Bytes, DoubleRows, Ints, Longs, OutDoubles, OutInts
from cython.cimports.libc.float import DBL_MIN
from cython.cimports.libc.math import INFINITY, fabs
from cython.cimports.libcpp.algorithm import sort
from cython.cimports.libcpp.vector import vector

FEW_BOXES = cython.declare(cython.int, 12)
# For one image: a few hundred megabytes, and a few seconds.
MAX_PAIRS = 16_000_000
MAX_COMPARISONS = 2_000_000_000
PAIR_LIMIT = cython.declare(cython.size_t, MAX_PAIRS)
COMPARISON_LIMIT = cython.declare(cython.longlong, MAX_COMPARISONS)

if cython.compiled:
    Box = cython.struct(
        left=cython.double,
        top=cython.double,
        right=cython.double,
        bottom=cython.double,
        area=cython.double,
        reach=cython.double,  # the furthest right edge among this box and those sorted before it
        label=cython.int,
        row=cython.int,
        padding=cython.double,  # to 64 bytes, so that an index takes a shift
    )
    Pair = cython.struct(overlap=cython.double, detection=cython.int, truth=cython.int)
else:
    Box = Any
    Pair = Any


class CrowdedImageError(Exception):
    """Its argument is the row of the detection at which an image passed one of the limits."""


@cython.cfunc
@cython.inline
@cython.nogil
@cython.exceptval(check=False)
def box_of(values: cython.p_const_double, corners: cython.bint, extra: cython.double) -> Box:
    box: Box = cython.declare(Box)
    box.left = values[0]
    box.top = values[1]
    box.right = values[2] if corners else values[0] + values[2]
    box.bottom = values[3] if corners else values[1] + values[3]
    width: cython.double = values[2] - values[0] if corners else values[2]
    height: cython.double = values[3] - values[1] if corners else values[3]
    box.area = (width + extra) * (height + extra)
    return box


@cython.cfunc
@cython.inline
@cython.nogil
@cython.exceptval(check=False)
def gap32(low: cython.float, high: cython.float) -> cython.float:
    return high - low


@cython.cfunc
@cython.nogil
@cython.exceptval(check=False)
def iou32(a: Box, b: Box) -> cython.double:
    """Return the IoU as single-precision code finds it, with its guard against dividing by zero."""
    guard: cython.float = 1e-7
    width: cython.float = gap32(max(a.left, b.left), min(a.right, b.right))
    shared: cython.float = width * gap32(max(a.top, b.top), min(a.bottom, b.bottom))
    both: cython.float = gap32(a.left, a.right) * gap32(a.top, a.bottom)
    both += gap32(b.left, b.right) * gap32(b.top, b.bottom)
    return shared / (both - shared + guard)


@cython.cfunc
@cython.nogil
@cython.exceptval(check=False)
def by_label_and_left(a: Box, b: Box) -> cython.bint:
    before: cython.bint = a.label < b.label if a.label != b.label else a.left < b.left
    return before


@cython.cfunc
@cython.inline
@cython.nogil
@cython.exceptval(check=False)
def first_reaching(
    boxes: cython.pointer[Box], count: cython.Py_ssize_t, x: cython.double
) -> cython.pointer[Box]:
    """Skip boxes that, like all before them, end left of `x`. At least one box remains."""
    while count > 1:
        half: cython.Py_ssize_t = count >> 1
        boxes += half * (boxes[half - 1].reach < x)
        count -= half
    return boxes


def overlapping_pairs(
    detection_rows: Ints,
    detection_starts: Longs,
    detection_boxes: DoubleRows,
    detection_corners: cython.bint,
    detection_labels: Ints,
    skipped: Bytes,
    truth_rows: Ints,
    truth_starts: Longs,
    truth_boxes: DoubleRows,
    truth_corners: cython.bint,
    truth_labels: Ints,
    regions: Bytes,
    classes: cython.int,
    floor: cython.double,
    extra: cython.double,
    single_precision: cython.bint,
    any_contact: cython.bint,
) -> tuple[Any, Any, Any]:
    """Return (detection, truth, overlap) of the pairs that reach `floor`, or that touch at all.

    With `classes` 0, labels play no part. `extra` is added to every side: 1 for inclusive pixels.
    """
    found_detections: vector[cython.int] = cython.declare(vector[cython.int])
    found_truths: vector[cython.int] = cython.declare(vector[cython.int])
    found_overlaps: vector[cython.double] = cython.declare(vector[cython.double])
    boxes: vector[Box] = cython.declare(vector[Box])
    class_first: vector[cython.int] = cython.declare(vector[cython.int])
    class_end: vector[cython.int] = cython.declare(vector[cython.int])
    image: cython.Py_ssize_t
    position: cython.Py_ssize_t
    index: cython.int
    share: cython.double = 0 if any_contact else floor

    with cython.nogil:
        class_first.resize(classes + 1)
        class_end.resize(classes + 1)
        for image in range(truth_starts.shape[0] - 1):
            boxes.clear()
            earlier_pairs: cython.size_t = found_truths.size()
            comparisons: cython.longlong = 0
            for position in range(truth_starts[image], truth_starts[image + 1]):
                row: cython.int = truth_rows[position]
                box: Box = box_of(cython.address(truth_boxes[row, 0]), truth_corners, extra)
                box.label = truth_labels[row] if classes else 0
                box.row = row
                box.reach = box.right
                boxes.push_back(box)
            sort(boxes.begin(), boxes.end(), cython.address(by_label_and_left))
            for index in range(cython.cast(cython.int, boxes.size())):
                if index and boxes[index - 1].label == boxes[index].label:
                    boxes[index].reach = max(boxes[index].right, boxes[index - 1].reach)
                else:
                    class_first[boxes[index].label] = index
                class_end[boxes[index].label] = index + 1

            for position in range(detection_starts[image], detection_starts[image + 1]):
                row = detection_rows[position]
                label: cython.int = detection_labels[row] if classes else 0
                if class_end[label] == 0 or skipped[row]:
                    continue
                box = box_of(cython.address(detection_boxes[row, 0]), detection_corners, extra)

                other: cython.pointer[Box] = boxes.data() + class_first[label]
                end: cython.pointer[Box] = boxes.data() + class_end[label]
                last_left: cython.double = INFINITY
                if floor > 0 and end - other > FEW_BOXES:
                    other = first_reaching(other, end - other, box.left - extra)
                    last_left = box.right + extra
                # No union is smaller than the detection, so one predictable test rules out most pairs.
                least_shared: cython.double = 0 if floor <= 0 else max(0.99 * share * box.area, DBL_MIN)
                while other < end and other.left <= last_left:
                    width: cython.double = min(box.right, other.right) - max(box.left, other.left) + extra
                    height: cython.double = min(box.bottom, other.bottom) - max(box.top, other.top) + extra
                    shared: cython.double = (width + fabs(width)) * (height + fabs(height)) / 4
                    if shared >= least_shared:
                        overlap: cython.double
                        if shared == 0 or any_contact:
                            overlap = shared > 0
                        elif regions[other.row]:
                            overlap = shared / box.area
                        elif single_precision:
                            overlap = iou32(other[0], box)
                        else:
                            overlap = shared / (box.area + other.area - shared)
                        if overlap >= floor:
                            found_detections.push_back(row)
                            found_truths.push_back(other.row)
                            found_overlaps.push_back(overlap)
                    other += 1
                    comparisons += 1
                if found_truths.size() - earlier_pairs > PAIR_LIMIT or comparisons > COMPARISON_LIMIT:
                    with cython.gil:
                        raise CrowdedImageError(row)

            for index in range(cython.cast(cython.int, boxes.size())):
                class_end[boxes[index].label] = 0

    count: cython.Py_ssize_t = found_truths.size()
    columns = np.empty(count, np.int32), np.empty(count, np.int32), np.empty(count)
    detections: OutInts = columns[0]
    truths: OutInts = columns[1]
    overlaps: OutDoubles = columns[2]
    with cython.nogil:
        for position in range(count):
            detections[position] = found_detections[position]
            truths[position] = found_truths[position]
            overlaps[position] = found_overlaps[position]
    return columns


@cython.cfunc
@cython.nogil
@cython.exceptval(check=False)
def by_preference(a: Pair, b: Pair) -> cython.bint:
    before: cython.bint = a.overlap > b.overlap if a.overlap != b.overlap else a.truth < b.truth
    return before


def sort_by_preference(
    detections: Ints, truths: OutInts, overlaps: OutDoubles, later_wins: cython.bint
) -> None:
    """Order each detection's pairs by falling overlap, and equal overlaps by truth row."""
    pairs: vector[Pair] = cython.declare(vector[Pair])
    pair: Pair = cython.declare(Pair)
    sign: cython.int = -1 if later_wins else 1
    first: cython.Py_ssize_t = 0
    end: cython.Py_ssize_t
    index: cython.Py_ssize_t
    with cython.nogil:
        for end in range(1, detections.shape[0] + 1):
            if end < detections.shape[0] and detections[end] == detections[first]:
                continue
            if end - first > 1:
                pairs.clear()
                for index in range(first, end):
                    pair.overlap = overlaps[index]
                    pair.truth = sign * truths[index]
                    pairs.push_back(pair)
                sort(pairs.begin(), pairs.end(), cython.address(by_preference))
                for index in range(first, end):
                    overlaps[index] = pairs[index - first].overlap
                    truths[index] = sign * pairs[index - first].truth
            first = end
