"""Finding the picture of each image, and reading its size from the header."""

from collections.abc import Callable, Iterator, Mapping
from contextlib import contextmanager, suppress
from dataclasses import replace
from pathlib import Path
from typing import TYPE_CHECKING

import numpy as np

from boxscore._util.errors import InputError
from boxscore._util.reads import note_reads
from boxscore._util.wording import counted, format_list
from boxscore.formats.helpers.folders import files_in
from boxscore.tables.attributes import Attributes
from boxscore.tables.catalogues import UNKNOWN, Images
from boxscore.tables.naming import PICTURE_SUFFIXES, find_pictures_by_name, image_key
from boxscore.tables.objects import AnyTable
from boxscore.tables.scaling import GIVE_PICTURES

if TYPE_CHECKING:
    from PIL.ImageFile import ImageFile

UNREADABLE = "unreadable_picture"
"""The attribute that holds the path of each damaged picture."""
_ORIENTATION_TAG = 0x0112
_QUARTER_TURNS = (5, 6, 7, 8)


def find_pictures(folder: Path) -> dict[str, Path]:
    """Return the pictures at any depth in a folder, by image key."""
    try:
        pictures = {image_key(name): folder / name for name in files_in(folder, PICTURE_SUFFIXES)}
    except OSError as error:
        raise InputError(f"Cannot read the pictures in {folder}: {error.strerror or error}.") from None
    note_reads(pictures.values())
    return pictures


def picture_paths(folder: Path, images: Images) -> list[Path | None]:
    """Return each image's picture, or None where there is none or several fit.

    Either name may have more leading folders than the other, and a number may have lost its leading zeros.
    """
    pictures = find_pictures(folder)
    paths = list(pictures.values())
    found = find_pictures_by_name(list(map(image_key, images.all_names())), list(pictures))
    return [None if position == UNKNOWN else paths[position] for position in found]


def with_picture_sizes(table: AnyTable, paths: Mapping[int, Path | None]) -> AnyTable:
    """Give the images at these positions the size of their pictures, after any EXIF rotation.

    A picture that cannot be read leaves the size unknown, which matters only where one is needed.
    """
    note_reads([path for path in paths.values() if path])
    images = table.images
    sizes, failures = images.known_sizes().copy(), np.full(len(images), None)
    for position, path in paths.items():
        try:
            sizes[position] = size_of(path) if path else np.nan
        except InputError:
            failures[position] = str(path)
    if unreadable := list(filter(None, failures)):
        images = replace(images, attributes=images.attributes | Attributes.of({UNREADABLE: failures}))
        table = table.warning(
            f"Cannot read {counted(len(unreadable), 'picture')}: {format_list(unreadable)}."
        )
    return replace(table, images=replace(images, sizes=sizes))


@contextmanager
def blaming_unreadable(images: Images) -> Iterator[None]:
    """Where a size is lacking because of a damaged picture, say so in place of asking for the pictures."""
    try:
        yield
    except InputError as error:
        if GIVE_PICTURES not in error.message.remedies or UNREADABLE not in images.attributes:
            raise
        pictures = format_list(list(filter(None, images.attributes[UNREADABLE])))
        raise InputError(error.message.finding, f"Cannot read {pictures}. Replace or remove it.") from None


def size_of(path: Path) -> tuple[int, int]:
    """Return a picture's width and height as it is shown."""
    try:
        with _open_header(path) as picture:
            width, height = picture.size
            # Without the first test, Pillow decodes a whole PNG in search of EXIF data.
            turned = "exif" in picture.info and picture.getexif().get(_ORIENTATION_TAG) in _QUARTER_TURNS
    except Exception as error:  # Pillow's readers raise many types on damaged files.
        raise InputError(f"{path}: cannot read the picture's size ({error}).") from None
    return (height, width) if turned else (width, height)


def _open_header(path: Path) -> "ImageFile":
    from PIL import Image

    # `Image.open` refuses pictures as large as aerial ones, though no pixel is decoded here. Its limit is
    # a setting of the whole process, so the format's own reader is called instead.
    with suppress(Exception):
        format_name = Image.registered_extensions()[path.suffix.lower()]
        reader: Callable[..., ImageFile] = Image.OPEN[format_name][0]
        return reader(path)
    return Image.open(path)  # The extension may be wrong.
