"""Axis-aligned boxes, which are their own bounds."""

from boxscore.data.errors import InputError
from boxscore.data.tables import Detections, Table, Truth
from boxscore.geometry.base import Geometry, Outlines
from boxscore.protocols import Protocol


def prepare(truth: Truth, detections: Detections, protocol: Protocol) -> Geometry:
    return Geometry(_outlines(truth), _outlines(detections))


def _outlines(table: Table) -> Outlines:
    if table.boxes is None and table.masks is not None:
        from boxscore.geometry.masks import outlines

        return outlines(table)
    if table.boxes is None:
        raise InputError(
            f"{table.source.name} holds no boxes. Name the shapes that it does hold with --iou-type."
        )
    return Outlines(table.boxes)
