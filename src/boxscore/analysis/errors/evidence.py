"""What the error analyses start from: the outcomes at one IoU threshold, and overlaps across classes."""

from dataclasses import dataclass, replace
from typing import Self

import numpy as np

from boxscore import geometry
from boxscore.data.arrays import Bools, Floats, Indices
from boxscore.data.ordering import Groups, grouped
from boxscore.data.pairing import Dataset
from boxscore.engine.matching import class_thresholds, match_with_partners
from boxscore.engine.result import Result
from boxscore.engine.screening import Objects, screen
from boxscore.engine.verdicts import right_and_wrong
from boxscore.geometry.base import Geometry
from boxscore.geometry.candidates import Candidates, find_candidates
from boxscore.protocols import Protocol


@dataclass(frozen=True, eq=False)
class Evidence:
    """Columns run over the rows of the dataset's detections or truth."""

    dataset: Dataset
    protocol: Protocol
    """The result's rules, with only this IoU threshold and the first area range."""
    hit: Bools
    wrong: Bools
    """The false positives."""
    objects: Objects
    wanted: Bools
    """The objects that have to be found."""
    finder: Indices
    """The detection that found each object, else -1."""
    shapes: Geometry
    by_image: Groups

    @classmethod
    def of(cls, result: Result, iou_index: int) -> Self:
        dataset, ranking, rules = result.tables, result.ranking, result.protocol
        protocol = replace(
            rules, iou_thresholds=(rules.iou_thresholds[iou_index],), area_ranges=rules.area_ranges[:1]
        )
        hit, wrong = right_and_wrong(ranking, iou_index)
        # Only hits take wanted objects, so matching them alone gives the same partners far sooner. But
        # how shapes other than boxes are read can rest on any row, such as a mask that sizes its image.
        only_boxes = protocol.iou_type == "bbox" and dataset.detections.boxes is not None
        rows = np.flatnonzero(hit) if only_boxes else np.arange(len(hit))
        screening = screen(replace(dataset, detections=dataset.detections.take(rows)), protocol)
        finder = np.full(len(dataset.truth), -1, np.int32)
        finder[match_with_partners(screening)[1][0, 0, hit[rows]]] = np.flatnonzero(hit)
        shapes = (
            geometry.prepare(dataset.truth, dataset.detections, protocol)
            if only_boxes
            else screening.geometry
        )
        return cls(
            dataset=dataset,
            protocol=protocol,
            hit=hit,
            wrong=wrong,
            objects=screening.objects,
            wanted=ranking.matches.object_counts[0],
            finder=finder,
            shapes=shapes,
            by_image=grouped(dataset.detections.image, len(dataset.images)),
        )

    @property
    def class_thresholds(self) -> Floats:
        """(classes, 1)"""
        return class_thresholds(self.protocol, self.dataset.classes.all_names())

    @property
    def needed(self) -> Floats:
        """The lowest overlap that finds each object."""
        of_class: Floats = self.class_thresholds[self.dataset.truth.label, 0]
        return np.minimum(of_class, self.objects.highest_threshold)

    def found(self, score: float) -> Bools:
        """Flag the objects that are found with at least this score."""
        found = self.finder >= 0
        found[found] = self.dataset.detections.score[self.finder[found]] >= score
        return found

    def overlaps(self, detections: Bools, objects: Bools, floor: float) -> Candidates:
        """Find the pairs of any classes among the flagged rows. Detections are not ordered by score."""
        truth = self.dataset.truth
        return find_candidates(
            self.dataset,
            self.shapes,
            self.protocol,
            detections=self.by_image,
            truths=grouped(truth.image, len(truth.images), np.flatnonzero(objects).astype(np.int32)),
            skipped=~detections,
            regions=self.objects.region,
            floor=floor,
            across_classes=True,
        )
