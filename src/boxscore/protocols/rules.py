"""`Protocol`: the rules of scoring, as a value. The engine reads its fields and never its name."""

from dataclasses import asdict, dataclass, fields
from functools import cache
from itertools import pairwise
from numbers import Integral, Real
from typing import Any, Literal, get_args, get_origin

import numpy as np

from boxscore._util.errors import InputError, unknown_name
from boxscore._util.messages import Remedy
from boxscore._util.options import switch
from boxscore.protocols.shapes import QUADS_BY_PROBIOU, SHAPES, IouType, Shape

UnknownImages = Literal["refuse", "drop", "background"]
Integration = Literal["step", "all-point", "sampled", "trapezoid", "trapezoid-ramp", "raw-trapezoid"]
Preparation = Literal["clip-to-image", "painted-regions", "first-category", "no-others"]

MAX_THRESHOLDS = 1000
MAX_AREA_RANGES = 64


@cache
def _choices(kind: type) -> dict[str, tuple[Any, ...]]:
    return {field.name: get_args(field.type) for field in fields(kind) if get_origin(field.type) is Literal}


def _check_types(rules: "Metric | Protocol") -> None:
    kind: type = type(rules)
    for name, choices in _choices(kind).items():
        if getattr(rules, name) not in choices:
            raise unknown_name(name, getattr(rules, name), choices)
    for field in fields(rules):
        if field.type is bool:
            switch(field.name, getattr(rules, field.name))


@dataclass(frozen=True)
class AreaRange:
    """Object areas in square pixels, both ends included."""

    name: str
    low: float
    high: float


@dataclass(frozen=True)
class Subset(AreaRange):
    """A part of the task that is matched and scored on its own, as an area range is."""

    low: float = 0
    high: float = float("inf")
    where: tuple[tuple[str, float, float], ...] = ()
    """Attributes with their lowest and highest values. An object outside them need not be found."""
    detection_heights: tuple[float, float] | None = None
    """Only detections from the first height up to, but without, the second take part."""
    first_detections: int | None = None
    """Only so many of each image take part, in the order of their source."""


@dataclass(frozen=True)
class Metric:
    """A summary over classes. `{area}` or `{cap}` in the name makes one metric for each range or cap.

    >>> Metric("AR75", "recall", iou=0.75).measure
    'recall'
    """

    name: str
    measure: Literal["ap", "recall", "best-f1-precision", "best-f1-recall", "miss-rate"] = "ap"
    iou: float | None = None
    """The one threshold to use, in place of the mean over all."""
    frequency: str | None = None
    """Average only the classes of this LVIS frequency."""
    median: bool = False
    """Take the median over the classes, in place of the mean."""
    subset: str | None = None
    """The one area range or subset to use, in place of the first."""

    @property
    def lower_is_better(self) -> bool:
        return self.measure == "miss-rate"

    def __post_init__(self) -> None:
        _check_types(self)
        if self.iou is not None and not (isinstance(self.iou, Real) and 0 <= self.iou <= 1):
            raise InputError(f"A metric's `iou` is a number from 0 to 1, such as 0.5, not {self.iou!r}.")
        if self.frequency not in (None, *"rcf"):
            raise unknown_name("frequency", self.frequency, "rcf")
        if self.measure.startswith("best-f1") and (self.iou is not None or self.median):
            raise InputError(
                f"{self.measure} is a mean at the first threshold, so it takes no `iou` or `median`."
            )


@dataclass(frozen=True, kw_only=True)
class Protocol:
    """The rules that turn boxes into a score. Derive your own with `dataclasses.replace`."""

    name: str
    iou_type: IouType = "bbox"
    ignored_classes: tuple[str, ...] = ()
    class_agnostic: bool = False
    preparation: tuple[Preparation, ...] = ()
    """What the benchmark does to the shapes first. `engine/preparation.py` has each step."""

    iou_thresholds: tuple[float, ...] = (0.5,)
    class_iou: tuple[tuple[str, float], ...] = ()
    """Classes that use one threshold of their own in place of each of the above."""
    passes: Literal[">=", ">"] = ">="
    small_object_margin: float = 0
    """Pixels by which a box may be too large: its threshold is at most wh / ((w + margin)(h + margin))."""
    pixels: Literal["continuous", "inclusive", "float32"] = "continuous"
    """How a box's side is measured: max - min, the same plus 1, or the first in single precision."""
    shared_pixels: Literal["all", "smallest"] = "all"
    """Which of the true masks that cover a pixel have it, whatever their classes."""
    fills_holes: bool = False
    """Whether true masks lose their holes where the detections are polygons, which cannot have any."""
    keypoint_sigmas: tuple[float, ...] = ()
    default_sigmas: Literal["coco", "dataset"] = "coco"
    """If none are given. A dataset without its own gets COCO's for 17 points of 3 numbers, else 1/n each."""
    oks_box_share: float | None = None
    """The share of the true box that scales OKS, in place of the object's area."""
    empty_poses: Literal["ignored", "missed"] = "ignored"
    """What becomes of an object without labelled points."""
    least_rectangles: bool = False
    """Whether each quadrilateral becomes the rectangle of least area around it."""
    oriented_overlap: Literal["IoU", "ProbIoU"] = "IoU"
    """ProbIoU compares the normal distributions that have the two shapes' centres and covariances."""

    matcher: Literal["best-free", "best-overall"] = "best-free"
    """Whether a detection takes the best object still free, or looks only at the one it overlaps most."""
    equal_overlaps: Literal["first", "last"] = "first"
    crowds: Literal["region", "difficult", "group", "dropped", "ordinary"] = "difficult"
    """A region excuses detections inside it; a group also counts as one object, found by the first."""
    honours_difficult: bool = False
    honours_ignore: bool = False
    uncounted_objects: Literal["compete", "fallback", "regions"] = "compete"
    """Whether crowds and ignored objects vie with others, get the detections left over, or are regions."""
    crowds_are_missed: bool = False
    """Whether crowds count among the objects to find, although none can be found."""
    verified_labels_only: bool = False
    """Whether a detection counts only where its class is known to be present in or absent from the image."""
    drops_empty: Literal["nothing", "detections", "both"] = "nothing"
    """Which shapes without area are left out."""
    unknown_images: UnknownImages = "refuse"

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
    equal_scores: Literal["image-id", "truth-order"] = "image-id"
    """Whose order of the images ranks detections of one score."""
    miss_rate_point: Literal["last-within", "first-reaching"] = "last-within"
    """Where a curve is read for each number of false positives per image."""
    class_weights: Literal["equal", "images"] = "equal"
    """A class may count in a mean as often as images hold it."""
    metrics: tuple[Metric, ...] = (Metric("AP"),)
    """The first is the headline."""

    def __post_init__(self) -> None:
        _check_types(self)
        if not self.metrics or not all(isinstance(metric, Metric) for metric in self.metrics):
            raise InputError("`metrics` must be one `Metric` or more.")
        if len({metric.name for metric in self.metrics}) < len(self.metrics):
            raise InputError("Two of the `metrics` have one name. Give each its own.")
        for step in set(self.preparation).difference(get_args(Preparation)):
            raise unknown_name("step of preparation", step, get_args(Preparation))
        _check_thresholds(self)
        _check_limits(self)
        _check_subsets(self)
        _check_headline(self)
        if (share := self.oks_box_share) is not None and not (isinstance(share, Real) and 0 < share <= 1):
            raise InputError(f"`oks_box_share` is a number above 0 and at most 1, not {share!r}.")
        if not self.shape.is_box and (self.pixels != "continuous" or self.small_object_margin):
            raise InputError(
                f"`pixels` and `small_object_margin` are rules for upright boxes, not for {self.iou_type}. "
                "Pass `iou_type` as an option, which leaves them out."
            )

    @property
    def shape(self) -> Shape:
        shape = SHAPES[self.iou_type]
        return QUADS_BY_PROBIOU if shape.corners and self.oriented_overlap == "ProbIoU" else shape

    def applies(self, rule: str) -> bool:
        """Tell whether a field has a bearing on the shapes that are scored."""
        return rule in self.shape.rules or not any(rule in shape.rules for shape in SHAPES.values())

    @property
    def needs_pixels(self) -> bool:
        """Whether the score would differ in fractions of the image."""
        return (
            self.pixels == "inclusive"
            or self.shape.needs_pixels
            or (self.least_rectangles and self.applies("least_rectangles"))
            or "painted-regions" in self.preparation
            or "height" in self.attributes
            or any(subset.detection_heights for subset in self.subsets.values())
        )

    @property
    def reshapes_masks(self) -> bool:
        """Whether masks are scored, and the true ones are changed first."""
        return self.applies("shared_pixels") and (self.shared_pixels != "all" or self.fills_holes)

    @property
    def attributes(self) -> list[str]:
        """The attributes of objects that the subsets go by."""
        return list(dict.fromkeys(name for subset in self.subsets.values() for name, _, _ in subset.where))

    @property
    def subsets(self) -> dict[int, Subset]:
        """The subsets by their position among the area ranges."""
        return {place: each for place, each in enumerate(self.area_ranges) if isinstance(each, Subset)}

    def threshold_index(self, iou: float) -> int | None:
        """Return the position of a threshold, allowing for the last bits of a computed grid."""
        close = (index for index, threshold in enumerate(self.iou_thresholds) if abs(threshold - iou) < 1e-6)
        return next(close, None)

    def settings(self) -> dict[str, Any]:
        """Return the name and every rule as plain values that JSON can hold."""
        ranges: dict[str, Any] = {
            area.name: [area.low, area.high if area.high < np.inf else None] for area in self.area_ranges
        }
        plain = {
            name: list(value) if isinstance(value, tuple) else value for name, value in asdict(self).items()
        }
        for subset in self.subsets.values():
            ranges[subset.name] = _without_infinity(
                {name: value for name, value in vars(subset).items() if value and name != "name"}
            )
        return plain | {"class_iou": dict(self.class_iou), "area_ranges": ranges}


def _without_infinity(value: Any) -> Any:
    if isinstance(value, dict):
        return {name: _without_infinity(entry) for name, entry in value.items() if entry != np.inf}
    if isinstance(value, tuple):
        return list(map(_without_infinity, value))
    return None if value == np.inf else value


def _check_thresholds(protocol: Protocol) -> None:
    if not 1 <= len(protocol.iou_thresholds) <= MAX_THRESHOLDS:
        raise InputError(f"Give from 1 to {MAX_THRESHOLDS} IoU thresholds.")
    for threshold in (*protocol.iou_thresholds, *dict(protocol.class_iou).values()):
        if not isinstance(threshold, Real) or not 0 <= threshold <= 1:
            raise InputError(f"An IoU threshold is a number from 0 to 1, such as 0.5, not {threshold!r}.")
    if protocol.class_iou and protocol.class_agnostic:
        raise InputError(
            Remedy("class_agnostic", True, "With {} there is one class,"),
            Remedy("iou", sentence="so set its threshold with {}."),
        )
    grid = protocol.recall_grid
    if not grid and protocol.integration not in ("step", "all-point", "raw-trapezoid"):
        raise InputError(f"The {protocol.integration} integration needs a recall grid.")
    if any(not low <= high for low, high in pairwise((0, *grid, 1))):
        raise InputError("A recall grid must rise, and lie between 0 and 1.")


def _check_headline(protocol: Protocol) -> None:
    """Another metric would otherwise take the headline's place."""
    headline = protocol.metrics[0]
    if headline.iou is not None and protocol.threshold_index(headline.iou) is None:
        raise InputError(
            f"The headline of {protocol.name} is {headline.name}, "
            f"so the thresholds must include {headline.iou:g}."
        )
    if headline.subset not in (None, protocol.area_ranges[0].name):
        raise InputError(
            f"The headline of {protocol.name} is {headline.name}, "
            f"so its first area range must be {headline.subset}."
        )
    if "{area}" in headline.name and len(protocol.area_ranges) == 1:
        raise InputError(f"The headline of {protocol.name} is {headline.name}, but it has no area ranges.")


def _check_subsets(protocol: Protocol) -> None:
    names = [area.name for area in protocol.area_ranges]
    if protocol.subsets and len(set(names)) < len(names):
        raise InputError("Two of the `area_ranges` have one name. Give each its own.")
    for subset in protocol.subsets.values():
        try:
            ranges = [(low, high) for _, low, high in subset.where] + [subset.detection_heights or (0, 0)]
            is_sound = all(isinstance(low, Real) and low <= high for low, high in ranges)
        except (TypeError, ValueError):
            is_sound = False
        if not is_sound:
            raise InputError(
                f"The subset {subset.name!r}: `where` holds (attribute, lowest, highest) entries, "
                "and `detection_heights` is (lowest, highest)."
            )


def _check_limits(protocol: Protocol) -> None:
    firsts = (subset.first_detections for subset in protocol.subsets.values())
    for cap in (*protocol.max_dets, protocol.max_dets_per_image, protocol.max_dets_per_class, *firsts):
        if cap is not None and (not isinstance(cap, Integral) or not 1 <= int(cap) < 2**31):
            raise InputError(f"A detection cap is a whole number from 1 to {2**31 - 1:,}, not {cap!r}.")
    if not 1 <= len(protocol.area_ranges) <= MAX_AREA_RANGES:
        raise InputError(f"Give at most {MAX_AREA_RANGES} area ranges, `all` included.")
    for area in protocol.area_ranges:
        if not area.low <= area.high:
            raise InputError(
                f"The area range {area.name!r} runs from {area.low} to {area.high}; put the lower first."
            )
