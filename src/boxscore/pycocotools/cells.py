"""Rows grouped by category and image, the unit in which pycocotools reports."""

from collections.abc import Iterator

import numpy as np

from boxscore.engine.screening import Screening, Status


class Cells:
    """The pairs of a category and an image that hold anything, by category and then image."""

    def __init__(self, screening: Screening) -> None:
        truth, detections = screening.dataset.truth, screening.dataset.detections
        images = np.int64(len(truth.images))
        self.of_object = truth.label * images + truth.image
        of_detection = detections.label * images + detections.image
        ranked = screening.by_image.rows[screening.status[screening.by_image.rows] < Status.CAPPED.value]
        self.detections = ranked[of_detection[ranked].argsort(kind="stable")]
        """The rows within the cap, by cell and falling score."""

        found, true = of_detection[self.detections], np.sort(self.of_object)
        used = np.union1d(found, true)
        self._labels, self._images = (part.tolist() for part in np.divmod(used, images))
        self._found, self._true = (
            [*cells.searchsorted(used).tolist(), len(cells)] for cells in (found, true)
        )

    def __iter__(self) -> Iterator[tuple[int, int, slice, slice]]:
        """Yield each cell's label and image, and where its detections and objects lie once sorted by cell."""
        found, true = (map(slice, starts, starts[1:]) for starts in (self._found, self._true))
        return zip(self._labels, self._images, found, true, strict=True)
