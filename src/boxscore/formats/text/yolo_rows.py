"""What the numbers on YOLO lines mean: a box, a polygon, four corners, or a box and its keypoints."""

from dataclasses import replace
from typing import Any

import numpy as np

from boxscore._util.arrays import Bools, Floats, Indices, Ragged, offsets_of
from boxscore._util.messages import Remedy
from boxscore.formats.options import WITHOUT_SCORES, ReadOptions
from boxscore.formats.text.labels import starts_with_column
from boxscore.formats.text.lines import Lines
from boxscore.protocols.shapes import IouType
from boxscore.tables.attributes import Attribute
from boxscore.tables.shapes import Boxes, Masks

KeypointShape = tuple[int, int]

# Unclipped boxes overshoot their image, but not by several times its size.
LARGEST_FRACTION = 4
COCO_KEYPOINTS = 17

_ROW = "A YOLO line is `class cx cy w h` or `class x1 y1 x2 y2 x3 y3 ...`"
_NO_SCORE = (
    f"The score is missing, or this is the truth. Save predictions with `save_conf=True`. {WITHOUT_SCORES}"
)


def refuse_words(lines: Lines) -> None:
    """Refuse words among the numbers. This comes first, since such a line seems to lack some numbers."""
    lines.refuse(lines.with_text([starts_with_column(text) for text in lines.texts]), f"{_ROW}, all numbers.")


def guess_keypoint_shape(lines: Lines, options: ReadOptions) -> KeypointShape | None:
    """Return the points and values a point of pose lines that no description announces."""
    if not len(lines):
        return None
    # The commonest count decides, so that a faulty line is blamed and not all the others.
    width = int(np.bincount(lines.counts).argmax())
    if options.truth is not None and options.truth.keypoints is not None:
        points = options.truth.keypoints.shape[1]
        return next(((points, size) for size in (3, 2) if width - 5 - points * size in (0, 1)), None)
    scored = options.side == "detections"
    extra, usual = width - 4 - scored, lines.counts == width
    may_be_polygons = not options.needs("keypoints") and (scored or width % 2 == 0)
    if extra <= 0 or (may_be_polygons and not usual.all()) or options.shape.is_outline:
        return None
    rows = (lines.numbers if usual.all() else lines.numbers[np.flatnonzero(usual)]).values.reshape(-1, width)
    if scored:  # A polygon and its score make an odd count, unless a whole track id follows.
        posed = options.needs("keypoints") or (extra == 3 * COCO_KEYPOINTS and (rows[:, -1] % 1).any())
    else:
        posed = np.isin(rows[:, 6::3], (0, 1, 2)).all()
    # Four numbers more than a box make an oriented one, rather than a point and a track id.
    tracked = not scored and extra % 3 == 1 and extra > 4 and not (rows[:, -1] % 1).any()
    if posed and (extra % 3 == 0 or tracked):
        return extra // 3, 3
    return (extra // 2, 2) if extra % 2 == 0 and options.needs("keypoints") else None


def split_scores(lines: Lines, pose: KeypointShape | None) -> tuple[Indices, Floats]:
    """Return how many numbers the shape on each line takes, and the score after them."""
    counts, values, ends = lines.counts, lines.numbers.values, lines.numbers.offsets[1:]
    lines.refuse(counts < 4, f"{_ROW}, then the score.")
    if pose:
        widths = np.full(len(lines), 4 + pose[0] * pose[1], np.int32)
        lines.refuse(counts == widths, _NO_SCORE)
        lines.refuse((counts < widths) | (counts > widths + 2), _pose_row(pose))
    else:
        widths = (counts - 1) & ~1
        lines.refuse(counts == 4, _NO_SCORE)
    if (tracked := counts - widths == 2).any():
        last = values[ends - 1]
        lines.refuse(tracked & (last % 1 != 0), f"{_ROW}, then the score, then any track id. {_NO_SCORE}")
    scores = values[ends - (counts - widths)]
    if len(scores) and scores.max() > 1 and not (scores % 1).any():
        raise lines.error(scores > 1, f"The last number looks like a track id. {_NO_SCORE}")
    return widths, scores


def without_track_ids(lines: Lines, pose: KeypointShape | None) -> Indices:
    """Return how many numbers the shape on each line of truth takes. CVAT adds an id to those of tracks."""
    counts = lines.counts
    longer = counts == 5 + pose[0] * pose[1] if pose else (counts > 4) & (counts & 1 == 1)
    ids = lines.numbers.values[lines.numbers.offsets[1:][longer] - 1]
    if not len(ids) or (ids % 1).any():
        return counts
    # Scores and coordinates can be 0 or 1 too, but an image has each track only once.
    if ids.max() <= 1 and len(np.unique(np.column_stack([lines.file[longer], ids]), axis=0)) < len(lines):
        return counts
    return np.where(longer, counts - 1, counts)


def track_ids(lines: Lines, tracked: Bools) -> Attribute:
    ids = lines.numbers.values[lines.numbers.offsets[1:] - 1]
    return (
        ids.astype(np.int64) if tracked.all() and abs(ids).max() < 2**53 else np.where(tracked, ids, np.nan)
    )


def shapes_of(
    lines: Lines, widths: Indices, pose: KeypointShape | None, options: ReadOptions
) -> dict[str, Any]:
    """Return the columns of shapes that the first `widths` numbers of the lines give."""
    if pose:
        lines.refuse(widths != 4 + pose[0] * pose[1], _pose_row(pose))
    else:
        lines.refuse(
            widths == 5, f"{_ROW}. This has one number more; if it is a score, give the truth first."
        )
        lines.refuse((widths < 4) | (widths & 1 == 1), f"{_ROW}.")
    layout = options.boxes or "cxcywhn"
    first_four = _leading(lines, 4)
    boxes = Boxes.from_layout(first_four, layout)
    if boxes.normalised and len(lines) and first_four.max() > LARGEST_FRACTION:
        lines.refuse(
            first_four.max(axis=1) > LARGEST_FRACTION,
            "YOLO coordinates are normalised to 0..1, but these look like pixels.",
            Remedy(options.option("boxes"), "cxcywh", "If all are, name their layout, as in {}."),
        )
    if pose:
        return {"boxes": boxes, "keypoints": _keypoints(lines, pose)}
    if len(lines) and widths.max() == 4:
        return {"boxes": boxes}

    points = _outlines(lines, widths, boxes)
    shapes: dict[str, Any] = {"boxes": _enclosing(points, widths == 4, boxes)}
    if options.needs("masks"):
        rings = Ragged(points.lengths.astype(np.int32), np.arange(len(points) + 1, dtype=np.int64))
        shapes["masks"] = Masks.from_polygons(points, rings)
    elif options.needs("quads"):
        lines.refuse(points.lengths != 8, "An oriented YOLO box is `class x1 y1 x2 y2 x3 y3 x4 y4`.")
        shapes["quads"] = points.values.reshape(-1, 4, 2)
    return shapes


def other_shapes(widths: Indices, pose: KeypointShape | None) -> tuple[IouType, ...]:
    """Return what the lines can be scored as besides boxes. Four corners may be a mask or an oriented box."""
    if widths.max(initial=4) == 4:
        return ()
    return ("keypoints",) if pose else ("obb", "segm") if (widths == 8).all() else ("segm",)


def _pose_row(pose: KeypointShape) -> str:
    return f"A line of this pose dataset is a class, a box, and {pose[0]} points of {pose[1]} numbers each."


def _leading(lines: Lines, width: int) -> Floats:
    """Return the first numbers of each line, which must have that many."""
    if len(lines) and lines.counts.min() == lines.counts.max():
        return lines.numbers.values.reshape(len(lines), -1)[:, :width]
    return lines.numbers.values.take(lines.numbers.offsets[:-1, None] + np.arange(width))


def _keypoints(lines: Lines, pose: KeypointShape) -> Floats:
    points = _leading(lines, 4 + pose[0] * pose[1])[:, 4:].reshape(-1, *pose)
    if pose[1] == 3:
        return points.copy()
    # Without a visibility, a negative coordinate marks a point that is not labelled.
    return np.concatenate([points, 2.0 * (points >= 0).all(axis=2, keepdims=True)], axis=2)


def _outlines(lines: Lines, widths: Indices, boxes: Boxes) -> Ragged:
    """Return each line's polygon; a box gives its four corners."""
    is_box = widths == 4
    lengths = np.where(is_box, 8, widths)
    starts = lines.numbers.offsets[:-1].copy()
    starts[is_box] = len(lines.numbers.values) + 8 * np.arange(is_box.sum())
    corners = boxes.xyxy[is_box][:, [0, 1, 2, 1, 2, 3, 0, 3]]
    offsets = offsets_of(lengths)
    positions = np.repeat(starts - offsets[:-1], lengths) + np.arange(offsets[-1])
    return Ragged(np.concatenate([lines.numbers.values, corners.ravel()])[positions], offsets)


def _enclosing(points: Ragged, is_box: Bools, boxes: Boxes) -> Boxes:
    pairs, starts = points.values.reshape(-1, 2), points.offsets[:-1] // 2
    low, high = np.minimum.reduceat(pairs, starts), np.maximum.reduceat(pairs, starts)
    around = np.hstack([low, high if boxes.corners else high - low])
    return replace(boxes, values=np.where(is_box[:, None], boxes.values, around))
