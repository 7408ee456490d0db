"""Cutting one ranked list: what is right and wrong above and below each cutoff."""

from dataclasses import asdict, dataclass
from typing import Any

import numpy as np

from boxscore.data.arrays import Bools, Floats
from boxscore.data.ordering import ranked
from boxscore.engine.curves import Curve
from boxscore.engine.result import defined


@dataclass(frozen=True)
class Cutoff:
    """The confusion matrix when the items that score `threshold` or more are accepted. 0/0 is NaN."""

    threshold: float
    """NaN if the list has no scores, or if it is best to accept nothing."""
    tp: int
    fp: int
    fn: int
    tn: int

    @property
    def accepted(self) -> int:
        return self.tp + self.fp

    @property
    def accuracy(self) -> float:
        return _share(self.tp + self.tn, self.accepted + self.fn + self.tn)

    @property
    def precision(self) -> float:
        return _share(self.tp, self.accepted)

    @property
    def recall(self) -> float:
        return _share(self.tp, self.tp + self.fn)

    @property
    def f1(self) -> float:
        return _share(2 * self.tp, 2 * self.tp + self.fp + self.fn)

    def to_json(self) -> dict[str, Any]:
        derived = {
            name: getattr(self, name) for name in ("accepted", "accuracy", "precision", "recall", "f1")
        }
        return {name: defined(value) for name, value in (asdict(self) | derived).items()}


def _share(part: int, whole: int) -> float:
    return part / whole if whole else float("nan")


def curve_of(hits: Bools, scores: Floats, relevant: int) -> Curve:
    """Return the curve of items that are in ranking order. Equal scores form one cutoff."""
    ends = np.flatnonzero(np.append(scores[1:] != scores[:-1], True)[: len(scores)])
    tp = np.cumsum(hits, dtype=np.int64)[ends]
    return Curve(scores[ends], tp, ends + 1 - tp, relevant)


def ranked_curve(hits: Bools, scores: Floats, relevant: int) -> Curve:
    """Return the curve of items in any order."""
    order = ranked(np.zeros(len(scores), np.int32), 1, scores).rows
    return curve_of(hits[order], scores[order], relevant)


def cut(curve: Curve, cutoffs: int, threshold: float | None = None) -> Cutoff:
    """Accept the first so many cutoffs. The threshold is by default the last score accepted."""
    tp, fp = (int(curve.tp[cutoffs - 1]), int(curve.fp[cutoffs - 1])) if cutoffs else (0, 0)
    if threshold is None:
        threshold = float(curve.scores[cutoffs - 1]) if cutoffs else float("nan")
    return Cutoff(threshold, tp, fp, curve.objects - tp, int(curve.fp[-1]) - fp if len(curve.fp) else 0)


def at_threshold(curve: Curve, threshold: float) -> Cutoff:
    return cut(curve, int(np.count_nonzero(curve.scores >= threshold)), threshold)


def best_f1(curve: Curve) -> Cutoff:
    """Return the highest cutoff with the best F1."""
    return _best(curve, curve.tp / (curve.tp + curve.fp + curve.objects))


def best_accuracy(curve: Curve) -> Cutoff:
    """Return the highest cutoff with the best accuracy, which may be to accept nothing."""
    return _best(curve, curve.tp - curve.fp)


def _best(curve: Curve, gains: Any) -> Cutoff:
    return cut(curve, int(gains.argmax()) + 1 if gains.max(initial=0) > 0 else 0)
