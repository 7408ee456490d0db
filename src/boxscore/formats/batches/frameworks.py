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
CLASS_NAMES = "names by label"
"""The field in which a sample may name its labels, as a mapping."""

_CORNERS = ("xmin", "ymin", "xmax", "ymax")
# A box that is not clipped may leave its image a little.
_LARGEST_FRACTION = 1.5
# Nothing overflows when a size and a fraction below this are multiplied.
_LARGEST = 1e15


def has_own_layout(sample: object) -> bool:
    """Whether the framework settles how the boxes are written. They then come as corners in pixels."""
    return _is_supervision(sample) or _is_ultralytics(sample) or isinstance(sample, list | tuple)


def _is_supervision(sample: object) -> bool:
    return all(hasattr(sample, name) for name in ("xyxy", "class_id", "confidence", "mask"))


def _is_ultralytics(sample: object) -> bool:
    return all(hasattr(sample, name) for name in ("orig_shape", "boxes", "names"))


def is_sample(given: object) -> bool:
    """Whether something is one image's arrays, as opposed to a record."""
    if not isinstance(given, Mapping):
        return _is_supervision(given) or _is_ultralytics(given)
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
    if _is_ultralytics(sample):
        return _of_ultralytics(sample, where, shape)
    if _is_supervision(sample):
        return _of_supervision(sample)
    try:
        return _of_pipeline(sample)
    except (TypeError, LookupError):
        raise InputError(
            f"`{where.partition('[')[0]}` must be a list with one dict for each image, "
            "or else a pipeline's list of objects, supervision's `Detections` or Ultralytics' `Results`, "
            f"but {where} is {sample!r:.60}."
        ) from None


def _of_pipeline(objects: Sequence[Mapping[str, Any]]) -> Fields:
    """Hugging Face's pipelines give a dict for each object."""
    if not isinstance(objects, list | tuple):
        raise TypeError
    fields: Fields = {
        "labels": [each["label"] for each in objects],
        "boxes": [[each["box"][side] for side in _CORNERS] for each in objects],
    }
    if all("score" in each for each in objects):
        fields["scores"] = [each["score"] for each in objects]
    return fields


def _of_supervision(found: Any) -> Fields:
    data = dict(getattr(found, "data", None) or {})
    names, ids = data.pop("class_name", None), found.class_id
    numbers = np.zeros(len(found.xyxy)) if ids is None else ids
    fields = {
        **(getattr(found, "metadata", None) or {}),
        "quads": data.pop("xyxyxyxy", None),
        **data,
        "boxes": found.xyxy,
        "labels": list(map(str, names)) if ids is None and names is not None else numbers,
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
    sides = [fields.get(side, fields.get(f"image_{side}")) for side in ("height", "width")]
    try:
        if (size := fields.get("orig_size")) is not None:
            sides = list(joined([size]).ravel()[:2])
        height, width = (float(joined([side]).item()) for side in sides if side is not None)
    except (TypeError, ValueError, OverflowError):
        return None
    return np.array([width, height]) if 0 < width < _LARGEST and 0 < height < _LARGEST else None


def is_detr_target(sample: object) -> bool:
    """Hugging Face's image processors write the centre and the size, as fractions of the image."""
    if not (isinstance(sample, Mapping) and "class_labels" in sample and "orig_size" in sample):
        return False
    boxes = _boxes_of(sample)
    return boxes is not None and bool(boxes.max() <= _LARGEST_FRACTION)


def _boxes_of(fields: Mapping[str, Any]) -> Floats | None:
    """Return None if there are no boxes. Faulty ones too are left for `read_batch` to report."""
    try:
        boxes = joined([fields.get("boxes", ())]).astype(np.float64)
    except (TypeError, ValueError, OverflowError):
        return None
    return boxes if boxes.size and boxes.shape[1:] == (4,) and abs(boxes).max() < _LARGEST else None


def in_pixels(fields: Fields, layout: str, size: Floats, *, as_corners: bool = False) -> Fields:
    """Scale boxes that are fractions of the image."""
    if (boxes := _boxes_of(fields)) is None:
        return fields
    boxes = boxes * np.tile(size, 2)
    return fields | {"boxes": Boxes.from_layout(boxes, layout).xyxy if as_corners else boxes}
