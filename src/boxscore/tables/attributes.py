"""Attributes: the scalar fields of a source that scoring has no use for, such as `occluded` or `camera`."""

import re
from collections.abc import Callable, Collection, Iterable, Iterator, Mapping, Sequence
from functools import cached_property, partial
from itertools import chain
from typing import Any

import numpy as np
from numpy.typing import ArrayLike, NDArray

from boxscore._util.errors import InputError, unknown_name
from boxscore._util.wording import format_list

Attribute = NDArray[Any]
"""Flags, whole numbers, or numbers with NaN for a gap. Anything else is objects, with None for a gap."""

# Each field has a cell in every record, so records whose fields differ could take the square of their size.
FEW_FIELDS, FREE_CELLS, CELLS_PER_VALUE = 200, 5_000_000, 50

_SCALARS = frozenset((bool, int, float, str))
_WHOLE = re.compile(r"0|-?[1-9][0-9]{0,17}")
_FRACTION = re.compile(r"-?(?:0|[1-9][0-9]*)?\.[0-9]+(?:[eE][-+]?[0-9]{1,2})?|-?[1-9][eE][-+][0-9]{1,2}")


class Attributes(Mapping[str, Attribute]):
    """Columns by name. They are built when one is first asked for, so that scoring does not pay for them."""

    # Arrays do not compare as a whole, and comparing would build the columns.
    __eq__, __hash__ = object.__eq__, object.__hash__

    def __init__(
        self, load: Callable[[], Mapping[str, Attribute]] = dict, ready: Mapping[str, Attribute] | None = None
    ) -> None:
        self._load = load
        self.ready = ready or {}
        """Columns of numbers that scoring needs, if the reader had them at little cost."""

    @classmethod
    def of(cls, columns: Mapping[str, Attribute]) -> "Attributes":
        return cls(partial(dict, columns)) if columns else NO_ATTRIBUTES

    @cached_property
    def _columns(self) -> Mapping[str, Attribute]:
        return self._load()

    def __getitem__(self, name: str) -> Attribute:
        return self._columns[name]

    def __iter__(self) -> Iterator[str]:
        return iter(self._columns)

    def __len__(self) -> int:
        return len(self._columns)

    def __repr__(self) -> str:
        return f"<Attributes: {', '.join(self) or 'none'}>"

    def require(self, name: str) -> Attribute:
        if name not in self:
            raise unknown_name("attribute", name, self)
        return self[name]

    def numbers(self, name: str, count: int) -> Attribute:
        """Return a column of so many floats, with NaN where a row has no number."""
        if (values := self.ready[name] if name in self.ready else self.get(name)) is None:
            return np.full(count, np.nan)
        if values.dtype != object:
            return values.astype(np.float64)
        return np.array([each if isinstance(each, int | float) else np.nan for each in values], np.float64)

    def take(self, rows: ArrayLike) -> "Attributes":
        """Return these rows. A row of -1 has no values."""
        if self is NO_ATTRIBUTES:
            return self
        return Attributes(partial(_taken, self, rows), _taken(self.ready, rows) if self.ready else None)

    def __or__(self, other: "Attributes") -> "Attributes":
        """Join the columns of the same rows. Of two with one name, the later fills all but its own gaps."""
        if self is NO_ATTRIBUTES or other is NO_ATTRIBUTES:
            return other if self is NO_ATTRIBUTES else self
        return Attributes(partial(_overlaid, self, other))


NO_ATTRIBUTES = Attributes()


def attribute_of(values: Sequence[Any]) -> Attribute:
    """Return a column of Python scalars, with None for a gap, in the narrowest type that loses nothing."""
    kinds = set(map(type, values))
    if kinds == {bool} or (kinds == {int} and min(values) >= -(2**63) and max(values) < 2**63):
        return np.array(values)
    is_numeric = float in kinds and kinds <= {int, float, type(None)}
    if is_numeric and all(abs(value) <= 2**53 for value in values if type(value) is int):
        return np.array(values, np.float64)
    return np.array(values, object)


def values_of(column: Attribute) -> list[Any]:
    """Return a column as Python scalars, with None for a gap."""
    return [None if value != value else value for value in column.tolist()]


def attributes_of(
    records: Iterable[Mapping[str, Any]], known: Collection[str] = (), source: object = "The input"
) -> dict[str, Attribute]:
    """Return the fields of records, but the `known`, as columns. A value that is no scalar is a gap."""
    rows, columns = list(records), {}
    names = [name for name in dict.fromkeys(chain.from_iterable(rows)) if name not in known]
    if len(names) > FEW_FIELDS and are_too_sparse(len(names) * len(rows), sum(map(len, rows))):
        raise InputError(
            f"{source} has {len(names):,} different attributes, and under one in {CELLS_PER_VALUE} is "
            f"filled. Remove those that few records have. The last are {format_list(names[-3:]):.200}."
        )
    for name in names:
        values = [row.get(name) for row in rows]
        if not _SCALARS.issuperset(map(type, values)):
            values = [
                value if value is None or type(value) in _SCALARS else _as_scalar(value) for value in values
            ]
        if values.count(None) < len(values):
            columns[str(name)] = attribute_of(values)
    return columns


def are_too_sparse(cells: int, filled: int) -> bool:
    return cells > FREE_CELLS + CELLS_PER_VALUE * filled


def typed_texts(texts: Sequence[str | None], decimal_mark: str = ".") -> list[Any]:
    """Return texts, with None for a gap, as the flags or numbers that all of them spell. `007` is text."""
    numerals = {text: text.replace(decimal_mark, ".") for text in set(texts) if text is not None}
    values: Mapping[Any, object]
    if all(text.lower() in ("true", "false") for text in numerals):
        values = {text: text.lower() == "true" for text in numerals}
    elif all(_WHOLE.fullmatch(numeral) or _FRACTION.fullmatch(numeral) for numeral in numerals.values()):
        values = {
            text: (int if _WHOLE.fullmatch(numeral) else float)(numeral) for text, numeral in numerals.items()
        }
    else:
        return list(texts)
    return list(map(values.get, texts))


def concatenated(parts: Sequence[Attributes], lengths: Sequence[int]) -> Attributes:
    """Put the rows of several parts, which may have other columns, end to end."""
    if all(part is NO_ATTRIBUTES for part in parts):
        return NO_ATTRIBUTES
    return Attributes(partial(_concatenated, parts, lengths))


def _as_scalar(value: Any) -> Any:
    """Unwrap a NumPy scalar, or a tensor without axes."""
    item = value.item() if getattr(value, "ndim", None) == 0 else None
    return item if type(item) in _SCALARS else None


def _taken(attributes: Mapping[str, Attribute], given: ArrayLike) -> dict[str, Attribute]:
    rows = np.asarray(given, np.intp)
    if rows.min(initial=0) >= 0:
        return {name: column[rows] for name, column in attributes.items()}
    return {name: _with_gap(column)[rows] for name, column in attributes.items()}


def _with_gap(column: Attribute) -> Attribute:
    return np.append(column, np.nan) if column.dtype.kind == "f" else np.append(column, np.array([None]))


def _overlaid(below: Attributes, above: Attributes) -> dict[str, Attribute]:
    columns = {**below, **above}
    for name in below.keys() & above.keys():
        pairs = zip(values_of(below[name]), values_of(above[name]), strict=True)
        columns[name] = attribute_of([old if new is None else new for old, new in pairs])
    return columns


def _concatenated(parts: Sequence[Attributes], lengths: Sequence[int]) -> dict[str, Attribute]:
    def joined(name: str) -> Attribute:
        pieces = zip(parts, lengths, strict=True)
        columns = (values_of(part[name]) if name in part else [None] * length for part, length in pieces)
        return attribute_of([value for column in columns for value in column])

    return {name: joined(name) for name in dict.fromkeys(name for part in parts for name in part)}
