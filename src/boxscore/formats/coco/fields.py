"""The fields of a COCO record that boxscore reads, for JSON and for Python dicts alike."""

from collections.abc import Sequence
from dataclasses import dataclass
from enum import IntEnum
from functools import cache

from boxscore.tables.objects import TABLE_TYPES, Side
from boxscore.tables.schema import columns_of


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


NESTED = "attributes."
"""Starts the name of a field that lies in the record's `attributes`, where CVAT puts it."""


@dataclass(frozen=True)
class Field:
    name: str
    kind: Kind
    required: bool = False
    foreign: bool = False
    """Whether the field is no part of COCO, so that a value of another type may mean something else."""


ANGLE_FIELDS = ("rotation", "angle", "theta")
BOX_MODE = Field("bbox_mode", Kind.KEY, foreign=True)

_COMMON = (Field("image_id", Kind.KEY, True), Field("category_id", Kind.KEY, True), Field("bbox", Kind.BOX))
_BY_SHAPE = {
    "bbox": (),
    "segm": (Field("segmentation", Kind.MASK),),
    "keypoints": (Field("keypoints", Kind.NUMBERS),),
    "obb": (Field("poly", Kind.NUMBERS), Field("rbox", Kind.NUMBERS), Field("segmentation", Kind.MASK)),
}


@cache
def fields_for(side: Side, iou_type: str, *, point_scores: bool = True) -> tuple[Field, ...]:
    """Without `point_scores`, detected keypoints are read without their third number."""
    shapes = _BY_SHAPE[iou_type]
    if (side, iou_type, point_scores) == ("detections", "keypoints", False):
        shapes = (Field("keypoints", Kind.POSITIONS),)
    columns = columns_of(TABLE_TYPES[side])
    nested = [*ANGLE_FIELDS, *(column.key for column in columns if column.kind == "flag")]
    return (
        *_COMMON,
        *(Field(column.key, Kind.NUMBER, column.required) for column in columns),
        *shapes,
        Field("file_name", Kind.KEY)
        if side == "detections"
        else Field(f"{NESTED}occluded", Kind.NUMBER, foreign=True),
        *(
            Field(name, Kind.NUMBER, foreign=True)
            for name in (*ANGLE_FIELDS, *(NESTED + key for key in nested))
        ),
        BOX_MODE,
        *[Field("category_name", Kind.KEY, foreign=True)] * (side == "detections"),
    )


def with_turned_boxes(fields: Sequence[Field]) -> Sequence[Field] | None:
    """Return the fields for detectron2's `bbox` of five numbers, or None if only plain COCO is wanted."""
    if BOX_MODE not in fields:
        return None
    return [Field("bbox", Kind.NUMBERS) if field.name == "bbox" else field for field in fields]
