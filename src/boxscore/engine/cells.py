"""Rows grouped by class and image, the unit in which pycocotools and torchmetrics report overlaps."""

from collections.abc import Iterator

import numpy as np

from boxscore._util.arrays import Floats, Ragged, cell_numbers
from boxscore.engine.setup import MatchSetup, Status


class Cells:
    """The pairs of a class and an image that hold anything, by class and then image."""

    def __init__(self, setup: MatchSetup) -> None:
        truth, detections = setup.dataset.truth, setup.dataset.detections
        images = len(truth.images)
        self.of_object = cell_numbers(truth.label, truth.image, images)
        """A number for each object that sorts as its cell does."""
        of_detection = cell_numbers(detections.label, detections.image, images)
        ranked = setup.by_image.rows[setup.status[setup.by_image.rows] < Status.CAPPED.value]
        self.detections = ranked[of_detection[ranked].argsort(kind="stable")]
        """The rows within the cap, by cell and falling score."""

        found, true = of_detection[self.detections], np.sort(self.of_object)
        used = np.union1d(found, true)
        self.label, self.image = np.divmod(used, images)
        self.found_starts = np.append(found.searchsorted(used), len(found))
        self.true_starts = np.append(true.searchsorted(used), len(true))

    def __len__(self) -> int:
        return len(self.label)


def overlap_matrices(setup: MatchSetup) -> Iterator[tuple[int, int, Floats]]:
    """Yield an image, a class, and the overlaps of its ranked detections by its objects, if it has both."""
    cells, pairs = Cells(setup), setup.candidates(floor=0)
    order = np.lexsort((pairs.truth, setup.rank[pairs.detection], cells.of_object[pairs.truth]))
    found, true = np.diff(cells.found_starts), np.diff(cells.true_starts)
    by_cell = Ragged.from_lengths(pairs.overlap[order], found * true)
    for at in np.flatnonzero(found * true).tolist():
        yield cells.image.item(at), cells.label.item(at), by_cell.row(at).reshape(found[at], true[at])
