"""Ranked lists on the terminal."""

import math
from collections.abc import Callable
from itertools import pairwise
from typing import Any

from rich.cells import cell_len
from rich.console import Group, RenderableType
from rich.text import Text

from boxscore._util.wording import counted, printable
from boxscore.engine.cutoffs import Cutoff
from boxscore.rankings.results import Classifier, RankedList, Rankings
from boxscore.render.terminal import Row, both_ends, more_rows, percent, plain, table

_MOST_CUTOFFS = 30
_USUAL_MEASURES, _MEASURES_AT_A_CUTOFF = 7, 4
_METHOD_NAMES = {"step": "uninterpolated"}
_OTHER_RULES = "These follow trec_eval: ties are broken, and a list with nothing relevant scores 0."
_PLURALS = {"query": "queries", "class": "classes"}


def rankings_summary(scored: Rankings, *, everything: bool = False, hint: str = "") -> RenderableType:
    """Lay out the means, then a single list's cutoffs or a row for each list, then the confusion matrices."""
    if scored.items.is_run:
        return _run_summary(scored, everything, hint)
    lists, kind = list(scored.lists.values()), scored.items.kind
    is_single = len(lists) == 1
    sizes = [
        *([] if is_single else [f"{len(lists):,} {_PLURALS[kind]}"]),
        counted(sum(each.items for each in lists), "item")
        + (" by score" if scored.items.scored else " in order"),
        f"{sum(each.relevant for each in lists):,} relevant",
        *([f"graded up to {best:,}"] if (best := int(scored.items.grade.max(initial=0))) > 1 else []),
    ]
    measure = "AP" if is_single else "mAP"
    headline = f"{measure} undefined" if math.isnan(scored.map) else f"{measure} {percent(scored.map, 2)}%"
    methods = (
        f"{_METHOD_NAMES.get(name, name)} {percent(ap, 2)}" for name, ap in scored.map_by_method.items()
    )
    parts: list[RenderableType] = [
        plain(", ".join(sizes), "dim"),
        "",
        Text.assemble((headline, "bold cyan"), f"  {_METHOD_NAMES.get(scored.method, scored.method)}"),
        plain("  ".join(methods)),
    ]
    if top := scored.top_k:
        parts.append(
            plain(
                f"Top {scored.k:,}: precision {percent(top.precision)}, recall {percent(top.recall)}, "
                f"{measure} {percent(top.ap)} ({percent(top.ap_of_reachable)} out of what fits)"
            )
        )
    if not is_single:
        parts += ["", _lists(scored, everything, hint)]
    # A classifier's scores are no search, unless they come with grades or several cutoffs.
    if kind != "class" or best > 1 or sum(name.startswith("map_cut") for name in scored.metrics) > 1:
        parts += ["", _means(scored, lambda value: percent(value, 2))]
        if not math.isclose(scored.metrics["map"], scored.map_by_method["step"]):
            parts.append(plain(_OTHER_RULES, "dim"))
        if everything and not is_single:
            parts += ["", _by_query(scored, percent, everything, hint)]
    if is_single or everything:
        for each in lists:
            parts += [
                "",
                *([] if is_single else [plain(each.name, "bold")]),
                _cutoff_table(each, everything, hint),
            ]
    return Group(*parts, "", _matrices(scored), "", plain("Shares in percent.", "dim"))


def _run_summary(scored: Rankings, everything: bool, hint: str) -> RenderableType:
    """Lay out a run's measures as trec_eval prints them, on the scale of 0 to 1."""
    lists, queries, spell = scored.lists.values(), scored.queries, "{:.4f}".format
    sizes = [
        f"{queries.scored:,} judged {'query' if queries.scored == 1 else 'queries'}",
        f"{counted(sum(each.items for each in lists), 'document')} retrieved",
        f"{sum(each.relevant for each in lists):,} relevant",
    ]
    special = {
        "without a run (scored 0)": queries.without_run,
        "with nothing relevant (scored 0)": queries.nothing_relevant,
        "not judged (left out)": queries.without_judgements,
    }
    parts: list[RenderableType] = [plain(", ".join(sizes), "dim")]
    parts += [plain(f"{count:,} {what}", "dim") for what, count in special.items() if count]
    parts += ["", _means(scored, spell)]
    if scored.method != "step":
        parts += ["", Text.assemble((f"mAP {spell(scored.map)}", "bold cyan"), f"  {scored.method}")]
    if queries.scored > 1:
        parts += ["", _by_query(scored, spell, everything, hint)]
    if scored.shows_matrices:
        parts += ["", _matrices(scored), "", plain("The last table's shares are in percent.", "dim")]
    return Group(*parts)


def _means(scored: Rankings, spell: Callable[[float], str]) -> RenderableType:
    rows = ((name, spell(value)) for name, value in scored.metrics.items())
    return table(["Measure", "Value" if len(scored.lists) == 1 else "Mean"], rows)


def _by_query(scored: Rankings, spell: Callable[[float], str], everything: bool, hint: str) -> RenderableType:
    """Lay out the usual measures of each query, then those at other cutoffs, a screen's width at a time."""
    ordered = sorted(scored.lists.values(), key=lambda each: -each.metrics["map"])
    heading, names = scored.items.kind.capitalize(), list(scored.metrics)

    def block(shown: list[str]) -> str:
        def row(each: RankedList) -> Row:
            return printable(each.name), *(spell(each.metrics[name]) for name in shown)

        return _aligned([(heading, *shown), *both_ends(ordered, row, hint, whole=everything)])

    bounds = [0, *range(_USUAL_MEASURES, len(names), _MEASURES_AT_A_CUTOFF), len(names)]
    return Text("\n\n".join(block(names[first:end]) for first, end in pairwise(bounds)))


def _aligned(rows: list[Row]) -> str:
    """Line up a name and numbers in each row. A `table` takes seconds for thousands of rows."""
    cells = [list(map(str, row)) for row in rows]
    columns = zip(*(row for row in cells if len(row) > 1), strict=True)
    first, *widths = (max(map(cell_len, column)) + 1 for column in columns)
    return "\n".join(
        name + " " * (first - cell_len(name)) + "".join(map(str.rjust, numbers, widths))
        for name, *numbers in cells
    )


def _where(cutoff: Cutoff) -> str:
    if math.isnan(cutoff.threshold):
        return f"top {cutoff.accepted:,}" if cutoff.accepted else "none"
    return f">= {cutoff.threshold!r}"


def _lists(scored: Rankings, everything: bool, hint: str) -> RenderableType:
    def row(each: RankedList) -> Row:
        cells: list[object] = [each.name, percent(each.ap), each.items, each.relevant]
        if each.top_k:
            cells += percent(each.top_k.precision), percent(each.top_k.ap)
        if scored.threshold is None:
            return [*cells, percent((best := each.best_f1).f1), _where(best)]
        cutoff = each.at(scored.threshold)
        return [*cells, cutoff.tp, cutoff.fp, cutoff.fn, cutoff.tn, percent(cutoff.f1)]

    ordered = sorted(scored.lists.values(), key=lambda each: -each.ap if each.relevant else 1)
    headings = [scored.items.kind.capitalize(), "AP", "Items", "Relevant"]
    headings += [f"P@{scored.k}", f"AP@{scored.k}"] if scored.k else []
    headings += ["Best F1", "Accept"] if scored.threshold is None else ["TP", "FP", "FN", "TN", "F1"]
    return table(headings, both_ends(ordered, row, hint, whole=everything))


def _cutoff_table(ranking: Classifier, everything: bool, hint: str) -> RenderableType:
    cutoffs = ranking.table
    shares = cutoffs.precision, cutoffs.interpolated, cutoffs.recall, cutoffs.recall_change
    shown = len(cutoffs.rank) if everything else min(len(cutoffs.rank), _MOST_CUTOFFS)
    rows = (
        (
            int(cutoffs.rank[row]),
            *([f"{cutoffs.score[row]:g}"] if ranking.scored else []),
            int(cutoffs.tp[row]),
            *(percent(column[row]) for column in shares),
        )
        for row in range(shown)
    )
    headings = [
        "Top",
        *["Score"] * ranking.scored,
        "TP",
        "Precision",
        "Interpolated",
        "Recall",
        "Change in recall",
    ]
    left_out = len(cutoffs.rank) - shown
    return Group(table(headings, rows, 0), *([plain(more_rows(left_out, hint))] if left_out else []))


def _matrices(scored: Rankings) -> RenderableType:
    overall = scored.overall
    given = {} if scored.threshold is None else {"Given": overall.at(scored.threshold)}
    cutoffs = given | {"Best F1": overall.best_f1, "Best accuracy": overall.best_accuracy}

    def row(name: str, spell: Callable[[Any], object]) -> Row:
        return name, *(spell(getattr(cutoff, name.lower())) for cutoff in cutoffs.values())

    rows = [
        ("Accept", *map(_where, cutoffs.values())),
        *(row(name, int) for name in ("TP", "FP", "FN", "TN")),
        *(row(name, percent) for name in ("Accuracy", "Precision", "Recall", "F1")),
    ]
    return table(["Cutoff" if len(scored.lists) == 1 else "All together", *cutoffs], rows)
