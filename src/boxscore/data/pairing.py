"""The pair stage: truth and detections on one numbering of images and classes."""

from collections import Counter
from collections.abc import Mapping
from dataclasses import dataclass, field, replace
from typing import TypeVar

import numpy as np

from boxscore.data import _lookup
from boxscore.data.arrays import Indices
from boxscore.data.catalogues import Classes, ImageFacts, Images, Key, key_order
from boxscore.data.class_maps import find_mapped_classes
from boxscore.data.errors import InputError, counted, some
from boxscore.data.naming import (
    UNKNOWN,
    ImagesBy,
    find_classes,
    find_images_by,
    first_ambiguity,
    has_names,
    loose_name,
    pair_images,
)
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

    def in_common_units(self) -> "Dataset":
        truth, detections = in_common_units(self.truth, self.detections)
        return replace(self, truth=truth, detections=detections)


@dataclass(frozen=True, eq=False)
class Link:
    """Each entry's position in the shared catalogue, for either side; `UNKNOWN` if it is left out."""

    truth: Indices
    detections: Indices
    assumptions: list[str] = field(default_factory=list)
    warnings: list[str] = field(default_factory=list)


@dataclass(frozen=True, eq=False)
class Pairing:
    """Which images and classes of two tables are the same."""

    images: Images
    image_link: Link
    images_by: ImagesBy
    classes: Classes
    class_link: Link

    @classmethod
    def of(
        cls,
        truth: Truth,
        detections: Detections,
        unknown_images: str = "refuse",
        images_by: ImagesBy | None = None,
        class_table: Mapping[Key, Key] | None = None,
    ) -> "Pairing":
        """Detections on images that the truth lacks are refused, dropped or background."""
        images = _link_images(truth, detections, unknown_images, images_by)
        return cls(*images, *_link_classes(truth, detections, class_table or {}))

    def dataset(self, truth: Truth, detections: Detections) -> Dataset:
        """Move both tables to the shared catalogues, in the units that they have."""
        images, classes = self.image_link, self.class_link
        steps = truth.source, detections.source, images, classes
        return Dataset(
            renumbered(truth, self.images, images.truth, self.classes, classes.truth),
            renumbered(detections, self.images, images.detections, self.classes, classes.detections),
            objects_read=len(truth),
            detections_read=len(detections),
            assumptions=tuple(note for step in steps for note in step.assumptions),
            warnings=tuple(note for step in steps for note in step.warnings),
        )


def pair(truth: Truth, detections: Detections, unknown_images: str = "refuse") -> Dataset:
    """Pair two tables. Detections on images that the truth lacks are refused, dropped or background."""
    return Pairing.of(truth, detections, unknown_images).dataset(truth, detections).in_common_units()


def pair_classes(
    truth: Truth, detections: Detections, table: Mapping[Key, Key] | None = None
) -> tuple[Classes, Indices, Indices, list[str]]:
    """Return the common classes, where each table's own stand among them, and any warnings."""
    classes, link = _link_classes(truth, detections, table or {})
    return classes, link.truth, link.detections, link.warnings


def renumbered(
    table: AnyTable, images: Images, new_image: Indices, classes: Classes, new_label: Indices
) -> AnyTable:
    """Move a table to other catalogues, given each old entry's new position; `UNKNOWN` drops its rows."""
    if (new_image == UNKNOWN).any() or (new_label == UNKNOWN).any():
        table = table.take(np.flatnonzero((new_image[table.image] >= 0) & (new_label[table.label] >= 0)))
    image, label = looked_up(new_image, table.image), looked_up(new_label, table.label)
    moved = replace(table, images=images, classes=classes, image=image, label=label)
    if isinstance(moved, Truth) and (facts := moved.facts) is not None:
        image, label = new_image[facts.image], new_label[facts.label]
        kept = (image >= 0) & (label >= 0)
        return replace(moved, facts=ImageFacts(image[kept], label[kept], facts.fact[kept]))
    return moved


def looked_up(new_numbers: Indices, numbers: Indices) -> Indices:
    """Return each number's new one, without a copy where none changes."""
    if np.array_equal(new_numbers, np.arange(len(new_numbers))):
        return numbers
    found = np.empty(len(numbers), np.int32)
    _lookup.look_up(np.ascontiguousarray(new_numbers, np.int32), np.ascontiguousarray(numbers), found)
    return found


def _indices(positions: list[int]) -> Indices:
    return np.fromiter(positions, np.int32, len(positions))


def _inverse(order: list[int]) -> Indices:
    positions = np.empty(len(order), np.int32)
    positions[_indices(order)] = np.arange(len(order))
    return positions


def _link_images(
    truth: Truth, detections: Detections, rule: str, way: ImagesBy | None
) -> tuple[Images, Link, ImagesBy]:
    known, detected = truth.images, detections.images
    if way is None:
        way, positions = pair_images(detected, known, keys_are_ids=detections.source.format == "coco")
    else:
        positions = find_images_by(way, detected, known)
    found, assumptions, warnings = _indices(positions), [], []
    if way == "name" and detections.source.format == "coco" and known.file_names and not detected.file_names:
        assumptions.append(f"The image ids in {detections.source.name} are read as the pictures' names.")

    if (found == UNKNOWN).any() and (rows := np.flatnonzero((found == UNKNOWN)[detections.image])).size:
        strays = np.unique(detections.image[rows]).tolist()
        names = [detected.name(index) for index in strays]
        _refuse_unpaired(truth, detections, found, names, allow_none=rule == "background")
        count = int(detections.image_counts()[strays].sum())
        amount = f"{counted(count, 'detection')} on {counted(len(strays), 'image')}"
        what = f"{amount} that the truth lacks ({some(names)})"
        if rule == "refuse":
            raise InputError(
                f"{detections.where(rows[0])}: {what}. Pass --unknown-images drop if they come from another "
                "set, or --unknown-images background if those images hold no objects."
            )
        if rule == "drop":
            warnings.append(f"Left out {what}.")
        else:
            warnings.append(f"Counted {what} as false positives.")
            found[strays] = len(known) + np.arange(len(strays))
            known = known.joined(_under_new_keys(detected.take(strays), known))

    if detected.sizes is not None:
        known, remarks = _with_sizes(known, detections, found)
        warnings += remarks
    order = key_order(known.keys)
    position = np.append(_inverse(order), np.int32(UNKNOWN))
    return known.take(order), Link(position[: len(truth.images)], position[found], assumptions, warnings), way


def _refuse_unpaired(
    truth: Truth, detections: Detections, found: Indices, strays: list[str], allow_none: bool
) -> None:
    """Refuse stray images that may well be in the truth, under names that do not tell which."""
    known, detected = truth.images, detections.images
    unclaimed = known.take(np.setdiff1d(np.arange(len(known)), found).tolist()).all_names()
    if ambiguity := first_ambiguity(strays, unclaimed):
        raise InputError(
            f"{detections.source.name}: cannot tell how its {some(ambiguity[0])} pairs with "
            f"{some(ambiguity[1])} in {truth.source.name}. Name the images alike on both sides, with "
            "their folders."
        )
    if not allow_none and (found == UNKNOWN).all():
        advice = "Check that both are of one set."
        if UNKNOWN not in find_images_by("id", detected, known):
            advice = "Their ids do fit: if the pictures were only renamed, pass --pair-images id."
        raise InputError(
            f"{detections.source.name} has no image in common with {truth.source.name}: the detections are "
            f"on {some(strays)}, and the truth has {some(unclaimed) or 'no images'}. {advice}"
        )


def _under_new_keys(images: Images, known: Images) -> Images:
    """Two datasets may give one id to different pictures."""
    if set(images.keys).isdisjoint(known.keys):
        return images
    keys = [f"{name} ({key})" for name, key in zip(images.all_names(), images.keys, strict=True)]
    return replace(images, keys=keys)


def _with_sizes(known: Images, detections: Detections, found: Indices) -> tuple[Images, list[str]]:
    """Take over the sizes that only the detections state, and remark on those that differ."""
    positions, stated = found[found >= 0], detections.images.known_sizes()[found >= 0]
    sizes, remarks = known.known_sizes().copy(), []
    differs = (np.abs(sizes[positions] - stated) > 1).any(axis=1) & (stated > 0).all(axis=1)
    if differs.any() and not (detections.boxes is not None and detections.boxes.normalised):
        first = int(differs.argmax())
        here, there = ("{:g} x {:g}".format(*size) for size in (stated[first], sizes[positions[first]]))
        remarks.append(
            f"{detections.source.name} and the truth differ on the size of "
            f"{counted(int(differs.sum()), 'image')}: {known.name(positions[first])} is {here} against "
            f"{there}. Boxes are compared as they are, so check that both are in the same pixels."
        )
    lacking = ~(sizes[positions] > 0).all(axis=1)
    sizes[positions[lacking]] = stated[lacking]
    return replace(known, sizes=sizes), remarks


def _link_classes(truth: Truth, detections: Detections, table: Mapping[Key, Key]) -> tuple[Classes, Link]:
    order = key_order(truth.classes.keys)
    known, detected, position = truth.classes.take(order), detections.classes, _inverse(order)
    keys, names = list(known.keys), known.all_names()
    in_use = set(position[np.unique(truth.label)].tolist()) if len(set(names)) < len(names) else set()
    found = _indices(find_classes(detected, known, in_use))
    assumptions, warnings = [], []
    if has_names(detected):
        pairs = zip(detected.all_names(), found.tolist(), strict=True)
        differing = [(name, label) for name, label in pairs if label != UNKNOWN and name != names[label]]
        if differing and has_names(known):
            respelt = [f"{name} as {names[label]}" for name, label in differing]
            assumptions.append(f"Detected classes are read {some(respelt)}.")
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
            _refuse_unpaired_classes(truth, detections, strays, none_found=bool((found == UNKNOWN).all()))
            found[strays] = len(known) + np.arange(len(strays))
            taken = set(keys)
            keys += [f"{key} (detected)" if key in taken else key for key in detected.take(strays).keys]
            names += map(detected.name, strays)
            warnings.append(
                f"The truth lacks the classes of {counted(int(counts[strays].sum()), 'detection')} "
                f"({some(names[len(known) :])}). Such classes have no AP and do not lower the mean; "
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


def _refuse_unpaired_classes(
    truth: Truth, detections: Detections, strays: list[int], none_found: bool
) -> None:
    known, detected = truth.classes, detections.classes
    if none_found and len(known) and has_names(known) != has_names(detected):
        numbered, named = (detections, truth) if has_names(known) else (truth, detections)
        # Ids on both sides can be compared, and may be only shifted.
        if any(isinstance(key, str) for key in named.classes.keys):
            ids = [numbered.classes.keys[index] for index in key_order(numbered.classes.keys)]
            raise InputError(
                f"{numbered.source.name} numbers its classes ({some(ids)}), but {named.source.name} names "
                f"them ({some(named.classes.all_names())}). Give a file with one name a line, starting at "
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
                    f"{detections.source.name}: the class {name!r} could be any of {some(rivals)} in "
                    f"{truth.source.name}. Say which with --class-map NAME=ID."
                )
