"""The confident detections and the objects of some images, evenly spread: what heuristics look at."""

from dataclasses import dataclass, replace
from functools import cached_property

import numpy as np

from boxscore import geometry
from boxscore._util.arrays import Floats, Rows
from boxscore._util.ordering import grouped
from boxscore.geometry.base import Geometry, Outlines
from boxscore.geometry.candidates import Candidates, find_candidates
from boxscore.loading.checks.chance import (
    ENOUGH_TO_REFUSE,
    ENOUGH_TO_WARN,
    FEWEST_TO_REFUSE,
    FEWEST_TO_WARN,
    LEAD,
    surprise,
)
from boxscore.protocols.benchmarks import COCO
from boxscore.protocols.rules import Protocol
from boxscore.tables.dataset import Dataset
from boxscore.tables.objects import Detections, Truth
from boxscore.tables.shapes import Boxes

HIT = 0.5
TIGHT = 0.8

_FEWEST_IMAGES = 16
_FEWEST_CONFIDENT = 16
_SCORES_LOOKED_AT = 4096
_MOST_PAIRS = 2_000_000
# A prime, since files often hold a round number of detections an image, best first.
_SCORE_STRIDE = 97
# Generous bounds on how often a box that has nothing to do with the objects is a hit, or a tight one.
LUCK = {HIT: 0.1, TIGHT: 0.01}
_CLEARLY_BETTER = 0.1
_LEAST_SHARE = 0.2


@dataclass(frozen=True, eq=False)
class Sample:
    dataset: Dataset
    """Its detections are in order of falling score."""
    protocol: Protocol
    confident: Detections
    """The same detections, and those that a crowded image leaves no time to compare."""

    @classmethod
    def of(cls, dataset: Dataset, protocol: Protocol, size: int) -> "Sample":
        """Take about `size` objects. The confident detections are the best, as many as there are objects."""
        truth, detections = dataset.truth, dataset.detections
        step = max(1, min(min(len(truth), len(detections)) // size, len(dataset.images) // _FEWEST_IMAGES))
        chosen = np.zeros(len(dataset.images), np.bool_)
        chosen[::step] = True
        rows = _best_rows(detections.score, max(len(truth), _FEWEST_CONFIDENT))
        rows = rows[chosen.take(detections.image.take(rows))]
        rows = rows[np.argsort(-detections.score[rows], kind="stable")]
        if truth.boxes is not None and detections.boxes is not None:  # Boxes are far quicker to compare.
            truth, protocol = replace(truth, masks=None), COCO
        objects = truth.take(np.flatnonzero(chosen.take(truth.image)))
        confident = detections.take(rows)
        return cls(
            replace(dataset, truth=objects, detections=_thinned(confident, objects)), protocol, confident
        )

    @cached_property
    def hits(self) -> Candidates:
        """The pairs that overlap by `HIT` or more, whatever their classes."""
        return self._hits(geometry.prepare(self.dataset.truth, self.dataset.detections, self.protocol))

    @cached_property
    def overlaps(self) -> Floats:
        """Each detection's best overlap with an object of any class, or 0 if that is no hit."""
        return self._best(self.hits)

    @property
    def share_of_hits(self) -> float:
        return int(np.count_nonzero(self.overlaps)) / max(len(self.overlaps), 1)

    def overlaps_with(self, truth: Boxes, detections: Boxes) -> Floats:
        """Return what `overlaps` would be with other boxes in the same rows."""
        return self._best(self._hits(Geometry(Outlines(truth), Outlines(detections))))

    def looks_right(self) -> bool:
        """Whether so many of the best detections fit an object closely that nothing can be misread."""
        best = self.overlaps[: max(len(self.overlaps) // 2, _FEWEST_CONFIDENT)]
        return bool(2 * (best >= TIGHT).sum() > len(best))

    def _hits(self, shapes: Geometry) -> Candidates:
        truth, detections, images = self.dataset.truth, self.dataset.detections, len(self.dataset.images)
        return find_candidates(
            self.dataset,
            shapes,
            self.protocol,
            detections=grouped(detections.image, images),
            truths=grouped(truth.image, images),
            skipped=np.zeros(len(detections), np.bool_),
            regions=np.zeros(len(truth), np.bool_),
            floor=HIT,
            across_classes=True,
        )

    def _best(self, hits: Candidates) -> Floats:
        best = np.zeros(len(self.dataset.detections))
        np.maximum.at(best, hits.detection, hits.overlap)
        return best


def _thinned(detections: Detections, truth: Truth) -> Detections:
    """Keep only the first rows of an image that has thousands of objects, since all pairs may overlap."""
    if len(detections) * len(truth) <= _MOST_PAIRS:
        return detections
    by_image = grouped(detections.image, len(truth.images))
    sizes, objects = np.diff(by_image.starts), truth.image_counts()
    place = np.arange(len(detections)) - np.repeat(by_image.starts[:-1], sizes)
    return detections.take(np.sort(by_image.rows[place * np.repeat(objects, sizes) < _MOST_PAIRS]))


def _best_rows(scores: Floats, count: int) -> Rows:
    """Return about `count` rows with the highest scores, and those that tie with them."""
    if len(scores) <= count:
        return np.arange(len(scores))
    some_scores = scores[::_SCORE_STRIDE] if len(scores) > 4 * _SCORES_LOOKED_AT else scores
    below = len(some_scores) * (len(scores) - count) // len(scores)
    return np.flatnonzero(scores >= np.partition(some_scores, below)[below])


@dataclass(frozen=True)
class Gain:
    """How another reading of the input changes the same detections' overlaps."""

    improved: int
    strong: bool
    evidence: str

    @classmethod
    def of(cls, before: Floats, after: Floats) -> "Gain | None":
        """Return the gain if many detections fit clearly better, few worse, and luck cannot explain it."""
        better = after > before + _CLEARLY_BETTER
        improved, worsened, count = (
            int(better.sum()),
            int((before > after + _CLEARLY_BETTER).sum()),
            len(after),
        )
        if improved < max(FEWEST_TO_WARN, _LEAST_SHARE * count, LEAD * worsened):
            return None
        odds = max(surprise(int((after[better] >= iou).sum()), count, luck) for iou, luck in LUCK.items())
        if odds < ENOUGH_TO_WARN:
            return None
        iou = max(LUCK, key=lambda iou: int((after >= iou).sum() - (before >= iou).sum()))
        evidence = (
            f"{(after >= iou).sum():,} of {count:,} confident detections then overlap an object by {iou:g} "
            f"or more, against {(before >= iou).sum():,} as read"
        )
        return cls(improved, odds >= ENOUGH_TO_REFUSE and improved >= FEWEST_TO_REFUSE, evidence)
