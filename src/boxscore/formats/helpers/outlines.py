"""The shapes that annotation tools draw, as a box and the polygons or painted mask inside it."""

import math
from collections.abc import Callable, Sequence
from dataclasses import dataclass

import numpy as np

from boxscore.formats.helpers.painted import Painted

Ring = Sequence[float]
"""x, y, x, y ... around a polygon."""

ELLIPSE_POINTS = 64
# Turning anything larger could overflow.
_LARGEST = 1e300


@dataclass(slots=True)
class Outline:
    box: Sequence[float]
    """The corners of the enclosing box."""
    rings: Sequence[Ring] = ()
    """Empty for an upright box and for a painted mask."""
    is_box: bool = True
    """Whether it was drawn as a box, upright or turned, and so does not follow the object's edge."""
    decode: Callable[[], Painted] | None = None
    """For a painted mask. It is called only if masks are scored."""


def box_around(points: Ring) -> Sequence[float]:
    if not points or len(points) % 2:
        raise ValueError("a polygon needs an x and a y for each point")
    if len(points) == 4:  # Most shapes are two corners, and this is several times as fast.
        x, y, other_x, other_y = points
        if x <= other_x and y <= other_y:
            return points
    xs, ys = points[0::2], points[1::2]
    return min(xs), min(ys), max(xs), max(ys)


def polygon(points: Ring) -> Outline:
    return Outline(box_around(points), [points], is_box=False)


def painted(box: Sequence[float], decode: Callable[[], Painted]) -> Outline:
    return Outline(box, is_box=False, decode=decode)


def turned_box(corners: Ring) -> Outline:
    return Outline(box_around(corners), [corners])


def rectangle(corners: Sequence[float], degrees: float = 0, pivot: Sequence[float] | None = None) -> Outline:
    """Return a box, turned clockwise on the screen about `pivot` or else its centre."""
    if degrees % 360 == 0:
        return Outline(corners)
    left, top, right, bottom = corners
    centre = (left + right) / 2, (top + bottom) / 2
    return turned_box(_turned(ring_of(corners), degrees, pivot or centre))


def ellipse(centre: Sequence[float], radii: Sequence[float], degrees: float = 0) -> Outline:
    (x, y), (radius_x, radius_y) = centre, radii
    angles = np.linspace(0, 2 * np.pi, ELLIPSE_POINTS, endpoint=False)
    ring = np.column_stack([x + radius_x * np.cos(angles), y + radius_y * np.sin(angles)]).ravel().tolist()
    cos, sin = math.cos(math.radians(degrees)), math.sin(math.radians(degrees))
    reach_x, reach_y = math.hypot(radius_x * cos, radius_y * sin), math.hypot(radius_x * sin, radius_y * cos)
    box = x - reach_x, y - reach_y, x + reach_x, y + reach_y
    return Outline(box, [_turned(ring, degrees, (x, y))], is_box=False)


def ring_of(corners: Sequence[float]) -> Ring:
    left, top, right, bottom = corners
    return left, top, right, top, right, bottom, left, bottom


def _turned(ring: Ring, degrees: float, pivot: Sequence[float]) -> Ring:
    if not all(abs(value) < _LARGEST for value in ring):
        raise ValueError("a coordinate is too large")
    cos, sin = math.cos(math.radians(degrees)), math.sin(math.radians(degrees))
    offsets = np.reshape(ring, (-1, 2)) - pivot
    turned: list[float] = (offsets @ [[cos, sin], [-sin, cos]] + pivot).ravel().tolist()
    return turned
