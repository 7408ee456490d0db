"""What a file of names, and the rule of a class map, do to a table."""

from collections.abc import Mapping
from dataclasses import replace
from pathlib import Path

import numpy as np

from boxscore._util.errors import InputError
from boxscore._util.messages import Remedy
from boxscore._util.wording import counted, format_list
from boxscore.formats.side_files.names import read_names
from boxscore.loading.class_maps import COMMON_RULES, by_rule, with_ids
from boxscore.tables.catalogues import UNKNOWN, Classes, Key
from boxscore.tables.naming import as_number, has_names
from boxscore.tables.objects import AnyTable, Detections, Table
from boxscore.tables.selection import relabelled


def with_names(table: AnyTable, path: Path | None, *, overrule: bool = False) -> AnyTable:
    """Name a table's classes from a names file, if they have none or it is to `overrule` them."""
    if path is None or (has_names(table.classes) and not overrule):
        return table
    if has_names(Classes(table.classes.keys)):
        raise InputError(
            f"{table.source.name} names its classes ({format_list(table.classes.keys)}), "
            f"so {path} has no numbers to name.",
            Remedy("class_map", sentence="Rename classes with {}."),
        )
    names = read_names(path)
    ids = [as_number(key) for key in table.classes.keys]
    for label, key in enumerate(ids):
        if key not in names and (rows := np.flatnonzero(table.label == label)).size:
            raise InputError(
                f"{table.where(rows[0])}: class {key} has no name in {path}, which names "
                f"{min(names, default=0)} to {max(names, default=0)}.",
                _advice_on(table, ids, names),
            )
    named = Classes(ids, [names.get(int(key), str(key)) for key in ids], attributes=table.classes.attributes)
    unused = sorted(names.keys() - set(ids))
    return replace(table, classes=named.extended(unused, [names[key] for key in unused]))


def _advice_on(table: Table, ids: list[Key], names: Mapping[int, str]) -> str | Remedy:
    for rule, meaning in COMMON_RULES.items():
        if isinstance(table, Detections) and names.keys() >= set(by_rule(rule, ids, Classes([]))):
            return Remedy("class_map", rule, f"The ids seem to {meaning}: if so, pass {{}}.")
    return "Check that it belongs to this data."


def is_named_by(classes: Classes, path: Path) -> bool:
    names = read_names(path).items()
    return len(classes) > 0 and names >= set(zip(classes.keys, classes.all_names(), strict=True))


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
