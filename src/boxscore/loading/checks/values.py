"""Numbers that cannot be scored, whatever format they came in."""

import sys
from collections.abc import Iterator

import numpy as np

from boxscore._util.arrays import Bools, Floats
from boxscore._util.messages import Remedy
from boxscore._util.threads import in_parallel
from boxscore.loading.checks import _values
from boxscore.loading.checks.bounds import layout_of
from boxscore.loading.checks.mends import BOX_OPTIONS
from boxscore.loading.checks.problems import Problem, fault, misreading
from boxscore.tables.objects import AnyTable, Detections, Table
from boxscore.tables.shapes import Boxes

# Far beyond any picture, and small enough that no product of two sides overflows.
MAX_COORDINATE = 1e15


def value_problems(table: Table) -> Iterator[Problem]:
    """Find values that are not finite, and sizes that are negative."""
    doubtful = table.boxes is not None and not _are_sound(table.boxes)
    for name, values, wrong in _out_of_range(table, doubtful):
        rule = "be a finite number" if name == "score" else f"hold finite numbers up to {MAX_COORDINATE:g}"
        found = values[wrong.argmax()].tolist()
        yield _problem(table, wrong, f"the {name} {found!r:.80} must {rule}", "Correct or remove it.")
    if doubtful and table.boxes is not None:
        yield from _negative_sizes(table, table.boxes)
    if table.area is not None and (negative := table.area < 0).any():
        found = table.area[negative.argmax()]
        yield _problem(table, negative, f"the area {found:g} is negative", "Correct it.")


def are_plainly_sound(boxes: Boxes, score: Floats | None, area: Floats | None) -> bool:
    """Whether these columns have no problems, told without the cost of building a table."""
    return (
        _are_sound(boxes)
        and (score is None or _values.are_within(score, sys.float_info.max))
        and (area is None or not np.count_nonzero(area < 0))
    )


def finite_rows(table: AnyTable) -> AnyTable:
    """Return the rows that further checks can measure."""
    faults = [wrong for _, _, wrong in _out_of_range(table, with_boxes=True)]
    return table.take(np.flatnonzero(~np.any(faults, axis=0))) if faults else table


def _are_sound(boxes: Boxes) -> bool:
    return _values.are_sound(np.ascontiguousarray(boxes.values), boxes.corners, MAX_COORDINATE / 2)


def _are_within(values: Floats, limit: float) -> bool:
    flat, step = np.ascontiguousarray(values, np.float64).reshape(-1), 1 << 20
    parts = [flat[first : first + step] for first in range(0, len(flat), step)]
    return all(in_parallel(lambda part: _values.are_within(part, limit), parts))


def _out_of_range(table: Table, with_boxes: bool) -> Iterator[tuple[str, Floats, Bools]]:
    columns = {
        "box": table.boxes.values if with_boxes and table.boxes is not None else None,
        "keypoints": table.keypoints,
        "corners": table.quads,
        "score": table.score if isinstance(table, Detections) else None,
    }
    for name, values in columns.items():
        limit = np.finfo(np.float64).max if name == "score" else MAX_COORDINATE
        if values is not None and not _are_within(values, limit):
            yield name, values, np.asarray(~(np.abs(values) <= limit).reshape(len(values), -1).all(axis=1))


def _negative_sizes(table: Table, boxes: Boxes) -> Iterator[Problem]:
    with np.errstate(invalid="ignore", over="ignore"):
        mirrored, upside_down = boxes.width < 0, boxes.height < 0
    if not (wrong := mirrored | upside_down).any():
        return
    layout, advice = layout_of(boxes, table.source), "Correct or remove it."
    other: str | Remedy = ""
    # Widths and heights read as corners go wrong on either axis, and not for every box.
    if len(table) > 1 and upside_down.all() and (mirrored.all() or not mirrored.any()):
        advice = "The boxes are upside down: y must grow downward, and the top left corner come first."
    elif boxes.corners:
        advice = "If the corners are swapped or upside down, put the top left one first."
    if boxes.corners and table.source.layout:
        as_sizes, opening = (
            layout.replace("xyxy", "xywh"),
            "If the last two numbers are width and height, pass",
        )
        other = Remedy(BOX_OPTIONS[table.side], as_sizes, f"{opening} {{}}.")
        other = f"{opening} {as_sizes} as the box layout." if table.source.format == "batch" else other
    found = boxes[wrong.argmax() + np.arange(1)].as_written(layout)[0].tolist()
    problem = _problem(
        table, wrong, f"read as {layout}, the box {found} has a negative width or height", advice, other
    )
    # An untrained detector makes such boxes, and they can be scored: they match nothing.
    yield misreading(problem.message) if isinstance(table, Detections) else problem


def _problem(table: Table, wrong: Bools, finding: str, *advice: str | Remedy) -> Problem:
    count = int(wrong.sum())
    others = f" ({count:,} of {len(table):,} are like this)" if count > 1 else ""
    return fault(f"{table.where(int(wrong.argmax()))}: {finding}{others}.", *advice)
