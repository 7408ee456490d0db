"""Rows that repeat another exactly."""

from collections.abc import Iterator

import numpy as np

from boxscore._util.arrays import Floats, Ragged, Rows
from boxscore.loading.checks.problems import Problem
from boxscore.tables.objects import Detections, Table

_SMALL_TABLE = 2000


def duplicate_problems(table: Table, sample: Table) -> Iterator[Problem]:
    """Find rows that repeat another. A large table is searched only if its sample has some."""
    if (len(table) > _SMALL_TABLE and not len(_repeats(sample))) or not len(repeats := _repeats(table)):
        return
    if isinstance(table, Detections):
        kind, harm = "detection", "false positives; saving predictions twice to one folder makes them"
    else:
        kind, harm = "object", "objects of their own, which are mostly missed. Remove them"
    yield Problem(
        f"{table.where(int(repeats.min()))}: an exact duplicate of an earlier {kind} "
        f"({len(repeats):,} of {len(table):,} are). Duplicates count as {harm}.",
        fatal=False,
    )


def _repeats(table: Table) -> Rows:
    columns: list[Floats] = [table.image.astype(np.float64), table.label.astype(np.float64)]
    if isinstance(table, Detections):
        columns.append(table.score)
    shapes = None if table.boxes is None else table.boxes.values, table.quads, table.keypoints
    columns += [shape.reshape(len(table), -1) for shape in shapes if shape is not None and shape.size]
    if table.masks is not None and table.boxes is None:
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
