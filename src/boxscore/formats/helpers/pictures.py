"""Finding the picture of each image, and reading its size from the header."""

from collections.abc import Callable, Sequence
from contextlib import suppress
from pathlib import Path
from typing import TYPE_CHECKING

import numpy as np

from boxscore._util.arrays import Floats
from boxscore._util.errors import InputError
from boxscore._util.reads import note_reads
from boxscore.formats.helpers.folders import files_in
from boxscore.tables.catalogues import UNKNOWN, Images
from boxscore.tables.naming import PICTURE_SUFFIXES, find_pictures_by_name, image_key

if TYPE_CHECKING:
    from PIL.ImageFile import ImageFile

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


def picture_sizes(folder: Path, images: Images) -> Floats:
    """Return the (n, 2) width and height of each image as it is shown; NaN where it has no picture."""
    return sizes_of(picture_paths(folder, images))


def sizes_of(paths: Sequence[Path | None]) -> Floats:
    """Return the (n, 2) width and height of pictures, after any EXIF rotation; NaN for None."""
    note_reads([path for path in paths if path])
    sizes = [_size_of(path) if path else (np.nan, np.nan) for path in paths]
    return np.array(sizes, np.float64).reshape(-1, 2)


def _size_of(path: Path) -> tuple[int, int]:
    try:
        with _open_header(path) as picture:
            width, height = picture.size
            # Without the first test, Pillow decodes a whole PNG in search of EXIF data.
            turned = "exif" in picture.info and picture.getexif().get(_ORIENTATION_TAG) in _QUARTER_TURNS
    except Exception as error:  # Pillow's readers raise many types on damaged files.
        raise InputError(f"{path}: cannot read the picture's size ({error}). Replace or remove it.") from None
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
