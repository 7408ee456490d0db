"""Writing outcome tables and lists of mistakes."""

import json
from collections.abc import Callable
from contextlib import ExitStack
from pathlib import Path

import pyarrow as pa
from pyarrow import csv, parquet

from boxscore._util.errors import InputError
from boxscore._util.files import PathLike, check_file, spreadsheet_text
from boxscore._util.output_folders import check_folder
from boxscore._util.output_kinds import OutputKind, starting_with
from boxscore.analysis.outcomes import cells
from boxscore.analysis.outcomes.tables import KINDS, METADATA_KEY
from boxscore.engine.result import TableKind


def _parquet_of(kind: str) -> OutputKind:
    def recognises(path: Path) -> bool:
        try:
            schema = parquet.read_schema(path)
            note = json.loads((schema.metadata or {})[METADATA_KEY])
        except (pa.ArrowException, LookupError, ValueError):
            return False
        # Whoever has added a column or written it again with pandas has made it theirs.
        return bool(
            note.get("kind") == kind
            and note.get("columns") == schema.names
            and b"pandas" not in schema.metadata
        )

    return OutputKind(f"table of {kind}", recognises)


def write_parquet(table: pa.Table, path: Path) -> None:
    note = json.loads(table.schema.metadata[METADATA_KEY]) | {"columns": table.column_names}
    with path.open("wb") as file:
        parquet.write_table(table.replace_schema_metadata({METADATA_KEY: json.dumps(note)}), file)


def check_tables(folder: PathLike) -> None:
    if check_folder(folder):
        for kind in KINDS:
            _parquet_of(kind).check(Path(folder, f"{kind}.parquet"))


def write_tables(table_of: Callable[[TableKind], pa.Table], folder: PathLike) -> list[Path]:
    """Write the three tables. Earlier ones are replaced, all or none."""
    check_tables(folder)
    paths = [Path(folder, f"{kind}.parquet") for kind in KINDS]
    with ExitStack() as written:
        for kind, path in zip(KINDS, paths, strict=True):
            write_parquet(table_of(kind), written.enter_context(_parquet_of(kind).replacing(path)))
    return paths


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


def check_mistakes_file(path: PathLike) -> None:
    check_file(path)
    if (suffix := Path(path).suffix.lower()) not in _MISTAKE_FILES:
        raise InputError(f"Cannot tell how to write {path}. End its name in {', '.join(_MISTAKE_FILES)}.")
    _MISTAKE_FILES[suffix][0].check(path)


def write_mistakes(table: pa.Table, path: PathLike) -> None:
    check_mistakes_file(path)
    kind, write = _MISTAKE_FILES[Path(path).suffix.lower()]
    with kind.replacing(path) as scratch:
        write(table, scratch)
