"""From a COCO document to a table."""

from collections.abc import Mapping, Sequence
from dataclasses import replace
from pathlib import Path
from typing import Any

import numpy as np

from boxscore._util.arrays import Floats, Indices, looked_up
from boxscore._util.errors import InputError
from boxscore._util.wording import in_memory
from boxscore.formats.coco.attributes import of_images, other_fields, without_polygons
from boxscore.formats.coco.boxes import layout_of, stated_boxes
from boxscore.formats.coco.camera_traps import may_lack_boxes, without_image_level_labels
from boxscore.formats.coco.columns import Columns
from boxscore.formats.coco.document import Document, read_file, read_opened, read_value
from boxscore.formats.coco.exports import as_exported, is_from_label_studio
from boxscore.formats.coco.fields import ANGLE_FIELDS, NESTED, Field, Kind, fields_for
from boxscore.formats.coco.header import IMAGE_FIELDS, listed_classes, listed_images, lvis_image_labels
from boxscore.formats.helpers.contents import opener_of, read_from
from boxscore.formats.helpers.drags import with_drags_undone
from boxscore.formats.helpers.faults import without_faulty
from boxscore.formats.options import ReadOptions
from boxscore.tables.attributes import Attributes
from boxscore.tables.catalogues import UNKNOWN, Classes, Images, Key
from boxscore.tables.keys import as_key
from boxscore.tables.naming import as_number, has_names, positions_of
from boxscore.tables.objects import TABLE_TYPES, AnyTable, Detections, Truth, with_visibility
from boxscore.tables.schema import filled
from boxscore.tables.shapes import Boxes

# The parser takes few fields. Further attributes come with the second reading.
_MOST_NUMBERS = 4


def read_truth(given: Path | object, options: ReadOptions) -> Truth:
    """Read a COCO dataset from a file, or from the value that the file would hold."""
    document = _document(given, options)
    if document.header is None:
        raise InputError(
            f"{document.name} is a list of results, not a dataset with `images` and `annotations`. "
            "Truth and detections seem to be swapped: give the truth first."
        )
    truth = _with_other_fields(truth_of(document, options), document, options)
    truth = truth if document.columns.complete & {"bbox", "rbox"} else without_image_level_labels(truth)
    return with_drags_undone(truth, is_from_label_studio=True) if is_from_label_studio(document) else truth


def read_detections(given: Path | object, options: ReadOptions) -> Detections:
    """Read a list of results, or a whole dataset whose annotations have scores."""
    document = _document(given, options)
    return _with_other_fields(detections_of(document, options), document, options)


def _with_other_fields(table: AnyTable, document: Document, options: ReadOptions) -> AnyTable:
    has_attributes = not document.columns.exhaustive or document.header is not None
    table = replace(
        table, source=replace(table.source, has_attributes=has_attributes, other_shapes=document.other_shapes)
    )
    if options.attributes and has_attributes:
        table = _with_attributes(table, document, options)
    elif ready := {
        name: values
        for name in options.numbers
        if document.columns.kinds.get(name) == Kind.NUMBER
        if (values := document.columns.numbers(name)) is not None and not np.isnan(values).any()
    }:
        table = replace(table, attributes=Attributes(ready=ready))
    return without_faulty(as_exported(table, document, options), document.faulty)


def _with_attributes(table: AnyTable, document: Document, options: ReadOptions) -> AnyTable:
    known = {"segmentation", *document.columns.kinds} - {f"{NESTED}occluded", "category_name"}
    # A field of words, such as `front`, is no angle.
    angles = {prefix + name for prefix in ("", NESTED) for name in ANGLE_FIELDS}
    known -= angles if options.angles == "none" else angles - document.columns.present()
    content = document.content
    records = content if document.header is None else content["annotations"]
    return replace(table, attributes=Attributes.of(other_fields(records, known, document.name)))


def _document(given: Path | object, options: ReadOptions) -> Document:
    def read(iou_type: str) -> Document:
        fields = fields_for(options.side, iou_type, point_scores=options.point_scores or _has_pairs(options))
        if not options.attributes:
            names = sorted(set(options.numbers).difference(field.name for field in fields))
            fields += tuple(Field(name, Kind.NUMBER, foreign=True) for name in names[:_MOST_NUMBERS])
        if not options.needs_scores:
            fields = tuple(
                replace(field, required=False) if field.name == "score" else field for field in fields
            )
        if not isinstance(given, Path):
            return read_value(in_memory(options.side), given, fields, IMAGE_FIELDS, options.faults)
        if not options.attributes or given.is_dir():
            return read_file(given, fields, IMAGE_FIELDS, options.faults)
        document = read_opened(str(given), opener := opener_of(given), fields, IMAGE_FIELDS, options.faults)
        if document.content is not None or (document.columns.exhaustive and document.header is None):
            return document
        return replace(document, content=without_polygons(read_from(opener)))

    document = read(options.iou_type)
    if options.shape.is_box and document.columns.rows and "bbox" not in document.columns.present():
        document = read("segm")  # Masks and oriented boxes have boxes too.
        return document if "segmentation" in document.columns.present() else read("obb")
    return document


def _has_pairs(options: ReadOptions) -> bool:
    """Whether detected keypoints may have two numbers each, as Ultralytics writes them if the truth has."""
    return options.truth is not None and not options.truth.states_visibility


def _numbers_per_point(document: Document, options: ReadOptions) -> int:
    true = options.truth.keypoints if options.truth is not None and _has_pairs(options) else None
    if true is None or (lists := document.columns.lists("keypoints")) is None:
        return 3
    return 2 if (lists.lengths == 2 * true.shape[1]).any() else 3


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
    if document.header is None and "category_name" in document.columns.complete and document.columns.rows:
        common["classes"] = _with_stated_names(common["classes"], common["label"], document.columns)
    common.setdefault("score", np.ones(document.columns.rows))
    return Detections(**common)


def _with_stated_names(classes: Classes, label: Indices, columns: Columns) -> Classes:
    """Name the classes by `category_name`, if each id has one name. Pairing weighs the two."""
    names, name_of_row = columns.keys("category_name")
    name_of_class = np.zeros(len(classes), np.int32)
    name_of_class[label] = name_of_row
    if (name_of_class[label] != name_of_row).any() or not has_names(Classes(names)):
        return classes
    return replace(classes, names=[str(names[position]) for position in name_of_class.tolist()])


def _common_columns(document: Document, options: ReadOptions) -> dict[str, Any]:
    columns, layout = document.columns, layout_of(document, options)
    source = document.source(layout)
    image_keys, image = columns.keys("image_id")
    class_keys, label = columns.keys("category_id")
    images, classes = listed_images(document, of_images(document)), listed_classes(document)
    if images is None:
        images = Images(_with_skipped_images(image_keys, document))
    else:
        image = _resolved(document, "image_id", image_keys, image, images.keys, "images")
    if classes is not None:
        label = _resolved(document, "category_id", class_keys, label, classes.keys, "categories")

    masks = columns.masks("segmentation")
    # A true object without keypoints is one with none labelled.
    each = _numbers_per_point(document, options)
    keypoints = _points(document, "keypoints", each, optional=options.side == "truth")
    if keypoints is not None and options.point_scores:
        keypoints = with_visibility(keypoints)
    quads = _points(document, "poly", 2, optional=False)
    if quads is not None and quads.shape[1] != 4:
        raise InputError(f"{source.where(0)}: `poly` must hold the 8 coordinates of four corners.")
    boxes = stated_boxes(document, layout)
    if boxes is None and quads is not None and options.shape.is_box:
        boxes, masks, quads = Boxes.enclosing(quads), None, None
        source = replace(source, assumptions=(f"Read each `poly` in {source.name} as the box around it.",))
    elif boxes is None or not columns.complete & {"bbox", "rbox"}:
        if masks is None and keypoints is None and quads is None:
            boxes = Boxes.from_layout(np.full((columns.rows, 4), np.nan), layout) if boxes is None else boxes
            lacking = np.isnan(boxes.values[:, 0])
            if options.side == "truth" and classes is not None:
                lacking &= ~may_lack_boxes(document, classes, label, lacking)
            finding = f"there is no `bbox`. Add one, or remove the {document.unit}."
            document.refuse(lacking, lambda _: finding)
        else:
            boxes = None
    return {
        "source": source,
        "images": images,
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


def _with_skipped_images(keys: list[Key], document: Document) -> list[Key]:
    """Add the images that only skipped records name, so that the other side still finds them."""
    named = (as_key(record.get("image_id")) for record in document.skipped if isinstance(record, Mapping))
    return [key for key in dict.fromkeys([*keys, *named]) if key is not None] if document.skipped else keys


def _resolved(
    document: Document, field: str, keys: Sequence[Key], numbers: Indices, listed: Sequence[Key], section: str
) -> Indices:
    """Return each row's position in the list of images or categories."""
    positions = np.array(positions_of(keys, listed, as_number), np.int32)
    if UNKNOWN in positions:
        document.refuse(
            positions[numbers] == UNKNOWN,
            lambda row: (
                f"`{field}` {keys[numbers[row]]!r} is not among the file's `{section}`. "
                "List it there, or remove the annotation."
            ),
        )
        positions[positions == UNKNOWN] = 0  # Any valid position serves until those rows are left out.
    return looked_up(positions, numbers)


def _points(document: Document, field: str, written: int, optional: bool) -> Floats | None:
    """Return (records, points, numbers). Where the field is optional, a record without it gets zeros."""
    if (lists := document.columns.lists(field)) is None or not len(lists.values):
        return None
    width = 2 if document.columns.kinds[field] == Kind.POSITIONS else written
    lengths = lists.lengths
    length = int(lengths[0])
    if not length % width and (lengths == length).all():
        return lists.values.reshape(len(lists), -1, width)

    stated = lengths[lengths > 0]
    length = int(stated[np.bincount(stated)[stated].argmax()])  # The commonest, and of equals the first.
    others = "the first has" if length == stated[0] else "most have"
    sound = (lengths == length) & (length % width == 0)
    document.refuse(
        (lengths > 0) & ~sound,
        lambda row: (
            f"`{field}` has {lengths[row] * written // width} numbers. Every record needs the same "
            f"count, {written} for each point; {others} {length * written // width}."
        ),
    )
    if not optional:
        finding = f"there is no `{field}`, which other records have. Add it, or remove the record."
        document.refuse(lengths == 0, lambda _: finding)
    points = np.zeros((len(lists), length // width, width))
    if sound.any():
        points[sound] = lists.values[np.repeat(sound, lengths)].reshape(-1, length // width, width)
    return points
