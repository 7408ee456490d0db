"""`Nest`: opening a table's structs and lists, until it has a row for each object."""

from collections.abc import Callable, Collection, Iterator, Sequence
from dataclasses import dataclass, replace
from itertools import takewhile

import numpy as np
import pyarrow as pa
import pyarrow.compute as pc

from boxscore._util.arrays import Bools, Offsets, offsets_of
from boxscore._util.errors import InputError
from boxscore._util.wording import counted
from boxscore.formats.helpers.arrow import as_floats, from_numbers, is_text
from boxscore.formats.helpers.contents import MAX_PACKING, SMALL_BYTES


@dataclass(frozen=True)
class Leaf:
    """A field that holds no further fields."""

    path: str
    record: str
    """The path of the innermost list of records that it lies in, with a final dot; empty for none."""
    name: str
    """The rest of its path."""
    type: pa.DataType


def is_list(kind: pa.DataType) -> bool:
    return bool(pa.types.is_list(kind) or pa.types.is_large_list(kind) or pa.types.is_fixed_size_list(kind))


def is_number(kind: pa.DataType) -> bool:
    return bool(pa.types.is_integer(kind) or pa.types.is_floating(kind))


def dimensions(kind: pa.DataType) -> int:
    return 1 + dimensions(kind.value_type) if is_list(kind) else 0


def innermost(kind: pa.DataType) -> pa.DataType:
    return innermost(kind.value_type) if is_list(kind) else kind


def leaves_of(fields: pa.Schema | pa.StructType, prefix: str = "", record: str = "") -> Iterator[Leaf]:
    for field in fields:
        path, inner = prefix + field.name, innermost(field.type)
        if pa.types.is_struct(inner):
            yield from leaves_of(inner, f"{path}.", f"{path}." if is_list(field.type) else record)
        else:
            yield Leaf(path, record, path.removeprefix(record), field.type)


def in_plain_types(table: pa.Table) -> pa.Table:
    """Replace the types that Arrow cannot compute on, such as the views in which Polars stores text."""
    columns = [
        cells if (kind := _plain_type(cells.type)) == cells.type else cells.cast(kind)
        for cells in table.columns
    ]
    return pa.Table.from_arrays(columns, table.column_names, metadata=table.schema.metadata)


def _plain_type(kind: pa.DataType) -> pa.DataType:
    if isinstance(kind, pa.BaseExtensionType):
        return kind.storage_type
    if pa.types.is_struct(kind):
        return pa.struct([field.with_type(_plain_type(field.type)) for field in kind])
    if is_list(kind) and (inner := _plain_type(kind.value_type)) != kind.value_type:
        return pa.large_list(inner)
    if pa.types.is_dictionary(kind):
        return pa.dictionary(kind.index_type, _plain_type(kind.value_type), kind.ordered)
    return {pa.string_view(): pa.large_string(), pa.binary_view(): pa.large_binary()}.get(kind, kind)


def lengths_of(lists: pa.ChunkedArray) -> Offsets:
    return np.nan_to_num(as_floats(pc.list_value_length(lists))).astype(np.int64)


@dataclass(frozen=True)
class Field:
    cells: pa.ChunkedArray
    level: int
    """How many lists lie around it. It has a cell for each row of that level."""
    name: str
    """Its path from the record that it is in."""


class Nest:
    """The fields of a table by their dotted paths. An empty list keeps one row, so that no image is lost."""

    def __init__(self, table: pa.Table, where: Callable[[int], str], wanted: Collection[str]) -> None:
        """`where` describes a row of the table, and `wanted` are the paths that will be asked for."""
        self._where, self._wanted = where, wanted
        self._parents: list[Offsets] = []
        self._bytes_left = max(SMALL_BYTES, MAX_PACKING * table.get_total_buffer_size())
        self.fields: dict[str, Field] = {}
        self.filled: Bools = np.ones(len(table), np.bool_)
        """Which rows stand for an entry, and not for an empty list."""
        for name, cells in zip(table.column_names, table.columns, strict=True):
            self._add(name, Field(cells, 0, name))

    @property
    def level(self) -> int:
        return len(self._parents)

    def rows_at(self, level: int) -> Offsets:
        """Return for each row the one that it came from at an outer level."""
        rows = np.arange(len(self.filled))
        for parents in reversed(self._parents[level:]):
            rows = parents[rows]
        return rows

    def cells(self, path: str) -> pa.ChunkedArray:
        """Return a field's cell for each row. That of an outer record is repeated for all its objects."""
        field = self.fields[path]
        if field.level == self.level:
            return field.cells
        rows = self.rows_at(field.level)
        self._bytes_left -= 8 * len(rows)
        if is_text(field.cells):
            self._bytes_left -= np.nansum(as_floats(pc.binary_length(field.cells))[rows])
        if self._bytes_left < 0:
            raise InputError(
                f"{self._where(0)}: repeated for each object, fields such as `{path:.60}` would take "
                f"more than {MAX_PACKING} times the size of the records. Remove or shorten them."
            )
        return field.cells.take(from_numbers(rows))

    def reach(self, path: str, lists: int = 0, *, deepen: bool = False) -> bool:
        """Open what it takes for `path` to be a field of at most so many `lists`. False if there is none.

        Only with `deepen` may a list's entries become rows. A number in the path picks one entry.
        """
        while True:
            holder = path if path in self.fields else self._holder(path)
            if holder is None:
                return False
            field = self.fields[holder]
            kind, steps = field.cells.type, path[len(holder) + 1 :].split(".")
            if holder == path and dimensions(kind) <= lists:
                return not is_list(kind) or field.level == self.level
            if pa.types.is_null(kind):
                self.fields[path] = replace(field, name=path.rpartition(".")[2])
            elif not is_list(kind):
                return False
            elif _picks_from(kind, steps):
                if not self._pick(holder, steps[0]):
                    return False
            elif deepen and field.level == self.level:
                self._deepen(holder)
            elif not self.unwrap(holder):
                raise self._uneven(holder, lengths_of(field.cells) > 1, "but each object can have only one")

    def unwrap(self, path: str) -> bool:
        """Put its entry in place of a list that never has more than one."""
        field = self.fields[path]
        if (lengths := lengths_of(field.cells)).max(initial=0) > 1:
            return False
        del self.fields[path]
        self._add(path, replace(field, cells=_entries(field.cells, lengths, 0)))
        return True

    def _holder(self, path: str) -> str | None:
        return max((name for name in self.fields if path.startswith(f"{name}.")), key=len, default=None)

    def _add(self, path: str, field: Field) -> None:
        if not pa.types.is_struct(field.cells.type):
            self.fields[path] = field
            return
        for inner, cells in zip(field.cells.type, field.cells.flatten(), strict=True):
            name = f"{field.name}.{inner.name}".lstrip(".")
            self._add(f"{path}.{inner.name}", Field(cells, field.level, name))

    def _pick(self, path: str, step: str) -> bool:
        field, position = self.fields[path], int(step.rstrip(":"))
        if (lengths := lengths_of(field.cells)).any() and position >= lengths.max():
            return False
        cells = (
            pc.list_slice(field.cells, position)
            if step[-1] == ":"
            else _entries(field.cells, lengths, position)
        )
        self._add(f"{path}.{step}", replace(field, cells=cells))
        return True

    def _deepen(self, path: str) -> None:
        """Give each entry of a list a row. Lists that run beside it, as `scores` beside `boxes`, go along."""
        lengths = lengths_of(self.fields[path].cells)
        beside = [name for name in self.fields if name == path or self._runs_beside(name, path, lengths)]
        counts = np.maximum(lengths, 1)
        parents = np.repeat(np.arange(len(lengths)), counts)
        self.filled = (lengths > 0)[parents]
        self._parents.append(parents)
        for name in beside:
            entries = pc.list_flatten(self.fields.pop(name).cells)
            if not self.filled.all():
                entries = entries.take(from_numbers(np.cumsum(self.filled) - 1, ~self.filled))
            own_name = "" if pa.types.is_struct(entries.type) else name.rpartition(".")[2]
            self._add(name, Field(entries, self.level, own_name))

    def _runs_beside(self, name: str, path: str, lengths: Offsets) -> bool:
        field = self.fields[name]
        if field.level != self.level or not is_list(field.cells.type):
            return False
        inner = [each[len(name) + 1 :] for each in self._wanted if f"{each}.".startswith(f"{name}.")]
        if any(_picks_from(field.cells.type, each.split(".")) for each in inner):
            return False
        if not inner and pa.types.is_struct(innermost(field.cells.type)):
            return False
        differs = lengths_of(field.cells) != lengths
        if differs.any() and "" in inner:
            raise self._uneven(name, differs, f"but `{path}` has {lengths[differs.argmax()]:,}")
        return not differs.any()

    def _uneven(self, path: str, faulty: Bools, contrast: str) -> InputError:
        field, row = self.fields[path], int(faulty.argmax())
        count = counted(int(lengths_of(field.cells)[row]), "value")
        for parents in reversed(self._parents[: field.level]):
            row = int(parents[row])
        return InputError(f"{self._where(row)}: `{path}` has {count}, {contrast}. Give one for each box.")


def _picks_from(kind: pa.DataType, steps: Sequence[str]) -> bool:
    """Positions count in the innermost lists, so `boxes.0` is the first number of each box."""
    return len(list(takewhile(_is_position, steps))) >= dimensions(kind)


def _is_position(step: str) -> bool:
    """A position counts from 0, and with a colon it stands for all entries from there on."""
    return step.removesuffix(":").isdecimal() and len(step) < 10


def _entries(lists: pa.ChunkedArray, lengths: Offsets, position: int) -> pa.ChunkedArray:
    return pc.list_flatten(lists).take(from_numbers(offsets_of(lengths)[:-1] + position, lengths <= position))
