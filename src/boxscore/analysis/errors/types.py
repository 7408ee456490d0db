"""The six error types of TIDE (Bolya et al., ECCV 2020)."""

from dataclasses import dataclass
from enum import IntEnum
from typing import Self

import numpy as np
from numpy.typing import NDArray

from boxscore._util.arrays import Floats, Indices, Offsets, cell_numbers
from boxscore.analysis.errors import _types
from boxscore.analysis.errors.evidence import Evidence

NO_ERROR = -1


class ErrorType(IntEnum):
    """In TIDE's order, under TIDE's names."""

    Cls = 0
    Loc = 1
    Both = 2
    Dupe = 3
    Bkg = 4
    Miss = 5


@dataclass(frozen=True, eq=False)
class ErrorTypes:
    """Each row of `result.tables`, sorted into error types. All scores take part."""

    detection_type: NDArray[np.int8]
    """An `ErrorType` for each false positive, else `NO_ERROR`."""
    related: Indices
    """The object that a detection found, or that its error is about, else -1."""
    overlap: Floats
    """An error's overlap with that object, else NaN."""
    object_type: NDArray[np.int8]
    """For an object that was not found: `Cls` or `Loc` if such an error points to it, else `Miss`."""
    claimant: Indices
    """The top-scoring `Cls` or `Loc` error that points to an object that was not found, else -1."""
    class_counts: Offsets
    """(types, classes), by the detection's class; for `Miss` by the object's."""

    @classmethod
    def of(cls, evidence: Evidence, background_iou: float) -> Self:
        truth, detections = evidence.dataset.truth, evidence.dataset.detections
        types, related, overlap = _sort_false_positives(evidence, background_iou)
        found = np.flatnonzero(evidence.finder >= 0)
        related[evidence.finder[found]] = found

        unfound = evidence.wanted & (evidence.finder < 0)
        claims = np.flatnonzero((types == ErrorType.Cls.value) | (types == ErrorType.Loc.value))
        claims = claims[unfound[related[claims]]]
        claims = claims[np.argsort(-detections.score[claims], kind="stable")]
        claimed, first = np.unique(related[claims], return_index=True)
        claimant = np.full(len(truth), -1, np.int32)
        claimant[claimed] = claims[first]
        # A class that the truth does not label is an error only as what an object was taken for.
        unjudged = evidence.unjudged.copy()
        unjudged[claims[first]] = False
        types[unjudged], related[unjudged], overlap[unjudged] = NO_ERROR, -1, np.nan
        object_type = np.where(unfound, np.int8(ErrorType.Miss), np.int8(NO_ERROR))
        object_type[claimed] = types[claims[first]]

        classes = len(truth.classes)
        # Shifted by one, so that what is no error falls into a first row that is then dropped.
        cells = cell_numbers(types + 1, detections.label, classes)
        counts = np.bincount(cells, minlength=(len(ErrorType) + 1) * classes)[classes:]
        counts = counts.reshape(len(ErrorType), classes)
        counts[ErrorType.Miss] = np.bincount(
            truth.label[object_type == ErrorType.Miss.value], minlength=classes
        )
        return cls(types, related, overlap, object_type, claimant, counts)

    @property
    def counts(self) -> dict[str, int]:
        return {kind.name: int(self.class_counts[kind].sum()) for kind in ErrorType}


def _sort_false_positives(evidence: Evidence, background: float) -> tuple[NDArray[np.int8], Indices, Floats]:
    truth, detections, needed = evidence.dataset.truth, evidence.dataset.detections, evidence.needed
    floor = min(background, needed.min(initial=1))
    pairs = evidence.overlaps(evidence.wrong | evidence.unjudged, evidence.wanted, floor, across_classes=True)
    types = np.where(evidence.wrong, np.int8(ErrorType.Bkg), np.int8(NO_ERROR))
    related, overlap = np.full(len(types), -1, np.int32), np.full(len(types), np.nan)
    _types.sort_errors(
        pairs.detection,
        pairs.truth,
        pairs.overlap,
        detections.label,
        truth.label,
        needed,
        background,
        types.view(np.uint8),
        related,
        overlap,
    )
    return types, related, overlap
