"""Kernel: the type of each false positive, from the objects that it overlaps."""

import cython
from cython.cimports.boxscore._util.views import Doubles, Ints, OutBytes, OutDoubles, OutInts

# As in `ErrorType`.
CLS = cython.declare(cython.int, 0)
LOC = cython.declare(cython.int, 1)
BOTH = cython.declare(cython.int, 2)
DUPE = cython.declare(cython.int, 3)


def sort_errors(
    detections: Ints,
    truths: Ints,
    overlaps: Doubles,
    detection_labels: Ints,
    truth_labels: Ints,
    needed: Doubles,
    background: cython.double,
    types: OutBytes,
    related: OutInts,
    related_overlaps: OutDoubles,
) -> None:
    """Read each detection's pairs by falling overlap. One on the background is left as it is.

    An overlap exactly on a bound falls as it does in TIDE.
    """
    first: cython.Py_ssize_t = 0
    end: cython.Py_ssize_t
    pair: cython.Py_ssize_t
    kind: cython.int
    with cython.nogil:
        for end in range(1, detections.shape[0] + 1):
            detection: cython.int = detections[first]
            if end < detections.shape[0] and detections[end] == detection:
                continue
            own: cython.Py_ssize_t = -1
            other: cython.Py_ssize_t = -1
            for pair in range(end - 1, first - 1, -1):
                same_class: cython.bint = truth_labels[truths[pair]] == detection_labels[detection]
                own = pair if same_class else own
                other = pair if (overlaps[pair] >= needed[truths[pair]]) & (not same_class) else other

            if own >= 0 and background <= overlaps[own] <= needed[truths[own]]:
                kind, pair = LOC, own
            elif other >= 0:
                kind, pair = CLS, other
            elif own >= 0 and overlaps[own] >= needed[truths[own]]:
                kind, pair = DUPE, own
            else:
                kind, pair = BOTH, first
            if kind != BOTH or overlaps[pair] > background:
                types[detection] = kind
                related[detection] = truths[pair]
                related_overlaps[detection] = overlaps[pair]
            first = end
