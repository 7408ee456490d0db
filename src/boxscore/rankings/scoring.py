"""Scoring plain ranked lists."""

import math
from collections.abc import Iterator, Sequence
from functools import partial
from typing import Any

import numpy as np
from numpy.typing import NDArray

from boxscore._util.arrays import Bools, Floats, Offsets
from boxscore._util.ordering import Groups
from boxscore._util.wording import format_list
from boxscore.engine.curves import Curve
from boxscore.engine.integration import Weights, integrate
from boxscore.rankings.items import Items
from boxscore.rankings.measures import search_measures
from boxscore.rankings.results import METHODS, RankedList, Rankings, TopK


def list_ap(relevant: Bools, scores: NDArray[Any], method: str) -> float:
    """Return one list's AP without ranking its items: sorting bare scores is several times as fast.

    All that counts is how many misses lie between hits, so each run of them becomes one weighted row.
    """
    hits = np.sort(scores.compress(relevant))
    misses_below = np.searchsorted(np.sort(scores.compress(~relevant)), hits)
    weights = np.ones((len(hits), 2), np.int32)
    weights[::-1, 0] = np.diff(misses_below, append=len(scores) - len(hits))
    rows = np.arange(weights.size, dtype=np.int32)
    integrals = integrate(
        Groups(rows, np.array([0, len(rows)], np.int64)),
        (rows & 1).view(np.uint32)[None, None],
        np.repeat(hits[::-1].astype(np.float64), 2),
        np.array([[len(hits)]], np.int64),
        METHODS[method],
        weights=Weights(rows, weights.ravel()),
        merge_ties=True,
    )
    return float(integrals.ap.item())


class _Scorer:
    """Integrates rankings of one set of items."""

    def __init__(self, items: Items) -> None:
        self._scores, self._outcomes = items.score, items.relevant.astype(np.uint32)[None, None]

    def ap(self, order: Groups, relevant: Offsets, method: str, *, trec_rules: bool) -> Floats:
        """Return the AP of each list, which has so many `relevant` items to find.

        By trec_eval's rules, equal scores do not form one cutoff, and an undefined AP is 0.
        """
        integrals = integrate(
            order, self._outcomes, self._scores, relevant[None], METHODS[method], merge_ties=not trec_rules
        )
        return np.nan_to_num(integrals.ap[0, :, 0]) if trec_rules else integrals.ap[0, :, 0]


def assess(
    items: Items, relevant: Offsets, method: str, cutoffs: Sequence[int], threshold: float | None
) -> Rankings:
    """Score every list. The first of the `cutoffs` is also that of `TopK`."""
    scorer, order, k = _Scorer(items), items.order, cutoffs[0] if cutoffs else None
    aps = np.column_stack([scorer.ap(order, relevant, each, trec_rules=items.is_run) for each in METHODS])
    tops = None if k is None else _at_k(items, scorer, relevant, method, k)
    measures = search_measures(
        items, relevant, cutoffs, lambda top: scorer.ap(top, relevant, "step", trec_rules=True)
    )
    lists = {}
    sizes, totals = np.diff(order.starts).tolist(), relevant.tolist()
    for index, values in enumerate(np.column_stack(list(measures.values())).tolist()):
        name, total = items.names[index], totals[index]
        by_method = dict(zip(METHODS, aps[index].tolist(), strict=True))
        lists[name] = RankedList(
            make_curve=partial(_curve, items, index, total),
            scored=items.scored,
            name=name,
            items=sizes[index],
            relevant=total,
            ap=by_method[method],
            ap_by_method=by_method,
            top_k=None if tops is None else TopK(*tops[index].tolist()),
            metrics=dict(zip(measures, values, strict=True)),
        )

    def means(values: Floats) -> list[float]:
        counts = (relevant > 0) | items.is_run
        return [float(column[counts].mean()) if counts.any() else math.nan for column in values.T]

    return Rankings(
        lists=lists,
        method=method,
        map_by_method=dict(zip(METHODS, means(aps), strict=True)),
        metrics={name: float(values.mean()) if lists else math.nan for name, values in measures.items()},
        k=k,
        top_k=None if tops is None else TopK(*means(tops)),
        threshold=threshold,
        warnings=(*items.warnings, *_warnings(items, relevant)),
        items=items,
    )


def _curve(items: Items, index: int, relevant: int) -> Curve:
    return Curve(*items.cutoffs[index], relevant)


def _warnings(items: Items, relevant: Offsets) -> Iterator[str]:
    if names := format_list([items.names[index] for index in np.flatnonzero(relevant == 0).tolist()]):
        if items.is_run:
            yield f"No document is relevant to {names}. Such a query scores 0 and counts in the means."
        elif len(relevant) > 1:
            yield f"No item is relevant to {names}, so there is no AP to count in the mean."
        else:
            yield "No item is relevant, so AP is undefined."
    if not items.is_run and items.grade.max(initial=0) > 1 and (relevant > items.retrieved()).any():
        yield "nDCG takes the relevant items that were never retrieved to have grade 1."


def _at_k(items: Items, scorer: _Scorer, relevant: Offsets, method: str, k: int) -> Floats:
    """Return (lists, the fields of `TopK`)."""
    order = items.order
    if items.is_run:
        top = order.head(k)
    else:
        long_enough = np.flatnonzero(np.diff(order.starts) >= k)
        lowest = np.full(len(order), -np.inf)
        lowest[long_enough] = items.score[order.rows[order.starts[long_enough] + k - 1]]
        top = order.where(items.score >= lowest[items.owner])
    room, hits = np.maximum(np.diff(top.starts), k), np.diff(top.where(items.relevant).starts)
    return np.column_stack(
        [
            hits / room,
            hits / np.where(relevant, relevant, np.inf if items.is_run else np.nan),
            scorer.ap(top, relevant, method, trec_rules=items.is_run),
            scorer.ap(top, np.minimum(relevant, room), method, trec_rules=items.is_run),
        ]
    )
