"""Adding to the truth what a side file says about its images and classes."""

from collections.abc import Sequence
from dataclasses import replace

import numpy as np

from boxscore._util.arrays import Indices
from boxscore.tables.catalogues import UNKNOWN, Classes, ImageLabels, Images
from boxscore.tables.naming import find_classes, find_images
from boxscore.tables.objects import Truth


def with_images(truth: Truth, images: Images) -> tuple[Truth, Indices]:
    """Return the truth with the images that it lacked, and the position of each of these."""
    new, positions = _placed(find_images(images, truth.images), len(truth.images))
    return replace(truth, images=truth.images.joined(images.take(new))) if new else truth, positions


def with_classes(truth: Truth, names: Sequence[str]) -> tuple[Truth, Indices]:
    """Return the truth with the classes that it lacked, and the position of each of these distinct names."""
    classes = truth.classes
    new, positions = _placed(find_classes(Classes(names), classes), len(classes))
    added = [names[index] for index in new]
    return replace(truth, classes=classes.extended(added, added)), positions


def adding_image_labels(truth: Truth, image_labels: ImageLabels) -> Truth:
    if (old := truth.image_labels) is not None:
        image, label = np.append(old.image, image_labels.image), np.append(old.label, image_labels.label)
        image_labels = ImageLabels(image, label, np.append(old.presence, image_labels.presence))
    return replace(truth, image_labels=image_labels)


def _placed(found: list[int], count: int) -> tuple[list[int], Indices]:
    """Return which entries were not found, and all positions with those placed from `count` on."""
    positions = np.array(found, np.int32)
    new = np.flatnonzero(positions == UNKNOWN)
    positions[new] = count + np.arange(len(new))
    return new.tolist(), positions
