"""Kernel: renumbering a column. NumPy would first widen the indices, which takes three times as long."""

import cython
from cython.cimports.boxscore._util.views import Ints, OutInts


def look_up(table: Ints, numbers: Ints, found: OutInts) -> None:
    """Set `found` to `table[numbers]`, or to -1 where a number is out of range."""
    row: cython.Py_ssize_t
    size: cython.Py_ssize_t = table.shape[0]
    with cython.nogil:
        for row in range(min(numbers.shape[0], found.shape[0])):
            number: cython.int = numbers[row]
            found[row] = table[number] if 0 <= number < size else -1
