"""What a file of names, and the rule of a class map, do to a table."""

from collections.abc import Iterable, Mapping, Sequence
from dataclasses import replace
from pathlib import Path
from typing import Any, NamedTuple

import numpy as np

from boxscore._util.errors import InputError
from boxscore._util.messages import Message, Remedy
from boxscore._util.wording import counted, format_list
from boxscore.formats.helpers.faults import Faults
from boxscore.formats.side_files.names import numbered_names, read_names
from boxscore.loading.class_maps import COMMON_RULES, by_rule, with_ids
from boxscore.tables.catalogues import UNKNOWN, Classes, Key
from boxscore.tables.naming import as_number, composed, has_names
from boxscore.tables.objects import AnyTable, Detections, Table
from boxscore.tables.selection import relabelled


class Names(NamedTuple):
    source: str
    by_id: Mapping[int, str]


def names_of(given: Path | Sequence[str] | Mapping[Any, str], option: str) -> Names:
    """Read a file of names, or check a list or a mapping such as `id2label`."""
    if isinstance(given, Path):
        return Names(str(given), read_names(given))
    entries = (
        dict(given) if isinstance(given, Mapping) else list(given) if isinstance(given, Iterable) else None
    )
    if not (names := numbered_names(f"`{option}`", entries)):
        raise InputError(
            Remedy(option, sentence="{} must be a file, a list of names or a mapping by id,"),
            f"not {given!r:.60}.",
        )
    return Names(f"`{option}`", names)


def with_names(table: AnyTable, given: Names | None, faults: Faults, *, overrule: bool = False) -> AnyTable:
    """Name a table's classes from the given names, if they have none or it is to `overrule` them."""
    if given is None or (has_names(table.classes) and not overrule):
        return table
    if has_names(Classes(table.classes.keys)):
        raise InputError(
            f"{table.source.name} names its classes ({format_list(table.classes.keys)}), "
            f"so {given.source} has no numbers to name.",
            Remedy("class_map", sentence="Rename classes with {}."),
        )
    names = given.by_id
    ids = [as_number(key) for key in table.classes.keys]
    if (unnamed := np.array([key not in names for key in ids], np.bool_)).any():
        faulty, labels, advice = unnamed[table.label], table.label, _advice_on(table, ids, names)
        span = f"{given.source}, which names {min(names, default=0)} to {max(names, default=0)}"
        faults.report_rows(
            faulty,
            table.where,
            lambda row: Message(f"class {ids[labels[row]]} has no name in {span}.", advice),
        )
        table = table.take(~faulty) if faulty.any() else table
    named = Classes(ids, [names.get(int(key), str(key)) for key in ids], attributes=table.classes.attributes)
    unused = sorted(names.keys() - set(ids))
    return replace(table, classes=named.extended(unused, [names[key] for key in unused]))


def _advice_on(table: Table, ids: list[Key], names: Mapping[int, str]) -> str | Remedy:
    for rule, meaning in COMMON_RULES.items():
        if isinstance(table, Detections) and names.keys() >= set(by_rule(rule, ids, Classes([]))):
            return Remedy("class_map", rule, f"The ids seem to {meaning}: if so, pass {{}}.")
    return "Check that it belongs to this data."


def is_named_by(classes: Classes, given: Names) -> bool:
    names = given.by_id.items()
    return len(classes) > 0 and names >= set(zip(classes.keys, classes.all_names(), strict=True))


def with_compositions_merged(table: AnyTable) -> AnyTable:
    """Make one class of those whose names look alike, and differ only in how their accents are encoded."""
    names = table.classes.all_names()
    if len(set(map(composed, names))) == len(set(names)):
        return table
    first: dict[str, int] = {}
    into = [first.setdefault(composed(name), label) for label, name in enumerate(names)]
    # Classes of exactly one name are told apart by their ids.
    into = [label if names[other] == names[label] else other for label, other in enumerate(into)]
    kept, new_label = np.unique(into, return_inverse=True)
    merged = dict.fromkeys(names[other] for label, other in enumerate(into) if other != label)
    return relabelled(table, table.classes.take(kept.tolist()), new_label.astype(np.int32)).assuming(
        f"{table.source.name} spells {format_list(merged)} in two Unicode compositions, which are one class."
    )


def with_rule_applied(detections: Detections, rule: str, known: Classes) -> Detections:
    """Apply the rule of a class map. Detections whose id it does not cover are left out, with a warning."""
    classes, source = detections.classes, detections.source
    if rule == "0":
        return detections
    if any(isinstance(as_number(key), str) for key in classes.keys):
        raise InputError(
            Remedy("class_map", rule, "{} renumbers ids,"),
            f"but {source.name} names its classes ({format_list(classes.keys)}).",
            Remedy("class_map", {"tvmonitor": "tv"}, "Map names one by one, as in {}."),
        )
    if "positions" in rule and not len(known):
        raise InputError(
            Remedy("class_map", rule, "{} counts the truth's classes, so give it together with the truth.")
        )
    ids = by_rule(rule, classes.keys, known)
    kept = {key: position for position, key in enumerate(key for key in ids if key is not None)}
    new_label = np.array([UNKNOWN if key is None else kept[key] for key in ids], np.int32)
    moved = relabelled(detections, with_ids(classes, list(kept)), new_label)
    if lost := int(detections.class_counts()[new_label == UNKNOWN].sum()):
        uncovered = [classes.keys[label] for label in np.unique(detections.label) if ids[label] is None]
        note = (
            f"Left out {counted(lost, 'detection')} whose class ({format_list(uncovered)}) is not "
            f"part of {rule}."
        )
        moved = moved.warning(note)
    return moved
