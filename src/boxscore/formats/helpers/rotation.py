"""Boxes that come with an angle."""

import math
from collections import defaultdict
from collections.abc import Iterator, Mapping
from contextlib import contextmanager
from contextvars import ContextVar
from dataclasses import replace
from functools import lru_cache

import numpy as np

from boxscore._util.arrays import Floats
from boxscore._util.errors import InputError
from boxscore._util.messages import Remedy, either
from boxscore._util.wording import counted
from boxscore.formats.helpers.spelling import number_of
from boxscore.formats.options import ReadOptions
from boxscore.tables.objects import AnyTable
from boxscore.tables.scaling import in_pixels
from boxscore.tables.schema import ANGLES, plain_name
from boxscore.tables.shapes import Boxes

_fields_met: ContextVar[set[str]] = ContextVar("angle_fields")


@contextmanager
def watching_angles() -> Iterator[set[str]]:
    """Collect the fields that are read as angles within the block. If there are none, a unit is refused."""
    fields: set[str] = set()
    token = _fields_met.set(fields)
    try:
        yield fields
    finally:
        _fields_met.reset(token)


@lru_cache
def angle_fields(names: tuple[str, ...], exempt: tuple[str, ...] = ()) -> list[str]:
    return [name for name in names if plain_name(name) in ANGLES and name not in exempt]


def angles_in(record: Mapping[str, object], exempt: tuple[str, ...] = ()) -> dict[str, float]:
    """Return the fields that have the name of an angle and hold a number."""
    names = angle_fields(tuple(record), exempt)
    return {name: angle for name in names if (angle := angle_in(record[name])) is not None}


def angle_in(value: object) -> float | None:
    """Return a field's number. Anything else, such as `left`, is a user's attribute and turns nothing."""
    try:
        return None if isinstance(value, bool) else number_of(value, "the angle")
    except ValueError:
        return None


class Angles:
    """Converts the angles of shapes that come one at a time, as `degrees_of` does a column."""

    def __init__(self, source: str, options: ReadOptions) -> None:
        self._source, self._options = source, options
        self._met = _fields_met.get(set())
        self._unexplained: defaultdict[str, list[float]] = defaultdict(list)
        self._has_fields = self._has_fixed = False

    def degrees(self, angle: float, field: str, documented: str | None = None) -> float:
        """Return the turn in degrees, clockwise. `documented` is the unit that the field's tool writes."""
        self._met.add(field)
        self._has_fields = True
        if (convention := self._options.angles or documented) is None and angle:
            self._unexplained[field].append(angle)
        return 0 if convention is None or convention == "none" else angle * _degrees_per_unit(convention)

    def fixed(self, value: object) -> float:
        """Return the `rotation` that is part of a drawn shape: degrees clockwise, whatever the option."""
        if not value or not (degrees := number_of(value, "rotation")):
            return 0
        self._met.add("rotation")
        self._has_fixed = True
        return degrees

    def finish(self) -> None:
        """Ask for the unit of the angles that have none. It takes all their values to suggest one."""
        for field, angles in self._unexplained.items():
            degrees_of(np.array(angles), field, self._source, self._options)
        if self._has_fixed and not self._has_fields and self._options.angles not in (None, "degrees"):
            raise InputError(
                f"{self._source}: the format itself says how its shapes are turned: in degrees, clockwise.",
                Remedy(self._options.option("angles"), sentence="Leave out {}."),
            )


def degrees_of(
    angles: Floats, field: str, source: str, options: ReadOptions, documented: str | None = None
) -> Floats | None:
    """Return a field's angles as degrees clockwise on the screen, or None if they turn no box.

    Tools agree on neither the unit nor the direction, and the field may be a heading that turns nothing.
    So unless the format has `documented` it, the user must say.
    """
    _fields_met.get(set()).add(field)
    angles = np.nan_to_num(angles, posinf=0, neginf=0)
    if (convention := options.angles or documented) == "none" or not angles.any():
        return None
    if convention is None:
        is_radians = "rad" in field.lower() or ("deg" not in field.lower() and abs(angles).max() <= 7)
        unit, option = "radians" if is_radians else "degrees", options.option("angles")
        raise InputError(
            f"{source}: `{field}` holds values such as {angles[abs(angles).argmax()]:g}, which may turn the "
            "boxes about their centres. Tools differ on the unit and the direction.",
            Remedy(option, unit, "Pass {} if it turns them clockwise on the screen,"),
            Remedy(option, f"{unit}-ccw", "{} if the other way,"),
            *either(option, ["none"], "or, if the boxes are upright,"),
        )
    return angles * _degrees_per_unit(convention)


def _degrees_per_unit(convention: str) -> float:
    degrees = math.degrees(1) if convention.startswith("radians") else 1
    return -degrees if convention.endswith("-ccw") else degrees


def turned(table: AnyTable, degrees: Floats, options: ReadOptions) -> AnyTable:
    """Turn each box about its centre. Its place is taken by the upright box around it."""
    table = in_pixels(table)  # Fractions of a width and of a height do not turn into one another.
    if (boxes := table.boxes) is None:
        return table
    corners = boxes.xyxy[:, [0, 1, 2, 1, 2, 3, 0, 3]].reshape(-1, 4, 2)
    rows = np.flatnonzero(degrees % 360)
    centres, radians = corners[rows].mean(axis=1, keepdims=True), np.radians(degrees[rows])
    # Rounded, so that a quarter turn gives an upright box exactly.
    cos, sin = np.cos(radians).round(15), np.sin(radians).round(15)
    rotations = np.array([[cos, sin], [-sin, cos]]).transpose(2, 0, 1)
    corners[rows] = (corners[rows] - centres) @ rotations + centres
    around, values = Boxes.enclosing(corners[rows]), boxes.values.copy()
    values[rows] = around.xyxy if boxes.corners else around.xywh
    table = replace(table, boxes=replace(boxes, values=values))
    if not options.needs("quads"):
        rotated = counted(len(rows), "rotated box")
        return table.assuming(f"Read {rotated} in {table.source.name} as the upright boxes around them.")
    if table.masks is not None:
        drawn = np.flatnonzero(table.masks.points.lengths == 8)
        corners[drawn] = table.masks.points[drawn].values.reshape(-1, 4, 2)
    return table if table.quads is not None else replace(table, quads=corners)
