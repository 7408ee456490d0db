"""What `loadRes` derives for each result. The first record decides which shape sizes them all."""

from collections.abc import Collection, Mapping, Sequence
from typing import Any

from boxscore._util.errors import InputError
from boxscore._util.wording import format_list
from boxscore.pycocotools import mask
from boxscore.pycocotools._results import size_boxes
from boxscore.pycocotools.annotations import Record

_FIELDS = {"caption": "caption", "bbox": "bbox", "segm": "segmentation", "keypoints": "keypoints"}


class UnknownImageError(InputError, AssertionError):
    """Results on images that the truth lacks. pycocotools fails an assertion, which callers catch."""


def kind_of(name: str, records: Sequence[Any]) -> str:
    """Return `caption`, or the kind of overlap that the results are made for."""
    if not records:
        return "bbox"
    first = records[0] if isinstance(records[0], Mapping) else {}
    for kind, field in _FIELDS.items():
        if field in first and not (kind == "bbox" and _is_blank(first[field])):
            return kind
    raise InputError(
        f"{name}, record 1: expected a dict with one of {format_list(_FIELDS.values())}, "
        f"found {records[0]!r:.80}."
    )


def _is_blank(box: Any) -> bool:
    return box is None or (isinstance(box, list) and not box)


def _require_known_images(name: str, used: Collection[Any], images: Mapping[Any, Record]) -> None:
    if unknown := [repr(image) for image in used if image not in images]:
        raise UnknownImageError(
            f"{name}: there are results on images that the truth lacks ({format_list(unknown)}); its own ids "
            f"are {format_list(list(map(repr, images))) or 'none'}. Check that both are of one set."
        )


def size(name: str, records: list[Record], kind: str, images: Mapping[Any, Record]) -> None:
    """Write each record's `area`, at once because later edits of its shape must not move it."""
    used: set[Any] = set()
    done = size_boxes(records, used) if kind == "bbox" else 0
    for number, record in enumerate(records[done:], done + 1):
        try:
            used.add(record["image_id"])
            if kind == "segm":
                record["area"] = mask.area(run_lengths(record, images))
            elif kind != "caption":
                box = record["bbox"] if kind == "bbox" else _extent(record["keypoints"])
                record["area"] = box[2] * box[3]
        except (LookupError, TypeError, ValueError) as error:
            _require_known_images(name, used, images)
            fault = str(error) if isinstance(error, InputError) else f"found {record!r:.120}."
            raise InputError(
                f"{name}, record {number}: each needs an `image_id` and, like the first, a valid "
                f"`{_FIELDS[kind]}`; {fault}"
            ) from None
    _require_known_images(name, used, images)


def complete(records: Sequence[Record], kind: str, images: Mapping[Any, Record]) -> None:
    """Write the rest of what makes sized results into annotations."""
    for number, record in enumerate(records, 1):
        record["id"] = number
        if kind in ("bbox", "segm"):
            record["iscrowd"] = 0
        if kind == "bbox" and "segmentation" not in record:
            left, top, width, height = record["bbox"][:4]
            right, bottom = left + width, top + height
            record["segmentation"] = [[left, top, left, bottom, right, bottom, right, top]]
        elif kind == "segm" and "bbox" not in record:
            record["bbox"] = mask.toBbox(run_lengths(record, images))
        elif kind == "keypoints":
            record["bbox"] = _extent(record["keypoints"])


def _extent(keypoints: Any) -> list[Any]:
    xs, ys = keypoints[0::3], keypoints[1::3]
    left, top = min(xs), min(ys)
    return [left, top, max(xs) - left, max(ys) - top]


def run_lengths(record: Record, images: Mapping[Any, Record]) -> Any:
    """Return an annotation's mask as one compressed run-length dict."""
    segmentation = record["segmentation"]
    if isinstance(segmentation, list):
        image = images[record["image_id"]]
        parts = segmentation or [[]]
        return mask.merge(mask.frPyObjects(parts, image["height"], image["width"]))
    if isinstance(segmentation["counts"], list):
        return mask.frPyObjects(segmentation, *segmentation["size"])
    return segmentation
