"""CVAT's XML, for images or for video: one file for a whole task."""

from collections import defaultdict
from functools import partial
from pathlib import Path
from xml.etree.ElementTree import Element

from boxscore.formats.helpers.builder import MALFORMED, TableBuilder
from boxscore.formats.helpers.contents import read_xml
from boxscore.formats.helpers.fields import NO_FIELDS, Dialect, Record, without
from boxscore.formats.helpers.outlines import Outline, box_around, ellipse, painted, polygon, rectangle
from boxscore.formats.helpers.painted import Painted, from_runs
from boxscore.formats.helpers.rotation import Angles
from boxscore.formats.helpers.spelling import flag_of, numbers_of
from boxscore.formats.options import ReadOptions
from boxscore.tables.naming import image_key
from boxscore.tables.objects import Detections, Truth

MOST_FRAMES = 1_000_000
CORNERS, WINDOW = ("xtl", "ytl", "xbr", "ybr"), ("left", "top", "width", "height")
CUBOID = tuple(axis + corner + face for face in "12" for corner in ("tl", "bl", "tr", "br") for axis in "xy")
DIALECT = Dialect(
    unit="shape",
    shape_fields=(
        *("label", "frame", "outside", "rotation", "points", "rle", "cx", "cy", "rx", "ry"),
        *(*CORNERS, *WINDOW, *CUBOID),
    ),
    defined=("score",),
    is_text=True,
)


def _read(path: Path, options: ReadOptions) -> Truth | Detections:
    root = read_xml(path, "annotations")
    builder = TableBuilder(path, options, DIALECT)
    with builder.reading(path):
        for label in root.iterfind("meta//labels/label[name]"):
            # The points of a skeleton are listed as labels with a parent.
            if label.findtext("type") != "tag" and not label.findtext("parent"):
                builder.add_class(label.findtext("name"))
        if root.find("track") is not None:
            _add_tracks(builder, root)
        _add_images(builder, root, options.attributes)
    return builder.table()


read_truth = read_detections = _read


def _task_subset(root: Element) -> str:
    """Return the subset of an export of one task or job, whose images do not name it themselves."""
    subsets = [(subset.text or "").strip() for subset in root.iterfind("meta//subset")]
    return subsets[0] if len(subsets) == 1 and subsets != ["default"] else ""


def _add_images(builder: TableBuilder, root: Element, with_attributes: bool) -> None:
    task_subset = _task_subset(root)
    untagged = (
        {tag.get("label", ""): "false" for tag in root.iterfind("image/tag")} if with_attributes else {}
    )
    shapes_before = len(root.findall("track/*"))
    for position, image in enumerate(root.findall("image"), 1):
        first_shape, shapes_before = shapes_before + 1, shapes_before + len(image)
        builder.unit, builder.number = "image", position
        try:
            file_name, subset = image.attrib["name"], image.get("subset", task_subset)
            builder.add_image(
                image_key(file_name), file_name, image.get("width"), image.get("height"), subset
            )
        except MALFORMED as error:
            builder.refuse(error)
            continue
        if with_attributes:
            own = without(image.attrib, ("id", "name", "width", "height")) | {"subset": subset}
            builder.describe_image(untagged | _tags(image) | own)
        builder.unit = DIALECT.unit
        for builder.number, shape in enumerate(image, first_shape):
            _add_shape(builder, shape, shape.attrib)


def _tags(image: Element) -> dict[str, str]:
    """Return each tag as true, and its attributes as `tag.attribute`."""
    tags: dict[str, str] = {}
    for tag in image.findall("tag"):
        label = tag.get("label", "")
        tags |= {label: "true"} | {f"{label}.{name}": text for name, text in _custom_fields(tag).items()}
    return tags


def _add_tracks(builder: TableBuilder, root: Element) -> None:
    """Add each frame of a video as an image, named as CVAT names it in its other exports."""
    if len(root.findall("meta/project/tasks/task")) > 1:
        raise ValueError("it holds the tracks of several tasks; one task, or `CVAT for images`, can be read")
    first, last = (int(root.findtext(f"meta//{end}_frame") or 0) for end in ("start", "stop"))
    step = int((root.findtext("meta//frame_filter") or "").partition("step=")[2] or 1)
    if (last - first) // max(step, 1) >= MOST_FRAMES:
        raise ValueError(f"it has more than {MOST_FRAMES:,} frames, the most that are read")
    shapes = defaultdict(list)
    for track in root.findall("track"):
        shared = without(track.attrib, ("id", "subset", "task_id")) | {"track_id": track.get("id")}
        for shape in track:
            builder.number += 1
            try:
                if not flag_of(shape.get("outside", 0), "outside"):
                    shapes[int(shape.attrib["frame"])].append((builder.number, shape, shared))
            except MALFORMED as error:
                builder.refuse(error)
    width, height = (root.findtext(f"meta//original_size/{side}") for side in ("width", "height"))
    subset = _task_subset(root)
    described = {"subset": subset}
    for frame in sorted({*range(first, last + 1, step), *shapes}):
        builder.number = 0
        builder.add_image(f"frame_{frame:06d}", "", width, height, subset)
        builder.describe_image(described)
        for builder.number, shape, shared in shapes.get(frame, ()):
            _add_shape(builder, shape, shape.attrib | shared)
    builder.assumptions.append("Read the video's frames as the images frame_000000, frame_000001 ...")


def _add_shape(builder: TableBuilder, shape: Element, own: Record) -> None:
    """`own` is the shape's XML attributes and, in a video, those of its track."""
    try:
        if (outline := _outline(shape, builder.angles)) is not None:
            group = own.get("group_id")
            builder.add(
                own.get("label"), outline, own, _custom_fields(shape), None if group in ("0", "") else group
            )
        elif shape.tag != "tag":
            builder.skip(shape.tag)
    except MALFORMED as error:
        builder.refuse(error)


def _custom_fields(shape: Element) -> Record:
    if not len(shape):
        return NO_FIELDS
    # `__undefined__` is CVAT's word for a choice that nobody made.
    return {child.get("name", ""): child.text for child in shape if child.text != "__undefined__"}


def _numbers(shape: Element, names: tuple[str, ...]) -> list[float]:
    return numbers_of([*map(shape.get, names)], *names)


def _outline(shape: Element, angles: Angles) -> Outline | None:
    degrees = angles.fixed(shape.get("rotation"))
    if shape.tag == "box":
        corners = _numbers(shape, CORNERS)
        return rectangle(corners, degrees) if degrees else Outline(corners)
    if shape.tag == "polygon":
        points = shape.attrib["points"].replace(";", ",").split(",")
        return polygon(numbers_of(points, "a coordinate"))
    if shape.tag == "ellipse":
        return ellipse(_numbers(shape, ("cx", "cy")), _numbers(shape, ("rx", "ry")), degrees)
    if shape.tag == "mask":
        left, top, width, height = _numbers(shape, WINDOW)
        return painted((left, top, left + width, top + height), partial(_mask, shape))
    if shape.tag == "cuboid":
        return Outline(box_around(_numbers(shape, CUBOID)))
    return None


def _mask(shape: Element) -> Painted:
    return from_runs(shape.attrib["rle"], *map(int, _numbers(shape, WINDOW)))
