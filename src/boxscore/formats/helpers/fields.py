"""The named values on an annotation tool's shapes, sorted into the schema's columns and attributes.

A shape has *own* fields, which stand directly in its record, and *custom* ones, which a user defined in the
tool. A field fills the column of its name only if all its values suit that column: `crowd` may as well hold
`dense` and `sparse`.
"""

from array import array
from collections.abc import Collection, Iterable, Mapping
from dataclasses import dataclass, field
from types import MappingProxyType
from typing import Any

import numpy as np

from boxscore._util.arrays import Floats
from boxscore.formats.helpers.spelling import flag_of, number_of
from boxscore.tables.attributes import Attributes, attribute_of, attributes_of, typed_texts
from boxscore.tables.objects import Detections
from boxscore.tables.schema import Column, column_called, columns_of, filled, plain_name

Record = Mapping[str, Any]
NO_FIELDS: Record = MappingProxyType({})
_UNSET = ("0", False, "false")


@dataclass(frozen=True, kw_only=True)
class Dialect:
    """How a format writes its shapes."""

    unit: str
    """What a message calls a record."""
    layout: str = "xyxy"
    shape_fields: tuple[str, ...] = ()
    """The own fields that give the class and the shape, and so are no attributes."""
    defined: Collection[str] = ()
    """The own fields whose meaning the format defines, so that a value which does not suit is a fault."""
    is_text: bool = False
    """Whether values have no type of their own, as in XML."""
    has_file_per_image: bool = False
    has_cvat_rotation: bool = False
    """Whether a custom `rotation` is where CVAT exports a box's turn, in degrees clockwise."""


@dataclass(slots=True)
class _Candidate:
    """A field that has the name of a column."""

    name: str
    column: Column
    is_custom: bool
    is_strict: bool
    """Whether a value that does not suit the column is refused."""
    rows: "array[int]" = field(default_factory=lambda: array("i"))
    numbers: "array[float]" = field(default_factory=lambda: array("d"))
    fault: str = ""
    """The first value that did not suit, in words."""


class FieldCollector:
    """Gathers the fields of shapes, one shape at a time. Several shapes may be the parts of one row."""

    def __init__(self, table_type: type, dialect: Dialect, keeps_attributes: bool) -> None:
        self._table_type, self._dialect = table_type, dialect
        self._candidates: dict[tuple[str, bool], _Candidate] = {}
        # Most shapes have the same fields, so the candidates among them are looked up once.
        self._among: dict[tuple[object, ...], list[_Candidate]] = {}
        self._records: list[tuple[dict[str, Any], dict[str, Any]]] | None = [] if keeps_attributes else None

    def add(self, row: int, own: Record, custom: Record) -> bool:
        """Note a shape's fields, and return whether it has a score."""
        names = (*own, None, *custom) if custom else tuple(own)
        if (candidates := self._among.get(names)) is None:
            candidates = self._among[names] = [*self._named(own, False), *self._named(custom, True)]
        has_score = False
        for candidate in candidates:
            value = (custom if candidate.is_custom else own)[candidate.name]
            # Most flags are 0, which says no more than a gap does.
            if value is None or value == "" or (value in _UNSET and candidate.column.kind == "flag"):
                continue
            try:
                candidate.numbers.append(_number_for(candidate.column, value, candidate.name))
            except ValueError as error:
                if candidate.is_strict:
                    raise
                candidate.fault = candidate.fault or str(error)
                continue
            candidate.rows.append(row)
            has_score |= candidate.column.required
        if self._records is not None:
            if row == len(self._records):
                self._records.append(({}, {}))
            for kept, given in zip(self._records[row], (own, custom), strict=True):
                _merge(kept, given)
        return has_score

    def _named(self, names: Iterable[str], is_custom: bool) -> Iterable[_Candidate]:
        for name in names:
            in_table = column_called(self._table_type, name)
            # Scores are noted in the truth too, to warn of them.
            column = in_table or column_called(Detections, name)
            # A user's `area` is in a unit of their own, and must not move an object to another area range.
            if column and (not is_custom or column.kind == "flag" or column.required):
                if (name, is_custom) not in self._candidates:
                    is_strict = bool(in_table) and not is_custom and name in self._dialect.defined
                    self._candidates[name, is_custom] = _Candidate(name, column, is_custom, is_strict)
                yield self._candidates[name, is_custom]

    def _fitting(self, column: Column) -> list[_Candidate]:
        """Return the fields that fill a column, the likeliest first."""
        fitting = [each for each in self._candidates.values() if each.column == column and not each.fault]
        return sorted(
            fitting,
            key=lambda each: (not each.rows, column.spellings.index(plain_name(each.name)), each.is_custom),
        )

    def columns(self, count: int) -> dict[str, Any]:
        """Return the table's columns. A row in several parts takes the greatest of their values."""

        def gathered(column: Column) -> Floats | None:
            numbers = np.full(count, np.nan)
            for candidate in self._fitting(column):
                found = np.full(count, np.nan)
                np.fmax.at(found, np.asarray(candidate.rows), candidate.numbers)
                is_flag = column.kind == "flag"
                numbers = np.fmax(numbers, found) if is_flag else np.where(np.isnan(numbers), found, numbers)
            is_given = numbers > 0 if column.kind == "flag" else ~np.isnan(numbers)
            return numbers if column.required or is_given.any() else None

        return filled(self._table_type, gathered)

    def has_scores(self) -> bool:
        return any(each.column.required and each.rows for each in self._candidates.values())

    def score_fault(self) -> str:
        """Say what was wrong with a field that is named like a score, if anything."""
        return next(
            (each.fault for each in self._candidates.values() if each.column.required and each.fault), ""
        )

    def doubts(self) -> list[str]:
        """Describe the fields that were not read as a column although some of their values would count."""
        return [
            f"{each.name!r} is kept only as an attribute, and plays no part in scoring: {each.fault}."
            for each in self._candidates.values()
            if each.fault and any(each.numbers) and column_called(self._table_type, each.name)
        ]

    def attributes(self, source: object) -> Attributes:
        """Return the fields that filled no column. Of two with one name, the user's prevails."""
        used = [
            each
            for column in columns_of(self._table_type)
            for each in self._fitting(column)[: None if column.kind == "flag" else 1]
        ]
        own_used, custom_used = (
            {each.name for each in used if each.is_custom == kind} for kind in (False, True)
        )
        own_used.update(self._dialect.shape_fields)
        records = (
            without(own, own_used) | without(custom, custom_used) for own, custom in self._records or ()
        )
        return attributes_from(records, self._dialect, source)


def without(record: Record, names: Collection[str]) -> dict[str, Any]:
    return {name: value for name, value in record.items() if name not in names}


def _number_for(column: Column, value: object, name: str) -> float:
    """Return a field's value as a column holds it, or raise a `ValueError` that says why it cannot."""
    if column.kind == "flag":
        return flag_of(value, name)
    number = number_of(value, name)
    if isinstance(value, bool) or (number < 0 and not column.signed):
        raise ValueError(f"{name} must be a number such as 12.5, but is {value!r:.60}")
    return number


def attributes_from(records: Iterable[Record], dialect: Dialect, source: object) -> Attributes:
    """Return records as columns. Empty text is a gap, since the tools write it for a field left blank."""
    if not dialect.is_text:
        filled_in = ({name: value for name, value in record.items() if value != ""} for record in records)
        return Attributes.of(attributes_of(filled_in, source=source))
    texts = attributes_of(
        ({name: text.strip() or None for name, text in record.items() if text} for record in records),
        source=source,
    )
    return Attributes.of({name: attribute_of(typed_texts(column.tolist())) for name, column in texts.items()})


def _merge(kept: dict[str, Any], part: Record) -> None:
    """Add a part's fields to its object's. The first value stands, but a flag of any part holds."""
    for name, value in part.items():
        if (
            (old := kept.get(name)) is None
            or old == ""
            or (_is_spelt(old, "0", "false") and _is_spelt(value, "1", "true"))
        ):
            kept[name] = value


def _is_spelt(value: object, *spellings: str) -> bool:
    return isinstance(value, str | int) and str(value).lower() in spellings
