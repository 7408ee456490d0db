"""Rows that repeat another exactly."""

import numpy as np

from boxscore._util.arrays import Floats, Ragged, Rows
from boxscore._util.ordering import Groups
from boxscore._util.threads import TASK_ROWS, in_parallel, spans
from boxscore.loading.checks import _digest
from boxscore.tables.objects import Detections, Table
from boxscore.tables.shapes import Boxes


def repeated_rows(table: Table, bounds: Boxes, by_image: Groups) -> Rows:
    """Return the rows that equal an earlier one. `by_image` has each image's detections by score."""
    scores = table.score if isinstance(table, Detections) else np.empty(0)

    def search(span: range) -> list[int]:
        return _digest.likely_repeats(
            by_image.rows, by_image.starts_of(span), scores, table.label, bounds.values
        )

    likely = set().union(*in_parallel(search, spans(by_image.starts, 4 * TASK_ROWS)))
    rows = np.sort(np.fromiter(likely, np.intp, len(likely)))
    return np.sort(rows[_repeats(table.take(rows))]) if likely else rows


def _repeats(table: Table) -> Rows:
    columns: list[Floats] = [table.image.astype(np.float64), table.label.astype(np.float64)]
    if isinstance(table, Detections):
        columns.append(table.score)
    shapes = None if table.boxes is None else table.boxes.values, table.quads, table.keypoints
    columns += [shape.reshape(len(table), -1) for shape in shapes if shape is not None and shape.size]
    if table.masks is not None:
        columns += map(_checksums, (table.masks.strings, table.masks.runs, table.masks.points))
    rows = np.column_stack(columns) + 0.0  # no negative zero
    # Odd multipliers that wrap around mix each row's bits into one number.
    mixers = np.cumprod(np.full(rows.shape[1], 0x9E3779B97F4A7C15, np.uint64))
    bits = rows.view(np.uint64)
    hashes = (bits ^ (bits >> np.uint64(32))) @ mixers
    if np.diff(np.sort(hashes)).all():
        return np.empty(0, np.intp)
    order = np.argsort(hashes, kind="stable")
    repeats: Rows = order[1:][(rows[order[1:]] == rows[order[:-1]]).all(axis=1)]
    return repeats


def _checksums(rows: Ragged) -> Floats:
    owner = np.repeat(np.arange(len(rows)), rows.lengths)
    place = np.arange(len(owner)) - rows.offsets[owner]
    return np.bincount(owner, rows.values * np.sqrt(place + 2), len(rows)).astype(np.float64)
