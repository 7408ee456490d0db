"""The outcome tables: a row for every detection, object or image, in the order of its source."""

import json
from collections.abc import Callable
from typing import TYPE_CHECKING, get_args

import numpy as np
import pyarrow as pa
from numpy.typing import NDArray

from boxscore._util.arrays import Floats, Offsets, Rows
from boxscore._util.errors import unknown_name
from boxscore.analysis.errors.types import NO_ERROR
from boxscore.analysis.outcomes import cells
from boxscore.analysis.outcomes.columns import Outcomes, Side
from boxscore.engine.result import TableKind
from boxscore.engine.verdicts import Verdict
from boxscore.formats.helpers.arrow import from_numbers
from boxscore.tables.objects import Detections, Table
from boxscore.tables.scaling import is_normalised

if TYPE_CHECKING:
    import pandas

FORMAT = "boxscore-outcomes"
FORMAT_VERSION = 1
METADATA_KEY = b"boxscore.outcomes"
KINDS: tuple[TableKind, ...] = get_args(TableKind)


def outcome_table(outcomes: Outcomes, kind: str) -> pa.Table:
    return table_of_sides(outcomes.detections, outcomes.objects, kind, _about(outcomes))


def table_of_sides(detections: Side, objects: Side, kind: str, about: dict[str, object]) -> pa.Table:
    builders: dict[str, Callable[[Side, Side], pa.Table]] = {
        "detections": _detections,
        "objects": _objects,
        "images": _images,
    }
    if kind not in builders:
        raise unknown_name("table", kind, builders)
    return _described(builders[kind](detections, objects), kind, about)


def as_frame(table: pa.Table) -> "pandas.DataFrame":
    # Rows and ids with gaps would otherwise become floats.
    gapped = {name: "Int64" for name in ("object", "detection") if name in table.column_names[:12]}
    return table.to_pandas().astype(gapped)


def with_description(table: pa.Table, outcomes: Outcomes, kind: str) -> pa.Table:
    return _described(table, kind, _about(outcomes))


def _about(outcomes: Outcomes) -> dict[str, object]:
    return {"protocol": outcomes.result.protocol.name, "iou": outcomes.iou, "score": outcomes.score}


def _described(table: pa.Table, kind: str, about: dict[str, object]) -> pa.Table:
    note = {"format": FORMAT, "format_version": FORMAT_VERSION, "kind": kind, **about}
    return table.replace_schema_metadata({METADATA_KEY: json.dumps(note)})


def source_rows(table: Table, rows: Rows) -> Offsets:
    """Return the `row` that the user knows each of these by, and -1 for -1.

    That is its place among the objects that were read, or in a frame among all rows.
    """
    return np.append(_row_numbers(table)[table.rows_as_read()], -1)[rows]


def _row_numbers(table: Table) -> Offsets:
    source = table.source
    if source.unit == "row" and source.numbers is not None and not source.files:
        return source.numbers.astype(np.int64) - 1
    return np.arange(table.rows_read)


def _detections(side: Side, objects: Side) -> pa.Table:
    truth = objects.table
    true_labels = np.append(truth.label, -1)[side.partner]
    partners = {
        "object": cells.positions_or_null(source_rows(truth, side.partner)),
        "true_class": cells.picked(cells.texts(truth.classes.all_names()), true_labels),
        "iou": cells.numbers(side.overlap),
    }
    return _in_source_order(side, partners)


def _objects(found: Side, side: Side) -> pa.Table:
    detections = found.table
    assert isinstance(detections, Detections)
    labels = np.append(detections.label, -1)[side.partner]
    partners = {
        "detection": cells.positions_or_null(source_rows(detections, side.partner)),
        "detected_class": cells.picked(cells.texts(detections.classes.all_names()), labels),
        "score": cells.numbers(np.append(detections.score, np.nan)[side.partner]),
        "iou": cells.numbers(side.overlap),
    }
    return _in_source_order(side, partners)


def _images(detections: Side, objects: Side) -> pa.Table:
    images = objects.table.images
    width, height = map(cells.numbers, images.known_sizes().T)
    counts = {
        "objects": objects.table.image_counts(),
        "detections": detections.table.image_counts(),
        "tp": detections.image_counts(Verdict.TP),
        "fp": detections.image_counts(Verdict.FP),
        "fn": objects.image_counts(Verdict.FN),
    }
    fixed = {"image": cells.image_names(images), "width": width, "height": height}
    fixed |= {name: from_numbers(values) for name, values in counts.items()}
    return cells.table_of(fixed, cells.attribute_columns(images.attributes))


def _in_source_order(side: Side, partners: cells.Columns) -> pa.Table:
    """Rows that were left out, such as those of other images or classes, count as ignored."""
    table = side.table
    scored = _rows(table, side.corners, side.verdict, side.error, partners)
    if table.as_read is None:
        return scored
    is_left_out = np.ones(table.rows_read, np.bool_)
    is_left_out[table.rows_as_read()] = False
    others = table.as_read.take(is_left_out)
    has_boxes = others.boxes is not None and is_normalised(others) == is_normalised(table)
    left_out = _rows(
        others,
        others.boxes.xyxy if others.boxes is not None and has_boxes else np.full((len(others), 4), np.nan),
        np.full(len(others), Verdict.IGNORED, np.uint8),
        np.full(len(others), NO_ERROR, np.int8),
        {name: pa.nulls(len(others), column.type) for name, column in partners.items()},
    )
    order = np.argsort(np.append(table.rows_as_read(), others.rows_as_read()), kind="stable")
    return pa.concat_tables([scored, _like(scored, left_out)]).take(from_numbers(order))


def _like(model: pa.Table, table: pa.Table) -> pa.Table:
    """Give a table the columns of another. An image's id and its name, say, differ in type."""

    def column(field: pa.Field) -> pa.ChunkedArray:
        has_it = field.name in table.column_names and (field.type in (pa.string(), table[field.name].type))
        return table[field.name].cast(field.type) if has_it else pa.nulls(len(table), field.type)

    return pa.Table.from_arrays(list(map(column, model.schema)), schema=model.schema)


def _rows(
    table: Table,
    corners: Floats,
    verdict: NDArray[np.uint8],
    error: NDArray[np.int8],
    partners: cells.Columns,
) -> pa.Table:
    fixed = {
        "row": from_numbers(source_rows(table, np.arange(len(table)))),
        "image": cells.picked(cells.image_names(table.images), table.image),
        "class": cells.picked(cells.texts(table.classes.all_names()), table.label),
        **({"score": cells.numbers(table.score)} if isinstance(table, Detections) else {}),
        **cells.corner_columns(corners),
        "verdict": cells.picked(cells.texts([each.name.lower() for each in Verdict]), verdict),
        "error": cells.error_names(error),
        **partners,
    }
    attributes = (
        cells.attribute_columns(table.classes.attributes, table.label)
        | cells.attribute_columns(table.images.attributes, table.image)
        | cells.attribute_columns(table.attributes)
    )
    return cells.table_of(fixed, attributes)
