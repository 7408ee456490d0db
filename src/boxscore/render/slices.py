"""Slices on the terminal."""

import math
from collections.abc import Iterator, Sequence

from rich.console import Group, RenderableType

from boxscore._util.wording import counted, format_list
from boxscore.analysis.slices.slices import Slice, Slices, title_of
from boxscore.render.intervals import ends, points
from boxscore.render.summary import heading
from boxscore.render.terminal import Row, more_rows, percent, plain, table, title
from boxscore.render.wording import at_overlap, at_score

_CLOSEST = 3


def slices_summary(found: Slices, top: int = 20, hint: str = "") -> RenderableType:
    weak = found.weak
    searched = (
        f"of {found.tried:,} that were tested, by "
        f"{format_list(found.by, 12)}{' and pairs of those' * found.searched}"
    )
    shown = (weak or found.slices[:_CLOSEST]) if found.searched else found.slices
    return Group(
        heading(found.result, notes=found.groups.notes),
        "",
        title(counted(len(weak), "weak slice") if weak else "No weak slice", searched),
        *(_rows(found, shown, top, hint) if shown else ()),
    )


def _rows(found: Slices, slices: Sequence[Slice], top: int, hint: str) -> Iterator[RenderableType]:
    shown, outcomes = slices[:top], found.outcomes
    if found.searched and not found.weak:
        yield plain("These come closest, and may be chance.")
    interval = f"{100 * found.confidence:g}% interval"
    yield ""
    yield table(["Slice", "Objects", "AP", "P", "R", "Diff", interval, "Cost"], map(_row, shown))
    if len(slices) > top:
        yield plain(more_rows(len(slices) - top, hint), "dim")
    yield ""
    for each in shown:
        if each.same_as:
            yield plain(f"{each.title} also explains {format_list(list(map(title_of, each.same_as)), 3)}.")
    overlap, score = (
        at_overlap(found.result.protocol, outcomes.iou_index),
        at_score(outcomes.score, found.score_is_given),
    )
    yield plain(
        f"In percent; mAP is {percent(found.result.map)}. Diff is the AP against the rest, "
        f"class by class, and Cost what the "
        f"slice takes from mAP. Precision and recall hold at {overlap} and {score}."
        + " A slice of objects has a normalised AP and no precision."
        * any(each.of == "objects" for each in shown),
        "dim",
    )


def _row(each: Slice) -> Row:
    cost = percent(each.cost) if each.weak else "-"
    difference = "-" if math.isnan(each.difference) else points(each.difference)
    scores = map(percent, (each.ap, each.precision, each.recall))
    return f"{each.title}{' (weak)' * each.weak}", each.objects, *scores, difference, ends(each, points), cost
