"""Masks that are not there, or that cover nothing."""

from collections.abc import Iterator
from dataclasses import replace

import numpy as np

from boxscore._util.arrays import Bools, Floats, Rows
from boxscore._util.messages import Remedy
from boxscore._util.wording import counted
from boxscore.geometry.base import Geometry, Outlines
from boxscore.loading.checks.problems import Problem, doubt, misreading, remark
from boxscore.protocols.shapes import Shape
from boxscore.tables.dataset import Dataset
from boxscore.tables.objects import Table, Truth
from boxscore.tables.shapes import Masks

# Real datasets hold a few polygons that are too thin for any pixel.
_MANY = 0.02
_DOUBTFUL, _NEARLY_ALL = 0.1, 0.9
_SMALLEST_SIDE = 4


def as_drawn(truth: Truth, dataset: Dataset, geometry: Geometry) -> tuple[Dataset, Geometry]:
    """Put back the truth whose masks a protocol has changed, for checks that measure no overlap."""
    from boxscore.geometry.masks import loose_outlines

    return replace(dataset, truth=truth), replace(geometry, truth=loose_outlines(truth, dataset.detections))


def mask_problems(dataset: Dataset, geometry: Geometry, shape: Shape) -> Iterator[Problem]:
    if shape.column != "masks":
        return
    truth, detections = dataset.truth, dataset.detections
    if len(detections) and (detections.masks is None or not detections.masks.present.any()):
        yield misreading(
            f"{detections.source.name}: there are no masks, so mask AP would score the boxes as rectangles.",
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
    yield from _empty_masks(truth, geometry.truth)
    yield from _empty_masks(detections, geometry.detections)


def _empty_masks(table: Table, outlines: Outlines) -> Iterator[Problem]:
    """Find masks that cover nothing although their box is of some size."""
    if (masks := table.masks) is None or not (count := np.count_nonzero(masks.present)):
        return
    is_truth = isinstance(table, Truth)
    if len(stray := _stray_polygons(table, masks, outlines)):
        message = (
            f"{table.where(int(stray[0]))}: the polygon covers no pixel of its box or of its image, "
            f"so nothing can match it ({len(stray):,} of {count:,} are like this). "
            "A polygon is a list of x, y, x, y ... in pixels, with at least three points."
        )
        # A poor detector's polygons may be anywhere.
        refused_from = _MANY if is_truth else _NEARLY_ALL
        yield _graded(message, len(stray) / count, refused_from)
    if len(blank := _sizeable(table, masks.run_coded & (outlines.bounds.width <= 0))[0]):
        message = (
            f"{table.where(int(blank[0]))}: the mask has no pixel, so nothing can match it "
            f"({len(blank):,} of {count:,} are like this). Check how the masks were made binary and encoded."
        )
        # An untrained detector's masks may all be blank, and a good one has a few among its faintest.
        if is_truth or len(blank) >= _NEARLY_ALL * count:
            yield _graded(message, len(blank) / count, _MANY if is_truth else np.inf)


def _graded(message: str, share: float, refused_from: float) -> Problem:
    if share >= refused_from:
        return misreading(message)
    return doubt(message) if share >= _DOUBTFUL else remark(message)


def _sizeable(table: Table, flagged: Bools) -> tuple[Rows, Floats, Floats]:
    """Return the flagged rows whose box is of some size, their corners, and their images' sizes."""
    rows = np.flatnonzero(flagged)
    sizes = np.nan_to_num(table.images.known_sizes(), nan=np.inf).take(table.image[rows], axis=0)
    boxes = np.hstack([np.zeros_like(sizes), sizes]) if table.boxes is None else table.boxes[rows].xyxy
    kept = np.flatnonzero(np.minimum(*(boxes[:, 2:] - boxes[:, :2]).T) >= _SMALLEST_SIDE)
    return rows[kept], boxes.take(kept, axis=0), sizes.take(kept, axis=0)


def _stray_polygons(table: Table, masks: Masks, outlines: Outlines) -> Rows:
    """Find the polygons that enclose nothing, lie outside the image, or have little to do with their box."""
    rows, boxes, sizes = _sizeable(table, drawn := masks.rings.filled)
    if not len(rows):
        return rows
    bounds = outlines.bounds[rows].xyxy
    low, high = np.maximum(boxes[:, :2], 0), np.minimum(boxes[:, 2:], sizes)
    shared = np.minimum(bounds[:, 2:], high) - np.maximum(bounds[:, :2], low)
    # A polygon in fractions of the image spans a pixel, and its loose bounds three.
    apart = shared <= (0 if table.boxes is None else np.minimum(0.2 * (high - low), 3))
    corners = np.zeros(len(table), np.int32)
    corners[drawn] = np.maximum.reduceat(masks.rings.values, masks.rings.offsets[:-1][drawn]) // 2
    return rows.compress(apart[:, 0] | apart[:, 1] | (corners[rows] < 3))
