"""The shapes that annotation tools draw, as a box and the polygons inside it."""

import math
from collections.abc import Mapping, Sequence
from dataclasses import dataclass
from itertools import chain

import numpy as np

from boxscore._util.arrays import Floats, Ragged
from boxscore._util.errors import InputError
from boxscore._util.messages import either
from boxscore.tables.shapes import Boxes, Masks
from boxscore.tables.source import Source

Ring = Sequence[float]
"""x, y, x, y ... around a polygon."""
Shape = Sequence[Ring]

ELLIPSE_POINTS = 64


@dataclass(slots=True)
class Outline:
    box: Sequence[float]
    """The corners of the enclosing box."""
    rings: Shape | None = ()
    """Empty for a plain box; None where the box stands for a shape that is not read."""


def box_around(points: Ring) -> Sequence[float]:
    if not points or len(points) % 2:
        raise ValueError("a polygon needs an x and a y for each point")
    xs, ys = points[0::2], points[1::2]
    return min(xs), min(ys), max(xs), max(ys)


def polygon(points: Ring) -> Outline:
    return Outline(box_around(points), [points])


def rectangle(corners: Sequence[float], degrees: float = 0, pivot: Sequence[float] | None = None) -> Outline:
    """Return a box, turned clockwise on the screen about `pivot` or else its centre."""
    if degrees % 360 == 0:
        return Outline(corners)
    left, top, right, bottom = corners
    centre = (left + right) / 2, (top + bottom) / 2
    return polygon(_turned(_ring_of(corners), degrees, pivot or centre))


def ellipse(centre: Sequence[float], radii: Sequence[float], degrees: float = 0) -> Outline:
    (x, y), (radius_x, radius_y) = centre, radii
    angles = np.linspace(0, 2 * np.pi, ELLIPSE_POINTS, endpoint=False)
    ring = np.column_stack([x + radius_x * np.cos(angles), y + radius_y * np.sin(angles)]).ravel().tolist()
    cos, sin = math.cos(math.radians(degrees)), math.sin(math.radians(degrees))
    reach_x, reach_y = math.hypot(radius_x * cos, radius_y * sin), math.hypot(radius_x * sin, radius_y * cos)
    return Outline((x - reach_x, y - reach_y, x + reach_x, y + reach_y), [_turned(ring, degrees, (x, y))])


def _ring_of(corners: Sequence[float]) -> Ring:
    left, top, right, bottom = corners
    return left, top, right, top, right, bottom, left, bottom


def _turned(ring: Ring, degrees: float, pivot: Sequence[float]) -> Ring:
    cos, sin = math.cos(math.radians(degrees)), math.sin(math.radians(degrees))
    offsets = np.reshape(ring, (-1, 2)) - pivot
    turned: list[float] = (offsets @ [[cos, sin], [-sin, cos]] + pivot).ravel().tolist()
    return turned


def shapes_of(source: Source, boxes: Boxes, drawn: Mapping[int, Shape | None]) -> list[Shape]:
    """Return each row's polygons: those that were drawn, or else its box."""
    for row, rings in drawn.items():
        if rings is None:
            raise InputError(
                f"{source.where(row)}: only the box of a painted mask is read from {source.format} files. "
                "Export the annotations as COCO JSON."
            )
    return [drawn.get(row) or [_ring_of(box)] for row, box in enumerate(boxes.xyxy.tolist())]


def masks_of(shapes: Sequence[Shape]) -> Masks:
    rings = list(chain.from_iterable(shapes))
    points = np.fromiter(chain.from_iterable(rings), np.float64)
    return Masks.from_polygons(
        Ragged.from_lengths(points, np.array([sum(map(len, shape)) for shape in shapes], np.int64)),
        Ragged.from_lengths(
            np.array([len(ring) for ring in rings], np.int32),
            np.array([len(shape) for shape in shapes], np.int64),
        ),
    )


def quads_of(source: Source, shapes: Sequence[Shape]) -> Floats:
    for row, shape in enumerate(shapes):
        if [len(ring) for ring in shape] != [8]:
            raise InputError(
                f"{source.where(row)}: an oriented box has four corners, and this shape has not.",
                *either("iou_type", ["segm", "bbox"], "Redraw it, or use"),
            )
    return np.array(shapes, np.float64).reshape(-1, 4, 2)
