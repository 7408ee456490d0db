"""Kernel: the weight of groups of rows in several resamples at once."""

import cython
from cython.cimports.boxscore._util.views import IntRows, Ints, Longs, OutIntRows
from cython.cimports.libcpp.vector import vector


def weigh(counts: IntRows, image: Ints, starts: Longs, weights: OutIntRows) -> None:
    """Fill (resamples, groups) `weights` with the sums of (images, resamples) `counts` over each group."""
    resamples: cython.Py_ssize_t = counts.shape[1]
    scratch: vector[cython.int] = cython.declare(vector[cython.int])
    scratch.resize(resamples)
    sums: cython.p_int = scratch.data()
    group: cython.Py_ssize_t
    row: cython.Py_ssize_t
    resample: cython.Py_ssize_t
    with cython.nogil:
        for group in range(starts.shape[0] - 1):
            for row in range(starts[group], starts[group + 1]):
                drawn: cython.p_const_int = cython.address(counts[image[row], 0])
                for resample in range(resamples):
                    sums[resample] += drawn[resample]
            for resample in range(resamples):
                weights[resample, group] = sums[resample]
                sums[resample] = 0
