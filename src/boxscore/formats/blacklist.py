"""ImageNet's blacklist: lines of `image class`, for the pairs that are left out of the evaluation."""

from pathlib import Path

import numpy as np

from boxscore.data.catalogues import Fact, ImageFacts
from boxscore.data.errors import InputError
from boxscore.data.tables import Truth
from boxscore.formats.facts import image_positions, with_classes, with_facts
from boxscore.formats.folders import image_key
from boxscore.formats.names import read_numbered_image_list, read_text


def with_blacklist(truth: Truth, path: Path, image_list: Path | None) -> Truth:
    """Add the blacklisted pairs. An image is given by its name, or by its number in the image list."""
    listed = read_numbered_image_list(image_list) if image_list else []
    numbered = {
        str(place if number is None else number): key for place, (key, number) in enumerate(listed, 1)
    }
    positions = image_positions(truth.images)
    pairs = []
    for number, line in enumerate(read_text(path).splitlines(), 1):
        if not (words := line.split(maxsplit=1)):
            continue
        if len(words) < 2:
            raise InputError(f"{path}, line {number}: a line of a blacklist is `image class`.")
        key = numbered.get(words[0], image_key(words[0]))
        position = positions.get(key, positions.get(key.rpartition("/")[2]))
        if position is not None:
            pairs.append((position, words[1].strip()))
        elif image_list is None:
            raise InputError(
                f"{path}, line {number}: the truth has no image {words[0]!r}. "
                "If that is its number in a list of images, give the list with --image-list."
            )
    known_classes = len(truth.classes)
    truth, label = with_classes(truth, [name for _, name in pairs])
    if (
        pairs
        and label.min() >= known_classes
        and all(isinstance(key, int) for key in truth.classes.keys[:known_classes])
    ):
        raise InputError(
            f"{path}: it names classes, and the truth numbers them. Give their names with --names."
        )
    image = np.array([position for position, _ in pairs], np.int32)
    return with_facts(truth, ImageFacts(image, label, np.full(len(pairs), Fact.BLACKLISTED, np.uint8)))
