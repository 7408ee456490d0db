"""Rows grouped by category and image, the unit in which pycocotools reports."""

import numpy as np

from boxscore.engine.screening import Screening, Status


class Cells:
    """The pairs of a category and an image that hold anything, by category and then image."""

    def __init__(self, screening: Screening) -> None:
        truth, detections = screening.dataset.truth, screening.dataset.detections
        images = np.int64(len(truth.images))
        self.of_object = truth.label * images + truth.image
        """A number for each object that sorts as its cell does."""
        of_detection = detections.label * images + detections.image
        ranked = screening.by_image.rows[screening.status[screening.by_image.rows] < Status.CAPPED.value]
        self.detections = ranked[of_detection[ranked].argsort(kind="stable")]
        """The rows within the cap, by cell and falling score."""

        found, true = of_detection[self.detections], np.sort(self.of_object)
        used = np.union1d(found, true)
        self.label, self.image = np.divmod(used, images)
        self.found_starts = np.append(found.searchsorted(used), len(found))
        self.true_starts = np.append(true.searchsorted(used), len(true))

    def __len__(self) -> int:
        return len(self.label)
