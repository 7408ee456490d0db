"""Axis-aligned boxes, which are their own bounds."""

from boxscore._util.errors import InputError
from boxscore._util.messages import Remedy
from boxscore.geometry.base import Geometry, Outlines
from boxscore.protocols.rules import Protocol
from boxscore.tables.objects import Detections, Table, Truth


def prepare(truth: Truth, detections: Detections, protocol: Protocol) -> Geometry:
    return Geometry(_outlines(truth), _outlines(detections))


def _outlines(table: Table) -> Outlines:
    if table.boxes is None and table.masks is not None:
        from boxscore.geometry.masks import outlines

        return outlines(table)
    if table.boxes is None:
        raise InputError(
            f"{table.source.name} holds no boxes.",
            Remedy("iou_type", sentence="Name the shapes that it does hold with {}."),
        )
    return Outlines(table.boxes)
