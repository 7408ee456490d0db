"""Adding to the truth what a side file says about its images and classes."""

from collections.abc import Sequence
from dataclasses import replace

import numpy as np

from boxscore.data.arrays import Indices
from boxscore.data.catalogues import Classes, ImageFacts, Images, Key
from boxscore.data.tables import Truth
from boxscore.formats.folders import image_key


def image_positions(images: Images) -> dict[str, int]:
    """Return each image's position under its key, its file's name and, if that is unique, its stem."""
    names = [image_key(images.name(position)) for position in range(len(images))]
    stems = {name.rpartition("/")[2]: position for position, name in enumerate(names)}
    positions = stems if len(stems) == len(names) else {}
    positions.update((name, position) for position, name in enumerate(names))
    positions.update((str(key), position) for position, key in enumerate(images.keys))
    return positions


def with_images(truth: Truth, keys: Sequence[Key]) -> tuple[Truth, Indices]:
    """Return the truth with the images that it lacked, and the position of each of these keys."""
    images = truth.images
    new, positions = _placed(keys, image_positions(images), len(images))
    file_names = None if images.file_names is None else [*images.file_names, *[""] * len(new)]
    sizes = None if images.sizes is None else np.vstack([images.sizes, np.full((len(new), 2), np.nan)])
    return replace(truth, images=Images([*images.keys, *new], file_names, sizes)), positions


def with_classes(truth: Truth, names: Sequence[str]) -> tuple[Truth, Indices]:
    """Return the truth with the classes that it lacked, and the position of each of these names."""
    classes = truth.classes
    known = {str(key): position for position, key in enumerate(classes.keys)}
    known.update((name, position) for position, name in enumerate(classes.all_names()))
    new, positions = _placed(names, known, len(classes))
    extended = Classes(
        [*classes.keys, *new],
        None if classes.names is None else [*classes.names, *map(str, new)],
        None if classes.frequencies is None else [*classes.frequencies, *[""] * len(new)],
    )
    return replace(truth, classes=extended), positions


def with_facts(truth: Truth, facts: ImageFacts) -> Truth:
    if (old := truth.facts) is not None:
        image, label = np.append(old.image, facts.image), np.append(old.label, facts.label)
        facts = ImageFacts(image, label, np.append(old.fact, facts.fact))
    return replace(truth, facts=facts)


def _placed(keys: Sequence[Key], known: dict[str, int], count: int) -> tuple[list[Key], Indices]:
    new = list(dict.fromkeys(key for key in keys if str(key) not in known))
    known = known | {str(key): position for position, key in enumerate(new, count)}
    return new, np.array([known[str(key)] for key in keys], np.int32)
