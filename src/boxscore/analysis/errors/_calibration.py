"""Kernel: detections sorted into bins by their score."""

import cython
from cython.cimports.boxscore._util.views import Bytes, Doubles, OutDoubleRows


def fill_bins(scores: Doubles, hit: Bytes, wrong: Bytes, edges: Doubles, sums: OutDoubleRows) -> bool:
    """Add 1, the score and the hit of each true or false positive to its row of (bins, 3) `sums`.

    The edges run evenly from 0 to 1. Return False at a score outside them.
    """
    bins: cython.int = sums.shape[0]
    row: cython.Py_ssize_t
    with cython.nogil:
        for row in range(scores.shape[0]):
            if not hit[row] | wrong[row]:
                continue
            score: cython.double = scores[row]
            if not 0 <= score <= 1:
                with cython.gil:
                    return False
            # The product can round to the wrong side of an edge.
            nearest: cython.int = cython.cast(cython.int, score * bins + 0.5)
            which: cython.int = min(nearest - (score < edges[nearest]), bins - 1)
            sums[which, 0] += 1
            sums[which, 1] += score
            sums[which, 2] += hit[row]
    return True
