"""`Outcomes`: each row's verdict, error and partner. Mistakes, slices and the report all read these."""

from dataclasses import dataclass
from functools import cached_property
from typing import Self

import numpy as np
from numpy.typing import NDArray

from boxscore._util.arrays import Floats, Indices, Offsets
from boxscore._util.numbers import number
from boxscore.analysis.errors.evidence import Evidence
from boxscore.analysis.errors.types import NO_ERROR, ErrorTypes
from boxscore.analysis.thresholds import Thresholds
from boxscore.engine.result import Result
from boxscore.engine.verdicts import Verdict, judge
from boxscore.geometry.base import Outlines
from boxscore.tables.objects import Table

BACKGROUND_IOU = 0.1


@dataclass(frozen=True, eq=False)
class Side:
    """Columns over the rows of one of `result.tables`."""

    table: Table
    outlines: Outlines
    verdict: NDArray[np.uint8]
    error: NDArray[np.int8]
    """An `ErrorType`, or `NO_ERROR`."""
    partner: Indices
    """The row on the other side that this one found, was found by, or is blamed on; else -1."""
    overlap: Floats

    @cached_property
    def corners(self) -> Floats:
        """The upright box of each row, or else that around its shape."""
        boxes = self.table.boxes
        return self.outlines.corners(np.arange(len(self.table)))[0] if boxes is None else boxes.xyxy

    def image_counts(self, verdict: Verdict) -> Offsets:
        return np.bincount(self.table.image[self.verdict == verdict.value], minlength=len(self.table.images))


@dataclass(frozen=True, eq=False)
class Outcomes:
    result: Result
    iou_index: int
    score: float | None
    """Detections below it are ignored. An object that only such a one found is missed, yet is its partner."""
    evidence: Evidence
    detections: Side
    objects: Side

    @classmethod
    def of(
        cls,
        result: Result,
        iou_index: int = 0,
        score: float | None = None,
        background_iou: float = BACKGROUND_IOU,
    ) -> Self:
        truth, detections = result.tables.truth, result.tables.detections
        evidence = Evidence.of(result, iou_index, score)
        types = ErrorTypes.of(evidence, background_iou)
        verdicts = judge(result.tables, result.ranking, iou_index)

        is_error = types.detection_type != NO_ERROR
        overlap = np.where(is_error, types.overlap, verdicts.overlap)
        verdict = np.where(evidence.hit | evidence.wrong, verdicts.verdict, np.uint8(Verdict.IGNORED))
        hits = np.flatnonzero(verdicts.verdict == Verdict.TP.value)
        finder = np.full(len(truth), -1, np.int32)
        finder[verdicts.truth[hits]] = hits
        partner = np.where(types.claimant >= 0, types.claimant, finder)
        object_verdict = np.where(
            types.object_type == NO_ERROR, verdicts.object_verdict, np.uint8(Verdict.FN)
        )
        return cls(
            result,
            iou_index,
            score,
            evidence,
            Side(
                detections,
                evidence.shapes.detections,
                verdict,
                types.detection_type,
                np.where(is_error, types.related, verdicts.truth),
                overlap,
            ),
            Side(
                truth,
                evidence.shapes.truth,
                object_verdict,
                types.object_type,
                partner,
                np.append(overlap, np.nan)[partner],
            ),
        )

    @classmethod
    def deployed(cls, result: Result, iou: float | None, score: float | None) -> Self:
        """Return them at a score, by default that of the best F1."""
        index = result.threshold_index(iou)
        return cls.of(
            result,
            index,
            Thresholds(result, index).overall.to_deploy if score is None else number("score", score),
        )

    @property
    def iou(self) -> float:
        return round(self.result.protocol.iou_thresholds[self.iou_index], 10)
