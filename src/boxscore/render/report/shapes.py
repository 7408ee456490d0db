"""The shapes that were scored, as data for the page."""

from collections.abc import Sequence
from dataclasses import replace
from typing import Any

import numpy as np

from boxscore._util.arrays import Floats
from boxscore.geometry.masks import outlines, run_lengths
from boxscore.geometry.quads import corners_of
from boxscore.tables.objects import AnyTable, Detections, Table
from boxscore.tables.scaling import is_normalised
from boxscore.tables.shapes import Boxes

Data = dict[str, Any]


def as_scored(table: AnyTable, iou_type: str) -> AnyTable:
    """Fill in the shapes that scoring took from others, such as the boxes around masks."""
    if iou_type == "obb":
        quads = corners_of(table).reshape(-1, 4, 2)
        return replace(table, quads=quads, boxes=Boxes.enclosing(quads, normalised=is_normalised(table)))
    if iou_type == "bbox" and table.boxes is None:
        return replace(table, boxes=outlines(table).bounds)
    return table


def shape_data(tables: Sequence[Table], iou_type: str, size: Floats) -> list[list[Data]]:
    """Return each row's `box`, with its `runs`, `points` or `corners` if those are what was scored."""
    if iou_type == "segm":
        return [
            [{"box": box.tolist(), "runs": runs.tolist(), "height": height} for box, runs, height in masks]
            for masks in run_lengths(tables)
        ]
    return [_outlined(table, iou_type, size if is_normalised(table) else np.ones(2)) for table in tables]


def _outlined(table: Table, iou_type: str, scale: Floats) -> list[Data]:
    def listed(points: Floats) -> Any:
        scaled = np.nan_to_num(points.reshape(len(table), -1, 2) * scale)
        return scaled.round(1).reshape(len(table), -1).tolist()

    if not len(table):
        return []
    columns, boxes = {}, table.boxes
    if iou_type == "obb" and table.quads is not None:
        columns["corners"] = listed(table.quads)
    if iou_type == "keypoints" and table.keypoints is not None:
        points, boxes = _poses(table, table.keypoints)
        columns["points"] = listed(points)
    assert boxes is not None
    columns["box"] = listed(boxes.xyxy)
    return [dict(zip(columns, row, strict=True)) for row in zip(*columns.values(), strict=True)]


def _poses(table: Table, keypoints: Floats) -> tuple[Floats, Boxes]:
    """Return the points, with unlabelled ones at the origin, and the boxes around the others."""
    points = keypoints[:, :, :2]
    # A detector's third number is a confidence, which plays no part in scoring.
    seen = points.any(axis=2, keepdims=True) if isinstance(table, Detections) else keypoints[:, :, 2:] > 0
    around = np.hstack(
        [points.min(axis=1, where=seen, initial=np.inf), points.max(axis=1, where=seen, initial=-np.inf)]
    )
    stated = table.boxes.xyxy if table.boxes else 0
    return np.where(seen, points, 0), Boxes(np.where(np.isfinite(around), around, stated), corners=True)
