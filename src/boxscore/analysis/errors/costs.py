"""What each type of error costs: the AP gained by repairing it and nothing else."""

from collections.abc import Callable, Sequence
from dataclasses import dataclass, replace
from functools import partial
from operator import call
from typing import Self

import numpy as np
from numpy.typing import NDArray

from boxscore.analysis.errors.evidence import Evidence
from boxscore.analysis.errors.types import NO_ERROR, ErrorType, ErrorTypes
from boxscore.data.arrays import Floats, Indices, Offsets, offsets_of
from boxscore.data.ordering import Groups
from boxscore.data.tables import Detections
from boxscore.data.threads import in_parallel
from boxscore.engine.integration import integrate
from boxscore.engine.metrics import class_mean
from boxscore.engine.outcomes import pack
from boxscore.engine.result import Result
from boxscore.protocols import Protocol

# A detection's case is its error type, that plus `_CLAIMANT`, `_HIT`, or `NO_ERROR` if it is ignored.
_CLAIMANT = len(ErrorType)
_HIT = 2 * len(ErrorType)
_CASES = np.append(np.arange(_HIT + 1), NO_ERROR)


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
        ranking = result.ranking
        cases = np.where(evidence.hit, np.int8(_HIT), types.detection_type)
        cases[types.claimant[types.claimant >= 0]] += _CLAIMANT
        ranked = _RankedCases(
            evidence.protocol, cases.take(ranking.by_class.rows), ranking.by_class.starts, ranking.objects[0]
        )

        def repaired(kind: ErrorType) -> Floats:
            """Let the type's claimants find their objects, and remove its other errors."""
            if kind is ErrorType.Miss:
                return replace(ranked, objects=ranked.objects - types.class_counts[kind]).ap()
            if kind is not ErrorType.Cls:
                return ranked.ap(removed=[kind], hits=[kind + _CLAIMANT])
            mistaken = np.flatnonzero(types.object_type == kind.value)
            labels = evidence.dataset.truth.label[mistaken]
            places = _places(ranking.by_class, evidence.dataset.detections, types.claimant[mistaken], labels)
            return ranked.with_hits(places, labels).ap(removed=[kind, kind + _CLAIMANT])

        found = result.totals.hits[0, :, iou_index].astype(np.int64)
        repairs: list[Callable[[], Floats]] = [
            *(partial(repaired, kind) for kind in ErrorType),
            partial(ranked.ap, removed=range(_HIT)),
            replace(ranked, objects=found).ap,
        ]
        *after, without_false_positives, without_misses = in_parallel(call, repairs, len(cases))
        before = result.totals.ap[0, :, iou_index]
        base = class_mean(before)
        return cls(
            base=base,
            by_type={kind.name: class_mean(after[kind]) - base for kind in ErrorType},
            false_positives=class_mean(without_false_positives) - base,
            false_negatives=class_mean(without_misses) - base,
            by_class=np.array(after) - before,
        )


@dataclass(frozen=True, eq=False)
class _RankedCases:
    """The detections' cases by class and rank. The integrator is several times as fast on rows in order."""

    protocol: Protocol
    cases: NDArray[np.int8]
    starts: Offsets
    objects: Offsets

    def with_hits(self, places: Offsets, labels: Indices) -> Self:
        starts = self.starts + offsets_of(np.bincount(labels, minlength=len(self.objects)))
        return replace(self, cases=np.insert(self.cases, places, _HIT), starts=starts)

    def ap(self, removed: Sequence[int] = (), hits: Sequence[int] = ()) -> Floats:
        """Return each class's AP once some cases are removed and others have become hits."""
        flags = ((_CASES[:, None] == each).any(axis=1) for each in ([_HIT, *hits], [NO_ERROR, *removed]))
        outcomes = pack(*(each[None, None] for each in flags))[0, 0].take(self.cases)[None, None]
        by_class = Groups(np.arange(len(self.cases), dtype=np.int32), self.starts)
        scores = np.zeros(len(self.cases))
        return integrate(by_class, outcomes, scores, self.objects[None], self.protocol, threaded=False).ap[
            0, :, 0
        ]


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
