"""Kernel: the exponents of object keypoint similarity, in pycocotools' order of operations."""

import cython
from cython.cimports.boxscore._util.views import DoubleRows, Doubles, Ints, Longs, OutDoubles, OutInts
from cython.cimports.libc.math import INFINITY, fabs
from cython.cimports.libcpp.vector import vector


def exponents(
    found: DoubleRows,
    true: DoubleRows,
    true_boxes: DoubleRows,
    true_areas: Doubles,
    labelled_counts: Longs,
    variances: Doubles,
    rows: Ints,
    truth_rows: Ints,
    floor: cython.double,
    out: OutDoubles,
    counts: OutInts,
) -> cython.Py_ssize_t:
    """Write each pair's exponents, led by minus infinity, and their count. Return the length written.

    Poses are rows of x, y and visibility, which the found ones may lack. A pair whose similarity
    is sure to be under the floor is left out, with a count of 0.
    """
    points: cython.Py_ssize_t = variances.shape[0]
    stride: cython.Py_ssize_t = found.shape[1] // points
    squares: vector[cython.double] = cython.declare(vector[cython.double])
    squares.resize(points)
    length: cython.Py_ssize_t = 0
    pair: cython.Py_ssize_t
    point: cython.Py_ssize_t
    with cython.nogil:
        for pair in range(rows.shape[0]):
            other: cython.int = truth_rows[pair]
            guess: cython.p_const_double = cython.address(found[rows[pair], 0])
            pose: cython.p_const_double = cython.address(true[other, 0])
            box: cython.p_const_double = cython.address(true_boxes[other, 0])
            area: cython.double = true_areas[other]
            by_box: cython.bint = labelled_counts[other] == 0
            count: cython.int = points if by_box else labelled_counts[other]
            # A point adds at most 1 to the sum, and a far one less than exp(-3), or 0.05.
            most_far: cython.int = cython.cast(cython.int, count * (1 - floor) / 0.95 + 1e-6)
            far: cython.int = 0
            for point in range(points):
                x: cython.double = guess[stride * point]
                y: cython.double = guess[stride * point + 1]
                dx: cython.double = distance_outside(x, box[0], box[2]) if by_box else x - pose[3 * point]
                dy: cython.double = distance_outside(y, box[1], box[3]) if by_box else y - pose[3 * point + 1]
                square: cython.double = dx * dx + dy * dy
                squares[point] = square
                far += (square > 6 * area * variances[point]) & (by_box | (pose[3 * point + 2] > 0))
                if far > most_far:
                    break
            if far > most_far:
                counts[pair] = 0
                continue
            out[length] = -INFINITY
            length += 1
            for point in range(points):
                # An unlabelled point's term is overwritten, which costs less than a branch.
                out[length] = -(squares[point] / variances[point] / area / 2)
                length += by_box | (pose[3 * point + 2] > 0)
            counts[pair] = count
    return length


@cython.cfunc
@cython.inline
@cython.nogil
@cython.exceptval(check=False)
def distance_outside(position: cython.double, start: cython.double, side: cython.double) -> cython.double:
    """Return the distance to one side of a box that has grown by its own length in both directions."""
    before: cython.double = start - side - position
    after: cython.double = position - (start + side * 2)
    # Twice the positive part of each, without a branch.
    return (before + fabs(before) + (after + fabs(after))) / 2
