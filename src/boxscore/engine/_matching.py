"""Kernels: the greedy matcher, which settles up to 16 thresholds at once as bits."""

import cython
from cython.cimports.boxscore._util.views import Bytes, DoubleRows, Doubles, Ints, OutIntRows, OutWords, Words
from cython.cimports.libcpp.vector import vector


def mark_passes(
    truths: Ints, overlaps: Doubles, labels: Ints, thresholds: DoubleRows, highest: Doubles, passes: OutWords
) -> None:
    """Set a bit for each threshold, of its object's class, that a candidate reaches."""
    pair: cython.Py_ssize_t
    bit: cython.int
    with cython.nogil:
        for pair in range(truths.shape[0]):
            label: cython.int = labels[truths[pair]]
            eased: cython.bint = overlaps[pair] >= highest[truths[pair]]
            bits: cython.uint = 0
            for bit in range(thresholds.shape[1]):
                bits |= cython.cast(cython.uint, eased | (overlaps[pair] >= thresholds[label, bit])) << bit
            passes[pair] = bits


def mark_unmatched(
    areas: Doubles, low: cython.double, high: cython.double, statuses: Bytes, bits: cython.int, lane: OutWords
) -> None:
    """Give each detection the outcome that it has without a match: ignored, or a false positive."""
    ignored: cython.uint = ((1 << bits) - 1) << 16
    row: cython.Py_ssize_t
    with cython.nogil:
        for row in range(areas.shape[0]):
            lane[row] = ignored * ((areas[row] < low) | (areas[row] > high) | (statuses[row] != 0))


def excuse(
    detections: Ints,
    truths: Ints,
    shares: Doubles,
    labels: Ints,
    thresholds: DoubleRows,
    is_region: Bytes,
    lane: OutWords,
) -> None:
    """Mark a detection as ignored at each threshold, of its class, that its share in a region reaches."""
    pair: cython.Py_ssize_t
    bit: cython.int
    with cython.nogil:
        for pair in range(truths.shape[0]):
            row: cython.int = detections[pair]
            bits: cython.uint = 0
            for bit in range(thresholds.shape[1]):
                bits |= cython.cast(cython.uint, shares[pair] >= thresholds[labels[row], bit]) << bit
            lane[row] |= (bits << 16) * is_region[truths[pair]]


def match(
    detections: Ints,
    truths: Ints,
    passes: Words,
    counts: Bytes,
    reusable: Bytes,
    stages: Bytes,
    best_overall: cython.bint,
    lane: OutWords,
    winners: OutIntRows,
) -> None:
    """Let each detection in turn take the first of its candidates that it may have.

    Per object: `counts` if finding it is a hit, `reusable` if it takes any number of detections,
    `stages` 1 if it is tried only after the others, and 2 if never. `winners`, unless it has no rows,
    gets the winning candidate for each threshold and detection.
    """
    taken: vector[cython.uint] = cython.declare(vector[cython.uint])
    first: cython.Py_ssize_t = 0
    end: cython.Py_ssize_t
    pair: cython.Py_ssize_t
    stage: cython.int
    bit: cython.int
    with cython.nogil:
        taken.resize(counts.shape[0])
        for end in range(1, detections.shape[0] + 1):
            detection: cython.int = detections[first]
            if end < detections.shape[0] and detections[end] == detection:
                continue
            hit: cython.uint = 0
            matched: cython.uint = 0
            for stage in range(2):
                for pair in range(first, end):
                    truth: cython.int = truths[pair]
                    if stages[truth] != stage:
                        continue
                    won: cython.uint = passes[pair] & ~matched
                    fresh: cython.uint = won & ~taken[truth]
                    won = won if reusable[truth] else fresh
                    hit |= fresh * counts[truth]
                    matched |= won
                    taken[truth] |= won
                    for bit in range(winners.shape[0]):
                        if won >> bit & 1:
                            winners[bit, detection] = pair
                    if best_overall:
                        break
            lane[detection] = hit | ((matched | lane[detection] >> 16) & ~hit) << 16
            first = end
