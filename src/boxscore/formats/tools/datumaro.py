"""Datumaro's JSON, which CVAT exports too: one file for each subset."""

from pathlib import Path
from typing import Any

from boxscore._util.errors import InputError
from boxscore.formats.helpers.builder import MALFORMED, TableBuilder
from boxscore.formats.helpers.contents import read_json
from boxscore.formats.helpers.fields import NO_FIELDS, Dialect, Record, without
from boxscore.formats.helpers.folders import files_in, picture_name
from boxscore.formats.helpers.outlines import Outline, box_around, ellipse, painted, polygon
from boxscore.formats.helpers.painted import from_coco_string
from boxscore.formats.helpers.rotation import angle_in
from boxscore.formats.helpers.spelling import numbers_of
from boxscore.formats.options import ReadOptions
from boxscore.tables.naming import image_key
from boxscore.tables.objects import Detections, Truth

DIALECT = Dialect(
    unit="annotation", shape_fields=("type", "label_id", "bbox", "points", "rle"), has_cvat_rotation=True
)
ABOUT_IMAGES = ("label", "caption", "hash_key")
NO_REGIONS = ("points", "polyline", "skeleton", "cuboid_3d")


def _read(path: Path, options: ReadOptions) -> Truth | Detections:
    builder, files = TableBuilder(path, options, DIALECT), _files(path)
    for file in files:
        subset = file.name.removesuffix(".gz").rpartition(".")[0]
        # A file that is given by itself may have been renamed.
        split = subset if path.is_dir() and (len(files) > 1 or subset != "default") else ""
        with builder.reading(file):
            _add_subset(builder, read_json(file), split, options)
    return builder.table()


read_truth = read_detections = _read


def _files(path: Path) -> list[Path]:
    if not path.is_dir():
        return [path]
    folder = path / "annotations" if (path / "annotations").is_dir() else path
    if not (names := files_in(folder, [".json", ".json.gz"])):
        raise InputError(f"{folder}: the folder has no .json files. Check the path and the format.")
    return [folder / name for name in names]


def _add_subset(builder: TableBuilder, content: Record, split: str, options: ReadOptions) -> None:
    names = [label["name"] for label in content["categories"].get("label", {}).get("labels", ())]
    for name in names:
        builder.add_class(name)
    before = 0
    for position, item in enumerate(content["items"], 1):
        builder.unit, builder.number = "item", position
        try:
            annotations = list(item.get("annotations") or ())
            first, before = before + 1, before + len(annotations)
            _add_image(builder, item, annotations, split)
            if options.attributes:
                builder.describe_image({**(item.get("attr") or {}), "subset": split})
        except MALFORMED as error:
            builder.refuse(error)
            continue
        builder.unit = DIALECT.unit
        for builder.number, annotation in enumerate(annotations, first):
            try:
                _add_annotation(builder, annotation, names)
            except MALFORMED as error:
                builder.refuse(error)


def _add_image(builder: TableBuilder, item: Record, annotations: list[Any], split: str) -> None:
    """The id names the image. Its `path` may be absolute, or flattened when the pictures were saved."""
    key, image = image_key(str(item["id"])), item.get("image") or {}
    masks = [each["rle"] for each in annotations if isinstance(each, dict) and "rle" in each]
    size = image.get("size") or (masks[0]["size"] if masks else (None, None))
    if len(size) != 2:
        raise ValueError(f"the image's size must be a height and a width, but is {size!r:.60}")
    builder.add_image(key, picture_name(key, image.get("path")), size[1], size[0], split)


def _add_annotation(builder: TableBuilder, annotation: Record, names: list[str]) -> None:
    kind, custom = annotation["type"], annotation.get("attributes") or NO_FIELDS
    # The frame after a track's last may still have its shape, marked so.
    if kind in ABOUT_IMAGES or ("track_id" in custom and custom.get("outside") is True):
        return
    if kind in NO_REGIONS or (outline := _outline(kind, annotation, custom)) is None:
        builder.skip("empty mask" if kind == "mask" else kind)
        return
    if type(label := annotation["label_id"]) is not int or label < 0 or (names and label >= len(names)):
        raise ValueError(f"label_id must be a position in the list of labels, but is {label!r:.60}")
    own = without(annotation, ["attributes"])
    builder.add(names[label] if names else label, outline, own, custom, annotation.get("group") or None)


def _outline(kind: str, annotation: Record, custom: Record) -> Outline | None:
    if kind == "bbox":
        x, y, width, height = _four_numbers(annotation, "bbox")
        return Outline(box_around((x, y, x + width, y + height)))
    if kind == "polygon":
        return polygon(numbers_of(annotation["points"], "a coordinate"))
    if kind == "ellipse":
        left, top, right, bottom = _four_numbers(annotation, "points")
        centre, radii = ((left + right) / 2, (top + bottom) / 2), ((right - left) / 2, (bottom - top) / 2)
        return ellipse(centre, radii, angle_in(custom.get("rotation")) or 0)
    if kind == "mask":
        height, width = map(int, annotation["rle"]["size"])
        mask = from_coco_string(annotation["rle"]["counts"], width, height)
        return painted(mask.box(), lambda: mask) if len(mask.flips) else None
    if kind == "cuboid_2d":
        points = [value for x, y in annotation["points"] for value in (x, y)]
        return Outline(box_around(numbers_of(points, "a coordinate")))
    raise ValueError(f"the type {kind!r:.60} is not one of Datumaro's")


def _four_numbers(annotation: Record, field: str) -> list[float]:
    if not isinstance(values := annotation[field], list) or len(values) != 4:
        raise ValueError(f"{field} must be four numbers, but is {values!r:.60}")
    return numbers_of(values, f"each number of {field}")
