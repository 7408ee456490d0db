"""The forms in which a class map is given."""

import json
import os
import re
from collections.abc import Iterable, Mapping
from contextlib import suppress
from numbers import Integral
from pathlib import Path

from boxscore._util.errors import InputError
from boxscore.formats.helpers.contents import YAML_SUFFIXES, filled_lines, read_yaml
from boxscore.loading.class_maps import is_rule
from boxscore.tables.catalogues import Key
from boxscore.tables.keys import as_key

_SEPARATORS = "=", ":", "\t", ",", " "


def read_class_map(given: object) -> str | Mapping[Key, Key] | None:
    """Return a rule, or a table from detected classes to the truth's."""
    if given is None:
        return None
    if isinstance(given, Mapping):
        return _table("The class map", given.items())
    if isinstance(given, Integral | str) and is_rule(str(given)):
        return str(given)
    # `Path.is_file` would raise on a list of pairs that is too long for a file's name.
    if isinstance(given, str | os.PathLike) and os.path.isfile(given):  # noqa: PTH113
        path = Path(given)
        if path.suffix.lower() in (*YAML_SUFFIXES, ".json"):
            return _table(path, read_yaml(path).items())
        return _table(path, map(_split, filled_lines(path)))
    if isinstance(given, str) and given.startswith("{"):
        with suppress(json.JSONDecodeError):
            return _table("The class map", json.loads(given, object_pairs_hook=list))
    if isinstance(given, str) and "=" in given:
        return _table("The class map", map(_split, given.split(",")))
    raise InputError(
        f"The class map {given!s:.60}: there is no such file or rule. Give a shift such as +1, coco80-91, "
        "coco91-80, positions, pairs such as 0=cat,1=dog, or a file with one pair a line."
    )


def _split(line: str) -> list[str]:
    separator = next((mark for mark in _SEPARATORS if mark in line), " ")
    return [part.strip().strip('"') for part in re.split(f"{separator}+", line.strip())]


def _table(name: object, entries: Iterable[Iterable[object]]) -> dict[Key, Key]:
    table: dict[Key, Key] = {}
    for entry in map(list, entries):
        keys = [key for key in map(as_key, entry) if key is not None and key != ""]
        if not len(keys) == len(entry) == 2:
            raise InputError(
                f"{name}: expected a detected class and a true one, as in 0=cat, not {entry!r:.60}."
            )
        if table.setdefault(keys[0], keys[1]) != keys[1]:
            raise InputError(f"{name}: the class {keys[0]} is mapped twice. Keep one.")
    return table
