"""An Arrow table with one object a row, as `Truth` or `Detections`.

A row without a box only lists its image, which then has no objects, or its class.
"""

import json
from dataclasses import replace
from itertools import chain
from typing import Any

import numpy as np
import pyarrow as pa

from boxscore._util.arrays import Bools, Floats, Indices
from boxscore._util.errors import InputError
from boxscore.formats.helpers.spelling import says_total, sums_up
from boxscore.formats.options import ReadOptions, scores_in_truth
from boxscore.formats.tabular.box_columns import (
    COORDINATES,
    QUAD,
    BoxColumns,
    choose_layout,
    coordinates,
    find_box_columns,
)
from boxscore.formats.tabular.catalogues import classes_of, images_of
from boxscore.formats.tabular.sheet import Sheet
from boxscore.tables.catalogues import Images
from boxscore.tables.objects import Detections, Truth
from boxscore.tables.schema import IMAGE_SIZES
from boxscore.tables.shapes import Boxes

FORMAT_VERSION = 1
METADATA_KEY = b"boxscore"

SCORES = ("score", "confidence", "conf", "confidencescore", "probability", "prob")
NUMBER_COLUMNS = frozenset((*SCORES, *COORDINATES, *chain(*IMAGE_SIZES), "area"))
FLAG_COLUMNS = {
    "crowd": ("iscrowd", "crowd", "isgroupof"),
    "difficult": ("difficult", "isdifficult"),
    "ignore": ("ignore",),
}


def truth_of(table: pa.Table, options: ReadOptions) -> Truth:
    sheet = _without_total(Sheet(table))
    columns, rows = _common_columns(sheet, table, options)
    for field, spellings in FLAG_COLUMNS.items():
        if column := sheet.find(*spellings):
            columns[field] = sheet.flags(column)[rows]
    if (column := sheet.find(*SCORES)) and not set(sheet.texts(column)[0]) <= {"1", "1.0"}:
        columns["source"] = replace(columns["source"], warnings=(scores_in_truth(sheet.name),))
    return Truth(**columns)


def detections_of(table: pa.Table, options: ReadOptions) -> Detections:
    sheet = _without_total(Sheet(table))
    column = score_column(sheet)
    columns, rows = _common_columns(sheet, table, options)
    scores = sheet.numbers(column)
    faulty = np.zeros(len(sheet), np.bool_)
    faulty[rows] = np.isnan(scores[rows])
    sheet.refuse(faulty, column, "Each detection needs a score. If this is the truth, give it first.")
    if sheet.find("isgroupof") and len(scores) > 1 and (scores == 1).all():
        raise InputError(f"{sheet.name}: this is Open Images truth, so the two are swapped. Give it first.")
    return Detections(**columns, score=scores[rows])


def score_column(sheet: Sheet) -> str:
    if (column := sheet.find(*SCORES)) is None:
        raise sheet.lacking(
            "score", "Call it score. If this is the truth, the two are swapped: give it first."
        )
    return column


def _without_total(sheet: Sheet) -> Sheet:
    if any(map(says_total, sheet.last_texts())) and sums_up(coordinates(sheet, find_box_columns(sheet))):
        sheet.drop_last_row()
    return sheet


def _common_columns(
    sheet: Sheet, table: pa.Table, options: ReadOptions
) -> tuple[dict[str, Any], Bools | slice]:
    """Return the fields that truth and detections share, and the rows that hold an object."""
    stored_layout = _stored_layout(sheet, table)
    box_columns = find_box_columns(sheet)
    (images, image), (classes, label) = images_of(sheet), classes_of(sheet)
    values = coordinates(sheet, box_columns)
    sizes = _image_sizes(sheet, box_columns, values, image, len(images))
    rows = _object_rows(sheet, box_columns, values, image, label)
    values = values[rows]
    layout = (not options.boxes and stored_layout) or choose_layout(sheet, box_columns, values, options)
    quads = values.reshape(-1, 4, 2) if len(box_columns.names) == len(QUAD) else None
    # An area beside normalised boxes is a fraction too, which no area range expects.
    has_areas = options.side == "truth" and (stored_layout or not layout.endswith("n"))
    area = sheet.find("area") if has_areas else None
    columns = {
        "source": sheet.source(options.format or "frame", layout, rows),
        "images": Images(images.keys, images.file_names, sizes),
        "classes": classes,
        "image": image[rows],
        "label": label[rows],
        "boxes": Boxes.from_layout(values, layout)
        if quads is None
        else Boxes.enclosing(quads, normalised=layout.endswith("n")),
        "quads": quads if options.iou_type == "obb" else None,
        "area": sheet.numbers(area)[rows] if area else None,
    }
    return columns, rows


def _object_rows(
    sheet: Sheet, columns: BoxColumns, values: Floats, image: Indices, label: Indices
) -> Bools | slice:
    empty = np.isnan(values)
    listed = (image >= 0) & (label >= 0)
    if listed.all() and not empty.any():
        return slice(None)
    rows: Bools = listed | ~empty.all(axis=1)
    for position in range(values.shape[1]):
        column = columns.names[position % len(columns.names)]
        advice = "A box needs all its numbers. For an image without objects, leave the class empty too."
        sheet.refuse(rows & empty[:, position], column, advice)
    for codes, meaning in (image, "image"), (label, "class"):
        if (faulty := rows & (codes < 0)).any():
            raise InputError(f"{sheet.where(int(faulty.argmax()))}: the box has no {meaning}. Fill it in.")
    return rows


def _image_sizes(sheet: Sheet, box: BoxColumns, values: Floats, image: Indices, count: int) -> Floats | None:
    for sides in IMAGE_SIZES:
        columns = [column for side in sides if (column := sheet.find(side))]
        if len(columns) < 2 or columns[0] in box.names:
            continue
        stated = np.column_stack([sheet.numbers(column) for column in columns])
        rows = (image >= 0) & (stated[:, 0] > 0) & (stated[:, 1] > 0)
        sizes = np.full((count + 1, 2), np.nan)
        sizes[image[rows]] = stated[rows]
        differs = rows & (sizes[image] != stated).any(axis=1)
        if sides[0] != "width":
            sheet.refuse(differs, columns[0], "A later row gives this image another size. Mend one.")
        # A bare width and height may be the box's own.
        elif differs.any() or np.allclose(
            stated[rows], Boxes.from_layout(values[rows, :4], box.layout).xywh[:, 2:], atol=1
        ):
            return None
        return sizes[:-1] if rows.any() else None
    return None


def _stored_layout(sheet: Sheet, table: pa.Table) -> str | None:
    """Return the layout that a Parquet file of ours notes, as long as it has the columns that it had."""
    try:
        note = json.loads((table.schema.metadata or {}).get(METADATA_KEY, b"{}"))
        if not note or note["format_version"] == FORMAT_VERSION:
            return note.get("layout") if note.get("columns") == table.column_names else None
    except (ValueError, LookupError, TypeError, AttributeError):
        pass
    raise InputError(f"{sheet.name}: it is not in format version {FORMAT_VERSION}. Upgrade boxscore.")
