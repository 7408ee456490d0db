"""Painted masks: decoded from what the tools write, and turned into COCO's runs without drawing them.

The tools number pixels along the rows of a window, and COCO down the columns of the whole image. In either
order a mask is held as its *flips*: the ascending positions at which a foreground run starts or ends.
"""

import base64
from array import array
from collections.abc import Sequence
from io import BytesIO

import numpy as np

from boxscore._util.arrays import Offsets, Ragged, Rows, offsets_of
from boxscore._util.frozen import frozen
from boxscore.geometry._masks import MaskColumn
from boxscore.tables.masks import BAD_RUNS, MAX_COORDINATE, MAX_PIXELS, MAX_SIDE, SIZE_LIMITS
from boxscore.tables.shapes import Masks

MAX_PNG_PIXELS = 1 << 26
MAX_PNG_FLIPS = 1 << 22
# Deflate packs at most 1,032 bytes into one, and a byte holds at most eight pixels.
_MOST_PIXELS_PER_BYTE = 1032 * 8
_CHANNELS = 4


@frozen
class Painted:
    """A mask in a window of its image."""

    left: int
    top: int
    width: int
    height: int
    flips: Offsets
    """Along the window's rows."""
    stored_bytes: int
    """How much of the file it took."""

    def __post_init__(self) -> None:
        if max(abs(self.left), abs(self.top)) > MAX_COORDINATE:
            raise ValueError(f"a mask must lie within {MAX_COORDINATE:,.0f} pixels of its image")

    def box(self) -> Sequence[float]:
        """Return the corners of the box around the foreground, of which there must be some."""
        (first_rows, firsts), (last_rows, lasts) = (
            np.divmod(pixels, self.width) for pixels in (self.flips[0::2], self.flips[1::2] - 1)
        )
        wraps = (first_rows != last_rows).any()
        left, right = (0, self.width) if wraps else (int(firsts.min()), int(lasts.max()) + 1)
        top, bottom = int(first_rows[0]), int(last_rows[-1]) + 1
        return self.left + left, self.top + top, self.left + right, self.top + bottom

    def require_size(self, width: int, height: int) -> None:
        """Refuse a mask that should cover its whole image and does not."""
        if (width, height) != (self.width, self.height):
            raise ValueError(
                f"a mask is {self.width} x {self.height} pixels, but its image is {width} x {height}"
            )

    def row_changes(self) -> tuple[Offsets, Offsets]:
        """Return the starts and lengths of the stretches in which a row differs from the one above it.

        Each pixel in them is a flip down its column. The rows around the window count as blank.
        """
        ends = np.sort(np.concatenate([self.flips, self.flips + self.width]))
        return ends[0::2], ends[1::2] - ends[0::2]

    def column_flip_count(self) -> int:
        return int(self.row_changes()[1].sum())

    def column_flips(self, width: int, height: int) -> Offsets:
        """Return the flips down the columns of an image of this size, without what lies outside it."""
        starts, lengths = self.row_changes()
        offsets = offsets_of(lengths)
        y, x = np.divmod(np.repeat(starts - offsets[:-1], lengths) + np.arange(offsets[-1]), self.width)
        x += self.left
        flips = (x * height + (y + self.top).clip(0, height))[(x >= 0) & (x < width)]
        # Two flips at one place cancel.
        places, counts = np.unique(flips, return_counts=True)
        return np.compress(counts % 2 == 1, places)


class PaintedByColumns(Painted):
    """A mask of a whole image, whose flips run down the columns already."""

    def box(self) -> Sequence[float]:
        top, left, bottom, right = Painted(0, 0, self.height, self.width, self.flips, 0).box()
        return left, top, right, bottom

    def column_flip_count(self) -> int:
        return len(self.flips)

    def column_flips(self, width: int, height: int) -> Offsets:
        self.require_size(width, height)
        return self.flips


def check_size(what: str, width: float, height: float) -> None:
    if not (1 <= width <= MAX_SIDE and 1 <= height <= MAX_SIDE and width * height <= MAX_PIXELS):
        raise ValueError(
            f"{what} is {width:.10g} x {height:.10g} pixels, but {SIZE_LIMITS}, and at least one"
        )


def united(masks: Sequence[Rows]) -> Offsets:
    """Return the flips of the union of masks whose pixels are numbered alike."""
    flips = np.concatenate(masks, dtype=np.int64)
    starts, ends = np.sort(flips[0::2]), np.sort(flips[1::2])
    # Where the next start lies past an end, as many runs have ended as have started.
    gaps = np.flatnonzero(starts[1:] > ends[:-1])
    return np.sort(np.concatenate([starts[:1], ends[gaps], starts[gaps + 1], ends[-1:]]))


def flips_of(runs: Rows) -> Offsets:
    """Return the flips for run lengths that start with the background."""
    return np.cumsum(runs[: len(runs) // 2 * 2], dtype=np.int64)


def from_runs(text: str, left: int, top: int, width: int, height: int) -> Painted:
    """Decode CVAT's `rle`: run lengths between commas, background first."""
    check_size("the mask", width, height)
    try:
        runs = np.array(array("I", map(int, text.split(","))))  # NumPy 1 would wrap a count out of range.
    except (ValueError, OverflowError):
        raise ValueError(f"the mask's rle must be counts between commas, but is {text!r:.60}") from None
    # Runs that fill a box one pixel larger show that its size was counted without the last pixel.
    if (pixels := int(runs.sum(dtype=np.int64))) == (width + 1) * (height + 1):
        width, height = width + 1, height + 1
    if pixels not in (width * height, 0):
        raise ValueError(f"the mask's rle covers {pixels:,} pixels, but its box is {width} x {height}")
    return Painted(left, top, width, height, flips_of(runs), len(text))


def from_coco_string(text: str, width: int, height: int) -> Painted:
    """Decode COCO's compressed run lengths."""
    check_size("the mask", width, height)
    frames, characters = np.array([[height, width]], np.int32), np.frombuffer(text.encode(), np.uint8)
    masks = Masks.from_strings(frames, Ragged.from_lengths(characters, np.array([len(characters)])))
    column = MaskColumn(masks, np.empty((0, 4)), np.zeros(1, np.int32), frames)
    if column.survey(0, 1, np.ones(1, np.uint8)) >= 0:
        raise ValueError(BAD_RUNS)
    return PaintedByColumns(0, 0, width, height, united([flips_of(column.run_lengths(0))]), len(text))


def from_png(text: str, left: int, top: int, *, by_alpha: bool) -> Painted:
    """Decode a base64 PNG. Its foreground is what is not black or, `by_alpha`, not transparent."""
    from PIL.PngImagePlugin import PngImageFile

    try:
        content = base64.b64decode(text)
        picture = PngImageFile(BytesIO(content))
        width, height = picture.size
        if width * height > min(MAX_PNG_PIXELS, _MOST_PIXELS_PER_BYTE * len(content)):
            raise ValueError(
                f"it claims {width} x {height} pixels in {len(content):,} bytes; "
                f"the limit is {MAX_PNG_PIXELS:,} pixels"
            )
        if by_alpha:
            pixels = np.asarray(picture.convert("RGBA").getchannel("A"))
        else:
            pixels = np.asarray(picture if len(picture.getbands()) == 1 else picture.convert("L"))
    except (OSError, SyntaxError, ValueError) as error:
        raise ValueError(f"the mask cannot be read as a PNG in base64 ({error})") from None
    changes = np.diff(pixels.ravel() != 0, prepend=False, append=False)
    if np.count_nonzero(changes) > MAX_PNG_FLIPS:
        raise ValueError(f"the mask has more than {MAX_PNG_FLIPS:,} runs, the most that a PNG may have")
    return Painted(left, top, width, height, np.flatnonzero(changes), len(text))


def from_brush(packed: list[int], width: int, height: int) -> Painted:
    """Decode Label Studio's `rle`: the whole image as RGBA, in which all but alpha 0 is foreground."""
    check_size("the image", width, height)
    try:
        content = bytes(iter(packed))
        bits = f"{int.from_bytes(content):0{8 * len(content)}b}"
        flips = _alpha_flips(bits, _CHANNELS * width * height)
    except (ValueError, TypeError):
        raise ValueError(f"the brush's rle does not hold a picture of {width} x {height} pixels") from None
    return Painted(0, 0, width, height, np.array(flips, np.int64), len(content))


def _alpha_flips(bits: str, count: int) -> list[int]:
    """Read `count` packed values, of which each fourth is an alpha.

    The header holds the count (32 bits), the width of a value (5) and four widths for lengths (4 each). A
    block holds whether one value repeats (1 bit), the choice of a width (2), its length, and its values.
    Widths and lengths are stored less one.
    """
    if int(bits[:32], 2) != count:
        raise ValueError
    value_width = int(bits[32:37], 2) + 1
    length_widths = [int(bits[at : at + 4], 2) + 1 for at in range(37, 53, 4)]
    flips: list[int] = []
    at, done, is_inside = 53, 0, False
    while done < count:
        first_value = at + 3 + length_widths[int(bits[at + 1 : at + 3], 2)]
        length = int(bits[at + 3 : first_value], 2) + 1
        stored = 1 if bits[at] == "1" else length
        at = first_value + stored * value_width
        if at > len(bits):
            raise ValueError
        # The pixels whose alpha lies in this block. Where one value repeats, only the first can flip.
        for pixel in range(done // _CHANNELS, min(done + length, count) // _CHANNELS)[:stored]:
            value = first_value + min(_CHANNELS * pixel + 3 - done, stored - 1) * value_width
            if ("1" in bits[value : value + value_width]) != is_inside:
                flips.append(pixel)
                is_inside = not is_inside
        done += length
    return [*flips, count // _CHANNELS] if is_inside else flips
