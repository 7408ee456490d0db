"""LabelMe JSON: one file an image. X-AnyLabeling's files, which add a score, are read too."""

import math
from pathlib import Path
from typing import Any

from boxscore.formats.helpers.builder import TableBuilder
from boxscore.formats.helpers.contents import read_json
from boxscore.formats.helpers.folders import annotation_files, picture_name
from boxscore.formats.helpers.outlines import Outline, box_around, ellipse, polygon
from boxscore.formats.helpers.spelling import numbers_of
from boxscore.formats.options import ReadOptions
from boxscore.tables.objects import Detections, Truth

POLYGONS = ("polygon", "rotation", "oriented_rectangle", "quadrilateral")
NO_REGIONS = ("point", "points", "line", "linestrip")


def _read(path: Path, options: ReadOptions) -> Truth | Detections:
    builder = TableBuilder(path, options, "shape")
    for key, file in annotation_files(path, ".json").items():
        with builder.reading(file):
            content = read_json(file)
            file_name = picture_name(key, content.get("imagePath"))
            builder.add_image(key, file_name, content.get("imageWidth"), content.get("imageHeight"))
            for builder.number, shape in enumerate(content["shapes"], 1):
                _add_shape(builder, shape)
    return builder.table()


read_truth = read_detections = _read


def _add_shape(builder: TableBuilder, shape: dict[str, Any]) -> None:
    kind = (shape.get("shape_type") or "polygon").strip().lower()
    points = numbers_of([value for x, y in shape["points"] for value in (x, y)], "a coordinate")
    if kind in POLYGONS:
        outline = polygon(points)
    elif kind == "rectangle":
        # The corners come in the order that they were clicked.
        outline = Outline(box_around(points))
    elif kind == "mask":
        # The points are its first and its last pixel.
        left, top, right, bottom = map(math.floor, box_around(points))
        outline = Outline((left, top, right + 1, bottom + 1), rings=None)
    elif kind == "circle":
        radius = math.dist(points[:2], points[2:])
        outline = ellipse(points[:2], (radius, radius))
    elif kind in NO_REGIONS:
        builder.skip(kind)
        return
    else:
        raise ValueError(f"the shape_type {kind!r} is not one of LabelMe's")
    flags = shape["flags"] | shape if shape.get("flags") else shape
    builder.add(
        shape["label"],
        outline,
        score=shape.get("score"),
        difficult=flags.get("difficult"),
        crowd=flags.get("iscrowd"),
        group=shape.get("group_id") if kind == "polygon" else None,
    )
