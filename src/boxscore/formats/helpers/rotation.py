"""Boxes that come with an angle."""

import re
from dataclasses import replace

import numpy as np

from boxscore._util.arrays import Floats
from boxscore._util.errors import InputError
from boxscore._util.messages import Remedy, either
from boxscore._util.wording import counted
from boxscore.formats.options import ReadOptions
from boxscore.tables.objects import AnyTable
from boxscore.tables.scaling import in_pixels
from boxscore.tables.shapes import Boxes


def degrees_of(
    angles: Floats, field: str, source: str, options: ReadOptions, documented: str | None = None
) -> Floats | None:
    """Return a field's angles as degrees clockwise on the screen, or None if they turn no box.

    Tools agree on neither the unit nor the direction, and the field may be a heading that turns nothing.
    So unless the format has `documented` it, the user must say.
    """
    angles = np.nan_to_num(angles, posinf=0, neginf=0)
    if (convention := options.angles or documented) == "none" or not angles.any():
        return None
    if convention is None:
        is_radians = re.search(r"(?i)rad", field) or not (
            re.search(r"(?i)deg", field) or abs(angles).max() > 7
        )
        unit, option = "radians" if is_radians else "degrees", options.option("angles")
        raise InputError(
            f"{source}: `{field}` holds values such as {angles[abs(angles).argmax()]:g}, which may turn the "
            "boxes about their centres. Tools differ on the unit and the direction.",
            Remedy(option, unit, "Pass {} if it turns them clockwise on the screen,"),
            Remedy(option, f"{unit}-ccw", "{} if the other way,"),
            *either(option, ["none"], "or, if the boxes are upright,"),
        )
    degrees = np.degrees(angles) if convention.startswith("radians") else angles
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
    corners[rows] = (corners[rows] - centres) @ np.array([[cos, sin], [-sin, cos]]).transpose(
        2, 0, 1
    ) + centres
    around, values = Boxes.enclosing(corners[rows]), boxes.values.copy()
    values[rows] = around.xyxy if boxes.corners else around.xywh
    table = replace(table, boxes=replace(boxes, values=values))
    if not options.needs("quads"):
        return table.assuming(
            f"Read {counted(len(rows), 'rotated box')} in {table.source.name} as the upright boxes "
            f"around them."
        )
    if table.masks is not None:
        drawn = np.flatnonzero(table.masks.points.lengths == 8)
        corners[drawn] = table.masks.points[drawn].values.reshape(-1, 4, 2)
    return table if table.quads is not None else replace(table, quads=corners)
