"""Cutting one ranked list: what is right and wrong above and below each cutoff."""

from collections.abc import Iterator
from dataclasses import dataclass
from decimal import ROUND_FLOOR, Context
from itertools import pairwise
from typing import Any

import numpy as np

from boxscore._util.arrays import Bools, Floats, Offsets, offsets_of
from boxscore._util.ordering import Groups
from boxscore.engine.curves import Curve
from boxscore.engine.result import defined

Cutoffs = tuple[Floats, Offsets, Offsets]
"""The distinct scores, falling, with the hits and the misses at or above each."""

_SHORTENINGS = [Context(digits, ROUND_FLOOR) for digits in range(3, 17)]


@dataclass(frozen=True)
class Tally:
    """Right and wrong decisions. A share whose denominator is 0 is NaN."""

    tp: int
    fp: int
    fn: int

    @property
    def precision(self) -> float:
        return self.tp / (self.tp + self.fp or np.nan)

    @property
    def recall(self) -> float:
        return self.tp / (self.tp + self.fn or np.nan)

    @property
    def f1(self) -> float:
        return 2 * self.tp / (2 * self.tp + self.fp + self.fn or np.nan)


@dataclass(frozen=True)
class Cutoff(Tally):
    """The confusion matrix when the items that score `threshold` or more are accepted."""

    tn: int
    threshold: float
    """NaN if the list has no scores, or if it is best to accept nothing."""

    @property
    def accepted(self) -> int:
        return self.tp + self.fp

    @property
    def accuracy(self) -> float:
        return (self.tp + self.tn) / (self.accepted + self.fn + self.tn or np.nan)

    @property
    def false_alarm_rate(self) -> float:
        """The share of the negatives that is accepted."""
        return self.fp / (self.fp + self.tn or np.nan)

    def to_json(self) -> dict[str, Any]:
        names = "threshold", "accepted", "tp", "fp", "fn", "tn", "accuracy", "precision", "recall", "f1"
        return {name: defined(getattr(self, name)) for name in (*names, "false_alarm_rate")}


def cutoffs_of(scores: Floats, hit_scores: Floats) -> Cutoffs:
    """Cut one list, whose items are in any order."""
    rising = np.sort(scores)
    firsts = np.flatnonzero(np.append(True, rising[1:] != rising[:-1])[: len(rising)])
    tp = len(hit_scores) - np.searchsorted(np.sort(hit_scores), rising[firsts])
    return rising[firsts[::-1]], tp[::-1], (len(rising) - firsts - tp)[::-1]


def cutoffs_of_each(ranked: Groups, scores: Floats, hit: Bools) -> Iterator[Cutoffs]:
    """Cut lists that are ranked already. They are counted in one pass, as there may be many thousands."""
    scores, starts = scores.take(ranked.rows), ranked.starts
    is_boundary = np.ones(len(scores) + 1, np.bool_)
    is_boundary[1:-1] = scores[1:] != scores[:-1]
    is_boundary[starts] = True
    ends = np.flatnonzero(is_boundary)[1:]
    bounds = np.searchsorted(ends, starts, side="right")
    firsts = np.repeat(starts[:-1], np.diff(bounds))
    hits = offsets_of(hit.take(ranked.rows).view(np.uint8))
    tp = hits.take(ends) - hits.take(firsts)
    cutoffs, fp = scores.take(ends - 1), ends - firsts - tp
    return ((cutoffs[first:end], tp[first:end], fp[first:end]) for first, end in pairwise(bounds.tolist()))


def short_threshold(curve: Curve, cutoff: int) -> float:
    """Return a number with few digits that keeps exactly the entries down to `cutoff`."""
    score = float(curve.scores[cutoff])
    next_lower = curve.scores[cutoff + 1] if cutoff + 1 < len(curve.scores) else -np.inf
    shortened = (float(context.create_decimal(repr(score))) for context in _SHORTENINGS)
    return next((short for short in shortened if short > next_lower), score)


def cut(curve: Curve, cutoffs: int, threshold: float | None = None) -> Cutoff:
    """Accept the first so many cutoffs."""
    tp, fp = (int(curve.tp[cutoffs - 1]), int(curve.fp[cutoffs - 1])) if cutoffs else (0, 0)
    if threshold is None:
        threshold = short_threshold(curve, cutoffs - 1) if cutoffs else float("nan")
    return Cutoff(tp, fp, curve.objects - tp, int(curve.fp[-1]) - fp if len(curve.fp) else 0, threshold)


def at_threshold(curve: Curve, threshold: float) -> Cutoff:
    return cut(curve, len(curve.scores) - int(curve.scores[::-1].searchsorted(threshold)), threshold)


def best_f1(curve: Curve) -> Cutoff:
    """Return the highest cutoff with the best F1."""
    return _best(curve, curve.tp / (curve.tp + curve.fp + curve.objects))


def best_accuracy(curve: Curve, cutoffs: int | None = None) -> Cutoff:
    """Return the highest of the first `cutoffs` with the best accuracy, which may be to accept nothing."""
    return _best(curve, (curve.tp - curve.fp)[:cutoffs])


def _best(curve: Curve, gains: Floats | Offsets) -> Cutoff:
    return cut(curve, int(gains.argmax()) + 1 if gains.max(initial=0) > 0 else 0)
