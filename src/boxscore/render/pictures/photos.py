"""Decoding a picture as it looked to whoever labelled it."""

import math
from pathlib import Path

import numpy as np
from PIL import Image, ImageOps

Size = tuple[float, float]

# A resized copy rounds each side to whole pixels, and a video codec to a few.
_SHAPE_TOLERANCE = 0.02


class UnusablePictureError(Exception):
    """The text says why, in words that follow the picture's name."""


def open_as_labelled(path: Path, stated: Size | None) -> Image.Image:
    """Return the picture in RGB. It has the shape of the `stated` size, though perhaps at another scale."""
    try:
        with Image.open(path) as stored:
            picture = as_labelled(stored, stated)
    except Exception as error:  # Pillow's decoders raise many types on damaged files.
        raise UnusablePictureError(f"cannot be read ({error})") from None
    if stated and _distortion(picture.size, stated) > _SHAPE_TOLERANCE:
        raise UnusablePictureError(
            f"is {picture.width} x {picture.height} pixels, but was labelled at {stated[0]:g} x {stated[1]:g}"
        )
    return picture


def as_labelled(stored: Image.Image, stated: Size | None) -> Image.Image:
    """Return an open picture in RGB, turned as its EXIF data says unless the labels have the other shape."""
    turned = ImageOps.exif_transpose(stored)
    is_unturned = stated and _distortion(stored.size, stated) < _distortion(turned.size, stated)
    return _as_rgb(stored if is_unturned else turned)


def _distortion(size: Size, stated: Size) -> float:
    return abs(math.log(size[0] / size[1]) - math.log(stated[0] / stated[1]))


def _as_rgb(picture: Image.Image) -> Image.Image:
    if picture.mode.startswith(("I", "F")):
        # Thermal and medical pictures go past 255, and would come out white.
        values = np.nan_to_num(np.asarray(picture, np.float32), posinf=0, neginf=0)
        spread = (values - values.min()) * (255 / (np.ptp(values) or 1))
        picture = Image.fromarray(spread.astype(np.uint8))
    return picture.convert("RGB")
