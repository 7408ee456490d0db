"""`pycocotools.mask`: run-length masks as dicts of `size` (height, width) and `counts` (bytes)."""

from boxscore.pycocotools._mask import area, decode, encode, frPyObjects, iou, merge, toBbox

__all__ = ["area", "decode", "encode", "frPyObjects", "iou", "merge", "toBbox"]
