"""Which images go worst."""

from dataclasses import dataclass
from typing import Any, Self

import numpy as np

from boxscore._util.arrays import Bools, Indices, Offsets, Rows
from boxscore.engine.result import Result
from boxscore.engine.verdicts import right_and_wrong
from boxscore.tables.catalogues import Images


def image_tallies(result: Result, iou_index: int, score: float) -> tuple[Offsets, Offsets, Offsets]:
    """Return each image's TP, FP and FN."""
    matches = result.ranking.matches

    def count(image: Indices, rows: Bools) -> Offsets:
        return np.bincount(image.compress(rows), minlength=result.image_count)

    kept = matches.score >= score
    tp, fp = (count(matches.image, rows & kept) for rows in right_and_wrong(result.ranking, iou_index))
    return tp, fp, count(matches.object_image, matches.object_counts[0]) - tp


@dataclass(frozen=True, eq=False)
class ImageErrors:
    """Each image's counts at one score threshold, in the order of `images`."""

    images: Images
    tp: Offsets
    fp: Offsets
    fn: Offsets

    @classmethod
    def of(cls, result: Result, iou_index: int, score: float) -> Self:
        return cls(result.tables.images, *image_tallies(result, iou_index, score))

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
