"""Reading VOC XML, with what CVAT and the tools for rotated boxes and polygons add to it."""

from dataclasses import replace
from pathlib import Path
from typing import Any
from xml.etree.ElementTree import Element

from boxscore._util.wording import format_list
from boxscore.formats.helpers.builder import MALFORMED, TableBuilder
from boxscore.formats.helpers.contents import read_xml
from boxscore.formats.helpers.fields import NO_FIELDS, Dialect, without
from boxscore.formats.helpers.folders import annotation_files, picture_name
from boxscore.formats.helpers.outlines import Outline, Ring, box_around, rectangle, turned_box
from boxscore.formats.helpers.rotation import Angles, angle_fields
from boxscore.formats.helpers.spelling import numbers_of
from boxscore.formats.options import ReadOptions
from boxscore.formats.recognition import VOC_FOLDER
from boxscore.formats.tools.voc.image_sets import chosen_splits
from boxscore.tables.catalogues import Images
from boxscore.tables.objects import Detections, Truth

CORNERS = ("xmin", "ymin", "xmax", "ymax")
# DIOR-R's corners.
NAMED_CORNERS = tuple(
    f"{axis}_{corner}" for corner in ("left_top", "right_top", "right_bottom", "left_bottom") for axis in "xy"
)
DIALECT = Dialect(
    unit="object",
    shape_fields=("name", "bndbox", "robndbox", "rotated_bndbox", "polygon"),
    defined=("difficult", "score"),
    is_text=True,
    has_file_per_image=True,
    has_cvat_rotation=True,
)


def _read(path: Path, options: ReadOptions) -> Truth | Detections:
    folder = path / VOC_FOLDER if (path / VOC_FOLDER).is_dir() else path
    files = annotation_files(folder, ".xml")
    splits = None if folder == path else chosen_splits(path, list(files), options)
    builder = TableBuilder(path, options, DIALECT)
    for key, file in files.items():
        if splits is None or key in splits:
            split = splits[key] if splits else ""
            with builder.reading(file, key, split):
                _add_file(builder, key, split, read_xml(file, "annotation"), options)
    if splits is None or options.side == "detections":
        return builder.table()
    if lacking := [key for key in splits if key not in files]:
        builder.warnings.append(
            f"Listed images that {path} lacks count as having no objects: {format_list(lacking)}."
        )
        for key in lacking:
            builder.add_image(key, key, split=splits[key])
    truth = builder.table()
    assert isinstance(truth, Truth)
    return replace(truth, other_images=Images([key for key in files if key not in splits]))


read_truth = read_detections = _read


def _add_file(builder: TableBuilder, key: str, split: str, root: Element, options: ReadOptions) -> None:
    size = root.find("size")
    width, height = (0, 0) if size is None else map(size.findtext, ("width", "height"))
    builder.add_image(key, picture_name(key, root.findtext("filename")), width, height, split)
    if options.attributes:
        own = {child.tag: child.text for child in root}
        builder.describe_image({**root.attrib, **without(own, ["filename"]), **_custom_fields(root)})
    # Direct children only: the `part` boxes inside an object are not objects.
    if not (objects := root.findall("object")) and root.find("*/object") is not None:
        raise ValueError("each <object> must stand directly in <annotation>, and these are nested deeper")
    for builder.number, element in enumerate(objects, 1):
        try:
            _add_object(builder, element, options)
        except MALFORMED as error:
            builder.refuse(error)


def _custom_fields(element: Element) -> dict[str, Any]:
    """Return the `<attributes>` that CVAT writes."""
    attributes = (each for block in element.findall("attributes") for each in block)
    return {each.findtext("name", "").strip(): each.findtext("value") for each in attributes}


def _add_object(builder: TableBuilder, element: Element, options: ReadOptions) -> None:
    own = {child.tag: child.text for child in element}
    if len(own) < len(element) and len(element.findall("bndbox")) > 1:
        raise ValueError("an object has one bndbox, and this has several")
    outline, custom = _outline(element, own, builder.angles, options), NO_FIELDS
    if "attributes" in own:
        custom = _custom_fields(element)
        # The frame after a track's last still has its box, marked so.
        if "track_id" in custom and str(custom.get("outside")).lower() == "true":
            return
    builder.add(own.get("name"), outline, own, custom)


def _outline(element: Element, own: dict[str, Any], angles: Angles, options: ReadOptions) -> Outline:
    if "robndbox" in own and (turned := element.find("robndbox")) is not None:
        if turned.find("cx") is None and (corners := _points(turned)):
            return turned_box(corners)
        x, y, width, height, angle = _numbers(turned, ("cx", "cy", "w", "h", "angle"))
        degrees = angles.degrees(angle, "angle", documented="radians")
        return rectangle((x - width / 2, y - height / 2, x + width / 2, y + height / 2), degrees)
    box = element.find("bndbox")
    sides = [None] if box is None else [*map(box.findtext, CORNERS)]
    # Beside a stated box, another shape is of use only if more than boxes is scored.
    if (sides[0] is None or not options.shape.is_box) and (drawn := _drawn(element)):
        return drawn if sides[0] is None else replace(drawn, box=numbers_of(sides, *CORNERS))
    if box is None:
        raise ValueError("bndbox is missing")
    if len(box) > len(CORNERS):  # The builder turns a box by the angle among its object's fields.
        own.update((child.tag, child.text) for child in box if angle_fields((child.tag,)))
    return Outline(numbers_of(sides, *CORNERS))


def _drawn(element: Element) -> Outline | None:
    """Return the polygons or the four corners of an object, if it has any."""
    rings = [_points(polygon) for polygon in element.findall("polygon") if len(polygon)]
    if not all(rings):
        raise ValueError("a polygon is read from x1, y1, x2, y2 and so on, which are missing")
    if rings:
        return Outline(box_around([value for ring in rings for value in ring]), rings, is_box=False)
    boxes = [*element.findall("rotated_bndbox"), *element.findall("bndbox")]
    return next((turned_box(corners) for corners in map(_points, boxes) if len(corners) == 8), None)


def _points(element: Element) -> Ring:
    """Return the points that are numbered from 0 or 1, or are named after corners."""
    texts = {child.tag: child.text for child in element}
    tags = list(NAMED_CORNERS) if NAMED_CORNERS[0] in texts else []
    number = 0 if "x0" in texts else 1
    while f"x{number}" in texts:
        tags += f"x{number}", f"y{number}"
        number += 1
    points = numbers_of([*map(texts.get, tags)], *tags)
    # Some tools close a polygon by repeating its first point.
    return points[:-2] if len(points) > 8 and points[:2] == points[-2:] else points


def _numbers(element: Element, tags: tuple[str, ...]) -> list[float]:
    return numbers_of([*map(element.findtext, tags)], *tags)
