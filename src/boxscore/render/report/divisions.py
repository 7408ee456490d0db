"""The attributes, traits and slices by which the page can divide its rows."""

from collections.abc import Iterator, Sequence
from contextlib import suppress
from typing import Any

import numpy as np
from numpy.typing import NDArray

from boxscore._util.errors import InputError
from boxscore._util.wording import printable
from boxscore.analysis.outcomes.columns import Outcomes
from boxscore.analysis.slices.slices import Slice
from boxscore.analysis.slices.traits import MOST_VALUES, Trait, Traits, of_attribute, spelt
from boxscore.render.report.numbering import Numbering, scattered
from boxscore.tables.attributes import concatenated


def divisions(rows: Numbering, outcomes: Outcomes, slices: Sequence[Slice]) -> dict[str, Any]:
    """Return the `TraitsPart`, given the outcomes of the last model. A slice is a column of flags."""
    model = rows.models[-1]
    places = {
        "images": (model.images, len(rows.images)),
        "objects": (model.objects, len(rows.objects.rows)),
        "classes": (model.labels, len(rows.classes)),
    }
    part: dict[str, Any] = {"traits": [], "slices": []}

    def division(name: str, level: str, codes: NDArray[Any]) -> dict[str, Any]:
        if level == "detections":
            columns = np.split(codes, np.cumsum([len(each.rows) for each in rows.models])[:-1])
        else:
            columns = [scattered(codes.astype(np.int32), *places[level], -1)]
        named = {f"codes{len(part) + number}": column for number, column in enumerate(columns)}
        part.update(named)
        return {"name": printable(name), "level": level, "columns": list(named)}

    # Attributes are read only now, from files that may have gone since they were scored.
    with suppress(InputError):
        for trait, level, is_attribute in _traits(rows, Traits(outcomes)):
            if 1 < len(used := np.flatnonzero(np.bincount(trait.codes)).tolist()) <= MOST_VALUES:
                values = [[code, printable(spelt(trait.values[code]))] for code in used]
                about = {"isAttribute": is_attribute, "isBinned": bool(trait.name_of_run), "values": values}
                part["traits"].append(division(trait.name, level, trait.codes) | about)
    for each in slices:
        members = each.image_members if each.of == "images" else each.object_members
        part["slices"].append(division(each.title, each.of, members))
    return part


def _traits(rows: Numbering, of_truth: Traits) -> Iterator[tuple[Trait, str, bool]]:
    """Yield each trait, what it divides, and whether it is an attribute."""
    for trait in filter(None, map(of_truth.find, of_truth.names)):
        yield trait, trait.level, trait.name in of_truth.attributes
    # The models' rows stand end to end, so that a value has one code in both.
    held = [model.table.attributes.take(model.rows) for model in rows.models]
    for name, values in concatenated(held, [len(model.rows) for model in rows.models]).items():
        own_name = f"detected_{name}" if name in of_truth.names else name
        yield of_attribute(own_name, "objects", values), "detections", True
