"""The pair stage: truth and detections on one numbering of images and classes."""

from collections import Counter
from dataclasses import dataclass, replace
from typing import TypeVar

import numpy as np

from boxscore.data.arrays import Indices
from boxscore.data.catalogues import Classes, ImageFacts, Images, key_order
from boxscore.data.errors import InputError, counted, some
from boxscore.data.naming import UNKNOWN, find_classes, find_images, has_names
from boxscore.data.scaling import in_common_units
from boxscore.data.tables import Detections, Table, Truth

AnyTable = TypeVar("AnyTable", bound=Table)


@dataclass(frozen=True, eq=False)
class Dataset:
    """Tables that share their images, which are in key order, and their classes."""

    truth: Truth
    detections: Detections
    objects_read: int
    """How many rows the truth had before any were left out."""
    detections_read: int
    assumptions: tuple[str, ...] = ()
    warnings: tuple[str, ...] = ()

    @property
    def images(self) -> Images:
        return self.truth.images

    @property
    def classes(self) -> Classes:
        return self.truth.classes


def pair(truth: Truth, detections: Detections, unknown_images: str = "refuse") -> Dataset:
    """Pair two tables. Detections on images that the truth lacks are refused, dropped or background."""
    images, truth_image, detection_image, image_notes = _pair_images(truth, detections, unknown_images)
    classes, truth_label, detection_label, class_notes = pair_classes(truth, detections)
    paired = in_common_units(
        renumbered(truth, images, truth_image, classes, truth_label),
        renumbered(detections, images, detection_image, classes, detection_label),
    )
    sources = truth.source, detections.source
    return Dataset(
        *paired,
        objects_read=len(truth),
        detections_read=len(detections),
        assumptions=tuple(note for source in sources for note in source.assumptions),
        warnings=(*(note for source in sources for note in source.warnings), *image_notes, *class_notes),
    )


def renumbered(
    table: AnyTable, images: Images, new_image: Indices, classes: Classes, new_label: Indices
) -> AnyTable:
    """Move a table to other catalogues, given each old entry's new position; `UNKNOWN` drops its rows."""
    if (new_image == UNKNOWN).any() or (new_label == UNKNOWN).any():
        table = table.take(np.flatnonzero((new_image[table.image] >= 0) & (new_label[table.label] >= 0)))
    image, label = _looked_up(new_image, table.image), _looked_up(new_label, table.label)
    moved = replace(table, images=images, classes=classes, image=image, label=label)
    if isinstance(moved, Truth) and (facts := moved.facts) is not None:
        image, label = new_image[facts.image], new_label[facts.label]
        kept = (image >= 0) & (label >= 0)
        return replace(moved, facts=ImageFacts(image[kept], label[kept], facts.fact[kept]))
    return moved


def _looked_up(new_numbers: Indices, numbers: Indices) -> Indices:
    return numbers if np.array_equal(new_numbers, np.arange(len(new_numbers))) else new_numbers[numbers]


def _inverse(order: list[int]) -> Indices:
    positions = np.empty(len(order), np.int32)
    positions[order] = np.arange(len(order))
    return positions


def _pair_images(
    truth: Truth, detections: Detections, rule: str
) -> tuple[Images, Indices, Indices, list[str]]:
    known, detected = truth.images, detections.images
    found = np.array(find_images(detected, known), np.int32)
    notes = []
    if (found == UNKNOWN).any():
        rows = np.flatnonzero((found == UNKNOWN)[detections.image])
        strays = np.unique(detections.image[rows]).tolist()
        names = some([detected.name(index) for index in strays])
        amount = f"{counted(len(rows), 'detection')} on {counted(len(strays), 'image')}"
        what = f"{amount} that the truth lacks ({names})"
        if strays and rule != "background" and (found == UNKNOWN).all():
            listed = some(known.all_names()) or "no images"
            raise InputError(
                f"{detections.source.name} has no image in common with {truth.source.name}: the "
                f"detections are on {names}, and the truth has {listed}. Check that both are of one set."
            )
        if strays and rule == "refuse":
            raise InputError(
                f"{detections.where(rows[0])}: {what}. Pass --unknown-images drop if they come from another "
                "set, or --unknown-images background if those images hold no objects."
            )
        if strays and rule == "drop":
            notes.append(f"Left out {what}.")
        elif strays:
            notes.append(f"Counted {what} as false positives.")
            found[strays] = len(known) + np.arange(len(strays))
            known = known.joined(detected.take(strays))

    if detected.sizes is not None:
        sizes = known.known_sizes().copy()
        lacking = np.flatnonzero(found >= 0)[np.isnan(sizes[found[found >= 0], 0])]
        sizes[found[lacking]] = detected.sizes[lacking]
        known = replace(known, sizes=sizes)
    order = key_order(known.keys)
    position = np.append(_inverse(order), np.int32(UNKNOWN))
    return known.take(order), position[: len(truth.images)], position[found], notes


def pair_classes(truth: Truth, detections: Detections) -> tuple[Classes, Indices, Indices, list[str]]:
    """Return the common classes, where each table's own stand among them, and any warnings."""
    order = key_order(truth.classes.keys)
    known, detected = truth.classes.take(order), detections.classes
    found = np.array(find_classes(detected, known), np.int32)
    keys, names = list(known.keys), known.all_names()
    if not has_names(known) and detected.names is not None:
        for index in np.flatnonzero(found >= 0).tolist():
            names[found[index]] = detected.name(index)

    notes = []
    if (found == UNKNOWN).any():
        counts = np.bincount(detections.label, minlength=len(detected))
        strays = [index for index in key_order(detected.keys) if found[index] == UNKNOWN and counts[index]]
        if strays and len(known) and (found == UNKNOWN).all() and has_names(known) != has_names(detected):
            if has_names(known):
                _refuse_unnamed(detections, truth, "--dt-names")
            _refuse_unnamed(truth, detections, "--names")
        if strays:
            found[strays] = len(known) + np.arange(len(strays))
            keys += [detected.keys[index] for index in strays]
            names += map(detected.name, strays)
            notes.append(
                f"{counted(int(counts[strays].sum()), 'detection')} belong to classes that the truth lacks "
                f"({some(names[len(known) :])}). Such classes have no AP and do not lower the mean."
            )

    uses = Counter(names)
    names = [name if uses[name] == 1 else f"{name} ({key})" for name, key in zip(names, keys, strict=True)]
    frequencies = known.frequencies and [*known.frequencies, *[""] * (len(keys) - len(known))]
    return Classes(keys, names, frequencies), _inverse(order), found, notes


def _refuse_unnamed(numbered: Table, named: Table, flag: str) -> None:
    raise InputError(
        f"{numbered.source.name} numbers its classes ({some(sorted(numbered.classes.keys, key=str))}), but "
        f"{named.source.name} names them ({some(named.classes.all_names())}). Give a file with one name a "
        f"line, starting at class 0, with {flag}."
    )
