"""`Scene`: a whole set's digest, with where its best detections lie."""

from collections.abc import Callable, Mapping
from dataclasses import KW_ONLY, field
from functools import cached_property
from typing import TypeVar

import numpy as np

from boxscore._util.arrays import Bools, Floats, Indices, Offsets, Rows, offsets_of
from boxscore._util.frozen import frozen
from boxscore._util.ordering import grouped
from boxscore.loading.checks import _digest
from boxscore.loading.checks.digest import BestDetections, Digest, Shapes
from boxscore.protocols.rules import Protocol
from boxscore.tables.catalogues import Classes, Images, Key
from boxscore.tables.source import Source

HIT = 0.5
"""The IoU at which a box lies on an object."""
TIGHT = 0.7
_FEWEST_CONFIDENT = 50

AnyShapes = TypeVar("AnyShapes", bound=Shapes)


@frozen
class Reading:
    """How the two sides were read and paired, which is what a mend would change."""

    _: KW_ONLY
    truth: Source
    detections: Source
    normalised: bool = False
    """Whether the boxes are fractions of their images."""
    detected_classes: Classes | None = None
    """The detections' own catalogue, where it is not the shared one."""
    paired_keys: list[Key | None] = field(default_factory=list)
    """For each of those, its key in the shared catalogue."""
    class_table: Mapping[Key, Key] = field(default_factory=dict)
    """The pairs of classes that the user gave."""
    other_pairing: Callable[[Images], tuple[str, Indices] | None] = lambda images: None
    """Gives another way to pair images, and where each image's detections would then belong."""
    where: Callable[[int], str] | None = None
    """Describes the place of a detection in its source."""
    ranked: bool = True
    """Whether scores rank the detections against a truth, or the two sides are only to agree."""


@frozen
class Scene:
    digest: Digest
    images: Images
    classes: Classes
    class_counts: Offsets
    """All the detections of each class."""
    protocol: Protocol
    reading: Reading

    @cached_property
    def objects(self) -> Shapes:
        """In the order of their images."""
        return self._by_image(self.digest.objects)

    def _by_image(self, shapes: AnyShapes) -> AnyShapes:
        is_in_order = (shapes.image[1:] >= shapes.image[:-1]).all()
        return shapes if is_in_order else shapes.take(grouped(shapes.image, len(self.images)).rows)

    @cached_property
    def object_starts(self) -> Offsets:
        return offsets_of(np.bincount(self.objects.image, minlength=len(self.images)))

    @cached_property
    def object_counts(self) -> Offsets:
        return np.diff(self.object_starts)

    @cached_property
    def best(self) -> BestDetections:
        """In the order of their images, however those were cut into parts, and then by falling score."""
        return self._by_image(self.digest.best)

    @cached_property
    def sizes(self) -> Floats:
        """Each image's width and height. Where unknown, the reach of all objects is the best guess."""
        if self.reading.normalised:
            return np.ones((len(self.images), 2))
        sizes = self.images.known_sizes()
        if (sizes > 0).all():
            return sizes
        return np.where(sizes > 0, sizes, self.objects.boxes[:, 2:].max(axis=0, initial=1))

    def overlaps(
        self, boxes: Floats, image: Indices, label: Indices, objects: Floats | None = None
    ) -> tuple[Floats, Indices]:
        """Return each box's best IoU with an object of any class in its image, and that object."""
        objects = self.objects.boxes if objects is None else objects
        boxes = np.ascontiguousarray(boxes)
        return _digest.best_overlaps(
            boxes, image, label, objects, self.object_starts, self.objects.label, HIT
        )

    def overlaps_of(self, rows: Rows) -> tuple[Floats, Indices]:
        best = self.best
        return self.overlaps(best.boxes.take(rows, axis=0), best.image.take(rows), best.label.take(rows))

    @cached_property
    def as_read(self) -> tuple[Floats, Indices]:
        """The `overlaps` of all the best detections. Sound input is cleared without them."""
        return self.overlaps(self.best.boxes, self.best.image, self.best.label)

    @cached_property
    def unmatched(self) -> tuple[Rows, Floats, Indices]:
        """The witnesses that found no object of their class, and their `overlaps`."""
        rows = np.flatnonzero(self.witnesses & ~self.best.matched)
        return rows, *self.overlaps_of(rows)

    def missing(self, overlap: float) -> Bools:
        """Flag the witnesses that overlap no object, of any class, by this much."""
        rows, overlaps, _ = self.unmatched
        flags = np.zeros(len(self.best), np.bool_)
        flags[rows[overlaps < overlap]] = True
        return flags

    @cached_property
    def misses(self) -> Bools:
        return self.missing(HIT)

    @cached_property
    def is_sure(self) -> Bools:
        """The better half of the best detections, by score."""
        scores = self.best.score
        below = max(min(len(scores) // 2, len(scores) - _FEWEST_CONFIDENT), 0)
        sure: Bools = scores >= np.partition(scores, below)[below]
        return sure

    @cached_property
    def counted(self) -> Bools:
        """The detections that play a part in the score; all if few do, as their classes may be wrong."""
        counted = ~self.best.set_aside
        return counted if 4 * np.count_nonzero(counted) >= len(counted) else np.ones_like(counted)

    @cached_property
    def confident(self) -> Bools:
        return self.is_sure & self.counted

    @cached_property
    def witnesses(self) -> Bools:
        """The detections that an image is judged by: its confident ones, and its best."""
        is_first = self.counted & (np.diff(self.best.image, prepend=np.int32(-1)) != 0)
        witnesses: Bools = self.confident | is_first
        return witnesses

    def per_image(self, flags: Bools) -> Offsets:
        """Count the flagged ones among each image's best detections."""
        return np.bincount(self.best.image.compress(flags), minlength=len(self.images))

    def objects_in(self, images: Rows) -> tuple[Rows, Rows]:
        """Return the rows of these images' objects, and for each its position in `images`."""
        counts = self.object_counts[images]
        owner = np.repeat(np.arange(len(images)), counts)
        return np.arange(len(owner)) + (self.object_starts[images] - np.cumsum(counts) + counts)[owner], owner
