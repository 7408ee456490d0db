"""What all writers have in common."""

from collections.abc import Collection

from boxscore._util.errors import InputError
from boxscore._util.messages import Remedy
from boxscore.tables.objects import Table, Truth
from boxscore.tables.scaling import in_pixels
from boxscore.tables.shapes import Boxes

_OPTIONAL_COLUMNS = {
    "masks": "masks",
    "keypoints": "keypoints",
    "quads": "oriented boxes",
    "area": "stated areas",
    "crowd": "crowd flags",
    "difficult": "difficult flags",
    "ignore": "ignore flags",
}


def boxes_of(table: Table) -> Boxes:
    if table.boxes is None:
        raise InputError(
            f"{table.source.name} has no boxes.",
            Remedy("iou_type", "segm", "Its masks need {}, and only COCO holds them."),
        )
    return table.boxes


def pixel_boxes(table: Table) -> Boxes:
    return boxes_of(in_pixels(table))


def losses(table: Table, format_name: str, kept: Collection[str]) -> list[str]:
    """Say what a table holds that the format does not."""
    columns = table.columns()
    lost = [
        description
        for name, description in _OPTIONAL_COLUMNS.items()
        if name in columns and name not in kept and (name == "masks" or (columns[name] > 0).any())
    ]
    if (table.images.known_sizes() > 0).any() and "sizes" not in kept:
        lost.append("image sizes")
    if isinstance(table, Truth) and table.image_labels is not None and "image_labels" not in kept:
        lost.append("image-level labels")
    return [f"The {format_name} format does not hold {', '.join(lost)}."] if lost else []
