# ruff: noqa: N802
"""`faster_coco_eval.core.mask`."""

from typing import Any

from boxscore.pycocotools.mask import area, decode, encode, frPyObjects, iou, merge, toBbox
from boxscore.pycocotools.results import run_lengths

__all__ = ["area", "decode", "encode", "frPyObjects", "iou", "merge", "segmToRle", "toBbox"]


def segmToRle(segm: Any, w: int, h: int) -> Any:
    """Return an annotation's polygons or run lengths as one compressed mask."""
    return run_lengths({"segmentation": segm, "image_id": 0}, {0: {"width": w, "height": h}})
