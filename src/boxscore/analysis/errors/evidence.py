"""What the error analyses start from: the outcomes at one IoU threshold, and overlaps across classes."""

from dataclasses import dataclass, replace
from functools import cached_property
from typing import Self

import numpy as np

from boxscore import geometry
from boxscore.data.arrays import Bools, Floats, Indices
from boxscore.data.ordering import Groups, grouped
from boxscore.data.pairing import Dataset
from boxscore.engine.matching import class_thresholds, match_with_partners
from boxscore.engine.result import Result
from boxscore.engine.screening import Objects, Screening, Status, screen
from boxscore.engine.verdicts import right_and_wrong
from boxscore.geometry.base import Geometry
from boxscore.geometry.candidates import Candidates, find_candidates
from boxscore.protocols import Protocol


@dataclass(frozen=True, eq=False)
class Evidence:
    """Columns over the rows of the dataset's detections or truth. Costly ones are made when first read."""

    dataset: Dataset
    protocol: Protocol
    """The result's rules, with only this IoU threshold and the first area range."""
    hit: Bools
    wrong: Bools
    """The false positives."""
    wanted: Bools
    """The objects that have to be found."""

    @classmethod
    def of(cls, result: Result, iou_index: int) -> Self:
        ranking, rules = result.ranking, result.protocol
        protocol = replace(
            rules, iou_thresholds=(rules.iou_thresholds[iou_index],), area_ranges=rules.area_ranges[:1]
        )
        hit, wrong = right_and_wrong(ranking, iou_index)
        return cls(result.tables, protocol, hit, wrong, ranking.matches.object_counts[0])

    @property
    def objects(self) -> Objects:
        return self._hits.objects

    @cached_property
    def finder(self) -> Indices:
        """The detection that found each object, else -1."""
        partners = match_with_partners(self._hits)[1][0, 0]
        finder = np.full(len(self.wanted), -1, np.int32)
        finder[partners[partners >= 0]] = np.flatnonzero(self.hit)
        return finder

    @cached_property
    def class_thresholds(self) -> Floats:
        """(classes, 1)"""
        return class_thresholds(self.protocol, self.dataset.classes.all_names())

    @cached_property
    def needed(self) -> Floats:
        """The lowest overlap that finds each object."""
        of_class: Floats = self.class_thresholds[:, 0].take(self.dataset.truth.label)
        return np.minimum(of_class, self.objects.highest_threshold)

    def overlaps(self, detections: Bools, objects: Bools, floor: float) -> Candidates:
        """Find the pairs of any classes among the flagged rows. Detections are not ordered by score."""
        truth = self.dataset.truth
        return find_candidates(
            self.dataset,
            self._shapes,
            self.protocol,
            detections=self._by_image,
            truths=grouped(truth.image, len(truth.images), np.flatnonzero(objects).astype(np.int32)),
            skipped=~detections,
            regions=self.objects.region,
            floor=floor,
            across_classes=True,
        )

    @property
    def _only_boxes(self) -> bool:
        """How other shapes are read can rest on any row, such as a mask that sizes its image."""
        return self.protocol.iou_type == "bbox" and self.dataset.detections.boxes is not None

    @cached_property
    def _hits(self) -> Screening:
        """Only hits take wanted objects, so matching them alone gives the same partners far sooner."""
        if self._only_boxes:
            hits = self.dataset.detections.take(np.flatnonzero(self.hit))
            return screen(replace(self.dataset, detections=hits), self.protocol)
        whole = screen(self.dataset, self.protocol)
        return replace(whole, status=np.where(self.hit, whole.status, np.uint8(Status.FILTERED)))

    @cached_property
    def _shapes(self) -> Geometry:
        if self._only_boxes:
            return geometry.prepare(self.dataset.truth, self.dataset.detections, self.protocol)
        return self._hits.geometry

    @cached_property
    def _by_image(self) -> Groups:
        return grouped(self.dataset.detections.image, len(self.dataset.images))
