"""Boxes that were dragged past their own edge, which Label Studio exports with a negative side."""

from dataclasses import replace

import numpy as np

from boxscore._util.wording import counted
from boxscore.tables.naming import are_uploads
from boxscore.tables.objects import Truth


def with_drags_undone(truth: Truth, *, is_from_label_studio: bool = False) -> Truth:
    """Read such a box as the one between its corners. In any format, the pictures' names can tell the tool.

    From elsewhere, or in most rows, negative sides are a sign of another layout and are left to be refused.
    """
    if (boxes := truth.boxes) is None:
        return truth
    with np.errstate(invalid="ignore", over="ignore"):
        rows = np.flatnonzero((boxes.width < 0) | (boxes.height < 0))
        if not 0 < 2 * len(rows) <= len(truth):
            return truth
        if not (is_from_label_studio or are_uploads(truth.images.all_names())):
            return truth
        corners, values = np.sort(boxes[rows].xyxy.reshape(-1, 2, 2), axis=1), boxes.values.copy()
    values[rows, :2] = corners[:, 0]
    values[rows, 2:] = corners[:, 1] if boxes.corners else abs(values[rows, 2:])
    area = None if truth.area is None else truth.area.copy()
    if area is not None:
        area[rows] = abs(area[rows])
    return replace(truth, boxes=replace(boxes, values=values), area=area).assuming(
        f"Read {counted(len(rows), 'box')} with a negative side, as in {truth.where(int(rows[0]))}, "
        "as dragged past the opposite edge."
    )
