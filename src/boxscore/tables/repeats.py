"""The limit on what a flat table repeats of an image or a class in each of its rows."""

import numpy as np

from boxscore._util.arrays import Floats, Rows
from boxscore._util.errors import InputError
from boxscore.tables.attributes import Attribute
from boxscore.tables.catalogues import Classes, Images
from boxscore.tables.objects import Table

FREE_BYTES, BYTES_A_ROW = 128 << 20, 4096
_CELL_BYTES = 8


def check_repeats(table: Table, image: Rows, label: Rows) -> None:
    """Refuse to spell out these of a table's images and classes, a row each, if that would take too much."""
    sizes = _repeated(table, table.images, image, "image") | _repeated(table, table.classes, label, "class")
    if sum(sizes.values()) > max(FREE_BYTES, BYTES_A_ROW * len(image)):
        raise InputError(
            f"{table.source.name}: a table would repeat more than {BYTES_A_ROW:,} bytes of images and "
            f"classes in each row. That is {len(sizes):,} columns, of which the largest is "
            f"{max(sizes, key=sizes.__getitem__)}. Remove or shorten some."
        )


def _repeated(table: Table, catalogue: Images | Classes, positions: Rows, noun: str) -> dict[str, float]:
    """Return the size of each column. One that the rows have themselves is no repeat."""
    columns = {f"the {noun} name": np.array(catalogue.all_names(), object)}
    for name, column in catalogue.attributes.items():
        if name not in table.attributes:
            columns[f"the {noun} attribute `{name:.60}`"] = column
    counts = np.bincount(positions, minlength=len(catalogue))
    return {name: float((_sizes(column) * counts).sum()) for name, column in columns.items()}


def _sizes(column: Attribute) -> Floats | int:
    if column.dtype != object:
        return _CELL_BYTES
    lengths = [len(value) if isinstance(value, str) else 0 for value in column.tolist()]
    return np.array(lengths, np.float64) + _CELL_BYTES
