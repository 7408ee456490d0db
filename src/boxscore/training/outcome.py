"""The checked result of a loop's matched images."""

from collections.abc import Iterator, Mapping, Sequence
from dataclasses import replace

import numpy as np

from boxscore._util.arrays import Floats
from boxscore._util.messages import Message
from boxscore._util.threads import run_both
from boxscore._util.wording import format_list
from boxscore.engine.result import Result
from boxscore.loading.checks.bounds import holds_fractions, unit_problems
from boxscore.loading.checks.fit import flag_problems, no_image_labels, no_objects
from boxscore.loading.checks.outcomes import outcome_problems
from boxscore.loading.checks.problems import Problem, doubt, with_problems
from boxscore.loading.checks.scene import Reading, Scene
from boxscore.loading.checks.tables import unlabelled_problems
from boxscore.loading.non_objects import names_regions
from boxscore.loading.shape_notes import MASKS_COME_CLOSE
from boxscore.protocols.rules import Protocol
from boxscore.tables.catalogues import Key
from boxscore.tables.shapes import Boxes
from boxscore.tables.source import Source
from boxscore.training.matched import MatchedImages

# Options of `evaluate` that a loop does not have.
_NOT_IN_A_LOOP = ("class_map", "image_list")


def checked_result(
    parts: Sequence[MatchedImages],
    protocol: Protocol,
    names: Mapping[Key, str],
    frequencies: Mapping[Key, str],
    *,
    layout: str,
    as_is: bool,
    true_layout: str | None = None,
) -> Result:
    """Accumulate the parts as if their images had been scored at once, and check them as `evaluate` does."""
    whole, images, classes = MatchedImages.joined(parts).in_order(names, frequencies)
    truth, detections = Source("targets", "batch", true_layout or layout), Source("preds", "batch", layout)
    reading = Reading(truth=truth, detections=detections, normalised=layout.endswith("n"))

    def check() -> list[Problem]:
        counts = np.bincount(whole.matches.label, minlength=len(classes))
        scene = Scene(whole.digest, images, classes, counts, protocol, reading)
        return [*_unit_problems(scene), *outcome_problems(scene), *unlabelled_problems(classes, counts)]

    problems, result = run_both(
        check, lambda: whole.result(protocol, classes, sized=not reading.normalised), len(whole.matches.label)
    )
    if protocol.reshapes_masks:
        result = replace(result, assumptions=(MASKS_COME_CLOSE,))
    problems += _region_problems(result)
    problems += flag_problems({name: len(images) for name, images in whole.flagged.items()}, protocol)
    if not len(whole.matches.object_label):
        problems.append(no_objects("`targets`"))
    elif protocol.verified_labels_only and not whole.has_image_labels:
        problems.append(
            no_image_labels("`targets`", protocol, "Give them as each target's `neg_category_ids`.")
        )
    problems = [
        replace(problem, message=Message(problem.message).without(*_NOT_IN_A_LOOP)) for problem in problems
    ]
    return with_problems(result, [problem.given(["as_is"] * as_is) for problem in problems], as_is=as_is)


def _region_problems(result: Result) -> Iterator[Problem]:
    """`evaluate` reads such a class as regions if it is never detected, which no single batch can tell."""
    counts = zip(
        result.class_list.all_names(), result.totals.objects[0], result.totals.detections, strict=True
    )
    if names := [name for name, objects, found in counts if names_regions(name) and objects and not found]:
        yield doubt(
            f"targets: {format_list(names)} is scored as a class, and is never detected. If its rows are "
            "regions to ignore, flag them in each target's `ignore_region`."
        )


def _unit_problems(scene: Scene) -> Iterator[Problem]:
    if not scene.protocol.shape.is_box:
        return
    sizes = np.full((1, 2), np.nan)
    true, found = (
        _as_given(scene.objects.boxes, scene.reading.truth),
        _as_given(scene.best.boxes, scene.reading.detections),
    )
    # Overlaps are the same in any unit that both sides share.
    if len(found) and not (holds_fractions(true, sizes) and np.median(found.values) <= 1):
        yield from unit_problems(true, scene.reading.truth, "truth", sizes)
        yield from unit_problems(found, scene.reading.detections, "detections", sizes)


def _as_given(corners: Floats, source: Source) -> Boxes:
    layout = str(source.layout)
    boxes = Boxes(corners, corners=True, normalised=layout.endswith("n"))
    return boxes if layout.startswith("xyxy") else replace(boxes, values=boxes.xywh, corners=False)
