"""JSON and JSON Lines as a table of records.

Python parses a small file. Of a large one it parses only the ends, which show the fields and their types, and
Arrow parses the rest in pieces. The pieces are cut at guessed boundaries of records: a wrong guess, like any
field that the ends did not show, makes Arrow fail, and then Python parses all.
"""

import json
import re
from collections.abc import Container, Iterator
from contextlib import suppress
from itertools import pairwise
from pathlib import Path
from typing import Any

import numpy as np
import pyarrow as pa
from pyarrow import json as arrow_json

from boxscore._util.errors import InputError
from boxscore._util.threads import streamed
from boxscore.formats.helpers.arrow import from_numbers
from boxscore.formats.helpers.contents import decoded, parsed_json, read_bytes
from boxscore.formats.records.documents import records_of
from boxscore.formats.records.values import column_of, table_of_records
from boxscore.formats.tabular.blocks import MEMORY_POOL

END_BYTES = 1 << 16
# Some releases of Arrow take no JSON value of over a megabyte.
PIECE_BYTES = 1 << 19
_BOUNDARY = re.compile(rb"[}\]]\s*(,)\s*[{\[]")


def load_document(path: Path, wanted: Container[str]) -> pa.Table:
    """`wanted` are the names of fields that the user has given a role."""
    content = read_bytes(path)
    if len(content) > 4 * END_BYTES:
        with suppress(ValueError, RecursionError, pa.ArrowException):
            return _document_in_pieces(content, str(path))
    return table_of_records(records_of(parsed_json(path, decoded(path, content)), wanted), str(path))


def load_lines(path: Path) -> pa.Table:
    content = read_bytes(path)
    if len(content) > 4 * END_BYTES:
        with suppress(ValueError, pa.ArrowException):
            return _lines_in_pieces(content, path)
    return table_of_records(list(_lines(path, content)), str(path))


def _lines(path: Path, content: bytes) -> Iterator[Any]:
    for number, line in enumerate(decoded(path, content).split("\n"), 1):
        if not line.strip():
            continue
        try:
            record, fault = json.loads(line), "it holds something else"
        except (ValueError, RecursionError) as error:
            record, fault = None, getattr(error, "msg", "it is too large or too deep")
        if not isinstance(record, dict | list):
            raise InputError(f"{path}, line {number}: each line must be a JSON object ({fault}).")
        yield record


def _lines_in_pieces(content: bytes, path: Path) -> pa.Table:
    def after(position: int) -> int:
        return content.find(b"\n", position) + 1 or len(content)

    ends = content[: after(END_BYTES)] + content[after(len(content) - END_BYTES) :]
    schema = table_of_records(list(_lines(path, ends)), str(path)).schema
    cuts = dict.fromkeys([0, *map(after, range(PIECE_BYTES, len(content), PIECE_BYTES)), len(content)])
    return pa.concat_tables(streamed(lambda span: _parsed(content[slice(*span)], schema), pairwise(cuts)))


def _document_in_pieces(content: bytes, name: str) -> pa.Table:
    """Read a list of records, or an object whose bulk is one such list."""
    first, *_, last = cuts = list(_cuts(content))
    is_list = content.lstrip(b"\xef\xbb\xbf \t\r\n")[:1] == b"["
    head = json.loads(content[:first] + (b"]" if is_list else b"]}"))
    tail = json.loads((b"[" if is_list else b'{"": [') + content[last + 1 :])
    field = "" if is_list else next(reversed(head))
    first_records, last_records = (head, tail) if is_list else (head[field], tail.pop(""))
    schema = pa.schema({"": pa.list_(column_of([*first_records, *last_records]).type)})

    def parse(records: bytes) -> pa.Array:
        return _parsed(b'{"":[' + records + b"]}", schema).column(0).chunk(0).flatten()

    opening, closing = (json.dumps(records)[1:-1].encode() for records in (first_records, last_records))
    middle = streamed(lambda span: parse(content[span[0] + 1 : span[1]]), pairwise(cuts))
    records = pa.chunked_array([parse(opening), *middle, parse(closing)])
    if is_list and pa.types.is_struct(records.type):
        return pa.Table.from_arrays(records.flatten(), [each.name for each in records.type])
    if is_list:
        return pa.Table.from_arrays([records], ["objects"])
    whole = pa.ListArray.from_arrays(
        from_numbers(np.array([0, len(records)], np.int32)), records.combine_chunks()
    )
    header = {key: value for key, value in (head | tail).items() if key != field}
    return table_of_records([header], name).append_column(field, whole)


def _cuts(content: bytes) -> Iterator[int]:
    """Yield commas between the entries of an outermost list, judging by the brackets before them."""
    depth = counted = 0
    for start in *range(END_BYTES, len(content) - END_BYTES, PIECE_BYTES), len(content) - END_BYTES:
        for boundary in _BOUNDARY.finditer(content, max(start, counted)):
            comma = boundary.start(1)
            depth += content.count(b"[", counted, comma) - content.count(b"]", counted, comma)
            counted = comma
            if depth == 1:
                yield comma
                break


def _parsed(text: bytes, schema: pa.Schema) -> pa.Table:
    table = arrow_json.read_json(
        pa.BufferReader(text + b"\n"),
        arrow_json.ReadOptions(use_threads=False, block_size=len(text) + 2),
        arrow_json.ParseOptions(explicit_schema=schema, unexpected_field_behavior="error"),
        MEMORY_POOL,
    )
    if not text.isascii():
        table.validate(full=True)  # Arrow takes the text to be UTF-8 without looking.
    return table
