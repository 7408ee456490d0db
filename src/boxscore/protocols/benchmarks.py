"""Each benchmark's rules, as a difference from another's."""

from collections.abc import Mapping
from dataclasses import replace

import numpy as np

from boxscore._util.errors import unknown_name
from boxscore.protocols.rules import AreaRange, Metric, Protocol, Subset
from boxscore.protocols.shapes import IouType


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
    shared_pixels="smallest",
    fills_holes=True,
    default_sigmas="dataset",
    oks_box_share=0.53,
    empty_poses="missed",
    least_rectangles=True,
    oriented_overlap="ProbIoU",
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

CROWDHUMAN = Protocol(
    name="crowdhuman",
    preparation=("clip-to-image",),
    passes=">",
    crowds="region",
    honours_ignore=True,
    uncounted_objects="regions",
    integration="raw-trapezoid",
    equal_scores="truth-order",
    miss_rate_point="first-reaching",
    metrics=(Metric("AP"), Metric("MR", "miss-rate")),
)


def _setup(name: str, heights: tuple[float, float], visible: tuple[float, float]) -> Subset:
    """One of CityPersons' setups. Detections count a quarter beyond its heights."""
    where = ("height", *heights), ("vis_ratio", *visible)
    return Subset(name, where=where, detection_heights=(heights[0] / 1.25, heights[1] * 1.25))


_SETUPS = (
    _setup("reasonable", (50, np.inf), (0.65, np.inf)),
    _setup("small", (50, 75), (0.65, np.inf)),
    _setup("heavy", (50, np.inf), (0.2, 0.65)),
    _setup("all", (20, np.inf), (0.2, np.inf)),
)

CITYPERSONS = Protocol(
    name="citypersons",
    preparation=("first-category",),
    equal_overlaps="last",
    crowds="ordinary",
    honours_ignore=True,
    uncounted_objects="regions",
    max_dets=(1000,),
    area_ranges=_SETUPS,
    metrics=tuple(Metric(f"MR-{setup.name}", "miss-rate", subset=setup.name) for setup in _SETUPS),
)

VISDRONE = Protocol(
    name="visdrone",
    preparation=("painted-regions", "no-others"),
    iou_thresholds=COCO.iou_thresholds,
    equal_overlaps="last",
    crowds="region",
    uncounted_objects="fallback",
    crowds_are_missed=True,
    area_ranges=tuple(Subset(f"first {cap}", first_detections=cap) for cap in (500, 1, 10, 100)),
    class_weights="images",
    metrics=(*_AP, *(Metric(f"AR{cap}", "recall", subset=f"first {cap}") for cap in (1, 10, 100, 500))),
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
        CROWDHUMAN,
        CITYPERSONS,
        VISDRONE,
    )
}

_OTHER_SHAPES: Mapping[str, tuple[IouType, ...]] = {
    **{protocol.name: ("segm", "keypoints", "obb") for protocol in (COCO, ULTRALYTICS, ULTRALYTICS_8_3)},
    **{protocol.name: ("segm",) for protocol in (LVIS, LVIS_FIXED)},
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
    if (protocol, iou_type) == (COCO, COCO_KEYPOINTS.iou_type):
        return COCO_KEYPOINTS
    steps = tuple(step for step in protocol.preparation if step != "clip-to-image")
    carried = replace(
        protocol, iou_type=iou_type, pixels="continuous", small_object_margin=0, preparation=steps
    )
    if not carried.shape.has_sigmas:
        return replace(carried, keypoint_sigmas=())
    if carried.default_sigmas == "coco":
        carried = replace(carried, keypoint_sigmas=protocol.keypoint_sigmas or COCO_KEYPOINTS.keypoint_sigmas)
    # An ignored pose without labelled points fits every detection near it perfectly, so it must not compete.
    return replace(carried, uncounted_objects="fallback") if carried.empty_poses == "ignored" else carried
