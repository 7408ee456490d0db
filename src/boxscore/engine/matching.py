"""The match stage: each detection's outcome at every threshold and in every area range."""

import math
from collections.abc import Sequence
from dataclasses import fields, replace
from itertools import product
from typing import Self

import numpy as np
from numpy.typing import NDArray

from boxscore._util.arrays import Bools, Floats, Indices, Rows, looked_up, uninitialised
from boxscore._util.frozen import frozen
from boxscore._util.threads import TASK_ROWS, in_parallel
from boxscore.engine import _matching
from boxscore.engine.outcomes import Outcomes, pack, words
from boxscore.engine.setup import MatchSetup, ObjectRoles, Role, Status
from boxscore.engine.subsets import Subsets
from boxscore.geometry.candidates import Candidates
from boxscore.protocols.benchmarks import COCO
from boxscore.protocols.rules import Protocol

# Rounding can leave identical shapes just short of an overlap of 1.
HIGHEST_THRESHOLD = 1 - 1e-10
_TRIED_LAST, _NEVER_TRIED = 1, 2


@frozen
class Matches:
    """All that accumulation needs. Matching is local to an image, so sets of images can be joined.

    The last axis of every column runs over detections, or over objects where the name says so.
    """

    image: Indices
    label: Indices
    score: Floats
    rank: Indices
    status: NDArray[np.uint8]
    outcomes: Outcomes
    object_image: Indices
    object_label: Indices
    object_counts: Bools
    """(area ranges, objects): whether the object is one that has to be found."""

    @classmethod
    def concatenate(cls, parts: Sequence["Matches"]) -> Self:
        """Join matches that number their images and classes alike."""
        columns = ([getattr(part, field.name) for part in parts] for field in fields(cls))
        return cls(*(np.concatenate(column, axis=-1) for column in columns))

    def renumbered(self, new_image: Indices, new_label: Indices) -> Self:
        """Move to another numbering, given each image's and each class's new position."""
        return replace(
            self,
            image=looked_up(new_image, self.image),
            label=looked_up(new_label, self.label),
            object_image=looked_up(new_image, self.object_image),
            object_label=looked_up(new_label, self.object_label),
        )

    def set_aside(self, unlabelled: Bools, thresholds: int) -> Self:
        """Ignore the detections of the flagged classes, where that was not known while they were matched."""
        rows = np.flatnonzero(unlabelled.take(self.label))
        everywhere = np.ones((len(self.outcomes), thresholds, 1), np.bool_)
        outcomes, status = self.outcomes.copy(), self.status.copy()
        outcomes[..., rows] = pack(~everywhere, everywhere)
        status[rows[status[rows] < Status.CAPPED.value]] = Status.UNLABELLED
        return replace(self, outcomes=outcomes, status=status)

    def take(self, detections: Rows, objects: Rows) -> Self:
        taken = {
            name: column.take(objects if name.startswith("object_") else detections, axis=-1)
            for name, column in vars(self).items()
        }
        return replace(self, **taken)


def class_thresholds(protocol: Protocol, class_names: Sequence[str]) -> Floats:
    """Return (classes, thresholds): the lowest overlap that passes."""
    thresholds = np.tile(np.array(protocol.iou_thresholds, np.float64), (len(class_names), 1))
    own = dict(protocol.class_iou)
    for label, name in enumerate(class_names if own else ()):
        thresholds[label] = own.get(name, thresholds[label])
    if protocol.pixels == "float32":
        thresholds = thresholds.astype(np.float32).astype(np.float64)
    if protocol.passes == ">":
        return np.nextafter(thresholds, np.inf)
    return np.minimum(thresholds, HIGHEST_THRESHOLD)


def counted_objects(objects: ObjectRoles, protocol: Protocol) -> Bools:
    """Return (area ranges, objects): whether each object has to be found."""
    wanted = (objects.role == Role.ORDINARY.value) | (objects.role == Role.GROUP.value)
    outside = [(objects.area < area.low) | (objects.area > area.high) for area in protocol.area_ranges]
    counts: Bools = wanted & ~np.array(outside)
    return counts


def _unmatched(setup: MatchSetup) -> Outcomes:
    """Return the outcomes that detections have without a match."""
    protocol, status = setup.protocol, setup.status
    threshold_words = words(len(protocol.iou_thresholds))
    shape = len(protocol.area_ranges), len(threshold_words), len(status)
    outcomes = uninitialised(math.prod(shape), np.uint32).reshape(shape)

    def mark(first: int) -> None:
        rows = slice(first, first + 2 * TASK_ROWS)
        areas = setup.detection_areas(rows)
        for limits, lanes in zip(protocol.area_ranges, outcomes, strict=True):
            # COCO ignores a miss whose area is negative. A range without limits on size counts it.
            low = -math.inf if (limits.low, limits.high) == (0, math.inf) else limits.low
            for covered, lane in zip(threshold_words, lanes, strict=True):
                bits = covered.stop - covered.start
                _matching.mark_unmatched(areas, low, limits.high, status[rows], bits, lane[rows])

    in_parallel(mark, range(0, len(status), 2 * TASK_ROWS))
    return outcomes


def _excuse(
    inside: Candidates, labels: Indices, thresholds: Floats, is_region: Bools, outcomes: Outcomes
) -> None:
    """Ignore a detection in a region, unless it finds an object. `is_region` is (area ranges, objects)."""
    for word, covered in enumerate(words(thresholds.shape[1])):
        pairs, own = (
            (inside.detection, inside.truth, inside.overlap),
            np.ascontiguousarray(thresholds[:, covered]),
        )
        for flags, lanes in zip(is_region, outcomes, strict=True):
            _matching.excuse(*pairs, labels, own, flags.view(np.uint8), lanes[word])


def match_candidates(
    candidates: Candidates,
    protocol: Protocol,
    outcomes: Outcomes,
    *,
    thresholds: Floats,
    objects: ObjectRoles,
    object_label: Indices,
    object_counts: Bools,
    winners: Indices | None = None,
    allowed: Bools | None = None,
) -> None:
    """Run the matcher on candidates from any source, and change the outcomes of the detections that match.

    `winners`, of shape (area ranges, thresholds, detections), receives the position of each
    match among the candidates, and is left as it is for a detection without one. `allowed`, of shape
    (area ranges, candidates), rules some out.
    """
    threshold_words = words(thresholds.shape[1])
    passes = np.empty((len(threshold_words), len(candidates)), np.uint32)
    for word, covered in enumerate(threshold_words):
        own = np.ascontiguousarray(thresholds[:, covered])
        _matching.mark_passes(
            candidates.truth, candidates.overlap, object_label, own, objects.highest_threshold, passes[word]
        )
    reusable = (objects.role == Role.ABSORBS_ANY.value) | (objects.role == Role.GROUP.value)

    def match_lane(lane: tuple[int, ...]) -> None:
        area, word = lane
        counts = object_counts[area]
        stages = np.zeros(len(counts), np.uint8)
        if protocol.uncounted_objects == "fallback":
            stages[reusable | ~counts] = _TRIED_LAST
        elif protocol.uncounted_objects == "regions":
            stages[~counts] = _NEVER_TRIED
        _matching.match(
            candidates.detection,
            candidates.truth,
            passes[word] if allowed is None else passes[word] * allowed[area],
            counts.view(np.uint8),
            reusable.view(np.uint8),
            stages,
            protocol.matcher == "best-overall",
            outcomes[lane],
            np.empty((0, 0), np.int32) if winners is None else winners[area, threshold_words[word]],
        )

    in_parallel(match_lane, list(product(*map(range, outcomes.shape[:2]))), rows=len(candidates))


def match_matrix(overlaps: Floats, thresholds: Floats, reusable: Bools, fallback: Bools) -> Indices:
    """Match one (ranked detections, objects) matrix by COCO's rule, at little cost a call.

    Return (thresholds, detections) of each match's column, else -1.
    """
    lowest = np.minimum(thresholds, HIGHEST_THRESHOLD)
    rows, columns = (overlaps >= lowest.min()).nonzero()
    winners = np.full((len(lowest), len(overlaps)), -1, np.int32)
    if not len(rows):
        return winners
    pairs = Candidates.preferred(
        rows.astype(np.int32), columns.astype(np.int32), overlaps[rows, columns], COCO
    )
    flags, lane = (reusable.view(np.uint8), fallback.view(np.uint8)), np.zeros(len(overlaps), np.uint32)
    one_class, never_eased = np.zeros(len(reusable), np.int32), np.full(len(reusable), np.inf)
    passes = np.empty(len(pairs), np.uint32)
    for covered in words(len(lowest)):
        _matching.mark_passes(
            pairs.truth, pairs.overlap, one_class, lowest[None, covered], never_eased, passes
        )
        _matching.match(pairs.detection, pairs.truth, passes, flags[0], *flags, False, lane, winners[covered])
    return np.where(winners < 0, winners, pairs.truth[winners])


def match(setup: MatchSetup) -> Matches:
    """Match the detections that take part to the objects."""
    return _match(setup, None)[0]


def match_with_partners(setup: MatchSetup) -> tuple[Matches, Indices, Floats]:
    """Also return (area ranges, thresholds, detections) of the truth row and overlap, else -1 and NaN."""
    protocol = setup.protocol
    shape = len(protocol.area_ranges), len(protocol.iou_thresholds), len(setup.status)
    winners = np.full(shape, -1, np.int32)
    matches, candidates = _match(setup, winners)
    return (
        matches,
        np.append(candidates.truth, np.int32(-1))[winners],
        np.append(candidates.overlap, np.nan)[winners],
    )


def _match(setup: MatchSetup, winners: Indices | None) -> tuple[Matches, Candidates]:
    protocol, objects = setup.protocol, setup.objects
    truth, detections = setup.dataset.truth, setup.dataset.detections
    thresholds = class_thresholds(protocol, truth.classes.all_names())
    floor = min(thresholds.min(initial=1), objects.highest_threshold.min(initial=1))
    counts, outcomes = counted_objects(objects, protocol), _unmatched(setup)
    if inside := setup.within_regions(thresholds.min(initial=1)):
        _excuse(inside, detections.label, thresholds, np.ones_like(counts), outcomes)
    if protocol.subsets or protocol.uncounted_objects == "regions":
        candidates, allowed = _narrowed(setup, floor, thresholds, counts, outcomes)
    else:
        candidates, allowed = setup.candidates(floor), None
    match_candidates(
        candidates,
        protocol,
        outcomes,
        thresholds=thresholds,
        objects=objects,
        object_label=truth.label,
        object_counts=counts,
        winners=winners,
        allowed=allowed,
    )
    if protocol.crowds_are_missed:
        counts |= objects.region & (objects.role != Role.ABSENT.value)
    per_detection = detections.image, detections.label, detections.score, setup.rank, setup.status
    return Matches(*per_detection, outcomes, truth.image, truth.label, counts), candidates


def _narrowed(
    setup: MatchSetup, floor: float, thresholds: Floats, counts: Bools, outcomes: Outcomes
) -> tuple[Candidates, Bools]:
    """Apply the subsets to `counts` and `outcomes`. Return the candidates, and which each range allows."""
    protocol, subsets = setup.protocol, Subsets(setup)
    takes_part = np.ones((len(counts), len(setup.status)), np.bool_)
    everywhere = np.ones((1, thresholds.shape[1], 1), np.bool_)
    for area, subset in protocol.subsets.items():
        counts[area] &= subsets.objects_in(subset)
        takes_part[area] = subsets.detections_in(subset)
        outcomes[area] |= pack(~everywhere, everywhere)[0] * ~takes_part[area]
    if protocol.uncounted_objects != "regions":
        candidates = setup.candidates(floor)
        return candidates, takes_part.take(candidates.detection, axis=1)

    idle, is_region = ~np.logical_or.reduce(takes_part), ~counts & (setup.objects.role != Role.ABSENT.value)
    if is_region.any():
        inside = setup.pairs(
            np.logical_or.reduce(is_region), idle, thresholds.min(initial=1), as_regions=True
        )
        _excuse(inside, setup.dataset.detections.label, thresholds, is_region, outcomes)
    candidates = setup.pairs(np.logical_or.reduce(counts), idle, floor)
    return candidates, takes_part.take(candidates.detection, axis=1)
