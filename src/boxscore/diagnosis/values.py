"""Numbers that cannot be scored, whatever format they came in."""

from collections.abc import Iterator

import numpy as np

from boxscore.data.arrays import Bools
from boxscore.data.shapes import Boxes
from boxscore.data.tables import Detections, Table
from boxscore.diagnosis.problems import Problem

# Far beyond any picture, and small enough that no product of two sides overflows.
MAX_COORDINATE = 1e15


def value_problems(table: Table) -> Iterator[Problem]:
    """Find values that are not finite, and boxes of negative size."""
    columns = {
        "box": None if table.boxes is None else table.boxes.values,
        "keypoints": table.keypoints,
        "corners": table.quads,
        "score": table.score if isinstance(table, Detections) else None,
    }
    for name, values in columns.items():
        limit = np.finfo(np.float64).max if name == "score" else MAX_COORDINATE
        if values is not None and values.size and not -limit <= values.min() <= values.max() <= limit:
            wrong = np.asarray(~(np.abs(values) <= limit).reshape(len(values), -1).all(axis=1))
            found = values[wrong.argmax()].tolist()
            rule = "be a finite number" if name == "score" else f"hold finite numbers up to {limit:g}"
            yield _problem(table, wrong, f"the {name} {found!r:.80} must {rule}", "Correct or remove it.")
    if table.boxes is not None:
        yield from _negative_sizes(table, table.boxes)
    if table.area is not None and (negative := table.area < 0).any():
        yield _problem(
            table, negative, f"the area {table.area[negative.argmax()]:g} is negative", "Correct it."
        )


def _negative_sizes(table: Table, boxes: Boxes) -> Iterator[Problem]:
    with np.errstate(invalid="ignore"):
        wrong = (boxes.width < 0) | (boxes.height < 0)
    if not wrong.any():
        return
    flag = "--dt-boxes" if isinstance(table, Detections) else "--gt-boxes"
    found = boxes.values[wrong.argmax()].tolist()
    advice = "Correct or remove it."
    if boxes.corners:
        advice = (
            f"If the last two numbers are width and height, pass {flag} xywh; "
            "if the corners are upside down, put the top left one first."
        )
    reading = f"read as {table.source.layout}, " if table.source.layout else ""
    yield _problem(table, wrong, f"{reading}the box {found} has a negative width or height", advice)


def _problem(table: Table, wrong: Bools, finding: str, advice: str) -> Problem:
    count = int(wrong.sum())
    others = f" ({count:,} of {len(table):,} are like this)" if count > 1 else ""
    return Problem(f"{table.where(int(wrong.argmax()))}: {finding}{others}. {advice}")
