"""The one integrator, for detections and for plain rankings."""

import math
from itertools import product

import numpy as np

from boxscore._util.arrays import Floats, Indices, Offsets, uninitialised
from boxscore._util.frozen import frozen
from boxscore._util.ordering import Groups
from boxscore._util.threads import in_parallel, spans
from boxscore.engine._integration import Integrator
from boxscore.engine.outcomes import Outcomes, words
from boxscore.protocols.rules import Protocol

MISS_RATE_POINTS = np.array([0.01, 0.0178, 0.0316, 0.0562, 0.1, 0.1778, 0.3162, 0.5623, 1])
"""False positives per image, rounded as CrowdHuman and CityPersons do."""


@frozen
class Weights:
    """How many times each detection counts: `counts[unit[row]]`."""

    unit: Indices
    counts: Indices
    scale: int = 1
    """The count that stands for one detection."""


@frozen
class Integrals:
    """Arrays of shape (area ranges, classes, thresholds)."""

    ap: Floats
    """NaN for a class without objects."""
    hits: Floats
    counted: Floats
    """Hits and false positives together."""
    precision: Floats
    """With a last axis for the recall grid, which is empty unless samples were asked for."""
    score: Floats
    """The score at which each of those recalls is reached, else 0."""


def integrate(
    ranking: Groups,
    outcomes: Outcomes,
    scores: Floats,
    objects: Offsets,
    protocol: Protocol,
    *,
    weights: Weights | None = None,
    merge_ties: bool = False,
    samples: bool = False,
    threaded: bool = True,
    miss_rate_of: int | None = None,
) -> Integrals:
    """Integrate each class's ranking by the protocol's rule.

    `objects` is (area ranges, classes): how many there are to find. With `merge_ties`, a run of
    equal scores forms one cutoff. A caller that keeps every thread busy itself turns `threaded` off.
    With `miss_rate_of` so many images, `ap` holds the log-average miss rates instead.
    """
    method, grid = str(protocol.integration), np.array(protocol.recall_grid, np.float64)
    if method == "raw-trapezoid":
        grid = np.array([weights.scale if weights else 1], np.float64)
    if miss_rate_of is not None:
        method, grid = "miss-rate", _false_positives_allowed(protocol, miss_rate_of)
    threshold_words = words(len(protocol.iou_thresholds))
    shape = (*objects.shape, len(protocol.iou_thresholds))
    sample_shape = (*shape, len(grid) if samples else 0)
    sampled = uninitialised(2 * math.prod(sample_shape), np.float64).reshape(2, *sample_shape)
    sampled.fill(0)
    whole = np.zeros(shape), np.zeros(shape), np.zeros(shape), sampled[0], sampled[1]
    weights = weights or Weights(ranking.rows[:0], ranking.rows[:0])

    def integrate_part(task: tuple[int, int, range]) -> None:
        area, word, span = task
        place = area, slice(span.start, span.stop), threshold_words[word]
        # Where one word covers all thresholds, these are views, and nothing is copied here or below.
        ap, hits, counted, precision, score = part = [np.ascontiguousarray(array[place]) for array in whole]
        Integrator(method, grid, protocol.precision_epsilon).integrate(
            ranking.rows,
            ranking.starts_of(span),
            objects[place[:2]],
            outcomes[area, word],
            weights.unit,
            weights.counts,
            scores,
            merge_ties,
            ap,
            hits,
            counted,
            precision.reshape(-1),
            score.reshape(-1),
        )
        for array, values in zip(whole, part, strict=True):
            array[place] = values

    # Lane by lane, since each is read at random and should stay in the cache.
    tasks = product(range(len(objects)), range(len(threshold_words)), spans(ranking.starts, 1 << 16))
    in_parallel(integrate_part, list(tasks), rows=len(ranking.rows) if threaded else 0)
    if samples:
        _score_zero_recall(whole[4], ranking, scores, grid)
    return Integrals(*whole)


def _false_positives_allowed(protocol: Protocol, images: int) -> Floats:
    """Return the most false positives that a hit may follow and still count, at each point of a miss rate."""
    counts = np.floor(MISS_RATE_POINTS * images)[:, None] + (-1, 0, 1)
    rates = counts / max(images, 1)
    within = (
        rates <= MISS_RATE_POINTS[:, None]
        if protocol.miss_rate_point == "last-within"
        else rates < MISS_RATE_POINTS[:, None]
    )
    allowed: Floats = np.where(within, counts, 0).max(axis=1)
    return allowed


def _score_zero_recall(sampled: Floats, ranking: Groups, scores: Floats, grid: Floats) -> None:
    """A recall of 0 is reached by the first detection, hit or not."""
    labels = np.flatnonzero(np.diff(ranking.starts))
    for index in np.flatnonzero(grid == 0):
        sampled[..., index][:, labels] = scores[ranking.rows[ranking.starts[labels]], None]
