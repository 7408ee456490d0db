"""How unlikely a count is by luck, from the exact tails. All results are minus the log of a chance."""

import math
from collections.abc import Callable

import numpy as np

from boxscore._util.arrays import Floats, Rows

ENOUGH_TO_WARN = math.log(100)
ENOUGH_TO_REFUSE = math.log(50_000)
# Hand-made examples have round numbers, which line up by accident more often than luck would have it.
FEWEST_TO_WARN = 2
FEWEST_TO_REFUSE = 4
# An object moves by less than this share of its side from frame to frame, among so many others.
_DRIFT, _MOST_BETWEEN = 0.2, 8


def surprise(successes: int, trials: int, luck: float) -> float:
    """Of so many successes or more, if each trial has that luck."""
    if successes <= luck * trials or not 0 < luck < 1:
        return 0.0
    hit, miss = math.log(luck), math.log1p(-luck)
    return _tail(
        lambda count: _ways(trials, count) + count * hit + (trials - count) * miss, successes, trials
    )


def surprise_of_part(flagged: int, size: int, all_flagged: int, total: int) -> float:
    """Of so many flagged items or more in a part of that size, if the flags were dealt at random."""
    if flagged * total <= size * all_flagged:
        return 0.0
    return _tail(
        lambda count: (
            _ways(all_flagged, count) + _ways(total - all_flagged, size - count) - _ways(total, size)
        ),
        flagged,
        min(size, all_flagged),
    )


def _ways(total: int, chosen: int) -> float:
    return math.lgamma(total + 1) - math.lgamma(chosen + 1) - math.lgamma(total - chosen + 1)


def _tail(log_chance: Callable[[int], float], first: int, last: int) -> float:
    """Sum chances that fall from the first on, until they no longer matter."""
    leading, total = log_chance(first), 1.0
    for count in range(first + 1, last + 1):
        total += (term := math.exp(log_chance(count) - leading))
        if term < 1e-3:
            break
    return max(-leading - math.log(total), 0.0)


def distinct(boxes: Floats, *labels: Rows) -> Rows:
    """Return one row for each group of near repeats, given boxes in the order of their images.

    A fixed camera sees the same box in every frame, and a moving one sees it drift from frame to frame.
    Repeats are one piece of evidence, however many there are.
    """
    sides = np.maximum(np.abs(boxes[:, 2:] - boxes[:, :2]), 1e-9)
    scales = np.round(np.log2(sides) * 2)
    cells = np.floor((boxes[:, :2] + boxes[:, 2:]) / 2 ** (scales / 2))
    keys = np.column_stack([scales, cells, *labels])
    rows = np.unique(keys @ np.sqrt([2, 3, 5, 7, 11, 13])[: keys.shape[1]], return_index=True)[1]
    # A box follows an earlier one if no edge has moved by much.
    earlier = np.maximum(rows[:, None] - np.arange(1, _MOST_BETWEEN + 1), 0)
    reach = _DRIFT * np.tile(sides[rows], 2)[:, None]
    follows = (abs(boxes[earlier] - boxes[rows, None]) < reach).all(axis=2) & (earlier < rows[:, None])
    for label in labels:
        follows &= label[earlier] == label[rows, None]
    return rows.compress(~follows.any(axis=1))
