"""Writing COCO JSON: a dataset for truth, and a results list for detections."""

import gzip
import json
import math
from collections.abc import Iterator, Sequence
from itertools import accumulate, pairwise
from pathlib import Path
from typing import Any

import numpy as np

from boxscore._util.messages import Message, Remedy
from boxscore._util.threads import TASK_ROWS
from boxscore.formats.coco.header import LVIS_LISTS
from boxscore.formats.helpers.contents import is_gzipped
from boxscore.formats.helpers.writing import boxes_of, every_column, losses, pixel_table
from boxscore.tables.attributes import Attributes, values_of
from boxscore.tables.catalogues import Key, key_order
from boxscore.tables.objects import Detections, Table, Truth, with_visibility
from boxscore.tables.schema import columns_of
from boxscore.tables.shapes import Masks

Record = dict[str, Any]

_RESERVED = {
    "attributes",
    "segmentation",
    "keypoints",
    "poly",
    "area",
    "score",
    "file_name",
    "width",
    "height",
}


def write(table: Truth | Detections, path: Path) -> list[str]:
    """Write a new file, gzipped if its name ends in `.gz`, and return what the format could not hold.

    Detections that name their images or classes are written as a dataset, since a list has only ids.
    """
    table = pixel_table(table)
    notes = losses(table, "coco", kept={"masks", "keypoints", "sizes", "image_labels", *every_column(table)})
    image_ids, class_ids = _ids(table.images.keys), _ids(table.classes.keys)
    renumbered = image_ids != list(table.images.keys) or class_ids != list(table.classes.keys)
    as_dataset = isinstance(table, Truth) or renumbered or table.images.file_names or table.classes.names
    opening, closing = "[", "]"
    if as_dataset:
        lists = {"images": _images(table, image_ids, class_ids), "categories": _categories(table, class_ids)}
        opening, closing = json.dumps({"info": {}, **lists})[:-1] + ', "annotations": [', "]}"
        if isinstance(table, Detections):
            notes.append(
                Message(
                    "The detections are written as a dataset with ids of its own.",
                    Remedy(
                        "truth",
                        sentence="For the results list that pycocotools reads, give the COCO truth with {}.",
                    ),
                )
            )
    attributes = _attributes(table, as_dataset=bool(as_dataset))
    with (gzip.open if is_gzipped(path) else open)(path, "wt", encoding="utf-8") as file:
        file.write(opening)
        for first in range(0, len(table), TASK_ROWS):
            rows = np.arange(first, min(first + TASK_ROWS, len(table)))
            records = _annotations(table.take(rows), np.array(image_ids), np.array(class_ids))
            _add_fields(records, attributes.take(rows))
            file.write((", " if first else "") + json.dumps(records)[1:-1])
        file.write(closing + "\n")
    return notes


def _attributes(table: Table, *, as_dataset: bool) -> Attributes:
    """Return the objects' attributes. In a dataset each has an id: its own, if those can serve."""
    if not as_dataset:
        return table.images.attributes.take(table.image) | table.attributes
    ids = table.attributes.get("id")
    # pycocotools takes an id of 0 for no match.
    if ids is None or ids.dtype.kind != "i" or len(np.unique(ids[ids > 0])) < len(ids):
        ids = np.arange(1, len(table) + 1)
    return Attributes.of({**table.attributes, "id": ids})


def _add_fields(records: list[Record], attributes: Attributes) -> None:
    """Add attributes. One whose name the format gives a meaning goes into `attributes`, as in CVAT."""
    for name, column in attributes.items():
        for record, value in zip(records, values_of(column), strict=True):
            if value is not None and value not in (math.inf, -math.inf):
                is_taken = name in record or name in _RESERVED
                (record.setdefault("attributes", {}) if is_taken else record)[name] = value


def _ids(keys: Sequence[Key]) -> list[int]:
    """Return integer keys as they are, and number others from 1 in the order that breaks tied scores."""
    ids = [key for key in keys if isinstance(key, int)]
    return ids if len(ids) == len(keys) else (np.argsort(key_order(keys)) + 1).tolist()


def _images(table: Table, ids: list[int], class_ids: list[int]) -> list[Record]:
    images = table.images
    records: list[Record] = [{"id": number} for number in ids]
    for index, record in enumerate(records):
        if images.file_names or ids[index] != images.keys[index]:
            record["file_name"] = images.name(index)
        if images.sizes is not None and (images.sizes[index] > 0).all():
            record["width"], record["height"] = map(round, images.sizes[index].tolist())
    if isinstance(table, Truth) and (image_labels := table.image_labels) is not None:
        for field, presence in LVIS_LISTS.items():
            for record in records:
                record[field] = []
            for row in np.flatnonzero(image_labels.presence == presence):
                records[image_labels.image[row]][field].append(class_ids[image_labels.label[row]])
    _add_fields(records, images.attributes)
    for record, split in zip(records, images.splits or (), strict=False):
        record["split"] = split
    return sorted(records, key=lambda record: record["id"])


def _categories(table: Table, ids: list[int]) -> list[Record]:
    classes = table.classes
    records: list[Record] = [{"id": number, "name": classes.name(index)} for index, number in enumerate(ids)]
    for record, frequency in zip(records, classes.frequencies or (), strict=False):
        record["frequency"] = frequency
    _add_fields(records, classes.attributes)
    return sorted(records, key=lambda record: record["id"])


def _annotations(table: Truth | Detections, image_ids: Any, class_ids: Any) -> list[Record]:
    columns: dict[str, Any] = {"image_id": image_ids[table.image], "category_id": class_ids[table.label]}
    # Results for masks may have no boxes, and adding some would change their areas.
    if table.boxes is not None or table.masks is None:
        columns["bbox"] = boxes_of(table).xywh
    if table.keypoints is not None:
        columns["keypoints"] = with_visibility(table.keypoints).reshape(len(table), -1)
    for column in columns_of(type(table)):
        if (values := getattr(table, column.name)) is not None:
            columns[column.key] = values.astype(int) if column.kind == "flag" else values
    if isinstance(table, Truth):
        area = np.full(len(table), np.nan) if table.area is None else table.area
        columns["area"] = (
            np.where(np.isnan(area), boxes_of(table).area, area) if table.masks is None else area
        )
        columns.setdefault("iscrowd", np.zeros(len(table), int))
        columns.pop("num_keypoints", None)
        if table.keypoints is not None:
            columns["num_keypoints"] = table.labelled_points().astype(int)
    lists = {name: column.tolist() for name, column in columns.items()}
    if table.masks is not None:
        lists["segmentation"] = list(_segmentations(table.masks))
    records = [dict(zip(lists, values, strict=True)) for values in zip(*lists.values(), strict=True)]
    # A mask's own area is left for the reader to measure.
    for row in np.flatnonzero(np.isnan(columns.get("area", []))):
        del records[row]["area"]
    return records


def _segmentations(masks: Masks) -> Iterator[object]:
    for row, size in enumerate(masks.sizes.tolist()):
        if counts := masks.strings.row(row).tobytes().decode("latin-1") or masks.runs.row(row).tolist():
            yield {"size": size, "counts": counts}
        else:
            points = masks.points.row(row).tolist()
            ends = accumulate(masks.rings.row(row).tolist(), initial=0)
            yield [points[start:end] for start, end in pairwise(ends)]
