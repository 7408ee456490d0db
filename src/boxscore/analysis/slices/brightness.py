"""How bright the pictures are."""

from pathlib import Path

import numpy as np
from PIL import Image, ImageStat

from boxscore._util.arrays import Floats
from boxscore._util.errors import InputError
from boxscore._util.messages import Remedy
from boxscore._util.threads import in_parallel
from boxscore.formats.helpers.pictures import picture_paths
from boxscore.tables.catalogues import Images


def brightness_of(folder: Path, images: Images) -> Floats:
    """Return each picture's mean grey from 0 to 255, and NaN where it is missing or cannot be read."""
    paths = picture_paths(folder, images)
    if not any(paths):
        raise InputError(
            f"{folder} holds none of the pictures, such as {images.name(0)}.",
            Remedy("images", sentence="Check {}."),
        )
    return np.array(in_parallel(_mean_grey, paths))


def _mean_grey(path: Path | None) -> float:
    if path is None:
        return np.nan
    try:
        with Image.open(path) as picture:
            picture.draft("L", (32, 32))  # A JPEG is then decoded at an eighth of its size.
            if picture.mode.startswith("I"):  # 16 bits, which a conversion to grey would cut off at 255.
                return float(np.asarray(picture).mean() / 257)
            return float(ImageStat.Stat(picture.convert("L")).mean[0])
    except Exception:  # Pillow's readers raise many types on damaged files.
        return np.nan
