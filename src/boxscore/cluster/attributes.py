"""The few rows of a table that settle what type each attribute has, and whether it describes the images."""

from collections.abc import Iterator, Sequence

import numpy as np
import pyarrow as pa

from boxscore._util.arrays import Bools, Rows
from boxscore.formats.helpers.arrow import as_bools, as_floats, is_text
from boxscore.formats.tabular.attributes import attribute_in
from boxscore.formats.tabular.sheet import Sheet
from boxscore.tables.attributes import typed_texts

_TYPES = bool, int, float, str


def rows_that_give_types(sheet: Sheet, names: Sequence[str], has_box: Bools) -> Iterator[Rows]:
    """Yield for each column its first row with each kind of value, with a box and without."""
    for name in names:
        yield np.unique(_kinds(sheet, name) * 2 + has_box, return_index=True)[1]


def _kinds(sheet: Sheet, name: str) -> Rows:
    cells = sheet.cells(name)
    kinds = as_bools(cells.is_valid()).astype(np.int64)
    if is_text(cells) and sheet.is_untyped:
        texts, codes = sheet.texts(name)
        types = (type(typed_texts([text], sheet.decimal_mark)[0]) for text in texts)
        kinds += np.array([*(_TYPES.index(kind) + 1 for kind in types), 0])[codes]
    elif cells.type == pa.uint64():
        kinds += as_floats(cells) >= 2.0**63  # These are kept as text.
    return kinds


def rows_that_vary(sheet: Sheet, names: Sequence[str], keys: Sequence[str]) -> Iterator[Rows]:
    """Yield for each column and key the first row, if any, that differs from the first of the same key."""
    pairs = []
    for key in keys if names else ():
        rows = np.flatnonzero((codes := sheet.texts(key)[1]) >= 0)
        pairs.append((rows, rows[np.unique(codes[rows], return_index=True)[1]][codes[rows]]))
    for name in names:
        column = attribute_in(sheet, name)
        for rows, firsts in pairs:
            own, expected = column[rows], column[firsts]
            yield rows[(own != expected) & ((own == own) | (expected == expected))][:1]
