"""Computing the average precision of plain ranked lists."""

import math
from typing import Any

import numpy as np
from numpy.typing import NDArray

from boxscore._util.arrays import Bools, Floats, Offsets
from boxscore._util.ordering import Groups, ranked
from boxscore._util.wording import format_list
from boxscore.engine.curves import Curve
from boxscore.engine.cutoffs import cutoffs_of_each
from boxscore.engine.integration import Weights, integrate
from boxscore.rankings.items import Items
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


def _aps(items: Items, order: Groups, relevant: Offsets, method: str) -> Floats:
    """Return the AP of each list, which has so many `relevant` items to find."""
    outcomes = items.relevant.astype(np.uint32)[None, None]
    integrals = integrate(order, outcomes, items.score, relevant[None], METHODS[method], merge_ties=True)
    return integrals.ap[0, :, 0]


def assess(items: Items, relevant: Offsets, method: str, k: int | None, threshold: float | None) -> Rankings:
    """Score every list."""
    order = ranked(items.owner, len(items.names), items.score)
    aps = np.column_stack([_aps(items, order, relevant, each) for each in METHODS])
    tops = None if k is None else _at_k(items, order, relevant, method, k)
    lists = {}
    sizes, totals = np.diff(order.starts).tolist(), relevant.tolist()
    for index, cutoffs in enumerate(cutoffs_of_each(order, items.score, items.relevant)):
        name, total = items.names[index], totals[index]
        by_method = dict(zip(METHODS, aps[index].tolist(), strict=True))
        lists[name] = RankedList(
            curve=Curve(*cutoffs, total),
            scored=items.scored,
            name=name,
            items=sizes[index],
            relevant=total,
            ap=by_method[method],
            ap_by_method=by_method,
            top_k=None if tops is None else TopK(*tops[index].tolist()),
        )

    def means(values: Floats) -> list[float]:
        return [float(column[relevant > 0].mean()) if relevant.any() else math.nan for column in values.T]

    warnings = items.warnings
    if barren := [name for name, each in lists.items() if not each.relevant]:
        note = f"No item is relevant to {format_list(barren)}, so there is no AP to count in the mean."
        warnings += (note if len(lists) > 1 else "No item is relevant, so AP is undefined.",)
    return Rankings(
        lists=lists,
        method=method,
        map_by_method=dict(zip(METHODS, means(aps), strict=True)),
        k=k,
        top_k=None if tops is None else TopK(*means(tops)),
        threshold=threshold,
        warnings=warnings,
        items=items,
    )


def _at_k(items: Items, order: Groups, relevant: Offsets, method: str, k: int) -> Floats:
    """Return (lists, the fields of `TopK`)."""
    long_enough = np.flatnonzero(np.diff(order.starts) >= k)
    lowest = np.full(len(order), -np.inf)
    lowest[long_enough] = items.score[order.rows[order.starts[long_enough] + k - 1]]
    kept = items.score >= lowest[items.owner]
    top = order.where(kept)
    room = np.maximum(np.diff(top.starts), k)
    hits = np.bincount(items.owner[kept & items.relevant], minlength=len(order))
    return np.column_stack(
        [
            hits / room,
            hits / np.where(relevant, relevant, np.nan),
            _aps(items, top, relevant, method),
            _aps(items, top, np.minimum(relevant, room), method),
        ]
    )
