"""What to say where the fields are not recognised."""

from collections.abc import Sequence
from typing import Any

import pyarrow as pa

from boxscore._util.errors import InputError
from boxscore._util.messages import Remedy
from boxscore._util.wording import format_list
from boxscore.formats.options import ReadOptions
from boxscore.formats.records.columns import meaning_of
from boxscore.formats.records.nesting import leaves_of
from boxscore.formats.records.roles import Roles, loose_name

_MOST_FIELDS = 30


def fields_with_samples(table: pa.Table) -> str:
    """List a table's fields, as in `uri ('a.jpg'), hits.p (0.9)`."""
    records = table.slice(0, 20).to_pylist()
    paths = [leaf.path for leaf in leaves_of(table.schema) if leaf.path]
    samples = ((path, _sample(records, path)) for path in paths[:_MOST_FIELDS])
    shown = [path if sample is None else f"{path} ({sample!r:.40})" for path, sample in samples]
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


def lacking(table: pa.Table, name: str, meaning: str, known: Roles, options: ReadOptions) -> InputError:
    """Show the fields, and the option's value as far as it can be filled in."""
    guessed = {meaning_of(loose_name(leaf.path)): leaf.path for leaf in leaves_of(table.schema)}
    found = guessed | {meaning_of(role): path for role, path in known.items()}
    roles = ["image", "class", *["score"] * (options.side == "detections")]
    box = {role: path for role, path in known.items() if meaning_of(role) == "box"}
    entries = {role: found.get(role, "FIELD") for role in roles} | (
        box if meaning != "boxes" and box else {"xyxy": "FIELD"}
    )
    notes = {
        "boxes": "For four fields, write xmin=, ymin=, xmax= and ymax=, or left=, top=, width= and height=.",
        "score": "If this is the truth, the two are swapped: give it first.",
    }
    return InputError(
        f"{name}: no column holds the {meaning}; the columns are {fields_with_samples(table)}.",
        Remedy(options.option("columns"), _spelt(entries), "Name the fields by completing {}."),
        notes.get(meaning, ""),
    )


def ambiguous(name: str, meaning: str, choices: Sequence[Roles], options: ReadOptions) -> InputError:
    return InputError(
        f"{name}: more than one reading fits the {meaning}.",
        *(
            Remedy(
                options.option("columns"),
                _spelt(choice),
                f"{'or' if index else 'Choose'} {{}}{'.' * (choice is choices[-1])}",
            )
            for index, choice in enumerate(choices)
        ),
    )


def _spelt(roles: Roles) -> str:
    return ",".join(f"{role.removeprefix('bbox_').rpartition('.')[2]}={path}" for role, path in roles.items())
