"""What each type of error costs: the AP gained by repairing it and nothing else."""

from dataclasses import dataclass, replace
from typing import Self

import numpy as np
from numpy.typing import NDArray

from boxscore.analysis.errors.evidence import Evidence
from boxscore.analysis.errors.types import NO_ERROR, ErrorType, ErrorTypes
from boxscore.data.arrays import Bools, Floats, Offsets
from boxscore.data.ordering import Groups, ranked
from boxscore.data.threads import in_parallel
from boxscore.engine.integration import integrate
from boxscore.engine.metrics import class_mean
from boxscore.engine.outcomes import pack
from boxscore.engine.result import Result
from boxscore.protocols import Protocol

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
        truth, detections, objects = (
            evidence.dataset.truth,
            evidence.dataset.detections,
            result.ranking.objects[0],
        )
        claimed = np.flatnonzero(types.claimant >= 0)
        cases = np.where(evidence.hit, np.int8(_HIT), types.detection_type)
        cases[types.claimant[claimed]] += _CLAIMANT
        as_it_is = _Ranked.of(result.ranking.by_class, cases, evidence)

        def relabelled() -> _Ranked:
            mistaken = np.flatnonzero(types.object_type == ErrorType.Cls.value)
            label = detections.label.copy()
            label[types.claimant[mistaken]] = truth.label[mistaken]
            return _Ranked.of(
                ranked(label, len(objects), detections.score, evidence.by_image.rows), cases, evidence
            )

        def repaired(kind: ErrorType) -> Floats:
            if kind is ErrorType.Miss:
                return as_it_is.ap(objects - types.class_counts[kind])
            return (relabelled() if kind is ErrorType.Cls else as_it_is).repairing(kind).ap(objects)

        before = result.totals.ap[0, :, iou_index]
        after = np.array(in_parallel(repaired, list(ErrorType), rows=len(cases)))
        found = result.totals.hits[0, :, iou_index].astype(np.int64)
        base = class_mean(before)
        return cls(
            base=base,
            by_type={kind.name: class_mean(after[kind]) - base for kind in ErrorType},
            false_positives=class_mean(as_it_is.without_false_positives().ap(objects)) - base,
            false_negatives=class_mean(as_it_is.ap(found)) - base,
            by_class=after - before,
        )


@dataclass(frozen=True, eq=False)
class _Ranked:
    """Detections stored in the order of their ranking, which is several times faster to integrate."""

    protocol: Protocol
    by_class: Groups
    scores: Floats
    cases: NDArray[np.int8]
    hit: Bools
    ignored: Bools

    @classmethod
    def of(cls, by_class: Groups, cases: NDArray[np.int8], evidence: Evidence) -> Self:
        in_place = Groups(np.arange(len(by_class.rows), dtype=np.int32), by_class.starts)
        scores, cases = evidence.dataset.detections.score.take(by_class.rows), cases.take(by_class.rows)
        return cls(evidence.protocol, in_place, scores, cases, cases == _HIT, cases == NO_ERROR)

    def repairing(self, kind: ErrorType) -> Self:
        """Let the claimants of a type find their objects, and remove its other errors."""
        hit = self.hit | (self.cases == kind + _CLAIMANT)
        return replace(self, hit=hit, ignored=self.ignored | (self.cases == kind.value))

    def without_false_positives(self) -> Self:
        return replace(self, ignored=~self.hit)

    def ap(self, objects: Offsets) -> Floats:
        outcomes = pack(self.hit[None, None], self.ignored[None, None])
        return integrate(self.by_class, outcomes, self.scores, objects[None], self.protocol).ap[0, :, 0]
