"""CSV and TSV files with a row of column names, plain or gzipped."""

import csv
import io
import json
import re
from array import array
from collections.abc import Container, Iterator, Sequence
from contextlib import suppress
from itertools import chain, islice
from pathlib import Path
from typing import NamedTuple

import numpy as np
import pyarrow as pa
import pyarrow.compute as pc
from pyarrow import csv as arrow_csv

from boxscore._util.arrays import Indices
from boxscore._util.errors import InputError
from boxscore._util.files import spreadsheet_text
from boxscore.formats.helpers.arrow import as_bools, from_texts
from boxscore.formats.helpers.contents import Opener, inner_suffix, is_gzipped, opener_of, read_from
from boxscore.formats.helpers.faults import RAISE_FIRST, Faults
from boxscore.formats.helpers.writing import losses
from boxscore.formats.tabular.blocks import BLOCK_BYTES, MEMORY_POOL, parse_in_blocks
from boxscore.formats.tabular.rows import arrow_table, kept_columns
from boxscore.formats.tabular.sheet import with_origin
from boxscore.tables.attributes import CELLS_PER_VALUE, FEW_FIELDS, are_too_sparse
from boxscore.tables.objects import Detections, Truth
from boxscore.tables.schema import plain_name

DELIMITERS = ",;\t|"
HEAD_BYTES = 1 << 18
HEAD_ROWS = 50
RAGGED_BATCH_ROWS = 1 << 14

_NUMERAL = re.compile(r"\s*-?[\d.,]+\s*")


class _Header(NamedTuple):
    delimiter: str
    line: int
    names: list[str]
    encoding: str


def load(path: Path, numeric: Container[str] = (), faults: Faults = RAISE_FIRST) -> pa.Table:
    """Return every column as text, so that ids such as `007` and `1e5` survive.

    The columns whose plain names are in `numeric` come as floats, if Arrow can parse all their cells.
    """
    return parse(opener_of(path), path, numeric, faults)


def parse(opener: Opener, path: Path, numeric: Container[str], faults: Faults = RAISE_FIRST) -> pa.Table:
    header = _find_header(path, read_from(opener, HEAD_BYTES))
    texts = dict.fromkeys(header.names, pa.string())
    # In a file with another delimiter, `1.700` may mean 1700, so `numerals` must see the text.
    numbers = {
        name: pa.float64() for name in texts if plain_name(name) in numeric and header.delimiter == ","
    }
    for types in [texts | numbers, texts] if numbers else [texts]:
        with suppress(pa.ArrowInvalid):
            table, lines = _read_with_arrow(opener, header, types)
            break
    else:
        table, lines = _read_ragged(path, opener, header, faults)
    if all(column.null_count for column in table.columns):  # Only then can a row be empty.
        filled = table.column(0).is_valid()
        for column in table.columns[1:]:
            filled = pc.or_(filled, column.is_valid())
        table, lines = table.filter(filled), lines[as_bools(filled)]
    return with_origin(table, str(path), "line", lines, header.delimiter)


def write(table: Truth | Detections, path: Path) -> list[str]:
    """Write a new file, gzipped if its name ends in `.gz`, and return what the format could not hold."""
    with pa.output_stream(path, "gzip" if is_gzipped(path) else "detect") as file:
        options = arrow_csv.WriteOptions(delimiter="\t" if inner_suffix(path) == ".tsv" else ",")
        # For an empty chunk, PyArrow before 24 writes again what it wrote last.
        arrow_csv.write_csv(arrow_table(table, spreadsheet_text).combine_chunks(), file, options)
    return losses(table, "csv", kept_columns(table))


def _find_header(path: Path, content: bytes) -> _Header:
    """Return the header under the delimiter that gives the most rows of its width."""
    encoding = json.detect_encoding(content)
    head, found = content.decode(encoding, "replace"), []
    if len(content) == HEAD_BYTES and "\n" not in head and "\r" not in head:
        raise InputError(
            f"{path}: a row of column names may take {HEAD_BYTES:,} bytes, and the first line is longer. "
            "Check that this is a CSV file, and keep only the columns that are needed."
        )
    for delimiter in DELIMITERS:
        reader = csv.reader(io.StringIO(head, newline=""), delimiter=delimiter, skipinitialspace=True)
        rows: list[tuple[int, list[str]]] = []
        with suppress(csv.Error):  # Python's reader stops at a very long cell, which Arrow's does not.
            rows.extend((reader.line_num, cells) for cells in islice(reader, HEAD_ROWS))
        if rows and (names := rows[position := _header_position([cells for _, cells in rows])][1]):
            same_width = sum(len(cells) == len(names) for _, cells in rows[position:])
            no_numbers = not any(map(_NUMERAL.fullmatch, names))
            header = _Header(delimiter, rows[position][0], [name.strip() for name in names], encoding)
            # A first line of five or more words is a header, even if the rows below it are ragged.
            is_clear = position == 0 and no_numbers and len(names) > 4
            found.append(((len(names) > 1, is_clear, same_width), header))
    if not found:
        raise InputError(f"{path}: there is no row of column names. Check that this is a CSV file.")
    return max(found, key=lambda entry: entry[0])[1]


def _header_position(rows: Sequence[Sequence[str]]) -> int:
    """Return the first row that is not a title: titles fill fewer cells than the names below them."""
    fills = [sum(bool(cell.strip()) for cell in cells) for cells in rows]
    first, *later = [position for position, fill in enumerate(fills) if 2 * fill > max(fills)] or [0]
    for position in later:
        if fills[position] <= fills[first] or any(map(_NUMERAL.fullmatch, rows[position])):
            break
        first = position
    return first


def _read_with_arrow(
    opener: Opener, header: _Header, types: dict[str, pa.DataType]
) -> tuple[pa.Table, Indices]:
    """Return the table and each row's line number. Empty lines stay as rows, so that the numbers are true."""

    def parse_block(block: pa.Buffer, is_first: bool) -> pa.Table:
        return arrow_csv.read_csv(
            block,
            arrow_csv.ReadOptions(
                use_threads=False,
                block_size=min(block.size + BLOCK_BYTES, 2**31 - 1),  # A line must fit in it.
                skip_rows=header.line if is_first else 0,
                column_names=header.names,
                encoding=encoding,
            ),
            arrow_csv.ParseOptions(delimiter=header.delimiter, ignore_empty_lines=False),
            arrow_csv.ConvertOptions(column_types=types, null_values=[""], strings_can_be_null=True),
            MEMORY_POOL,
        )

    encoding = header.encoding.removesuffix("-sig")
    # In UTF-16 a line does not end with the byte of a line feed.
    table = parse_in_blocks(opener, parse_block, whole=encoding != "utf-8")
    return table, np.arange(len(table), dtype=np.int32) + header.line + 1


def _read_ragged(path: Path, opener: Opener, header: _Header, faults: Faults) -> tuple[pa.Table, Indices]:
    """Read a file in which rows have lost or gained empty cells at their end, as hand-edited files do.

    Arrow can only refuse or skip such rows. Python's reader takes them, but is eight times as slow.
    """
    width, lines = len(header.names), array("i")
    text = io.TextIOWrapper(io.BytesIO(read_from(opener)), header.encoding, newline="")
    reader = csv.reader(text, delimiter=header.delimiter, skipinitialspace=True)
    advice = f"Put double quotes around each cell that holds {header.delimiter!r}."

    def padded_rows() -> Iterator[list[str]]:
        filled = 0
        for cells in reader:
            if reader.line_num > header.line:
                if width > FEW_FIELDS and are_too_sparse(width * len(lines), filled := filled + len(cells)):
                    raise InputError(
                        f"{path} has {width:,} column names, but its rows have cells for under one in "
                        f"{CELLS_PER_VALUE}. Remove the columns that few rows have."
                    )
                if len(cells) > width and "".join(cells[width:]).strip():
                    place = f"{path}, line {reader.line_num}"
                    fault = f"{len(cells)} cells under {width} column names"
                    faults.report((path, "long row"), place, f"{place}: {fault}. {advice}")
                    continue
                lines.append(reader.line_num)
                yield cells if len(cells) == width else (cells + [""] * width)[:width]

    cells, parts = map(str.strip, chain.from_iterable(padded_rows())), []
    try:
        while batch := list(islice(cells, width * RAGGED_BATCH_ROWS)):
            parts.append([from_texts(batch[column::width], empty_is_null=True) for column in range(width)])
    except csv.Error as error:
        raise InputError(f"{path}, line {reader.line_num}: {error}. {advice}") from None
    columns = [
        pa.chunked_array([part[column] for part in parts], pa.large_string()) for column in range(width)
    ]
    return pa.Table.from_arrays(columns, header.names), np.asarray(lines)
