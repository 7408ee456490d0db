"""`average_precision` and `rank`: ranked lists and classification."""

import math
import os
from collections.abc import Sequence
from numbers import Integral, Real
from typing import Any

import numpy as np
from numpy.typing import ArrayLike, NDArray

from boxscore._util.arrays import Bools, Floats
from boxscore._util.errors import InputError, unknown_name
from boxscore._util.threads import in_parallel
from boxscore.protocols.settings import one_or_several
from boxscore.rankings.arrays import (
    Totals,
    checked_arrays,
    items_of_arrays,
    relevant_counts,
    with_totals,
)
from boxscore.rankings.items import MOST_ITEMS
from boxscore.rankings.results import METHODS, Method, Rankings
from boxscore.rankings.scoring import assess, list_ap

# A row's scores for so many columns share a cache line, so they are gathered together.
_BLOCK_COLUMNS = 8


def average_precision(relevant: ArrayLike, scores: ArrayLike | None = None, method: Method = "step") -> Any:
    """Return the average precision of a ranking: a float, or for (items, classes) matrices one a column.

    `relevant` holds 1 or True for the items to be found. Higher `scores` rank first, and equal ones
    form one cutoff; without scores, the items are in ranking order. AP is NaN if none is relevant.

    Methods:
        step: The sum over the cutoffs of precision times the change in recall, as in scikit-learn.
        all-point: The same, with each precision raised to the highest at that recall or beyond.
        11-point, 101-point: The mean of that interpolated precision at evenly spaced recalls.

    >>> average_precision([0, 1, 1], [0.9, 0.8, 0.7], "all-point")
    0.6666666666666666
    """
    _check_method(method)
    flags, values = checked_arrays(relevant, scores)
    if flags.ndim == 1:
        return list_ap(flags, values, method)
    blocks = [slice(first, first + _BLOCK_COLUMNS) for first in range(0, flags.shape[1], _BLOCK_COLUMNS)]
    aps = in_parallel(
        lambda block: _column_aps(flags[:, block], values[:, block], method), blocks, len(flags)
    )
    return np.concatenate([np.empty(0), *aps])


def rank(
    relevant: Any,
    scores: Any = None,
    *,
    queries: ArrayLike | None = None,
    names: Sequence[str] | None = None,
    method: Method = "step",
    k: int | Sequence[int] | None = None,
    threshold: float | None = None,
    total_relevant: Totals | None = None,
) -> Rankings:
    """Score ranked lists in full: AP by every method, trec_eval's measures, and the confusion matrix.

    The input is one of:
        - arrays as for `average_precision`, with `names` naming a matrix's columns, or `queries` saying
          which list each item is in. With `queries`, the labels may be grades such as 0, 1 and 2;
        - a table, as a path or a data frame, with a `relevant` column of flags or grades, and optionally
          `score` or `rank`, `query` or `class`, `document`, and `total_relevant`;
        - two tables, labels and scores, with a column for each class;
        - qrels and a run, each a TREC file or a table with `query` and `document` columns. They are scored
          as by `trec_eval -c`: a judged query that the run lacks scores 0.

    Options:
        method: Which AP is the headline; see `average_precision`.
        k: Also score the first `k` items of each list. Several cutoffs each add to `metrics`, and
            the first also gives `top_k`.
        threshold: The lowest score to accept, for the confusion matrix that is printed or stored.
        total_relevant: How many relevant items there are, if some were never retrieved: one number
            for every list, a number for each, or a mapping by name. A name without items scores 0.

    Returns:
        The scores of each list, their means, and `overall`. trec_eval's measures are in `metrics`.

    Raises:
        InputError: If the input cannot be read, or would give a wrong number.

    >>> round(rank([1, 0, 1], [0.9, 0.8, 0.7]).map, 3)
    0.833
    >>> rank("examples/rankings/qrels.txt", "examples/rankings/run.txt", k=2).metrics["P_2"]
    0.5
    """
    _check_method(method)
    cutoffs = _cutoffs(k)
    if threshold is not None and not (isinstance(threshold, Real) and math.isfinite(threshold)):
        raise InputError(f"The threshold is a score such as 0.5, not {threshold!r}.")
    if _is_table(relevant):
        if queries is not None or names is not None or not (scores is None or _is_table(scores)):
            raise InputError(
                "A table holds its own scores, queries and names. Give tables or arrays, not both."
            )
        from boxscore.rankings.reading import read_items

        items = read_items(relevant, scores)
    else:
        items = items_of_arrays(relevant, scores, queries, names)
    items = with_totals(items, total_relevant)
    rankings = assess(
        items, relevant_counts(items), method, cutoffs, None if threshold is None else float(threshold)
    )
    if threshold is not None and not items.scored:
        rankings.overall.at(threshold)  # Refuses now, and not only when the result is shown.
    return rankings


def _check_method(method: str) -> None:
    if method not in METHODS:
        raise unknown_name("method", method, METHODS)


def _cutoffs(k: Any) -> list[int]:
    given = [] if k is None else one_or_several(k)
    for cutoff in given:
        if not isinstance(cutoff, Integral) or not 1 <= int(cutoff) <= MOST_ITEMS:
            raise InputError(f"k is a whole number from 1 to {MOST_ITEMS:,}, or several, not {cutoff!r}.")
    return list(dict.fromkeys(map(int, given)))


def _is_table(given: object) -> bool:
    return isinstance(given, str | os.PathLike) or hasattr(given, "columns")


def _column_aps(relevant: Bools, scores: NDArray[Any], method: str) -> Floats:
    columns = np.ascontiguousarray(relevant.T), np.ascontiguousarray(scores.T)
    return np.array([list_ap(flags, values, method) for flags, values in zip(*columns, strict=True)])
