"""PASCAL VOC XML: one file an image. ImageNet's annotations and LabelImg's have the same layout."""

import math
import re
from html import escape
from pathlib import Path
from xml.etree.ElementTree import Element

import numpy as np

from boxscore._util.errors import InputError
from boxscore._util.messages import Remedy
from boxscore._util.wording import format_list
from boxscore.formats.helpers.builder import TableBuilder
from boxscore.formats.helpers.contents import read_xml
from boxscore.formats.helpers.folders import annotation_files, picture_name
from boxscore.formats.helpers.outlines import Outline, rectangle
from boxscore.formats.helpers.spelling import numbers_of
from boxscore.formats.helpers.writing import losses, pixel_boxes
from boxscore.formats.options import ReadOptions
from boxscore.formats.recognition import VOC_FOLDER
from boxscore.tables.objects import Detections, Truth

CORNERS = ("xmin", "ymin", "xmax", "ymax")
SPLITS = ("train", "val", "trainval", "test")

_NOT_IN_XML = re.compile(r"[\x00-\x08\x0b-\x1f\ud800-\udfff\ufffe\uffff]")


def _read(path: Path, options: ReadOptions) -> Truth | Detections:
    folder = path / VOC_FOLDER if (path / VOC_FOLDER).is_dir() else path
    files = annotation_files(folder, ".xml")
    if folder != path and options.image_list is None:
        _refuse_mixed_splits(path, len(files))
    builder = TableBuilder(path, options, "object")
    for key, file in files.items():
        with builder.reading(file):
            root = read_xml(file, "annotation")
            size = root.find("size")
            width, height = (0, 0) if size is None else map(size.findtext, ("width", "height"))
            file_name = picture_name(key, root.findtext("filename"))
            builder.add_image(key, file_name, width, height)
            # Direct children only: the `part` boxes inside an object are not objects.
            for builder.number, element in enumerate(root.findall("object"), 1):
                builder.add(
                    element.findtext("name"),
                    _outline(element),
                    score=element.findtext("score") or element.findtext("confidence"),
                    difficult=element.findtext("difficult"),
                    crowd=element.findtext("iscrowd"),
                )
    return builder.table()


read_truth = read_detections = _read


def _refuse_mixed_splits(root: Path, annotated: int) -> None:
    lists = [root / "ImageSets" / "Main" / f"{split}.txt" for split in SPLITS]
    if parts := [file for file in lists if file.is_file() and len(file.read_bytes().split()) < annotated]:
        raise InputError(
            f"{root}: its {annotated:,} annotation files belong to more than one split.",
            Remedy("image_list", sentence="Choose one with {}"),
            f"({format_list(parts)}), or give {root / VOC_FOLDER} to use them all.",
        )


def _outline(element: Element) -> Outline:
    if (turned := element.find("robndbox")) is not None:
        x, y, width, height, angle = _numbers(turned, ("cx", "cy", "w", "h", "angle"))
        return rectangle((x - width / 2, y - height / 2, x + width / 2, y + height / 2), math.degrees(angle))
    if (box := element.find("bndbox")) is None:
        raise ValueError("bndbox is missing")
    return Outline(_numbers(box, CORNERS))


def _numbers(element: Element, tags: tuple[str, ...]) -> list[float]:
    return numbers_of([*map(element.findtext, tags)], *tags)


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
    sizes = np.nan_to_num(table.images.known_sizes()).tolist()
    heads = list(map(_head, table.images.all_names(), sizes))
    write_image_files(path, ".xml", table, [*row, "</bndbox>\n  </object>\n"], heads, "</annotation>\n")

    notes = losses(table, "voc", kept={"difficult", "sizes"})
    if unused := [table.classes.name(label) for label in np.flatnonzero(table.class_counts() == 0).tolist()]:
        notes.append(f"The voc format does not list classes that have no objects: {format_list(unused)}.")
    return notes


def _head(image_name: str, size: list[float]) -> str:
    file_name = _text(image_name.replace("\\", "/").rpartition("/")[2])
    sides = "<width>{:.17g}</width><height>{:.17g}</height>".format(*size)
    return f"<annotation>\n  <filename>{file_name}</filename>\n  <size>{sides}<depth>3</depth></size>\n"


def _text(text: str) -> str:
    return escape(_NOT_IN_XML.sub("_", text), quote=False)
