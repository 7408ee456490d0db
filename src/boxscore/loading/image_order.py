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
    if all(source.names_images for source in sources) and not (
        are_lists and _are_incidental(detections, truth)
    ):
        return detections
    if not are_lists:
        nameless, other = sources if detections.source.names_images else reversed(sources)
        raise InputError(
            f"{nameless.name}: no entry says which image it is of, and {other.name} is not a list of images "
            "to follow in order. Give a mapping by image id or file name, or an `image_id` in each entry."
        )
    if len(truth.images) != len(detections.images) or truth.other_images is not None:
        raise InputError(
            f"{detections.source.name} has {counted(len(detections.images), 'image')}, but "
            f"{truth.source.name} has {len(truth.images):,}, and they pair by their order. Give an image "
            "without objects an empty entry."
        )
    images = replace(detections.images, keys=truth.images.keys, file_names=truth.images.file_names)
    detections = replace(detections, images=images)
    # Two lists without names can be meant no other way.
    if any(source.names_images for source in sources):
        return detections.assuming(
            f"The images of {sources[1].name} and {sources[0].name} pair by their order."
        )
    return detections


def _are_incidental(detections: Detections, truth: Truth) -> bool:
    """Whether the detections' file names are only what Ultralytics notes in every result."""
    images = detections.images
    # It calls the pictures that it is given as arrays `image0.jpg`, `image1.jpg` and so on.
    if list(images.keys) == [f"image{place}" for place in range(len(images))]:
        return UNKNOWN in find_images(images, truth.images)
    # Targets that have only an `image_id` cannot pair with file names.
    are_samples = truth.source.format == detections.source.format == "batch"
    return bool(are_samples and images.file_names and not truth.images.file_names) and (
        str not in map(type, truth.images.keys) and set(find_images(images, truth.images)) == {UNKNOWN}
    )
