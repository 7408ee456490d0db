"""Cells of text that hold several values: JSON, the text of a Python dict, or words."""

import ast
import json
import re
from typing import Any

import numpy as np
import pyarrow as pa
import pyarrow.compute as pc

from boxscore._util.arrays import Bools, offsets_of
from boxscore._util.errors import InputError
from boxscore.formats.helpers.arrow import as_floats, from_numbers, is_text
from boxscore.formats.records.nesting import lengths_of
from boxscore.formats.records.values import column_of
from boxscore.formats.tabular.sheet import Sheet

_NESTED = re.compile(r"\s*(?:\{\s*[\"']|\[\s*[\[{(])")


def _first_texts(cells: pa.ChunkedArray) -> list[str]:
    return cells.slice(0, 1000).drop_null().to_pylist() if is_text(cells) else []


def with_texts_parsed(table: pa.Table, origin: Sheet) -> pa.Table:
    """Parse the columns that hold nested values, and with them any that hold lists."""
    samples = list(map(_first_texts, table.columns))
    if not any(_NESTED.match(text) for sample in samples for text in sample):
        return table
    for position, (name, sample) in enumerate(zip(table.column_names, samples, strict=True)):
        if sample and all(text.lstrip()[:1] in "[{" for text in sample):
            values = [
                _parsed(text, origin, name, row)
                for row, text in enumerate(table.column(position).to_pylist())
            ]
            table = table.set_column(position, name, column_of(values))
    return table


def _parsed(text: str | None, origin: Sheet, column: str, row: int) -> Any:
    if not text:
        return None
    try:  # This takes a tenth of the time of `literal_eval`.
        return json.loads(text if '"' in text else text.replace("'", '"'))
    except (ValueError, RecursionError):
        try:
            return ast.literal_eval(text.strip())
        except (ValueError, SyntaxError, TypeError, RecursionError, MemoryError):
            raise InputError(
                f"{origin.where(row)}: {column} is {text!r:.60}, "
                f"which is neither JSON nor a plain Python value. Mend it."
            ) from None


def words_of(cells: pa.ChunkedArray) -> pa.ChunkedArray:
    texts = pc.utf8_trim_whitespace(cells.cast(pa.large_string()))
    return pc.ascii_split_whitespace(
        texts.take(from_numbers(np.arange(len(texts)), ~(as_floats(pc.binary_length(texts)) > 0)))
    )


def in_groups(words: pa.ChunkedArray, size: int) -> pa.Array:
    """Return for each row a list of groups of so many words."""
    groups = pa.FixedSizeListArray.from_arrays(pc.list_flatten(words).combine_chunks(), size)
    return pa.LargeListArray.from_arrays(from_numbers(offsets_of(lengths_of(words) // size)), groups)


def misfits(words: pa.ChunkedArray, size: int, score_position: int) -> Bools:
    """Flag the rows that are not groups of so many words, each with a score from 0 to 1 in that place."""
    lengths = lengths_of(words)
    uneven: Bools = lengths % size != 0
    if uneven.any():
        return uneven
    scores = pc.list_flatten(words).take(from_numbers(np.arange(score_position, lengths.sum(), size)))
    is_score = as_floats(pc.match_substring_regex(scores, r"^(0?\.\d*|[01]|1\.0*|\d(\.\d*)?[eE]-\d+)$")) > 0
    return np.bincount(np.repeat(np.arange(len(words)), lengths // size), ~is_score, len(words)) > 0
