"""Which classes of the truth and the detections are the same, and what becomes of the others."""

from collections import Counter
from collections.abc import Mapping

import numpy as np

from boxscore._util.arrays import as_indices
from boxscore._util.errors import InputError
from boxscore._util.wording import counted, format_list
from boxscore.loading.class_maps import find_mapped_classes
from boxscore.loading.links import Link
from boxscore.tables.catalogues import Classes, Key, key_order
from boxscore.tables.naming import UNKNOWN, find_classes, has_names, loose_name
from boxscore.tables.objects import Detections, Truth
from boxscore.tables.selection import new_positions


def link_classes(truth: Truth, detections: Detections, table: Mapping[Key, Key]) -> tuple[Classes, Link]:
    order = key_order(truth.classes.keys)
    known, detected = truth.classes.take(order), detections.classes
    position = new_positions(len(order), order)
    keys, names = list(known.keys), known.all_names()
    in_use = set(position[np.unique(truth.label)].tolist()) if len(set(names)) < len(names) else set()
    found = as_indices(find_classes(detected, known, in_use))
    assumptions, warnings = [], []
    if has_names(detected):
        pairs = zip(detected.all_names(), found.tolist(), strict=True)
        differing = [(name, label) for name, label in pairs if label != UNKNOWN and name != names[label]]
        if differing and has_names(known):
            respelt = [f"{name} as {names[label]}" for name, label in differing]
            assumptions.append(f"Detected classes are read {format_list(respelt)}.")
        elif not table:
            for name, label in differing:
                names[label] = name
    for index, label in find_mapped_classes(table, detected, known).items():
        found[index] = label

    if (found == UNKNOWN).any():
        counts = detections.class_counts()
        if strays := [
            index for index in key_order(detected.keys) if found[index] == UNKNOWN and counts[index]
        ]:
            _refuse_unpaired(truth, detections, strays, none_found=bool((found == UNKNOWN).all()))
            found[strays] = len(known) + np.arange(len(strays))
            taken = set(keys)
            keys += [f"{key} (detected)" if key in taken else key for key in detected.take(strays).keys]
            names += map(detected.name, strays)
            warnings.append(
                f"The truth lacks the classes of {counted(int(counts[strays].sum()), 'detection')} "
                f"({format_list(names[len(known) :])}). Such classes have no AP and do not lower the mean; "
                "if the truth calls them otherwise, pass --class-map."
            )

    frequencies = known.frequencies and [*known.frequencies, *[""] * (len(keys) - len(known))]
    classes = Classes(keys, _distinct(names, keys, in_use), frequencies)
    return classes, Link(position, found, assumptions, warnings)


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
                f"{numbered.source.name} numbers its classes ({format_list(ids)}), "
                f"but {named.source.name} names "
                f"them ({format_list(named.classes.all_names())}). Give a file with one name a line, "
                f"starting at "
                f"class 0, with {'--dt-names' if numbered is detections else '--names'}."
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
                    f"{truth.source.name}. Say which with --class-map NAME=ID."
                )
