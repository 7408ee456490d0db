"""What each type of error costs: the AP gained by repairing it and nothing else."""

from dataclasses import dataclass
from typing import Self

import numpy as np

from boxscore.analysis.errors.evidence import Evidence
from boxscore.analysis.errors.types import ErrorType, ErrorTypes
from boxscore.data.arrays import Bools, Floats, Offsets
from boxscore.data.ordering import Groups, ranked
from boxscore.engine.integration import integrate
from boxscore.engine.metrics import class_mean
from boxscore.engine.outcomes import pack
from boxscore.engine.result import Result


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
        hit, ignored, objects = evidence.hit, ~(evidence.hit | evidence.wrong), ranking.objects[0]

        def ap(hit: Bools, ignored: Bools, objects: Offsets, by_class: Groups = ranking.by_class) -> Floats:
            outcomes = pack(hit[None, None], ignored[None, None])
            return integrate(by_class, outcomes, detections.score, objects[None], evidence.protocol).ap[
                0, :, 0
            ]

        def repaired(kind: ErrorType) -> Floats:
            if kind is ErrorType.Miss:
                return ap(hit, ignored, objects - types.class_counts[kind])
            # An object's claimant finds it, and the other errors of the type are removed.
            claimed = np.flatnonzero(types.object_type == kind.value)
            now_hit = hit.copy()
            now_hit[types.claimant[claimed]] = True
            now_ignored = (ignored | (types.detection_type == kind.value)) & ~now_hit
            if kind is not ErrorType.Cls:
                return ap(now_hit, now_ignored, objects)
            label = detections.label.copy()
            label[types.claimant[claimed]] = truth.label[claimed]
            by_class = ranked(label, len(objects), detections.score, evidence.by_image.rows)
            return ap(now_hit, now_ignored, objects, by_class)

        before = result.totals.ap[0, :, iou_index]
        after = np.array([repaired(kind) for kind in ErrorType])
        found = result.totals.hits[0, :, iou_index].astype(np.int64)
        base = class_mean(before)
        return cls(
            base=base,
            by_type={kind.name: class_mean(after[kind]) - base for kind in ErrorType},
            false_positives=class_mean(ap(hit, ~hit, objects)) - base,
            false_negatives=class_mean(ap(hit, ignored, found)) - base,
            by_class=after - before,
        )
