"""The kinds of shape that can be scored, with what the rest of the program needs to know of each.

The arithmetic of a shape is in the module of `geometry` that is named after its column.
"""

from dataclasses import dataclass, replace
from typing import Literal

IouType = Literal["bbox", "segm", "keypoints", "obb"]
ShapeColumn = Literal["boxes", "masks", "keypoints", "quads"]


@dataclass(frozen=True, kw_only=True)
class Shape:
    column: ShapeColumn
    """The column of a table, and the field of a batch, that holds such shapes."""
    plural: str
    similarity: str = "IoU"
    is_box: bool = False
    """Every table has boxes or can make them, and only boxes have a layout and rules for their pixels."""
    is_outline: bool = False
    """Whether one is made from a polygon."""
    needs_pixels: bool = False
    """Whether its similarity would differ in fractions of the image."""
    has_sigmas: bool = False
    corners: int | None = None
    """How many points each has, if that is fixed."""
    rules: tuple[str, ...] = ()
    """The fields of `Protocol` that concern this shape alone. For other shapes they play no part."""
    pending_rows: int
    """How many a loop collects before matching, which costs more to start than to do for one batch."""


SHAPES: dict[IouType, Shape] = {
    "bbox": Shape(column="boxes", plural="boxes", is_box=True, pending_rows=1 << 18),
    "segm": Shape(
        column="masks",
        plural="masks",
        is_outline=True,
        needs_pixels=True,
        rules=("shared_pixels", "fills_holes"),
        pending_rows=0,  # A mask may be of any size, so none waits.
    ),
    "keypoints": Shape(
        column="keypoints",
        plural="keypoints",
        similarity="OKS",
        needs_pixels=True,
        has_sigmas=True,
        rules=("keypoint_sigmas", "default_sigmas", "oks_box_share", "empty_poses"),
        pending_rows=1 << 15,
    ),
    "obb": Shape(
        column="quads",
        plural="oriented boxes",
        is_outline=True,
        corners=4,
        rules=("least_rectangles", "oriented_overlap"),
        pending_rows=1 << 17,
    ),
}

QUADS_BY_PROBIOU = replace(SHAPES["obb"], similarity="ProbIoU")
