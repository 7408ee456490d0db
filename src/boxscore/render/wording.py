"""A protocol's rules and a result's inputs, in words."""

from dataclasses import fields
from itertools import pairwise
from typing import TYPE_CHECKING

from boxscore._util.wording import counted, format_list
from boxscore.engine.result import Result
from boxscore.protocols.benchmarks import PROTOCOLS, named, shapes_of
from boxscore.protocols.rules import Protocol
from boxscore.tables.dataset import Dataset
from boxscore.tables.objects import Table

if TYPE_CHECKING:
    from boxscore.analysis.difference import Difference

ERROR_NAMES = {
    "Cls": "Wrong class",
    "Loc": "Badly placed",
    "Both": "Wrong class and place",
    "Dupe": "Duplicate",
    "Bkg": "Background",
    "Miss": "Never detected",
}

# Rules whose field name does not speak for itself.
_RULE_TITLES = {
    "iou_thresholds": "IoU thresholds",
    "class_iou": "class thresholds",
    "passes": "overlap test",
    "pixels": "pixel convention",
    "shared_pixels": "owner of a shared true pixel",
    "fills_holes": "true holes filled for polygons",
    "keypoint_sigmas": "sigmas",
    "default_sigmas": "sigmas",
    "oks_box_share": "area in OKS",
    "empty_poses": "poses without points",
    "least_rectangles": "corners made rectangles",
    "equal_overlaps": "winner of equal overlaps",
    "honours_difficult": "difficult objects ignored",
    "honours_ignore": "flagged objects ignored",
    "drops_empty": "empty shapes dropped",
    "max_dets": "cap per image and class",
    "max_dets_per_image": "cap per image",
    "max_dets_per_class": "cap per class",
    "recall_grid": "recall points",
    "metrics": "metrics reported",
    "area_ranges": "part that is scored",
    "equal_scores": "order of equal scores",
}

_STEPS = {
    "clip-to-image": "clipped to the image",
    "painted-regions": "without what lies in ignored regions",
    "first-category": "pedestrians only",
    "no-others": "without the class others",
}

_INTEGRATIONS = {
    "step": "uninterpolated AP",
    "all-point": "all-point AP",
    "sampled": "{points}-point AP",
    "trapezoid": "{points}-point trapezoid AP",
    "trapezoid-ramp": "{points}-point trapezoid AP with a closing ramp",
    "raw-trapezoid": "uninterpolated trapezoid AP",
}


def iou_range(protocol: Protocol) -> str:
    """Spell the thresholds, as in `0.5` or `0.5:0.05:0.95`."""
    ious = protocol.iou_thresholds
    steps = {round(high - low, 6) for low, high in pairwise(ious)}
    if len(ious) > 2 and len(steps) == 1:
        return f"{ious[0]:g}:{steps.pop():g}:{ious[-1]:g}"
    return format_list([f"{iou:g}" for iou in ious], 10)


def protocol_title(protocol: Protocol) -> str:
    """Name the protocol, and say so if it no longer gives the benchmark's own number."""
    if protocol.name not in PROTOCOLS:
        return protocol.name
    standard = named(protocol.name, protocol.iou_type)
    rules = (field.name for field in fields(protocol) if field.name != "unknown_images")
    changed = any(getattr(protocol, rule) != getattr(standard, rule) for rule in rules)
    is_own = not changed and protocol.iou_type in shapes_of(protocol.name)
    return protocol.name if is_own else f"{protocol.name} (modified)"


def rule_title(rule: str) -> str:
    return _RULE_TITLES.get(rule, rule.replace("_", " "))


def at_overlap(protocol: Protocol, index: int = 0) -> str:
    """Name one of the protocol's thresholds, as in `IoU 0.5`."""
    return f"{protocol.shape.similarity} {protocol.iou_thresholds[index]:g}"


def integration_name(protocol: Protocol) -> str:
    return _INTEGRATIONS[protocol.integration].format(points=len(protocol.recall_grid))


def oks_area(protocol: Protocol) -> str:
    return "the object's" if protocol.oks_box_share is None else f"{protocol.oks_box_share:g} of the box"


def _shape_rules(protocol: Protocol) -> list[tuple[str, str, bool]]:
    """Return each rule that concerns one shape alone, its words, and whether it is in force."""
    return [
        ("shared_pixels", "smaller objects cut out of the truth", protocol.shared_pixels == "smallest"),
        ("oks_box_share", f"area {oks_area(protocol)}", protocol.oks_box_share is not None),
        ("empty_poses", "poses without points missed", protocol.empty_poses == "missed"),
        ("least_rectangles", "as least-area rectangles", protocol.least_rectangles),
    ]


def rules_of(protocol: Protocol) -> list[str]:
    overlap = protocol.shape.similarity
    own = format_list([f"{name}={iou:g}" for name, iou in protocol.class_iou])
    in_file_order = protocol.subsets[0].first_detections if 0 in protocol.subsets else None
    optional = {
        f"own {overlap} for {own}": protocol.class_iou,
        "eased for small objects": protocol.small_object_margin,
        "inclusive pixels": protocol.pixels == "inclusive",
        **{words: holds and protocol.applies(rule) for rule, words, holds in _shape_rules(protocol)},
        f"top {max(protocol.max_dets, default=0):,} per image and class": protocol.max_dets,
        f"top {protocol.max_dets_per_image or 0:,} per image": protocol.max_dets_per_image,
        f"top {protocol.max_dets_per_class or 0:,} per class": protocol.max_dets_per_class,
        f"first {in_file_order or 0:,} per image": in_file_order,
        **{_STEPS[step]: True for step in protocol.preparation},
        "classes weighted by their images": protocol.class_weights == "images",
        "verified classes only": protocol.verified_labels_only,
        "difficult ignored": protocol.honours_difficult,
        "all classes as one": protocol.class_agnostic,
        f"without {format_list(protocol.ignored_classes)}": protocol.ignored_classes,
    }
    return [
        protocol.shape.plural,
        f"{overlap} {protocol.passes} {iou_range(protocol)}",
        "log-average miss rate" if protocol.metrics[0].lower_is_better else integration_name(protocol),
        *(words for words, applies in optional.items() if applies),
    ]


def inputs_of(result: Result) -> list[str]:
    """Say how much was scored and how it was read."""
    if result.dataset is not None:
        return readings_of(result.dataset)
    objects, detections = int(result.totals.objects[0].sum()), int(result.totals.detections.sum())
    return [
        counted(result.image_count, "image"),
        counted(objects, "object"),
        counted(detections, "detection"),
    ]


def readings_of(dataset: Dataset) -> list[str]:
    tables = reading_of(dataset.truth, "object"), reading_of(dataset.detections, "detection")
    return [counted(len(dataset.images), "image"), *tables]


def reading_of(table: Table, noun: str) -> str:
    how = " ".join(filter(None, (table.source.format, table.source.layout)))
    return f"{counted(len(table), noun)} ({how})"


def distinct_metrics(result: Result) -> list[str]:
    """Return the names of the metrics, less those such as AP50 that repeat another at the only threshold."""
    headline, *others = result.protocol.metrics
    single = len(result.protocol.iou_thresholds) == 1
    repeats = {metric.name for metric in others if single and metric.iou is not None and headline.iou is None}
    return [name for name in result.metrics if name not in repeats]


def at_score(score: float | None, is_given: bool) -> str:
    return f"scores >= {score}{'' if is_given else ', the threshold of the best F1'}"


def score_text(score: float) -> str:
    return f"{score:.3f}" if abs(score) < 1e6 else f"{score:.3g}"


def verdict_words(difference: "Difference") -> str:
    """People read the verdict `not shown` as "hidden", so they are told why there is none."""
    if difference.verdict != "not shown":
        return difference.verdict
    return "no clear difference" if difference.has_interval else "too few images"


def headline_name(protocol: Protocol) -> str:
    """Name a protocol's headline where there is no result."""
    return protocol.metrics[0].name if protocol.metrics[0].lower_is_better else "mAP"


def miss_rate_names(result: Result) -> list[str]:
    return [name for name in result.metrics if result.lower_is_better(name)]


def lower_is_better_note(result: Result) -> str:
    """Return a sentence that names the miss rates among the metrics, or nothing if there are none."""
    if not (lower := miss_rate_names(result)):
        return ""
    return (
        "Lower is better."
        if len(lower) == len(result.metrics)
        else f"Lower is better for {format_list(lower)}."
    )


def headline_title(result: Result) -> str:
    return f"{result.headline}{' (lower is better)' * result.lower_is_better()}"
