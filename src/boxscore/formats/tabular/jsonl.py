"""JSON Lines: one object a line, with the fields that a CSV file has as columns."""

import json
import re
from collections import defaultdict
from collections.abc import Collection, Iterator, Sequence
from contextlib import suppress
from itertools import chain
from pathlib import Path
from typing import Any

import pyarrow as pa
from pyarrow import json as arrow_json

from boxscore._util.errors import InputError
from boxscore.formats.helpers.arrow import check_text
from boxscore.formats.helpers.contents import Opener, decoded, opener_of, read_from
from boxscore.formats.tabular.blocks import BLOCK_BYTES, MEMORY_POOL, parse_in_blocks
from boxscore.formats.tabular.sheet import with_origin

HEAD_BYTES = 1 << 17
# The different field names in the head of a file, over those in its fullest line.
MAX_FIELD_RATIO = 20


def load(path: Path) -> pa.Table:
    opener = opener_of(path)
    map_fields = _map_fields(path, read_from(opener, HEAD_BYTES))
    table = None if map_fields else _read_with_arrow(opener)
    if table is None:
        table = _read_as_text(path, read_from(opener), map_fields)
    check_text(path, table)
    return with_origin(table, str(path), "record")


def _read_with_arrow(opener: Opener) -> pa.Table | None:
    """Return None for a file that Arrow refuses or would misread."""
    options = arrow_json.ReadOptions(use_threads=False, block_size=2 * BLOCK_BYTES)
    with suppress(pa.ArrowException):
        table = parse_in_blocks(
            opener,
            lambda block, _: arrow_json.read_json(pa.BufferReader(block), options, memory_pool=MEMORY_POOL),
        )
        # Arrow turns names that look like dates into dates.
        if not any(pa.types.is_timestamp(kind) for kind in table.schema.types):
            return table
    return None


def _map_fields(path: Path, head: bytes) -> set[str]:
    """Return the fields that hold maps whose keys change from line to line, such as scores by class.

    They must be skipped: Arrow would make a column of each key, in memory that grows as the rows squared.
    """
    lines = head.splitlines()[:-1] if len(head) == HEAD_BYTES else []
    if not _names_keep_changing([re.findall(rb'"([^"]*+)"\s*+:', line) for line in lines]):
        return set()
    records = list(_records(path, b"\n".join(lines)))
    if _names_keep_changing(records):
        raise InputError(
            f"{path}: its first lines have over {MAX_FIELD_RATIO} times as many different fields as any "
            "one of them. Remove the fields whose names change from line to line."
        )
    inner_names = defaultdict(list)
    for name, value in chain(*map(dict.items, records)):
        inner_names[name].append(_flat_texts({name: value}))
    return {name for name, inner in inner_names.items() if _names_keep_changing(inner)}


def _names_keep_changing(names: Sequence[Collection[object]]) -> bool:
    return len(set(chain(*names))) > MAX_FIELD_RATIO * max(map(len, names), default=0)


def _read_as_text(path: Path, content: bytes, skipped: set[str]) -> pa.Table:
    """Read as text what Arrow cannot take, such as fields whose values are of several types."""
    records = [
        _flat_texts({name: value for name, value in record.items() if name not in skipped})
        for record in _records(path, content)
    ]
    return pa.Table.from_struct_array(pa.array(records, pa.struct(_text_fields(records))))


def _records(path: Path, content: bytes) -> Iterator[dict[str, Any]]:
    for number, line in enumerate(decoded(path, content).split("\n"), 1):
        if not line.strip():
            continue
        try:
            record, fault = json.loads(line), "it holds something else"
        except (ValueError, RecursionError) as error:
            record, fault = None, getattr(error, "msg", "it is too large or too deep")
        if not isinstance(record, dict):
            raise InputError(f"{path}, line {number}: each line must be a JSON object ({fault}).")
        yield record


def _flat_texts(record: dict[str, Any]) -> dict[str, str]:
    """Flatten nested objects into names such as `box.left`."""
    texts, waiting = {}, list(record.items())
    for name, value in waiting:
        if isinstance(value, dict):
            waiting.extend((f"{name}.{inner}", held) for inner, held in value.items())
        elif value is not None:
            texts[name] = str(value)
    return texts


def _text_fields(records: Sequence[dict[str, str]]) -> dict[str, pa.DataType]:
    return dict.fromkeys((name for record in records for name in record), pa.string())
