"""Slices on the terminal."""

import math
from collections.abc import Iterator, Sequence

from rich.console import Group, RenderableType

from boxscore._util.wording import counted, format_list
from boxscore.analysis.bootstrap import FEWEST_IMAGES
from boxscore.analysis.headline import mean_ap
from boxscore.analysis.slices.slices import Slice, Slices, title_of
from boxscore.render.intervals import ends, interval_title, points
from boxscore.render.mistakes import at_thresholds
from boxscore.render.summary import heading
from boxscore.render.terminal import Row, more_rows, percent, plain, table, title

_CLOSEST = 3


def slices_summary(found: Slices, top: int = 20, hint: str = "") -> RenderableType:
    shown: Sequence[Slice] = found.slices
    if found.searched:
        shown = found.weak or [each for each in found.slices[:_CLOSEST] if each.difference < 0]
    return Group(
        heading(found.result, notes=found.groups.notes),
        "",
        _verdict(found),
        *(_rows(found, shown, top, hint) if shown else ()),
    )


def _verdict(found: Slices) -> RenderableType:
    if not found.tried:
        return title(
            "No slice could be tested",
            f"Each needs objects in {FEWEST_IMAGES} independent images, as does the rest of the set, "
            "and classes that both have.",
        )
    pairs = " and pairs of those" if found.searched and len(found.by) > 1 else ""
    return title(
        counted(len(found.weak), "weak slice") if found.weak else "No weak slice",
        f"of {found.tried:,} that were tested, by {format_list(found.by, 12)}{pairs}",
    )


def _rows(found: Slices, slices: Sequence[Slice], top: int, hint: str) -> Iterator[RenderableType]:
    shown = slices[:top]
    if found.searched and not found.weak:
        yield plain("These come closest, and may be chance.")
    yield ""
    yield table(["Slice", "Objects", "AP", "P", "R", "Diff", interval_title(found), "Cost"], map(_row, shown))
    if len(slices) > top:
        yield plain(more_rows(len(slices) - top, hint), "dim")
    yield ""
    for each in shown:
        if each.same_as:
            others = [f"“{title_of(conditions)}”" for conditions in each.same_as]
            yield plain(f"“{each.title}” also explains {format_list(others, 3)}.")
    legend = (
        f"In percent; mAP is {percent(mean_ap(found.result))}. "
        "Diff is the AP against the rest, class by class, and Cost what the slice takes from mAP. "
        f"Precision and recall hold at {at_thresholds(found.outcomes, found.score_is_given)}."
    )
    if any(each.of == "objects" for each in shown):
        legend += " A slice of objects has a normalised AP and no precision."
    if any(math.isnan(each.low) for each in shown):
        legend += " One without an interval has too little to be compared with."
    yield plain(legend, "dim")


def _row(each: Slice) -> Row:
    cost = percent(each.cost) if each.weak else "-"
    difference = points(each.difference)
    scores = map(percent, (each.ap, each.precision, each.recall))
    return f"{each.title}{' (weak)' * each.weak}", each.objects, *scores, difference, ends(each, points), cost
