"""Parquet: a file, or a folder of the parts of one table."""

import json
import re
from collections.abc import Iterator, Sequence
from contextlib import contextmanager, nullcontext
from pathlib import Path
from urllib.parse import unquote

import pyarrow as pa
from pyarrow.parquet import ParquetFile, write_table

from boxscore._util.errors import InputError
from boxscore._util.files import Location
from boxscore._util.reads import note_reads
from boxscore._util.threads import thread_count
from boxscore.formats.helpers.arrow import check_text
from boxscore.formats.helpers.contents import refuse_pipe, unreadable
from boxscore.formats.helpers.folders import files_in
from boxscore.formats.helpers.writing import boxes_of, losses
from boxscore.formats.tabular.objects import FORMAT_VERSION, METADATA_KEY
from boxscore.formats.tabular.parquet_size import check_unpacked_size
from boxscore.formats.tabular.rows import arrow_table, kept_columns
from boxscore.formats.tabular.sheet import file_starts, with_origin
from boxscore.tables.objects import Detections, Truth

# Each of Arrow's threads keeps tens of megabytes, so smaller files are read on one.
THREADED_ROWS = 1 << 18
# Small groups take little memory to write, and a cluster shares them out.
GROUP_ROWS = 1 << 17


def load(path: Location) -> pa.Table:
    folder, names = parquet_files(path)
    parts = [load_parquet_part(folder, name) for name in names]
    files = file_starts([folder / name for name in names], list(map(len, parts)))
    return with_origin(joined_parts(path, parts), str(path), files=files if path.is_dir() else None)


def parquet_files(path: Location) -> tuple[Location, list[str]]:
    """Return a folder, and the files in it that make up the table at `path`, in order."""
    refuse_pipe(path)
    if not path.is_dir():
        return path.parent, [path.name]
    if not (names := files_in(path, [".parquet"])):
        raise InputError(f"{path}: the folder has no .parquet files. Check the path and the format.")
    return path, names


def load_parquet_part(folder: Location, name: str, row_groups: Sequence[int] | None = None) -> pa.Table:
    # `read_table` would import pandas, which takes longer than the reading.
    with opened_parquet(folder / name) as file:
        groups = range(file.num_row_groups) if row_groups is None else row_groups
        check_unpacked_size(folder / name, file, groups)
        threaded = thread_count() > 1 and file.metadata.num_rows > THREADED_ROWS
        # PyArrow 18 fails to read no groups.
        part = (
            file.read_row_groups(groups, use_threads=threaded) if groups else file.schema_arrow.empty_table()
        )
    check_text(folder / name, part)
    # Spark and Dask move the columns that they partition by into the folders' names.
    for column, value in re.findall(r"([^/=]+)=([^/]*)/", name):
        if column not in part.column_names:
            text = None if value == "__HIVE_DEFAULT_PARTITION__" else unquote(value)
            part = part.append_column(column, pa.repeat(pa.scalar(text, pa.string()), len(part)))
    return part


def joined_parts(path: Location, parts: Sequence[pa.Table]) -> pa.Table:
    try:
        return parts[0] if len(parts) == 1 else pa.concat_tables(parts, promote_options="permissive")
    except pa.ArrowException as error:
        raise InputError(f"{path}: its files have different columns ({error}). Give one table.") from None


@contextmanager
def opened_parquet(path: Location) -> Iterator[ParquetFile]:
    note_reads([path])
    is_local = isinstance(path, Path)
    try:
        # No `buffer_size`: with one, some releases of Arrow refuse sound files or crash on them.
        # `pre_buffer` joins the requests for neighbouring columns, which only costs memory on a disk.
        with (
            nullcontext(path) if is_local else path.open("rb") as source,
            ParquetFile(source, pre_buffer=not is_local) as file,
        ):
            yield file
    except (pa.ArrowException, UnicodeError) as error:
        advice = (
            "Write it again." if is_local else "Only Parquet is read from S3: copy other files here first."
        )
        raise InputError(f"{path}: this is not a whole Parquet file ({error}). {advice}") from None
    except OSError as error:
        raise unreadable(path, error) from None


def write(table: Truth | Detections, path: Path) -> list[str]:
    """Write a new file, and return what the format could not hold."""
    rows, boxes = arrow_table(table), boxes_of(table)
    layout = ("xyxy" if boxes.corners else "xywh") + ("n" if boxes.normalised else "")
    note = {"format_version": FORMAT_VERSION, "layout": layout, "columns": rows.column_names}
    with path.open("wb") as file:
        write_table(rows.replace_schema_metadata({METADATA_KEY: json.dumps(note)}), file, GROUP_ROWS)
    return losses(table, "parquet", kept_columns(table))
