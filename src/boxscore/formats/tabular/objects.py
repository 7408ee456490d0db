"""An Arrow table with one object a row, as `Truth` or `Detections`.

A row without a box only lists its image, which then has no objects, or else its class.
"""

import json
from dataclasses import replace
from itertools import chain

import numpy as np
import pyarrow as pa

from boxscore._util.arrays import Bools, Floats, Indices
from boxscore._util.errors import InputError
from boxscore.formats.helpers.faults import without_faulty
from boxscore.formats.helpers.rotation import degrees_of, turned
from boxscore.formats.helpers.spelling import says_total, sums_up
from boxscore.formats.options import WITHOUT_SCORES, ReadOptions, scores_in_truth
from boxscore.formats.tabular.attributes import with_attributes
from boxscore.formats.tabular.box_columns import (
    BoxColumns,
    choose_layout,
    coordinates,
    find_box_columns,
)
from boxscore.formats.tabular.catalogues import class_column, classes_of, image_column, images_of
from boxscore.formats.tabular.sheet import Sheet
from boxscore.tables.objects import AnyTable, Detections, Truth
from boxscore.tables.schema import (
    ANGLES,
    COORDINATES,
    IMAGE_SIZES,
    QUAD,
    Column,
    columns_of,
    filled,
    plain_name,
)
from boxscore.tables.shapes import LAYOUT_WORDS, Boxes

FORMAT_VERSION = 1
METADATA_KEY = b"boxscore"

SCORES = columns_of(Detections)[0].spellings
NUMBER_COLUMNS = frozenset((*SCORES, *COORDINATES, *chain(*IMAGE_SIZES), "area"))


def objects_of(table: pa.Table, options: ReadOptions) -> Truth | Detections:
    return truth_of(table, options) if options.side == "truth" else detections_of(table, options)


def truth_of(table: pa.Table, options: ReadOptions) -> Truth:
    sheet = _without_total(Sheet(table, options.faults))
    truth, rows = _objects(Truth, sheet, table, options)
    if (column := sheet.find(*SCORES)) and not set(sheet.texts(column)[0]) <= {"1", "1.0"}:
        truth = truth.warning(scores_in_truth(sheet.name))
    return _without_reported(truth, sheet, rows)


def detections_of(table: pa.Table, options: ReadOptions) -> Detections:
    sheet = _without_total(Sheet(table, options.faults))
    column = score_column(sheet)
    detections, rows = _objects(Detections, sheet, table, options)
    faulty = np.zeros(len(sheet), np.bool_)
    faulty[rows] = np.isnan(detections.score)
    sheet.refuse(
        faulty, column, f"Each detection needs a score. If this is the truth, give it first. {WITHOUT_SCORES}"
    )
    if sheet.find("isgroupof") and len(detections) > 1 and (detections.score == 1).all():
        raise InputError(f"{sheet.name}: this is Open Images truth, so the two are swapped. Give it first.")
    return _without_reported(detections, sheet, rows)


def _without_reported(table: AnyTable, sheet: Sheet, rows: Bools | slice) -> AnyTable:
    return without_faulty(table, [cells[rows] for cells in sheet.faulty.values()])


def score_column(sheet: Sheet) -> str:
    if (column := sheet.find(*SCORES)) is None:
        raise sheet.lacking(
            "score", "Call it score. If this is the truth, the two are swapped: give it first."
        )
    return column


def _without_total(sheet: Sheet) -> Sheet:
    if any(map(says_total, sheet.last_texts())):
        values = coordinates(sheet, find_box_columns(sheet))
        # With a faulty number the sums cannot be checked.
        if sheet.faulty or sums_up(values):
            sheet.drop_last_row()
    return sheet


def _objects(
    table_type: type[AnyTable], sheet: Sheet, table: pa.Table, options: ReadOptions
) -> tuple[AnyTable, Bools | slice]:
    """Return the objects, and the rows of the sheet that hold one."""
    stored_layout = _stored_layout(sheet, table)
    box_columns = find_box_columns(sheet)
    (images, image), (classes, label) = images_of(sheet), classes_of(sheet)
    values = coordinates(sheet, box_columns)
    sheet.used.update(box_columns.names)
    sizes = _image_sizes(sheet, box_columns, values, image, len(images))
    rows = _object_rows(sheet, box_columns, values, image, label)
    values = values[rows]
    if not isinstance(rows, slice) and len(bare := np.unique(label[~rows & (image >= 0) & (label >= 0)])):
        markers = np.isin(np.arange(len(classes)), bare) & ~np.isin(np.arange(len(classes)), label[rows])
        classes = replace(classes, unlabelled=markers.tolist())
    layout = (not options.boxes and stored_layout) or choose_layout(sheet, box_columns, values, options)
    quads = values.reshape(-1, 4, 2) if len(box_columns.names) == len(QUAD) else None
    is_normalised = layout.endswith("n")
    boxes = (
        Boxes.from_layout(values, layout)
        if quads is None
        else Boxes.enclosing(quads, normalised=is_normalised)
    )

    def numbers_of(column: Column) -> Floats | None:
        if (name := sheet.find(*column.spellings)) is None:
            return None
        sheet.used.add(name)
        # An area beside normalised boxes is a fraction too, which no area range expects.
        if column.name == "area" and is_normalised and not stored_layout:
            return None
        return (sheet.flags(name).astype(np.float64) if column.kind == "flag" else sheet.numbers(name))[rows]

    objects = table_type(
        source=sheet.source(options.format or "frame", layout, rows),
        images=replace(images, sizes=sizes),
        classes=classes,
        image=image[rows],
        label=label[rows],
        boxes=boxes,
        quads=quads if options.needs("quads") else None,
        **filled(table_type, numbers_of),
    )
    if len(box_columns.names) == 1 and not (box_columns.named or options.boxes) and len(objects):
        objects = objects.assuming(
            f"`{box_columns.names[0]}` in {sheet.name} is read as {LAYOUT_WORDS[layout]}."
        )
    if quads is None and options.angles != "none" and (name := angle_column(sheet)):
        degrees = degrees_of(sheet.numbers(name)[rows], name, sheet.name, options)
        objects = objects if degrees is None else turned(objects, degrees, options)
    return with_attributes(objects, sheet, image, label, rows, now=options.attributes), rows


def angle_column(sheet: Sheet) -> str | None:
    """Return the column that may turn the boxes. One of words, such as `front` and `side`, cannot."""
    name = next((name for name in sheet.names if plain_name(name) in ANGLES), None)
    if name is None or any(text[0].isalpha() for text in sheet.texts(name)[0][:100]):
        return None
    sheet.used.add(name)
    return name


def _object_rows(
    sheet: Sheet, columns: BoxColumns, values: Floats, image: Indices, label: Indices
) -> Bools | slice:
    empty = np.isnan(values)
    listed = (image >= 0) & (label >= 0)
    if listed.all() and not empty.any():
        return slice(None)
    boxed = ~empty.all(axis=1)
    # A class that never has a box, in an image that has none, says just that: `No finding`.
    in_use = np.isin(label, label[boxed]) | np.isin(image, image[boxed]) | (not boxed.any())
    rows: Bools = (listed & in_use) | boxed
    advice = "A box needs all its numbers. For an image without objects, leave the class empty too."
    first_empty = np.where(rows & empty.any(axis=1), empty.argmax(axis=1) % len(columns.names), -1)
    for position, column in enumerate(columns.names):
        sheet.refuse(first_empty == position, column, advice)
    sheet.report(rows & (image < 0), image_column(sheet), lambda _: "the box has no image. Fill it in.")
    sheet.report(rows & (label < 0), class_column(sheet), lambda _: "the box has no class. Fill it in.")
    return sheet.sound(rows)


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
        sound = sheet.sound(rows)
        if sides[0] != "width":
            sheet.refuse(differs, columns[0], "A later row gives this image another size. Mend one.")
        # A bare width and height may be the box's own.
        elif differs.any() or np.allclose(
            stated[sound], Boxes.from_layout(values[sound, :4], box.layout).xywh[:, 2:], atol=1
        ):
            return None
        sheet.used.update(columns)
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
