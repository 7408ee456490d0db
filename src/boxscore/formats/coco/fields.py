"""The fields of a COCO record that boxscore reads, for JSON and for Python dicts alike."""

from dataclasses import dataclass
from enum import IntEnum


class Kind(IntEnum):
    KEY = 0
    NUMBER = 1
    BOX = 2
    NUMBERS = 3
    MASK = 4
    POSITIONS = 5
    """Triples of numbers, of which only the first two are read."""


EXPECTED = {
    Kind.KEY: "a whole number or a string",
    Kind.NUMBER: "a finite number",
    Kind.BOX: "a list of four finite numbers",
    Kind.NUMBERS: "a list of finite numbers",
    Kind.MASK: "a list of polygons, or run lengths with `size` and `counts`",
    Kind.POSITIONS: "a list of finite numbers, 3 for each point",
}


@dataclass(frozen=True)
class Field:
    name: str
    kind: Kind
    required: bool = False


_COMMON = (Field("image_id", Kind.KEY, True), Field("category_id", Kind.KEY, True), Field("bbox", Kind.BOX))
_BY_SIDE = {
    "truth": tuple(Field(name, Kind.NUMBER) for name in ("area", "iscrowd", "ignore", "difficult")),
    "detections": (Field("score", Kind.NUMBER, True), Field("file_name", Kind.KEY)),
}
_BY_SHAPE = {
    "bbox": (),
    "segm": (Field("segmentation", Kind.MASK),),
    "keypoints": (Field("keypoints", Kind.NUMBERS), Field("num_keypoints", Kind.NUMBER)),
    "obb": (Field("poly", Kind.NUMBERS), Field("segmentation", Kind.MASK)),
}


def fields_for(side: str, iou_type: str, *, point_scores: bool = True) -> tuple[Field, ...]:
    """Without `point_scores`, detected keypoints are read without their third number."""
    shapes = _BY_SHAPE[iou_type]
    if (side, iou_type, point_scores) == ("detections", "keypoints", False):
        shapes = (Field("keypoints", Kind.POSITIONS),)
    return (*_COMMON, *_BY_SIDE[side], *shapes)
