"""The outcome tables: a row for every detection, object or image, in the order of its source."""

import json
from collections.abc import Callable, Mapping
from typing import TYPE_CHECKING, get_args

import numpy as np
import pyarrow as pa

from boxscore._util.arrays import Offsets
from boxscore._util.errors import unknown_name
from boxscore.analysis.outcomes import cells
from boxscore.analysis.outcomes.columns import Outcomes, Side
from boxscore.analysis.outcomes.rows import Judgements, PlainRows, in_source_order, source_rows
from boxscore.engine.result import TableKind
from boxscore.engine.verdicts import Verdict
from boxscore.formats.helpers.arrow import from_numbers
from boxscore.protocols.rules import Protocol
from boxscore.tables.catalogues import Images

if TYPE_CHECKING:
    import pandas

FORMAT = "boxscore-outcomes"
FORMAT_VERSION = 1
METADATA_KEY = b"boxscore.outcomes"
KINDS: tuple[TableKind, ...] = get_args(TableKind)


def outcome_table(outcomes: Outcomes, kind: str) -> pa.Table:
    return table_of_sides(outcomes.detections, outcomes.objects, kind, _about(outcomes))


def table_of_sides(detections: Side, objects: Side, kind: str, about: dict[str, object]) -> pa.Table:
    builders: dict[str, Callable[[], pa.Table]] = {
        "detections": lambda: _table_of(detections, objects),
        "objects": lambda: _table_of(objects, detections),
        "images": lambda: images_table(objects.table.images, image_counts(detections, objects)),
    }
    if kind not in builders:
        raise unknown_name("table", kind, builders)
    return described(builders[kind](), kind, about)


def as_frame(table: pa.Table) -> "pandas.DataFrame":
    # Rows and ids with gaps would otherwise become floats. Past the twelfth column, one is an attribute.
    gapped = {name: "Int64" for name in ("object", "detection") if name in table.column_names[:12]}
    return table.to_pandas().astype(gapped)


def with_description(table: pa.Table, outcomes: Outcomes, kind: str) -> pa.Table:
    return described(table, kind, _about(outcomes))


def _about(outcomes: Outcomes) -> dict[str, object]:
    return settings_of(outcomes.result.protocol, outcomes.iou_index, outcomes.score)


def settings_of(protocol: Protocol, iou_index: int = 0, score: float | None = None) -> dict[str, object]:
    return {"protocol": protocol.name, "iou": round(protocol.iou_thresholds[iou_index], 10), "score": score}


def described(table: pa.Table, kind: str, about: dict[str, object]) -> pa.Table:
    note = {"format": FORMAT, "format_version": FORMAT_VERSION, "kind": kind, **about}
    return table.replace_schema_metadata({METADATA_KEY: json.dumps(note)})


def _table_of(side: Side, other: Side) -> pa.Table:
    return in_source_order(
        PlainRows.of(side.table, side.corners),
        Judgements.of(side, other.table, source_rows(other.table, np.arange(len(other.table)))),
        PlainRows.left_out_of(side.table),
    )


def image_counts(detections: Side, objects: Side) -> dict[str, Offsets]:
    return {
        "objects": objects.table.image_counts(),
        "detections": detections.table.image_counts(),
        "tp": detections.image_counts(Verdict.TP),
        "fp": detections.image_counts(Verdict.FP),
        "fn": objects.image_counts(Verdict.FN),
    }


def images_table(images: Images, counts: Mapping[str, Offsets]) -> pa.Table:
    width, height = map(cells.numbers, images.known_sizes().T)
    fixed = {"image": cells.image_names(images), "width": width, "height": height}
    fixed |= {name: from_numbers(values) for name, values in counts.items()}
    return cells.table_of(fixed, cells.attribute_columns(images.attributes))
