"""Kaggle's `PredictionString`: one cell of text holds all the objects of an image, as so many words each."""

from collections.abc import Sequence

import numpy as np
import pyarrow as pa
import pyarrow.compute as pc

from boxscore._util.arrays import Bools, offsets_of
from boxscore._util.errors import InputError
from boxscore._util.messages import either
from boxscore.formats.helpers.arrow import as_floats, from_numbers
from boxscore.formats.options import ReadOptions
from boxscore.formats.records.columns import Columns
from boxscore.formats.records.layouts import LAYOUTS, Layout
from boxscore.formats.records.nesting import lengths_of
from boxscore.formats.tabular.sheet import Sheet
from boxscore.tables.schema import plain_name

HEADING = rb"(?i)prediction.?string"
_SCORE = r"^(0?\.\d*|[01]|1\.0*|\d(\.\d*)?[eE]-\d+)$"


def column_in(table: pa.Table) -> str | None:
    names = [name for name in table.column_names if plain_name(name) == "predictionstring"]
    return names[0] if len(names) == 1 else None


def layout_of(table: pa.Table, column: str, options: ReadOptions) -> Layout:
    """Tell the order of an object's words by their number, and by where a score from 0 to 1 stands."""
    layouts = [layout for layout in LAYOUTS if layout.is_packed and layout.side in (None, options.side)]
    sheet = Sheet(table.select([column]))
    words = _words(sheet, column)
    if Columns.of(options).in_order or words.null_count == len(words):
        return layouts[0]
    misfits = [_misfits(words, Columns.parse(layout.columns).in_order) for layout in layouts]
    fitting = [layout for layout, faulty in zip(layouts, misfits, strict=True) if not faulty.any()]
    if len(fitting) == 1:
        return fitting[0]
    row = int(min(misfits, key=np.count_nonzero).argmax())
    orders = [layout.columns for layout in fitting or layouts]
    raise InputError(
        f"{sheet.name}: {column} fits several layouts."
        if fitting
        else f"{sheet.where(row)}: {column} fits no known layout.",
        *either(options.option("columns"), orders, "Give the order of an object's words, as in"),
    )


def unpacked(table: pa.Table, size: int) -> pa.Table:
    """Turn each cell into a list of objects, each a list of `size` words."""
    if (column := column_in(table)) is None:
        raise Sheet(table).lacking("objects", "Call it PredictionString, or check the format.")
    sheet = Sheet(table.select([column]))
    words = _words(sheet, column)
    sheet.refuse(lengths_of(words) % size != 0, column, f"It must hold {size} words for each object.")
    objects = pa.FixedSizeListArray.from_arrays(pc.list_flatten(words).combine_chunks(), size)
    lists = pa.LargeListArray.from_arrays(from_numbers(offsets_of(lengths_of(words) // size)), objects)
    return table.set_column(table.column_names.index(column), column, lists)


def _words(sheet: Sheet, column: str) -> pa.ChunkedArray:
    if sheet.names != [column] or pa.types.is_nested(sheet.table[column].type):
        raise InputError(f"{sheet.name}: {column} must be text, with spaces between the numbers.")
    texts = pc.utf8_trim_whitespace(sheet.cells(column).cast(pa.large_string()))
    is_empty = ~(as_floats(pc.binary_length(texts)) > 0)
    return pc.ascii_split_whitespace(texts.take(from_numbers(np.arange(len(texts)), is_empty)))


def _misfits(words: pa.ChunkedArray, roles: Sequence[str]) -> Bools:
    lengths, size = lengths_of(words), len(roles)
    uneven: Bools = lengths % size != 0
    if uneven.any() or "score" not in roles:
        return uneven
    scores = pc.list_flatten(words).take(from_numbers(np.arange(roles.index("score"), lengths.sum(), size)))
    is_score = as_floats(pc.match_substring_regex(scores, _SCORE)) > 0
    return np.bincount(np.repeat(np.arange(len(words)), lengths // size), ~is_score, len(words)) > 0
