"""`explain`: truth and detections in, the reasons why their scores differ out."""

from collections.abc import Callable, Iterable, Mapping
from dataclasses import replace
from typing import Any, Unpack

from boxscore._util.errors import InputError
from boxscore._util.messages import Message, Remedy, either
from boxscore._util.options import documented
from boxscore.analysis.explanation import Explanation, Scored, Walk
from boxscore.engine.result import Result
from boxscore.geometry.keypoints import point_count
from boxscore.loading.checks.fit import protocol_problems
from boxscore.loading.checks.problems import refuse_fatal, warn_of
from boxscore.loading.examination import Paired, pair_all
from boxscore.loading.loader import Loader
from boxscore.loading.options import Options
from boxscore.loading.shape_notes import with_rules_noted
from boxscore.protocols.benchmarks import COCO_KEYPOINTS, PROTOCOLS, shapes_of
from boxscore.protocols.rules import Protocol
from boxscore.tables.catalogues import Presence
from boxscore.tables.dataset import Dataset
from boxscore.tables.inputs import DetectionsInput, TruthInput
from boxscore.tables.objects import Truth

_OWN_FILES: Mapping[str, Callable[[Truth], bool]] = {
    "crowdhuman": lambda truth: truth.source.format == "crowdhuman",
    "citypersons": lambda truth: (
        "pedestrian" in truth.classes.all_names() and "vis_ratio" in truth.attributes
    ),
    "visdrone": lambda truth: truth.source.format == "visdrone",
}


@documented(Options)
def explain(
    truth: TruthInput,
    detections: DetectionsInput,
    start: str | Protocol | None = None,
    end: str | Protocol | None = None,
    **options: Unpack[Options],
) -> Explanation:
    """Score the same detections under every protocol that applies, or walk from `start` to `end`.

    The walk changes one rule at a time and evaluates after each. Inputs and options are those of
    `evaluate`. An option holds for every protocol; to set one side alone, give it as a `Protocol`.

    Returns:
        The `scores` by protocol, those that were `skipped` and why, and the `walk` if one was asked for.

    >>> scores = explain("examples/shapes/truth.json", "examples/shapes/sharp.json").scores
    >>> scores["voc12"].map > scores["coco"].map
    True
    """
    if start is None and end is None:
        explanation = _under_each_protocol(truth, detections, options)
    elif start is None or end is None:
        raise InputError(
            "A walk needs two protocols.",
            Remedy("start", sentence="Give both {}"),
            Remedy("end", sentence="and {}."),
        )
    else:
        explanation = _walk(truth, detections, start, end, options)
    warn_of(explanation.doubts)
    return explanation


def _for_skeleton(protocol: Protocol, truth: Truth, options: Mapping[str, Any]) -> Protocol:
    """COCO's sigmas give another skeleton no score at all, so there the dataset's stand in for them."""
    people = COCO_KEYPOINTS.keypoint_sigmas
    are_given = options.get("keypoint_sigmas") is not None
    if are_given or protocol.keypoint_sigmas != people or point_count(truth) in (0, len(people)):
        return protocol
    return replace(protocol, keypoint_sigmas=(), default_sigmas="dataset")


def _checked(
    loader: Loader, truth: Truth, detections: object, protocol: Protocol
) -> tuple[Paired, Dataset, Result]:
    """Return the pairing, its tables with all their classes, and the result that shows them to be sound."""
    (paired,) = pair_all(loader, truth, [loader.detections(detections, truth)], protocol)
    result = paired.result(protocol)
    assert paired.dataset is not None
    return paired, paired.dataset, result


def _under_each_protocol(truth: object, detections: object, options: Mapping[str, Any]) -> Explanation:
    loader, default = Loader.for_protocol("coco", options)
    objects = loader.truth(truth)
    paired, dataset, checked = _checked(loader, objects, detections, _for_skeleton(default, objects, options))
    shared = {**options, "iou_type": default.iou_type, "unknown_images": default.unknown_images}
    scores, skipped, remarks = {}, {}, []
    for name in PROTOCOLS:
        try:
            protocol = _for_skeleton(_applicable(name, dataset, shared), objects, options)
            if protocol.preparation:  # It scores other rows than those that were checked.
                paired.result(protocol)
            remarks.append(set(refuse_fatal(protocol_problems(dataset.truth, protocol))))
            scores[name] = Scored.of(dataset, protocol)
            dataset = with_rules_noted(dataset, protocol)
        except InputError as error:
            skipped[name] = error.message
    if not scores:
        raise InputError(skipped[default.name])
    # What only some protocols make of the truth is what the table is there to show.
    idle = set.union(*remarks) - set.intersection(*remarks)
    return Explanation(
        dataset,
        scores,
        skipped,
        _warnings(text for text in (*checked.warnings, *dataset.warnings) if text not in idle),
        doubts=checked.doubts,
    )


def _applicable(name: str, dataset: Dataset, options: Mapping[str, Any]) -> Protocol:
    """Return the named protocol with the options applied, or raise the reason why it does not apply."""
    if options["iou_type"] not in shapes_of(name):
        raise InputError(*either("iou_type", shapes_of(name), "It is made for other shapes:"))
    if PROTOCOLS[name].verified_labels_only and not _has_verified_labels(dataset):
        raise InputError("The truth does not say which classes were checked in each image.")
    if name in _OWN_FILES and not _OWN_FILES[name](dataset.truth):
        raise InputError("It is made for the benchmark's own annotations.")
    return Loader.for_protocol(name, options)[1]


def _has_verified_labels(dataset: Dataset) -> bool:
    image_labels = dataset.truth.image_labels
    return image_labels is not None and bool((image_labels.presence != Presence.BLACKLISTED).any())


def _walk(
    truth: object, detections: object, start: str | Protocol, end: str | Protocol, options: Mapping[str, Any]
) -> Explanation:
    # The inputs are read and paired once, so both ends get the same shapes and the same images.
    ends = [Loader.for_protocol(side, options)[1] for side in (start, end)]
    shapes = next((side.iou_type for side in ends if not side.shape.is_box), options.get("iou_type"))
    agreed = ends[0].unknown_images == ends[1].unknown_images
    shared = {**options, "iou_type": shapes, "unknown_images": ends[0].unknown_images if agreed else "refuse"}
    (loader, first), (_, last) = Loader.for_protocol(start, shared), Loader.for_protocol(end, shared)

    objects = loader.truth(truth)
    first, last = (_for_skeleton(side, objects, options) for side in (first, last))
    paired, dataset, checked = _checked(loader, objects, detections, first)
    paired.result(last)  # What is sound under one protocol may be refused under another.
    dataset = with_rules_noted(dataset, last)
    remarks = refuse_fatal(protocol_problems(dataset.truth, last))
    warnings = _warnings((*checked.warnings, *dataset.warnings, *remarks))
    walk = Walk.of(dataset, Scored.of(dataset, first), Scored.of(dataset, last))
    last_name = last.name if last.name != first.name else f"{last.name} (to)"
    return Explanation(
        dataset, {first.name: walk.start, last_name: walk.end}, {}, warnings, walk, checked.doubts
    )


def _warnings(texts: Iterable[str]) -> tuple[str, ...]:
    """Leave out repeats, and the advice to choose a protocol, which `explain` does not take."""
    return tuple(dict.fromkeys(Message(text).without("protocol") for text in texts))
