"""Whether an image was flagged at all. Here, unlike among boxes, true negatives exist."""

import numpy as np

from boxscore._util.arrays import Floats, Indices
from boxscore.engine.curves import Curve
from boxscore.engine.cutoffs import cutoffs_of


def flagged_images(
    images: int, wanted: Indices, uncounted: Indices, detected: Indices, scores: Floats
) -> Curve:
    """Rank the images by their top score, given the image of each object and each detection.

    One with a wanted object should be flagged. One that holds only crowds or the like is left out.
    """
    top = np.full(images, -np.inf)
    np.maximum.at(top, detected, scores)
    is_positive, is_unclear = (np.bincount(each, minlength=images) > 0 for each in (wanted, uncounted))
    return Curve(*cutoffs_of(top[is_positive | ~is_unclear], top[is_positive]), int(is_positive.sum()))
