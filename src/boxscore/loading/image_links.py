"""Which images of the truth and the detections are the same, and what becomes of the others."""

from dataclasses import replace

import numpy as np

from boxscore._util.arrays import Indices, as_indices
from boxscore._util.errors import InputError
from boxscore._util.messages import Remedy
from boxscore._util.wording import counted, format_list
from boxscore.loading.links import Link
from boxscore.loading.other_splits import advice_on_split, strays_in_other_splits
from boxscore.tables.attributes import NO_ATTRIBUTES
from boxscore.tables.catalogues import UNKNOWN, Images, key_order
from boxscore.tables.naming import (
    ImagesBy,
    as_number,
    find_images_by,
    first_ambiguity,
    pair_images,
    roboflow_hash,
)
from boxscore.tables.objects import Detections, Truth
from boxscore.tables.selection import new_positions


def link_images(
    truth: Truth, detections: Detections, rule: str, way: ImagesBy | None
) -> tuple[Images, Link, ImagesBy]:
    known, detected = truth.images, detections.images
    if way is None:
        way, positions = pair_images(detected, known, keys_are_ids=detections.source.format == "coco")
    else:
        positions = find_images_by(way, detected, known)
    found, assumptions, warnings = as_indices(positions), [], []
    if way == "name" and detections.source.format == "coco" and known.file_names and not detected.file_names:
        assumptions.append(f"The image ids in {detections.source.name} are read as the pictures' names.")

    is_stray = found == UNKNOWN
    if truth.other_images is not None and is_stray.any():
        is_stray &= as_indices(find_images_by(way, detected, truth.other_images)) == UNKNOWN
        if (found == UNKNOWN).all() and not is_stray[detections.image].all():
            raise InputError(
                f"{detections.source.name}: the detections are on {format_list(detected.all_names(), 3)}, "
                f"and none is on the images that were chosen from {truth.source.name} "
                f"({format_list(known.all_names(), 3)}).",
                advice_on_split(detected, truth.other_images),
            )
    if is_stray.any() and (rows := np.flatnonzero(is_stray[detections.image])).size:
        strays = np.unique(detections.image[rows]).tolist()
        names = [detected.name(index) for index in strays]
        in_other_splits = strays_in_other_splits(truth, detections, strays, rule)
        _refuse_unpaired(truth, detections, found, names, allow_none=rule == "background")
        count = int(detections.image_counts()[strays].sum())
        amount = f"{counted(count, 'detection')} on {counted(len(strays), 'image')}"
        what = f"{amount} that the truth lacks ({format_list(names)})"
        if rule == "refuse":
            raise InputError(
                f"{detections.where(rows[0])}: {what}.",
                in_other_splits,
                Remedy("unknown_images", "drop", "Pass {} if they come from another set,"),
                Remedy("unknown_images", "background", "or {} if those images hold no objects."),
                _hint_of_shift(detected, known),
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
    if detected.attributes is not NO_ATTRIBUTES:
        position_in_detected = np.full(len(known) + 1, UNKNOWN)
        position_in_detected[found] = np.arange(len(found))
        known = replace(
            known, attributes=detected.attributes.take(position_in_detected[:-1]) | known.attributes
        )

    order = key_order(known.keys)
    position = np.append(new_positions(len(order), order), np.int32(UNKNOWN))
    in_order = replace(known.take(order), listed_at=as_indices(order))
    return in_order, Link(position[: len(truth.images)], position[found], assumptions, warnings), way


def _hint_of_shift(detected: Images, known: Images) -> str:
    """Frames and positions are counted from 0 by some and from 1 by others. Only one end then sticks out."""
    ids, known_ids = (
        {key for key in map(as_number, side.keys) if isinstance(key, int)} for side in (detected, known)
    )
    for shift, wording in (1, "low"), (-1, "high"):
        if (
            len(ids) == len(detected) > 2
            and len(ids - known_ids) == 1
            and {key + shift for key in ids} <= known_ids
        ):
            return f"But first check whether every image id is one too {wording}: they would all fit then."
    return ""


def _refuse_unpaired(
    truth: Truth, detections: Detections, found: Indices, strays: list[str], allow_none: bool
) -> None:
    """Refuse stray images that may well be in the truth, under names that do not tell which."""
    known, detected = truth.images, detections.images
    unclaimed = known.take(np.setdiff1d(np.arange(len(known)), found).tolist()).all_names()
    if ambiguity := first_ambiguity(strays, unclaimed):
        raise InputError(
            f"{detections.source.name}: cannot tell how its {format_list(ambiguity[0])} pairs with "
            f"{format_list(ambiguity[1])} in {truth.source.name}. Name the images alike on both sides, with "
            "their folders."
        )
    if not allow_none and (found == UNKNOWN).all():
        raise InputError(
            f"{detections.source.name} and {truth.source.name} have no image in common: the detections are "
            f"on {format_list(strays, 3)}, and the truth has {format_list(unclaimed, 3) or 'no images'}.",
            _advice_on_pairing(detected, known),
        )


def _advice_on_pairing(detected: Images, known: Images) -> str | Remedy:
    if UNKNOWN not in find_images_by("name", detected, known):
        return Remedy("pair_images", "name", "Their names do fit: pass {}.")
    if len(known) and all(map(roboflow_hash, (detected.name(0), known.name(0)))):
        return (
            "Roboflow gives each augmented copy and each export of a picture another hash, so these may be "
            "other pictures. Run the detector on the export that the truth is from."
        )
    if UNKNOWN not in find_images_by("id", detected, known):
        return Remedy("pair_images", "id", "Their ids do fit: if the pictures were only renamed, pass {}.")
    return "Check that both are of one set."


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
