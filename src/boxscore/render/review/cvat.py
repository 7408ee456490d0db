"""A review as `CVAT for images 1.1`.

An upload replaces all annotations of a task, so the file holds every image and every label. The doubts are
further shapes under two labels of their own, which leaves each existing label as it is.
"""

import re
from collections.abc import Iterator, Mapping
from itertools import product
from xml.etree.ElementTree import Element, SubElement, indent, tostring

import numpy as np

from boxscore._util.errors import InputError
from boxscore._util.output_kinds import OutputKind, starting_with
from boxscore._util.wording import printable
from boxscore.analysis.slices.traits import spelt
from boxscore.formats.helpers.contents import read_xml
from boxscore.formats.tools.cvat import CORNERS, WINDOW
from boxscore.render.review.contents import PROPOSAL_COLOUR, SUSPECT_COLOUR, Doubt, Label, Review
from boxscore.render.review.shapes import Shape
from boxscore.tables.naming import image_key

SUSPECT, PROPOSAL, FIX = "boxscore-suspect", "boxscore-proposal", "fix"
_COLOURS = {SUSPECT: SUSPECT_COLOUR, PROPOSAL: PROPOSAL_COLOUR}
_OPENING = '<?xml version="1.0" encoding="utf-8"?>\n<!-- Labels to review, written by boxscore -->\n'
KIND = OutputKind("review for CVAT", starting_with(re.escape(_OPENING)))


def text_of(review: Review) -> str:
    root, elements = _copy_of_export(review) if review.source_file("cvat") else _from_truth(review)
    _declare_marks(root)
    for image, doubts in review.doubts.items():
        for doubt in doubts:
            _mark(elements[image], doubt)
    indent(root)
    return f"{_OPENING}{tostring(root, 'unicode')}\n"


def notes_on(review: Review) -> Iterator[str]:
    yield f"In CVAT, first add the labels {SUSPECT} and {PROPOSAL}, each with the text attribute `{FIX}`."
    if not review.source_file("cvat"):
        yield (
            "An upload replaces all annotations of a task, and this file holds only the "
            f"{review.result.protocol.shape.plural} of the scored images. Upload it to a new task, or else "
            "give the task's own `CVAT for images` export as the truth."
        )


def _copy_of_export(review: Review) -> tuple[Element, dict[int, Element]]:
    """Return the truth's own XML, and the element of each scored image. So nothing of it can be lost."""
    path = review.source_file("cvat")
    assert path is not None
    root = read_xml(path, "annotations")
    if root.find("track") is not None:
        raise InputError(
            f"{path} holds tracks, which a review of single frames would break up. "
            "End the review's name in .json for Label Studio, or export the task as `CVAT for images`."
        )
    elements = root.findall("image")
    for element in elements:  # The marks of an earlier review would be stale.
        element[:] = [shape for shape in element if shape.get("label") not in _COLOURS]
    # The reader puts the subset before a name that occurs in several.
    places = {image_key(each.get("name", "")): each for each in elements}
    places |= {f"{each.get('subset')}/{image_key(each.get('name', ''))}": each for each in elements}
    keys = [str(key) for key in review.images.keys]
    if lacking := [keys[image] for image in review.doubts if keys[image] not in places]:
        raise InputError(f"{path} lacks the image {lacking[0]}. Add it to the task, and export that again.")
    return root, {image: places[keys[image]] for image in review.doubts}


def _from_truth(review: Review) -> tuple[Element, dict[int, Element]]:
    root = Element("annotations")
    SubElement(root, "version").text = "1.1"
    task = SubElement(SubElement(root, "meta"), "task")
    SubElement(task, "size").text = str(len(review.images))
    SubElement(task, "mode").text = "annotation"
    labels = SubElement(task, "labels")
    for name in review.class_names:
        _declare(labels, printable(name))

    names, sizes = review.images.all_names(), review.images.known_sizes()
    elements = {}
    # Where CVAT finds no frame of an image's name, it takes the `id`, which counts in the order of names.
    for frame, image in enumerate(sorted(range(len(names)), key=names.__getitem__)):
        width, height = (f"{side:.0f}" for side in np.nan_to_num(sizes[image]))
        fields = {"id": str(frame), "name": printable(names[image]), "width": width, "height": height}
        elements[image] = SubElement(root, "image", fields)
    for image, label in review.every_label():
        _add_label(elements[image], label)
    return root, elements


def _declare(labels: Element, name: str) -> Element:
    label = SubElement(labels, "label")
    SubElement(label, "name").text = name
    SubElement(label, "type").text = "any"
    return label


def _declare_marks(root: Element) -> None:
    for labels in root.findall("meta//labels")[:1]:
        declared = {label.findtext("name") for label in labels}
        for name in (name for name in _COLOURS if name not in declared):
            label = _declare(labels, name)
            SubElement(label, "color").text = _COLOURS[name]
            attribute = SubElement(SubElement(label, "attributes"), "attribute")
            about = {"name": FIX, "mutable": "False", "input_type": "text", "default_value": "", "values": ""}
            for tag, text in about.items():
                SubElement(attribute, tag).text = text


def _add_label(image: Element, label: Label) -> None:
    attributes = label.attributes | dict.fromkeys(label.flags, True)
    is_occluded = attributes.get("occluded") == 1
    if attributes.get("occluded") in (0, 1):  # CVAT has a switch of its own for this.
        del attributes["occluded"]
    for element in _add_shape(image, label.name, label.shape, attributes):
        element.set("occluded", str(int(is_occluded)))


def _mark(image: Element, doubt: Doubt) -> None:
    for name, shape in (SUSPECT, doubt.label and doubt.label.shape), (PROPOSAL, doubt.proposal):
        if shape:
            _add_shape(image, name, shape, {FIX: doubt.note})


def _add_shape(image: Element, label: str, shape: Shape, attributes: Mapping[str, object]) -> list[Element]:
    parts = list(_parts(shape))
    shared = {"label": printable(label), "source": "file", "occluded": "0", "z_order": "0"}
    if len(parts) > 1:
        shared["group_id"] = str(1 + max((int(each.get("group_id") or 0) for each in image), default=0))
    elements = [SubElement(image, tag, shared | fields) for tag, fields in parts]
    for element, (name, value) in product(elements, attributes.items()):
        SubElement(element, "attribute", name=printable(name)).text = printable(spelt(value))
    return elements


def _parts(shape: Shape) -> Iterator[tuple[str, dict[str, str]]]:
    """Yield the tag and the fields of each element that a shape is made of."""
    if shape.rings:
        for ring in shape.rings:
            points = (f"{x:.10g},{y:.10g}" for x, y in zip(ring[::2], ring[1::2], strict=True))
            yield "polygon", {"points": ";".join(points)}
    elif shape.runs:
        left, top, right, bottom = map(int, shape.box)
        window = left, top, right - left, bottom - top
        flips, pixels = shape.flips_along_rows(*window), window[2] * window[3]
        runs = np.diff(np.append(flips[flips < pixels], pixels), prepend=0)
        yield "mask", {"rle": ", ".join(map(str, runs)), **dict(zip(WINDOW, map(str, window), strict=True))}
    else:
        yield "box", {name: f"{value:.10g}" for name, value in zip(CORNERS, shape.box, strict=True)}
