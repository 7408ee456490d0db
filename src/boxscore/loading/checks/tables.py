"""Checks of whole tables that need no matching."""

from collections.abc import Iterator
from dataclasses import replace

import numpy as np

from boxscore._util.arrays import Offsets
from boxscore._util.messages import Remedy
from boxscore._util.ordering import grouped, ranked
from boxscore._util.wording import counted, format_list
from boxscore.loading.checks.bounds import (
    LARGEST_FRACTION,
    holds_fractions,
    layout_of,
    layout_problems,
    likely_layouts,
    unit_problems,
)
from boxscore.loading.checks.duplicates import repeated_rows
from boxscore.loading.checks.mends import BOX_OPTIONS
from boxscore.loading.checks.problems import Problem, remark
from boxscore.loading.checks.values import finite_rows, value_problems
from boxscore.tables.catalogues import Classes
from boxscore.tables.objects import AnyTable, Detections, Table, Truth
from boxscore.tables.shapes import Boxes


def table_problems(table: Table) -> list[Problem]:
    """Check truth or detections by themselves, whatever the protocol."""
    finite, found = finite_rows(table), []
    if (boxes := finite.boxes) is not None:
        sizes = np.ones((len(finite), 2)) if boxes.normalised else finite.images.known_sizes()[finite.image]
        written = boxes.as_written(layout_of(boxes, table.source))
        found = _unit_problems(finite)
        if not found and table.quads is None:
            found += layout_problems(written, table.source, table.side, sizes)
    found += value_problems(table)
    found += duplicate_objects(finite, boxes) if boxes is not None else ()
    return [problem.given(table.source.given_options) for problem in found]


def duplicate_objects(table: Table, bounds: Boxes) -> Iterator[Problem]:
    if isinstance(table, Detections):
        by_image, harm = ranked(table.image, len(table.images), table.score), "false positives"
    else:
        by_image, harm = (
            grouped(table.image, len(table.images)),
            "objects of their own, which are mostly missed",
        )
    if len(repeats := repeated_rows(table, bounds, by_image)):
        yield remark(
            f"{table.where(int(repeats[0]))}: an exact duplicate of an earlier "
            f"{'detection' if isinstance(table, Detections) else 'object'} ({len(repeats):,} of "
            f"{len(table):,} are). Duplicates count as {harm}. Remove them."
        )


def unlabelled_problems(classes: Classes, detections: Offsets) -> Iterator[Problem]:
    """Say, once, which detections cannot be judged."""
    labels = np.flatnonzero(np.array(classes.unlabelled or False) & (detections > 0))
    if len(labels):
        names = [
            classes.name(label) for label in labels[np.argsort(-detections[labels], kind="stable")].tolist()
        ]
        yield remark(
            f"The truth lacks the classes of {counted(int(detections[labels].sum()), 'detection')} "
            f"({format_list(names)}). They cannot be judged, so they are left out of every count.",
            Remedy("class_map", sentence="If the truth calls them otherwise, pass {}."),
        )


def in_likely_units(truth: Truth, detections: Detections) -> tuple[Truth, Detections, list[Problem]]:
    """Find a side that was read in the wrong unit, and read it rightly so that further checks make sense."""
    tables = truth, detections
    # Overlaps are the same in any unit, so where both hold fractions, only the sizes of objects are at stake.
    if any(map(_holds_fractions, tables)) and all(map(_may_be_fractions, tables)):
        truth, detections = _as_normalised(truth), _as_normalised(detections)
    given = truth.source.given_options | detections.source.given_options
    problems = [*_unit_problems(truth), *_unit_problems(detections)]
    if any(problem.given(given).fatal for problem in problems):
        truth, detections = _reread(truth), _reread(detections)
    return truth, detections, problems


def _unit_problems(table: Table) -> list[Problem]:
    if table.boxes is None:
        return []
    return list(unit_problems(table.boxes, table.source, table.side, table.images.known_sizes()))


def _holds_fractions(table: Table) -> bool:
    return table.boxes is not None and holds_fractions(table.boxes, table.images.known_sizes())


def _may_be_fractions(table: Table) -> bool:
    if not len(table) or (table.boxes is not None and table.boxes.normalised):
        return True
    return _holds_fractions(table) and BOX_OPTIONS[table.side] not in table.source.given_options


def _as_normalised(table: AnyTable) -> AnyTable:
    """Read a table's numbers as fractions. Areas that are fractions too fit no area range, so they go."""
    if table.boxes is None or table.boxes.normalised:
        return table
    area = None if table.area is None or (table.area <= LARGEST_FRACTION).all() else table.area
    source = replace(table.source, layout=layout_of(table.boxes, table.source) + "n")
    return replace(table, boxes=replace(table.boxes, normalised=True), area=area, source=source).assuming(
        f"All boxes in {source.name} lie within 0 to 1, so they are read as normalised."
    )


def _reread(table: AnyTable) -> AnyTable:
    if table.boxes is None or not (
        likely := likely_layouts(table.boxes, table.source, table.images.known_sizes())
    ):
        return table
    boxes = Boxes.from_layout(table.boxes.as_written(layout_of(table.boxes, table.source)), likely[0])
    return replace(table, boxes=boxes, source=replace(table.source, layout=likely[0]))
