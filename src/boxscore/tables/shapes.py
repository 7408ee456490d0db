"""Columns of boxes and masks, as their sources state them."""

from collections.abc import Sequence
from dataclasses import replace
from functools import cached_property
from typing import Literal, Self, get_args

import numpy as np
from numpy.typing import ArrayLike

from boxscore._util.arrays import Bools, Floats, Indices, Ragged, Rows, offsets_of
from boxscore._util.errors import InputError, unknown_name
from boxscore._util.frozen import frozen
from boxscore.tables._extents import extents

_FIRST_ROWS = 64

BoxLayout = Literal["xyxy", "xywh", "cxcywh", "xyxyn", "xywhn", "cxcywhn"]
BOX_LAYOUTS: tuple[str, ...] = get_args(BoxLayout)
LAYOUT_WORDS = {
    "xyxy": "two corners",
    "xywh": "the top left corner, width and height",
    "cxcywh": "the centre, width and height",
}


@frozen
class Boxes:
    """Axis-aligned boxes, one a row: left, top, then the far corner or else the width and height.

    Neither form is converted to the other for storage: the round trip changes last bits, and
    with them the verdict on an overlap that lies exactly on a threshold.
    """

    values: Floats
    corners: bool
    normalised: bool = False
    """Whether the values are fractions of the image's size rather than pixels."""

    @classmethod
    def from_layout(cls, values: ArrayLike, layout: str) -> Self:
        """Read an (n, 4) array in one of `BOX_LAYOUTS`."""
        if layout not in BOX_LAYOUTS:
            raise unknown_name("box layout", layout, BOX_LAYOUTS)
        rows = np.ascontiguousarray(values, np.float64)
        if rows.size == 0:
            rows = rows.reshape(0, 4)
        if rows.ndim != 2 or rows.shape[1] != 4:
            raise InputError(f"Boxes must have the shape (n, 4), not {rows.shape}.")
        if layout.startswith("cxcy"):
            rows = rows.copy()
            for axis in 0, 1:  # A column at a time is several times faster than two.
                rows[:, axis] -= rows[:, axis + 2] / 2
        return cls(rows, corners=layout.startswith("xyxy"), normalised=layout.endswith("n"))

    @classmethod
    def enclosing(cls, points: Floats, *, normalised: bool = False) -> Self:
        """Return the boxes around (n, k, 2) points, or (n, k, 3) keypoints. NaN if one is not finite."""
        count, each, stride = points.shape
        rows = np.ascontiguousarray(points, np.float64).reshape(count, each * stride)
        return cls(extents(rows, stride), True, normalised)

    def as_written(self, layout: str) -> Floats:
        """Return the numbers that `from_layout` was given in that layout, but for rounding."""
        if not layout.startswith("cxcy"):
            return self.values
        return np.hstack([self.xywh[:, :2] + self.xywh[:, 2:] / 2, self.xywh[:, 2:]])

    def __len__(self) -> int:
        return len(self.values)

    def __getitem__(self, rows: Rows | slice) -> Self:
        # `take` is several times as fast as indexing.
        values = self.values[rows] if isinstance(rows, slice) else self.values.take(rows, axis=0)
        return replace(self, values=np.ascontiguousarray(values))

    @property
    def width(self) -> Floats:
        return self.values[:, 2] - self.values[:, 0] if self.corners else self.values[:, 2]

    @property
    def height(self) -> Floats:
        return self.values[:, 3] - self.values[:, 1] if self.corners else self.values[:, 3]

    @property
    def area(self) -> Floats:
        return self.width * self.height

    @property
    def xywh(self) -> Floats:
        return np.column_stack([self.values[:, :2], self.width, self.height]) if self.corners else self.values

    @property
    def xyxy(self) -> Floats:
        if self.corners:
            return self.values
        corners = self.values.copy()
        for axis in 0, 1:
            corners[:, axis + 2] += corners[:, axis]
        return corners


def blank_boxes(boxes: Boxes, layout: str) -> Bools:
    """Flag the boxes that were written as four times 0, -1 or the like, as padding and placeholders are."""
    blank: Bools = boxes.values[:, 2] <= 0
    if blank.any():
        chosen = boxes[np.flatnonzero(blank)]
        # A converter may have turned four such corners into a corner and a size.
        forms = np.stack([chosen.as_written(layout), chosen.xyxy])
        fillers = forms[..., :1]
        blank[blank] = ((forms == fillers) & (fillers <= 0) & np.isfinite(fillers)).all(axis=2).any(axis=0)
    return blank


def are_surely_corners(values: Floats) -> bool:
    """Whether four numbers a row are corners, by the numbers alone.

    A left edge comes arbitrarily close to the right one and never passes it. Nothing makes a left edge stop
    so at the box's width.
    """
    near, far = values[:, :2], values[:, 2:]
    if (near[:_FIRST_ROWS] > far[:_FIRST_ROWS]).any() or (near > far).any():
        return False
    shares = near[far > 0] / far[far > 0]
    close = shares[shares > 0.75]
    if np.count_nonzero(np.bincount((100 * close).astype(int))) < 8 or shares.min() >= 0.5:
        return False
    return bool(len(close) >= 0.2 * len(shares) and (close > 0.9).sum() >= 0.2 * len(close))


@frozen
class Masks:
    """Masks in the three forms of COCO, left encoded. A mask uses one form; its other rows are empty."""

    sizes: Indices
    """(n, 2) height and width of each run-length mask; 0 for polygons, which take their image's size."""
    strings: Ragged
    """Compressed run lengths, as uint8 characters."""
    runs: Ragged
    """Plain run lengths, as uint32."""
    points: Ragged
    """x, y, x, y ... of all of a mask's polygons, as float64."""
    rings: Ragged
    """How many of those numbers each polygon takes, as int32."""

    @classmethod
    def from_polygons(cls, points: Ragged, rings: Ragged) -> Self:
        count = len(points)
        no_sizes = np.zeros((count, 2), np.int32)
        return cls(no_sizes, Ragged.empty(count, np.uint8), Ragged.empty(count, np.uint32), points, rings)

    @classmethod
    def from_strings(cls, sizes: Indices, strings: Ragged) -> Self:
        runs, points, rings = (Ragged.empty(len(sizes), kind) for kind in (np.uint32, np.float64, np.int32))
        return cls(sizes, strings, runs, points, rings)

    @classmethod
    def concatenate(cls, parts: Sequence["Masks"]) -> Self:
        columns = zip(*((part.strings, part.runs, part.points, part.rings) for part in parts), strict=True)
        return cls(np.concatenate([part.sizes for part in parts]), *map(Ragged.concatenate, columns))

    @cached_property
    def run_coded(self) -> Bools:
        """Which masks are given as run lengths."""
        sized = (self.sizes[:, 0] | self.sizes[:, 1]) != 0
        coded: Bools = sized | self.strings.filled | self.runs.filled
        return coded

    @property
    def present(self) -> Bools:
        """Which rows hold a mask at all."""
        present: Bools = self.run_coded | self.rings.filled
        return present

    @property
    def blank_strings(self) -> Bools:
        """Which compressed masks are a single run of background. A run ends with a character below `P`."""
        ends = offsets_of((self.strings.values < ord("P")).view(np.uint8))
        blank: Bools = np.diff(ends[self.strings.offsets]) == 1
        return blank

    def __len__(self) -> int:
        return len(self.sizes)

    def __getitem__(self, rows: Rows) -> "Masks":
        return Masks(
            self.sizes[rows], self.strings[rows], self.runs[rows], self.points[rows], self.rings[rows]
        )
