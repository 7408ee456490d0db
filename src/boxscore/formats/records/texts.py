"""Cells of text that hold nested values, as a frame writes its dicts and lists to CSV."""

import ast
import json
import re
from contextlib import suppress
from typing import Any

import pyarrow as pa

from boxscore._util.errors import InputError
from boxscore.formats.helpers.arrow import first_texts
from boxscore.formats.records.values import column_of
from boxscore.formats.tabular.sheet import origin_of

_NESTED = re.compile(r"\s*(?:\{\s*[\"']|\[\s*[\[\]{(\"'])")


def with_texts_parsed(table: pa.Table) -> pa.Table:
    """Parse the columns of dicts and lists. A lone one of numbers is left to `Sheet`, which is quicker."""
    samples = {position: first_texts(cells, 1000) for position, cells in enumerate(table.columns)}
    samples = {position: sample for position, sample in samples.items() if _are_values(sample)}
    if len(samples) < 2 and not any(_NESTED.match(text) for sample in samples.values() for text in sample):
        return table
    origin, names, columns = origin_of(table), table.column_names, table.columns
    for position in samples:
        texts = columns[position].to_pylist()
        values = [_parsed(text) if text else None for text in texts]
        for row, (text, value) in enumerate(zip(texts, values, strict=True)):
            if text and value is None:
                raise InputError(
                    f"{origin.where(row)}: {names[position]} is {text!r:.60}, but the other records have "
                    "a list or a dict there. Mend it."
                )
        columns[position] = column_of(values, origin.name)
    return pa.Table.from_arrays(columns, names, metadata=table.schema.metadata)


def _are_values(sample: list[str]) -> bool:
    bracketed = [text for text in sample if text.lstrip().startswith(("[", "{"))]
    return 2 * len(bracketed) > len(sample) and any(_parsed(text) is not None for text in bracketed[:3])


def _parsed(text: str) -> Any:
    """Return the list or the dict that JSON or Python spells so, and else None."""
    value = None
    try:  # This takes a tenth of the time of `literal_eval`.
        value = json.loads(text if '"' in text else text.replace("'", '"'))
    except (ValueError, RecursionError):
        with suppress(ValueError, SyntaxError, TypeError, RecursionError, MemoryError):
            value = ast.literal_eval(text.strip())
    return value if isinstance(value, list | tuple | dict) else None
