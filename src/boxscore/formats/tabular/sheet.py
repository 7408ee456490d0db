"""Finding an Arrow table's columns however they are spelled, and reading them as numbers, flags or keys."""

import json
import re
from collections import defaultdict
from collections.abc import Callable, Mapping, Sequence
from functools import cached_property
from itertools import accumulate

import numpy as np
import pyarrow as pa
import pyarrow.compute as pc

from boxscore._util.arrays import Bools, Floats, Indices, Rows, offsets_of
from boxscore._util.errors import InputError
from boxscore._util.files import Location
from boxscore._util.wording import format_list
from boxscore.formats.helpers.arrow import as_bools, as_floats, as_numbers, from_attribute, is_text
from boxscore.formats.helpers.faults import RAISE_FIRST, Faults
from boxscore.formats.helpers.spelling import FLAGS, keys_of
from boxscore.formats.tabular.numerals import decimal_marks, numbers_in
from boxscore.tables.catalogues import Key
from boxscore.tables.schema import plain_name
from boxscore.tables.source import Source

_NAME, _UNIT, _FILES = b"boxscore.name", b"boxscore.unit", b"boxscore.files"
_NUMBERS, _DELIMITER = b"boxscore.numbers", b"boxscore.delimiter"
_FORMULA_GUARD = re.compile(r"^'(?='*[=+\-@\t\r])")


def with_origin(
    table: pa.Table,
    name: str,
    unit: str = "row",
    numbers: Indices | None = None,
    delimiter: str = "",
    files: Mapping[str, int] | None = None,
) -> pa.Table:
    """Note in a table what messages call it and its rows, and for a CSV file its lines and delimiter.

    `files` gives the first row of each file that the table was joined from.
    """
    origin = {_NAME: name.encode(errors="replace"), _UNIT: unit, _DELIMITER: delimiter}
    origin[_FILES] = json.dumps(files or {})
    origin[_NUMBERS] = b"" if numbers is None else numbers.tobytes()
    return table.replace_schema_metadata({**(table.schema.metadata or {}), **origin})


def file_starts(files: Sequence[Location], counts: Sequence[int]) -> dict[str, int]:
    """Return the first row of each file, given how many rows each has."""
    return dict(zip(map(str, files), accumulate([0, *counts]), strict=False))


class _BadCellsError(Exception):
    """Ends a conversion. Its arguments are a flag for each cell, and the advice."""


class Sheet:
    """A table's columns by name. A cell that cannot be converted is reported, and then counts as empty."""

    def __init__(self, table: pa.Table, faults: Faults = RAISE_FIRST) -> None:
        self._faults = faults
        self.faulty: dict[str, Bools] = {}
        """The cells that have been reported, by column."""
        origin = table.schema.metadata or {}
        self.name: str = origin.get(_NAME, b"the table").decode()
        self.unit: str = origin.get(_UNIT, b"row").decode()
        self.delimiter = origin.get(_DELIMITER, b"").decode()
        numbers = np.frombuffer(origin.get(_NUMBERS, b""), np.int32)
        self.row_numbers = (
            numbers if len(numbers) == len(table) else np.arange(1, len(table) + 1, dtype=np.int32)
        )
        files = json.loads(origin.get(_FILES, b"{}"))
        self.files, self.file_starts = list(files), np.array([*files.values()], np.int64) if files else None
        if self.file_starts is not None and len(numbers) != len(table):
            lengths = np.diff(self.file_starts, append=len(table))
            self.row_numbers -= np.repeat(self.file_starts.astype(np.int32), lengths)
        while any(map(pa.types.is_struct, table.schema.types)):
            table = table.flatten()
        self.table = table
        self.used: set[str] = set()
        """The columns that have been given a meaning. The others are attributes."""
        self._spelled = defaultdict(list)
        for column in table.column_names:
            self._spelled[plain_name(column)].append(column)

    def __len__(self) -> int:
        return len(self.table)

    @property
    def names(self) -> list[str]:
        return list(self.table.column_names)

    @property
    def files_are_named(self) -> bool:
        """Whether the rows come from files called after their image or video, unlike the parts of Parquet."""
        return bool(self.files) and self.unit != "row"

    def last_texts(self) -> list[str]:
        """Return the text cells of the last row."""
        last = self.table.slice(max(len(self) - 1, 0))
        return [text for cells in last.columns if is_text(cells) for text in cells.to_pylist() if text]

    def drop_last_row(self) -> None:
        self.table, self.row_numbers = self.table.slice(0, len(self) - 1), self.row_numbers[:-1]
        self.faulty = {column: cells[:-1] for column, cells in self.faulty.items()}

    def find(self, *spellings: str) -> str | None:
        """Return the name of the first column that has one of these plain names."""
        columns = next((self._spelled[name] for name in spellings if name in self._spelled), [])
        if len(columns) > 1:
            raise InputError(f"{self.name}: the columns {format_list(columns)} mean the same. Keep one.")
        return columns[0] if columns else None

    def require(self, meaning: str, *spellings: str) -> str:
        if (column := self.find(*spellings)) is None:
            raise self.lacking(meaning, f"Call it {' or '.join(spellings[:3])}.")
        return column

    def lacking(self, meaning: str, advice: str) -> InputError:
        columns = format_list(self.table.column_names, 15) or "none"
        return InputError(f"{self.name}: no column holds the {meaning}; the columns are {columns}. {advice}")

    def where(self, row: int) -> str:
        return self.source("").where(row)

    def source(
        self, format_name: str, layout: str | None = None, rows: Bools | slice = slice(None)
    ) -> Source:
        """Say where the flagged rows, or else all, came from."""
        starts = self.file_starts
        if starts is not None and not isinstance(rows, slice):
            starts = offsets_of(rows.view(np.uint8))[starts]
        return Source(self.name, format_name, layout, self.unit, self.files, starts, self.row_numbers[rows])

    def as_origin_of(self, table: pa.Table, rows: Rows, numbers: Rows | None = None) -> pa.Table:
        """Note in another table that it came from these ascending `rows`. `numbers` replace their own."""
        starts = [] if self.file_starts is None else np.searchsorted(rows, self.file_starts).tolist()
        numbers = self.row_numbers[rows] if numbers is None else numbers
        files = dict(zip(self.files, starts, strict=True))
        return with_origin(table, self.name, self.unit, numbers.astype(np.int32), self.delimiter, files)

    def refuse(self, faulty: Bools, column: str, advice: str) -> None:
        """Report the faulty cells of a column, if there are any, and quote the first."""

        def finding(row: int) -> str:
            value = self.table[column][row].as_py()
            found = "empty" if value is None else f"{value!r:.60}"
            return f"{column} is {found}. {advice}"

        self.report(faulty, column, finding)

    def report(self, faulty: Bools, column: str, finding: Callable[[int], str]) -> None:
        """Report each cell only for its first fault: one that is no number would count as empty too."""
        if faulty.any():
            known = self.faulty.get(column, np.zeros_like(faulty))
            self._faults.report_rows(faulty & ~known, self.where, finding)
            self.faulty[column] = faulty | known

    def sound(self, rows: Bools) -> Bools:
        """Return the flagged rows, less those with a cell that has been reported."""
        return rows & ~np.any(list(self.faulty.values()), axis=0) if self.faulty else rows

    def numbers(self, column: str) -> Floats:
        """Return a column as floats, with NaN for an empty cell."""
        return self._numbers(self.cells(column), column, per_row=1)

    def number_lists(self, column: str, length: int) -> Floats:
        """Return a column of lists, or of text such as `[1, 2, 3, 4]`, as an (n, length) array."""
        cells = self.cells(column)
        if is_text(cells):
            cells = pc.split_pattern_regex(pc.utf8_trim(cells, "[]() \t"), r"\s*[,;]\s*|\s+")
        values = np.full((len(cells), length), np.nan)
        advice = f"It must be a list of {length} numbers."
        if cells.null_count == len(cells):
            return values
        if not pa.types.is_nested(cells.type):
            self.refuse(as_bools(cells.is_valid()), column, advice)
            return values
        lengths = np.nan_to_num(as_floats(pc.list_value_length(cells)))
        if (wrong := (lengths != length) & (lengths != 0)).any():
            self.refuse(wrong, column, advice)
            cells = cells.filter(from_attribute(~wrong))
        rows = np.flatnonzero(lengths == length)
        values[rows] = self._numbers(pc.list_flatten(cells), column, length, rows).reshape(-1, length)
        return values

    def flags(self, column: str) -> Bools:
        """Return a column of 1 and 0, true and false, or yes and no. An empty cell is false."""
        texts, codes = self.texts(column)
        meanings = [FLAGS.get(text.lower()) for text in texts]
        unknown = np.array([*(meaning is None for meaning in meanings), False])
        self.refuse(unknown[codes], column, "It must be 1 or 0, true or false, or yes or no.")
        flags: Bools = np.array([*meanings, False], np.bool_)[codes]
        return flags

    def keys(self, column: str) -> tuple[list[Key], Indices]:
        """Return a column's distinct ids or names, and each row's position among them; -1 if empty.

        They are integers if all are, spelled as `7` or `7.0`. `007` is text.
        """
        texts, codes = self.texts(column)
        keys, positions = keys_of(texts)
        return keys, codes if len(keys) == len(texts) else np.append(positions, np.int32(-1))[codes]

    def texts(self, column: str) -> tuple[list[str], Indices]:
        """Return a column's distinct values as trimmed text, and each row's position; -1 if empty."""
        cells = self.cells(column)
        if is_nested := pa.types.is_nested(cells.type):
            self.refuse(as_bools(cells.is_valid()), column, "It must be one name or number.")
        if is_nested or cells.null_count == len(cells):
            return [], np.full(len(cells), -1, np.int32)
        encoded = pc.dictionary_encode(cells, null_encoding="encode")
        positions: dict[str, int] = {}
        texts = map(self._text_of, encoded.chunks[-1].dictionary.to_pylist())
        codes = [positions.setdefault(text, len(positions)) if text else -1 for text in texts]
        indices = as_numbers(pa.chunked_array([chunk.indices for chunk in encoded.chunks]), np.int32)
        return list(positions), np.array(codes, np.int32)[indices]

    def _text_of(self, value: object) -> str:
        if isinstance(value, float):  # A frame stores whole numbers so once a cell is empty.
            return "" if value != value else str(int(value) if value.is_integer() else value)
        text = "" if value is None else str(value).replace("\N{NO-BREAK SPACE}", " ").strip()
        return _FORMULA_GUARD.sub("", text).strip() if self.delimiter else text

    def cells(self, column: str) -> pa.ChunkedArray:
        """Return a column in a type that Arrow can compute on."""
        cells = self.table[column]
        kind = cells.type.value_type if pa.types.is_dictionary(cells.type) else cells.type
        if kind in (pa.string_view(), pa.binary(), pa.large_binary()):
            if pa.types.is_dictionary(cells.type):
                cells = cells.cast(pa.dictionary(cells.type.index_type, pa.large_string()))
            kind = pa.large_string()
        try:
            return cells if kind == cells.type else cells.cast(kind)
        except pa.ArrowException:
            raise InputError(f"{self.name}: the column {column} holds neither text nor numbers.") from None

    def _numbers(self, cells: pa.ChunkedArray, column: str, per_row: int, rows: Rows | None = None) -> Floats:
        """Convert cells of which each of `rows`, or else each row, has `per_row`."""

        def stop_at(faulty_cells: pa.ChunkedArray, advice: str) -> None:
            if (flags := as_bools(pc.and_kleene(faulty_cells, faulty_cells.is_valid()))).any():
                raise _BadCellsError(flags, advice)

        try:
            return numbers_in(cells, self._decimal_marks, self.delimiter, stop_at)
        except _BadCellsError as error:
            bad, advice = error.args
        row_of_cell = np.repeat(np.arange(len(self)) if rows is None else rows, per_row)
        self.refuse(np.bincount(row_of_cell[bad], minlength=len(self)) > 0, column, advice)
        numbers, rest = np.full(len(cells), np.nan), as_bools(cells.is_valid()) & ~bad
        if rest.any():
            numbers[rest] = self._numbers(cells.filter(from_attribute(rest)), column, 1, row_of_cell[rest])
        return numbers

    @cached_property
    def is_untyped(self) -> bool:
        """Whether the source writes numbers as text, as CSV does."""
        return bool(self.delimiter) or all(map(is_text, self.table.columns))

    @property
    def decimal_mark(self) -> str:
        return "," if self._decimal_marks == {","} else "."

    @cached_property
    def _decimal_marks(self) -> set[str]:
        return decimal_marks(self.table)


def origin_of(table: pa.Table) -> Sheet:
    """Return a sheet without columns, which knows only the file and the number of each row."""
    return Sheet(table.select([]))
