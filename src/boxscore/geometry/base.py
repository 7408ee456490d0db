"""What the engine asks of a kind of shape."""

import typing
from collections.abc import Callable, Sequence
from typing import Any

import numpy as np

from boxscore._util.arrays import Bools, Floats, Indices, Rows
from boxscore._util.frozen import frozen
from boxscore._util.messages import Remedy
from boxscore.protocols.rules import Protocol
from boxscore.tables.objects import AnyTable, Detections, Table, Truth
from boxscore.tables.shapes import Boxes

SCORE_BOXES = Remedy("iou_type", "bbox", "To score its boxes, use {}.")

Measure = Callable[[Indices, Indices, Bools, float], Floats]
"""Overlaps of pairs, given as (detection rows, truth rows, which truths are regions, floor).

The flags have one entry a truth row. Against a region the overlap is the share of the detection
that lies inside it. An overlap that is sure to be under the floor may be reported as 0. Pairs arrive
grouped by image and detection, and several threads call at once, each with images of its own.
"""


@frozen
class Outlines:
    """The shapes of one table, as far as the engine needs to know them."""

    bounds: Boxes
    """Two shapes whose bounds do not intersect have no overlap."""
    area: Floats | None = None
    """Each shape's area for the area ranges, where that is not the area of its bounds."""
    quads: Floats | None = None
    """(n, 8) corners, where the shapes are oriented boxes."""
    extents: Callable[[Rows], Boxes] | None = None
    """Gives the boxes around some rows' shapes, where `bounds` are something else."""

    def upright(self, table: Table, rows: Rows) -> Floats:
        """Return the corners of some rows' own boxes, or else of those around their shapes."""
        return self.corners(rows)[0] if table.boxes is None else table.boxes[rows].xyxy

    def corners(self, rows: Rows) -> tuple[Floats, Floats]:
        """Return the corners of the upright boxes around some shapes, and any oriented box's own."""
        boxes = self.bounds[rows] if self.extents is None else self.extents(rows)
        return boxes.xyxy, np.empty((len(rows), 0)) if self.quads is None else self.quads[rows]


@frozen
class Geometry:
    truth: Outlines
    detections: Outlines
    measure: Measure | None = None
    """None for shapes that are their own bounds."""
    unmeasurable: Bools | None = None
    """Objects that do not count because they give nothing to measure, such as poses without points."""
    overlaps_apart: bool = False
    """Whether shapes are similar to some degree at any distance, so that bounds rule nothing out."""
    reach: Callable[[float], tuple[Boxes, Boxes]] | None = None
    """Where shapes can be similar a little apart: gives the boxes of the truth and of the detections that
    intersect for every pair whose overlap reaches a floor above 0."""

    def measures(self, truth: Truth, rows: Bools) -> bool:
        """Whether these objects all have shapes that can cover a detection."""
        has_shapes = truth.masks is None or self.truth.quads is not None or truth.masks.present[rows].all()
        return bool(has_shapes and not self.overlaps_apart)


def sizing_boxes(detections: Detections, protocol: Protocol) -> Boxes | None:
    """Return the boxes that size masks or poses, or None if the shapes themselves do."""
    return detections.boxes if protocol.detection_area == "box" else None


Drawing = dict[str, Any]
"""One shape for a page, in pixels: its `box`, and any `runs`, `points` or `corners`."""


class ShapeModule(typing.Protocol):
    """What the module of each shape provides."""

    def prepare(self, truth: Truth, detections: Detections, protocol: Protocol) -> Geometry:
        """Get the shapes of two paired tables ready to be measured."""

    def as_scored(self, table: AnyTable) -> AnyTable:
        """Fill in the shapes that scoring takes from others, such as the boxes around masks."""

    def drawings(self, tables: Sequence[Table], scale: Floats) -> list[list[Drawing]]:
        """Describe the rows of paired tables, `as_scored`. Coordinates times `scale` are pixels."""


def drawings_of(scale: Floats, **points: Floats) -> list[Drawing]:
    """Turn columns of x and y values into a drawing for each row."""
    listed = [
        np.nan_to_num(column.reshape(-1, 2) * scale).round(1).reshape(len(column), -1).tolist()
        for column in points.values()
        if len(column)
    ]
    return [dict(zip(points, row, strict=True)) for row in zip(*listed, strict=True)]
