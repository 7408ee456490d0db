"""PASCAL VOC XML: one file an image. ImageNet's annotations and LabelImg's have the same layout."""

import math
from pathlib import Path
from xml.etree.ElementTree import Element

from boxscore.data.errors import InputError, some
from boxscore.data.tables import Detections, Truth
from boxscore.formats.contents import read_xml
from boxscore.formats.drawings import Drawings, Outline, annotation_files, picture_name, rectangle
from boxscore.formats.options import ReadOptions
from boxscore.formats.recognition import VOC_FOLDER
from boxscore.formats.spelling import number_of

CORNERS = ("xmin", "ymin", "xmax", "ymax")
SPLITS = ("train", "val", "trainval", "test")


def read_truth(path: Path, options: ReadOptions) -> Truth:
    truth: Truth = _read(path, options).table()
    return truth


def read_detections(path: Path, options: ReadOptions) -> Detections:
    detections: Detections = _read(path, options).table()
    return detections


def _read(path: Path, options: ReadOptions) -> Drawings:
    folder = path / VOC_FOLDER if (path / VOC_FOLDER).is_dir() else path
    files = annotation_files(folder, ".xml")
    if folder != path and options.image_list is None:
        _refuse_mixed_splits(path, len(files))
    drawings = Drawings(path, options, "voc", "object")
    for key, file in files.items():
        root = read_xml(file, "annotation")
        with drawings.reading(file):
            size = _fields(root.find("size"))
            file_name = picture_name(key, root.findtext("filename"))
            drawings.add_image(key, file_name, size.get("width"), size.get("height"))
            # Direct children only: the `part` boxes inside an object are not objects.
            for drawings.number, element in enumerate(root.findall("object"), 1):
                fields = _fields(element)
                drawings.add(
                    fields.get("name"),
                    _outline(element),
                    score=fields.get("score", fields.get("confidence")),
                    difficult=fields.get("difficult"),
                    crowd=fields.get("iscrowd"),
                )
    return drawings


def _refuse_mixed_splits(root: Path, annotated: int) -> None:
    lists = [root / "ImageSets" / "Main" / f"{split}.txt" for split in SPLITS]
    if parts := [file for file in lists if file.is_file() and len(file.read_bytes().split()) < annotated]:
        raise InputError(
            f"{root}: its {annotated:,} annotation files belong to more than one split. Choose one with "
            f"--image-list ({some(parts)}), or give {root / VOC_FOLDER} to use them all."
        )


def _fields(element: Element | None) -> dict[str, str | None]:
    return {} if element is None else {child.tag: child.text for child in element}


def _outline(element: Element) -> Outline:
    if (turned := element.find("robndbox")) is not None:
        fields = _fields(turned)
        x, y, width, height, angle = (
            number_of(fields.get(tag), f"<{tag}>") for tag in ("cx", "cy", "w", "h", "angle")
        )
        return rectangle((x - width / 2, y - height / 2, x + width / 2, y + height / 2), math.degrees(angle))
    fields = _fields(element.find("bndbox"))
    return Outline([number_of(fields.get(tag), f"<{tag}> in <bndbox>") for tag in CORNERS])
