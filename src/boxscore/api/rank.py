"""`average_precision` and `rank`: ranked lists and classification."""

import math
import os
from collections.abc import Mapping, Sequence
from dataclasses import replace
from numbers import Integral, Real
from typing import Any

import numpy as np
from numpy.typing import ArrayLike, NDArray

from boxscore.analysis.ranking import METHODS, Method, Rankings
from boxscore.analysis.ranking_ap import assess, list_ap
from boxscore.data.arrays import Bools, Floats, Offsets
from boxscore.data.catalogues import Key
from boxscore.data.errors import InputError, counted, some, unknown_name
from boxscore.data.items import Items, row_order
from boxscore.data.keys import as_key, number_keys
from boxscore.data.threads import in_parallel

Totals = int | Sequence[int] | Mapping[Any, int]

MOST_ITEMS = 2**31 - 1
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
    flags, values = _arrays(relevant, scores)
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
    k: int | None = None,
    threshold: float | None = None,
    total_relevant: Totals | None = None,
) -> Rankings:
    """Score ranked lists in full: AP by every method, the top `k`, and the confusion matrix at cutoffs.

    The input is one of:
        - arrays as for `average_precision`, with `queries` saying which list each item is in, or
          `names` naming a matrix's columns;
        - a table, as a path or a data frame, with a `relevant` column, and optionally `score` or
          `rank`, `query` or `class`, and `total_relevant`;
        - two tables, labels and scores, with a column for each class.

    Options:
        method: Which AP is the headline; see `average_precision`.
        k: Also score the first `k` items of each list.
        threshold: The lowest score to accept, for the confusion matrix that is printed or stored.
        total_relevant: How many relevant items there are, if some were never retrieved: one number
            for every list, a number for each, or a mapping by name. A name without items scores 0.

    Raises:
        InputError: If the input cannot be read, or would give a wrong number.
    """
    _check_method(method)
    if k is not None and (not isinstance(k, Integral) or not 1 <= k <= MOST_ITEMS):
        raise InputError(f"k is a whole number from 1 to {MOST_ITEMS:,}, not {k!r}.")
    if threshold is not None and not (isinstance(threshold, Real) and math.isfinite(threshold)):
        raise InputError(f"The threshold is a score such as 0.5, not {threshold!r}.")
    if _is_table(relevant):
        if queries is not None or names is not None or not (scores is None or _is_table(scores)):
            raise InputError(
                "A table holds its own scores, queries and names. Give tables or arrays, not both."
            )
        from boxscore.formats.tabular.rankings import read_items

        items = read_items(relevant, scores)
    else:
        items = _items_of_arrays(relevant, scores, queries, names)
    items = _with_totals(items, total_relevant)
    rankings = assess(
        items, _relevant_counts(items), method, k and int(k), None if threshold is None else float(threshold)
    )
    if threshold is not None and not items.scored:
        rankings.overall.at(threshold)  # Refuses now, and not only when the result is shown.
    return rankings


def _check_method(method: str) -> None:
    if method not in METHODS:
        raise unknown_name("method", method, METHODS)


def _is_table(given: object) -> bool:
    return isinstance(given, str | os.PathLike) or hasattr(given, "columns")


def _column_aps(relevant: Bools, scores: NDArray[Any], method: str) -> Floats:
    columns = np.ascontiguousarray(relevant.T), np.ascontiguousarray(scores.T)
    return np.array([list_ap(flags, values, method) for flags, values in zip(*columns, strict=True)])


def _numbers(name: str, given: ArrayLike) -> NDArray[Any]:
    try:
        array = np.asarray(given)
        array = array if array.dtype.kind in "biuf" else array.astype(np.float64)
    except (TypeError, ValueError) as error:
        raise InputError(f"`{name}` must be an array of numbers: {error}") from None
    if array.ndim not in (1, 2) or array.size > MOST_ITEMS:
        raise InputError(
            f"`{name}` must be a list or an (items, classes) matrix of at most {MOST_ITEMS:,} values, "
            f"but has the shape {array.shape}."
        )
    return array


def _arrays(relevant: ArrayLike, scores: ArrayLike | None) -> tuple[Bools, NDArray[Any]]:
    labels = _numbers("relevant", relevant)
    if scores is None:
        scores = np.broadcast_to(-np.arange(len(labels)), labels.T.shape).T
    values = _numbers("scores", scores)
    if labels.shape != values.shape:
        raise InputError(
            f"`relevant` has the shape {labels.shape} and `scores` {values.shape}. Give one label a score."
        )
    flags = labels if labels.dtype == np.bool_ else labels == 1
    if labels is not flags and np.count_nonzero(labels) != np.count_nonzero(flags):
        _refuse(
            ~flags & (labels != 0) & (labels != -1), labels, "relevant", "1 or 0 (or -1), or True or False"
        )
    _refuse(~np.isfinite(values), values, "scores", "finite numbers")
    return flags, values


def _refuse(faulty: Bools, values: NDArray[Any], name: str, wanted: str) -> None:
    if faulty.any():
        place = np.unravel_index(faulty.argmax(), faulty.shape)
        raise InputError(f"{name}[{', '.join(map(str, place))}] is {values[place]}. Give {wanted}.")


def _items_of_arrays(
    relevant: ArrayLike, scores: ArrayLike | None, queries: ArrayLike | None, names: Sequence[str] | None
) -> Items:
    flags, values = _arrays(relevant, scores)
    if flags.ndim == 2:
        names = list(map(str, range(flags.shape[1]) if names is None else names))
        if queries is not None or not len(set(names)) == len(names) == flags.shape[1]:
            raise InputError(
                f"A matrix of {flags.shape[1]} columns takes as many distinct names, and no queries."
            )
        return replace(Items.of_columns(flags, values, names), scored=scores is not None)

    keys: list[Key] = ["all"]
    owner = np.zeros(len(flags), np.int32)
    if queries is not None:
        keys, owner = number_keys("queries", queries)
    if names is not None or len(owner) != len(flags) or len(set(map(str, keys))) != len(keys):
        raise InputError(f"{len(flags):,} items take as many queries, all numbers or all text, and no names.")
    return Items(
        relevant=flags.copy(),
        score=row_order(owner) if scores is None else values.astype(np.float64),
        owner=owner,
        names=list(map(str, keys)),
        kind="list" if queries is None else "query",
        scored=scores is not None,
    )


def _with_totals(items: Items, given: Totals | None) -> Items:
    """Add the stated totals, and an empty list for each name that retrieved nothing."""
    if given is None:
        return items
    if not isinstance(given, Mapping):
        counts: list[Any] = [given] * len(items.names) if np.ndim(given) == 0 else np.ravel(given).tolist()
        if len(counts) != len(items.names):
            raise InputError(f"`total_relevant` has {len(counts)} numbers for {len(items.names)} lists.")
        given = dict(zip(items.names, counts, strict=True))
    totals = {}
    for name, count in given.items():
        if not isinstance(total := as_key(count), int) or not 0 <= total <= MOST_ITEMS:
            raise InputError(
                f"A total of relevant items is a whole number up to {MOST_ITEMS:,}, not {count!r}."
            )
        totals[str(name)] = total
    known = set(items.names)
    if empty := [name for name in totals if name not in known]:
        if items.kind != "query":
            raise unknown_name(items.kind, empty[0], items.names)
        note = f"Nothing was retrieved for {some(empty)}, which lowers the mean."
        items = replace(items, names=[*items.names, *empty], warnings=(*items.warnings, note))
    return replace(items, totals={**items.totals, **totals})


def _relevant_counts(items: Items) -> Offsets:
    found = items.retrieved().tolist()
    for name, count in zip(items.names, found, strict=True):
        if items.totals.get(name, count) < count:
            subject = "The list" if items.kind == "list" else f"The {items.kind} {name}"
            raise InputError(
                f"{subject} has {counted(count, 'relevant item')}, but the stated total is "
                f"{items.totals[name]}. The total counts the retrieved ones too."
            )
    return np.array(list(map(items.totals.get, items.names, found)), np.int64)
