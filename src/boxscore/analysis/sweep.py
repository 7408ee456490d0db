"""Counts at every score threshold."""

from collections.abc import Sequence
from dataclasses import dataclass
from typing import Any, Self

import numpy as np

from boxscore.analysis.cutoffs import Tally, cutoffs_of, short_threshold
from boxscore.data.arrays import Floats
from boxscore.engine.accumulation import Ranking
from boxscore.engine.curves import Curve
from boxscore.engine.outcomes import unpack
from boxscore.engine.result import defined

MISS_RATE_POINTS = np.logspace(-2, 0, 9)
"""The false positives per image at which the Caltech pedestrian benchmark samples the miss rate."""


@dataclass(frozen=True)
class Counts(Tally):
    """What a threshold leaves. A share whose denominator is 0 is NaN."""

    images: int

    @classmethod
    def total(cls, parts: Sequence["Counts"], images: int) -> Self:
        tp, fp, fn = (sum(getattr(part, name) for part in parts) for name in ("tp", "fp", "fn"))
        return cls(tp, fp, fn, images)

    @property
    def fp_per_image(self) -> float:
        return self.fp / (self.images or np.nan)

    def to_json(self) -> dict[str, Any]:
        shares = {
            name: defined(getattr(self, name)) for name in ("precision", "recall", "f1", "fp_per_image")
        }
        return {"tp": self.tp, "fp": self.fp, "fn": self.fn, **shares}


@dataclass(frozen=True, eq=False)
class Sweep(Curve):
    """A curve with one entry for each distinct score, which counts all detections at or above it."""

    images: int

    @classmethod
    def of(cls, ranking: Ranking, threshold: int, images: int, label: int | None = None) -> Self:
        """Sweep one class, or all classes together, at one of the protocol's IoU thresholds."""
        rows = ranking.by_class.rows if label is None else ranking.by_class.of(label)
        hit, ignored = unpack(ranking.matches.outcomes, 0, threshold, rows)
        scores = ranking.matches.score[rows]
        objects = ranking.objects[0].sum() if label is None else ranking.objects[0, label]
        return cls(*cutoffs_of(scores[~ignored], scores[hit]), int(objects), images)

    @property
    def fp_per_image(self) -> Floats:
        return self.fp / self.images

    @property
    def miss_rate(self) -> Floats:
        return 1 - self.recall

    def f_score(self, beta: float = 1) -> Floats:
        """Return (1 + b²) TP / ((1 + b²) TP + b² FN + FP), in which recall weighs `beta` times as much."""
        scores: Floats = (1 + beta**2) * self.tp / (beta**2 * self.objects + self.tp + self.fp)
        return scores

    @property
    def log_average_miss_rate(self) -> float:
        """The geometric mean of the lowest miss rates within 0.01 to 1 false positives per image.

        This is the Caltech pedestrian benchmark's measure. NaN without objects.
        """
        if not self.objects:
            return np.nan
        # The slack lets exactly one false positive in a hundred images count as 0.01.
        within = np.searchsorted(self.fp, MISS_RATE_POINTS * self.images + 1e-9, side="right")
        miss_rates = 1 - np.append(0, self.tp)[within] / self.objects
        return float(np.exp(np.log(np.maximum(miss_rates, 1e-10)).mean()))

    def at(self, threshold: float) -> Counts:
        """Count the detections whose score is at least `threshold`."""
        kept = len(self.scores) - int(np.searchsorted(self.scores[::-1], threshold))
        tp, fp = (int(self.tp[kept - 1]), int(self.fp[kept - 1])) if kept else (0, 0)
        return Counts(tp, fp, self.objects - tp, self.images)

    def threshold(self, cutoff: int) -> float:
        """Return a number with few digits that keeps exactly the entries down to `cutoff`."""
        return short_threshold(self, cutoff)
