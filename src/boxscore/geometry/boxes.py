"""Axis-aligned boxes, which are their own bounds."""

from collections.abc import Sequence
from dataclasses import replace

from boxscore._util.arrays import Floats
from boxscore._util.errors import InputError
from boxscore._util.messages import Remedy
from boxscore.geometry.base import Drawing, Geometry, Outlines, drawings_of
from boxscore.protocols.rules import Protocol
from boxscore.tables.objects import AnyTable, Detections, Table, Truth
from boxscore.tables.shapes import Boxes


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


def bounds_of(table: Table) -> Boxes:
    """Return the boxes, or else those around the masks."""
    return _outlines(table).bounds


def as_scored(table: AnyTable) -> AnyTable:
    return replace(table, boxes=_outlines(table).bounds)


def drawings(tables: Sequence[Table], scale: Floats) -> list[list[Drawing]]:
    return [drawings_of(scale, box=_outlines(table).bounds.xyxy) for table in tables]
