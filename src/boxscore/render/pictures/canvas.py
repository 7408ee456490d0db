"""`Canvas`: a window on a picture, on which shapes and words are drawn."""

from collections.abc import Iterable, Sequence
from dataclasses import dataclass
from itertools import pairwise, product

import numpy as np
from PIL import Image, ImageDraw

from boxscore._util.arrays import Bools, Floats
from boxscore.geometry.base import Drawing
from boxscore.render.pictures.lettering import fitted
from boxscore.render.pictures.photos import Size

_PAPER, _INK, _RIM = "#1b2230", "#e8ecf2", "black"
_LINE_HEIGHT, _PADDING = 22, 6
_WIDEST_TAG = 320
# Pillow draws with 32-bit coordinates.
_FARTHEST = 1e6
_COCO_POINTS = 17
_COCO_LIMBS = (15, 13, 11, 12, 14, 16), (9, 7, 5, 6, 8, 10), (5, 11), (6, 12), (3, 1, 0, 2, 4)


@dataclass(frozen=True)
class Pen:
    colour: str
    width: int


Line = tuple[Pen | None, str]
"""A line of a caption, and the pen that it explains."""


class Canvas:
    def __init__(self, photo: Image.Image, frame: Size, window: Floats, scale: float) -> None:
        """Show a `window` of the `frame` that the shapes' coordinates refer to, and that the photo fills."""
        self._origin, self._scale = window[:2], scale
        width, height = self._placed(window[2:])[0].round().clip(1).astype(int).tolist()
        self._image = Image.new("RGB", (width, height), _PAPER)
        self._draw = ImageDraw.Draw(self._image)
        self._is_taken: Bools = np.zeros((height, width), np.bool_)

        inside = window.reshape(2, 2).clip(0, frame)
        left, top, right, bottom = self._placed(inside).round().astype(int).ravel().tolist()
        if right > left and bottom > top:
            source = (inside / frame * photo.size).ravel().tolist()
            part = photo.resize((right - left, bottom - top), Image.Resampling.BICUBIC, tuple(source))
            self._image.paste(part, (left, top))

    def _placed(self, coordinates: Sequence[float] | Floats) -> Floats:
        """Return x, y, x, y ... as (n, 2) positions on the canvas."""
        placed: Floats = (np.reshape(coordinates, (-1, 2)) - self._origin) * self._scale
        return placed.clip(-_FARTHEST, _FARTHEST)

    def trace(self, shapes: Sequence[tuple[Drawing, Pen]]) -> None:
        """Outline shapes, the later on top. All dark rims come first, so that none hides another's line."""
        for shape, pen in shapes:
            self._outline(shape, Pen(_RIM, pen.width + 2), gap=0)
        for shape, pen in shapes:
            self._outline(shape, pen, gap=1)

    def _outline(self, shape: Drawing, pen: Pen, gap: int) -> None:
        """The line of a box or a mask lies outside it, where it hides nothing of a small object."""
        if "runs" in shape and self._mask(shape, pen, gap):
            return
        if "corners" in shape:
            self._line(self._placed(shape["corners"] + shape["corners"][:4]), pen)
        elif any(shape.get("points", ())):
            self._pose(shape, pen, gap)
        else:
            self._box(shape["box"], pen, gap)

    def _box(self, box: Sequence[float], pen: Pen, gap: int) -> None:
        corners = np.sort(self._placed(box), axis=0).round().ravel()
        outside = corners + (gap + pen.width) * np.array([-1, -1, 1, 1])
        self._draw.rectangle(outside.tolist(), outline=pen.colour, width=pen.width)

    def _line(self, points: Floats, pen: Pen) -> None:
        self._draw.line(points.ravel().tolist(), pen.colour, pen.width, joint="curve")

    def _pose(self, shape: Drawing, pen: Pen, gap: int) -> None:
        """A point at the origin is not labelled. Only COCO's skeleton is known; any other gets its box."""
        points = self._placed(shape["points"])
        is_labelled = np.count_nonzero(np.reshape(shape["points"], (-1, 2)), axis=1) > 0
        if len(points) == _COCO_POINTS:
            for bone in (list(bone) for limb in _COCO_LIMBS for bone in pairwise(limb)):
                if is_labelled[bone].all():
                    self._line(points[bone], pen)
        else:
            self._box(shape["box"], pen, gap)
        reach = pen.width / 2 + 2
        for x, y in points[is_labelled].tolist():
            self._draw.ellipse((x - reach, y - reach, x + reach, y + reach), pen.colour)

    def _mask(self, shape: Drawing, pen: Pen, gap: int) -> bool:
        """Return whether it shows: it may be empty, or thinner than a pixel of the canvas."""
        around = self._placed(shape["box"]) + (gap + pen.width + 1) * np.array([[-1], [1]])
        (left, top), (right, bottom) = around.clip(0, self._image.size).astype(int).tolist()
        # Each pixel of the canvas is looked up in the runs, so that no mask is unpacked at its own size.
        x, y = (
            np.floor((np.arange(start, end) + 0.5) / self._scale + origin).astype(np.int64)
            for start, end, origin in zip((left, top), (right, bottom), self._origin, strict=True)
        )
        pixels, ends = x[:, None] * shape["height"] + y, np.cumsum(shape["runs"])
        is_in_frame = (y >= 0) & (y < shape["height"]) & (pixels < sum(shape["runs"]))
        inside = ((np.searchsorted(ends, pixels, side="right") % 2 == 1) & is_in_frame).T
        if not inside.any():
            return False
        line = _grown(inside, gap + pen.width) & ~_grown(inside, gap)
        self._image.paste(pen.colour, (left, top), Image.fromarray(line))
        return True

    def keep_clear(self, shapes: Iterable[Drawing]) -> None:
        """Let no tag cover any of these shapes that is small enough to vanish under one."""
        for shape in shapes:
            (left, top), (right, bottom) = self._placed(shape["box"]).round().clip(0).astype(int).tolist()
            if bottom - top < 2 * _LINE_HEIGHT:
                self._is_taken[top:bottom, left:right] = True

    def tag(self, shape: Drawing, pen: Pen, text: str, *, below: bool) -> None:
        """Write a label on one side of a shape, or else on the other. In a crowd there may be no room."""
        text, font = fitted(text, min(_WIDEST_TAG, self._image.width - 2 * _PADDING))
        width, height, gap = round(font.getlength(text)) + _PADDING, _LINE_HEIGHT - 2, pen.width + 2
        (left, top), (right, bottom) = self._placed(shape["box"]).round().astype(int).tolist()
        lines = [bottom + gap, top - gap - height] if below else [top - gap - height, bottom + gap]
        for line, start in product(lines, (left - gap, right + gap - width)):
            x = max(min(start, self._image.width - width), 0)
            y = max(min(line, self._image.height - height), 0)
            if not self._is_taken[y : y + height, x : x + width].any():
                self._is_taken[y : y + height, x : x + width] = True
                self._draw.rectangle((x, y, x + width, y + height), pen.colour, _RIM)
                self._draw.text((x + _PADDING / 2, y + height / 2), text, _RIM, font, "lm")
                return

    def captioned(self, lines: Sequence[Line], least_width: int) -> Image.Image:
        """Return the picture with lines of text below it."""
        width, top = max(self._image.width, least_width), self._image.height + _PADDING
        page = Image.new("RGB", (width, top + len(lines) * _LINE_HEIGHT + _PADDING), _PAPER)
        page.paste(self._image, ((width - self._image.width) // 2, 0))
        draw = ImageDraw.Draw(page)
        for number, (pen, words) in enumerate(lines):
            x, y = _PADDING, top + (number + 0.5) * _LINE_HEIGHT
            if pen:
                draw.line((x, y, x + _LINE_HEIGHT, y), pen.colour, pen.width)
                x += _LINE_HEIGHT + _PADDING
            text, font = fitted(words, width - x - _PADDING)
            draw.text((x, y), text, pen.colour if pen else _INK, font, "lm")
        return page


def _grown(flags: Bools, steps: int) -> Bools:
    """Add the pixels within so many steps of a flagged one."""
    for _ in range(steps):
        padded = np.pad(flags, 1)
        across = padded[:, :-2] | padded[:, 1:-1] | padded[:, 2:]
        flags = across[:-2] | across[1:-1] | across[2:]
    return flags
