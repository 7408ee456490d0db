"""Masks: polygons and run lengths, measured on runs and pixel for pixel as COCO does."""

from collections.abc import Sequence
from dataclasses import replace

import numpy as np
from numpy.typing import NDArray

from boxscore._util.arrays import Bools, Floats, Indices, Ragged, Rows
from boxscore._util.errors import InputError
from boxscore._util.messages import Remedy
from boxscore._util.ordering import grouped
from boxscore._util.threads import in_parallel, spans
from boxscore.geometry._masks import MAX_IMAGE_RUNS, MaskColumn, TooManyRunsError
from boxscore.geometry.base import SCORE_BOXES, Drawing, Geometry, Outlines, sizing_boxes
from boxscore.protocols.rules import Protocol
from boxscore.tables.masks import BAD_POLYGON, BAD_RUNS, MAX_PIXELS, MAX_SIDE, SIZE_LIMITS
from boxscore.tables.objects import AnyTable, Detections, Table, Truth
from boxscore.tables.shapes import Boxes, Masks

TASK_MASKS = 4096


def prepare(truth: Truth, detections: Detections, protocol: Protocol) -> Geometry:
    """Check all masks, and find their bounds. A detection with only a box gets that rectangle."""
    if len(truth) and (truth.masks is None or not truth.masks.present.any()):
        raise InputError(f"{truth.source.name} holds no masks.", SCORE_BOXES)
    frames = _frames([truth, detections])
    true, true_outlines = _survey(truth, frames, None if truth.area is None else np.isnan(truth.area))
    found, found_outlines = _survey(detections, frames)

    def measure(rows: Indices, truth_rows: Indices, regions: Bools, floor: float) -> Floats:
        overlaps: Floats = found.overlaps(true, rows, truth_rows, regions.view(np.uint8), floor)
        return overlaps

    if boxes := sizing_boxes(detections, protocol):
        found_outlines = Outlines(found_outlines.bounds, boxes.area)
    return Geometry(true_outlines, found_outlines, measure)


def outlines(table: Table) -> Outlines:
    """Return the tight box around each mask, zeros if it is empty, and its number of pixels."""
    return _survey(table, _frames([table]))[1]


def loose_outlines(truth: Truth, detections: Detections) -> Outlines:
    """Return bounds without drawing any polygon. `detections` may give an image's size."""
    return _survey(truth, _frames([truth, detections]), np.zeros(len(truth), np.bool_))[1]


def reshaped(truth: Truth, detections: Detections, objects: Bools, *, cuts: bool, fills: Bools) -> Truth:
    """Change the masks of some objects, which keep the areas that they had.

    With `cuts`, a pixel stays only with the smallest of the objects that cover it, and among equals with
    the last. Then holes are filled in the images that `fills` flags. `detections` may give an image's size.
    """
    assert truth.masks is not None
    frames = _frames([truth, detections])
    column, whole = _survey(truth, frames, np.zeros(len(truth), np.bool_))
    by_image = grouped(truth.image, len(truth.images), np.flatnonzero(objects).astype(np.int32))
    lengths = np.zeros(len(truth), np.int64)
    try:
        parts = in_parallel(
            lambda span: column.reshaped(
                by_image.rows, by_image.starts_of(span), cuts, fills.view(np.uint8), lengths
            ),
            spans(by_image.starts, TASK_MASKS) or [range(0)],
        )
    except TooManyRunsError as error:
        raise InputError(
            f"{truth.where(error.args[0])}: the masks of one image may have {MAX_IMAGE_RUNS:,} runs in all "
            "where they are cut or filled. Simplify them, or cut the image into tiles."
        ) from None

    changed = by_image.rows[lengths[by_image.rows] > 0]
    runs = Ragged.from_lengths(np.concatenate(parts), lengths[changed])
    parts.clear()  # The runs are copied twice more.
    new = replace(
        Masks.from_strings(frames[truth.image[changed]], Ragged.empty(len(changed), np.uint8)), runs=runs
    )
    rows = np.arange(len(truth))
    rows[changed] = len(truth) + np.arange(len(changed))
    assert whole.area is not None
    areas = whole.area if truth.area is None else np.where(np.isnan(truth.area), whole.area, truth.area)
    return replace(truth, masks=Masks.concatenate([truth.masks, new])[rows], area=areas)


def dense(table: Table, row: int) -> Bools:
    """Return one row's mask as a (height, width) array."""
    frames = _frames([table])
    lengths = _survey(table.take(np.array([row])), frames)[0].run_lengths(0)
    height, width = frames[table.image[row]]
    return np.repeat(np.arange(len(lengths)) % 2 == 1, lengths).reshape(width, height).T


def as_scored(table: AnyTable) -> AnyTable:
    return table


def run_lengths(tables: Sequence[Table]) -> list[list[tuple[Floats, Rows, int]]]:
    """Return, for each row of paired tables, its mask's corners, runs down the columns, and frame height."""
    frames = _frames(tables)

    def listed(table: Table) -> list[tuple[Floats, Rows, int]]:
        column, found = _survey(table, frames)
        runs = map(column.run_lengths, range(len(table)))
        return list(zip(found.bounds.xyxy, runs, frames[table.image, 0].tolist(), strict=True))

    return list(map(listed, tables))


def drawings(tables: Sequence[Table], scale: Floats) -> list[list[Drawing]]:
    """Masks are in pixels already."""
    return [
        [{"box": box.tolist(), "runs": runs.tolist(), "height": height} for box, runs, height in masks]
        for masks in run_lengths(tables)
    ]


def _frames(tables: Sequence[Table]) -> Indices:
    """Return each image's (height, width): its stated size, or else that of its run-length masks."""
    images = tables[0].images
    frames = np.full((len(images), 2), np.nan) if images.sizes is None else images.sizes[:, ::-1].copy()
    for table in tables:
        if table.masks is not None:
            _agree(frames, table, table.masks)
    known = _known(frames)
    fits = known & (frames.max(axis=1) <= MAX_SIDE) & (frames.clip(0, MAX_SIDE).prod(axis=1) <= MAX_PIXELS)
    for table in tables:
        if len(bad := np.flatnonzero(~fits[table.image])):
            image = table.image[bad[0]]
            where = f"{table.where(int(bad[0]))}: image {images.name(image)}"
            if known[image]:
                raise InputError(f"{where} is {_size(frames[image])} pixels, but {SIZE_LIMITS}.")
            raise InputError(
                f"{where} has no known size, which is needed to draw its masks.",
                Remedy(
                    "images",
                    sentence="State its width and height in the truth, or give the pictures with {}.",
                ),
            )
    return np.where(fits[:, None], frames, 0).astype(np.int32, order="C")


def _known(frames: Floats) -> Bools:
    return (frames[:, 0] > 0) & (frames[:, 1] > 0)


def _agree(frames: Floats, table: Table, masks: Masks) -> None:
    """Give images of unknown size that of their first run-length mask, and refuse masks that differ."""
    coded = masks.run_coded
    unknown = ~_known(frames)
    if unknown.any():
        rows = np.flatnonzero(coded & unknown[table.image])[::-1]
        frames[table.image[rows]] = masks.sizes[rows]
    heights, widths = (frames[:, side].take(table.image) != masks.sizes[:, side] for side in (0, 1))
    if len(bad := np.flatnonzero(coded & (heights | widths))):
        row, image = int(bad[0]), table.image[bad[0]]
        swapped = (masks.sizes[row, ::-1] == frames[image]).all()
        advice = "A mask's `size` is [height, width]." if swapped else "Resize masks to their image."
        raise InputError(
            f"{table.where(row)}: the mask is {_size(masks.sizes[row])} pixels, "
            f"but image {table.images.name(image)} is {_size(frames[image])}. {advice}"
        )


def _size(frame: NDArray[np.float64] | Indices) -> str:
    return f"{frame[1]:.10g} x {frame[0]:.10g}"


def _survey(table: Table, frames: Indices, exact: Bools | None = None) -> tuple[MaskColumn, Outlines]:
    """Check a table's masks. Polygons outside `exact` are not drawn, and get loose bounds and no area."""
    count = len(table)
    masks = table.masks or Masks.from_strings(np.zeros((count, 2), np.int32), Ragged.empty(count, np.uint8))
    boxes = np.empty((0, 4))
    if not (present := masks.present).all():
        if table.boxes is None:
            raise InputError(
                f"{table.where(int(present.argmin()))}: there is no mask. "
                f"Give every {table.source.unit} a mask, or else every {table.source.unit} a box."
            )
        if isinstance(table, Detections):
            boxes = table.boxes.xyxy
    column = MaskColumn(masks, boxes, table.image, frames)
    drawn = (np.ones(count, np.bool_) if exact is None else exact).view(np.uint8)
    starts = range(0, count, TASK_MASKS)
    for row in in_parallel(lambda start: column.survey(start, min(start + TASK_MASKS, count), drawn), starts):
        if row >= 0:
            raise InputError(f"{table.where(row)}: {BAD_RUNS if masks.run_coded[row] else BAD_POLYGON}.")
    bounds, areas = column.surveyed()
    return column, Outlines(Boxes(bounds, corners=True), areas)
