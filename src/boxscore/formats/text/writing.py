"""What the writers of one text file an image have in common."""

from collections.abc import Sequence
from pathlib import Path

from boxscore.data.arrays import Floats
from boxscore.data.tables import Table
from boxscore.formats.folders import output_paths
from boxscore.formats.writing import rows_by_image


def write_rows(
    folder: Path, table: Table, classes: Sequence[str], numbers: Floats, endings: Sequence[str] | None = None
) -> None:
    """Write each row as its class, its numbers and its ending. An image without rows gets an empty file."""
    by_image = rows_by_image(table)
    for index, path in enumerate(output_paths(folder, table.images, ".txt")):
        rows = by_image.row(index)
        lines = (
            f"{classes[label]} {_spelled(values)}{endings[row] if endings else ''}\n"
            for row, label, values in zip(
                rows, table.label[rows].tolist(), numbers[rows].tolist(), strict=True
            )
        )
        path.write_text("".join(lines), encoding="utf-8", newline="")


def _spelled(values: list[float]) -> str:
    return " ".join([repr(value).removesuffix(".0") for value in values])
