"""Narrowing a dataset to some of its images or classes."""

from collections.abc import Collection, Sequence
from dataclasses import replace

import numpy as np

from boxscore.data.arrays import Indices
from boxscore.data.catalogues import Classes, Images, Key, key_order
from boxscore.data.errors import InputError, counted, some
from boxscore.data.naming import UNKNOWN, find_images
from boxscore.data.ordering import grouped
from boxscore.data.pairing import Dataset, renumbered


def _positions(count: int, kept: Sequence[int]) -> Indices:
    positions = np.full(count, UNKNOWN, np.int32)
    positions[list(kept)] = np.arange(len(kept))
    return positions


def _moved(
    dataset: Dataset, images: Images, new_image: Indices, classes: Classes, new_label: Indices
) -> Dataset:
    return replace(
        dataset,
        truth=renumbered(dataset.truth, images, new_image, classes, new_label),
        detections=renumbered(dataset.detections, images, new_image, classes, new_label),
    )


def with_images(dataset: Dataset, wanted: Collection[Key]) -> Dataset:
    """Keep the images with the given ids or file names."""
    keys = list(dict.fromkeys(wanted))
    found = find_images(Images(keys), dataset.images)
    if missing := [key for key, position in zip(keys, found, strict=True) if position == UNKNOWN]:
        raise InputError(
            f"{dataset.truth.source.name} lacks {counted(len(missing), 'listed image')}: {some(missing)}. "
            "Check that the list belongs to this set."
        )
    kept = sorted(set(found))
    same_label = np.arange(len(dataset.classes), dtype=np.int32)
    return _moved(
        dataset, dataset.images.take(kept), _positions(len(dataset.images), kept), dataset.classes, same_label
    )


def without_classes(dataset: Dataset, names: Collection[str]) -> Dataset:
    kept = [label for label, name in enumerate(dataset.classes.all_names()) if name not in names]
    same_image = np.arange(len(dataset.images), dtype=np.int32)
    return _moved(
        dataset,
        dataset.images,
        same_image,
        dataset.classes.take(kept),
        _positions(len(dataset.classes), kept),
    )


def pooled(dataset: Dataset) -> Dataset:
    """Make all classes one. Rows are ordered by their old class's key, to settle ties as pycocotools does."""
    count = len(dataset.classes)
    by_key = _positions(count, key_order(dataset.classes.keys))
    by_class = replace(
        dataset,
        truth=dataset.truth.take(grouped(by_key[dataset.truth.label], count).rows),
        detections=dataset.detections.take(grouped(by_key[dataset.detections.label], count).rows),
    )
    same_image = np.arange(len(dataset.images), dtype=np.int32)
    return _moved(by_class, dataset.images, same_image, Classes(["object"]), np.zeros(count, np.int32))
