"""What a protocol makes of each object and detection before any overlap is measured."""

from enum import IntEnum
from functools import cache

import numpy as np
from numpy.typing import NDArray

from boxscore import geometry
from boxscore._util.arrays import Bools, Floats, Indices, cell_numbers, uninitialised
from boxscore._util.frozen import frozen
from boxscore._util.ordering import Groups, grouped, ranked
from boxscore._util.threads import in_parallel, run_both, spans
from boxscore.engine import _setup as _setup
from boxscore.geometry.base import Geometry, Outlines
from boxscore.geometry.candidates import Candidates, find_candidates
from boxscore.protocols.rules import Protocol
from boxscore.tables.catalogues import ImageLabels, Presence
from boxscore.tables.dataset import Dataset
from boxscore.tables.objects import Table, Truth

NO_CAP = 2**31 - 1


class Role(IntEnum):
    """What an object does to the detections that reach it."""

    ORDINARY = 0
    ABSORBS_ONE = 1
    ABSORBS_ANY = 2
    GROUP = 3
    """Counts as one object: the first detection is a hit and the rest are absorbed."""
    ABSENT = 4


class Status(IntEnum):
    """Whether a detection takes part."""

    COUNTED = 0
    EXCUSED = 1
    """Ignored unless it is a hit."""
    CAPPED = 2
    FILTERED = 3
    UNLABELLED = 4
    """Of a class that the truth does not label, so neither right nor wrong."""


@frozen
class ObjectRoles:
    role: NDArray[np.uint8]
    area: Floats
    """NaN where boxes are normalised; such an object lies in every area range."""
    region: Bools
    """Whether the object is measured by how much of a detection it covers."""
    highest_threshold: Floats


@frozen
class MatchSetup:
    dataset: Dataset
    protocol: Protocol
    geometry: Geometry
    objects: ObjectRoles
    by_image: Groups
    """Each image's detections by falling score."""
    rank: Indices
    """Each detection's place in its image and class, from 0."""
    status: NDArray[np.uint8]

    def detection_areas(self, rows: slice = slice(None)) -> Floats:
        """Return the areas that place detections in the area ranges. They are not kept, to spare memory."""
        return _areas(self.dataset.detections, self.geometry.detections, rows)

    def candidates(self, floor: float, *, across_classes: bool = False) -> Candidates:
        """Find the pairs, among all that take part, whose overlap is at least `floor`."""
        present = np.flatnonzero(self.objects.role != Role.ABSENT.value).astype(np.int32)
        return find_candidates(
            self.dataset,
            self.geometry,
            self.protocol,
            detections=self.by_image,
            truths=grouped(self.dataset.truth.image, len(self.dataset.images), present),
            skipped=self.status >= Status.CAPPED.value,
            regions=self.objects.region,
            floor=floor,
            across_classes=across_classes,
        )

    def pairs(self, objects: Bools, idle: Bools, floor: float, *, as_regions: bool = False) -> Candidates:
        """Find the candidates among some objects, without the `idle` detections."""
        return find_candidates(
            self.dataset,
            self.geometry,
            self.protocol,
            detections=self.by_image,
            truths=grouped(
                self.dataset.truth.image, len(self.dataset.images), np.flatnonzero(objects).astype(np.int32)
            ),
            skipped=idle | (self.status >= Status.CAPPED.value),
            regions=objects if as_regions else self.objects.region,
            floor=floor,
            by_preference=not as_regions,
        )

    def within_regions(self, floor: float) -> Candidates | None:
        """Find how much of each detection lies in each ignore region, whatever their classes."""
        truth, shapes = self.dataset.truth, self.geometry
        if truth.region is None or not truth.region.any():
            return None
        return find_candidates(
            self.dataset,
            # A region has no pose, and may have been drawn as a box among masks.
            shapes
            if shapes.measures(truth, truth.region)
            else Geometry(Outlines(truth.boxes or shapes.truth.bounds), shapes.detections),
            self.protocol,
            detections=self.by_image,
            truths=grouped(truth.image, len(truth.images), np.flatnonzero(truth.region).astype(np.int32)),
            skipped=self.status >= Status.CAPPED.value,
            regions=truth.region,
            floor=floor,
            across_classes=True,
        )


def set_up_matching(dataset: Dataset, protocol: Protocol) -> MatchSetup:
    """Give each object its role, and each detection its rank and status."""
    truth, detections = dataset.truth, dataset.detections
    shapes = geometry.prepare(truth, detections, protocol)
    by_image, objects = run_both(
        lambda: ranked(detections.image, len(dataset.images), detections.score),
        lambda: roles_of(truth, shapes, protocol),
        len(detections),
    )
    image_labels = _image_labels(truth, objects, protocol)
    labels_by_image = grouped(image_labels.image, len(dataset.images))
    rank, status = uninitialised(len(detections), np.int32), np.empty(len(detections), np.uint8)

    def walk(span: range) -> None:
        _setup.rank_and_admit(
            by_image.rows,
            by_image.starts_of(span),
            detections.label,
            len(dataset.classes),
            labels_by_image.rows,
            labels_by_image.starts_of(span),
            image_labels.label,
            image_labels.presence,
            _status_by_presence(protocol.verified_labels_only),
            image_cap=protocol.max_dets_per_image or NO_CAP,
            class_cap=max(protocol.max_dets, default=NO_CAP),
            capped=Status.CAPPED,
            ranks=rank,
            statuses=status,
        )

    in_parallel(walk, spans(by_image.starts))
    if protocol.drops_empty != "nothing":
        area = _areas(detections, shapes.detections)
        # Normalised boxes have no area in pixels. An empty mask that is sized by its box stays.
        status[np.where(np.isnan(area), shapes.detections.bounds.area, area) <= 0] = Status.FILTERED
    if dataset.classes.unlabelled:
        is_unlabelled = np.array(dataset.classes.unlabelled).take(detections.label)
        status[is_unlabelled & (status < Status.CAPPED.value)] = Status.UNLABELLED
    return MatchSetup(dataset, protocol, shapes, objects, by_image, rank, status)


def _areas(table: Table, outlines: Outlines, rows: slice = slice(None)) -> Floats:
    if outlines.bounds.normalised:
        measured = np.full(len(table.image[rows]), np.nan)
    else:
        measured = outlines.bounds[rows].area if outlines.area is None else outlines.area[rows]
    return (
        measured if table.area is None else np.where(np.isnan(table.area[rows]), measured, table.area[rows])
    )


def roles_of(truth: Truth, shapes: Geometry, protocol: Protocol) -> ObjectRoles:
    area = _areas(truth, shapes.truth)
    role = np.zeros(len(truth), np.uint8)
    crowd_roles = {"region": Role.ABSORBS_ANY, "difficult": Role.ABSORBS_ANY, "group": Role.GROUP}
    crowds = None if protocol.crowds == "ordinary" else truth.crowd
    for flags, flagged_role in (
        (shapes.unmeasurable, Role.ABSORBS_ONE),
        (truth.ignore if protocol.honours_ignore else None, Role.ABSORBS_ONE),
        (truth.difficult if protocol.honours_difficult else None, Role.ABSORBS_ANY),
        (crowds, crowd_roles.get(protocol.crowds, Role.ABSENT)),
        (area <= 0 if protocol.drops_empty == "both" else None, Role.ABSENT),
        (_blacklisted(truth), Role.ABSENT),
        (truth.region, Role.ABSENT),
    ):
        if flags is not None:
            role[flags] = flagged_role

    has_regions = truth.crowd is not None and protocol.crowds in ("region", "group")
    region = np.asarray(truth.crowd) if has_regions else np.zeros(len(truth), np.bool_)
    highest_threshold = np.full(len(truth), np.inf)
    if margin := protocol.small_object_margin:
        extra = float(protocol.pixels == "inclusive")
        width, height = shapes.truth.bounds.width + extra, shapes.truth.bounds.height + extra
        highest_threshold = width * height / ((width + margin) * (height + margin))
    return ObjectRoles(role, area, region, highest_threshold)


def _blacklisted(truth: Truth) -> Bools | None:
    if (
        truth.image_labels is None
        or not (listed := truth.image_labels.presence == Presence.BLACKLISTED).any()
    ):
        return None
    classes = len(truth.classes)
    return np.isin(
        cell_numbers(truth.image, truth.label, classes),
        cell_numbers(truth.image_labels.image, truth.image_labels.label, classes)[listed],
    )


def _image_labels(truth: Truth, objects: ObjectRoles, protocol: Protocol) -> ImageLabels:
    stated = truth.image_labels or ImageLabels(truth.image[:0], truth.label[:0], objects.role[:0])
    if not protocol.verified_labels_only:
        return stated
    present = objects.role != Role.ABSENT.value
    return ImageLabels(
        np.concatenate([stated.image, truth.image[present]]),
        np.concatenate([stated.label, truth.label[present]]),
        np.concatenate([stated.presence, np.full(present.sum(), Presence.PRESENT, np.uint8)]),
    )


@cache
def _status_by_presence(verified_labels_only: bool) -> NDArray[np.uint8]:
    return np.array([_status(known, verified_labels_only) for known in range(1 << len(Presence))], np.uint8)


def _status(presence_bits: int, verified_labels_only: bool) -> Status:
    known = {presence for presence in Presence if presence_bits >> presence & 1}
    if Presence.BLACKLISTED in known:
        return Status.FILTERED
    if not verified_labels_only:
        return Status.COUNTED
    if not known & {Presence.PRESENT, Presence.ABSENT}:
        return Status.FILTERED
    return Status.EXCUSED if Presence.NOT_EXHAUSTIVE in known else Status.COUNTED
