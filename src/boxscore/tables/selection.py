"""Narrowing a dataset to some of its images or classes."""

from collections.abc import Collection, Sequence
from dataclasses import replace

import numpy as np

from boxscore._util.arrays import Indices, as_indices, looked_up
from boxscore._util.errors import InputError
from boxscore._util.ordering import grouped
from boxscore._util.wording import counted, format_list
from boxscore.tables.catalogues import UNKNOWN, Classes, ImageLabels, Images, Key, key_order
from boxscore.tables.dataset import Dataset
from boxscore.tables.naming import find_images
from boxscore.tables.objects import AnyTable, Truth

POOLED = "object"
"""The name of the one class that all are made into."""


def only_images(table: AnyTable, kept: Sequence[int]) -> AnyTable:
    """Keep the images at these positions, and their rows."""
    same_label = np.arange(len(table.classes), dtype=np.int32)
    new_image = new_positions(len(table.images), kept)
    return renumbered(table, table.images.take(kept), new_image, table.classes, same_label)


def relabelled(table: AnyTable, classes: Classes, new_label: Indices) -> AnyTable:
    """Move a table to other classes, given each old one's new position; `UNKNOWN` drops its rows."""
    return renumbered(table, table.images, np.arange(len(table.images), dtype=np.int32), classes, new_label)


def _both_relabelled(dataset: Dataset, classes: Classes, new_label: Indices) -> Dataset:
    return replace(
        dataset,
        truth=relabelled(dataset.truth, classes, new_label),
        detections=relabelled(dataset.detections, classes, new_label),
    )


def with_images(dataset: Dataset, wanted: Collection[Key]) -> Dataset:
    """Keep the images with the given ids or file names."""
    keys = list(dict.fromkeys(wanted))
    found = find_images(Images(keys), dataset.images)
    if missing := [key for key, position in zip(keys, found, strict=True) if position == UNKNOWN]:
        raise InputError(
            f"{dataset.truth.source.name} lacks {counted(len(missing), 'listed image')}: "
            f"{format_list(missing)}. Check that the list belongs to this set."
        )
    kept = sorted(set(found))
    return replace(
        dataset, truth=only_images(dataset.truth, kept), detections=only_images(dataset.detections, kept)
    )


def without_classes(dataset: Dataset, names: Collection[str]) -> Dataset:
    kept = [label for label, name in enumerate(dataset.classes.all_names()) if name not in names]
    return _both_relabelled(dataset, dataset.classes.take(kept), new_positions(len(dataset.classes), kept))


def pooled(dataset: Dataset) -> Dataset:
    """Make all classes one. Rows are ordered by their old class's key, to settle ties as pycocotools does.

    The attributes of a class become those of its rows.
    """
    count = len(dataset.classes)
    by_key = new_positions(count, key_order(dataset.classes.keys))

    def in_class_order(table: AnyTable) -> AnyTable:
        table = table.take(grouped(by_key[table.label], count).rows)
        return replace(table, attributes=table.classes.attributes.take(table.label) | table.attributes)

    by_class = replace(
        dataset, truth=in_class_order(dataset.truth), detections=in_class_order(dataset.detections)
    )
    return _both_relabelled(by_class, Classes([POOLED]), np.zeros(count, np.int32))


def renumbered(
    table: AnyTable, images: Images, new_image: Indices, classes: Classes, new_label: Indices
) -> AnyTable:
    """Move a table to other catalogues, given each old entry's new position; `UNKNOWN` drops its rows."""
    if (new_image == UNKNOWN).any() or (new_label == UNKNOWN).any():
        table = table.take(np.flatnonzero((new_image[table.image] >= 0) & (new_label[table.label] >= 0)))
    image, label = looked_up(new_image, table.image), looked_up(new_label, table.label)
    moved = replace(table, images=images, classes=classes, image=image, label=label)
    if isinstance(moved, Truth) and (image_labels := moved.image_labels) is not None:
        image, label = new_image[image_labels.image], new_label[image_labels.label]
        kept = (image >= 0) & (label >= 0)
        return replace(moved, image_labels=ImageLabels(image[kept], label[kept], image_labels.presence[kept]))
    return moved


def new_positions(count: int, kept: Sequence[int]) -> Indices:
    """Return where each of `count` entries stands among the `kept` ones, or `UNKNOWN`."""
    positions = np.full(count, UNKNOWN, np.int32)
    positions[as_indices(kept)] = np.arange(len(kept))
    return positions
