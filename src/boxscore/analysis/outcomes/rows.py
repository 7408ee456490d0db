"""The rows of the tables of detections and objects, from columns that can be cut and sent to a worker."""

from dataclasses import replace
from typing import Any, NamedTuple, Self

import numpy as np
import pyarrow as pa
from numpy.typing import NDArray

from boxscore._util.arrays import Floats, Indices, Offsets, Rows
from boxscore._util.frozen import frozen
from boxscore.analysis.errors.types import NO_ERROR
from boxscore.analysis.outcomes import cells
from boxscore.analysis.outcomes.columns import Side
from boxscore.engine.verdicts import Verdict
from boxscore.formats.helpers.arrow import from_numbers
from boxscore.tables.objects import Detections, Table
from boxscore.tables.repeats import check_repeats
from boxscore.tables.scaling import is_normalised


@frozen
class Catalogues:
    """The names and attributes of a table's images and classes, as Arrow columns."""

    image_names: pa.Array
    image_attributes: cells.Columns
    class_names: pa.Array
    class_attributes: cells.Columns

    @classmethod
    def of(cls, table: Table) -> Self:
        return cls(
            cells.image_names(table.images),
            cells.attribute_columns(table.images.attributes),
            cells.texts(table.classes.all_names()),
            cells.attribute_columns(table.classes.attributes),
        )


@frozen
class PlainRows:
    """What is known of some detections or objects without matching them."""

    catalogues: Catalogues
    position: Rows
    """Rises with the order of the source."""
    row: Offsets
    image: Indices
    label: Indices
    score: Floats | None
    """None for objects."""
    corners: Floats
    attributes: cells.Columns

    @classmethod
    def of(cls, table: Table, corners: Floats) -> Self:
        check_repeats(table, table.image, table.label)
        return cls(
            Catalogues.of(table),
            table.rows_as_read(),
            source_rows(table, np.arange(len(table))),
            table.image,
            table.label,
            table.score if isinstance(table, Detections) else None,
            corners,
            cells.attribute_columns(table.attributes),
        )

    @classmethod
    def left_out_of(cls, table: Table) -> Self | None:
        """Return the rows that were read but not scored, such as those of other images or classes."""
        if table.as_read is None:
            return None
        is_left_out = np.ones(table.rows_read, np.bool_)
        is_left_out[table.rows_as_read()] = False
        others = table.as_read.take(is_left_out)
        if others.boxes is None or is_normalised(others) != is_normalised(table):
            return cls.of(others, np.full((len(others), 4), np.nan))
        return cls.of(others, others.boxes.xyxy)

    def take(self, rows: Rows) -> Self:
        taken: dict[str, Any] = {
            name: values[rows] for name, values in vars(self).items() if isinstance(values, np.ndarray)
        }
        return replace(self, **taken, attributes=cells.picked_from(self.attributes, rows))


class Judgements(NamedTuple):
    """What became of some rows. Without a partner on the other side, the last four are -1 or NaN."""

    verdict: NDArray[np.uint8]
    error: NDArray[np.int8]
    partner_row: Offsets
    partner_label: Indices
    partner_score: Floats
    overlap: Floats

    @classmethod
    def of(cls, side: Side, other: Table, other_rows: Offsets) -> Self:
        """`other_rows` has the `row` of each of the other side's rows."""
        scores = other.score if isinstance(other, Detections) else np.full(len(other), np.nan)
        return cls(
            side.verdict,
            side.error,
            np.append(other_rows, -1)[side.partner],
            np.append(other.label, np.int32(-1))[side.partner],
            np.append(scores, np.nan)[side.partner],
            side.overlap,
        )

    @classmethod
    def ignored(cls, count: int) -> Self:
        return cls(
            np.full(count, Verdict.IGNORED, np.uint8),
            np.full(count, NO_ERROR, np.int8),
            np.full(count, -1, np.int64),
            np.full(count, -1, np.int32),
            np.full(count, np.nan),
            np.full(count, np.nan),
        )

    def columns(self) -> dict[str, NDArray[Any]]:
        return self._asdict()

    def take(self, rows: Rows) -> "Judgements":
        return Judgements(**{name: column[rows] for name, column in self.columns().items()})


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


def in_source_order(scored: PlainRows, judgements: Judgements, left_out: PlainRows | None) -> pa.Table:
    """Rows that were left out count as ignored."""
    table = _table(scored, judgements)
    if left_out is None:
        return table
    others = _like(table, _table(left_out, Judgements.ignored(len(left_out.row))))
    order = np.argsort(np.append(scored.position, left_out.position), kind="stable")
    return pa.concat_tables([table, others]).take(from_numbers(order))


def _like(model: pa.Table, table: pa.Table) -> pa.Table:
    """Give a table the columns of another. An image's id and its name, say, differ in type."""

    def column(field: pa.Field) -> pa.ChunkedArray:
        has_it = field.name in table.column_names and (field.type in (pa.string(), table[field.name].type))
        return table[field.name].cast(field.type) if has_it else pa.nulls(len(table), field.type)

    return pa.Table.from_arrays(list(map(column, model.schema)), schema=model.schema)


def _table(rows: PlainRows, judgements: Judgements) -> pa.Table:
    catalogues = rows.catalogues
    partner_row = cells.positions_or_null(judgements.partner_row)
    partner_class = cells.picked(catalogues.class_names, judgements.partner_label)
    if rows.score is None:
        partner_score = cells.numbers(judgements.partner_score)
        partners = {"detection": partner_row, "detected_class": partner_class, "score": partner_score}
    else:
        partners = {"object": partner_row, "true_class": partner_class}
    fixed = {
        "row": from_numbers(rows.row),
        "image": cells.picked(catalogues.image_names, rows.image),
        "class": cells.picked(catalogues.class_names, rows.label),
        **({} if rows.score is None else {"score": cells.numbers(rows.score)}),
        **cells.corner_columns(rows.corners),
        "verdict": cells.picked(cells.texts([each.name.lower() for each in Verdict]), judgements.verdict),
        "error": cells.error_names(judgements.error),
        **partners,
        "iou": cells.numbers(judgements.overlap),
    }
    attributes = (
        cells.picked_from(catalogues.class_attributes, rows.label)
        | cells.picked_from(catalogues.image_attributes, rows.image)
        | rows.attributes
    )
    return cells.table_of(fixed, attributes)
