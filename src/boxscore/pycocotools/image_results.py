"""The entries of `evalImgs`: what was matched to what in one image, category and area range."""

from collections.abc import Callable, Sequence
from typing import Any

import numpy as np

from boxscore._util.arrays import Bools, Floats, Indices, Ragged, offsets_of
from boxscore._util.errors import InputError
from boxscore.engine.cells import Cells
from boxscore.engine.matching import match_matrix, match_with_partners
from boxscore.engine.setup import Status
from boxscore.pycocotools.annotations import Record
from boxscore.pycocotools.evaluation import Evaluation
from boxscore.pycocotools.steps import crowd_flag

Entry = dict[str, Any]

# The arrays hold a partner's id, and 0 for none. This stands for an id that they cannot show.
_OTHER_ID = -1.0
_NO_FLAGS = np.empty(0)


class CellMatches:
    """An evaluation's matches, cell by cell. Its entries are numbered by area range and then cell."""

    def __init__(self, evaluation: Evaluation) -> None:
        setup = evaluation.setup
        matches, partners, _ = match_with_partners(setup)
        self._cells, self._axes, self._limits = Cells(setup), evaluation.axes, evaluation.params.areaRng
        rows, self.thresholds = self._cells.detections, len(setup.protocol.iou_thresholds)
        self._found_ids, self._true_ids = evaluation.ids("detections", rows), evaluation.ids("truth")
        self._scores, self._areas = matches.score[rows], setup.detection_areas()[rows]
        self._partners, self._outcomes = partners.take(rows, axis=2), matches.outcomes.take(rows, axis=2)
        self._counts, self._excused = matches.object_counts, matches.status[rows] == Status.EXCUSED.value
        self._by_area: dict[int, tuple[Any, ...]] = {}

    def __len__(self) -> int:
        return len(self._limits) * len(self._cells)

    def laid_out(self, make: Callable[["CellMatches", int], Entry]) -> list[Entry | None]:
        """Return `make(self, number)` by category, area range and image; None where there is nothing."""
        areas, images = len(self._limits), len(self._axes.images)
        positions = (self._cells.label * areas + np.arange(areas)[:, None]) * images + self._cells.image
        entries: list[Entry | None] = [None] * (len(self._axes.categories) * areas * images)
        for number, position in enumerate(positions.ravel().tolist()):
            entries[position] = make(self, number)
        return entries

    def entry(self, number: int) -> Entry:
        cells = self._cells
        area, cell = divmod(number, len(cells))
        if area not in self._by_area:
            self._by_area[area] = self._arrays(area)
        true_ids, flags, found_matches, true_matches, ignored = self._by_area[area]
        found = slice(cells.found_starts.item(cell), cells.found_starts.item(cell + 1))
        true = slice(cells.true_starts.item(cell), cells.true_starts.item(cell + 1))
        return {
            "image_id": self._axes.images[cells.image.item(cell)],
            "category_id": self._axes.categories[cells.label.item(cell)],
            "aRng": self._limits[area],
            "maxDet": self._axes.caps[-1],
            "dtIds": self._found_ids[found],
            "gtIds": true_ids[true],
            "dtMatches": found_matches[:, found],
            "gtMatches": true_matches[:, true],
            "dtScores": self._scores[found].tolist(),
            "gtIgnore": flags[true] if true.stop > true.start else _NO_FLAGS,
            "dtIgnore": ignored[:, found],
        }

    def _arrays(self, area: int) -> tuple[Any, ...]:
        """Within a cell, the objects that count come first."""
        ignored, (low, high, *_) = ~self._counts[area], self._limits[area]
        order = np.lexsort((ignored, self._cells.of_object))
        partners = np.append(order.argsort(), -1)[self._partners[area]]
        true_ids, flags = [self._true_ids[row] for row in order.tolist()], ignored[order].astype(np.int64)
        outside = (self._areas < low) | (self._areas > high) | self._excused
        arrays = _match_arrays(partners, _marks(self._found_ids), _marks(true_ids), flags, outside)
        # In this order each entry's part is one block of memory, which is quicker to pickle and to join.
        return true_ids, flags, *map(np.asfortranarray, arrays)

    def columns(self) -> list[Ragged]:
        """Return, with a row an entry, the scores, whether each object counts, and each word of outcomes."""
        cells, areas = self._cells, len(self._limits)
        found, true = (
            offsets_of(np.concatenate([starts[1:] - starts[:-1]] * areas))
            for starts in (cells.found_starts, cells.true_starts)
        )
        return [
            Ragged(np.concatenate([self._scores] * areas), found),
            Ragged(self._counts[:, cells.of_object.argsort()].ravel(), true),
            *(Ragged(word.ravel(), found) for word in self._outcomes.swapaxes(0, 1)),
        ]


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
            crowds = np.array([crowd_flag(objects[row]) != 0 for row in order])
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
