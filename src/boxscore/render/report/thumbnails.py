"""Pictures as a browser can show them: small to embed in the report, or whole for the server."""

import base64
import io
from collections.abc import Generator, Sequence
from contextlib import AbstractContextManager, nullcontext
from pathlib import Path
from threading import Lock

from PIL import ExifTags, Image

from boxscore._util.arrays import Floats
from boxscore._util.threads import streamed
from boxscore.render.pictures.photos import Size, as_labelled

SIDE = 640
_QUALITY = 55
_LARGE_PIXELS, _DECODING_LARGE = 1 << 24, Lock()
_BROWSER_FORMATS = {"JPEG": "image/jpeg", "MPO": "image/jpeg", "PNG": "image/png", "WEBP": "image/webp"}


def thumbnails(paths: Sequence[Path | None], stated_sizes: Floats) -> Generator[str | None, None, None]:
    """Yield `data:` addresses, and None for a picture that is missing or cannot be decoded."""
    return streamed(lambda task: _thumbnail(*task), zip(paths, stated_sizes.tolist(), strict=True))


def full_size(path: Path, stated: list[float]) -> tuple[str, bytes] | None:
    """Return the media type and the content: the file itself, where a browser shows it as it was labelled."""
    try:
        with Image.open(path) as stored, _in_turn(stored):
            is_turned = "exif" in stored.info and stored.getexif().get(ExifTags.Base.Orientation, 1) != 1
            if stored.format in _BROWSER_FORMATS and not (is_turned or stored.mode.startswith(("I", "F"))):
                return _BROWSER_FORMATS[stored.format], path.read_bytes()
            picture = as_labelled(stored, _known(stated))
            picture.save(encoded := io.BytesIO(), "JPEG", quality=95, subsampling=0)
    except Exception:  # Pillow's decoders raise many types on damaged files.
        return None
    return "image/jpeg", encoded.getvalue()


def stored_size(path: Path) -> tuple[int, int] | None:
    """Return the size before any EXIF rotation."""
    try:
        with Image.open(path) as stored:
            return stored.size
    except Exception:
        return None


def _thumbnail(path: Path | None, stated: list[float]) -> str | None:
    if path is None:
        return None
    try:
        with Image.open(path) as stored:
            stored.draft("RGB", (SIDE, SIDE))
            with _in_turn(stored):
                picture = as_labelled(stored, _known(stated))
                picture.thumbnail((SIDE, SIDE))
        encoded = io.BytesIO()
        picture.save(encoded, "WEBP", quality=_QUALITY, method=2)
    except Exception:
        return None
    return f"data:image/webp;base64,{base64.b64encode(encoded.getvalue()).decode()}"


def most_pixels() -> float:
    """Return the size past which Pillow refuses to open a picture."""
    return 2 * (Image.MAX_IMAGE_PIXELS or float("inf"))


def _in_turn(stored: Image.Image) -> AbstractContextManager[object]:
    """A large picture can take gigabytes, so only one is decoded at a time."""
    return _DECODING_LARGE if stored.width * stored.height > _LARGE_PIXELS else nullcontext()


def _known(size: list[float]) -> Size | None:
    width, height = size
    return (width, height) if width > 0 and height > 0 else None
