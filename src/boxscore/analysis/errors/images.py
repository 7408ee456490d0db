"""Which images go worst."""

from dataclasses import dataclass
from typing import Any, Self

import numpy as np

from boxscore.analysis.errors.evidence import Evidence
from boxscore.data.arrays import Bools, Offsets, Rows
from boxscore.data.catalogues import Images
from boxscore.data.tables import Table


@dataclass(frozen=True, eq=False)
class ImageErrors:
    """Each image's counts at one score threshold, in the order of `images`."""

    images: Images
    tp: Offsets
    fp: Offsets
    fn: Offsets

    @classmethod
    def of(cls, evidence: Evidence, score: float) -> Self:
        dataset, found = evidence.dataset, evidence.found(score)

        def count(table: Table, rows: Bools) -> Offsets:
            return np.bincount(table.image[rows], minlength=len(dataset.images))

        return cls(
            dataset.images,
            tp=count(dataset.truth, found),
            fp=count(dataset.detections, evidence.wrong & (dataset.detections.score >= score)),
            fn=count(dataset.truth, evidence.wanted & ~found),
        )

    @property
    def order(self) -> Rows:
        """All images, the one with the most FP + FN first. Among equals, the one with the fewest TP."""
        return np.lexsort((self.tp, -(self.fp + self.fn)))

    def worst(self, limit: int = 10) -> list[dict[str, Any]]:
        """Return the name, id, TP, FP and FN of the worst images. Faultless ones are never listed."""
        return [
            {"name": self.images.name(image), "id": self.images.keys[image]}
            | {name: int(getattr(self, name)[image]) for name in ("tp", "fp", "fn")}
            for image in self.order[:limit].tolist()
            if self.fp[image] or self.fn[image]
        ]
