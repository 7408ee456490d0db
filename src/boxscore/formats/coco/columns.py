"""Joining the buffers that records are read into, one after another, into whole columns."""

from collections.abc import Mapping, Sequence
from itertools import compress
from typing import Any

import numpy as np
from numpy.typing import NDArray

from boxscore._util._numbering import Numbering
from boxscore._util.arrays import Bools, Floats, Indices, Ragged, uninitialised
from boxscore._util.errors import InputError
from boxscore._util.wording import format_list
from boxscore.formats.coco._buffer import RecordBuffer
from boxscore.formats.coco._dicts import BadRecordError, read_dicts
from boxscore.formats.coco.fields import EXPECTED, Field, Kind
from boxscore.formats.helpers.faults import Faults
from boxscore.formats.options import WITHOUT_SCORES
from boxscore.tables.catalogues import Key
from boxscore.tables.shapes import Masks

_DICTS_PER_BUFFER = 8192
# The streams that have a fixed number of entries a record: that number, and what an absent field holds.
_PER_RECORD = {
    (Kind.KEY, "numbers"): (1, -1),
    (Kind.NUMBER, "numbers"): (1, np.nan),
    (Kind.BOX, "numbers"): (4, np.nan),
    (Kind.NUMBERS, "lengths"): (1, 0),
    (Kind.POSITIONS, "lengths"): (1, 0),
    (Kind.MASK, "masks"): (6, 0),
}


class _Stream:
    """An array that is appended to. Storage that is never written costs no memory."""

    def __init__(self, dtype: Any) -> None:
        self._storage = np.empty(0, dtype)
        self.size = 0

    def extend(self, values: NDArray[Any], share_read: float) -> None:
        end = self.size + len(values)
        if end > len(self._storage):
            held, self._storage = (
                self.values,
                uninitialised(int(1.25 * end / share_read), self._storage.dtype),
            )
            self._storage[: self.size] = held
        self._storage[self.size : end] = values
        self.size = end

    @property
    def values(self) -> NDArray[Any]:
        return self._storage[: self.size]


class Columns:
    """The fields of all records. A field that no record has gives `None`."""

    def __init__(self, fields: Sequence[Field]) -> None:
        self.rows = 0
        self.complete = {field.name for field in fields}
        """The fields that every record has."""
        self.exhaustive = True
        """Whether the records are known to have no other fields."""
        self.kinds = {field.name: field.kind for field in fields}
        self._numberings = {field.name: Numbering() for field in fields if field.kind == Kind.KEY}
        self._streams: dict[tuple[str, str], _Stream] = {}

    def append(self, buffer: RecordBuffer, share_read: float) -> None:
        """Add a buffer's records. `share_read` is how much of the input has been read, to predict sizes."""
        for name, streams in buffer.streams().items():
            if name in self._numberings:
                streams = {"numbers": _numbered(self._numberings[name], streams)}
            for part, values in streams.items():
                if (name, part) not in self._streams:
                    self._streams[name, part] = _Stream(values.dtype)
                self._padded(name, part).extend(values, share_read)
        self.rows += buffer.rows
        self.complete &= buffer.complete_fields()
        self.exhaustive &= buffer.exhaustive

    def present(self) -> set[str]:
        """Return the fields that any record has."""
        return {name for name, _ in self._streams}

    def _padded(self, name: str, part: str) -> _Stream:
        stream = self._streams[name, part]
        width, absent = _PER_RECORD.get((self.kinds[name], part), (0, 0))
        if stream.size < self.rows * width:
            stream.extend(np.full(self.rows * width - stream.size, absent), share_read=0.5)
        return stream

    def _values(self, name: str, part: str, dtype: Any) -> NDArray[Any]:
        return self._padded(name, part).values if (name, part) in self._streams else np.empty(0, dtype)

    def keys(self, name: str) -> tuple[list[Key], Indices]:
        """Return a key field's distinct values, and each record's position among them."""
        numbering = self._numberings.get(name)
        return numbering.keys() if numbering else [], self._values(name, "numbers", np.int32)

    def texts(self, name: str) -> list[str]:
        """Return a key field as each record's text, which is empty where it has none."""
        keys, positions = self.keys(name)
        absent = None if name in self.complete else 0  # Buffers pad a key with 0.
        texts = [key if type(key) is str else "" if key == absent else str(key) for key in keys]
        if len(texts) == self.rows:  # Keys are numbered as they come, and each came once.
            return texts
        texts.append("")
        return [texts[position] for position in positions.tolist()] or [""] * self.rows

    def numbers(self, name: str) -> Floats | None:
        """Return a number or box field, flat, with NaN for the records that lack it."""
        return self._values(name, "numbers", np.float64) if (name, "numbers") in self._streams else None

    def lists(self, name: str) -> Ragged | None:
        if (name, "lengths") not in self._streams:
            return None
        return Ragged.from_lengths(
            self._values(name, "numbers", np.float64), self._values(name, "lengths", np.int32)
        )

    def masks(self, name: str) -> Masks | None:
        if (name, "masks") not in self._streams:
            return None
        rows = self._values(name, "masks", np.int32).reshape(-1, 6)
        parts = ("characters", np.uint8), ("runs", np.uint32), ("numbers", np.float64), ("lengths", np.int32)
        ragged = (
            Ragged.from_lengths(self._values(name, *part), rows[:, 2 + at]) for at, part in enumerate(parts)
        )
        return Masks(np.ascontiguousarray(rows[:, :2]), *ragged)


def _numbered(numbering: Numbering, streams: Mapping[str, NDArray[Any]]) -> Any:
    if "lengths" not in streams:
        return numbering.of_integers(streams["integers"])
    characters = streams.get("characters", np.empty(0, np.uint8))
    return numbering.of_mixed(streams["integers"], characters, streams["lengths"])


def columns_of_dicts(records: Sequence[Any], fields: Sequence[Field], place: str) -> Columns:
    """Read Python records. `place` names them in messages, as in `dt.json, record`."""
    columns, buffer = Columns(fields), RecordBuffer(fields)
    for first in range(0, len(records), _DICTS_PER_BUFFER):
        part = records[first : first + _DICTS_PER_BUFFER]
        try:
            read_dicts(part, buffer)
        except BadRecordError as error:
            index, field = error.args
            raise InputError(f"{place} {first + index + 1}: {_fault(part[index], field)}") from None
        columns.append(buffer, (first + len(part)) / len(records))
    return columns


def faulty_fields(
    records: Sequence[Any], fields: Sequence[Field], place: str, faults: Faults
) -> dict[str, Bools]:
    """Report every fault of records that `columns_of_dicts` refused. Return the faulty ones by field."""

    def report(faulty: Bools, field: Field | None) -> None:
        faults.report_rows(faulty, lambda row: f"{place} {row + 1}", lambda row: _fault(records[row], field))

    is_dict = np.array([isinstance(record, Mapping) for record in records], np.bool_)
    report(~is_dict, None)
    found = {field.name: _unreadable(records, field) for field in fields if not field.foreign}
    for field in fields:
        if (faulty := found.get(field.name, False) & is_dict).any():
            is_absent = np.zeros_like(faulty)
            is_absent[faulty] = [field.name not in record for record in compress(records, faulty)]
            report(is_absent, field)
            report(faulty & ~is_absent, field)
    return found


def _unreadable(records: Sequence[Any], field: Field) -> Bools:
    faulty, buffer = np.zeros(len(records), np.bool_), RecordBuffer([field])
    rest, row = iter(records), -1
    while True:
        try:
            read_dicts(rest, buffer)
        except BadRecordError as error:  # The iterator now stands after that record.
            row += error.args[0] + 1
            faulty[row] = True
        else:
            return faulty


def _fault(record: Any, field: Field | None) -> str:
    if field is None:
        return f"expected an object with named fields, but found {record!r:.80}."
    if field.name in record:
        found = f"{record[field.name]!r:.80}"
        return f"`{field.name}` is {found}, but must be {EXPECTED[field.kind]}. Correct or remove the record."
    present = format_list(record, 10) or "no fields"
    advice = (
        f"Detections need one; if this is the truth, give it first. {WITHOUT_SCORES}"
        if field.name == "score"
        else "Add it."
    )
    return f"there is no `{field.name}`; the record has {present}. {advice}"
