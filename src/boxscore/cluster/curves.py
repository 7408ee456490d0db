"""Precision-recall curves whose size does not grow with the detections."""

from typing import Self

import numpy as np

from boxscore._util.arrays import Bools, Floats, Rows
from boxscore._util.errors import InputError
from boxscore._util.frozen import frozen
from boxscore.engine.accumulation import Ranking
from boxscore.engine.curves import SCORE_STEPS, Curve
from boxscore.engine.outcomes import unpack
from boxscore.protocols.benchmarks import COCO

# A curve this short is kept whole.
_FEW_CUTOFFS = 200


@frozen
class ThinCurves:
    """Some cutoffs of each class's curve at each threshold, in the first area range."""

    by_class: list[list[Curve]]

    @classmethod
    def of(cls, ranking: Ranking) -> Self:
        return cls([_thin_curves(ranking, label) for label in range(len(ranking.by_class))])

    def curve(self, label: int, threshold: int = 0, area: int = 0) -> Curve:
        if area:
            raise InputError("A result from a cluster keeps curves for objects of all sizes only.")
        return self.by_class[label][threshold]


def _thin_curves(ranking: Ranking, label: int) -> list[Curve]:
    protocol, rows = ranking.protocol, ranking.by_class.of(label)
    outcomes, scores = ranking.matches.outcomes[:1].take(rows, axis=2), ranking.matches.score[rows]
    recalls, objects = np.union1d(COCO.recall_grid, protocol.recall_grid), int(ranking.objects[0, label])
    reads_scores = any(metric.measure.startswith("best-f1") for metric in protocol.metrics)
    curves = []
    for threshold in range(len(protocol.iou_thresholds)):
        hit, ignored = unpack(outcomes, 0, threshold)
        counted = ~ignored if ignored.any() else slice(None)
        steps = SCORE_STEPS if reads_scores and threshold == 0 else SCORE_STEPS[:0]
        curves.append(_thin_curve(scores[counted], hit[counted], objects, recalls, steps))
    return curves


def _thin_curve(scores: Floats, hit: Bools, objects: int, recalls: Floats, steps: Floats) -> Curve:
    """Keep both ends, and the cutoffs that give the whole curve's values at these recalls and score steps."""
    hits, count = np.flatnonzero(hit), len(scores)

    def at(cutoffs: Rows) -> Curve:
        tp = np.searchsorted(hits, cutoffs, side="right")
        return Curve(scores[cutoffs], tp, cutoffs + 1 - tp, objects)

    if count <= _FEW_CUTOFFS:
        return at(np.arange(count))
    # Recall rises and precision peaks only at hits, which are few among the detections.
    rising = at(hits)
    reached = np.searchsorted(rising.recall, recalls)
    reached = reached[reached < len(hits)]
    peaks = np.flatnonzero(rising.precision == rising.interpolated)
    below = count - np.searchsorted(scores[::-1], steps)
    kept = [0, count - 1], hits[reached], hits[peaks[np.searchsorted(peaks, reached)]], below - 1, below
    return at(np.unique(np.concatenate(kept).clip(0, count - 1)))
