"""From the arrays and totals that `rank` is given to checked `Items`."""

from collections.abc import Mapping, Sequence
from dataclasses import replace
from typing import Any

import numpy as np
from numpy.typing import ArrayLike, NDArray

from boxscore._util.arrays import Bools, Indices, Offsets
from boxscore._util.errors import InputError, unknown_name
from boxscore._util.messages import Remedy
from boxscore._util.wording import counted, format_list
from boxscore.rankings.items import HIGHEST_GRADE, MOST_ITEMS, Items, row_order
from boxscore.tables.catalogues import Key
from boxscore.tables.keys import as_key, number_keys

Totals = int | Sequence[int] | Mapping[Any, int]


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


def checked_arrays(
    relevant: ArrayLike, scores: ArrayLike | None, *, graded: bool = False
) -> tuple[NDArray[Any], NDArray[Any]]:
    """Return flags, or whole numbers from 0 up if the labels may be `graded`, and the scores."""
    labels = _numbers("relevant", relevant)
    if scores is None:
        scores = np.broadcast_to(-np.arange(len(labels)), labels.T.shape).T
    values = _numbers("scores", scores)
    if labels.shape != values.shape:
        raise InputError(
            f"`relevant` has the shape {labels.shape} and `scores` {values.shape}. Give each label a score."
        )
    checked = _grades(labels) if graded else _flags(labels)
    _refuse(~np.isfinite(values), values, "scores", "finite numbers")
    return checked, values


def _flags(labels: NDArray[Any]) -> Bools:
    flags: Bools = labels if labels.dtype == np.bool_ else labels == 1
    if labels is not flags and np.count_nonzero(labels) != np.count_nonzero(flags):
        wanted = "1 or 0 (or -1), or True or False. Grades need `queries`"
        _refuse(~flags & (labels != 0) & (labels != -1), labels, "relevant", wanted)
    return flags


def _grades(labels: NDArray[Any]) -> Indices:
    numbers = labels.astype(np.float64)
    whole = (numbers == np.floor(numbers)) & (np.abs(numbers) <= HIGHEST_GRADE)
    _refuse(~whole, labels, "relevant", "whole numbers such as 0, 1 or 2, or True or False")
    return numbers.clip(0).astype(np.int32)


def _refuse(faulty: Bools, values: NDArray[Any], name: str, wanted: str) -> None:
    if faulty.any():
        place = np.unravel_index(faulty.argmax(), faulty.shape)
        raise InputError(f"{name}[{', '.join(map(str, place))}] is {values[place]}. Give {wanted}.")


def items_of_arrays(
    relevant: ArrayLike, scores: ArrayLike | None, queries: ArrayLike | None, names: Sequence[str] | None
) -> Items:
    labels, values = checked_arrays(relevant, scores, graded=queries is not None)
    if labels.ndim == 2:
        names = list(map(str, range(labels.shape[1]) if names is None else names))
        if queries is not None or not len(set(names)) == len(names) == labels.shape[1]:
            raise InputError(
                f"A matrix of {labels.shape[1]} columns takes as many distinct names, and no queries."
            )
        return replace(Items.of_columns(labels, values, names), scored=scores is not None)

    keys: list[Key] = ["all"]
    owner = np.zeros(len(labels), np.int32)
    if queries is not None:
        keys, owner = number_keys("queries", queries)
    if names is not None or len(owner) != len(labels) or len(set(map(str, keys))) != len(keys):
        raise InputError(
            f"{len(labels):,} items take as many queries, all numbers or all text, and no names."
        )
    return Items(
        grade=labels.astype(np.uint8) if queries is None else labels,
        score=row_order(owner) if scores is None else values.astype(np.float64),
        owner=owner,
        names=list(map(str, keys)),
        kind="list" if queries is None else "query",
        scored=scores is not None,
    )


def with_totals(items: Items, given: Totals | None) -> Items:
    """Add the stated totals, and an empty list for each name that retrieved nothing."""
    if given is None:
        return items
    if items.is_run:
        remedy = Remedy("total_relevant", sentence="Leave out {}.")
        raise InputError("The qrels say how many documents are relevant.", remedy)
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
        note = f"Nothing was retrieved for {format_list(empty)}, which lowers the mean."
        items = replace(items, names=[*items.names, *empty], warnings=(*items.warnings, note))
    return replace(items, totals={**items.totals, **totals})


def relevant_counts(items: Items) -> Offsets:
    found = items.retrieved().tolist()
    for name, count in zip(items.names, found, strict=True):
        if items.totals.get(name, count) < count:
            subject = "The list" if items.kind == "list" else f"The {items.kind} {name}"
            raise InputError(
                f"{subject} has {counted(count, 'relevant item')}, but the stated total is "
                f"{items.totals[name]}. The total counts the retrieved ones too."
            )
    return np.array(list(map(items.totals.get, items.names, found)), np.int64)
