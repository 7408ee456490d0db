"""Finding the columns that hold a table's boxes, and the layout that their names stand for."""

from collections.abc import Callable
from itertools import product, takewhile
from typing import NamedTuple

import numpy as np

from boxscore._util.arrays import Floats
from boxscore._util.errors import InputError
from boxscore._util.messages import either
from boxscore.formats.options import ReadOptions
from boxscore.formats.tabular.sheet import Sheet
from boxscore.tables.schema import BOX_LISTS, BOX_PREFIXES, BOX_SPELLINGS, plain_name
from boxscore.tables.shapes import BOX_LAYOUTS, are_surely_corners

# A detector's fractions may overshoot the image a little.
LARGEST_FRACTION = 2


class BoxColumns(NamedTuple):
    names: list[str]
    """Four columns of numbers, eight for oriented boxes, or one column of lists."""
    layout: str
    named: bool = True
    """Whether the names settle the layout, as `xmax` does and `x` or `bbox` does not."""


def find_box_columns(sheet: Sheet) -> BoxColumns:
    if (columns := box_columns_by(sheet.find)) is None:
        raise sheet.lacking("boxes", "Call them xmin, ymin, xmax, ymax, or left, top, width, height.")
    return columns


def box_columns_by(find: Callable[..., str | None]) -> BoxColumns | None:
    """`find` returns the first column that has one of some plain names."""
    for prefix, (spelling, layout) in product(BOX_PREFIXES, BOX_SPELLINGS):
        columns = list(takewhile(bool, (find(prefix + name) or "" for name in spelling)))
        if len(columns) == len(spelling):
            return BoxColumns(columns, layout, named=spelling[0] != "x")
    if column := find(*BOX_LAYOUTS):
        return BoxColumns([column], plain_name(column), named=plain_name(column)[:4] != "xywh")
    if column := find(*BOX_LISTS):
        return BoxColumns([column], "xywh", named=False)
    return None


def coordinates(sheet: Sheet, columns: BoxColumns) -> Floats:
    """Return the numbers of each row, with NaN for empty cells."""
    if len(columns.names) == 1:
        return sheet.number_lists(columns.names[0], 4)
    values = np.empty((len(sheet), len(columns.names)))
    for position, column in enumerate(columns.names):
        values[:, position] = sheet.numbers(column)
    return values


def _holds_pixels(values: Floats) -> bool:
    return bool((np.isfinite(values) & (values > LARGEST_FRACTION)).any())


def choose_layout(sheet: Sheet, columns: BoxColumns, values: Floats, options: ReadOptions) -> str:
    """Return the layout that the names stand for, normalised if the numbers can only be fractions."""
    if options.boxes:
        return options.boxes
    if not values.size or _holds_pixels(values[:100]) or _holds_pixels(values):
        is_open = len(columns.names) == 1 and plain_name(columns.names[0]) not in BOX_LAYOUTS
        return "xyxy" if is_open and are_surely_corners(values) else columns.layout
    if options.format != "openimages" and (values == values.round()).all():
        return columns.layout
    if not columns.named:
        raise InputError(
            f"{sheet.name}: the boxes in {', '.join(columns.names)} are normalised, and may start at the "
            "centre (as in YOLO) or at the top left corner.",
            *either(options.option("boxes"), ["cxcywhn", "xywhn"]),
        )
    return columns.layout.removesuffix("n") + "n"
