"""The limit on what a flat table repeats of an image or a class in each of its rows."""

import numpy as np

from boxscore._util.arrays import Floats, Indices
from boxscore._util.errors import InputError
from boxscore.tables.attributes import Attribute
from boxscore.tables.catalogues import Classes, Images
from boxscore.tables.objects import Table

FREE_BYTES, BYTES_A_ROW = 128 << 20, 4096
_CELL_BYTES = 8


def check_repeats(table: Table, image: Indices, label: Indices) -> None:
    """Refuse to spell out these of a table's images and classes, a row each, if that would take too much."""
    sizes = _repeated(table, table.images, image, "image") | _repeated(table, table.classes, label, "class")
    if sum(sizes.values()) > max(FREE_BYTES, BYTES_A_ROW * len(image)):
        raise InputError(
            f"{table.source.name}: repeated in each row, the names and attributes of its images and classes "
            f"would take more than {BYTES_A_ROW:,} bytes a row. Remove or shorten some. The largest is "
            f"{max(sizes, key=sizes.__getitem__)}."
        )


def _repeated(table: Table, catalogue: Images | Classes, positions: Indices, noun: str) -> dict[str, float]:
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
    return _CELL_BYTES + np.array([len(each) if type(each) is str else 0 for each in column.tolist()], float)
