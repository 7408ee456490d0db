"""What each type of error costs: the AP gained by repairing it and nothing else."""

from collections.abc import Sequence
from dataclasses import dataclass
from typing import Self

import numpy as np

from boxscore._util.arrays import Floats, Indices, Offsets, Rows, offsets_of
from boxscore._util.ordering import Groups
from boxscore._util.threads import in_parallel
from boxscore.analysis.errors.evidence import Evidence
from boxscore.analysis.errors.types import NO_ERROR, ErrorType, ErrorTypes
from boxscore.engine.integration import integrate
from boxscore.engine.metrics import class_mean
from boxscore.engine.outcomes import Outcomes, pack
from boxscore.engine.result import Result
from boxscore.tables.objects import Detections

# A detection's case is its error type, that plus `_CLAIMANT`, `_HIT`, or `NO_ERROR` if it is ignored.
_CLAIMANT = len(ErrorType)
_HIT = 2 * len(ErrorType)
# The place that a `Cls` claimant would take in its object's class. It is ignored until that repair.
_MOVED = _HIT + 1


@dataclass(frozen=True, eq=False)
class Costs:
    """Gains in AP at one IoU threshold, from 0 to 1. They do not add up to what is missing from 1."""

    base: float
    """The result's own AP at that threshold."""
    by_type: dict[str, float]
    false_positives: float
    """The gain from removing every false positive."""
    false_negatives: float
    """The gain from removing every object that was not found."""
    by_class: Floats
    """(types, classes); NaN for a class that has no objects, before or after the repair."""

    @classmethod
    def of(cls, result: Result, iou_index: int, evidence: Evidence, types: ErrorTypes) -> Self:
        by_class, objects = result.ranking.by_class, result.ranking.objects[0]
        cases, starts = _ranked_cases(by_class, evidence, types)
        in_order, scores = Groups(np.arange(len(cases), dtype=np.int32), starts), np.zeros(len(cases))

        def ap(repair: _Repair) -> Floats:
            outcomes = repair.outcomes().take(cases)[None, None]
            to_find = (objects - repair.dropped_objects)[None]
            repaired = integrate(in_order, outcomes, scores, to_find, evidence.protocol, threaded=False)
            return repaired.ap[0, :, 0]

        repairs = [
            *(_Repair.of(kind, types) for kind in ErrorType),
            _Repair(removed=range(_HIT)),
            _Repair(dropped_objects=objects - result.totals.hits[0, :, iou_index].astype(np.int64)),
        ]
        *after, without_false_positives, without_misses = in_parallel(ap, repairs, len(cases))
        before = result.totals.ap[0, :, iou_index]
        base = class_mean(before, result.totals.weights)
        return cls(
            base=base,
            by_type={kind.name: class_mean(after[kind], result.totals.weights) - base for kind in ErrorType},
            false_positives=class_mean(without_false_positives, result.totals.weights) - base,
            false_negatives=class_mean(without_misses, result.totals.weights) - base,
            by_class=np.array(after) - before,
        )


@dataclass(frozen=True, eq=False)
class _Repair:
    removed: Sequence[int] = ()
    """The cases whose detections go."""
    hits: Sequence[int] = ()
    """The cases that become hits."""
    dropped_objects: Offsets | int = 0

    @classmethod
    def of(cls, kind: ErrorType, types: ErrorTypes) -> Self:
        """Let the type's claimants find their objects, and remove its other errors."""
        if kind is ErrorType.Miss:
            return cls(dropped_objects=types.class_counts[kind])
        if kind is ErrorType.Cls:
            return cls(removed=[kind, kind + _CLAIMANT], hits=[_MOVED])
        return cls(removed=[kind], hits=[kind + _CLAIMANT])

    def outcomes(self) -> Outcomes:
        """Return the outcome of each case, with that of `NO_ERROR` last."""
        hit, ignored = np.zeros((2, 1, 1, _MOVED + 2), np.bool_)
        hit[..., [_HIT, *self.hits]] = True
        ignored[..., [NO_ERROR, _MOVED, *self.removed]] = True
        return pack(hit, ignored & ~hit).ravel()


def _ranked_cases(by_class: Groups, evidence: Evidence, types: ErrorTypes) -> tuple[Rows, Offsets]:
    """Return the cases by class and rank, and where each class starts.

    They are gathered once, as the integrator is several times as fast on rows that lie in order.
    """
    cases = np.where(evidence.hit, np.int8(_HIT), types.detection_type)
    cases[types.claimant[types.claimant >= 0]] += _CLAIMANT
    mistaken = np.flatnonzero(types.object_type == ErrorType.Cls.value)
    labels = evidence.dataset.truth.label[mistaken]
    places = _places(by_class, evidence.dataset.detections, types.claimant[mistaken], labels)
    starts = by_class.starts + offsets_of(np.bincount(labels, minlength=len(by_class)))
    return np.insert(cases.take(by_class.rows), places, _MOVED).astype(np.intp), starts


def _places(by_class: Groups, detections: Detections, rows: Indices, labels: Indices) -> Offsets:
    """Bisect for where each of `rows` would rank in another class: by score, then image, then position."""
    low, high = by_class.starts[labels], by_class.starts[labels + 1]
    score, image = detections.score, detections.image
    while (searching := low < high).any():
        middle = (low + high) // 2
        other = by_class.rows.take(middle, mode="clip")
        earlier = np.where(image[other] == image[rows], other < rows, image[other] < image[rows])
        ahead = searching & np.where(score[other] == score[rows], earlier, score[other] > score[rows])
        low, high = np.where(ahead, middle + 1, low), np.where(ahead, high, middle)
    return low
