"""Precision-recall curves whose size does not grow with the detections."""

from dataclasses import dataclass, replace
from typing import Self

import numpy as np

from boxscore.data.arrays import Floats
from boxscore.data.errors import InputError
from boxscore.engine.accumulation import Ranking
from boxscore.engine.curves import SCORE_STEPS, Curve
from boxscore.protocols import COCO

# A curve this short is kept whole.
_FEW_CUTOFFS = 200


@dataclass(frozen=True, eq=False)
class ThinCurves:
    """Some cutoffs of each class's curve at each threshold, in the first area range."""

    by_class: list[list[Curve]]

    @classmethod
    def of(cls, ranking: Ranking) -> Self:
        protocol = ranking.protocol
        recalls = np.union1d(COCO.recall_grid, protocol.recall_grid)
        reads_scores = any(metric.measure.startswith("best-f1") for metric in protocol.metrics)
        scores = [SCORE_STEPS[:0]] * len(protocol.iou_thresholds)
        scores[0] = SCORE_STEPS if reads_scores else scores[0]
        return cls(
            [
                [thinned(ranking.curve(label, index), recalls, steps) for index, steps in enumerate(scores)]
                for label in range(len(ranking.by_class))
            ]
        )

    def curve(self, label: int, threshold: int = 0, area: int = 0) -> Curve:
        if area:
            raise InputError("A result from a cluster keeps curves for objects of all sizes only.")
        return self.by_class[label][threshold]


def thinned(curve: Curve, recalls: Floats, scores: Floats) -> Curve:
    """Keep both ends, and the cutoffs that give the whole curve's values at these recalls and scores."""
    if (count := len(curve.scores)) <= _FEW_CUTOFFS:
        return curve
    reached = np.searchsorted(curve.recall, recalls).clip(max=count - 1)
    peaks = np.flatnonzero(curve.precision == curve.interpolated)
    below = np.searchsorted(-curve.scores, -scores, side="right")
    kept = np.concatenate([[0, count - 1], reached, peaks[np.searchsorted(peaks, reached)], below - 1, below])
    kept = np.unique(kept.clip(0, count - 1))
    return replace(curve, scores=curve.scores[kept], tp=curve.tp[kept], fp=curve.fp[kept])
