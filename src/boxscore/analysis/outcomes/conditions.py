"""Choosing rows by the value of an attribute or a trait, such as `occluded=true` or `speed>30`."""

import operator
import re
from collections.abc import Iterator, Sequence
from pathlib import Path
from typing import Any, NamedTuple

import numpy as np

from boxscore._util.arrays import Bools, Rows
from boxscore._util.errors import InputError, unknown_name
from boxscore.analysis.outcomes.columns import Outcomes
from boxscore.analysis.slices.traits import Trait, Traits, as_number, of_attribute, spelt

_ORDERS = {">=": operator.ge, "<=": operator.le, ">": operator.gt, "<": operator.lt}
_COMPARISON = re.compile(r"(>=|<=|!=|>|<)\s*(.*)", re.DOTALL)


class Entries(NamedTuple):
    """What is chosen from. Each entry has a row of these three, or -1."""

    images: Rows
    objects: Rows
    detections: Rows


def meeting(outcomes: Outcomes, entries: Entries, name: str, wanted: Any, pictures: Path | None) -> Bools:
    """Flag the entries whose image, object or detection has a value.

    Of several values one must hold, and of several comparisons all.
    """
    columns = list(_columns(outcomes, entries, name, pictures))
    traits = [trait for trait, _ in columns]
    equal, compared = [], []
    for each in wanted if isinstance(wanted, list | tuple | set | np.ndarray) else [wanted]:
        # A value may itself look like a comparison, as `<18` does.
        is_text = isinstance(each, str) and not any(each in trait.values for trait in traits)
        if comparison := is_text and _COMPARISON.fullmatch(each):
            compared.append(_comparing(traits, *comparison.groups()))
        else:
            equal.append(_having(traits, each))
    met = np.zeros(len(entries.images), np.bool_)
    for place, (_, rows) in enumerate(columns):
        conditions = [flags[place] for flags in compared]
        if equal:
            conditions.append(np.any([flags[place] for flags in equal], axis=0))
        if conditions:
            met |= np.append(np.all(conditions, axis=0), False)[rows]
    return met


def _columns(
    outcomes: Outcomes, entries: Entries, name: str, pictures: Path | None
) -> Iterator[tuple[Trait, Rows]]:
    """Yield the detections' and the truth's trait of a name, each with the entries' rows in it."""
    truth, detections = outcomes.result.tables.truth, outcomes.result.tables.detections
    traits = Traits(outcomes, pictures)
    if name in detections.attributes:
        yield of_attribute(name, "objects", detections.attributes[name]), entries.detections
        if name not in traits.attributes:
            return
    elif name not in traits:
        raise unknown_name(
            "attribute", name, dict.fromkeys([*traits.names, *detections.attributes]), limit=100
        )
    trait = traits.measure(name)
    true_labels = np.append(truth.label, np.int32(-1))[entries.objects]
    labels = np.where(
        true_labels >= 0, true_labels, np.append(detections.label, np.int32(-1))[entries.detections]
    )
    yield trait, {"images": entries.images, "objects": entries.objects, "classes": labels}[trait.level]


def _having(traits: Sequence[Trait], wanted: Any) -> list[Bools]:
    """Flag the rows of each trait with a value: a category, a bin as `slices` names it, or a number."""
    text = spelt(None if wanted != wanted else wanted)  # NaN is a gap too.
    named = [trait.called(text) for trait in traits]
    number = {"true": 1, "false": 0}.get(text.lower(), as_number(text))
    flags = [
        trait.numbers == number if own is None else own for trait, own in zip(traits, named, strict=True)
    ]
    if all(own is None for own in named) and not any(each.any() for each in flags):
        values = dict.fromkeys(spelt(value) for trait in traits for value in trait.values)
        raise unknown_name(f"value of `{traits[0].name}`", wanted, values)
    return flags


def _comparing(traits: Sequence[Trait], sign: str, other: str) -> list[Bools]:
    if sign == "!=":
        return [~flags for flags in _having(traits, other)]
    limit = as_number(other)
    if np.isnan(limit) or all(np.isnan(trait.numbers).all() for trait in traits):
        raise InputError(
            f"Cannot tell where `{traits[0].name}` is {sign}{other}: that takes numbers on both sides."
        )
    return [_ORDERS[sign](trait.numbers, limit) for trait in traits]
