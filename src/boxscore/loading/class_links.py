"""Which classes of the truth and the detections are the same, and what becomes of the others."""

from collections import Counter
from collections.abc import Mapping
from dataclasses import replace

import numpy as np

from boxscore._util.arrays import Indices, as_indices
from boxscore._util.errors import InputError, unknown_name
from boxscore._util.messages import Remedy
from boxscore._util.wording import format_list
from boxscore.loading.class_maps import find_by_id_or_name, mapped_classes
from boxscore.loading.links import Link
from boxscore.loading.non_objects import names_regions
from boxscore.tables.catalogues import UNKNOWN, Classes, Key, key_order
from boxscore.tables.naming import as_number, composed, find_classes, has_names, loose_name
from boxscore.tables.objects import Detections, Truth
from boxscore.tables.selection import new_positions


def link_classes(truth: Truth, detections: Detections, table: Mapping[Key, Key]) -> tuple[Classes, Link]:
    order = key_order(truth.classes.keys)
    known, detected = truth.classes.take(order), detections.classes
    position = new_positions(len(order), order)
    names = known.all_names()
    in_use = set(position[np.unique(truth.label)].tolist()) if len(set(names)) < len(names) else set()
    found = as_indices(find_classes(detected, known, in_use))
    assumptions = []

    mapped = mapped_classes(table, detected)
    if has_names(detected):
        pairs = enumerate(zip(detected.all_names(), found.tolist(), strict=True))
        differing = [
            (name, label)
            for at, (name, label) in pairs
            if label != UNKNOWN and composed(name) != composed(names[label]) and at not in mapped
        ]
        if differing and has_names(known):
            respelt = [f"{name} as {names[label]}" for name, label in differing]
            assumptions.append(f"Detected classes are read {format_list(respelt)}.")
        elif not table:
            for name, label in differing:
                names[label] = name
    found[list(mapped)] = find_by_id_or_name(list(mapped.values()), known)
    classes = replace(known, names=names)

    counts = detections.class_counts() if UNKNOWN in found else np.zeros(len(found))
    is_lone_number = np.count_nonzero(counts) == 1 and (found == UNKNOWN).all() and not has_names(detected)
    if is_lone_number and not table and (only := _only_named_class(truth)) is not None:
        found[counts.argmax()] = position[only]
        assumptions.append(
            f"{detections.source.name} has only class {detected.name(int(counts.argmax()))}, "
            f"which is read as {truth.classes.name(only)}, the truth's only one."
        )
    if strays := [index for index in key_order(detected.keys) if found[index] == UNKNOWN and counts[index]]:
        _refuse_misspelt([mapped[index] for index in strays if index in mapped], known, found)
        _refuse_unpaired(truth, detections, strays, none_found=bool((found == UNKNOWN).all()) and not mapped)
        # A class that is mapped to one which this truth lacks takes its name, so that models agree.
        entries = [
            (mapped[index], str(mapped[index]))
            if index in mapped
            else (detected.keys[index], detected.name(index))
            for index in strays
        ]
        added = {entry: len(known) + place for place, entry in enumerate(dict.fromkeys(entries))}
        found[strays] = [added[entry] for entry in entries]
        taken = set(known.keys)
        keys = [f"{key} (detected)" if key in taken else key for key, _ in added]
        classes = classes.extended(keys, [name for _, name in added], unlabelled=True)
    classes = replace(classes, names=_distinct(classes.all_names(), list(classes.keys), in_use))
    return classes, Link(position, found, assumptions)


def _only_named_class(truth: Truth) -> int | None:
    """Return the one class that is more than regions, if it has a name and no id that could be compared."""
    rows = truth.class_counts()
    regions = np.bincount(
        truth.label[:0] if truth.region is None else truth.label[truth.region], None, len(rows)
    )
    labels = [
        label
        for label, name in enumerate(truth.classes.all_names())
        if not (0 < rows[label] == regions[label] or names_regions(name))
    ]
    is_named = len(labels) == 1 and isinstance(as_number(truth.classes.keys[labels[0]]), str)
    return labels[0] if is_named else None


def _refuse_misspelt(targets: list[Key], known: Classes, found: Indices) -> None:
    """A map may name a class that this split lacks. Nearly the name of an undetected class is a slip."""
    if not (names := [target for target in targets if isinstance(as_number(target), str)]):
        return
    from difflib import get_close_matches

    undetected = known.take(np.setdiff1d(np.arange(len(known)), found).tolist()).all_names()
    for name in names:
        if get_close_matches(str(name), undetected, n=1, cutoff=0.85):
            raise InputError(
                Remedy("class_map", sentence="{}:"),
                unknown_name("class of the truth", name, undetected).message,
            )


def _distinct(names: list[str], keys: list[Key], in_use: set[int]) -> list[str]:
    """Add the id to a name that is listed twice, unless only this class of that name has objects."""
    if len(set(names)) == len(names):
        return names
    listed, used = Counter(names), Counter(names[label] for label in in_use)
    return [
        name if (used if label in in_use else listed)[name] == 1 else f"{name} ({keys[label]})"
        for label, name in enumerate(names)
    ]


def _refuse_unpaired(truth: Truth, detections: Detections, strays: list[int], none_found: bool) -> None:
    known, detected = truth.classes, detections.classes
    if none_found and len(known) and has_names(known) != has_names(detected):
        numbered, named = (detections, truth) if has_names(known) else (truth, detections)
        # Ids on both sides can be compared, and may be only shifted.
        if any(isinstance(key, str) for key in named.classes.keys):
            ids = [numbered.classes.keys[index] for index in key_order(numbered.classes.keys)]
            raise InputError(
                f"{numbered.source.name} numbers its classes ({format_list(ids)}), but {named.source.name} "
                f"names them ({format_list(named.classes.all_names())}).",
                Remedy(
                    "dt_names" if numbered is detections else "names",
                    sentence="Give a file with one name a line, starting at class 0, with {}.",
                ),
            )
    if has_names(known) and has_names(detected):
        spellings = Counter(map(loose_name, known.all_names()))
        for name in map(detected.name, strays):
            if spellings[loose_name(name)] > 1:
                rivals = [
                    f"{other!r} (id {key})"
                    for key, other in zip(known.keys, known.all_names(), strict=True)
                    if loose_name(other) == loose_name(name)
                ]
                raise InputError(
                    f"{detections.source.name}: the class {name!r} could be any of {format_list(rivals)} in "
                    f"{truth.source.name}.",
                    Remedy("class_map", {name: "ID"}, "Say which with {}."),
                )
