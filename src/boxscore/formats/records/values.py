"""Python values as Arrow columns. Arrow's own conversion refuses mixed types, and imports pandas."""

import json
from collections.abc import Mapping, Sequence
from contextlib import suppress
from itertools import chain
from os import PathLike
from typing import Any

import numpy as np
import pyarrow as pa

from boxscore._util.arrays import Bools, offsets_of
from boxscore._util.errors import InputError
from boxscore.formats.helpers.arrow import from_numbers, from_texts

MOST_DEPTH = 16
MOST_FIELDS_PER_OWN = 20
_FEW_FIELDS = 200
_PLAIN = frozenset((type(None), bool, int, float, str, list, dict))


def table_of_records(records: Sequence[Any], name: str) -> pa.Table:
    """Return a row for each dict. Any other record, such as a list of objects, is the field `objects`."""
    dicts = records if set(map(type, records)) == {dict} else list(map(_as_record, records))
    if (fields := _fields_of(dicts)) is None:
        raise InputError(
            f"{name}: its records have over {MOST_FIELDS_PER_OWN} times as many different fields as any "
            "one of them. Remove the fields whose names change from record to record."
        )
    columns = [column_of([record.get(field) for record in dicts]) for field in fields or [None]]
    return pa.Table.from_arrays(columns, list(map(str, fields or [""])))


def column_of(values: list[Any], depth: int = 0) -> pa.Array:
    """Return values in the narrowest type that holds them all, which is text if no other does."""
    if not (kinds := set(map(type, values))) <= _PLAIN:
        values = list(map(_plain, values))
        kinds = set(map(type, values))
    gaps = np.array([value is None for value in values], np.bool_) if type(None) in kinds else None
    kinds.discard(type(None))
    if not kinds or depth > MOST_DEPTH:
        return pa.nulls(len(values))
    if kinds == {dict}:
        return _structs(_filled(values, gaps, {}), gaps, depth)
    if list in kinds and kinds <= {list, dict}:  # Converters from XML write a list of one as its entry.
        lists = [[value] if type(value) is dict else value for value in values] if dict in kinds else values
        return _lists(_filled(lists, gaps, []), gaps, depth)
    if kinds == {bool}:
        return from_numbers(np.array(_filled(values, gaps, 0), np.uint8), gaps).cast(pa.bool_())
    if kinds <= {bool, int, float}:
        with suppress(OverflowError):
            kind = np.float64 if float in kinds else np.int64
            return from_numbers(np.fromiter(_filled(values, gaps, 0), kind, len(values)), gaps)
    if kinds != {str} and "" in values:
        return column_of([None if value == "" else value for value in values], depth)
    texts = _filled(values, gaps, "")
    return from_texts(texts if kinds == {str} else list(map(_as_text, texts)), empty_is_null=True)


def _as_record(given: Any) -> dict[Any, Any]:
    return value if type(value := _plain(given)) is dict else {"objects": value}


def _plain(value: Any) -> Any:
    if type(value) in _PLAIN:
        return value
    if hasattr(value, "tolist"):  # Arrays, tensors and their scalars.
        return value.tolist()
    if isinstance(value, Mapping | list | tuple):
        return dict(value) if isinstance(value, Mapping) else list(value)
    if isinstance(value, bytes) or hasattr(value, "getpixel"):  # A picture is known by its file, if at all.
        return getattr(value, "filename", None)
    return (
        float(value)
        if isinstance(value, float)
        else str(value.__fspath__() if isinstance(value, PathLike) else value)
    )


def _as_text(value: Any) -> str:
    return json.dumps(value, default=str, skipkeys=True) if isinstance(value, list | dict) else str(value)


def _filled(values: list[Any], gaps: Bools | None, filler: Any) -> list[Any]:
    return values if gaps is None else [filler if value is None else value for value in values]


def _fields_of(dicts: Sequence[dict[Any, Any]]) -> list[Any] | None:
    """Return all keys, or None if they are ever new: a column for each would take the square of the rows."""
    fields = list(dict.fromkeys(chain.from_iterable(dicts)))
    is_unruly = len(fields) > _FEW_FIELDS and len(fields) > MOST_FIELDS_PER_OWN * max(map(len, dicts))
    return None if is_unruly else fields


def _structs(dicts: list[dict[Any, Any]], gaps: Bools | None, depth: int) -> pa.Array:
    if (fields := _fields_of(dicts)) is None:
        return _lists(
            [[{"id": key, "name": value} for key, value in each.items()] for each in dicts], gaps, depth
        )
    if not fields:
        return pa.nulls(len(dicts))
    columns = [column_of([each.get(field) for each in dicts], depth + 1) for field in fields]
    return pa.StructArray.from_arrays(columns, list(map(str, fields)))


def _lists(lists: list[list[Any]], gaps: Bools | None, depth: int) -> pa.Array:
    offsets = from_numbers(offsets_of(np.fromiter(map(len, lists), np.int64, len(lists)))).cast(pa.int32())
    mask = None if gaps is None else from_numbers(gaps.view(np.uint8)).cast(pa.bool_())
    entries = column_of(list(chain.from_iterable(lists)), depth + 1)
    return pa.ListArray.from_arrays(offsets, entries, mask=mask)
