"""From a COCO document to a table."""

from collections.abc import Callable, Sequence
from dataclasses import replace
from pathlib import Path
from typing import Any

import numpy as np

from boxscore._util.arrays import Floats, Indices, looked_up
from boxscore._util.errors import InputError
from boxscore.formats.coco.attributes import other_fields
from boxscore.formats.coco.columns import Columns
from boxscore.formats.coco.document import Document, parse_json, read_file, read_value
from boxscore.formats.coco.exports import as_exported
from boxscore.formats.coco.fields import ANGLE_FIELDS, NESTED, Kind, fields_for
from boxscore.formats.coco.header import IMAGE_FIELDS, listed_classes, listed_images, lvis_image_labels
from boxscore.formats.helpers.contents import opener_of
from boxscore.formats.options import ReadOptions
from boxscore.tables.attributes import Attributes
from boxscore.tables.catalogues import UNKNOWN, Classes, Images, Key
from boxscore.tables.naming import as_number, positions_of
from boxscore.tables.objects import TABLE_TYPES, AnyTable, Detections, Truth
from boxscore.tables.schema import filled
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
    return _completed(truth_of(document, options), document, options)


def read_detections(given: Path | object, options: ReadOptions) -> Detections:
    """Read a list of results, or a whole dataset whose annotations have scores."""
    document = _document(given, options)
    return _completed(detections_of(document, options), document, options)


def _completed(table: AnyTable, document: Document, options: ReadOptions) -> AnyTable:
    has_attributes = not document.columns.exhaustive or document.header is not None
    table = replace(table, source=replace(table.source, has_attributes=has_attributes))
    if options.attributes and has_attributes:
        table = _with_attributes(table, document, options)
    return as_exported(table, document, options)


def _with_attributes(table: AnyTable, document: Document, options: ReadOptions) -> AnyTable:
    known = {"segmentation", *document.columns.kinds} - {f"{NESTED}occluded"}
    if options.angles == "none":
        known -= {*ANGLE_FIELDS, f"{NESTED}rotation"}
    content = document.content
    records = content if document.header is None else content["annotations"]
    table = replace(table, attributes=Attributes.of(other_fields(records, known)))
    if document.images is None:
        return table
    of_images = other_fields(content["images"], {"id", "file_name", "width", "height"})
    return replace(table, images=listed_images(document, Attributes.of(of_images)) or table.images)


def _document(given: Path | object, options: ReadOptions) -> Document:
    def read(iou_type: str) -> Document:
        fields = fields_for(options.side, iou_type, point_scores=options.point_scores)
        if not isinstance(given, Path):
            return read_value(f"the {options.side}", given, fields, IMAGE_FIELDS)
        if options.attributes and not given.is_dir():
            return read_value(str(given), parse_json(str(given), opener_of(given)), fields, IMAGE_FIELDS)
        return read_file(given, fields, IMAGE_FIELDS)

    document = read(options.iou_type)
    if options.shape.is_box and document.columns.rows and document.columns.numbers("bbox") is None:
        return read("segm")  # masks have boxes too
    return document


def truth_of(document: Document, options: ReadOptions) -> Truth:
    common = _common_columns(document, options)
    return Truth(**common, image_labels=lvis_image_labels(document, common["classes"]))


def detections_of(document: Document, options: ReadOptions) -> Detections:
    common = _common_columns(document, options)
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
    common.setdefault("score", np.empty(0))
    return Detections(**common)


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
        **filled(TABLE_TYPES[options.side], lambda column: _numbers(columns, column.key)),
    }


def _numbers(columns: Columns, key: str) -> Floats | None:
    outer, inner = columns.numbers(key), columns.numbers(NESTED + key)
    return inner if outer is None else outer if inner is None else np.fmax(abs(outer), abs(inner))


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
