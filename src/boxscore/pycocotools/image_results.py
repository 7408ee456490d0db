"""The entries of `evalImgs`: what was matched to what in one image, category and area range."""

from collections.abc import Sequence
from typing import Any

import numpy as np

from boxscore.data.arrays import Bools, Floats, Indices
from boxscore.data.errors import InputError
from boxscore.engine.matching import match_matrix, match_with_partners
from boxscore.pycocotools.annotations import Record
from boxscore.pycocotools.cells import Cells
from boxscore.pycocotools.evaluation import Evaluation

Entry = dict[str, Any]

# The arrays hold a partner's id, and 0 for none. This stands for an id that they cannot show.
_OTHER_ID = -1.0
_NO_FLAGS = np.empty(0)


def all_entries(evaluation: Evaluation) -> list[Entry | None]:
    """Return the entries by category, area range and image; None where there is nothing."""
    axes, screening = evaluation.axes, evaluation.screening
    cells, (matches, partners, _) = Cells(screening), match_with_partners(screening)
    rows, cap, images = cells.detections, axes.caps[-1], len(axes.images)
    found_ids, scores = evaluation.ids("detections", rows), matches.score[rows].tolist()
    found_marks, areas, partners = _marks(found_ids), screening.detection_area[rows], partners[..., rows]
    entries: list[Entry | None] = [None] * (len(axes.categories) * len(axes.areas) * images)
    spans = [
        (label * len(axes.areas) * images + image, axes.images[image], axes.categories[label], found, true)
        for label, image, found, true in cells
    ]

    for area, limits in enumerate(evaluation.params.areaRng):
        ignored = ~matches.object_counts[area]
        order = np.lexsort((ignored, cells.of_object)).astype(np.int32)
        place = np.full(len(order) + 1, -1, np.int32)
        place[order] = np.arange(len(order))
        true_ids, flags = evaluation.ids("truth", order), ignored[order].astype(np.int64)
        outside = (areas < limits[0]) | (areas > limits[1])
        arrays = _match_arrays(place[partners[area]], found_marks, _marks(true_ids), flags, outside)
        # In this order each entry's part is one block of memory, which is quicker to pickle and to join.
        found_matches, true_matches, found_ignored = map(np.asfortranarray, arrays)
        no_matches, offset = true_matches[:, :0], area * images
        for position, image, category, found, true in spans:
            entries[offset + position] = {
                "image_id": image,
                "category_id": category,
                "aRng": limits,
                "maxDet": cap,
                "dtIds": found_ids[found],
                "gtIds": (own := true_ids[true]),
                "dtMatches": found_matches[:, found],
                "gtMatches": true_matches[:, true] if own else no_matches,
                "dtScores": scores[found],
                "gtIgnore": flags[true] if own else _NO_FLAGS,
                "dtIgnore": found_ignored[:, found],
            }
    return entries


def one_entry(
    place: tuple[Any, Any, Sequence[float], int],
    ranked: Sequence[Record],
    objects: Sequence[Record],
    overlaps: Any,
    thresholds: Floats,
) -> Entry:
    """Match one cell's dicts by the caller's overlaps. `place` is the image, category, area range and cap."""
    image, category, limits, cap = place
    low, high = limits[0], limits[1]
    found_ids = [record["id"] for record in ranked]
    outside = [record["area"] < low or record["area"] > high for record in ranked]
    if objects:
        for record in objects:
            record["_ignore"] = int(bool(record["ignore"] or record["area"] < low or record["area"] > high))
        order = sorted(range(len(objects)), key=lambda row: objects[row]["_ignore"])
        true_ids = [objects[row].get("id") for row in order]
        flags = np.array([objects[row]["_ignore"] for row in order])
        if len(overlaps) and ranked:
            matrix = _checked(overlaps, (len(ranked), len(objects)), place).take(order, axis=1)
            crowds = np.array([bool(objects[row].get("iscrowd")) for row in order])
            partners = match_matrix(matrix, thresholds, crowds, flags > 0)
        else:
            partners = np.full((len(thresholds), len(ranked)), -1, np.int32)
        marks = _marks(found_ids), _marks(true_ids)
        found_matches, true_matches, ignored = _match_arrays(partners, *marks, flags, np.array(outside, bool))
    else:  # Most cells hold only false positives.
        shape = len(thresholds), len(ranked)
        found_matches, true_matches, ignored = np.zeros(shape), np.empty((shape[0], 0)), np.zeros(shape, bool)
        true_ids, flags = [], _NO_FLAGS
        if any(outside):
            ignored[:] = outside
    return {
        "image_id": image,
        "category_id": category,
        "aRng": limits,
        "maxDet": cap,
        "dtIds": found_ids,
        "gtIds": true_ids,
        "dtMatches": found_matches,
        "gtMatches": true_matches,
        "dtScores": [record["score"] for record in ranked],
        "gtIgnore": flags,
        "dtIgnore": ignored,
    }


def _checked(overlaps: Any, shape: tuple[int, int], place: tuple[Any, ...]) -> Floats:
    matrix = np.asarray(overlaps[: shape[0]], np.float64)
    if matrix.shape != shape:
        raise InputError(
            f"`ious[{place[0]}, {place[1]}]` has the shape {np.shape(overlaps)}, but there are {shape[0]} "
            f"detections and {shape[1]} objects. Compute it again."
        )
    return matrix


def _marks(ids: Sequence[Any]) -> Floats:
    """Return what stands for each id in the arrays, and a last entry for having no partner."""
    return np.array([*(key if key and not isinstance(key, str) else _OTHER_ID for key in ids), 0], np.float64)


def _match_arrays(
    partners: Indices, found_marks: Floats, true_marks: Floats, true_ignored: Any, outside: Bools
) -> tuple[Floats, Floats, Bools]:
    """From (thresholds, detections) of object rows or -1, return `dtMatches`, `gtMatches` and `dtIgnore`."""
    thresholds, detections = (partners >= 0).nonzero()
    objects = partners[thresholds, detections]
    true_matches = np.zeros((len(partners), len(true_ignored)))
    true_matches[thresholds, objects] = found_marks[detections]  # A crowd shows its last detection.
    ignored = outside[None].repeat(len(partners), axis=0)
    ignored[thresholds, detections] = true_ignored[objects]
    return true_marks[partners], true_matches, ignored
