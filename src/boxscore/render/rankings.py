"""Ranked lists on the terminal."""

import math
from collections.abc import Callable
from typing import Any

from rich.console import Group, RenderableType
from rich.text import Text

from boxscore._util.wording import counted
from boxscore.engine.cutoffs import Cutoff
from boxscore.rankings.results import Classifier, RankedList, Rankings
from boxscore.render.terminal import Row, both_ends, more_rows, percent, plain, table

_MOST_CUTOFFS = 30
_METHOD_NAMES = {"step": "uninterpolated"}
_PLURALS = {"query": "queries", "class": "classes"}


def rankings_summary(scored: Rankings, *, everything: bool = False, hint: str = "") -> RenderableType:
    """Lay out the means, then a single list's cutoffs or a row for each list, then the confusion matrices."""
    lists, kind = list(scored.lists.values()), scored.items.kind
    is_single = len(lists) == 1
    sizes = [
        *([] if is_single else [f"{len(lists):,} {_PLURALS[kind]}"]),
        counted(sum(each.items for each in lists), "item")
        + (" by score" if scored.items.scored else " in order"),
        f"{sum(each.relevant for each in lists):,} relevant",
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
    if is_single or everything:
        for each in lists:
            parts += [
                "",
                *([] if is_single else [plain(each.name, "bold")]),
                _cutoff_table(each, everything, hint),
            ]
    return Group(*parts, "", _matrices(scored), "", plain("Shares in percent.", "dim"))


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
