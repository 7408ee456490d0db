"""Kernels: checking a column in one pass over memory."""

import cython
from cython.cimports.boxscore._util.views import DoubleRows, Doubles
from cython.cimports.libc.math import fabs


def are_sound(boxes: DoubleRows, corners: cython.bint, limit: cython.double) -> bool:
    """Whether no box has a negative side, and each box's numbers together stay within the limit."""
    if boxes.shape[1] != 4:
        return False
    row: cython.Py_ssize_t
    sound: cython.bint = True
    with cython.nogil:
        for row in range(boxes.shape[0]):
            left: cython.double = boxes[row, 0]
            top: cython.double = boxes[row, 1]
            width: cython.double = boxes[row, 2] - (left if corners else 0)
            height: cython.double = boxes[row, 3] - (top if corners else 0)
            if not (width >= 0 and height >= 0 and fabs(left) + fabs(top) + width + height <= limit):
                sound = False
                break
    return sound


def are_within(values: Doubles, limit: cython.double) -> bool:
    """Whether every value lies between minus the limit and the limit. NaN does not."""
    index: cython.Py_ssize_t
    beyond: cython.double = 0
    with cython.nogil:
        for index in range(values.shape[0]):
            beyond = beyond if fabs(values[index]) <= limit else 1
    return beyond == 0
