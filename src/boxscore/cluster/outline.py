"""A table's outline: the few rows from which the reader learns what it would learn from all.

That is the images and classes, their names and sizes, and whether boxes are fractions. The outline
of two outlines is the outline of both tables, and it grows with the images, not the detections.
"""

from collections.abc import Iterator
from itertools import chain

import numpy as np
import pyarrow as pa
import pyarrow.compute as pc

from boxscore._util.arrays import Bools, Floats, Rows
from boxscore.cluster.storage import Excerpt, Storage
from boxscore.formats.helpers.arrow import as_bools
from boxscore.formats.tabular.box_columns import coordinates, find_box_columns
from boxscore.formats.tabular.catalogues import SPLITTING_COLUMNS, class_column, image_column
from boxscore.formats.tabular.objects import score_column
from boxscore.formats.tabular.sheet import Sheet
from boxscore.tables.schema import CLASSES, IMAGE_SIZES, IMAGES, SPLITS, plain_name

# The columns that the reader expects to be alike in all rows of one image.
_IMAGE_DETAILS = (*IMAGES, *SPLITS, *chain(*IMAGE_SIZES, *SPLITTING_COLUMNS))


def outline_piece(storage: Storage, piece: range) -> Excerpt:
    return _outline(storage.load(piece), storage)


def join_outlines(first: Excerpt, second: Excerpt, storage: Storage) -> Excerpt:
    table = pa.concat_tables([first.table, second.table])
    return _outline(Excerpt(table, np.concatenate([first.positions, second.positions])), storage)


def _outline(excerpt: Excerpt, storage: Storage) -> Excerpt:
    sheet = Sheet(storage.located(excerpt))
    scores, boxes = sheet.numbers(score_column(sheet)), find_box_columns(sheet)
    values = coordinates(sheet, boxes)
    has_box = ~np.isnan(values[:, 0])  # A box that lacks only some numbers is refused later.
    kept = np.zeros(len(sheet), np.bool_)
    for key, spellings in (image_column(sheet), _IMAGE_DETAILS), (class_column(sheet), CLASSES):
        others = set(sheet.table.column_names) - {key, *boxes.names}
        details = [column for column in others if plain_name(column) in spellings]
        for rows in _telling_rows(sheet, key, details, has_box):
            kept[rows] = True
    with np.errstate(invalid="ignore"):
        # Whether a `bbox` holds corners shows in how far its first two numbers pass its last two.
        excess = values[:, :2] - values[:, 2:4]
        for numbers in values, excess, np.abs(values - np.trunc(values)), scores[:, None], -scores[:, None]:
            kept[_row_of_highest(numbers)] = True
    return Excerpt(_filtered(sheet.table, kept), excerpt.positions[kept])


def _telling_rows(sheet: Sheet, key: str, details: list[str], has_box: Bools) -> Iterator[Rows]:
    """Yield each key's first row with a box and without, and its first to state or contradict each detail."""
    keys = _codes(sheet, key)
    yield _firsts(keys, has_box)
    yield _firsts(keys, ~has_box)
    for column in details:
        codes, stated = _codes(sheet, column), as_bools(sheet.cells(column).is_valid())
        yield (firsts := _firsts(keys, stated))
        expected = np.zeros(len(keys), np.int32)
        expected[keys[firsts]] = codes[firsts]
        yield _firsts(keys, stated & (codes != expected[keys]))


def _codes(sheet: Sheet, column: str) -> Rows:
    """Number a column's distinct values from 0, the empty cell among them."""
    cells = sheet.cells(column)
    if pa.types.is_nested(cells.type):
        sheet.texts(column)  # This refuses it.
    if cells.null_count == len(cells):
        return np.zeros(len(cells), np.int32)
    codes: Rows = pc.dictionary_encode(cells.combine_chunks(), null_encoding="encode").indices.to_numpy()
    return codes


def _firsts(keys: Rows, among: Bools) -> Rows:
    rows = np.flatnonzero(among)
    firsts = np.full(keys.max(initial=-1) + 1, len(keys))
    np.minimum.at(firsts, keys[rows], rows)
    return firsts[firsts < len(keys)]


def _row_of_highest(values: Floats) -> list[int]:
    return [int(np.fmax(values, -np.inf).argmax()) // values.shape[1]] if values.size else []


def _filtered(table: pa.Table, kept: Bools) -> pa.Table:
    # Arrow cannot filter views, in which Polars stores text.
    plain = {pa.string_view(): pa.large_string(), pa.binary_view(): pa.large_binary()}
    columns = [field.with_type(plain.get(field.type, field.type)) for field in table.schema]
    return table.cast(pa.schema(columns, table.schema.metadata)).filter(pa.array(kept)).combine_chunks()
