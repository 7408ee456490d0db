"""Label Studio's JSON and JSON-MIN: a list of tasks, with `annotations` (truth) and `predictions`."""

import re
from collections import Counter
from collections.abc import Sequence
from dataclasses import replace
from itertools import chain, cycle
from pathlib import Path
from typing import Any
from urllib.parse import parse_qs, unquote, urlsplit

from boxscore._util.wording import counted, format_list
from boxscore.formats.helpers.builder import MALFORMED, TableBuilder
from boxscore.formats.helpers.contents import read_json_list
from boxscore.formats.helpers.fields import NO_FIELDS, Dialect, without
from boxscore.formats.helpers.outlines import Outline, box_around, ellipse, painted, polygon, rectangle
from boxscore.formats.helpers.painted import from_brush, from_png
from boxscore.formats.helpers.rotation import Angles
from boxscore.formats.helpers.spelling import numbers_of, split_of
from boxscore.formats.options import ReadOptions
from boxscore.formats.tools.label_studio_min import as_tasks
from boxscore.tables.catalogues import Images
from boxscore.tables.naming import PICTURE_SUFFIXES, image_key, without_upload_prefix
from boxscore.tables.objects import Detections, Truth

Record = dict[str, Any]

LABEL_FIELDS = ("rectanglelabels", "polygonlabels", "ellipselabels", "brushlabels", "bitmasklabels", "labels")
# The controls that describe a region or a whole image, and the field that holds the answer of each.
ANSWERS = {
    **{kind: kind for kind in ("choices", "number", "rating", "taxonomy", "datetime")},
    "textarea": "text",
}
BOX_FIELDS, ELLIPSE_FIELDS = ("x", "y", "width", "height"), ("x", "y", "radiusX", "radiusY")
# A region encloses something if it has one of these.
SHAPES = frozenset(("height", "radiusX", "points", "rle", "imageDataURL"))
DIALECT = Dialect(
    unit="task",
    shape_fields=(
        *("type", "rotation", "closed", "format"),
        *(*BOX_FIELDS, *ELLIPSE_FIELDS, *SHAPES, *ANSWERS.values()),
    ),
    defined=("score",),
)
_UPLOAD_FOLDER = re.compile(r"^/?(?:data/)?upload/(?:\d+/)?")


def _read(path: Path, options: ReadOptions) -> Truth | Detections:
    field = "annotations" if options.side == "truth" else "predictions"
    builder = TableBuilder(path, options, DIALECT)
    unlabelled: list[str] = []
    contested: list[str] = []
    unplaced: set[str] = set()
    uploads: list[int] = []
    with builder.reading(path):
        for builder.number, task in as_tasks(read_json_list(path), unplaced):
            try:
                file_name, versions = _add_task(builder, task, field, options, uploads)
            except MALFORMED as error:
                builder.refuse(error)
                continue
            if versions != 1:
                (contested if versions else unlabelled).append(file_name)
        builder.number = 0
        if unlabelled and builder.image < 0:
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
    if unplaced:
        builder.warnings.append(
            f"{path}: JSON-MIN does not say which region a choice or a text is about, so "
            f"{format_list(sorted(unplaced))} plays no part in scoring. The JSON export does."
        )
    table = builder.table()
    return replace(table, images=_without_prefixes(table.images, uploads))


read_truth = read_detections = _read


def _without_prefixes(images: Images, uploads: list[int]) -> Images:
    """Give the uploads their own names back, except where the prefix is all that tells two apart."""
    keys, names = list(images.keys), images.all_names()
    plain = {position: without_upload_prefix(str(keys[position])) for position in uploads}
    uses = Counter(plain.get(position, key) for position, key in enumerate(keys))
    for position, key in plain.items():
        if uses[key] == 1:
            keys[position], names[position] = key, without_upload_prefix(names[position])
    return replace(images, keys=keys, file_names=names) if uploads else images


def _add_task(
    builder: TableBuilder, task: Record, field: str, options: ReadOptions, uploads: list[int]
) -> tuple[str, int]:
    """Add the newest version in `field`. Return the picture's name and the number of versions."""
    data = task["data"]
    file_name, is_upload = picture_name(data[picture := picture_field(data)])
    try:
        if not (versions := _versions(task.get(field) or [])):
            return file_name, 0
        results = [result for result in versions[-1]["result"] if "value" in result]
        size = _size(results)
    except MALFORMED as error:
        builder.refuse(error)
        versions, results, size = [{}], [], (None, None)  # The image is listed all the same.
    builder.add_image(image_key(file_name), file_name, *size, split_of(data))
    if is_upload:
        uploads.append(builder.image)
    has_overall_score = options.side == "detections" and versions[-1].get("score") is not None
    answers = _add_regions(builder, results, size, has_overall_score)
    if options.attributes:
        builder.describe_image(without(data, [picture]) | answers)
    return file_name, len(versions)


def picture_field(data: Record) -> str:
    """Return the field of a task's data that holds the picture's address."""
    texts = [name for name, value in data.items() if isinstance(value, str)]
    pictures = (name for name in texts if any(suffix in data[name].lower() for suffix in PICTURE_SUFFIXES))
    if (name := "image" if data.get("image") else next(chain(pictures, texts), "")) not in texts:
        raise ValueError("`data` names no image")
    return name


def picture_name(address: str) -> tuple[str, bool]:
    """Return the picture's name, and whether it was uploaded."""
    if not re.match(r"\w+://|/data/", address):
        return address, False
    parts = urlsplit(address)
    if local := parse_qs(parts.query).get("d"):
        return local[0], False
    name, is_upload = _UPLOAD_FOLDER.subn("", unquote(parts.path))
    return name.lstrip("/"), bool(is_upload)


def _versions(entries: list[Any]) -> list[Record]:
    """Return a task's annotations or predictions that could count, the newest last."""
    if any(isinstance(entry, int) for entry in entries):
        raise ValueError("the export holds only the ids of its predictions; their results are needed")
    submitted = [entry for entry in entries if not entry.get("was_cancelled")]
    approved = [entry for entry in submitted if entry.get("ground_truth")]
    return sorted(approved or submitted, key=lambda entry: entry.get("updated_at") or "")


def _size(results: list[Record]) -> tuple[object, object]:
    pictures = {
        (result.get("to_name"), result.get("item_index")) for result in results if "original_width" in result
    }
    if len(pictures) > 1:
        raise ValueError("its regions lie on several pictures, and only one a task is read")
    sized: Record = next((result for result in results if result.get("original_width")), {})
    return sized.get("original_width"), sized.get("original_height")


def _add_regions(
    builder: TableBuilder, results: list[Record], size: tuple[object, object], has_overall_score: bool
) -> Record:
    """Add the regions of the current image, and return the answers that are about the whole of it."""
    # A region is repeated under its id for each control that describes it: shape, label, choices.
    regions: dict[object, Record] = {}
    answers: dict[object, Record] = {}
    for position, result in enumerate(results):
        key, kind = result.get("id") or position, result.get("type")
        region = regions.setdefault(key, {"type": kind})
        region.update(result["value"])
        if result.get("score") is not None:
            region["score"] = result["score"]
        if kind in ANSWERS:
            answer = _joined(result["value"].get(ANSWERS[kind]))
            answers.setdefault(key, {})[str(result.get("from_name") or kind)] = answer
    about_image: Record = {}
    for key, region in regions.items():
        try:
            if (outline := _outline(region, size, builder.angles)) is not None:
                if has_overall_score and region.get("score") is None and key not in answers:
                    raise ValueError(
                        "only the whole prediction has a `score`; each region needs its own, to be ranked"
                    )
                labels = [label for field in LABEL_FIELDS if field in region for label in region[field] or ()]
                for label in labels or [None]:
                    builder.add(label, outline, region, answers.get(key, NO_FIELDS))
            elif region["type"] in ANSWERS:
                about_image |= answers[key]
            else:
                builder.skip(str(region["type"]))
        except MALFORMED as error:
            builder.refuse(error)
    return about_image


def _joined(answer: object) -> object:
    """Return several choices, lines of text or paths in a taxonomy as one text."""
    if not isinstance(answer, list):
        return answer
    return ", ".join("/".join(map(str, each)) if isinstance(each, list) else str(each) for each in answer)


def _outline(region: Record, size: Sequence[Any], angles: Angles) -> Outline | None:
    """Return a region in pixels. The file holds percentages, and turns a box about its first corner."""
    if SHAPES.isdisjoint(region):
        if "sequence" in region or ("vertices" in region and region.get("closed")):
            raise ValueError(
                f"regions of the type {region['type']!r} are not read; draw boxes, polygons or masks"
            )
        return None
    width, height = numbers_of(size, "original_width", "original_height")
    degrees = angles.fixed(region.get("rotation"))
    if "points" in region:
        points = numbers_of([value for x, y in region["points"] for value in (x, y)], "an x", "a y")
        return polygon([number * side / 100 for number, side in zip(points, cycle((width, height)))])
    if "radiusX" not in region and "height" not in region:
        return _painted(region, int(width), int(height))
    names = ELLIPSE_FIELDS if "radiusX" in region else BOX_FIELDS
    x, y, across, down = numbers_of([*map(region.get, names)], *names)
    x, y, across, down = x * width / 100, y * height / 100, across * width / 100, down * height / 100
    if "radiusX" in region:
        return ellipse((x, y), (across, down), degrees)
    # A side that was dragged past the opposite one has a negative length.
    return rectangle(box_around((x, y, x + across, y + down)), degrees, pivot=(x, y))


def _painted(region: Record, width: int, height: int) -> Outline | None:
    """Return a brush or a bitmask, unless all of it was erased."""
    if "rle" in region:
        mask = from_brush(region["rle"], width, height)
    else:
        mask = from_png(region["imageDataURL"].rpartition(",")[2], 0, 0, by_alpha=True)
    mask.require_size(width, height)
    return painted(mask.box(), lambda: mask) if len(mask.flips) else None
