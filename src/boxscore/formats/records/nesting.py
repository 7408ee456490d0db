"""`Nest`: opening a table's structs and lists, until it has a row for each object."""

from collections.abc import Callable, Collection, Iterator
from dataclasses import dataclass, replace

import numpy as np
import pyarrow as pa
import pyarrow.compute as pc

from boxscore._util.arrays import Bools, Offsets, offsets_of
from boxscore._util.errors import InputError
from boxscore._util.wording import counted
from boxscore.formats.helpers.arrow import as_floats, from_numbers


@dataclass(frozen=True)
class Leaf:
    """A field that holds no further fields."""

    path: str
    record: str
    """The path of the innermost list of records that it lies in, with a final dot; empty for none."""
    type: pa.DataType

    @property
    def name(self) -> str:
        return self.path.removeprefix(self.record)


def is_list(kind: pa.DataType) -> bool:
    return isinstance(kind, pa.ListType | pa.LargeListType | pa.FixedSizeListType) and not pa.types.is_map(
        kind
    )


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
            yield Leaf(path, record, field.type)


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
        field = self.fields[path]
        return (
            field.cells
            if field.level == self.level
            else field.cells.take(from_numbers(self.rows_at(field.level)))
        )

    def reach(self, path: str, lists: int = 0, *, deepen: bool = False) -> bool:
        """Open what it takes for `path` to be a field of at most so many `lists`. False if there is none.

        Only with `deepen` may a list's entries become rows. A number in the path picks one entry.
        """
        while True:
            holder = path if path in self.fields else self._holder(path)
            if holder is None:
                return False
            field = self.fields[holder]
            kind, step = field.cells.type, path[len(holder) + 1 :].partition(".")[0]
            if holder == path and dimensions(kind) <= lists:
                return True
            if pa.types.is_null(kind):
                self.fields[path] = replace(field, name=path.rpartition(".")[2])
            elif not is_list(kind):
                return False
            elif _is_position(step) and dimensions(kind) == 1:
                if not self._pick(holder, step):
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
        steps = {
            each[len(name) + 1 :].partition(".")[0]
            for each in self._wanted
            if f"{each}.".startswith(f"{name}.")
        }
        if dimensions(field.cells.type) == 1 and any(map(_is_position, steps)):
            return False
        if not steps and pa.types.is_struct(innermost(field.cells.type)):
            return False
        differs = lengths_of(field.cells) != lengths
        if differs.any() and "" in steps:
            raise self._uneven(name, differs, f"but `{path}` has {lengths[differs.argmax()]:,}")
        return not differs.any()

    def _uneven(self, path: str, faulty: Bools, contrast: str) -> InputError:
        field, row = self.fields[path], int(faulty.argmax())
        count = counted(int(lengths_of(field.cells)[row]), "value")
        for parents in reversed(self._parents[: field.level]):
            row = int(parents[row])
        return InputError(f"{self._where(row)}: `{path}` has {count}, {contrast}. Give one for each box.")


def _is_position(step: str) -> bool:
    """A position counts from 0, and with a colon it stands for all entries from there on."""
    return step.removesuffix(":").isdecimal() and len(step) < 10


def _entries(lists: pa.ChunkedArray, lengths: Offsets, position: int) -> pa.ChunkedArray:
    return pc.list_flatten(lists).take(from_numbers(offsets_of(lengths)[:-1] + position, lengths <= position))
