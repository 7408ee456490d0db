"""What the error analyses start from: the outcomes at one IoU threshold, and overlaps across classes."""

from collections.abc import Sequence
from dataclasses import dataclass
from functools import cached_property
from typing import Self

import numpy as np

from boxscore import geometry
from boxscore._util.arrays import Bools, Floats, Indices
from boxscore._util.ordering import Groups, grouped, ranked
from boxscore.engine.matching import class_thresholds, match_candidates
from boxscore.engine.outcomes import unpack
from boxscore.engine.result import Result
from boxscore.engine.setup import ObjectRoles, Role, Status, roles_of
from boxscore.engine.verdicts import at_one_threshold, right_and_wrong
from boxscore.geometry.base import Geometry
from boxscore.geometry.candidates import Candidates, find_candidates
from boxscore.protocols.rules import Protocol
from boxscore.tables.dataset import Dataset


@dataclass(frozen=True, eq=False)
class Evidence:
    """Columns over the rows of the dataset's detections or truth. Costly ones are made when first read."""

    dataset: Dataset
    protocol: Protocol
    """The result's rules, with only this IoU threshold and the first area range."""
    hit: Bools
    wrong: Bools
    """The false positives."""
    unjudged: Bools
    """The detections of classes that the truth does not label. One can still be taken for an object."""
    wanted: Bools
    """The objects that have to be found."""

    @classmethod
    def of(cls, result: Result, iou_index: int, score: float | None = None) -> Self:
        """With `score`, the detections below it are as if they were not there."""
        ranking, protocol = result.ranking, at_one_threshold(result.protocol, iou_index)
        hit, wrong = right_and_wrong(ranking, iou_index)
        unjudged = ranking.matches.status == Status.UNLABELLED.value
        if score is not None:
            kept = ranking.matches.score >= score
            hit, wrong, unjudged = hit & kept, wrong & kept, unjudged & kept
        return cls(result.tables, protocol, hit, wrong, unjudged, ranking.matches.object_counts[0])

    @cached_property
    def finder(self) -> Indices:
        """The detection that found each object, else -1."""
        # Only hits take wanted objects, so matching those alone gives the same partners far sooner.
        return self.finders([self.hit], self._thresholds).ravel()

    def finders(self, hits: Sequence[Bools], thresholds: Floats) -> Indices:
        """Return (thresholds, objects) of `finder`, given the hits at each of (classes, thresholds)."""
        floor = min(thresholds.min(initial=1), self.objects.highest_threshold.min(initial=1))
        pairs = self.overlaps(np.any(hits, axis=0), self.wanted, floor, across_classes=False)
        finders = np.full((len(hits), len(self.wanted)), -1, np.int32)
        for place, (hit, finder) in enumerate(zip(hits, finders, strict=True)):
            rows, found = self._matched(pairs, hit.take(pairs.detection), self.wanted, thresholds[:, [place]])
            finder[found] = rows
        return finders

    @cached_property
    def needed(self) -> Floats:
        """The lowest overlap that finds each object."""
        of_class: Floats = self._thresholds[:, 0].take(self.dataset.truth.label)
        return np.minimum(of_class, self.objects.highest_threshold)

    def mix_ups(self, kept: Bools) -> tuple[Indices, Indices]:
        """Match the kept detections that found nothing to other classes' objects that no kept hit found."""
        if len(self.dataset.classes) == 1:
            return np.empty(0, np.int32), np.empty(0, np.int32)
        unfound = self.wanted & ~np.append(kept, False).take(self.finder)
        takers = (self.wrong | self.unjudged) & kept
        pairs = self.overlaps(takers, unfound, self.needed.min(initial=1), across_classes=True)
        truth, detections = self.dataset.truth, self.dataset.detections
        differ = detections.label.take(pairs.detection) != truth.label.take(pairs.truth)
        return self._matched(pairs, differ, unfound, self._thresholds)

    def overlaps(
        self, detections: Bools, objects: Bools, floor: float, *, across_classes: bool
    ) -> Candidates:
        """Find the pairs among the flagged rows."""
        truth = self.dataset.truth
        if self.protocol.crowds_are_missed:  # They are wanted, yet no detection could have found one.
            objects = objects & (self.objects.role != Role.ABSORBS_ANY.value)
        return find_candidates(
            self.dataset,
            self.shapes,
            self.protocol,
            detections=self._by_image,
            truths=grouped(truth.image, len(truth.images), np.flatnonzero(objects).astype(np.int32)),
            skipped=~detections,
            regions=self.objects.region,
            floor=floor,
            across_classes=across_classes,
        )

    def _matched(
        self, pairs: Candidates, chosen: Bools, objects: Bools, thresholds: Floats
    ) -> tuple[Indices, Indices]:
        """Match by the chosen pairs alone. Return the rows of the partners."""
        rows, truths, overlaps = pairs.detection[chosen], pairs.truth[chosen], pairs.overlap[chosen]
        # The matcher's work grows with the number of detections, so it gets only those that have a pair.
        is_first = np.diff(rows, prepend=np.int32(-1)) != 0
        paired = rows.compress(is_first)
        outcomes, winners = np.zeros((1, 1, len(paired)), np.uint32), np.empty((1, 1, len(paired)), np.int32)
        match_candidates(
            Candidates(np.cumsum(is_first, dtype=np.int32) - 1, truths, overlaps),
            self.protocol,
            outcomes,
            thresholds=thresholds,
            objects=self.objects,
            object_label=self.dataset.truth.label,
            object_counts=objects[None],
            winners=winners,
        )
        hit = unpack(outcomes, 0, 0)[0]
        return paired.compress(hit), truths.take(winners.compress(hit))

    @cached_property
    def _thresholds(self) -> Floats:
        return class_thresholds(self.protocol, self.dataset.classes.all_names())

    @cached_property
    def shapes(self) -> Geometry:
        return geometry.prepare(self.dataset.truth, self.dataset.detections, self.protocol)

    @cached_property
    def objects(self) -> ObjectRoles:
        return roles_of(self.dataset.truth, self.shapes, self.protocol)

    @cached_property
    def _by_image(self) -> Groups:
        detections = self.dataset.detections
        return ranked(detections.image, len(self.dataset.images), detections.score)
