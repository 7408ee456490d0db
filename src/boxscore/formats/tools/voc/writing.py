"""Writing VOC XML. Attributes that VOC has no tag for go into `<attributes>`, as CVAT writes them."""

import re
from html import escape
from pathlib import Path

import numpy as np

from boxscore._util.wording import format_list
from boxscore.formats.helpers.rotation import angle_fields, angle_in
from boxscore.formats.helpers.spelling import FLAGS
from boxscore.formats.helpers.writing import losses, pixel_boxes
from boxscore.formats.tools.voc.reading import CORNERS
from boxscore.tables.attributes import Attributes, values_of
from boxscore.tables.objects import Detections, Truth
from boxscore.tables.schema import column_called

OBJECT_TAGS = ("pose", "truncated", "occluded")
IMAGE_TAGS = ("folder", "segmented")

_NOT_IN_XML = re.compile(r"[\x00-\x08\x0b-\x1f\ud800-\udfff\ufffe\uffff]")


def write(table: Truth | Detections, path: Path) -> list[str]:
    """Write a new folder of one file an image, and return what the format could not hold."""
    from boxscore.formats.helpers.image_files import Piece, write_image_files

    if isinstance(table, Detections):
        tag, marks = "score", table.score
    else:
        tag, marks = "difficult", np.zeros(len(table)) + (table.difficult is not None and table.difficult)
    names = [_text(name) for name in table.classes.all_names()], table.label
    row: list[Piece] = [
        "  <object>\n    <name>",
        names,
        f"</name>\n    <{tag}>",
        marks,
        f"</{tag}>\n    <bndbox>",
    ]
    for corner, values in zip(CORNERS, pixel_boxes(table).xyxy.T, strict=True):
        row += f"<{corner}>", values, f"</{corner}>"
    row.append("</bndbox>\n")
    columns = _as_lists(table.classes.attributes.take(table.label) | table.attributes)
    misleading = [name for name in columns if _is_misleading(type(table), name, columns)]
    if kept := {name: values for name, values in columns.items() if name not in misleading}:
        row.append((_elements(kept, len(table), OBJECT_TAGS, "    "), np.arange(len(table))))
    sizes = np.nan_to_num(table.images.known_sizes()).tolist()
    described = _elements(_as_lists(table.images.attributes), len(sizes), IMAGE_TAGS, "  ")
    heads = list(map(_head, table.images.all_names(), sizes, described))
    write_image_files(path, ".xml", table, [*row, "  </object>\n"], heads, "</annotation>\n")

    notes = losses(table, "voc", kept={"difficult", "sizes", "attributes"})
    if misleading:
        notes.append(
            f"Left out the attributes that would change what a box means: {format_list(misleading)}."
        )
    if unused := [table.classes.name(label) for label in np.flatnonzero(table.class_counts() == 0).tolist()]:
        notes.append(f"The voc format does not list classes that have no objects: {format_list(unused)}.")
    return notes


def _as_lists(attributes: Attributes) -> dict[str, list[object]]:
    return {name: values_of(column) for name, column in attributes.items()}


def _is_misleading(table_type: type, name: str, columns: dict[str, list[object]]) -> bool:
    """Whether an attribute would be read back as a turn of the box, a track's end, or a flag."""
    texts = {str(value) for value in columns[name] if value is not None}
    if angle_fields((name,)):
        return any(angle_in(text) is not None for text in texts)
    if name.strip() == "outside":
        return "track_id" in columns and "true" in map(str.lower, texts)
    column = column_called(table_type, name)
    return (
        column is not None and column.kind == "flag" and all(text.strip().lower() in FLAGS for text in texts)
    )


def _elements(columns: dict[str, list[object]], count: int, tags: tuple[str, ...], indent: str) -> list[str]:
    """Return the XML for the attributes of each row. `tags` are those with an element of their own."""
    own, custom = [""] * count, [""] * count
    for name, values in columns.items():
        opening = f"{indent}  <attribute><name>{_text(name)}</name><value>"
        for row, value in enumerate(values):
            if value is None:
                continue
            if name in tags:
                text = str(int(value)) if isinstance(value, bool) else _text(str(value))
                own[row] += f"{indent}<{name}>{text}</{name}>\n"
            else:
                custom[row] += f"{opening}{_text(str(value))}</value></attribute>\n"
    return [
        first + (rest and f"{indent}<attributes>\n{rest}{indent}</attributes>\n")
        for first, rest in zip(own, custom, strict=True)
    ]


def _head(image_name: str, size: list[float], attributes: str) -> str:
    file_name = _text(image_name.replace("\\", "/").rpartition("/")[2])
    sides = "<width>{:.17g}</width><height>{:.17g}</height>".format(*size)
    opening = f"<annotation>\n  <filename>{file_name}</filename>\n"
    return f"{opening}  <size>{sides}<depth>3</depth></size>\n{attributes}"


def _text(text: str) -> str:
    return escape(_NOT_IN_XML.sub("_", text), quote=False)
