"""JSON, JSON Lines and folders of JSON files as a table of records.

Python parses small input. Large input is tried in `json_pieces` first, and comes back here if that fails, so
only Python's parser has a say on what is faulty.
"""

import json
from collections.abc import Container, Iterator, Sequence
from contextlib import suppress
from pathlib import Path
from typing import Any

import pyarrow as pa

from boxscore._util.errors import InputError
from boxscore.formats.helpers.contents import decoded, parsed_json, read_bytes
from boxscore.formats.helpers.faults import Faults
from boxscore.formats.recognition import is_json_lines
from boxscore.formats.records import json_pieces
from boxscore.formats.records.documents import table_of, table_of_document
from boxscore.formats.records.values import records_of

SMALL_BYTES = 1 << 18
_NOT_IN_PIECES = ValueError, RecursionError, pa.ArrowException


def load_document(path: Path, wanted: Container[str], faults: Faults) -> pa.Table:
    """`wanted` are the names of fields that the user has given a role."""
    content = read_bytes(path)
    if len(content) > SMALL_BYTES:
        with suppress(*_NOT_IN_PIECES):
            return json_pieces.document(content, str(path), wanted)
    try:
        document = parsed_json(path, decoded(path, content))
    except InputError:
        # Recognition sees only the first bytes, and the first of several lines may be longer.
        if not is_json_lines(content):
            raise
        return _table_of_lines(path, content, faults)
    return table_of_document(document, str(path), wanted)


def load_files(folder: Path, files: Sequence[Path]) -> pa.Table:
    """Return a record for each file."""
    contents = list(map(read_bytes, files))
    if sum(map(len, contents)) > SMALL_BYTES:
        with suppress(*_NOT_IN_PIECES):
            return table_of(json_pieces.values(contents, str(folder)))
    values = [
        parsed_json(file, decoded(file, content)) for file, content in zip(files, contents, strict=True)
    ]
    return table_of(records_of(values, str(folder)))


def load_lines(path: Path, faults: Faults) -> pa.Table:
    return _table_of_lines(path, read_bytes(path), faults)


def _table_of_lines(path: Path, content: bytes, faults: Faults) -> pa.Table:
    if len(content) > SMALL_BYTES:
        with suppress(*_NOT_IN_PIECES):
            return json_pieces.lines(content, str(path))
    return table_of(records_of(list(_lines(path, content, faults)), str(path)))


def _lines(path: Path, content: bytes, faults: Faults) -> Iterator[Any]:
    """A faulty line gives None, so that the later records keep their numbers."""
    for number, line in enumerate(decoded(path, content).split("\n"), 1):
        if not line.strip():
            continue
        try:
            record, fault = json.loads(line), "it holds something else"
        except (ValueError, RecursionError) as error:
            record, fault = None, getattr(error, "msg", "it is too large or too deep")
        if not isinstance(record, dict | list):
            place, record = f"{path}, line {number}", None
            faults.report((path, "not JSON"), place, f"{place}: each line must be a JSON object ({fault}).")
        yield record
