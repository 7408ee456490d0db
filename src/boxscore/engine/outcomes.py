"""A detection's outcome at every threshold, as bits.

Outcomes are a uint32 array of shape (area ranges, words, detections). A word covers 16 thresholds:
its low half marks true positives, its high half ignored detections, and no mark is a false positive.
One area range and word, over all detections, is a *lane*; kernels take one lane at a time.
"""

from typing import Any

import numpy as np
from numpy.typing import NDArray

from boxscore._util.arrays import Bools

Outcomes = NDArray[np.uint32]

WORD_THRESHOLDS = 16
HIT_BITS = (1 << WORD_THRESHOLDS) - 1


def words(thresholds: int) -> list[slice]:
    """Return the thresholds that each word covers."""
    firsts = range(0, thresholds, WORD_THRESHOLDS)
    return [slice(first, min(first + WORD_THRESHOLDS, thresholds)) for first in firsts]


def pack(hit: Bools, ignored: Bools) -> Outcomes:
    """Turn flags of shape (area ranges, thresholds, detections) into outcomes. Ignoring overrules a hit."""
    areas, thresholds, detections = hit.shape
    outcomes = np.zeros((areas, len(words(thresholds)), detections), np.uint32)
    for threshold in range(thresholds):
        word, bit = divmod(threshold, WORD_THRESHOLDS)
        outcomes[:, word] |= ignored[:, threshold] * np.uint32(1 << (bit + WORD_THRESHOLDS))
        outcomes[:, word] |= (hit[:, threshold] > ignored[:, threshold]) * np.uint32(1 << bit)
    return outcomes


def unpack(outcomes: Outcomes, area: int, threshold: int, rows: Any = slice(None)) -> tuple[Bools, Bools]:
    """Return which detections, of all or of `rows`, are hits and which are ignored."""
    word, bit = divmod(threshold, WORD_THRESHOLDS)
    lane = outcomes[area, word][rows]
    return (lane & (1 << bit)) != 0, (lane & (1 << (bit + WORD_THRESHOLDS))) != 0
