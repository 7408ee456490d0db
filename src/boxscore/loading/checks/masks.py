"""Masks that are not there, or that cover nothing."""

from collections.abc import Iterator

import numpy as np

from boxscore._util.messages import Remedy
from boxscore._util.wording import counted
from boxscore.geometry.base import Geometry, Outlines
from boxscore.loading.checks.problems import Problem, doubt, misreading, remark
from boxscore.protocols.shapes import Shape
from boxscore.tables.dataset import Dataset
from boxscore.tables.objects import Table

# Real datasets hold a few polygons that are too thin for any pixel.
_MANY = 0.02
_SMALLEST_SIDE = 4


def mask_problems(dataset: Dataset, geometry: Geometry, shape: Shape) -> Iterator[Problem]:
    if shape.column != "masks":
        return
    truth, detections = dataset.truth, dataset.detections
    if len(detections) and (detections.masks is None or not detections.masks.present.any()):
        yield misreading(
            f"{detections.source.name} holds no masks, so mask AP would score its boxes as rectangles.",
            Remedy("iou_type", "bbox", "Give the file with the masks, or score boxes with {}."),
        )
    elif detections.masks is not None and len(bare := np.flatnonzero(~detections.masks.present)):
        yield doubt(
            f"{detections.where(int(bare[0]))}: there is no mask, so its box is scored as a rectangle "
            f"({counted(len(bare), 'detection')} in all)."
        )
    if truth.masks is not None and len(bare := np.flatnonzero(~truth.masks.present)):
        yield remark(
            f"{truth.where(int(bare[0]))}: there is no mask, so no detection can find this object "
            f"({counted(len(bare), 'object')} in all). Add the masks, or remove the objects."
        )
    yield from _idle_polygons(truth, geometry.truth, fatal_from=_MANY)
    # A poor detector's polygons may be anywhere.
    yield from _idle_polygons(detections, geometry.detections, fatal_from=0.9)


def _idle_polygons(table: Table, outlines: Outlines, fatal_from: float) -> Iterator[Problem]:
    """Find polygons that enclose nothing, lie outside the image, or have little to do with their own box."""
    if (masks := table.masks) is None or not (drawn := masks.rings.filled).any():
        return
    bounds = outlines.bounds.xyxy
    sizes = np.nan_to_num(table.images.known_sizes(), nan=np.inf).take(table.image, axis=0)
    boxes = np.hstack([np.zeros_like(sizes), sizes]) if table.boxes is None else table.boxes.xyxy
    low, high = np.maximum(boxes[:, :2], 0), np.minimum(boxes[:, 2:], sizes)
    shared = np.minimum(bounds[:, 2:], high) - np.maximum(bounds[:, :2], low)
    # A polygon in fractions of the image spans a pixel, and its loose bounds three.
    apart = (shared <= (0 if table.boxes is None else np.minimum(0.2 * (high - low), 3))).any(axis=1)
    corners = np.zeros(len(table), np.int32)
    corners[drawn] = np.maximum.reduceat(masks.rings.values, masks.rings.offsets[:-1][drawn]) // 2
    idle = drawn & (apart | (corners < 3)) & (boxes[:, 2:] - boxes[:, :2] >= _SMALLEST_SIDE).all(axis=1)
    if idle.any():
        message = (
            f"{table.where(int(idle.argmax()))}: the polygon covers no pixel of its box or of its image, "
            f"so nothing "
            f"can match it ({idle.sum():,} of {drawn.sum():,} are like this). A polygon is a list of x, "
            f"y, x, y ... "
            "in pixels, with at least three points."
        )
        yield misreading(message) if idle.sum() >= fatal_from * drawn.sum() else remark(message)
