"""Label Studio's JSON: a list of tasks, each with `annotations` (truth) and `predictions` (detections)."""

import re
from itertools import chain, cycle
from pathlib import Path
from typing import Any
from urllib.parse import parse_qs, unquote, urlsplit

from boxscore._util.wording import counted, format_list
from boxscore.formats.helpers.builder import TableBuilder
from boxscore.formats.helpers.contents import read_json_list
from boxscore.formats.helpers.outlines import Outline, ellipse, polygon, rectangle
from boxscore.formats.helpers.spelling import number_of, numbers_of
from boxscore.formats.options import ReadOptions
from boxscore.tables.naming import PICTURE_SUFFIXES, image_key
from boxscore.tables.objects import Detections, Truth

Record = dict[str, Any]

LABEL_FIELDS = ("rectanglelabels", "polygonlabels", "ellipselabels", "labels")
_UPLOAD_PREFIX = re.compile(r"^/?(?:data/)?upload/(?:\d+/)?(?:[0-9a-f]{8}-)?")


def _read(path: Path, options: ReadOptions) -> Truth | Detections:
    field = "annotations" if options.side == "truth" else "predictions"
    builder = TableBuilder(path, options, "task")
    unlabelled, contested = [], []
    with builder.reading(path):
        for builder.number, task in enumerate(read_json_list(path), 1):
            if "data" not in task:
                raise ValueError("`data` is missing, as in a JSON-MIN export; the JSON export is needed")
            file_name = _file_name(task["data"])
            if not (versions := _versions(task.get(field) or [])):
                unlabelled.append(file_name)
                continue
            if len(versions) > 1:
                contested.append(file_name)
            _add_regions(builder, file_name, versions[-1], scored=options.side == "detections")
        task_count, builder.number = builder.number, 0
        if 0 < task_count == len(unlabelled):
            raise ValueError(f"no task has {field}, which hold the {options.side}; are the two swapped?")
    if unlabelled and options.side == "truth":
        tasks_left = counted(len(unlabelled), "task")
        builder.warnings.append(
            f"{path}: left out {tasks_left} that nobody annotated: {format_list(unlabelled)}."
        )
    if contested:
        builder.warnings.append(
            f"{path}: used only the newest of several {field} of {format_list(contested)}."
        )
    return builder.table()


read_truth = read_detections = _read


def _file_name(data: Record) -> str:
    addresses = [value for value in data.values() if isinstance(value, str)]
    pictures = (value for value in addresses if any(suffix in value.lower() for suffix in PICTURE_SUFFIXES))
    address = data.get("image") or next(chain(pictures, addresses), None)
    if not isinstance(address, str):
        raise ValueError("`data` names no image")
    if not re.match(r"\w+://|/data/", address):
        return address
    parts = urlsplit(address)
    if local := parse_qs(parts.query).get("d"):
        return local[0]
    return _UPLOAD_PREFIX.sub("", unquote(parts.path)).lstrip("/")


def _versions(entries: list[Any]) -> list[Record]:
    """Return a task's annotations or predictions that could count, the newest last."""
    if any(isinstance(entry, int) for entry in entries):
        raise ValueError("the export holds only the ids of its predictions; their results are needed")
    submitted = [entry for entry in entries if not entry.get("was_cancelled")]
    approved = [entry for entry in submitted if entry.get("ground_truth")]
    return sorted(approved or submitted, key=lambda entry: entry.get("updated_at") or "")


def _add_regions(builder: TableBuilder, file_name: str, version: Record, scored: bool) -> None:
    results = [result for result in version["result"] if "value" in result]
    pictures = {
        (result.get("to_name"), result.get("item_index")) for result in results if "original_width" in result
    }
    if len(pictures) > 1:
        raise ValueError("its regions lie on several pictures, and only one a task is read")
    sized: Record = next((result for result in results if result.get("original_width")), {})
    size = sized.get("original_width"), sized.get("original_height")
    builder.add_new_image(image_key(file_name), file_name, *size)
    # A region is repeated under its id for each control that describes it: shape, label, choices.
    regions: dict[object, Record] = {}
    for position, result in enumerate(results):
        region = regions.setdefault(result.get("id") or position, {"type": result.get("type")})
        region.update(result["value"])
        if result.get("score") is not None:
            region["score"] = result["score"]
    for region in regions.values():
        if (outline := _outline(region, *size)) is None:
            builder.skip(str(region["type"]))
            continue
        if scored and version.get("score") is not None and region.get("score") is None:
            raise ValueError(
                "only the whole prediction has a `score`; each region needs its own, to be ranked"
            )
        labels = [label for field in LABEL_FIELDS for label in region.get(field) or ()]
        for label in labels or [None]:
            builder.add(label, outline, score=region.get("score"))


def _outline(region: Record, width: object, height: object) -> Outline | None:
    """Return a region in pixels. The file holds percentages, and turns a box about its first corner."""

    def pixels(*percentages: object) -> list[float]:
        numbers = numbers_of(percentages, "an x or a width", "a y or a height")
        size = numbers_of((width, height), "original_width", "original_height")
        return [number * side / 100 for number, side in zip(numbers, cycle(size))]

    degrees = number_of(region.get("rotation") or 0, "rotation")
    if "points" in region:
        return polygon(pixels(*(value for x, y in region["points"] for value in (x, y))))
    if "radiusX" in region:
        return ellipse(
            pixels(region["x"], region["y"]), pixels(region["radiusX"], region["radiusY"]), degrees
        )
    if "height" in region:
        left, top, across, down = pixels(region["x"], region["y"], region["width"], region["height"])
        return rectangle((left, top, left + across, top + down), degrees, pivot=(left, top))
    return None
