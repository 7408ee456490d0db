"""Kernel: the boxes around sets of points. NumPy is 20 times slower along so short an axis."""

from typing import Any

import cython
import numpy as np
from cython.cimports.boxscore._util.views import DoubleRows, OutDoubleRows
from cython.cimports.libc.math import INFINITY, NAN


def extents(points: DoubleRows, stride: cython.Py_ssize_t) -> Any:
    """Return the corners around each row's points, which take `stride` numbers each, x and y first.

    A row with a coordinate that is not finite gets NaN.
    """
    corners = np.empty((points.shape[0], 4))
    out: OutDoubleRows = corners
    count: cython.Py_ssize_t = points.shape[1] // stride
    row: cython.Py_ssize_t
    point: cython.Py_ssize_t
    with cython.nogil:
        for row in range(points.shape[0]):
            left: cython.double = INFINITY
            top: cython.double = INFINITY
            right: cython.double = -INFINITY
            bottom: cython.double = -INFINITY
            finite: cython.bint = True
            for point in range(count):
                x: cython.double = points[row, point * stride]
                y: cython.double = points[row, point * stride + 1]
                left, top, right, bottom = min(left, x), min(top, y), max(right, x), max(bottom, y)
                finite &= x - x == y - y
            if not finite:
                left = top = right = bottom = NAN
            out[row, 0], out[row, 1], out[row, 2], out[row, 3] = left, top, right, bottom
    return corners
