"""CVAT's XML, for images or for video: one file for a whole task."""

from collections import defaultdict
from pathlib import Path
from xml.etree.ElementTree import Element

from boxscore.formats.helpers.builder import TableBuilder
from boxscore.formats.helpers.contents import read_xml
from boxscore.formats.helpers.outlines import Outline, ellipse, polygon, rectangle
from boxscore.formats.helpers.spelling import flag_of, number_of, numbers_of
from boxscore.formats.options import ReadOptions
from boxscore.tables.naming import image_key
from boxscore.tables.objects import Detections, Truth

MOST_FRAMES = 1_000_000


def _read(path: Path, options: ReadOptions) -> Truth | Detections:
    root = read_xml(path, "annotations")
    builder = TableBuilder(path, options, "shape")
    with builder.reading(path):
        for name in root.iterfind("meta//labels/label/name"):
            builder.add_class(name.text)
        if root.find("track") is not None:
            _add_tracks(builder, root)
        for image in root.findall("image"):
            file_name = image.attrib["name"]
            builder.add_new_image(image_key(file_name), file_name, image.get("width"), image.get("height"))
            for shape in image:
                builder.number += 1
                _add_shape(builder, shape, shape)
    return builder.table()


read_truth = read_detections = _read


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
        for shape in track:
            builder.number += 1
            if not flag_of(shape.get("outside", 0), "outside"):
                shapes[int(shape.attrib["frame"])].append((builder.number, shape, track))
    width, height = (root.findtext(f"meta//original_size/{side}") for side in ("width", "height"))
    for frame in sorted({*range(first, last + 1, step), *shapes}):
        builder.add_image(f"frame_{frame:06d}", "", width, height)
        for builder.number, shape, track in shapes.get(frame, ()):
            _add_shape(builder, shape, track)
    builder.assumptions.append("Read the video's frames as the images frame_000000, frame_000001 ...")


def _add_shape(builder: TableBuilder, shape: Element, owner: Element) -> None:
    """`owner` has the label and the group: the shape itself, or in a video its track."""
    if (outline := _outline(shape)) is None:
        builder.skip(shape.tag)
        return
    attributes = {child.get("name", "").lower(): child.text for child in shape}
    group = owner.get("group_id", "0")
    builder.add(
        owner.get("label"),
        outline,
        score=shape.get("score") or attributes.get("score") or attributes.get("confidence"),
        difficult=attributes.get("difficult"),
        crowd=attributes.get("iscrowd", attributes.get("is_crowd")),
        group=group if shape.tag == "polygon" and group != "0" else None,
    )


def _outline(shape: Element) -> Outline | None:
    def numbers(*names: str) -> list[float]:
        return numbers_of([*map(shape.get, names)], *names)

    degrees = number_of(shape.get("rotation", 0), "rotation")
    if shape.tag == "box":
        return rectangle(numbers("xtl", "ytl", "xbr", "ybr"), degrees)
    if shape.tag == "polygon":
        points = shape.attrib["points"].replace(";", ",").split(",")
        return polygon(numbers_of(points, "a coordinate"))
    if shape.tag == "ellipse":
        return ellipse(numbers("cx", "cy"), numbers("rx", "ry"), degrees)
    if shape.tag == "mask":
        left, top, width, height = numbers("left", "top", "width", "height")
        return Outline((left, top, left + width, top + height), rings=None)
    return None
