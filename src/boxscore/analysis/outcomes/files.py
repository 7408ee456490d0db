"""Writing outcome tables and lists of mistakes."""

import json
import re
import stat
from collections.abc import Callable, Iterator, Sequence
from contextlib import AbstractContextManager, contextmanager
from pathlib import Path

import pyarrow as pa
from pyarrow import csv, parquet

from boxscore._util.errors import InputError
from boxscore._util.files import (
    Location,
    PathLike,
    check_file,
    local_path,
    located,
    naming_failures,
    output_status,
    spreadsheet_text,
)
from boxscore._util.output_folders import check_folder, replacing_together
from boxscore._util.output_kinds import OutputKind, starting_with
from boxscore._util.reads import refuse_reads
from boxscore._util.threads import in_parallel
from boxscore.analysis.outcomes import cells
from boxscore.analysis.outcomes.tables import KINDS, METADATA_KEY
from boxscore.engine.result import TableKind

_PART = re.compile(r"part-[0-9]+\.parquet")


def _parquet_of(kind: str, *, is_part: bool = False) -> OutputKind:
    def recognises(path: Location) -> bool:
        try:
            with path.open("rb") as file:
                schema = parquet.read_schema(file)
            note = json.loads((schema.metadata or {})[METADATA_KEY])
        except (pa.ArrowException, LookupError, UnicodeError, json.JSONDecodeError):
            return False
        # Whoever has added a column or written it again with pandas has made it theirs.
        return bool(
            note.get("kind") == kind
            and note.get("columns") == schema.names
            and b"pandas" not in schema.metadata
            and ("parts" in note) == is_part
            and (not is_part or _PART.fullmatch(path.name))
        )

    return OutputKind(f"{'part of a ' * is_part}table of {kind}", recognises)


def write_parquet(table: pa.Table, path: Location, **noted: int) -> None:
    note = json.loads(table.schema.metadata[METADATA_KEY]) | {"columns": table.column_names} | noted
    with path.open("wb") as file:
        parquet.write_table(table.replace_schema_metadata({METADATA_KEY: json.dumps(note)}), file)


def write_part(table: pa.Table, folder: Location, number: int, count: int) -> None:
    """Write one of `count` parts, whose names sort in their order."""
    path = folder / f"part-{number:0{max(5, len(str(count)))}}.parquet"
    # No folder is made here: a worker that lacks it would write where nobody looks.
    if not folder.parent.is_dir():
        raise InputError(
            f"A worker cannot reach {folder.parent.parent}. Write the tables to a folder that the driver and "
            "all workers see under one path, as the same user."
        )
    with naming_failures(folder.parent.parent):
        write_parquet(table, path, part=number, parts=count)


def check_tables(folder: PathLike) -> None:
    """Refuse a folder in which something else has the name of a table."""
    for kind in KINDS if check_folder(located(folder)) else ():
        path = located(folder) / f"{kind}.parquet"
        is_folder = (status := output_status(path)) and stat.S_ISDIR(status.st_mode)
        if not is_folder:
            _parquet_of(kind).check(path)
        if is_folder or not isinstance(path, Path):  # On S3, a file and a folder can share a name.
            _check_parts(path, _parquet_of(kind, is_part=True))


def _check_parts(folder: Location, kind: OutputKind) -> None:
    def is_part(entry: Location) -> bool:
        return not entry.is_symlink() and entry.is_file() and kind.recognises(entry)

    with naming_failures(folder):
        entries: list[Location] = sorted(folder.iterdir(), key=str)
        for entry, is_own in zip(entries, in_parallel(is_part, entries), strict=True):
            if not is_own:
                raise InputError(
                    f"{folder} holds {entry.name}, which is not recognised as a {kind.name} that boxscore "
                    "wrote. Choose another folder, or move it away."
                )
        refuse_reads({entry: entry.stat() for entry in entries})


@contextmanager
def replacing_tables(folder: PathLike, *, in_parts: bool = False) -> Iterator[dict[TableKind, Location]]:
    """Yield where to write each table's file or parts. Earlier tables are replaced whole, all or none."""
    check_tables(folder)
    with _replacing(located(folder), [f"{kind}.parquet" for kind in KINDS], in_parts) as places:
        yield dict(zip(KINDS, places, strict=True))
        check_tables(folder)  # Writing may have taken long.


def _replacing(
    folder: Location, names: list[str], as_folders: bool
) -> AbstractContextManager[Sequence[Location]]:
    if isinstance(folder, Path):
        return replacing_together([folder / name for name in names], as_folders=as_folders)
    from boxscore._util.s3 import replacing_folders, uploading

    return (replacing_folders if as_folders else uploading)([folder / name for name in names])


def write_tables(table_of: Callable[[TableKind], pa.Table], folder: PathLike) -> None:
    with replacing_tables(folder) as places:
        for kind, place in places.items():
            write_parquet(table_of(kind), place)


def _write_csv(table: pa.Table, path: Path) -> None:
    def guarded(column: pa.ChunkedArray) -> pa.Array:
        encoded = column.combine_chunks().dictionary_encode()
        return cells.texts(list(map(spreadsheet_text, encoded.dictionary.to_pylist()))).take(encoded.indices)

    columns = [guarded(column) if column.type == pa.string() else column for column in table.columns]
    with path.open("wb") as file:
        csv.write_csv(pa.Table.from_arrays(columns, list(map(spreadsheet_text, table.column_names))), file)


def _write_json_lines(table: pa.Table, path: Path) -> None:
    with path.open("w", encoding="utf-8") as file:
        for batch in table.to_batches(1 << 14):
            file.writelines(f"{json.dumps(row, ensure_ascii=False)}\n" for row in cells.json_rows(batch))


_MISTAKE_FILES = {
    ".csv": (
        OutputKind("list of mistakes", starting_with('"error","image","true_class","detected_class",')),
        _write_csv,
    ),
    ".jsonl": (
        OutputKind("list of mistakes", starting_with(r'\{"error": "\w+", "image": .*"true_class": ')),
        _write_json_lines,
    ),
    ".parquet": (_parquet_of("mistakes"), write_parquet),
}


def check_mistakes_file(path: PathLike) -> Location:
    suffix = Path(path).suffix.lower()
    check_file(target := located(path) if suffix == ".parquet" else local_path(path))
    if suffix not in _MISTAKE_FILES:
        raise InputError(f"Cannot tell how to write {path}. End its name in {', '.join(_MISTAKE_FILES)}.")
    _MISTAKE_FILES[suffix][0].check(target)
    return target


def write_mistakes(table: pa.Table, path: PathLike) -> None:
    target = check_mistakes_file(path)
    kind, write = _MISTAKE_FILES[Path(path).suffix.lower()]
    with kind.replacing(target) as scratch:
        write(table, scratch)
