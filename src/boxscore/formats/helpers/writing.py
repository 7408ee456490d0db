"""What all writers have in common."""

from collections.abc import Collection

from boxscore._util.errors import InputError
from boxscore._util.messages import Remedy
from boxscore._util.wording import format_list
from boxscore.formats.helpers.pictures import blaming_unreadable
from boxscore.protocols.shapes import SHAPES
from boxscore.tables.objects import AnyTable, Table, Truth
from boxscore.tables.scaling import in_pixels
from boxscore.tables.schema import columns_of
from boxscore.tables.shapes import Boxes

_SHAPES = {shape.column: shape.plural for shape in SHAPES.values() if not shape.is_box}


def boxes_of(table: Table) -> Boxes:
    if table.boxes is None:
        raise InputError(
            f"{table.source.name} has no boxes.",
            Remedy("iou_type", "segm", "Its masks need {}, and only COCO holds them."),
        )
    return table.boxes


def pixel_table(table: AnyTable) -> AnyTable:
    with blaming_unreadable(table.images):
        return in_pixels(table)


def pixel_boxes(table: Table) -> Boxes:
    return boxes_of(pixel_table(table))


def every_column(table: Table) -> set[str]:
    """Return what a format with named fields keeps, besides shapes."""
    return {"attributes", "splits", *(column.name for column in columns_of(type(table)))}


def losses(table: Table, format_name: str, kept: Collection[str]) -> list[str]:
    """Say what a table holds that the format does not."""
    columns = table.columns()
    optional = {column.name: column.description for column in columns_of(type(table)) if not column.required}
    lost = [
        description
        for name, description in (_SHAPES | optional).items()
        if name in columns and name not in kept and (name == "masks" or (columns[name] > 0).any())
    ]
    if (table.images.known_sizes() > 0).any() and "sizes" not in kept:
        lost.append("image sizes")
    if isinstance(table, Truth) and table.image_labels is not None and "image_labels" not in kept:
        lost.append("image-level labels")
    if isinstance(table, Truth) and table.keypoint_sigmas:
        lost.append("the keypoints' sigmas")
    if len(set(table.images.splits or ())) > 1 and "splits" not in kept:
        lost.append("the images' splits")
    # An annotation's id only numbers the rows.
    if "attributes" not in kept and (names := [name for name in table.all_attributes() if name != "id"]):
        lost.append(f"attributes ({format_list(names)})")
    return [f"The {format_name} format does not hold {', '.join(lost)}."] if lost else []
