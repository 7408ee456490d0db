"""Open Images' class hierarchy: nested JSON of `LabelName` and `Subcategory`."""

from collections import defaultdict
from dataclasses import replace
from pathlib import Path
from typing import Any

import numpy as np

from boxscore.data.arrays import Indices, Ragged
from boxscore.data.catalogues import Fact, ImageFacts
from boxscore.data.errors import InputError, some
from boxscore.data.tables import Truth
from boxscore.formats.contents import read_json
from boxscore.formats.facts import with_classes
from boxscore.formats.writing import boxes_of


def expanded(truth: Truth, path: Path) -> Truth:
    """Copy each object and positive label to every ancestor class, and each negative one to every descendant.

    Objects that already have all their copies are left as they are: a second expansion would double them.
    """
    ancestors = _read_ancestors(path)
    known = len(truth.classes)
    truth, positions = with_classes(truth, list(ancestors))
    if known and positions.min() >= known:
        raise InputError(
            f"{path}: its classes ({some(ancestors, 3)}) are not those of the truth "
            f"({some(truth.classes.all_names()[:known], 3)}). Give the hierarchy that belongs to it."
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
    source = replace(truth.source, assumptions=(*truth.source.assumptions, note))
    facts = truth.facts and _expanded_facts(truth.facts, upward, downward)
    return replace(copied, source=source, facts=facts)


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


def _expanded_facts(facts: ImageFacts, upward: Ragged, downward: Ragged) -> ImageFacts:
    count = len(upward)
    alone = _relatives([], count)
    direction = np.select([facts.fact == Fact.PRESENT, facts.fact == Fact.ABSENT], [0, 1], 2)
    relatives = Ragged.concatenate([upward, downward, alone])[direction * count + facts.label]
    image: Indices = np.repeat(facts.image, relatives.lengths)
    return ImageFacts(image, relatives.values, np.repeat(facts.fact, relatives.lengths))
