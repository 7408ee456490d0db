"""Oriented boxes: the exact overlap of quadrilaterals, convex or not, in either winding, or their ProbIoU.

ProbIoU is 1 - sqrt(1 - exp(-B) + 1e-7), where B is the Bhattacharyya distance between two normal
distributions, each with the centre and covariance of a shape's area. A shape without area overlaps nothing.
"""

import math
from collections.abc import Sequence
from dataclasses import replace

import numpy as np

from boxscore._util.arrays import Bools, Floats, Indices
from boxscore._util.errors import InputError
from boxscore._util.messages import Remedy
from boxscore.geometry import _quads
from boxscore.geometry.base import Drawing, Geometry, Outlines, drawings_of
from boxscore.protocols.rules import Protocol
from boxscore.tables.masks import MAX_COORDINATE
from boxscore.tables.objects import AnyTable, Detections, Table, Truth
from boxscore.tables.scaling import is_normalised
from boxscore.tables.shapes import Boxes, Masks


def prepare(truth: Truth, detections: Detections, protocol: Protocol) -> Geometry:
    """Four-cornered polygons, or else upright boxes, stand in where a table has no quadrilaterals."""
    true, true_outlines = _survey(truth, protocol)
    found, found_outlines = _survey(detections, protocol)
    by_probiou = protocol.oriented_overlap == "ProbIoU"

    def measure(rows: Indices, truth_rows: Indices, regions: Bools, floor: float) -> Floats:
        overlaps: Floats = found.overlaps(true, rows, truth_rows, regions.view(np.uint8), floor, by_probiou)
        return overlaps

    def reach(floor: float) -> tuple[Boxes, Boxes]:
        # A pair that passes has B <= -ln(floor (2 - floor)). Along either axis, B is at least the squared
        # distance of the centres over four times the sum of the variances. So the centres are at most
        # 2 sqrt(B) times the sum of the standard deviations apart.
        deviations = 2.001 * math.sqrt(abs(math.log(floor * (2 - floor))))
        return Boxes(true.widened(deviations), corners=True), Boxes(found.widened(deviations), corners=True)

    return Geometry(true_outlines, found_outlines, measure, reach=reach if by_probiou else None)


def corners_of(table: Table) -> Floats:
    if table.quads is not None:
        return table.quads.reshape(-1, 8)
    if table.masks is not None and (drawn := _four_cornered(table, table.masks)) is not None:
        return drawn
    if table.boxes is not None:
        return table.boxes.xyxy[:, [0, 1, 2, 1, 2, 3, 0, 3]]
    if len(table):
        raise InputError(f"{table.source.name} holds neither oriented nor upright boxes.")
    return np.empty((0, 8))


def _four_cornered(table: Table, masks: Masks) -> Floats | None:
    """Return the polygons if they are oriented boxes, which is how COCO files often hold those."""
    lengths, starts, numbers = masks.points.lengths, masks.points.offsets[:-1], masks.points.values
    fits = lengths == 8
    # A fifth corner may repeat the first.
    five = starts[lengths == 10]
    fits[lengths == 10] = (numbers[five] == numbers[five + 8]) & (numbers[five + 1] == numbers[five + 9])
    fits &= masks.rings.lengths == 1
    if fits.sum() <= len(fits) / 2:
        return None
    if not fits.all():
        raise InputError(
            f"{table.where(int(fits.argmin()))}: `segmentation` is not one polygon of four corners, as most "
            "of the others are.",
            Remedy("iou_type", "segm", "Make it an oriented box, or score masks with {}."),
        )
    corners: Floats = numbers[starts[:, None] + np.arange(8)]
    return corners


def _survey(table: Table, protocol: Protocol) -> tuple[_quads.QuadColumn, Outlines]:
    quads = np.ascontiguousarray(corners_of(table), np.float64)
    bounds = Boxes.enclosing(quads.reshape(-1, 4, 2), normalised=bool(table.boxes and table.boxes.normalised))
    if len(quads) and not -MAX_COORDINATE <= bounds.values.min() <= bounds.values.max() <= MAX_COORDINATE:
        row = int((np.abs(quads) <= MAX_COORDINATE).all(axis=1).argmin())
        raise InputError(f"{table.where(row)}: corners must be numbers within {MAX_COORDINATE:,.0f} of zero.")
    if protocol.least_rectangles:
        quads = _quads.least_rectangles(quads)
        bounds = Boxes.enclosing(quads.reshape(-1, 4, 2), normalised=bounds.normalised)
    areas = _quads.areas_of(quads)
    return _quads.QuadColumn(quads, bounds.values, areas), Outlines(bounds, areas, quads)


def overlaps_of_pairs(first: Floats, second: Floats) -> Floats:
    """Return the IoU of each of (n, 8) quadrilaterals with the one in the same row."""
    columns = [
        _quads.QuadColumn(quads, Boxes.enclosing(quads.reshape(-1, 4, 2)).values, _quads.areas_of(quads))
        for quads in map(np.ascontiguousarray, (first, second))
    ]
    rows = np.arange(len(first), dtype=np.int32)
    overlaps: Floats = columns[0].overlaps(columns[1], rows, rows, np.zeros(len(rows), np.uint8), 0)
    return overlaps


def as_scored(table: AnyTable) -> AnyTable:
    quads = corners_of(table).reshape(-1, 4, 2)
    return replace(table, quads=quads, boxes=Boxes.enclosing(quads, normalised=is_normalised(table)))


def drawings(tables: Sequence[Table], scale: Floats) -> list[list[Drawing]]:
    corners = (corners_of(table).reshape(-1, 4, 2) for table in tables)
    return [drawings_of(scale, corners=quads, box=Boxes.enclosing(quads).xyxy) for quads in corners]
