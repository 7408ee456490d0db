"""The best one-to-one choice among pairs: as many as possible, and among those the most overlap."""

from collections.abc import Callable

import numpy as np
from numpy.typing import NDArray

from boxscore._util.arrays import Bools, Floats, Indices, Offsets, Rows, offsets_of
from boxscore._util.errors import InputError
from boxscore.geometry.candidates import Candidates

# Shapes that compete, directly or through others, form a tangle. Its matrix may have this many cells.
MOST_CELLS = 25_000_000

Marks = Callable[[Rows], NDArray[np.uint64]]
"""Gives some rows numbers that depend on their content alone. They settle ties, so that order cannot."""


def chosen_of(pairs: Candidates, flags: Bools | Rows) -> Candidates:
    return Candidates(pairs.detection[flags], pairs.truth[flags], pairs.overlap[flags])


def assigned(pairs: Candidates, detection_marks: Marks, truth_marks: Marks) -> Candidates:
    is_chosen = np.bincount(pairs.detection)[pairs.detection] == 1
    is_chosen &= np.bincount(pairs.truth)[pairs.truth] == 1
    if len(contested := np.flatnonzero(~is_chosen)):
        rows = _numbered(pairs.detection[contested], detection_marks)
        columns = _numbered(pairs.truth[contested], truth_marks)
        is_chosen[contested] = _solved(rows, columns, pairs.overlap[contested])
    return chosen_of(pairs, is_chosen)


def _numbered(rows: Indices, marks: Marks) -> Indices:
    """Number the rows from 0 in the order of their marks."""
    numbers = np.bincount(rows).astype(np.int32)
    used = np.flatnonzero(numbers)
    numbers[used[np.argsort(marks(used))]] = np.arange(len(used))
    return numbers[rows]


def _solved(rows: Indices, columns: Indices, overlap: Floats) -> Bools:
    from scipy.sparse import coo_array
    from scipy.sparse.csgraph import connected_components

    height, width = rows.max() + 1, columns.max() + 1
    graph = coo_array((np.ones(len(rows)), (rows, columns + height)), shape=(height + width,) * 2)
    count, tangle_of = connected_components(graph, directed=False)
    tangle = tangle_of[rows]

    # Most tangles need no search: if all on one side like different partners best, each gets its own.
    is_chosen, is_open = np.zeros(len(rows), np.bool_), np.ones(count, np.bool_)
    for choosers, partners in (rows, columns), (columns, rows):
        best = favourites(choosers, partners, overlap)
        clashes = np.bincount(tangle[best], np.bincount(partners[best])[partners[best]] > 1, count) > 0
        is_chosen[best[(is_open & ~clashes)[tangle[best]]]] = True
        is_open &= clashes
    if len(left := np.flatnonzero(is_open[tangle])):
        (row, heights), (column, widths) = (_places(part, is_open) for part in np.split(tangle_of, [height]))
        is_chosen[left] = _searched(
            tangle[left], row[rows[left]], column[columns[left]], overlap[left], heights, widths
        )
    return is_chosen


def favourites(choosers: Indices, partners: Indices, overlap: Floats) -> Rows:
    """Return each chooser's pair with the most overlap, and among those the one with the last partner."""
    size = choosers.max(initial=-1) + 1
    most, last = np.zeros(size), np.zeros(size, np.int32)
    np.maximum.at(most, choosers, overlap)
    best = np.flatnonzero(overlap == most[choosers])
    np.maximum.at(last, choosers[best], partners[best])
    return best.compress(partners[best] == last[choosers[best]])


def _places(tangle: Indices, is_open: Bools) -> tuple[Offsets, Offsets]:
    """Return the place of each row within its tangle, and the tangles' sizes. Solved ones have none."""
    members = np.flatnonzero(is_open[tangle])
    members = members[np.argsort(tangle[members], kind="stable")]
    sizes, places = np.bincount(tangle[members], minlength=len(is_open)), np.zeros(len(tangle), np.int64)
    places[members] = np.arange(len(members)) - offsets_of(sizes)[tangle[members]]
    return places, sizes


def _searched(
    tangle: Indices, row: Offsets, column: Offsets, overlap: Floats, heights: Offsets, widths: Offsets
) -> Bools:
    from scipy.optimize import linear_sum_assignment

    if (heights * widths).max() > MOST_CELLS:
        largest = (heights * widths).argmax()
        raise InputError(
            f"In one image {heights[largest]:,} shapes compete for {widths[largest]:,} others, "
            f"and the product may be {MOST_CELLS:,} at most. "
            "Remove duplicates, raise the IoU threshold, or cut the image into tiles."
        )
    order, numbers = np.argsort(tangle, kind="stable"), np.flatnonzero(heights)
    ends, first_rows = np.cumsum(np.bincount(tangle)[numbers]), offsets_of(heights)
    # One pair more outweighs any gain in overlap.
    cells, gains = (row * widths[tangle] + column)[order], (heights[tangle] + 1 + overlap)[order]
    column_of, start = np.full(first_rows[-1], -1), 0
    sizes = (values.tolist() for values in (ends, first_rows[numbers], heights[numbers], widths[numbers]))
    for end, first, height, width in zip(*sizes, strict=True):
        matrix = np.zeros((height, width))
        matrix.put(cells[start:end], gains[start:end])
        chosen_rows, chosen_columns = linear_sum_assignment(matrix, maximize=True)
        column_of[first + chosen_rows], start = chosen_columns, end
    is_chosen: Bools = column_of[first_rows[tangle] + row] == column
    return is_chosen
