"""Adding to the truth what a side file says about its images and classes."""

from collections.abc import Sequence
from dataclasses import replace

import numpy as np

from boxscore.data.arrays import Indices
from boxscore.data.catalogues import Classes, ImageFacts, Images
from boxscore.data.naming import UNKNOWN, find_classes, find_images
from boxscore.data.tables import Truth


def with_images(truth: Truth, images: Images) -> tuple[Truth, Indices]:
    """Return the truth with the images that it lacked, and the position of each of these."""
    new, positions = _placed(find_images(images, truth.images), len(truth.images))
    return replace(truth, images=truth.images.joined(images.take(new))) if new else truth, positions


def with_classes(truth: Truth, names: Sequence[str]) -> tuple[Truth, Indices]:
    """Return the truth with the classes that it lacked, and the position of each of these distinct names."""
    classes = truth.classes
    new, positions = _placed(find_classes(Classes(names), classes), len(classes))
    added = [names[index] for index in new]
    extended = Classes(
        [*classes.keys, *added],
        None if classes.names is None else [*classes.names, *added],
        None if classes.frequencies is None else [*classes.frequencies, *[""] * len(added)],
    )
    return replace(truth, classes=extended), positions


def with_facts(truth: Truth, facts: ImageFacts) -> Truth:
    if (old := truth.facts) is not None:
        image, label = np.append(old.image, facts.image), np.append(old.label, facts.label)
        facts = ImageFacts(image, label, np.append(old.fact, facts.fact))
    return replace(truth, facts=facts)


def _placed(found: list[int], count: int) -> tuple[list[int], Indices]:
    """Return which entries were not found, and all positions with those placed from `count` on."""
    positions = np.array(found, np.int32)
    new = np.flatnonzero(positions == UNKNOWN)
    positions[new] = count + np.arange(len(new))
    return new.tolist(), positions
