"""Mends: the ways in which a pipeline commonly gets boxes wrong, each as the change that would undo it."""

from collections.abc import Callable, Iterator
from functools import partial

import numpy as np

from boxscore._util.arrays import Floats, Indices
from boxscore._util.frozen import frozen
from boxscore._util.messages import Remedy
from boxscore.loading.checks.scene import Scene
from boxscore.tables.objects import Side
from boxscore.tables.shapes import LAYOUT_WORDS, Boxes
from boxscore.tables.source import Source

Move = Callable[[Floats, Floats], Floats]
"""From corners, and the width, height, width and height of their images, to other corners."""

BOX_OPTIONS: dict[Side, str] = {"truth": "gt_boxes", "detections": "dt_boxes"}
_IMAGE_SHIFTS = {1: "the previous", -1: "the next", 2: "the last but one", -2: "the next but one"}


@frozen
class Mend:
    cause: str
    """Completes `The boxes ...`."""
    advice: str
    move: Move = lambda boxes, sizes: boxes
    side: Side = "detections"
    images: Indices | None = None
    """Where each image's detections belong."""
    remedy: Remedy | None = None
    """In place of the advice, if all images need the mend."""
    fitted: int = 0
    """How many boxes would fit whatever they were, since its numbers were chosen to suit them."""

    @property
    def option(self) -> str:
        """The option with which the user can vouch for the present reading."""
        return self.remedy.option if self.remedy else BOX_OPTIONS[self.side]


def layout_mends(scene: Scene, side: Side) -> Iterator[Mend]:
    """Yield the other meanings of a side's four numbers."""
    source: Source = getattr(scene.reading, side)
    if source.layout is None or not scene.protocol.shape.is_box:
        return
    read_as, unit = source.layout.removesuffix("n"), "n" * source.layout.endswith("n")
    for layout, words in LAYOUT_WORDS.items():
        cause = f"are read as {source.layout}, but seem to hold {words}"
        mend = partial(Mend, advice="Write all boxes in one layout.", side=side)
        if layout != read_as:
            remedy = Remedy(BOX_OPTIONS[side], layout + unit)
            yield mend(cause, move=partial(_reread, read_as, layout, False), remedy=remedy)
        if not unit and side == "detections" and not scene.reading.normalised:
            remedy = Remedy(BOX_OPTIONS[side], layout + "n")
            cause += ", as fractions of the image"
            yield mend(cause, move=partial(_reread, read_as, layout, True), remedy=remedy)


def turning_mends(scene: Scene) -> Iterator[Mend]:
    """Yield the mix-ups of axes and directions. The fault may as well be the truth's."""
    yield Mend(
        "seem to be scaled with the width and the height swapped",
        "Check the order of the sizes that scale them: `target_sizes` is (height, width).",
        lambda boxes, sizes: boxes * sizes / sizes[:, ::-1],
    )
    for cause, advice, order, mirrored in (
        (
            "are upside down, with y growing upward",
            "Replace each y with the height minus y.",
            [0, 3, 2, 1],
            [1],
        ),
        ("are mirrored left to right", "Undo the flip of the pictures.", [2, 1, 0, 3], [0]),
        (
            "are turned by a half turn",
            "Apply the pictures' EXIF rotation on both sides.",
            [2, 3, 0, 1],
            [0, 1],
        ),
        (
            "are turned by a quarter turn",
            "Apply the pictures' EXIF rotation on both sides.",
            [3, 0, 1, 2],
            [0],
        ),
        (
            "are turned by a quarter turn",
            "Apply the pictures' EXIF rotation on both sides.",
            [1, 2, 3, 0],
            [1],
        ),
    ):
        yield Mend(f"here, or else the truth's, {cause}", advice, partial(_turned, order, mirrored))
    layout = scene.reading.detections.layout or "xyxy"
    as_corners = "Write left, top, right, bottom, and read them as xyxy."
    for cause, advice, order, meant in (
        ("have y before x", "Put each x before its y.", [1, 0, 3, 2], layout),
        ("are corners with y before x", as_corners, [1, 0, 3, 2], "xyxy"),
        ("give both x before both y", as_corners, [0, 2, 1, 3], "xyxy"),
    ):
        yield Mend(f"here, or else the truth's, {cause}", advice, partial(_reordered, layout, order, meant))
    yield Mend(
        "are upside down or mirrored, with their corners swapped",
        "Put the top left corner first.",
        lambda boxes, sizes: np.sort(boxes.reshape(-1, 2, 2), axis=1).reshape(-1, 4),
    )


def image_mends(scene: Scene) -> Iterator[Mend]:
    """Yield the ways in which detections land on the wrong image."""
    if other := scene.reading.other_pairing(scene.images):
        way, images = other
        advice = "Name the images alike on both sides."
        yield Mend(
            f"seem to pair with the truth's images by {way}",
            advice,
            images=images,
            remedy=Remedy("pair_images", way),
        )
    positions = np.arange(len(scene.images), dtype=np.int32)
    for shift, neighbour in _IMAGE_SHIFTS.items():
        yield Mend(
            f"seem to belong to {neighbour} image in order of id",
            "Check how image ids are given to the detections.",
            images=np.roll(positions, shift),
            fitted=3,  # In a video, any object is in the next frames too.
        )


def _reread(read_as: str, layout: str, as_fractions: bool, boxes: Floats, sizes: Floats) -> Floats:
    corners = Boxes.from_layout(as_written(boxes, read_as), layout).xyxy
    return corners * sizes if as_fractions else corners


def _reordered(read_as: str, order: list[int], layout: str, boxes: Floats, sizes: Floats) -> Floats:
    # Fractions have been scaled by now, each by the side that its place stands for.
    units = sizes if read_as.endswith("n") else 1
    return Boxes.from_layout((as_written(boxes, read_as) / units)[:, order] * units, layout).xyxy


def as_written(corners: Floats, layout: str) -> Floats:
    boxes = Boxes(corners, corners=True)
    return corners if layout.startswith("xyxy") else Boxes(boxes.xywh, corners=False).as_written(layout)


def _turned(order: list[int], mirrored_axes: list[int], boxes: Floats, sizes: Floats) -> Floats:
    turned = boxes[:, order]
    for axis in mirrored_axes:
        turned[:, axis::2] = sizes[:, axis::2] - turned[:, axis::2]
    return turned
