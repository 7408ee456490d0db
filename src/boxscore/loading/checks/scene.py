"""`Scene`: a whole set's digest, with where its best detections lie."""

from collections.abc import Callable, Mapping
from dataclasses import dataclass, field
from functools import cached_property

import numpy as np

from boxscore._util.arrays import Bools, Floats, Indices, Offsets, Rows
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


@dataclass(frozen=True, eq=False, kw_only=True)
class Reading:
    """How the two sides were read and paired, which is what a mend would change."""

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


@dataclass(frozen=True, eq=False)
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
        return self.digest.objects.take(grouped(self.digest.objects.image, len(self.images)).rows)

    @cached_property
    def object_starts(self) -> Offsets:
        return np.searchsorted(self.objects.image, np.arange(len(self.images) + 1, dtype=np.int32))

    @cached_property
    def object_counts(self) -> Offsets:
        return np.diff(self.object_starts)

    @cached_property
    def best(self) -> BestDetections:
        """In the order of their images, however those were cut into parts, and then by falling score."""
        best = self.digest.best
        return (
            best
            if (best.image[1:] >= best.image[:-1]).all()
            else best.take(grouped(best.image, len(self.images)).rows)
        )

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

    @cached_property
    def as_read(self) -> tuple[Floats, Indices]:
        return self.overlaps(self.best.boxes, self.best.image, self.best.label)

    @cached_property
    def hits(self) -> Bools:
        return (self.as_read[0] >= HIT) | self.best.matched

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
        """The detections that an image is judged by: its confident ones, or else its best."""
        is_first = self.counted & (np.diff(self.best.image, prepend=np.int32(-1)) != 0)
        lacks_any: Bools = (self.per_image(self.confident) == 0).take(self.best.image)
        witnesses: Bools = self.confident | (is_first & lacks_any)
        return witnesses

    def per_image(self, flags: Bools) -> Offsets:
        """Count the flagged ones among each image's best detections."""
        return np.bincount(self.best.image.compress(flags), minlength=len(self.images))

    def objects_in(self, images: Rows) -> tuple[Rows, Rows]:
        """Return the rows of these images' objects, and for each its position in `images`."""
        counts = self.object_counts[images]
        owner = np.repeat(np.arange(len(images)), counts)
        return np.arange(len(owner)) + (self.object_starts[images] - np.cumsum(counts) + counts)[owner], owner
