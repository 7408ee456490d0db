"""LabelMe JSON: one file an image. X-AnyLabeling's files, which add a score, are read too."""

import math
from pathlib import Path
from typing import Any

from boxscore.data.tables import Detections, Truth
from boxscore.formats.contents import read_json
from boxscore.formats.drawings import Drawings, Outline, annotation_files, ellipse, picture_name, polygons
from boxscore.formats.options import ReadOptions
from boxscore.formats.spelling import number_of

POLYGONS = ("polygon", "rotation", "oriented_rectangle", "quadrilateral")
NO_REGIONS = ("point", "points", "line", "linestrip")


def _read(path: Path, options: ReadOptions) -> Truth | Detections:
    drawings = Drawings(path, options, "labelme", "shape")
    for key, file in annotation_files(path, ".json").items():
        content = read_json(file)
        with drawings.reading(file):
            file_name = picture_name(key, content.get("imagePath"))
            drawings.add_image(key, file_name, content.get("imageWidth"), content.get("imageHeight"))
            for drawings.number, shape in enumerate(content["shapes"], 1):
                _add_shape(drawings, shape)
    return drawings.table()


read_truth = read_detections = _read


def _add_shape(drawings: Drawings, shape: dict[str, Any]) -> None:
    kind = (shape.get("shape_type") or "polygon").strip().lower()
    points = [number_of(value, "a coordinate") for x, y in shape["points"] for value in (x, y)]
    if kind in POLYGONS:
        outline = polygons([points])
    elif kind == "rectangle":
        # The corners come in the order that they were clicked.
        outline = Outline(polygons([points]).box)
    elif kind == "mask":
        # The points are its first and its last pixel.
        left, top, right, bottom = map(math.floor, polygons([points]).box)
        outline = Outline((left, top, right + 1, bottom + 1), rings=None)
    elif kind == "circle":
        radius = math.dist(points[:2], points[2:])
        outline = ellipse(points[:2], (radius, radius))
    elif kind in NO_REGIONS:
        drawings.skip(kind)
        return
    else:
        raise ValueError(f"the shape_type {kind!r} is not one of LabelMe's")
    flags = {**(shape.get("flags") or {}), **shape}
    drawings.add(
        shape["label"],
        outline,
        score=shape.get("score"),
        difficult=flags.get("difficult"),
        crowd=flags.get("iscrowd"),
        group=shape.get("group_id") if kind == "polygon" else None,
    )
