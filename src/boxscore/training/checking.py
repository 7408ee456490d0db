"""Checking the values of a batch as it comes, while its images can still be named."""

import warnings
from collections.abc import Sequence
from dataclasses import KW_ONLY

import numpy as np

from boxscore import geometry
from boxscore._util.errors import InputError, InputWarning
from boxscore._util.frozen import frozen
from boxscore.formats.batches.batch import Batch, BatchRows
from boxscore.loading.checks.problems import refuse_fatal
from boxscore.loading.checks.values import are_plainly_sound, value_problems
from boxscore.protocols.rules import Protocol
from boxscore.tables.catalogues import Classes
from boxscore.tables.masks import MAX_COORDINATE
from boxscore.tables.objects import AnyTable, Detections, Truth
from boxscore.tables.shapes import Boxes
from boxscore.tables.source import Source

# It names no box, so that a loop shows it once.
_INVERTED_BOXES = (
    "Some boxes in `preds`, read as {}, have a negative width or height, and can match nothing. An untrained "
    "model makes such boxes; for any other, check the layout."
)
_NO_BOXES = Boxes.from_layout([], "xyxy")


def check_batch(
    batch: Batch, protocols: Sequence[Protocol], layout: str, true_layout: str | None = None
) -> None:
    """Refuse now whatever matching would refuse later, or score wrongly. Inverted predictions are scored."""
    if _is_plainly_sound(batch.truth, protocols) and _is_plainly_sound(batch.detections, protocols):
        return
    truth = _located(batch.truth, Truth, "targets", true_layout or layout)
    detections = _located(batch.detections, Detections, "preds", layout)
    refuse_fatal(value_problems(truth))
    problems = list(value_problems(detections))
    refuse_fatal(problem for problem in problems if not problem.overruled_by)
    for protocol in protocols:
        geometry.prepare(truth, detections, protocol)
    if problems:
        warnings.warn(_INVERTED_BOXES.format(layout), InputWarning, stacklevel=3)


def point_counts(batch: Batch) -> set[int]:
    """Return how many points the poses of each side have."""
    sides = batch.truth, batch.detections
    return {
        side.columns["keypoints"].shape[1]
        for side in sides
        if len(side.labels) and "keypoints" in side.columns
    }


def one_skeleton(counts: set[int]) -> set[int]:
    """Refuse poses of several sizes, which sigmas that are left to the data would let pass."""
    if len(counts) > 1:
        raise InputError(
            f"Some poses have {min(counts)} keypoints and others {max(counts)}. Give all the same points."
        )
    return counts


def _is_plainly_sound(side: BatchRows, protocols: Sequence[Protocol]) -> bool:
    """Whether the values need no closer look, which would take building a table. Masks always do."""
    columns = side.columns
    if "masks" in columns:
        return False
    if (points := columns.get("keypoints", columns.get("quads"))) is not None and len(points):
        sizes = {rules.shape.corners or len(rules.keypoint_sigmas) for rules in protocols}
        fits = points.shape[1] > 0 and sizes <= {0, points.shape[1]}  # Without sigmas, any skeleton does.
        if not fits or not np.abs(points).max(initial=0) <= MAX_COORDINATE:
            return False
    return are_plainly_sound(columns.get("boxes", _NO_BOXES), columns.get("score"), columns.get("area"))


@frozen
class _InBatch(Source):
    _: KW_ONLY
    counts: Sequence[int]

    def where(self, row: int) -> str:
        index = int(np.searchsorted(np.cumsum(self.counts), row, side="right"))
        return f"{self.name}[{index}], object {row - sum(self.counts[:index])}"


def _located(objects: BatchRows, kind: type[AnyTable], name: str, layout: str) -> AnyTable:
    source = _InBatch(name, "batch", layout, counts=objects.counts)
    return objects.table(kind, source, Classes([0]), np.zeros(len(objects.labels), np.int32))
