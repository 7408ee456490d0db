"""Overlaps among any upright boxes, such as those of one side."""

from typing import Any, NamedTuple

import numpy as np

from boxscore._util.arrays import Floats, Indices, Offsets
from boxscore._util.ordering import grouped
from boxscore.geometry import _candidates
from boxscore.geometry.candidates import Candidates


class Placed(NamedTuple):
    image: Indices
    label: Indices
    corners: Floats


def overlapping(first: Placed, second: Placed, floor: float, *, across_classes: bool = False) -> Candidates:
    """Return the pairs in one image with an IoU of at least `floor`; none if an image is too crowded."""
    images, classes = (
        int(np.append(*columns).max(initial=0)) + 1
        for columns in ((first.image, second.image), (first.label, second.label))
    )

    def side(boxes: Placed) -> tuple[Indices, Offsets, Floats, bool, Indices, Any]:
        groups, corners = grouped(boxes.image, images), np.ascontiguousarray(boxes.corners)
        return groups.rows, groups.starts, corners, True, boxes.label, np.zeros(len(corners), np.uint8)

    try:
        pairs = _candidates.overlapping_pairs(
            *side(first),
            *side(second),
            classes=0 if across_classes else classes,
            floor=floor,
            extra=0,
            single_precision=False,
            any_contact=False,
        )
    except _candidates.CrowdedImageError:
        pairs = np.empty(0, np.int32), np.empty(0, np.int32), np.empty(0)
    return Candidates(*pairs)
