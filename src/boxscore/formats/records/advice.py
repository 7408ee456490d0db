"""What to say where the fields are not recognised."""

import re
from collections.abc import Sequence
from typing import Any

import pyarrow as pa

from boxscore._util.errors import InputError
from boxscore._util.messages import Remedy, either
from boxscore._util.wording import format_list
from boxscore.formats.options import WITHOUT_SCORES
from boxscore.formats.records.nesting import dimensions, leaves_of
from boxscore.formats.records.records import Records, Roles
from boxscore.formats.records.spellings import likely_meaning
from boxscore.tables.schema import CORNERS

_MOST_FIELDS, _MOST_CHOICES = 30, 4
_SWAPPED = f"If this is the truth, the two are swapped: give it first. {WITHOUT_SCORES}"
_NOTES = {
    "boxes": "For four fields, write xmin=, ymin=, xmax= and ymax=, or left=, top=, width= and height=.",
    "score": _SWAPPED,
}


def fields_with_samples(table: pa.Table) -> str:
    """List a table's fields, as in `uri ('a.jpg'), hits.p (0.9)`."""
    records = table.slice(0, 20).select(range(min(table.num_columns, _MOST_FIELDS))).to_pylist()
    paths = [leaf.path for leaf in leaves_of(table.schema) if leaf.path]
    samples = ((path, _sample(records, path)) for path in paths[:_MOST_FIELDS])
    shown = [f"{path:.80}" + ("" if sample is None else f" ({sample!r:.40})") for path, sample in samples]
    return format_list([*shown, *paths[_MOST_FIELDS:]], _MOST_FIELDS) or "none"


def _sample(value: Any, path: str) -> Any:
    if not path:
        return value[0] if isinstance(value, list) and value and isinstance(value[0], list) else value
    if isinstance(value, dict):
        inner = (
            (entry, path[len(key) + 1 :]) for key, entry in value.items() if f"{path}.".startswith(f"{key}.")
        )
    else:
        inner = ((entry, path) for entry in (value if isinstance(value, list) else ()))
    return next((sample for entry, rest in inner if (sample := _sample(entry, rest)) not in (None, [])), None)


def lacking(records: Records, meaning: str) -> InputError:
    """Show the fields, and the option's value as far as it can be filled in."""
    option, has_scores = records.options.option("columns"), records.options.side == "detections"
    if records.layout.line and not records.given.in_order and meaning != "image":
        note = _SWAPPED if meaning == "score" else "Check the format."
        return InputError(f"{records.name}: its lines lack the {meaning} of {records.layout.name}. {note}")
    fields = fields_with_samples(records.table)
    finding = f"{records.name}: no column holds the {meaning}; the columns are {fields}."
    guessed = {likely_meaning(leaf.path): leaf.path for leaf in reversed(records.leaves)}
    if records.given.in_order or (meaning == "boxes" and _has_no_names(records)):
        is_by_image = "image" in guessed or any(dimensions(leaf.type) > 1 for leaf in records.leaves)
        roles = [*["image"] * (not is_by_image or meaning == "image"), *CORNERS[0], *["score"] * has_scores]
        advice = "For values without names, list their roles in order, as in {}, with `_` for any to skip."
        return InputError(finding, Remedy(option, ",".join([*roles, "class"]), advice))
    entries = {role: guessed.get(role, "FIELD") for role in ("image", "class", *["score"] * has_scores)}
    entries |= {**records.given.named, "xyxy" if meaning == "boxes" else meaning: "FIELD"}
    return InputError(
        finding, Remedy(option, _spelt(entries), "Name the fields by completing {}."), _NOTES.get(meaning, "")
    )


def _has_no_names(records: Records) -> bool:
    """Whether the header is a row of data, or the objects are plain lists of values."""
    if sum(re.fullmatch(r"-?[\d.]+", name) is not None for name in records.table.column_names) >= 4:
        return True
    has_rows = any(dimensions(leaf.type) > 1 or leaf.path == "objects" for leaf in records.leaves)
    return has_rows and all(likely_meaning(leaf.path) != "class" for leaf in records.leaves)


def unknown_field(records: Records, role: str, path: str) -> InputError:
    what = f"a field `{path}`" if role in records.given.named else f"the column for {role}"
    return InputError(
        Remedy(records.options.option("columns"), sentence="{} names"),
        f"{what}, which {records.name} lacks. It has {fields_with_samples(records.table)}.",
    )


def ambiguous(records: Records, meaning: str, choices: Sequence[Roles]) -> InputError:
    """Offer each reading as the whole value of the option. Of many, the first few and the last are shown."""
    shown = [*choices[:-1][: _MOST_CHOICES - 1], choices[-1]]
    values = [",".join([*records.given.in_order, _spelt({**records.given.named, **each})]) for each in shown]
    return InputError(
        f"{records.name}: more than one reading fits the {meaning}.",
        *either(records.options.option("columns"), values, "Choose"),
    )


def _spelt(roles: Roles) -> str:
    return ",".join(f"{role.removeprefix('bbox_').rpartition('.')[2]}={path}" for role, path in roles.items())
