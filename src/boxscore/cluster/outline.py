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
from boxscore.cluster.attributes import rows_that_give_types, rows_that_vary
from boxscore.cluster.storage import Excerpt, Storage, without_views
from boxscore.formats.helpers.arrow import as_bools
from boxscore.formats.tabular.attributes import other_columns
from boxscore.formats.tabular.box_columns import coordinates, find_box_columns
from boxscore.formats.tabular.catalogues import SPLITTING_COLUMNS, class_column, image_column
from boxscore.formats.tabular.objects import score_column
from boxscore.formats.tabular.sheet import Sheet
from boxscore.tables.schema import CLASSES, IMAGE_SIZES, IMAGES, SPLITS, plain_name

# The columns that the reader expects to be alike in all rows of one image.
_IMAGE_DETAILS = (*IMAGES, *SPLITS, *chain(*IMAGE_SIZES, *SPLITTING_COLUMNS))


def outline_piece(storage: Storage, piece: range, attributes: bool) -> Excerpt:
    return _outline(storage.load(piece), storage, attributes)


def join_outlines(first: Excerpt, second: Excerpt, storage: Storage, attributes: bool) -> Excerpt:
    table = pa.concat_tables([first.table, second.table])
    return _outline(Excerpt(table, np.concatenate([first.positions, second.positions])), storage, attributes)


def _outline(excerpt: Excerpt, storage: Storage, attributes: bool) -> Excerpt:
    sheet = Sheet(storage.located(excerpt))
    scores, boxes = sheet.numbers(score_column(sheet)), find_box_columns(sheet)
    values = coordinates(sheet, boxes)
    has_box = ~np.isnan(values[:, 0])  # A box that lacks only some numbers is refused later.
    kept = np.zeros(len(sheet), np.bool_)
    keys = image_column(sheet), class_column(sheet)
    for key, spellings in zip(keys, (_IMAGE_DETAILS, CLASSES), strict=True):
        others = set(sheet.table.column_names) - {key, *boxes.names}
        details = [column for column in others if plain_name(column) in spellings]
        for rows in _telling_rows(sheet, key, details, has_box):
            kept[rows] = True
    if attributes:
        sheet.used.update([*keys, *boxes.names, score_column(sheet)])
        names = other_columns(sheet)
        for rows in chain(rows_that_give_types(sheet, names, has_box), rows_that_vary(sheet, names, keys)):
            kept[rows] = True
    with np.errstate(invalid="ignore"):
        # Whether a `bbox` holds corners shows in how far its first two numbers pass its last two.
        excess = values[:, :2] - values[:, 2:4]
        for numbers in values, excess, np.abs(values - np.trunc(values)), scores[:, None], -scores[:, None]:
            kept[_row_of_highest(numbers)] = True
    return Excerpt(
        without_views(sheet.table).filter(pa.array(kept)).combine_chunks(), excerpt.positions[kept]
    )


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
