"""Any framework's output for one image, as torchvision's dict. Each is known by its attributes alone."""

from collections.abc import Mapping, Sequence
from typing import Any

import numpy as np

from boxscore._util.arrays import Floats
from boxscore._util.errors import InputError
from boxscore._util.tensors import joined
from boxscore.protocols.shapes import SHAPES, Shape
from boxscore.tables.shapes import Boxes

Fields = dict[str, Any]
CLASS_NAMES = "class_names"
"""The field in which a sample may name its labels, as a mapping."""

_CORNERS = ("xmin", "ymin", "xmax", "ymax")
# A box that is not clipped may leave its image a little.
_LARGEST_FRACTION = 1.5


def has_own_layout(sample: object) -> bool:
    """Whether the framework settles how the boxes are written. They then come as corners in pixels."""
    return hasattr(sample, "xyxy") or hasattr(sample, "orig_shape") or isinstance(sample, list | tuple)


def is_sample(given: object) -> bool:
    """Whether something is one image's arrays, as opposed to a record."""
    if not isinstance(given, Mapping):
        return hasattr(given, "xyxy") or hasattr(given, "orig_shape")
    labels = given.get("labels", given.get("class_labels"))
    return (
        hasattr(labels, "__len__")
        and not isinstance(labels, str)
        and any(shape.column in given for shape in SHAPES.values())
    )


def fields_of(sample: Any, where: str, shape: Shape) -> Fields:
    if isinstance(sample, Mapping):
        fields = dict(sample)
        if "labels" not in fields and "class_labels" in fields:
            fields["labels"] = fields.pop("class_labels")
        return fields
    if hasattr(sample, "orig_shape"):
        return _of_ultralytics(sample, where, shape)
    if hasattr(sample, "xyxy"):
        return _of_supervision(sample)
    try:
        return _of_pipeline(sample)
    except (TypeError, LookupError):
        raise InputError(
            f"`{where.partition('[')[0]}` must be a list with one dict for each image, "
            f"or else a pipeline's list of objects, supervision's "
            f"`Detections` or Ultralytics' `Results`, but {where} is {sample!r:.60}."
        ) from None


def _of_pipeline(objects: Sequence[Mapping[str, Any]]) -> Fields:
    """Hugging Face's pipelines give a dict for each object."""
    if not isinstance(objects, list | tuple):
        raise TypeError
    fields: Fields = {
        "labels": [each["label"] for each in objects],
        "boxes": [[each["box"][side] for side in _CORNERS] for each in objects],
    }
    return fields | (
        {"scores": [each["score"] for each in objects]} if all("score" in each for each in objects) else {}
    )


def _of_supervision(found: Any) -> Fields:
    data = dict(getattr(found, "data", None) or {})
    names, ids = data.pop("class_name", None), found.class_id
    fields = {
        **(getattr(found, "metadata", None) or {}),
        "quads": data.pop("xyxyxyxy", None),
        **data,
        "boxes": found.xyxy,
        "labels": ids
        if ids is not None
        else np.zeros(len(found.xyxy))
        if names is None
        else list(map(str, names)),
        "scores": found.confidence,
        "masks": found.mask,
        "tracker_id": getattr(found, "tracker_id", None),
    }
    if ids is not None and names is not None:
        fields[CLASS_NAMES] = dict(zip(ids.tolist(), map(str, names), strict=True))
    return {name: value for name, value in fields.items() if value is not None}


def _of_ultralytics(result: Any, where: str, shape: Shape) -> Fields:
    oriented = getattr(result, "obb", None)
    if (found := result.boxes if oriented is None else oriented) is None:
        raise InputError(f"{where} holds no boxes. It may be the result of a classifier.")
    names = result.names
    fields = {
        "boxes": found.xyxy,
        "labels": found.cls,
        "scores": found.conf,
        "track_id": getattr(found, "id", None),
        "file_name": str(result.path) if result.path else None,
        "orig_size": result.orig_shape[:2],
        CLASS_NAMES: names if isinstance(names, Mapping) else dict(enumerate(names or ())),
    }
    if shape.column == "quads" and oriented is not None:
        fields["quads"] = oriented.xyxyxyxy
    if shape.column == "keypoints" and result.keypoints is not None:
        fields["keypoints"] = result.keypoints.data
    if shape.column == "masks" and result.masks is not None:
        fields["masks"] = result.masks.data
        if tuple(result.masks.data.shape[-2:]) != tuple(result.orig_shape[:2]):
            raise InputError(
                f"{where}: the masks have the size of the network's input. Predict with `retina_masks=True`."
            )
    return {name: value for name, value in fields.items() if value is not None}


def size_of(fields: Mapping[str, Any]) -> Floats | None:
    """Return an image's width and height, if a sample states them."""
    if (size := fields.get("orig_size")) is not None:
        return joined([size]).astype(np.float64).ravel()[1::-1]
    sides = [fields.get(side, fields.get(f"image_{side}")) for side in ("width", "height")]
    return (
        np.array(list(map(float, sides)))
        if all(side is not None and np.size(side) == 1 for side in sides)
        else None
    )


def is_detr_target(sample: object) -> bool:
    """Hugging Face's image processors write the centre and the size, as fractions of the image."""
    if not (isinstance(sample, Mapping) and "class_labels" in sample and "orig_size" in sample):
        return False
    boxes = joined([sample.get("boxes", ())])
    return bool(boxes.dtype.kind == "f" and boxes.max(initial=0) <= _LARGEST_FRACTION)


def in_pixels(fields: Fields, layout: str, size: Floats, *, as_corners: bool = False) -> Fields:
    """Scale boxes that are fractions of the image. Any `area` is dropped, as that of a resized picture."""
    values = joined([fields.get("boxes", ())]).astype(np.float64)
    if values.size and values.shape[1:] == (4,):
        values = values * np.tile(size, 2)
        values = Boxes.from_layout(values, layout).xyxy if as_corners else values
    return {name: value for name, value in fields.items() if name != "area"} | {"boxes": values}
