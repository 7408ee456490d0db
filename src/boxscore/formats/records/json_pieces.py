"""Large JSON, which Arrow parses in pieces on all CPUs.

Python parses a sample, which shows the fields and their types. The pieces are cut by counting brackets, as if
none stood in a string. Where that is wrong, or a field is not as in the sample, a `ValueError` is raised.
"""

import json
from collections.abc import Container, Iterable, Sequence
from itertools import pairwise
from typing import Any

import numpy as np
import pyarrow as pa
from pyarrow import json as arrow_json

from boxscore._util.arrays import Offsets, offsets_of
from boxscore._util.threads import streamed
from boxscore.formats.records.documents import (
    is_by_image,
    table_by_key,
    table_of,
    table_of_document,
    with_list,
)
from boxscore.formats.records.values import records_of
from boxscore.formats.tabular.blocks import MEMORY_POOL
from boxscore.tables.attributes import CELLS_PER_VALUE

# Some releases of Arrow take no JSON value of over a megabyte.
PIECE_BYTES = 1 << 19
SAMPLES, SAMPLE_BYTES = 16, 1 << 13
_PLACEHOLDER = "\0"


def document(content: bytes, name: str, wanted: Container[str]) -> pa.Table:
    """Read a list of records, a mapping by image, or one record whose bulk is a list."""
    brackets, depths = _brackets(content)
    (whole,), parts = (brackets[depths == depth].reshape(-1, 2) for depth in (1, 2))
    if content[whole[0]] == ord("["):
        _require(_without(content, whole) == _PLACEHOLDER)
        return table_of(_list(content, whole, parts, name))
    bulk = parts[np.diff(parts).argmax()]
    if 2 * (bulk[1] - bulk[0]) < len(content):
        return _mapping(content, parts, name, wanted)
    header = _without(content, bulk)
    _require(isinstance(header, dict) and content[bulk[0]] == ord("["))
    (field,) = (key for key, value in header.items() if value == _PLACEHOLDER)
    _require(not is_by_image(header | {field: []}, wanted))
    entries = brackets[(depths == 3) & (brackets > bulk[0]) & (brackets < bulk[1])].reshape(-1, 2)
    rest = table_of_document(header, name, wanted).drop_columns(field)
    return with_list(rest, field, _list(content, bulk, entries, name).combine_chunks())


def values(texts: Sequence[bytes], name: str) -> pa.ChunkedArray:
    """Parse texts that each hold one value."""
    offsets = offsets_of(np.fromiter(map(len, texts), np.int64, len(texts)))
    sample = [texts[index] for index in _sampled(offsets[:-1], offsets[1:])]
    cuts = pairwise([*_piece_starts(offsets[:-1]), len(texts)])
    parsed = _entries((b",".join(texts[first:end]) for first, end in cuts), sample, name)
    _require(len(parsed) == len(texts))
    return parsed


def lines(content: bytes, name: str) -> pa.Table:
    def after(position: int) -> int:
        return content.find(b"\n", position) + 1 or len(content)

    places = np.linspace(0, len(content) - SAMPLE_BYTES, SAMPLES).astype(int).tolist()
    windows = (content[content.rfind(b"\n", 0, place) + 1 : after(place + SAMPLE_BYTES)] for place in places)
    kind = _type_of([line for window in windows for line in window.split(b"\n") if line.strip()], name)
    _require(pa.types.is_struct(kind) and kind.num_fields > 0)
    cuts = dict.fromkeys([0, *map(after, range(PIECE_BYTES, len(content), PIECE_BYTES)), len(content)])
    schema = pa.schema(kind)
    return pa.concat_tables(streamed(lambda span: _parsed(content[slice(*span)], schema), pairwise(cuts)))


def _brackets(content: bytes) -> tuple[Offsets, Offsets]:
    """Return the place of each bracket or brace, and the depth of its pair, which is 1 for the outermost."""
    codes = np.frombuffer(content, np.uint8)

    def find(start: int) -> Offsets:
        folded = codes[start : start + PIECE_BYTES] | 0x20  # This turns brackets into braces.
        return np.flatnonzero((folded == ord("{")) | (folded == ord("}"))) + start

    places = np.concatenate(list(streamed(find, range(0, len(codes), PIECE_BYTES))))
    closes = codes[places] | 0x20 == ord("}")
    return places, np.cumsum(1 - 2 * closes.view(np.int8), dtype=np.int32) + closes


def _without(content: bytes, span: Offsets) -> Any:
    """Parse all but the value between a pair of brackets."""
    _require(content[span[1]] == content[span[0]] + 2)  # They are of one kind.
    return json.loads(content[: span[0]] + json.dumps(_PLACEHOLDER).encode() + content[span[1] + 1 :])


def _list(content: bytes, span: Offsets, entries: Offsets, name: str) -> pa.ChunkedArray:
    """Parse the list between a pair of brackets. `entries` are the pairs directly inside it."""
    _require(len(entries) > 0)
    sample = [content[start : end + 1] for start, end in entries[_sampled(*entries.T)]]
    commas = [content.rindex(b",", 0, start) for start in entries[_piece_starts(entries[:, 0])[1:], 0]]
    cuts = [span[0], *commas, span[1]]
    _require(cuts == sorted(set(cuts)))
    return _entries((content[start + 1 : end] for start, end in pairwise(cuts)), sample, name)


def _mapping(content: bytes, entries: Offsets, name: str, wanted: Container[str]) -> pa.Table:
    starts, ends = entries[:, 0].tolist(), (entries[:, 1] + 1).tolist()
    between = (content[end:start] for end, start in zip([0, *ends], [*starts, len(content)], strict=True))
    keys = json.loads(b"[]".join(between))
    _require(list(keys.values()) == [[]] * len(entries) and is_by_image(keys, wanted))
    texts = [content[start:end] for start, end in zip(starts, ends, strict=True)]
    return table_by_key(list(keys), values(texts, name), name)


def _sampled(starts: Offsets, ends: Offsets) -> list[int]:
    """Return the entries that touch one of a few evenly spread windows, and the last."""
    step = int(ends[-1] - starts[0]) // SAMPLES + 1
    first, last = starts - starts[0], ends - starts[0]
    touches = (first % step < SAMPLE_BYTES) | (first // step < last // step)
    return [*np.flatnonzero(touches[:-1]).tolist(), len(starts) - 1]


def _piece_starts(starts: Offsets) -> list[int]:
    return [0, *(np.flatnonzero(np.diff(starts // PIECE_BYTES)) + 1).tolist()]


def _type_of(sample: Sequence[bytes], name: str) -> pa.DataType:
    return records_of(list(map(json.loads, sample)), name).type


def _entries(pieces: Iterable[bytes], sample: Sequence[bytes], name: str) -> pa.ChunkedArray:
    """Parse runs of values with commas between them."""
    schema = pa.schema({"": pa.list_(_type_of(sample, name))})

    def parse(piece: bytes) -> pa.Array:
        table = _parsed(b'{"":[%b]}\n' % piece, schema)
        _require(len(table) == 1)
        return table.column(0).chunk(0).flatten()

    return pa.chunked_array(list(streamed(parse, pieces)))


def _parsed(text: bytes, schema: pa.Schema) -> pa.Table:
    # Arrow gives every record all fields, which for tiny records would take far more memory than their text.
    if (fields := sum(map(_count_fields, schema.types))) > CELLS_PER_VALUE:
        _require(fields * (text.count(b"{") + text.count(b"null")) < CELLS_PER_VALUE * text.count(b":"))
    table = arrow_json.read_json(
        pa.BufferReader(text if text.endswith(b"\n") else text + b"\n"),
        arrow_json.ReadOptions(use_threads=False, block_size=len(text) + 2),
        arrow_json.ParseOptions(explicit_schema=schema, unexpected_field_behavior="error"),
        MEMORY_POOL,
    )
    if not text.isascii():
        table.validate(full=True)  # Arrow takes the text to be UTF-8 without looking.
    return table


def _count_fields(kind: pa.DataType) -> int:
    return 1 + sum(_count_fields(kind.field(index).type) for index in range(kind.num_fields))


def _require(holds: object) -> None:
    if not holds:
        raise ValueError("this JSON cannot be parsed in pieces")
