"""Pairing by position, where both sides are lists with an entry for each image."""

from dataclasses import replace

from boxscore._util.errors import InputError
from boxscore._util.wording import counted
from boxscore.tables.catalogues import UNKNOWN
from boxscore.tables.naming import find_images
from boxscore.tables.objects import Detections, Truth


def in_order_of(truth: Truth, detections: Detections) -> Detections:
    """Give the detections the truth's images, if one side does not name its own."""
    sources = truth.source, detections.source
    are_lists = all(source.lists_images for source in sources)
    if all(source.names_images for source in sources) and not (are_lists and _are_made_up(detections, truth)):
        return detections
    if not detections.source.names_images and not are_lists:
        raise InputError(
            f"{detections.source.name}: no entry says which image it is of, "
            f"and the order of {truth.source.name} "
            "is not a list's. Give a mapping from each image's id or file name to its detections, "
            "or an `image_id` in each."
        )
    if not are_lists:
        raise InputError(
            f"{truth.source.name}: no entry says which image it is of. Give each an `image_id`, "
            f"or a mapping by image."
        )
    if len(truth.images) != len(detections.images) or truth.other_images is not None:
        raise InputError(
            f"{detections.source.name} has {counted(len(detections.images), 'image')}, "
            f"but {truth.source.name} has "
            f"{len(truth.images):,}, and they pair by their order. "
            f"Give an image without objects an empty entry."
        )
    images = replace(detections.images, keys=truth.images.keys, file_names=truth.images.file_names)
    return replace(detections, images=images)


def _are_made_up(detections: Detections, truth: Truth) -> bool:
    """Ultralytics calls the pictures that it is given as arrays `image0.jpg`, `image1.jpg` and so on."""
    counts_up = list(detections.images.keys) == [f"image{place}" for place in range(len(detections.images))]
    return counts_up and UNKNOWN in find_images(detections.images, truth.images)
