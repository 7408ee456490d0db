"""Open Images' class hierarchy: nested JSON of `LabelName` and `Subcategory`."""

from collections import defaultdict
from dataclasses import replace
from pathlib import Path
from typing import Any

import numpy as np

from boxscore._util.arrays import Indices, Ragged
from boxscore._util.errors import InputError
from boxscore._util.wording import format_list
from boxscore.formats.helpers.contents import read_json
from boxscore.formats.helpers.writing import boxes_of
from boxscore.formats.side_files.additions import with_classes
from boxscore.tables.catalogues import ImageLabels, Presence
from boxscore.tables.objects import Truth


def expanded(truth: Truth, path: Path) -> Truth:
    """Copy each object and positive label to every ancestor class, and each negative one to every descendant.

    Objects that already have all their copies are left as they are: a second expansion would double them.
    """
    ancestors = _read_ancestors(path)
    known = len(truth.classes)
    truth, positions = with_classes(truth, list(ancestors))
    if known and positions.min() >= known:
        raise InputError(
            f"{path}: its classes ({format_list(ancestors, 3)}) are not those of the truth "
            f"({format_list(truth.classes.all_names()[:known], 3)}). Give the hierarchy that belongs to it."
        )
    place = dict(zip(ancestors, positions.tolist(), strict=True))
    links = [(place[name], place[ancestor]) for name, above in ancestors.items() for ancestor in above]
    upward = _relatives(links, len(truth.classes))
    downward = _relatives([(parent, child) for child, parent in links], len(truth.classes))

    labels = upward[truth.label]
    rows = np.repeat(np.arange(len(truth)), labels.lengths)
    copied = replace(truth.take(rows), label=labels.values)
    if len(copied) > len(truth) and _distinct_objects(copied) == _distinct_objects(truth):
        copied, note = truth, f"The boxes already follow {path.name}, so they were not expanded again."
    else:
        note = f"Expanded the truth by {path.name}."
    image_labels = truth.image_labels and _expanded_labels(truth.image_labels, upward, downward)
    return replace(copied, image_labels=image_labels).assuming(note)


def _read_ancestors(path: Path) -> dict[str, dict[str, None]]:
    """Return the classes above each class, on any path to it. The root is no class."""
    ancestors: dict[str, dict[str, None]] = defaultdict(dict)
    try:
        pending: list[tuple[Any, dict[str, None]]] = [(node, {}) for node in read_json(path)["Subcategory"]]
        while pending:
            node, above = pending.pop()
            ancestors[name := node["LabelName"].strip()].update(above)
            pending += [(child, {**above, name: None}) for child in node.get("Subcategory", ())]
    except (LookupError, TypeError, AttributeError):
        ancestors.clear()
    if not ancestors:
        raise InputError(f"{path}: a hierarchy is nested JSON objects with LabelName and Subcategory.")
    return ancestors


def _relatives(links: list[tuple[int, int]], count: int) -> Ragged:
    """Return for each class itself and the classes that it is linked to."""
    pairs = np.unique(np.array([*links, *((own, own) for own in range(count))], np.int32), axis=0)
    return Ragged.from_lengths(pairs[:, 1].copy(), np.bincount(pairs[:, 0], minlength=count))


def _distinct_objects(truth: Truth) -> int:
    rows = np.column_stack([truth.image, truth.label, boxes_of(truth).values])
    return len(np.unique(rows.view(f"V{rows.shape[1] * rows.itemsize}")))


def _expanded_labels(image_labels: ImageLabels, upward: Ragged, downward: Ragged) -> ImageLabels:
    count = len(upward)
    alone = _relatives([], count)
    direction = np.select(
        [image_labels.presence == Presence.PRESENT, image_labels.presence == Presence.ABSENT], [0, 1], 2
    )
    relatives = Ragged.concatenate([upward, downward, alone])[direction * count + image_labels.label]
    image: Indices = np.repeat(image_labels.image, relatives.lengths)
    return ImageLabels(image, relatives.values, np.repeat(image_labels.presence, relatives.lengths))
