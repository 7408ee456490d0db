"""Wording the library's options as flags."""

import json
import shlex
from collections.abc import Mapping
from typing import Any

from boxscore._util.messages import Message

# Every other flag is its keyword with hyphens.
_FLAGS = {
    "area_ranges": "--area",
    "subsets": "--subset",
    "classes": "--class",
    "types": "--type",
    "start": "--from",
    "end": "--to",
}


def flag_of(option: str) -> str:
    return _FLAGS.get(option, f"--{option.replace('_', '-')}")


def as_flag(option: str, value: object) -> str:
    """Write an option and its value ready to be pasted into a shell."""
    if value is None or value is True:
        return flag_of(option)
    if isinstance(value, Mapping):
        is_plain = not any(set(f"{key}{entry}") & set(',="{') for key, entry in value.items())
        value = ",".join(f"{key}={entry}" for key, entry in value.items()) if is_plain else json.dumps(value)
    elif isinstance(value, list):
        value = ",".join(map(str, value))
    return f"{flag_of(option)} {shlex.quote(str(value))}"


def with_flags(value: Any) -> Any:
    """Word the remedies of a message, or of all those in a JSON value, as flags."""
    if isinstance(value, Message):
        return value.worded(as_flag)
    if isinstance(value, dict):
        return {key: with_flags(entry) for key, entry in value.items()}
    return list(map(with_flags, value)) if isinstance(value, list | tuple) else value
