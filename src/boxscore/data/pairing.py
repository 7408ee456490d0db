"""The pair stage: truth and detections on one numbering of images and classes."""

from collections.abc import Mapping
from dataclasses import dataclass, replace

import numpy as np

from boxscore.data import _lookup
from boxscore.data.arrays import Indices, uninitialised
from boxscore.data.catalogues import Classes, ImageFacts, Images, Key
from boxscore.data.class_links import link_classes
from boxscore.data.image_links import link_images
from boxscore.data.links import Link
from boxscore.data.naming import UNKNOWN, ImagesBy
from boxscore.data.scaling import in_common_units
from boxscore.data.tables import AnyTable, Detections, Truth


@dataclass(frozen=True, eq=False)
class Dataset:
    """Tables that share their images, which are in key order, and their classes."""

    truth: Truth
    detections: Detections
    objects_read: int
    """How many rows the truth had before any were left out."""
    detections_read: int
    assumptions: tuple[str, ...] = ()
    warnings: tuple[str, ...] = ()

    @property
    def images(self) -> Images:
        return self.truth.images

    @property
    def classes(self) -> Classes:
        return self.truth.classes

    def in_common_units(self) -> "Dataset":
        truth, detections = in_common_units(self.truth, self.detections)
        return replace(self, truth=truth, detections=detections)


@dataclass(frozen=True, eq=False)
class Pairing:
    """Which images and classes of two tables are the same."""

    images: Images
    image_link: Link
    images_by: ImagesBy
    classes: Classes
    class_link: Link

    @classmethod
    def of(
        cls,
        truth: Truth,
        detections: Detections,
        unknown_images: str = "refuse",
        images_by: ImagesBy | None = None,
        class_table: Mapping[Key, Key] | None = None,
    ) -> "Pairing":
        """Detections on images that the truth lacks are refused, dropped or background."""
        images = link_images(truth, detections, unknown_images, images_by)
        return cls(*images, *link_classes(truth, detections, class_table or {}))

    def dataset(self, truth: Truth, detections: Detections) -> Dataset:
        """Move both tables to the shared catalogues, in the units that they have."""
        images, classes = self.image_link, self.class_link
        steps = truth.source, detections.source, images, classes
        return Dataset(
            renumbered(truth, self.images, images.truth, self.classes, classes.truth),
            renumbered(detections, self.images, images.detections, self.classes, classes.detections),
            objects_read=len(truth),
            detections_read=len(detections),
            assumptions=tuple(note for step in steps for note in step.assumptions),
            warnings=tuple(note for step in steps for note in step.warnings),
        )


def pair(truth: Truth, detections: Detections, unknown_images: str = "refuse") -> Dataset:
    """Pair two tables. Detections on images that the truth lacks are refused, dropped or background."""
    return Pairing.of(truth, detections, unknown_images).dataset(truth, detections).in_common_units()


def pair_classes(
    truth: Truth, detections: Detections, table: Mapping[Key, Key] | None = None
) -> tuple[Classes, Indices, Indices, list[str]]:
    """Return the common classes, where each table's own stand among them, and any warnings."""
    classes, link = link_classes(truth, detections, table or {})
    return classes, link.truth, link.detections, link.warnings


def renumbered(
    table: AnyTable, images: Images, new_image: Indices, classes: Classes, new_label: Indices
) -> AnyTable:
    """Move a table to other catalogues, given each old entry's new position; `UNKNOWN` drops its rows."""
    if (new_image == UNKNOWN).any() or (new_label == UNKNOWN).any():
        table = table.take(np.flatnonzero((new_image[table.image] >= 0) & (new_label[table.label] >= 0)))
    image, label = looked_up(new_image, table.image), looked_up(new_label, table.label)
    moved = replace(table, images=images, classes=classes, image=image, label=label)
    if isinstance(moved, Truth) and (facts := moved.facts) is not None:
        image, label = new_image[facts.image], new_label[facts.label]
        kept = (image >= 0) & (label >= 0)
        return replace(moved, facts=ImageFacts(image[kept], label[kept], facts.fact[kept]))
    return moved


def looked_up(new_numbers: Indices, numbers: Indices) -> Indices:
    """Return each number's new one, without a copy where none changes."""
    if np.array_equal(new_numbers, np.arange(len(new_numbers))):
        return numbers
    found = uninitialised(len(numbers), np.int32)
    _lookup.look_up(np.ascontiguousarray(new_numbers, np.int32), np.ascontiguousarray(numbers), found)
    return found
