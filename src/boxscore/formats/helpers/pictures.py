"""Finding the picture of each image, and reading its size from the header."""

import struct
import threading
import warnings
from collections.abc import Sequence
from pathlib import Path

import numpy as np

from boxscore._util.arrays import Floats
from boxscore._util.errors import InputError
from boxscore._util.reads import note_reads
from boxscore.formats.helpers.folders import files_in
from boxscore.tables.catalogues import UNKNOWN, Images
from boxscore.tables.naming import PICTURE_SUFFIXES, find_pictures_by_name, image_key

_ORIENTATION_TAG = 0x0112
_QUARTER_TURNS = (5, 6, 7, 8)
_JPEG_HEAD_BYTES = 1 << 13
_JPEG_FRAMES = (0xFFC0, 0xFFC1, 0xFFC2)
# Tables, comments and application data other than EXIF's APP1.
_JPEG_SKIPPED = {0xFFC4, 0xFFDB, 0xFFDD, 0xFFFE, 0xFFE0, *range(0xFFE2, 0xFFF0)}
# Pillow's guard and the warning filters are global, so threads take turns to change and restore them.
_GLOBALS_LOCK = threading.Lock()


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
    from PIL import Image

    note_reads([path for path in paths if path])
    with _GLOBALS_LOCK, warnings.catch_warnings(action="ignore"):  # Of damaged EXIF data, which is common.
        # No pixel is decoded, so Pillow's guard against huge pictures would only refuse aerial ones.
        limit, Image.MAX_IMAGE_PIXELS = Image.MAX_IMAGE_PIXELS, None
        try:
            sizes = [_size_of(path) if path else (np.nan, np.nan) for path in paths]
        finally:
            Image.MAX_IMAGE_PIXELS = limit
    return np.array(sizes, np.float64).reshape(-1, 2)


def _size_of(path: Path) -> tuple[int, int]:
    from PIL import Image

    try:
        if size := _plain_jpeg_size(path):
            return size
        with Image.open(path) as picture:
            width, height = picture.size
            # Without the first test, Pillow decodes a whole PNG in search of EXIF data.
            turned = "exif" in picture.info and picture.getexif().get(_ORIENTATION_TAG) in _QUARTER_TURNS
    except (OSError, ValueError, SyntaxError) as error:
        raise InputError(f"{path}: cannot read the picture's size ({error}). Replace or remove it.") from None
    return (height, width) if turned else (width, height)


def _plain_jpeg_size(path: Path) -> tuple[int, int] | None:
    """Return the size of a JPEG without EXIF data, as most datasets hold, in a fifth of Pillow's time."""
    with path.open("rb", buffering=0) as file:
        head = file.read(_JPEG_HEAD_BYTES)
    at = 2
    while head.startswith(b"\xff\xd8") and at + 9 <= len(head):
        marker, length, _, height, width = struct.unpack_from(">HHBHH", head, at)
        if marker not in _JPEG_SKIPPED:
            return (width, height) if marker in _JPEG_FRAMES and width and height else None
        at += 2 + length
    return None
