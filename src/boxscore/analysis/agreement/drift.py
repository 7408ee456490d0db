"""How far partners differ, in their places and their scores."""

from dataclasses import dataclass
from typing import Any, Self

import numpy as np

from boxscore._util.arrays import Floats
from boxscore.analysis.agreement.partners import Partners
from boxscore.engine.result import defined

TIGHT_IOU = 0.9


@dataclass(frozen=True)
class Drift:
    """Over the matched pairs, and those of one class that overlap too little. NaN means undefined."""

    pairs: int
    median_iou: float
    loose: float
    """The share of the pairs whose IoU is below 0.9."""
    shift: float
    """The median distance between the centres, as a share of the side of A's box."""
    size_ratio: float
    """The median of B's side over A's. A side is the root of the area."""
    score_change: float
    """The mean of B's score minus A's."""
    score_distance: float
    """The mean of the same without its sign."""
    largest_score_distance: float

    @classmethod
    def of(cls, partners: Partners) -> Self:
        a, b = partners.a, partners.b
        b_rows, a_rows, overlap = map(
            np.append, vars(partners.matched).values(), vars(partners.moved).values()
        )
        if not len(overlap):
            return cls(0, *[np.nan] * 7)
        (a_centre, a_side), (b_centre, b_side) = (
            _placed(a.outlines.upright(a.table, a_rows)),
            _placed(b.outlines.upright(b.table, b_rows)),
        )
        # Sorted, so that no sum depends on the order of the rows.
        change = (
            np.array([np.nan])
            if a.scores is None or b.scores is None
            else np.sort(b.scores[b_rows] - a.scores[a_rows])
        )
        numbers = (
            np.median(overlap),
            np.mean(overlap < TIGHT_IOU),
            np.median(np.hypot(*(b_centre - a_centre).T) / a_side),
            np.median(b_side / a_side),
            change.mean(),
            abs(change).mean(),
            abs(change).max(),
        )
        return cls(len(overlap), *map(float, numbers))

    def to_json(self) -> dict[str, Any]:
        return {name: defined(value) for name, value in vars(self).items()}


def _placed(corners: Floats) -> tuple[Floats, Floats]:
    area = (corners[:, 2] - corners[:, 0]) * (corners[:, 3] - corners[:, 1])
    return (corners[:, :2] + corners[:, 2:]) / 2, np.sqrt(np.maximum(area, 1e-18))
