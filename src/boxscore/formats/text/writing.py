"""What the writers of one text file an image have in common."""

from collections.abc import Collection, Sequence
from pathlib import Path

import numpy as np

from boxscore.data.arrays import Floats, offsets_of
from boxscore.data.errors import InputError
from boxscore.data.shapes import Boxes
from boxscore.data.tables import Table
from boxscore.formats.folders import output_paths

_OPTIONAL_COLUMNS = {
    "masks": "masks",
    "keypoints": "keypoints",
    "quads": "oriented boxes",
    "area": "stated areas",
    "crowd": "crowd flags",
    "difficult": "difficult flags",
    "ignore": "ignore flags",
}


def write_rows(
    folder: Path, table: Table, classes: Sequence[str], numbers: Floats, endings: Sequence[str] | None = None
) -> None:
    """Write each row as its class, its numbers and its ending. An image without rows gets an empty file."""
    order = np.argsort(table.image, kind="stable")
    starts = offsets_of(np.bincount(table.image, minlength=len(table.images)))
    for index, path in enumerate(output_paths(folder, table.images, ".txt")):
        rows = order[starts[index] : starts[index + 1]]
        lines = (
            f"{classes[label]} {_spelled(values)}{endings[row] if endings else ''}\n"
            for row, label, values in zip(
                rows, table.label[rows].tolist(), numbers[rows].tolist(), strict=True
            )
        )
        path.write_text("".join(lines), encoding="utf-8", newline="")


def _spelled(values: list[float]) -> str:
    return " ".join([repr(value).removesuffix(".0") for value in values])


def boxes_of(table: Table) -> Boxes:
    if table.boxes is None:
        raise InputError(f"{table.source.name} has no boxes to write.")
    return table.boxes


def image_sizes(table: Table) -> Floats:
    """Return the width and height of each row's image, all of which must be known."""
    sizes = table.images.sizes
    sizes = np.full((len(table), 2), np.nan) if sizes is None else sizes[table.image]
    if (unknown := ~(sizes > 0).all(axis=1)).any():
        raise InputError(
            f"{table.source.name}: scaling between pixels and fractions needs the size of the image "
            f"{table.images.name(table.image[unknown.argmax()])!r}. Give the pictures with --images."
        )
    return sizes


def losses(table: Table, format_name: str, kept: Collection[str]) -> list[str]:
    """Say what a table holds that the format does not."""
    columns = table.columns()
    lost = [
        description
        for name, description in _OPTIONAL_COLUMNS.items()
        if name in columns and name not in kept and (name == "masks" or (columns[name] > 0).any())
    ]
    if table.images.sizes is not None:
        lost.append("image sizes")
    return [f"The {format_name} format does not hold {', '.join(lost)}."] if lost else []
