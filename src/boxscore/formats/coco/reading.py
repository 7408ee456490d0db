"""From a COCO document to a table."""

from collections.abc import Callable, Sequence
from dataclasses import replace
from pathlib import Path
from typing import Any

import numpy as np

from boxscore._util.arrays import Bools, Floats, Indices, looked_up
from boxscore._util.errors import InputError
from boxscore.formats.coco.columns import Columns
from boxscore.formats.coco.document import Document, read_file, read_value
from boxscore.formats.coco.fields import Kind, fields_for
from boxscore.formats.coco.header import IMAGE_FIELDS, listed_classes, listed_images, lvis_image_labels
from boxscore.formats.options import ReadOptions
from boxscore.tables.catalogues import Classes, Images, Key
from boxscore.tables.naming import UNKNOWN, as_number, positions_of
from boxscore.tables.objects import Detections, Truth
from boxscore.tables.shapes import Boxes
from boxscore.tables.source import Source


def read_truth(given: Path | object, options: ReadOptions) -> Truth:
    """Read a COCO dataset from a file, or from the value that the file would hold."""
    document = _document(given, options)
    if document.header is None:
        raise InputError(
            f"{document.name} is a list of results, not a dataset with `images` and `annotations`. "
            "Truth and detections seem to be swapped: give the truth first."
        )
    return truth_of(document, options)


def read_detections(given: Path | object, options: ReadOptions) -> Detections:
    """Read a list of results, or a whole dataset whose annotations have scores."""
    return detections_of(_document(given, options), options)


def _document(given: Path | object, options: ReadOptions) -> Document:
    def read(iou_type: str) -> Document:
        fields = fields_for(options.side, iou_type, point_scores=options.point_scores)
        return (
            read_file(given, fields, IMAGE_FIELDS)
            if isinstance(given, Path)
            else read_value(f"the {options.side}", given, fields, IMAGE_FIELDS)
        )

    document = read(options.iou_type)
    if options.iou_type == "bbox" and document.columns.rows and document.columns.numbers("bbox") is None:
        return read("segm")  # masks have boxes too
    return document


def truth_of(document: Document, options: ReadOptions) -> Truth:
    columns, common = document.columns, _common_columns(document, options)

    def flags(name: str) -> Bools | None:
        numbers = columns.numbers(name)
        return None if numbers is None else np.abs(numbers) > 0

    return Truth(
        **common,
        crowd=flags("iscrowd"),
        difficult=flags("difficult"),
        ignore=flags("ignore"),
        keypoint_counts=columns.numbers("num_keypoints"),
        image_labels=lvis_image_labels(document, common["classes"]),
    )


def detections_of(document: Document, options: ReadOptions) -> Detections:
    common, score = _common_columns(document, options), document.columns.numbers("score")
    file_names, file_of_row = document.columns.keys("file_name")
    if len(file_names) > len(common["images"]) and "file_name" in document.columns.complete:
        # Ultralytics gives 7.jpg, 07.jpg and 7.png one id.
        common |= {"images": Images(file_names, list(map(str, file_names))), "image": file_of_row}
    elif file_names and common["images"].file_names is None:
        names = [name if isinstance(name, str) else "" for name in (*file_names, "")]
        named = np.array(list(map(bool, names)))[file_of_row]
        file_of_image = np.full(len(common["images"]), -1, np.int32)
        file_of_image[common["image"][named]] = file_of_row[named]
        common["images"] = replace(
            common["images"], file_names=[names[index] for index in file_of_image.tolist()]
        )
    return Detections(**common, score=np.empty(0) if score is None else score)


def _common_columns(document: Document, options: ReadOptions) -> dict[str, Any]:
    columns, layout = document.columns, options.boxes or "xywh"
    source = Source(document.name, "coco", layout, document.unit)
    image_keys, image = columns.keys("image_id")
    class_keys, label = columns.keys("category_id")
    images, classes = listed_images(document), listed_classes(document)
    if images is not None:
        image = _resolved(image_keys, image, images.keys, "image_id", "images", source.where)
    if classes is not None:
        label = _resolved(class_keys, label, classes.keys, "category_id", "categories", source.where)

    masks = columns.masks("segmentation")
    # A true object without keypoints is one with none labelled.
    keypoints = _points(columns, "keypoints", 3, source.where, optional=options.side == "truth")
    quads = _points(columns, "poly", 2, source.where, optional=False)
    if quads is not None and quads.shape[1] != 4:
        raise InputError(f"{source.where(0)}: `poly` must hold the 8 coordinates of four corners.")
    numbers = columns.numbers("bbox") if columns.rows else np.empty(0)
    boxes = None if numbers is None else Boxes.from_layout(numbers.reshape(-1, 4), layout)
    if boxes is None or "bbox" not in columns.complete:
        if masks is None and keypoints is None and quads is None:
            row = 0 if boxes is None else int(np.isnan(boxes.values[:, 0]).argmax())
            raise InputError(
                f"{source.where(row)}: there is no `bbox`. Add one, or remove the {document.unit}."
            )
        boxes = None
    return {
        "source": source,
        "images": Images(image_keys) if images is None else images,
        "classes": Classes(class_keys) if classes is None else classes,
        "image": image,
        "label": label,
        "boxes": boxes,
        "masks": masks,
        "keypoints": keypoints,
        "quads": quads,
        "area": columns.numbers("area"),
    }


def _resolved(
    keys: Sequence[Key],
    numbers: Indices,
    listed: Sequence[Key],
    field: str,
    section: str,
    where: Callable[[int], str],
) -> Indices:
    positions = np.array(positions_of(keys, listed, as_number), np.int32)
    if UNKNOWN in positions:
        row = int((positions[numbers] == UNKNOWN).argmax())
        raise InputError(
            f"{where(row)}: `{field}` {keys[numbers[row]]!r} is not among the file's `{section}`. "
            "List it there, or remove the annotation."
        )
    return looked_up(positions, numbers)


def _points(
    columns: Columns, field: str, written: int, where: Callable[[int], str], optional: bool
) -> Floats | None:
    """Return (records, points, numbers). Where the field is optional, a record without it gets zeros."""
    if (lists := columns.lists(field)) is None or not len(lists.values):
        return None
    width = 2 if columns.kinds[field] == Kind.POSITIONS else written
    lengths = lists.lengths
    length = int(lengths[lengths > 0][0])
    if (wrong := (lengths > 0) & ((lengths != length) | (length % width != 0))).any():
        row = int(wrong.argmax())
        raise InputError(
            f"{where(row)}: `{field}` has {lengths[row] * written // width} numbers. Every record needs "
            f"the same count, {written} for each point; the first has {length * written // width}."
        )
    if lengths.all():
        return lists.values.reshape(len(lists), -1, width)
    if not optional:
        raise InputError(
            f"{where(int(lengths.argmin()))}: there is no `{field}`, which other records have. "
            "Add it, or remove the record."
        )
    points = np.zeros((len(lists), length // width, width))
    points[lengths > 0] = lists.values.reshape(-1, length // width, width)
    return points
