"""ImageNet's blacklist: lines of `image class`, for the pairs that are left out of the evaluation."""

from pathlib import Path

import numpy as np

from boxscore._util.errors import InputError
from boxscore._util.messages import Remedy
from boxscore.formats.helpers.contents import read_text
from boxscore.formats.side_files.additions import adding_image_labels, with_classes
from boxscore.formats.side_files.names import read_numbered_image_list
from boxscore.tables.catalogues import UNKNOWN, Classes, ImageLabels, Images, Presence
from boxscore.tables.keys import number_keys
from boxscore.tables.naming import find_images, has_names
from boxscore.tables.objects import Truth


def with_blacklist(truth: Truth, path: Path, image_list: Path | None) -> Truth:
    """Add the blacklisted pairs. An image is given by its name, or by its number in the image list."""
    listed = read_numbered_image_list(image_list) if image_list else []
    numbered = {
        str(place if number is None else number): key for place, (key, number) in enumerate(listed, 1)
    }
    pairs = []
    for number, line in enumerate(read_text(path).splitlines(), 1):
        if len(words := line.strip().split(maxsplit=1)) == 1:
            raise InputError(f"{path}, line {number}: a line of a blacklist is `image class`.")
        if words:
            pairs.append((numbered.get(words[0], words[0]), words[1]))
    image_keys, image = number_keys("images", [key for key, _ in pairs])
    names, label = number_keys("classes", [name for _, name in pairs])

    found = np.array(find_images(Images(image_keys), truth.images), np.int32)
    # With a list, the rest belong to images that are not scored.
    if image_list is None and (found == UNKNOWN).any():
        raise InputError(
            f"{path}: the truth has no image {image_keys[found.argmin()]!r}.",
            Remedy(
                "image_list", sentence="If that is its number in a list of images, give the list with {}."
            ),
        )
    if has_names(Classes(names)) and not has_names(truth.classes):
        raise InputError(
            f"{path} names classes, and the truth numbers them.",
            Remedy("names", sentence="Give their names with {}."),
        )
    truth, positions = with_classes(truth, list(map(str, names)))
    scored = found[image] != UNKNOWN
    presence = np.full(scored.sum(), Presence.BLACKLISTED, np.uint8)
    return adding_image_labels(truth, ImageLabels(found[image[scored]], positions[label[scored]], presence))
