"""What each object and each image contributes to AP.

A class's AP is the mean, over its objects, of the precision at which each is found. An object's *credit* is
that precision, plus what its hit adds to the precision of later ones. A false positive has the negative
credit of what it takes from them. Both are first-order changes of the class's AP, times its number of
objects, and averaged over the IoU thresholds. Sums of credit then compare any two parts of a set, without the
bias that AP itself has on few objects.
"""

from dataclasses import dataclass
from functools import cached_property
from typing import Self

import numpy as np
from numpy.typing import NDArray

from boxscore._util.arrays import Bools, Floats, Indices, Offsets, offsets_of
from boxscore._util.ordering import Groups
from boxscore.analysis.outcomes.columns import Outcomes
from boxscore.engine.integration import Weights, integrate
from boxscore.engine.matching import class_thresholds
from boxscore.engine.metrics import class_mean
from boxscore.engine.outcomes import pack, unpack
from boxscore.engine.verdicts import at_one_threshold, right_and_wrong

# The integrator's weights are whole numbers, so a false positive counts this many times.
_UNIT = 64
# More thresholds than these add nothing but time.
_MOST_THRESHOLDS = 10


@dataclass(frozen=True, eq=False)
class Hits:
    """The true positives at one IoU threshold, by class and then by falling score."""

    objects: Indices
    starts: Offsets
    """Where each class begins."""
    false_before: Offsets
    """How many false positives of its class rank above each."""


@dataclass(frozen=True, eq=False)
class Credit:
    outcomes: Outcomes
    hits: list[Hits]
    of_objects: Floats
    """0 for an object that is never found."""
    of_false_positives: Floats
    """For each detection; at most 0."""

    @classmethod
    def of(cls, outcomes: Outcomes) -> Self:
        result, ranking = outcomes.result, outcomes.result.ranking
        chosen = _spread_over(len(result.protocol.iou_thresholds))
        thresholds = class_thresholds(result.protocol, result.class_list.all_names())[:, chosen]
        is_hit = [right_and_wrong(ranking, each)[0] for each in chosen]
        finders = outcomes.evidence.finders(is_hit, thresholds)
        by_class = ranking.by_class
        ranked = ranking.matches.outcomes[:1].take(by_class.rows, axis=2)
        # The last entry takes the objects that nothing found, whose finder is -1.
        object_of = np.zeros(len(ranking.matches.score) + 1, np.int32)
        of_objects, of_ranked, lists = np.zeros(finders.shape[1]), np.zeros(len(by_class.rows)), []
        for threshold, finder in zip(chosen, finders, strict=True):
            hit, ignored = unpack(ranked, 0, threshold)
            wrong, places = ~(hit | ignored), np.flatnonzero(hit)
            object_of[finder] = np.arange(len(finder))
            starts = np.searchsorted(places, by_class.starts)
            false_so_far = offsets_of(wrong.view(np.uint8))
            of_earlier_classes = np.repeat(false_so_far[by_class.starts[:-1]], np.diff(starts))
            hits = Hits(object_of[by_class.rows[places]], starts, false_so_far[places] - of_earlier_classes)
            lists.append(hits)
            gain, loss = _changes(hits)
            of_objects[hits.objects] += gain
            # A false positive costs the next hit of its class, and all after it.
            ends = np.insert(places + 1, starts[1:], by_class.starts[1:])
            of_ranked -= wrong * np.repeat(np.insert(loss, starts[1:], 0), np.diff(ends, prepend=0))
        of_false_positives = np.zeros(len(ranking.matches.score))
        of_false_positives[by_class.rows] = of_ranked
        return cls(outcomes, lists, of_objects / len(chosen), of_false_positives / len(chosen))

    def normalised_ap(self, members: Bools) -> float:
        """Return the mAP of some objects, as if each class had as many of them as it has objects in all.

        This is the normalised AP of Hoiem et al. (2012). All false positives count.
        """
        result, (ranking, is_hit, objects, runs) = self.outcomes.result, self._as_one_ranking
        whole = result.ranking.objects[0]
        inside = np.bincount(
            result.tables.truth.label[members & self.outcomes.evidence.wanted], minlength=len(whole)
        )
        weight = np.tile(np.minimum(_UNIT * whole // np.maximum(inside, 1), 2**31 - 1), len(self.hits))
        weights = np.empty(2 * len(runs), np.int32)
        weights[::2], weights[1::2] = runs, np.repeat(weight, np.diff(ranking.starts) // 2) * members[objects]
        to_find = weight * np.tile(inside, len(self.hits))
        rules = at_one_threshold(result.protocol, 0)
        ap = integrate(
            ranking, is_hit, np.empty(0), to_find[None], rules, weights=Weights(ranking.rows, weights, _UNIT)
        ).ap
        return class_mean(ap.reshape(len(self.hits), -1).mean(axis=0), result.totals.weights)

    @cached_property
    def _as_one_ranking(self) -> tuple[Groups, NDArray[np.uint32], Indices, Offsets]:
        """A list for each class and threshold, in which a run of false positives leads each hit."""
        counts = np.concatenate([np.diff(hits.starts) for hits in self.hits])
        starts, before = offsets_of(counts), np.concatenate([hits.false_before for hits in self.hits])
        runs = np.diff(before, prepend=0)
        runs[starts[:-1][counts > 0]] = before[starts[:-1][counts > 0]]
        is_hit = np.tile([False, True], len(runs))[None, None]
        ranking = Groups(np.arange(2 * len(runs), dtype=np.int32), 2 * starts)
        objects = np.concatenate([hits.objects for hits in self.hits])
        return ranking, pack(is_hit, np.zeros_like(is_hit)), objects, np.minimum(_UNIT * runs, 2**31 - 1)


def _spread_over(count: int) -> list[int]:
    """Return evenly spaced positions among so many IoU thresholds."""
    return sorted(set(map(round, np.linspace(0, count - 1, min(count, _MOST_THRESHOLDS)).tolist())))


def _changes(hits: Hits) -> tuple[Floats, Floats]:
    """Return each hit's credit, and what a false positive just above it costs."""
    counts = np.diff(hits.starts)
    label, places = np.repeat(np.arange(len(counts)), counts), np.arange(len(hits.objects))
    found = places + 1 - hits.starts[label]
    seen = found + hits.false_before
    precision = found / seen
    # Each hit gets the best precision at or below it. The shift keeps the classes apart.
    shifted = precision - 2 * label
    is_peak = shifted >= np.maximum.accumulate(shifted[::-1])[::-1]
    next_peaks = np.minimum.accumulate(np.where(is_peak, places, len(places))[::-1])
    takers = np.bincount(next_peaks, minlength=len(places))  # How many hits get each one's precision.

    def from_here_on(values: Floats) -> Floats:
        sums = np.append(np.cumsum(values[::-1])[::-1], 0)
        remaining: Floats = sums[:-1] - sums[hits.starts[label + 1]]
        return remaining

    # The slopes of found / seen: by one more hit above, and by one more false positive.
    gain_of_later = from_here_on(takers * hits.false_before / seen**2)
    loss_of_later = from_here_on(takers * found / seen**2)
    return np.repeat(precision, takers) + gain_of_later, loss_of_later
