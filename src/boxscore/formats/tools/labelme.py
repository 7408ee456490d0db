"""LabelMe JSON: one file an image. X-AnyLabeling's files, which add a score, are read too."""

import math
from functools import partial
from pathlib import Path

from boxscore.formats.helpers.builder import MALFORMED, TableBuilder
from boxscore.formats.helpers.contents import read_json
from boxscore.formats.helpers.fields import NO_FIELDS, Dialect, Record, without
from boxscore.formats.helpers.folders import annotation_files, picture_name
from boxscore.formats.helpers.outlines import Outline, box_around, ellipse, painted, polygon, turned_box
from boxscore.formats.helpers.painted import Painted, from_png
from boxscore.formats.helpers.spelling import numbers_of, split_of
from boxscore.formats.options import ReadOptions
from boxscore.tables.objects import Detections, Truth

DIALECT = Dialect(
    unit="shape",
    shape_fields=("label", "points", "shape_type", "mask", "direction"),
    defined=("score",),
    has_file_per_image=True,
)
FILE_FIELDS = ("version", "shapes", "imagePath", "imageData", "imageWidth", "imageHeight")
NO_REGIONS = ("point", "points", "line", "linestrip")


def _read(path: Path, options: ReadOptions) -> Truth | Detections:
    builder = TableBuilder(path, options, DIALECT)
    for key, file in annotation_files(path, ".json").items():
        with builder.reading(file, key):
            content = read_json(file)
            file_name = picture_name(key, content.get("imagePath"))
            size = content.get("imageWidth"), content.get("imageHeight")
            builder.add_image(key, file_name, *size, split_of(content))
            if options.attributes:
                builder.describe_image({**without(content, FILE_FIELDS), **_custom_fields(content)})
            for builder.number, shape in enumerate(content["shapes"], 1):
                try:
                    _add_shape(builder, shape)
                except MALFORMED as error:
                    builder.refuse(error)
    return builder.table()


read_truth = read_detections = _read


def _custom_fields(record: Record) -> Record:
    """Return LabelMe's `flags` and X-AnyLabeling's `attributes`."""
    flags, attributes = record.get("flags"), record.get("attributes")
    if not (flags or attributes):
        return NO_FIELDS
    return {
        name: value for each in (flags, attributes) if isinstance(each, dict) for name, value in each.items()
    }


def _add_shape(builder: TableBuilder, shape: Record) -> None:
    kind = (shape.get("shape_type") or "polygon").strip().lower()
    points = numbers_of([value for x, y in shape["points"] for value in (x, y)], "a coordinate")
    if kind in ("rectangle", "cuboid"):
        # The corners come in the order that they were clicked.
        outline = Outline(box_around(points))
    elif kind in ("polygon", "quadrilateral"):
        outline = polygon(points)
    elif kind in ("rotation", "oriented_rectangle"):
        outline = turned_box(points)
    elif kind == "mask":
        # The points are its first and its last pixel.
        left, top, right, bottom = map(math.floor, box_around(points))
        box = left, top, right + 1, bottom + 1
        outline = painted(box, partial(_mask, shape, *box))
    elif kind == "circle":
        radius = math.dist(points[:2], points[2:])
        outline = ellipse(points[:2], (radius, radius))
    elif kind in NO_REGIONS:
        builder.skip(kind)
        return
    else:
        raise ValueError(f"the shape_type {kind!r} is not one of LabelMe's")
    group = shape.get("group_id")
    builder.add(shape["label"], outline, shape, _custom_fields(shape), None if group == "" else group)


def _mask(shape: Record, left: int, top: int, right: int, bottom: int) -> Painted:
    if not isinstance(text := shape.get("mask"), str):
        raise ValueError("a shape of the type `mask` needs a PNG in base64 as its `mask`")
    mask = from_png(text, left, top, by_alpha=False)
    # The points are not whole once a mask has been moved, and may then round apart.
    if max(abs(right - left - mask.width), abs(bottom - top - mask.height)) > 1:
        raise ValueError(
            f"the mask is {mask.width} x {mask.height} pixels, "
            f"but its points span {right - left} x {bottom - top}"
        )
    return mask
