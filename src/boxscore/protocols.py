"""Each benchmark's rules, as values. The engine reads the fields and never a protocol's name."""

from collections.abc import Mapping
from dataclasses import asdict, dataclass, fields, replace
from itertools import pairwise
from numbers import Integral, Real
from typing import Any, Literal, get_args, get_origin

import numpy as np

from boxscore.data.errors import InputError, unknown_name

IouType = Literal["bbox", "segm", "keypoints", "obb"]
Integration = Literal["step", "all-point", "sampled", "trapezoid", "trapezoid-ramp"]

MAX_THRESHOLDS = 1000
MAX_AREA_RANGES = 64


@dataclass(frozen=True)
class AreaRange:
    """Object areas in square pixels, both ends included."""

    name: str
    low: float
    high: float


@dataclass(frozen=True)
class Metric:
    """A summary over classes. `{area}` or `{cap}` in the name makes one metric for each range or cap."""

    name: str
    measure: Literal["ap", "recall", "best-f1-precision", "best-f1-recall"] = "ap"
    iou: float | None = None
    """The one threshold to use, in place of the mean over all."""
    frequency: str | None = None
    """Average only the classes of this LVIS frequency."""
    median: bool = False


@dataclass(frozen=True, kw_only=True)
class Protocol:
    """The rules that turn boxes into a score. Derive your own with `dataclasses.replace`."""

    name: str
    iou_type: IouType = "bbox"
    ignored_classes: tuple[str, ...] = ()
    class_agnostic: bool = False

    iou_thresholds: tuple[float, ...] = (0.5,)
    class_iou: tuple[tuple[str, float], ...] = ()
    """Classes that use one threshold of their own in place of each of the above."""
    passes: Literal[">=", ">"] = ">="
    small_object_margin: float = 0
    """Pixels by which a box may be too large: its threshold is at most wh / ((w + margin)(h + margin))."""
    pixels: Literal["continuous", "inclusive", "float32"] = "continuous"
    """How a box's side is measured: max - min, the same plus 1, or the first in single precision."""
    keypoint_sigmas: tuple[float, ...] = ()

    matcher: Literal["best-free", "best-overall"] = "best-free"
    """Whether a detection takes the best object still free, or looks only at the one it overlaps most."""
    equal_overlaps: Literal["first", "last"] = "first"
    crowds: Literal["region", "difficult", "group", "dropped"] = "difficult"
    """A region excuses detections inside it; a group also counts as one object, found by the first."""
    honours_difficult: bool = False
    honours_ignore: bool = False
    uncounted_objects: Literal["compete", "fallback"] = "compete"
    """Whether crowds and ignored objects vie with the others, or get only the detections left over."""
    verified_labels_only: bool = False
    """Whether a detection counts only where its class is known to be present in or absent from the image."""
    drops_empty: Literal["nothing", "detections", "both"] = "nothing"
    """Which shapes without area are left out."""
    unknown_images: Literal["refuse", "drop", "background"] = "refuse"

    max_dets: tuple[int, ...] = ()
    """Caps for each image and class. AP uses the largest; the others give recall metrics."""
    max_dets_per_image: int | None = None
    max_dets_per_class: int | None = None
    area_ranges: tuple[AreaRange, ...] = (AreaRange("all", 0, float("inf")),)
    """The headline uses the first range."""
    detection_area: Literal["box", "shape"] = "box"
    """What sizes a mask or pose that comes with a box."""

    integration: Integration = "all-point"
    recall_grid: tuple[float, ...] = ()
    precision_epsilon: float = 0
    metrics: tuple[Metric, ...] = (Metric("AP"),)
    """The first is the headline."""

    def __post_init__(self) -> None:
        for field in fields(self):
            if get_origin(field.type) is Literal and getattr(self, field.name) not in get_args(field.type):
                raise unknown_name(field.name, getattr(self, field.name), get_args(field.type))
        _check_thresholds(self)
        _check_limits(self)
        if self.iou_type != "bbox" and (self.pixels != "continuous" or self.small_object_margin):
            raise InputError(
                f"`pixels` and `small_object_margin` are rules for upright boxes, not for {self.iou_type}. "
                "Pass `iou_type` as an option, which leaves them out."
            )

    def settings(self) -> dict[str, Any]:
        """Return the name and every rule as plain values that JSON can hold."""
        ranges = {
            area.name: [area.low, area.high if area.high < np.inf else None] for area in self.area_ranges
        }
        plain = {
            name: list(value) if isinstance(value, tuple) else value for name, value in asdict(self).items()
        }
        return plain | {"class_iou": dict(self.class_iou), "area_ranges": ranges}


def _check_thresholds(protocol: Protocol) -> None:
    if not 1 <= len(protocol.iou_thresholds) <= MAX_THRESHOLDS:
        raise InputError(f"Give from 1 to {MAX_THRESHOLDS} IoU thresholds.")
    for threshold in (*protocol.iou_thresholds, *dict(protocol.class_iou).values()):
        if not isinstance(threshold, Real) or not 0 <= threshold <= 1:
            raise InputError(f"An IoU threshold is a number from 0 to 1, such as 0.5, not {threshold!r}.")
    if protocol.class_iou and protocol.class_agnostic:
        raise InputError("With --class-agnostic there is one class, so set its threshold with --iou.")
    grid = protocol.recall_grid
    if not grid and protocol.integration not in ("step", "all-point"):
        raise InputError(f"The {protocol.integration} integration needs a recall grid.")
    if any(not low <= high for low, high in pairwise((0, *grid, 1))):
        raise InputError("A recall grid must rise, and lie between 0 and 1.")


def _check_limits(protocol: Protocol) -> None:
    for cap in (*protocol.max_dets, protocol.max_dets_per_image, protocol.max_dets_per_class):
        if cap is not None and (not isinstance(cap, Integral) or not 1 <= int(cap) < 2**31):
            raise InputError(f"A detection cap is a whole number from 1 to {2**31 - 1:,}, not {cap!r}.")
    if not 1 <= len(protocol.area_ranges) <= MAX_AREA_RANGES:
        raise InputError(f"Give at most {MAX_AREA_RANGES} area ranges, `all` included.")
    for area in protocol.area_ranges:
        if not area.low <= area.high:
            raise InputError(
                f"The area range {area.name!r} runs from {area.low} to {area.high}; put the lower first."
            )


def _grid(first: float, last: float, count: int) -> tuple[float, ...]:
    # The references build their grids so, and a recall can fall on the last bit.
    return tuple(np.linspace(first, last, count).tolist())


_AP = (Metric("AP"), Metric("AP50", iou=0.5), Metric("AP75", iou=0.75))

COCO = Protocol(
    name="coco",
    iou_thresholds=_grid(0.5, 0.95, 10),
    equal_overlaps="last",
    crowds="region",
    uncounted_objects="fallback",
    max_dets=(1, 10, 100),
    area_ranges=(
        AreaRange("all", 0, 1e10),
        AreaRange("small", 0, 32**2),
        AreaRange("medium", 32**2, 96**2),
        AreaRange("large", 96**2, 1e10),
    ),
    integration="sampled",
    recall_grid=_grid(0, 1, 101),
    precision_epsilon=2**-52,
    metrics=(*_AP, Metric("AP{area}"), Metric("AR{cap}", "recall"), Metric("AR{area}", "recall")),
)

# The nose; then eyes, ears, shoulders, elbows, wrists, hips, knees and ankles, the left and right alike.
_PERSON_SIGMAS = (0.26, *np.repeat([0.25, 0.35, 0.79, 0.72, 0.62, 1.07, 0.87, 0.89], 2).tolist())

COCO_KEYPOINTS = replace(
    COCO,
    iou_type="keypoints",
    keypoint_sigmas=tuple(sigma / 10.0 for sigma in _PERSON_SIGMAS),
    max_dets=(20,),
    area_ranges=tuple(area for area in COCO.area_ranges if area.name != "small"),
    metrics=(
        *_AP,
        Metric("AP{area}"),
        Metric("AR", "recall"),
        Metric("AR50", "recall", iou=0.5),
        Metric("AR75", "recall", iou=0.75),
        Metric("AR{area}", "recall"),
    ),
)

VOC12 = Protocol(
    name="voc12",
    pixels="inclusive",
    matcher="best-overall",
    honours_difficult=True,
    metrics=(*_AP, Metric("AP{area}")),
)

VOC07 = replace(VOC12, name="voc07", integration="sampled", recall_grid=_grid(0, 1, 11))

LVIS = replace(
    COCO,
    name="lvis",
    honours_ignore=True,
    verified_labels_only=True,
    drops_empty="both",
    max_dets=(),
    max_dets_per_image=300,
    metrics=(
        *_AP,
        Metric("AP{area}"),
        *(Metric(f"AP{frequency}", frequency=frequency) for frequency in "rcf"),
        Metric("AR@{cap}", "recall"),
        Metric("AR{area}@{cap}", "recall"),
    ),
)

LVIS_FIXED = replace(
    LVIS, name="lvis-fixed", max_dets_per_image=None, max_dets_per_class=10_000, detection_area="shape"
)

OPEN_IMAGES = Protocol(
    name="openimages",
    matcher="best-overall",
    crowds="group",
    uncounted_objects="fallback",
    verified_labels_only=True,
    drops_empty="detections",
    unknown_images="drop",
    max_dets=(10_000,),
    metrics=VOC12.metrics,
)

IMAGENET = Protocol(
    name="imagenet",
    pixels="inclusive",
    small_object_margin=10,
    metrics=(*VOC12.metrics, Metric("medianAP", median=True)),
)

DOTA = replace(VOC07, name="dota", iou_type="obb", pixels="continuous", passes=">")

ULTRALYTICS = Protocol(
    name="ultralytics",
    iou_thresholds=COCO.iou_thresholds,
    pixels="float32",
    crowds="dropped",
    max_dets_per_image=300,
    integration="trapezoid",
    recall_grid=COCO.recall_grid,
    metrics=(
        *VOC12.metrics,
        Metric("precision", "best-f1-precision"),
        Metric("recall", "best-f1-recall"),
    ),
)

ULTRALYTICS_8_3 = replace(
    ULTRALYTICS, name="ultralytics-8.3", matcher="best-overall", integration="trapezoid-ramp"
)

PROTOCOLS: Mapping[str, Protocol] = {
    protocol.name: protocol
    for protocol in (
        COCO,
        VOC07,
        VOC12,
        LVIS,
        LVIS_FIXED,
        OPEN_IMAGES,
        IMAGENET,
        DOTA,
        ULTRALYTICS,
        ULTRALYTICS_8_3,
    )
}

_OTHER_SHAPES: Mapping[str, tuple[IouType, ...]] = {
    COCO.name: ("segm", "keypoints", "obb"),
    **{protocol.name: ("segm",) for protocol in (LVIS, LVIS_FIXED, ULTRALYTICS, ULTRALYTICS_8_3)},
}


def named(name: str, iou_type: IouType | None = None) -> Protocol:
    """Return a benchmark's protocol, for its own shapes or the given ones."""
    if name not in PROTOCOLS:
        raise unknown_name("protocol", name, PROTOCOLS)
    return for_shapes(PROTOCOLS[name], iou_type)


def shapes_of(name: str) -> tuple[IouType, ...]:
    """Return the shapes that a benchmark's rules were made for. On others, the number is not its own."""
    return PROTOCOLS[name].iou_type, *_OTHER_SHAPES.get(name, ())


def for_shapes(protocol: Protocol, iou_type: IouType | None) -> Protocol:
    """Carry a protocol over to other shapes, without the rules that have no meaning for those."""
    if iou_type is None or iou_type == protocol.iou_type:
        return protocol
    if iou_type == "keypoints" and protocol == COCO:
        return COCO_KEYPOINTS
    carried = replace(protocol, iou_type=iou_type, pixels="continuous", small_object_margin=0)
    if iou_type != "keypoints":
        return replace(carried, keypoint_sigmas=())
    # A pose without labelled points fits every detection near it perfectly, so it must not compete.
    sigmas = protocol.keypoint_sigmas or COCO_KEYPOINTS.keypoint_sigmas
    return replace(carried, keypoint_sigmas=sigmas, uncounted_objects="fallback")
