"""Thumbnails of pictures, to embed in the report."""

import base64
import io
from collections.abc import Generator, Sequence
from dataclasses import dataclass
from pathlib import Path

from PIL import Image, ImageOps

from boxscore._util.arrays import Floats
from boxscore._util.threads import streamed

SIDE = 560
_QUALITY = 55


@dataclass(frozen=True)
class Thumbnail:
    url: str
    size: tuple[int, int]
    """The width and height of the whole picture."""


def thumbnails(paths: Sequence[Path | None], stated_sizes: Floats) -> Generator[Thumbnail | None, None, None]:
    """Yield None for a picture that is missing or cannot be decoded."""
    return streamed(lambda task: _thumbnail(*task), zip(paths, stated_sizes.tolist(), strict=True))


def _thumbnail(path: Path | None, stated: list[float]) -> Thumbnail | None:
    if path is None or not path.is_file():
        return None
    try:
        with Image.open(path) as stored:
            size = stored.size
            stored.draft("RGB", (SIDE, SIDE))
            picture = ImageOps.exif_transpose(stored)
            if picture.size != stored.size:
                # Labels that state the unturned size were drawn on the unturned picture.
                picture, size = (stored, size) if tuple(stated) == size else (picture, size[::-1])
            picture = _as_rgb(picture)
        picture.thumbnail((SIDE, SIDE))
        encoded = io.BytesIO()
        picture.save(encoded, "WEBP", quality=_QUALITY, method=2)
    except Exception:  # Pillow's decoders raise many types on damaged files.
        return None
    return Thumbnail(f"data:image/webp;base64,{base64.b64encode(encoded.getvalue()).decode()}", size)


def _as_rgb(picture: Image.Image) -> Image.Image:
    if picture.mode.startswith(("I", "F")):
        # Thermal and medical pictures go past 255, and would come out white.
        picture = picture.convert("F")
        low, high = picture.getextrema()
        assert isinstance(low, float)
        assert isinstance(high, float)
        picture = picture.point(lambda value: (value - low) * (255 / (high - low or 1)))
    return picture.convert("RGB")
