"""Precision-recall curves, and the operating point that Ultralytics reports."""

from collections.abc import Sequence
from dataclasses import dataclass

import numpy as np

from boxscore._util.arrays import Floats, Offsets

# The scores at which `at_best_f1` reads a curve.
SCORE_STEPS = np.linspace(0, 1, 1000)


@dataclass(frozen=True, eq=False)
class Curve:
    """One class at one IoU threshold, with an entry for each cutoff by falling score."""

    scores: Floats
    tp: Offsets
    """True positives down to each cutoff."""
    fp: Offsets
    objects: int

    @property
    def precision(self) -> Floats:
        return self.tp / (self.tp + self.fp)

    @property
    def recall(self) -> Floats:
        """NaN if there is nothing to find."""
        return self.tp / (self.objects or np.nan)

    @property
    def interpolated(self) -> Floats:
        """The highest precision at each cutoff or any later one."""
        return np.maximum.accumulate(self.precision[::-1])[::-1]

    def precision_at(self, recalls: Sequence[float] | Floats) -> Floats:
        """Return the interpolated precision at the given recalls; 0 where one is never reached."""
        return np.append(self.interpolated, 0)[np.searchsorted(self.recall, recalls)]


def at_best_f1(curves: Sequence[Curve]) -> tuple[float, float]:
    """Return mean precision and recall at the score, of 1,000, where the smoothed mean F1 peaks."""
    if not curves:
        return np.nan, np.nan
    steps, window = SCORE_STEPS, 101
    precision, recall = np.zeros((2, len(curves), len(steps)))
    for index, curve in enumerate(curves):
        if len(curve.scores):
            precision[index] = np.interp(-steps, -curve.scores, curve.precision, left=1)
            recall[index] = np.interp(-steps, -curve.scores, curve.recall, left=0)
    f1 = (2 * precision * recall / (precision + recall + 1e-16)).mean(axis=0)
    best = np.convolve(np.pad(f1, window // 2, mode="edge"), np.ones(window) / window, mode="valid").argmax()
    return float(precision[:, best].mean()), float(recall[:, best].mean())
