"""JSON Lines: one object a line, with the fields that a CSV file has as columns."""

import json
import re
from collections.abc import Sequence
from contextlib import suppress
from itertools import chain
from pathlib import Path
from typing import Any

import pyarrow as pa
from pyarrow import json as arrow_json

from boxscore.data.errors import InputError
from boxscore.formats.contents import decoded, opener_of, read_from
from boxscore.formats.tabular.blocks import BLOCK_BYTES, parsed_in_blocks
from boxscore.formats.tabular.sheet import with_origin

HEAD_BYTES = 1 << 17
MOST_FIELDS_PER_OWN = 20


def load(path: Path) -> pa.Table:
    opener = opener_of(path)
    _refuse_ever_new_fields(path, read_from(opener, HEAD_BYTES))
    options = arrow_json.ReadOptions(use_threads=False, block_size=2 * BLOCK_BYTES)
    with suppress(pa.ArrowException):
        table = parsed_in_blocks(
            opener, lambda block, _: arrow_json.read_json(pa.BufferReader(block), options)
        )
        # Arrow turns names that look like dates into dates.
        if not any(pa.types.is_timestamp(kind) for kind in table.schema.types):
            return with_origin(table, str(path), "record")
    return with_origin(_load_mixed(path, read_from(opener)), str(path), "record")


def _refuse_ever_new_fields(path: Path, head: bytes) -> None:
    """Each field becomes a column, so a field named after each record would take the square of the rows."""
    if len(head) < HEAD_BYTES:
        return
    lines = [re.findall(rb'"([^"]*+)"\s*+:', line) for line in head.splitlines()]
    if len(set(chain(*lines))) > MOST_FIELDS_PER_OWN * max(map(len, lines)):
        raise InputError(
            f"{path}: its first lines have over {MOST_FIELDS_PER_OWN} times as many different fields as any "
            "one of them. Remove the fields whose names change from line to line."
        )


def _load_mixed(path: Path, content: bytes) -> pa.Table:
    """Read line by line, as text, what Arrow refuses: fields whose values are of several types."""
    records = []
    for number, line in enumerate(decoded(path, content).split("\n"), 1):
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
