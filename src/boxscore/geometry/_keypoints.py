"""Kernel: the exponents of object keypoint similarity, in pycocotools' order of operations."""

import cython
from cython.cimports.boxscore.data.views import DoubleRows, Doubles, Ints, OutDoubles, OutInts
from cython.cimports.libc.math import INFINITY


def exponents(
    found: DoubleRows,
    true: DoubleRows,
    true_boxes: DoubleRows,
    true_areas: Doubles,
    variances: Doubles,
    rows: Ints,
    truth_rows: Ints,
    limit: cython.double,
    out: OutDoubles,
    counts: OutInts,
) -> cython.Py_ssize_t:
    """Write each pair's exponents, led by minus infinity, and their count. Return the length written.

    Poses are rows of x, y, visibility. A pair in which every point errs by more than `limit`
    is left out, with a count of 0.
    """
    points: cython.Py_ssize_t = variances.shape[0]
    length: cython.Py_ssize_t = 0
    pair: cython.Py_ssize_t
    point: cython.Py_ssize_t
    with cython.nogil:
        for pair in range(rows.shape[0]):
            guess: cython.p_const_double = cython.address(found[rows[pair], 0])
            pose: cython.p_const_double = cython.address(true[truth_rows[pair], 0])
            box: cython.p_const_double = cython.address(true_boxes[truth_rows[pair], 0])
            area: cython.double = true_areas[truth_rows[pair]]
            count: cython.int = 0
            dx: cython.double
            dy: cython.double
            if is_far(guess, pose, cython.address(variances[0]), points, 2.001 * limit * area):
                counts[pair] = 0
                continue
            terms: cython.p_double = cython.address(out[length + 1])
            for point in range(points):
                # An unlabelled point's term is overwritten, which costs less than a branch.
                dx = guess[3 * point] - pose[3 * point]
                dy = guess[3 * point + 1] - pose[3 * point + 1]
                terms[count] = (dx * dx + dy * dy) / variances[point]
                count += pose[3 * point + 2] > 0
            if count == 0:
                for point in range(points):
                    dx = distance_outside(guess[3 * point], box[0], box[2])
                    dy = distance_outside(guess[3 * point + 1], box[1], box[3])
                    terms[point] = (dx * dx + dy * dy) / variances[point]
                count = points
            least: cython.double = INFINITY
            for point in range(count):
                least = min(least, terms[point])
            if not least / area / 2 <= limit:
                counts[pair] = 0
                continue
            out[length] = -INFINITY
            for point in range(count):
                terms[point] = -(terms[point] / area / 2)
            counts[pair] = count
            length += count + 1
    return length


@cython.cfunc
@cython.inline
@cython.nogil
@cython.exceptval(check=False)
def is_far(
    guess: cython.p_const_double,
    pose: cython.p_const_double,
    variances: cython.p_const_double,
    points: cython.Py_ssize_t,
    reach: cython.double,
) -> cython.bint:
    """Whether there are labelled points and all are out of reach, which takes no division."""
    labelled: cython.bint = False
    point: cython.Py_ssize_t
    for point in range(points):
        dx: cython.double = guess[3 * point] - pose[3 * point]
        dy: cython.double = guess[3 * point + 1] - pose[3 * point + 1]
        counts: cython.bint = pose[3 * point + 2] > 0
        if counts & (dx * dx + dy * dy <= reach * variances[point]):
            return False
        labelled |= counts
    return labelled


@cython.cfunc
@cython.inline
@cython.nogil
@cython.exceptval(check=False)
def distance_outside(position: cython.double, start: cython.double, side: cython.double) -> cython.double:
    """Return the distance to one side of a box that has grown by its own length in both directions."""
    return max(0.0, start - side - position) + max(0.0, position - (start + side * 2))
