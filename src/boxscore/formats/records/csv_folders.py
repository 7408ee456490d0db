"""A folder of CSV files, each with a header, as one table."""

from collections.abc import Container, Sequence
from contextlib import suppress
from functools import partial
from io import BytesIO
from pathlib import Path

import numpy as np
import pyarrow as pa

from boxscore._util.arrays import Rows, offsets_of
from boxscore._util.errors import InputError
from boxscore.formats.helpers.arrow import from_numbers
from boxscore.formats.helpers.contents import read_bytes
from boxscore.formats.records import cells
from boxscore.formats.tabular import csv
from boxscore.formats.tabular.sheet import file_starts, origin_of, with_origin


def load(folder: Path, numeric: Container[str]) -> pa.Table:
    """A file without rows gives an empty row, so that its image is listed. For `numeric`, see `csv.load`."""
    files = cells.require_files(list(cells.files_by_stem(folder).values()), folder)
    contents = list(map(read_bytes, files))
    with suppress(InputError, UnicodeError):  # Only a reading of each file can say which is faulty.
        if (table := _as_one_file(folder, files, contents, numeric)) is not None:
            return table
    parts = [
        csv.load(file) if content.strip(b'\xef\xbb\xbf \t\r\n"') else pa.table({})
        for file, content in zip(files, contents, strict=True)
    ]
    origins = [origin_of(part) for part in parts if len(part)]
    try:
        table = pa.concat_tables(
            [part for part in parts if len(part)] or [pa.table({"objects": pa.nulls(0)})],
            promote_options="permissive",
        )
    except pa.ArrowException:
        raise InputError(f"{folder}: its files do not make one table. Give them the same columns.") from None
    lines = np.concatenate([np.empty(0, np.int32), *(origin.row_numbers for origin in origins)])
    delimiter = origins[0].delimiter if origins else ","
    return _located(table, folder, files, list(map(len, parts)), lines, delimiter)


def _as_one_file(
    folder: Path, files: Sequence[Path], contents: Sequence[bytes], numeric: Container[str]
) -> pa.Table | None:
    """Parse files with one header together, which on thousands is twenty times as fast."""
    headers, _, bodies = zip(*(content.rstrip().partition(b"\n") for content in contents), strict=True)
    distinct = {header.rstrip() for header in headers if header.strip(b'" ')}
    # UTF-16 has zeros, and its lines do not end with the byte of a line feed.
    if (
        len(distinct) != 1
        or not any(bodies)
        or any(b"\0" in header or b"\r" in header for header in distinct)
    ):
        return None
    table = csv.parse(partial(BytesIO, b"\n".join([*distinct, *filter(None, bodies), b""])), folder, numeric)
    counts = np.array([body.count(b"\n") + 1 if body else 0 for body in bodies])
    if len(table) != counts.sum():  # With a title, a blank row or a cell of two lines, rows cannot be traced.
        return None
    lines = np.arange(len(table)) - np.repeat(offsets_of(counts)[:-1], counts) + 2
    return _located(table, folder, files, counts.tolist(), lines, origin_of(table).delimiter)


def _located(
    table: pa.Table, folder: Path, files: Sequence[Path], counts: list[int], lines: Rows, delimiter: str
) -> pa.Table:
    """Add the empty rows, and note each row's file and line."""
    padded = np.maximum(counts, 1)
    is_real = np.repeat(np.array(counts) > 0, padded)
    rows = np.cumsum(is_real) - 1
    if not is_real.all():
        table = table.take(from_numbers(rows, ~is_real))
    numbers = np.append(lines, np.int32(1))[np.where(is_real, rows, -1)].astype(np.int32)
    return with_origin(table, str(folder), "line", numbers, delimiter, file_starts(files, padded.tolist()))
