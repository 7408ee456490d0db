"""Python values as Arrow columns. Arrow's own conversion refuses mixed types, and imports pandas."""

import json
import os
from collections.abc import Mapping, Sequence
from contextlib import suppress
from dataclasses import fields, is_dataclass
from itertools import chain
from typing import Any

import numpy as np
import pyarrow as pa

from boxscore._util.arrays import Bools, offsets_of
from boxscore._util.errors import InputError
from boxscore.formats.helpers.arrow import from_numbers, from_texts
from boxscore.tables.attributes import CELLS_PER_VALUE, FEW_FIELDS, FREE_CELLS

MOST_DEPTH = 16
# Dicts are mappings, not records, if together they have many keys and many times those of any one.
_MOST_FIELDS_PER_OWN = 20
_PLAIN = frozenset((type(None), bool, int, float, str, list, dict))


def column_of(values: list[Any], name: str) -> pa.Array:
    """Return values in the narrowest type that holds them all, which is text if no other does."""
    return _Conversion(name).column(values, 0)


def records_of(records: Sequence[Any], name: str) -> pa.Array:
    """Return the outermost records as a column. Unlike inner dicts, they must share their fields."""
    values = list(records)
    if set(map(type, values)) != {dict}:
        values = list(map(_plain, values))
    dicts = [value for value in values if type(value) is dict]
    if (
        dicts
        and len(dicts) < len(values)
        and any(type(value) not in (dict, list, type(None)) for value in values)
    ):
        row = next(row for row, value in enumerate(values) if value is not None and type(value) is not dict)
        raise InputError(
            f"{name}, record {row + 1}: it is {values[row]!r:.60}, and not a dict like the others."
        )
    if _fields_of(dicts) is None:
        raise InputError(
            f"{name}: its records have over {_MOST_FIELDS_PER_OWN} times as many different fields as any "
            "one of them. Remove the fields whose names change from record to record."
        )
    return column_of(values, name)


class _Conversion:
    def __init__(self, name: str) -> None:
        self._name, self._cells_left = name, FREE_CELLS

    def column(self, values: list[Any], depth: int) -> pa.Array:
        if not (kinds := set(map(type, values))) <= _PLAIN:
            values = list(map(_plain, values))
            kinds = set(map(type, values))
        gaps = np.array([value is None for value in values], np.bool_) if type(None) in kinds else None
        self._count(len(values), 0 if gaps is None else int(gaps.sum()))
        kinds.discard(type(None))
        if not kinds or depth > MOST_DEPTH:
            return pa.nulls(len(values))
        if kinds == {dict}:
            return self._structs(_filled(values, gaps, {}), gaps, depth)
        if kinds <= {list, dict}:  # Converters from XML write a list of one as its entry.
            lists = (
                [[value] if type(value) is dict else value for value in values] if dict in kinds else values
            )
            return self._lists(_filled(lists, gaps, []), gaps, depth)
        if kinds == {bool}:
            return from_numbers(np.array(_filled(values, gaps, 0), np.uint8), gaps).cast(pa.bool_())
        if kinds <= {bool, int, float}:
            with suppress(OverflowError):
                kind = np.float64 if float in kinds else np.int64
                return from_numbers(np.fromiter(_filled(values, gaps, 0), kind, len(values)), gaps)
        if kinds != {str} and "" in values:
            return self.column([None if value == "" else value for value in values], depth)
        texts = _filled(values, gaps, "")
        try:
            return from_texts(texts if kinds == {str} else list(map(_as_text, texts)), empty_is_null=True)
        except UnicodeError:
            return from_texts([_escaped(_as_text(text)) for text in texts], empty_is_null=True)

    def _count(self, cells: int, empty: int) -> None:
        self._cells_left += CELLS_PER_VALUE * (cells - empty) - cells
        if self._cells_left < 0:
            raise InputError(
                f"{self._name}: its records have so many different fields that under one in "
                f"{CELLS_PER_VALUE} is filled. Remove the fields that few records have."
            )

    def _structs(self, dicts: list[dict[Any, Any]], gaps: Bools | None, depth: int) -> pa.Array:
        if (names := _fields_of(dicts)) is None:
            entries = [[{"id": key, "name": value} for key, value in each.items()] for each in dicts]
            return self._lists(entries, gaps, depth)
        if not names:
            return pa.nulls(len(dicts), pa.struct([]))
        columns = [self.column([each.get(name) for each in dicts], depth + 1) for name in names]
        return pa.StructArray.from_arrays(columns, [_escaped(str(name)) for name in names])

    def _lists(self, lists: list[list[Any]], gaps: Bools | None, depth: int) -> pa.Array:
        offsets = offsets_of(np.fromiter(map(len, lists), np.int64, len(lists)))
        mask = None if gaps is None else from_numbers(gaps.view(np.uint8)).cast(pa.bool_())
        entries = self.column(list(chain.from_iterable(lists)), depth + 1)
        return pa.ListArray.from_arrays(from_numbers(offsets).cast(pa.int32()), entries, mask=mask)


def _plain(value: Any) -> Any:
    if type(value) in _PLAIN:
        return value
    if hasattr(value, "tolist"):  # Arrays, tensors and their scalars, but no pixels or masks.
        shape: Sequence[int] = getattr(value, "shape", ())
        return None if len(shape) > 2 and shape[-1] * shape[-2] > 100 else _plain(value.tolist())
    if hasattr(value, "_asdict"):
        return dict(value._asdict())
    if is_dataclass(value):
        return {field.name: getattr(value, field.name, None) for field in fields(value)}
    if isinstance(value, Mapping | list | tuple):
        return dict(value) if isinstance(value, Mapping) else list(value)
    if isinstance(value, bytes) or hasattr(value, "getpixel"):  # A picture is known by its file, if at all.
        return getattr(value, "filename", None)
    if isinstance(value, os.PathLike):
        return os.fsdecode(value)
    return float(value) if isinstance(value, float) else str(value)


def _as_text(value: Any) -> str:
    return json.dumps(value, default=str, skipkeys=True) if isinstance(value, list | dict) else str(value)


def _escaped(text: str) -> str:
    """Python and JSON can hold half a surrogate pair, and Arrow cannot."""
    return text.encode(errors="backslashreplace").decode()


def _filled(values: list[Any], gaps: Bools | None, filler: Any) -> list[Any]:
    return values if gaps is None else [filler if value is None else value for value in values]


def _fields_of(dicts: Sequence[dict[Any, Any]]) -> list[Any] | None:
    """Return all keys, or None if they are ever new, as in each image's own mapping of classes."""
    names = list(dict.fromkeys(chain.from_iterable(dicts)))
    is_mapping = len(names) > FEW_FIELDS and len(names) > _MOST_FIELDS_PER_OWN * max(map(len, dicts))
    return None if is_mapping else names
