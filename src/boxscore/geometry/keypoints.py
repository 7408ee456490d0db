"""Poses, compared by COCO's object keypoint similarity (OKS).

OKS is the mean, over the truth's labelled points, of exp(-d² / (2 (2 sigma)² area)). For a truth
without one, all points count and d is the distance to its box, grown by its size on each side;
or else, if the protocol counts it as missed, OKS is 0.
"""

from collections.abc import Sequence

import numpy as np

from boxscore._util.arrays import Bools, Floats, Indices, offsets_of
from boxscore._util.errors import InputError
from boxscore._util.messages import Remedy
from boxscore._util.wording import counted
from boxscore.geometry import _keypoints
from boxscore.geometry.base import SCORE_BOXES, Drawing, Geometry, Outlines, drawings_of, sizing_boxes
from boxscore.protocols.benchmarks import COCO_KEYPOINTS
from boxscore.protocols.rules import Protocol
from boxscore.tables.objects import AnyTable, Detections, Table, Truth, with_visibility
from boxscore.tables.shapes import Boxes

BATCH_POINTS = 1 << 16


def prepare(truth: Truth, detections: Detections, protocol: Protocol) -> Geometry:
    """A truth's area is the stated one, or else that of its box, or else that around its points."""
    sigmas = np.array(sigmas_for(truth, detections, protocol), np.float64)
    if len(sigmas) == 0 or not (np.isfinite(sigmas) & (sigmas > 0)).all():
        raise InputError(f"Give one positive sigma for each keypoint, not {protocol.keypoint_sigmas}.")
    true = with_visibility(_poses(truth, len(sigmas)))
    _refuse_pairs_read_as_triples(truth, detections)
    found = _poses(detections, len(sigmas))
    labelled = true[:, :, 2] > 0
    counts, misses_empty = labelled.sum(axis=1, dtype=np.int64), protocol.empty_poses == "missed"

    boxes = truth.boxes or _labelled_extents(true, labelled)
    areas = boxes.area if truth.area is None else np.where(np.isnan(truth.area), boxes.area, truth.area)
    scales = areas if protocol.oks_box_share is None else boxes.area * protocol.oks_box_share
    poses = found.reshape(-1, len(sigmas) * found.shape[2]), true.reshape(-1, len(sigmas) * 3)
    columns = *poses, boxes.xywh, scales + 2**-52, counts, (sigmas * 2) ** 2

    def measure(rows: Indices, truth_rows: Indices, regions: Bools, floor: float) -> Floats:
        similarities = np.zeros(len(rows))
        step = max(1, BATCH_POINTS // len(sigmas))
        terms = np.empty(min(step, len(rows)) * (len(sigmas) + 1))
        for start in range(0, len(rows), step):
            batch = slice(start, start + step)
            lengths = np.empty(len(rows[batch]), np.int32)
            used = _keypoints.exponents(*columns, rows[batch], truth_rows[batch], floor, terms, lengths)
            kept = np.flatnonzero(lengths)
            # NumPy's own exp and pairwise sum keep the last bit. `reduceat` adds up all but the first
            # term as `sum` would, so the first is a zero.
            sums = np.add.reduceat(np.exp(terms[:used]), offsets_of(lengths[kept] + 1)[:-1])
            similarities[start + kept] = sums / lengths[kept]
        return np.where(counts[truth_rows] > 0, similarities, 0) if misses_empty else similarities

    sizes = sizing_boxes(detections, protocol) or Boxes.enclosing(found)
    return Geometry(
        Outlines(boxes, areas, extents=lambda rows: _labelled_extents(true[rows], labelled[rows])),
        Outlines(sizes, sizes.area, extents=lambda rows: Boxes.enclosing(found[rows])),
        measure,
        unmeasurable=None if misses_empty else truth.labelled_points() == 0,
        overlaps_apart=True,
    )


def sigmas_for(truth: Truth, detections: Detections, protocol: Protocol) -> tuple[float, ...]:
    """Return the protocol's sigmas or, where it leaves them to the dataset, those that suit the poses."""
    if protocol.keypoint_sigmas or protocol.default_sigmas != "dataset":
        return protocol.keypoint_sigmas
    if truth.keypoint_sigmas:
        return truth.keypoint_sigmas
    people = COCO_KEYPOINTS.keypoint_sigmas
    points = point_count(truth) or point_count(detections) or len(people)
    return people if points == len(people) and truth.states_visibility else (1 / points,) * points


def point_count(table: Table) -> int:
    """Return how many points a pose has, or 0 if there is none."""
    return table.keypoints.shape[1] if table.keypoints is not None and len(table) else 0


def _refuse_pairs_read_as_triples(truth: Truth, detections: Detections) -> None:
    points = point_count(truth)
    if points and detections.source.format == "coco" and 3 * point_count(detections) == 2 * points:
        raise InputError(
            f"{detections.source.name} has {2 * points} numbers for the truth's {points} keypoints. "
            f"Write 3 for each, or give the file itself beside YOLO truth whose `kpt_shape` is [{points}, 2]."
        )


def _poses(table: Table, points: int) -> Floats:
    if len(table) == 0:
        return np.empty((0, points, 3))
    if table.keypoints is None:
        raise InputError(f"{table.source.name} holds no keypoints.", SCORE_BOXES)
    if table.keypoints.shape[1] != points:
        stated = table.keypoint_sigmas if isinstance(table, Truth) else ()
        raise InputError(
            f"{table.source.name} has {counted(table.keypoints.shape[1], 'keypoint')} an object, but "
            f"there are sigmas for {points}.",
            Remedy("keypoint_sigmas", list(stated), "For the dataset's own, pass {}.")
            if stated
            else Remedy("keypoint_sigmas", sentence="Give a sigma for each keypoint with {}."),
        )
    return np.ascontiguousarray(table.keypoints, np.float64)


def _labelled_extents(poses: Floats, labelled: Bools) -> Boxes:
    """Return the box around each pose's labelled points; it is empty where there are none."""
    first = np.nan_to_num(poses[np.arange(len(poses)), labelled.argmax(axis=1), None])
    return Boxes.enclosing(np.where(labelled[:, :, None], poses, first))


def as_scored(table: AnyTable) -> AnyTable:
    return table


def drawings(tables: Sequence[Table], scale: Floats) -> list[list[Drawing]]:
    return [_drawings(table, scale) for table in tables]


def _drawings(table: Table, scale: Floats) -> list[Drawing]:
    """Unlabelled points lie at the origin, and the box is that around the others."""
    if table.keypoints is None or not len(table):
        return []
    points = table.keypoints[:, :, :2]
    # A detector's third number is a confidence, which plays no part in scoring.
    seen: Bools = (
        (points[:, :, 0] != 0) | (points[:, :, 1] != 0)
        if isinstance(table, Detections)
        else table.keypoints[:, :, 2] > 0
    )
    stated = table.boxes.xyxy if table.boxes else 0
    boxes = np.where(seen.any(axis=1, keepdims=True), _labelled_extents(points, seen).xyxy, stated)
    return drawings_of(scale, points=np.where(seen[:, :, None], points, 0), box=boxes)
