"""Reading shapes that may or may not have scores, as either of the two tables."""

from collections.abc import Iterator
from dataclasses import dataclass, field, fields, replace
from typing import Any

import numpy as np

from boxscore._util.arrays import Floats
from boxscore._util.errors import InputError
from boxscore.formats.helpers.drags import with_drags_undone
from boxscore.formats.options import WITHOUT_SCORES, ReadOptions
from boxscore.loading.non_objects import without_placeholders
from boxscore.loading.sources import read
from boxscore.tables.objects import AnyTable, Detections, Side, Table, Truth, with_visibility


@dataclass(eq=False)
class EitherSide:
    """A `Loader`'s way to read. It keeps the scores aside, by the rows as they were read."""

    scores: dict[Side, Floats | None] = field(default_factory=dict)
    lists_images: bool = False
    """Whether the truth names its images without shapes too."""

    def __call__(self, given: object, options: ReadOptions, kind: type[AnyTable]) -> AnyTable:
        table = _scored_or_not(
            list(given) if isinstance(given, Iterator) and not hasattr(given, "read") else given, options
        )
        scores = table.score if isinstance(table, Detections) else None
        if scores is not None and not (is_finite := np.isfinite(scores)).all():
            raise InputError(
                f"{table.where(int(is_finite.argmin()))}: the score is missing or not finite. "
                "Give every shape one, or none."
            )
        # Scores that are all 1 only fill the column.
        self.scores[kind.side] = None if scores is None or (scores == 1).all() else scores
        if kind is Truth:
            source = table.source
            has_files = source.file_per_image and source.format != "yolo"
            self.lists_images = isinstance(table, Truth) and (has_files or source.format == "coco")
        return table if isinstance(table, kind) else _as(kind, table)

    def scores_of(self, table: Table) -> Floats | None:
        scores = self.scores[table.side]
        return None if scores is None else scores[table.rows_as_read()]


def _scored_or_not(given: object, options: ReadOptions) -> Table:
    options = replace(options, prefix=options.option("").rstrip("_"))
    if isinstance(given, Truth | Detections):
        return read(given, options, type(given))
    as_truth = replace(options, side="truth")
    try:
        table = read(given, replace(options, side="detections", needs_scores=False), Detections)
    except InputError as refusal:
        try:
            return read(given, as_truth, Truth)
        except InputError as other:
            raise other if WITHOUT_SCORES in refusal.message else refusal from None
    # A whole COCO dataset without scores is a truth, and may have crowds. A list of results never is.
    is_dataset = (table.source.format, table.source.unit) == ("coco", "annotation")
    return read(given, as_truth, Truth) if is_dataset and (table.score == 1).all() else table


def _as(kind: type[AnyTable], table: Table) -> AnyTable:
    own: dict[str, Any] = {}
    if isinstance(table, Truth):
        table = with_drags_undone(without_placeholders(table))
        if no_objects := [
            flags for flags in (table.crowd, table.region) if flags is not None and flags.any()
        ]:
            table = table.take(~np.any(no_objects, axis=0))
        own["score"] = np.ones(len(table))
    elif table.keypoints is not None:
        own["keypoints"] = with_visibility(table.keypoints)
    return kind(**{each.name: getattr(table, each.name) for each in fields(Table)} | own)
