"""Counts at every score threshold."""

import math
from collections.abc import Sequence
from dataclasses import dataclass
from typing import Any, Self

import numpy as np

from boxscore._util.arrays import Floats
from boxscore.engine.accumulation import Ranking
from boxscore.engine.curves import Curve
from boxscore.engine.cutoffs import Tally, at_threshold, cutoffs_of, cutoffs_of_each
from boxscore.engine.result import defined
from boxscore.engine.verdicts import right_and_wrong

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
    def of_all_classes(cls, ranking: Ranking, threshold: int, images: int) -> Self:
        """Sweep all classes together at one of the protocol's IoU thresholds."""
        hit, wrong = right_and_wrong(ranking, threshold)
        scores = ranking.matches.score
        return cls(
            *cutoffs_of(scores[hit | wrong], scores.compress(hit)), int(ranking.objects[0].sum()), images
        )

    @classmethod
    def of_each_class(cls, ranking: Ranking, threshold: int, images: int) -> list[Self]:
        hit, wrong = right_and_wrong(ranking, threshold)
        each = cutoffs_of_each(ranking.by_class.where(hit | wrong), ranking.matches.score, hit)
        return [
            cls(*cutoffs, objects, images)
            for cutoffs, objects in zip(each, ranking.objects[0].tolist(), strict=True)
        ]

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
        within = self.fp.searchsorted(MISS_RATE_POINTS * self.images + 1e-9, side="right")
        found = (self.tp.item(cutoffs - 1) if cutoffs else 0 for cutoffs in within.tolist())
        return float(math.prod(max(1 - tp / self.objects, 1e-10) for tp in found) ** (1 / len(within)))

    def at(self, threshold: float) -> Counts:
        """Count the detections whose score is at least `threshold`."""
        cutoff = at_threshold(self, threshold)
        return Counts(cutoff.tp, cutoff.fp, cutoff.fn, self.images)
