"""The names of numbered classes, where records carry them beside their objects."""

import json
from collections.abc import Iterator, Mapping
from contextlib import suppress
from dataclasses import replace
from fnmatch import fnmatchcase
from typing import Any

import pyarrow as pa

from boxscore._util.errors import InputError
from boxscore.formats.records.records import Records
from boxscore.tables.catalogues import Key
from boxscore.tables.naming import as_number, has_names
from boxscore.tables.objects import Table


def names_in(records: Records, class_field: str | None) -> dict[Key, str]:
    table, layout = records.table, records.layout
    if not isinstance(layout.names, str):
        return dict(enumerate(layout.names or _hugging_face_names(table.schema, class_field)))
    outer, _, inner = layout.names.partition(".")
    names: dict[Key, str] = {}
    for column, cells in zip(table.column_names, table.columns, strict=True):
        for value in cells.drop_null().to_pylist() if fnmatchcase(column, outer) else ():
            for key, name in _entries(value.get(inner) if inner and isinstance(value, dict) else value):
                label = as_number(str(key))
                if name is not None and names.setdefault(label, str(name)) != str(name):
                    raise InputError(
                        f"{records.name}: class {key} is called both {names[label]!r} and {name!r}. "
                        "Number the classes alike in all records."
                    )
    return names


def _entries(value: Any) -> Iterator[tuple[Any, Any]]:
    if isinstance(value, dict):
        yield from value.items()
    for position, entry in enumerate(value if isinstance(value, list) else ()):
        yield (entry.get("id", position), entry.get("name")) if isinstance(entry, dict) else (position, entry)


def _hugging_face_names(schema: pa.Schema, class_field: str | None) -> list[str]:
    """A dataset describes its features in the schema. A list's entries are described under `feature`."""
    with suppress(ValueError, LookupError, TypeError):
        feature = json.loads((schema.metadata or {})[b"huggingface"])["info"]["features"]
        for step in (*(class_field or "").split("."), "names"):
            while step not in feature or isinstance(feature, list):
                feature = feature[0] if isinstance(feature, list) else feature["feature"]
            feature = feature[step]
        return list(map(str, feature))
    return []


def with_class_names(table: Table, names: Mapping[Key, str]) -> Table:
    """Name the classes, and list those that have no object."""
    if has_names(classes := table.classes):
        return table
    unused = sorted(names.keys() - set(classes.keys), key=str)
    named = replace(classes, names=[names.get(key, str(key)) for key in classes.keys])
    return replace(table, classes=named.extended(unused, [names[key] for key in unused]))
