"""Whether a score can be read as the chance of being right."""

from dataclasses import dataclass
from typing import Any, Self

import numpy as np

from boxscore._util.arrays import Floats, Offsets
from boxscore.analysis.errors._calibration import fill_bins
from boxscore.engine.accumulation import Ranking
from boxscore.engine.result import defined
from boxscore.engine.verdicts import right_and_wrong


@dataclass(frozen=True, eq=False)
class Calibration:
    """A reliability table of all true and false positives, in bins of equal width."""

    edges: Floats
    """A bin includes its lower edge; the last includes 1 too."""
    count: Offsets
    mean_score: Floats
    """NaN for an empty bin, as is `precision`."""
    precision: Floats

    @classmethod
    def of(cls, ranking: Ranking, iou_index: int, bins: int) -> Self | None:
        """Return None if some score lies outside 0 to 1, and so is no probability."""
        hit, wrong = right_and_wrong(ranking, iou_index)
        edges, sums = np.arange(bins + 1) / bins, np.zeros((bins, 3))
        if not fill_bins(ranking.matches.score, hit.view(np.uint8), wrong.view(np.uint8), edges, sums):
            return None
        count, scores, hits = sums.T
        sizes = np.where(count, count, np.nan)
        return cls(edges, count.astype(np.int64), scores / sizes, hits / sizes)

    @property
    def gap(self) -> Floats:
        """Mean score minus precision: above 0 where the detector is overconfident."""
        return self.mean_score - self.precision

    @property
    def ece(self) -> float:
        """The expected calibration error: the mean size of the gap, with bins weighted by their counts."""
        return float(np.nansum(self.count * np.abs(self.gap)) / (self.count.sum() or np.nan))

    def to_json(self) -> dict[str, Any]:
        bins = [
            {
                "low": float(self.edges[index]),
                "high": float(self.edges[index + 1]),
                "count": count,
                "mean_score": defined(float(self.mean_score[index])),
                "precision": defined(float(self.precision[index])),
            }
            for index, count in enumerate(self.count.tolist())
        ]
        return {"ece": defined(self.ece), "bins": bins}
