"""Loading a file or a data frame as an Arrow table. `Sheet` then finds and converts its columns."""

import csv
import io
import json
import re
from collections.abc import Iterator, Sequence
from contextlib import contextmanager
from pathlib import Path
from typing import Any, NamedTuple
from urllib.parse import unquote

import numpy as np
import pyarrow as pa
import pyarrow.compute as pc

from boxscore.data.arrays import offsets_of
from boxscore.data.errors import InputError
from boxscore.data.tables import check_row_count
from boxscore.data.threads import thread_count
from boxscore.formats.contents import inner_suffix, read_bytes
from boxscore.formats.folders import files_in
from boxscore.formats.recognition import JSON_LINES_SUFFIXES
from boxscore.formats.tabular.sheet import as_bools, with_origin

DELIMITERS = ",;\t|"
HEAD_BYTES = 1 << 18
HEAD_ROWS = 50

_NUMERAL = re.compile(r"\s*-?[\d.,]+\s*")


class _Header(NamedTuple):
    delimiter: str
    line: int
    names: list[str]


def load_table(path: Path, format_name: str | None = None) -> pa.Table:
    """Return the table in a `csv`, `jsonl` or `parquet` file, or in a folder of Parquet files.

    Every column of a CSV file is text, so that ids such as `007` and `1e5` survive.
    """
    try:
        loaders = {"csv": _load_csv, "jsonl": _load_json_lines, "parquet": _load_parquet}
        return loaders[format_name or _format_of(path)](path)
    except UnicodeError:
        raise InputError(f"{path} is not UTF-8 text. Save it as UTF-8 (in Excel: CSV UTF-8).") from None
    except OSError as error:
        raise InputError(f"Cannot read {path}: {error.strerror or error}.") from None


def table_of_frame(frame: Any, name: str) -> pa.Table:
    """Return a pandas, Polars or Arrow frame as a table that messages call `name`."""
    if type(frame).__module__.startswith("pandas") and hasattr(frame, "columns"):
        if any(frame.index.names):
            frame = frame.reset_index(allow_duplicates=True)
        columns = [_of_series(series) for _, series in frame.items()]
        return with_origin(pa.table(columns, names=list(map(str, frame.columns))), name)
    try:
        return with_origin(pa.table(frame), name)
    except (TypeError, ValueError, pa.ArrowException):
        raise InputError(
            f"Cannot read {name} from a {type(frame).__name__}. "
            "Give a path, COCO records, or a pandas, Polars or Arrow frame."
        ) from None


def _of_series(series: Any) -> pa.Array:
    try:
        return pa.array(series, from_pandas=True)
    except (pa.ArrowException, OverflowError):  # Values of several types, such as numbers among names.
        return pa.array(series.astype("string"), from_pandas=True)


def _format_of(path: Path) -> str:
    if path.is_dir() or read_bytes(path, 4) == b"PAR1":
        return "parquet"
    return "jsonl" if inner_suffix(path) in (*JSON_LINES_SUFFIXES, ".json") else "csv"


def _load_csv(path: Path) -> pa.Table:
    from pyarrow import csv as arrow_csv

    content = read_bytes(path)
    encoding = json.detect_encoding(content)
    header = _find_header(path, content[:HEAD_BYTES].decode(encoding, "replace"))
    try:
        table = arrow_csv.read_csv(
            pa.BufferReader(content),
            arrow_csv.ReadOptions(
                use_threads=thread_count() > 1,
                skip_rows=header.line,
                column_names=header.names,
                encoding=encoding.removesuffix("-sig"),
            ),
            # Empty lines are kept for now, so that each row knows its line.
            arrow_csv.ParseOptions(delimiter=header.delimiter, ignore_empty_lines=False),
            arrow_csv.ConvertOptions(
                column_types=dict.fromkeys(header.names, pa.string()),
                null_values=[""],
                strings_can_be_null=True,
            ),
        )
        lines = np.arange(len(table), dtype=np.int32) + header.line + 1
    except pa.ArrowInvalid:
        table, lines = _load_uneven_csv(path, content.decode(encoding), header)
    if all(column.null_count for column in table.columns):
        filled = table.column(0).is_valid()
        for column in table.columns[1:]:
            filled = pc.or_(filled, column.is_valid())
        table, lines = table.filter(filled), lines[as_bools(filled)]
    return with_origin(table, str(path), "line", lines, header.delimiter)


def _find_header(path: Path, head: str) -> _Header:
    """Return the header under the delimiter that gives the most rows of its width."""
    found = []
    for delimiter in DELIMITERS:
        reader = csv.reader(io.StringIO(head, newline=""), delimiter=delimiter, skipinitialspace=True)
        try:
            rows = [(reader.line_num, cells) for _, cells in zip(range(HEAD_ROWS), reader, strict=False)]
        except csv.Error:
            continue
        if rows and (names := rows[position := _header_position([cells for _, cells in rows])][1]):
            alike = sum(len(cells) == len(names) for _, cells in rows[position:])
            worded = not any(map(_NUMERAL.fullmatch, names))
            header = _Header(delimiter, rows[position][0], [name.strip() for name in names])
            found.append(((len(names) > 1, position == 0 and worded and len(names) > 4, alike), header))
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


def _load_uneven_csv(path: Path, text: str, header: _Header) -> tuple[pa.Table, Any]:
    """Read row by row what Arrow refuses: rows whose empty cells at the end were left off, or added."""
    width = len(header.names)
    reader = csv.reader(io.StringIO(text, newline=""), delimiter=header.delimiter, skipinitialspace=True)
    columns: list[list[str | None]] = [[] for _ in header.names]
    lines = []
    try:
        for cells in reader:
            if reader.line_num <= header.line:
                continue
            if any(cell.strip() for cell in cells[width:]):
                raise csv.Error(f"{len(cells)} cells under {width} column names")
            for column, cell in zip(columns, cells + [""] * width, strict=False):
                column.append(cell.strip() or None)
            lines.append(reader.line_num)
    except csv.Error as error:
        raise InputError(
            f"{path}, line {reader.line_num}: {error}. "
            f"Put double quotes around each cell that holds {header.delimiter!r}."
        ) from None
    arrays = [pa.array(column, pa.string()) for column in columns]
    return pa.table(arrays, names=header.names), np.array(lines, np.int32)


def _load_json_lines(path: Path) -> pa.Table:
    from pyarrow import json as arrow_json

    content = read_bytes(path)
    try:
        table = arrow_json.read_json(
            pa.BufferReader(content), arrow_json.ReadOptions(use_threads=thread_count() > 1)
        )
        # Arrow turns names that look like dates into dates.
        if not any(pa.types.is_timestamp(kind) for kind in table.schema.types):
            return with_origin(table, str(path), "record")
    except pa.ArrowException:
        pass
    return with_origin(_load_mixed_json_lines(path, content), str(path), "record")


def _load_mixed_json_lines(path: Path, content: bytes) -> pa.Table:
    """Read line by line, as text, what Arrow refuses: fields whose values are of several types."""
    records = []
    for number, line in enumerate(content.decode(json.detect_encoding(content)).split("\n"), 1):
        try:
            if line.strip():
                records.append(_as_text(json.loads(line)))
        except (ValueError, AttributeError, RecursionError) as error:
            fault = error.msg if isinstance(error, json.JSONDecodeError) else "it holds something else"
            raise InputError(f"{path}, line {number}: each line must be a JSON object ({fault}).") from None
    return pa.Table.from_struct_array(pa.array(records, pa.struct(_text_fields(records))))


def _as_text(record: dict[str, Any], prefix: str = "") -> dict[str, str]:
    texts = {}
    for name, value in record.items():
        if isinstance(value, dict):
            texts.update(_as_text(value, f"{prefix}{name}."))
        elif value is not None:
            texts[prefix + name] = str(value)
    return texts


def _text_fields(records: Sequence[dict[str, str]]) -> dict[str, pa.DataType]:
    return dict.fromkeys((name for record in records for name in record), pa.string())


def _load_parquet(path: Path) -> pa.Table:
    folder, names = parquet_files(path)
    parts = [load_parquet_part(folder, name) for name in names]
    starts = offsets_of(np.array([len(part) for part in parts]))[:-1]
    files = {str(folder / name): start for name, start in zip(names, starts.tolist(), strict=True)}
    return with_origin(joined_parts(path, parts), str(path), files=files if path.is_dir() else None)


def parquet_files(path: Path) -> tuple[Path, list[str]]:
    """Return a folder, and the files in it that make up the table at `path`, in order."""
    if not path.is_dir():
        return path.parent, [path.name]
    if not (names := files_in(path, [".parquet"])):
        raise InputError(f"{path}: the folder has no .parquet files. Check the path and the format.")
    return path, names


def load_parquet_part(folder: Path, name: str, row_groups: Sequence[int] | None = None) -> pa.Table:
    # `read_table` would import pandas, which takes longer than the reading.
    with opened_parquet(folder / name) as file:
        groups = range(file.num_row_groups) if row_groups is None else row_groups
        check_row_count(folder / name, sum(file.metadata.row_group(group).num_rows for group in groups))
        part = file.read_row_groups(groups, use_threads=thread_count() > 1)
    # Spark and Dask move the columns that they partition by into the folders' names.
    for column, value in re.findall(r"([^/=]+)=([^/]*)/", name):
        if column not in part.column_names:
            text = None if value == "__HIVE_DEFAULT_PARTITION__" else unquote(value)
            part = part.append_column(column, pa.repeat(pa.scalar(text, pa.string()), len(part)))
    return part


def joined_parts(path: Path, parts: Sequence[pa.Table]) -> pa.Table:
    try:
        return parts[0] if len(parts) == 1 else pa.concat_tables(parts, promote_options="permissive")
    except pa.ArrowException as error:
        raise InputError(f"{path}: its files have different columns ({error}). Give one table.") from None


@contextmanager
def opened_parquet(path: Path) -> Iterator[Any]:
    from pyarrow.parquet import ParquetFile

    try:
        with ParquetFile(path) as file:
            yield file
    except pa.ArrowException as error:
        raise InputError(f"{path}: this is not a whole Parquet file ({error}). Write it again.") from None
    except OSError as error:
        raise InputError(f"Cannot read {path}: {error.strerror or error}.") from None
