"""Choosing rows by the value of an attribute or a trait, such as `occluded=true` or `speed>30`."""

import operator
import re
from collections.abc import Callable, Collection
from pathlib import Path
from typing import Any

import numpy as np

from boxscore._util.arrays import Bools, Rows
from boxscore._util.errors import InputError, unknown_name
from boxscore.analysis.outcomes.columns import Outcomes
from boxscore.analysis.slices.traits import Trait, Traits, categories, spelt
from boxscore.tables.attributes import values_of

_COMPARISONS = {">=": operator.ge, "<=": operator.le, "!=": operator.ne, ">": operator.gt, "<": operator.lt}
_COMPARISON = re.compile(f"({'|'.join(_COMPARISONS)})(.*)", re.DOTALL)


def meeting(
    outcomes: Outcomes,
    name: str,
    wanted: Any,
    pictures: Path | None,
    images: Rows,
    objects: Rows,
    detections: Rows,
) -> Bools:
    """Flag the entries whose image, object or detection has the wanted value, or one of several.

    The entries are rows of each of the three, with -1 for none.
    """
    tables, traits = outcomes.result.tables, Traits(outcomes, pictures)
    of_detections = tables.detections.attributes
    if name not in of_detections and name.replace("-", "_") not in traits.names and name not in traits.names:
        raise unknown_name("attribute", name, dict.fromkeys([*traits.names, *of_detections]), limit=100)
    columns: list[tuple[Trait, Rows]] = []
    if name in of_detections:
        columns.append((categories(name, "objects", values_of(of_detections[name])), detections))
    if not columns or name in traits.attributes:
        # An attribute's numbers are compared as they are, and not by their bins.
        stated = traits.attributes.get(name)
        trait = traits.require(name) if stated is None else categories(name, stated[0], values_of(stated[1]))
        labels = np.where(
            objects >= 0,
            np.append(tables.truth.label, -1)[objects],
            np.append(tables.detections.label, -1)[detections],
        )
        columns.append((trait, {"images": images, "objects": objects, "classes": labels}[trait.level]))
    values = [value for trait, _ in columns for value in trait.values]
    several = wanted if isinstance(wanted, list | tuple | set) else [wanted]
    # Of several values one must hold, and of several comparisons all.
    limits = [_test_of(name, each, values) for each in several if _compares(each, values)]
    equals = [_test_of(name, each, values) for each in several if not _compares(each, values)]

    def holds(value: Any) -> bool:
        return all(test(value) for test in limits) and (not equals or any(test(value) for test in equals))

    met = np.zeros(len(images), np.bool_)
    for trait, rows in columns:
        passes = np.array(list(map(holds, trait.values)), np.bool_)
        met |= np.append(passes[trait.codes], False)[rows]
    return met


def _compares(wanted: Any, values: Collection[Any]) -> bool:
    return isinstance(wanted, str) and _COMPARISON.fullmatch(wanted) is not None and wanted not in values


def _test_of(name: str, wanted: Any, values: Collection[Any]) -> Callable[[Any], bool]:
    def equal_to(given: Any) -> Callable[[Any], bool]:
        number, text = _number(given), spelt(given)
        flag = {"true": 1.0, "false": 0.0}.get(text.lower(), number)
        return lambda value: spelt(value) == text or (isinstance(value, int | float) and value == flag)

    is_equal = equal_to(wanted)
    if any(map(is_equal, values)):
        return is_equal
    if not isinstance(wanted, str) or not (found := _COMPARISON.fullmatch(wanted)):
        raise unknown_name(f"value of `{name}`", wanted, dict.fromkeys(map(spelt, values)))
    if found[1] == "!=":
        is_excluded = _test_of(name, found[2], values)
        return lambda value: not is_excluded(value)
    limit = _number(found[2])
    if limit is None or not any(isinstance(value, int | float) for value in values):
        raise InputError(f"Cannot tell where `{name}` is {wanted}: that takes numbers on both sides.")
    return lambda value: isinstance(value, int | float) and _COMPARISONS[found[1]](value, limit)


def _number(given: Any) -> float | None:
    try:
        return float(given)
    except (TypeError, ValueError):
        return None
