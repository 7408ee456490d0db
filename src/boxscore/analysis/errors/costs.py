"""What each type of error costs: the AP gained by repairing it and nothing else."""

from dataclasses import dataclass
from typing import Self

import numpy as np

from boxscore.analysis.errors.evidence import Evidence
from boxscore.analysis.errors.types import NO_ERROR, ErrorType, ErrorTypes
from boxscore.data.arrays import Bools, Floats, Indices, Offsets, offsets_of
from boxscore.data.ordering import Groups
from boxscore.data.tables import Detections
from boxscore.engine.integration import integrate
from boxscore.engine.metrics import class_mean
from boxscore.engine.outcomes import pack
from boxscore.engine.result import Result

# A detection's case is its error type, that plus `_CLAIMANT`, `_HIT`, or `NO_ERROR` if it is ignored.
_CLAIMANT = len(ErrorType)
_HIT = 2 * len(ErrorType)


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
        truth, detections, ranking = evidence.dataset.truth, evidence.dataset.detections, result.ranking
        cases = np.where(evidence.hit, np.int8(_HIT), types.detection_type)
        cases[types.claimant[types.claimant >= 0]] += _CLAIMANT
        # Gathered once, as the integrator is several times faster on rows that lie in order.
        cases = cases.take(ranking.by_class.rows)
        starts, objects = ranking.by_class.starts, ranking.objects[0]
        hit, ignored = cases == _HIT, cases == NO_ERROR
        in_order = np.arange(len(cases) + len(truth), dtype=np.int32)

        def ap(hit: Bools, ignored: Bools, objects: Offsets = objects, starts: Offsets = starts) -> Floats:
            by_class = Groups(in_order[: len(hit)], starts)
            outcomes = pack(hit[None, None], ignored[None, None])
            integrals = integrate(by_class, outcomes, np.zeros(len(hit)), objects[None], evidence.protocol)
            return integrals.ap[0, :, 0]

        def repaired(kind: ErrorType) -> Floats:
            """Let the type's claimants find their objects, and remove its other errors."""
            if kind is ErrorType.Miss:
                return ap(hit, ignored, objects - types.class_counts[kind])
            claimants, removed = cases == kind + _CLAIMANT, ignored | (cases == kind.value)
            if kind is not ErrorType.Cls:
                return ap(hit | claimants, removed)
            mistaken = np.flatnonzero(types.object_type == kind.value)
            labels = truth.label[mistaken]
            places = _places(ranking.by_class, detections, types.claimant[mistaken], labels)
            longer = starts + offsets_of(np.bincount(labels, minlength=len(objects)))
            return ap(
                np.insert(hit, places, True), np.insert(removed | claimants, places, False), starts=longer
            )

        before = result.totals.ap[0, :, iou_index]
        after = np.array([repaired(kind) for kind in ErrorType])
        found = result.totals.hits[0, :, iou_index].astype(np.int64)
        base = class_mean(before)
        return cls(
            base=base,
            by_type={kind.name: class_mean(after[kind]) - base for kind in ErrorType},
            false_positives=class_mean(ap(hit, ~hit)) - base,
            false_negatives=class_mean(ap(hit, ignored, found)) - base,
            by_class=after - before,
        )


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
