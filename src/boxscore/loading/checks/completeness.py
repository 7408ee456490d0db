"""Signs that the detections are not all that the detector found."""

from collections.abc import Iterator

import numpy as np

from boxscore._util.wording import counted, format_list
from boxscore.loading.checks.problems import Problem
from boxscore.loading.pairing import Pairing
from boxscore.protocols.rules import Protocol
from boxscore.tables.dataset import Dataset
from boxscore.tables.objects import Detections

# Lower cuts cost little, and published numbers often have one at 0.05.
_LOWEST_CUT = 0.15
_FEWEST_SCORES = 20
_FEWEST_NEAR_THE_CUT = 8
_FEWEST_CAPPED = 10
_MANY_CAPPED = 0.02
_FEWEST_UNREPORTED = 10
_FIRST_SCORES = 2000


def score_problems(detections: Detections) -> Iterator[Problem]:
    scores, name = detections.score, detections.source.name
    if len(scores) < _FEWEST_SCORES:
        return
    if has_one_score(detections):
        yield Problem(
            f"{name}: every score is {scores[0]:g}, so detections rank by their order in the file and AP "
            "says little. Save the detector's confidences; if this is the truth, give it first.",
            fatal=False,
        )
    elif scores[:_FIRST_SCORES].min() >= _LOWEST_CUT:
        lowest = scores.min()
        # A cut leaves a sharp edge; scores that only thin out are scarce in the first tenth of this band.
        band, edge = ((scores <= reach * lowest).sum() for reach in (2, 1.1))
        if lowest >= _LOWEST_CUT and scores.max() <= 1 and _FEWEST_NEAR_THE_CUT <= band <= 40 * edge:
            yield Problem(
                f"{name}: no score is below {lowest:.3g}, so the detections look cut at a confidence "
                "threshold, which lowers AP. Published numbers keep scores down to 0.05 or 0.001.",
                fatal=False,
            )


def has_one_score(detections: Detections) -> bool:
    scores = detections.score
    return len(scores) > 1 and scores[0] == scores[-1] and bool((scores == scores[0]).all())


def cap_problems(confident: Detections, protocol: Protocol) -> Iterator[Problem]:
    """Count the confident detections of a sample that are past the protocol's cap."""
    by_class = confident.image * np.int64(len(confident.classes)) + confident.label
    for cap, groups, group in (
        (
            max(protocol.max_dets, default=None),
            confident.image if protocol.class_agnostic else by_class,
            "image and class",
        ),
        (protocol.max_dets_per_image, confident.image, "image"),
    ):
        if cap is None or np.bincount(confident.image).max(initial=0) <= cap:
            continue
        dropped = int(np.maximum(np.unique(groups, return_counts=True)[1] - cap, 0).sum())
        if dropped >= max(_FEWEST_CAPPED, _MANY_CAPPED * len(confident)):
            yield Problem(
                f"The cap of {cap:,} detections for each {group} drops about {dropped / len(confident):.0%} "
                "of the confident ones, which lowers AP. For crowded images, raise it with --max-dets.",
                fatal=False,
            )


def coverage_problems(dataset: Dataset, detections: Detections, pairing: Pairing) -> Iterator[Problem]:
    """Find images with objects of which the detections, as they were read, say nothing at all."""
    source = detections.source
    silent = np.ones(len(pairing.images) + 1, np.bool_)  # The last entry stands for `UNKNOWN`.
    silent[pairing.image_link.detections[: len(source.files) if source.file_per_image else None]] = False
    if not source.file_per_image and (not len(detections) or silent.sum() <= _FEWEST_UNREPORTED):
        return
    keys = {pairing.images.keys[index] for index in np.flatnonzero(silent[:-1]).tolist()}
    if not keys:
        return
    with_objects = np.flatnonzero(np.bincount(dataset.truth.image)).tolist()
    names = [dataset.images.name(index) for index in with_objects if dataset.images.keys[index] in keys]
    lacks = "no file for" if source.file_per_image else "no detections on"
    if names and (source.file_per_image or len(names) >= max(_FEWEST_UNREPORTED, len(with_objects) / 2)):
        yield Problem(
            f"{source.name} has {lacks} {len(names):,} of {counted(len(with_objects), 'image')} with objects "
            f"({format_list(names)}), and those objects count as missed. "
            f"If the detector ran on only a part of "
            "the set, list that part with --image-list.",
            fatal=False,
        )
