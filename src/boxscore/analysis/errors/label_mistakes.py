"""Where the truth, and not the detector, may be what is wrong."""

from dataclasses import dataclass
from typing import Literal, Self

import numpy as np

from boxscore._util.arrays import Rows
from boxscore.analysis.errors.evidence import Evidence
from boxscore.analysis.errors.types import ErrorType, ErrorTypes
from boxscore.tables.dataset import Dataset

Kind = Literal["wrong-class", "misplaced", "unlabelled"]
_KINDS: dict[int, Kind] = {
    ErrorType.Cls: "wrong-class",
    ErrorType.Loc: "misplaced",
    ErrorType.Bkg: "unlabelled",
}


@dataclass(frozen=True)
class LabelMistake:
    kind: Kind
    image: str
    score: float
    detected: str
    """The detection's class."""
    labelled: str | None
    """The object's class; None where there is no object."""
    detection: str
    """Where the detection stands in its source."""
    object: str | None


@dataclass(frozen=True, eq=False)
class LabelMistakes:
    """Errors that the detector is as sure of as of its median true positive."""

    dataset: Dataset
    types: ErrorTypes
    least_score: float
    """NaN without true positives: such a detector is no witness against the labels."""
    rows: Rows
    """The detections, by falling score."""

    @classmethod
    def of(cls, evidence: Evidence, types: ErrorTypes) -> Self:
        scores = evidence.dataset.detections.score
        # Halved, since the median adds two scores, which may be near the largest number.
        least_score = 2 * float(np.median(scores[evidence.hit] / 2)) if evidence.hit.any() else np.nan
        suspect = types.detection_type == ErrorType.Bkg.value
        # An object that another detection found as labelled is not in doubt.
        suspect[types.claimant[types.claimant >= 0]] = True
        rows = np.flatnonzero(suspect & evidence.wrong & (scores >= least_score))
        return cls(evidence.dataset, types, least_score, rows[np.argsort(-scores[rows], kind="stable")])

    def __len__(self) -> int:
        return len(self.rows)

    def likeliest(self, limit: int = 10) -> list[LabelMistake]:
        return [self._described(row) for row in self.rows[:limit].tolist()]

    def _described(self, row: int) -> LabelMistake:
        truth, detections, related = self.dataset.truth, self.dataset.detections, int(self.types.related[row])
        return LabelMistake(
            kind=_KINDS[int(self.types.detection_type[row])],
            image=truth.images.name(detections.image[row]),
            score=float(detections.score[row]),
            detected=truth.classes.name(detections.label[row]),
            labelled=truth.classes.name(truth.label[related]) if related >= 0 else None,
            detection=detections.where(row),
            object=truth.where(related) if related >= 0 else None,
        )
