"""Which slices are weak: worse than the rest by more than chance would give among all that were tried."""

from collections.abc import Iterator, Sequence
from dataclasses import dataclass, field, replace
from itertools import combinations
from statistics import NormalDist

import numpy as np

from boxscore._util.arrays import Bools, Indices
from boxscore._util.threads import in_parallel
from boxscore.analysis.slices.contrast import Contrast, Residuals
from boxscore.analysis.slices.traits import Trait

# The chance of any false `weak` in a run is at most their sum, with a margin below 5% for skewed credit.
_CHANCE_OF_SINGLES, _CHANCE_OF_PAIRS = 0.02, 0.005
# A loss that is smaller is of no use to know, however sure it is.
_LEAST_LOSS = 0.01
_FEWEST_IN_A_PAIR = 30
_MOST_PAIRED_VALUES, _MOST_PAIRED_TRAITS = 50, 32
# What is left of a loss, once other slices explain their part, must be this many standard deviations.
_STILL_WEAK = -3.0
# A loss of which this share is left was not explained, however unsure it has become.
_MOSTLY_LEFT = 0.7


@dataclass(frozen=True, eq=False)
class Candidate:
    """A slice with its contrast. A pair has two conditions."""

    conditions: tuple[tuple[Trait, int], ...]
    contrast: Contrast
    is_weak: bool = False
    same_as: list["Candidate"] = field(default_factory=list)

    @property
    def z(self) -> float:
        return self.contrast.z

    @property
    def trait(self) -> Trait:
        """That of the first condition."""
        return self.conditions[0][0]


class Search:
    def __init__(self, residuals: Residuals, of_class_groups: Residuals) -> None:
        self._residuals, self._of_class_groups = residuals, of_class_groups

    def listed(self, traits: Sequence[Trait]) -> tuple[list[Candidate], int]:
        """Return every slice of some traits, and how many were tested."""
        return _judged(
            [each for trait in traits for each in self._candidates(trait)],
            _CHANCE_OF_SINGLES + _CHANCE_OF_PAIRS,
        )

    def searched(self, traits: Sequence[Trait]) -> tuple[list[Candidate], int]:
        """Try pairs too, and merge the weak slices that say the same. Of the pairs, only weak ones return."""
        # A loss often grows along a number, so its lowest or highest bins are also tried together.
        runs = (run for trait in traits for run in trait.ends())
        ends = [each for run in runs for each in self._candidates(run) if each.conditions == ((run, 1),)]
        plain = [each for trait in traits for each in self._candidates(trait)]
        singles, tried = _judged([*plain, *ends], _CHANCE_OF_SINGLES)
        pairs, tried_pairs = _judged(self._pairs(traits, plain), _CHANCE_OF_PAIRS)
        by_condition = {each.conditions[0]: each for each in singles}
        pairs = [
            pair
            for pair in pairs
            if pair.is_weak and all(self._is_worse_than(by_condition[part], pair) for part in pair.conditions)
        ]
        kept = self._merged([each for each in singles if each.is_weak], pairs)
        others = [each for each in singles[: len(plain)] if not each.is_weak and each.contrast.is_comparable]
        return kept + others, tried + tried_pairs

    def _pairs(self, traits: Sequence[Trait], singles: Sequence[Candidate]) -> list[Candidate]:
        """Return the pairs that are large enough. Of many traits, only the most telling take part."""
        telling = dict.fromkeys(each.trait for each in sorted(singles, key=lambda each: each.z))
        few_valued = [trait for trait in telling if len(trait.values) <= _MOST_PAIRED_VALUES]
        chosen = sorted(few_valued[:_MOST_PAIRED_TRAITS], key=traits.index)
        found = in_parallel(lambda pair: list(self._candidates(*pair)), list(combinations(chosen, 2)))
        return [each for part in found for each in part if each.contrast.objects >= _FEWEST_IN_A_PAIR]

    def _codes(self, trait: Trait) -> Indices:
        """Return the code of each object that has to be found."""
        if trait.level == "objects":
            return trait.codes[self._residuals.rows]
        return trait.of_objects(self._residuals.image, self._residuals.label)

    def _candidates(self, *traits: Trait) -> Iterator[Candidate]:
        sizes = [len(trait.values) for trait in traits]
        count = int(np.prod(sizes))
        of_images = all(trait.level == "images" for trait in traits)
        columns = [trait.codes if of_images else self._codes(trait) for trait in traits]
        codes = columns[0] if len(traits) == 1 else columns[0] * np.int32(sizes[1]) + columns[1]
        residuals = self._of_class_groups if traits[0].level == "classes" else self._residuals
        for code, contrast in residuals.contrasts(codes, count, of_images=of_images).items():
            values = divmod(code, sizes[1]) if len(traits) == 2 else [code]
            yield Candidate(tuple(zip(traits, values, strict=True)), contrast)

    def _is_worse_than(self, parent: Candidate, pair: Candidate) -> bool:
        """Whether a pair does worse than the others that meet one of its conditions."""
        of_parent = pair.contrast.objects / parent.contrast.objects
        of_all = pair.contrast.objects / len(self._residuals.rows)
        # The pair's excess and its variance, set against its parent instead of the whole set.
        excess = pair.contrast.excess - of_parent * parent.contrast.excess
        variance = pair.contrast.deviation**2 * (1 - of_parent) / max(1 - of_all, 1e-9)
        return of_parent < 1 and bool(excess < _STILL_WEAK * variance**0.5)

    def _members(self, candidate: Candidate) -> Bools:
        members: Bools = np.all([self._codes(trait) == code for trait, code in candidate.conditions], axis=0)
        return members

    def _merged(self, singles: Sequence[Candidate], pairs: Sequence[Candidate]) -> list[Candidate]:
        """Keep the surest slices, and add to each those whose loss it explains."""
        kept: dict[Candidate, Bools] = {}
        for candidate in (*sorted(singles, key=lambda each: each.z), *sorted(pairs, key=lambda each: each.z)):
            members = self._members(candidate)
            if explaining := self._explanation(candidate, members, kept):
                explaining.same_as.append(candidate)
                continue
            # A pair may be all that is wrong with a slice that holds it.
            for parent in [each for each in kept if len(candidate.conditions) > len(each.conditions)]:
                if candidate.z < parent.z and self._explanation(parent, kept[parent], {candidate: members}):
                    candidate.same_as.extend([parent, *parent.same_as])
                    del kept[parent]
            kept[candidate] = members
        return list(kept)

    def _explanation(
        self, candidate: Candidate, members: Bools, others: dict[Candidate, Bools]
    ) -> Candidate | None:
        """Return the slice that explains most of a loss, if all together leave too little of it."""
        label = self._residuals.label
        shares = np.bincount(label, members) / np.maximum(np.bincount(label), 1)
        beyond_chance = members - shares[label]
        explained = {
            other: other.contrast.difference * float(beyond_chance @ theirs)
            for other, theirs in others.items()
        }
        if not (explained := {other: part for other, part in explained.items() if part < 0}):
            return None
        contrast = candidate.contrast
        left = contrast.excess - sum(explained.values())
        # All of these are losses, and so below 0.
        is_still_weak = left <= min(_STILL_WEAK * contrast.deviation, -_LEAST_LOSS * contrast.evidence)
        if is_still_weak or left <= _MOSTLY_LEFT * contrast.excess:
            return None
        return min(explained, key=explained.__getitem__)


def _judged(candidates: Sequence[Candidate], chance: float) -> tuple[list[Candidate], int]:
    """Mark the weak ones by Bonferroni's rule. A group of classes is only harder, and never weak."""
    tested = {each for each in candidates if each.contrast.is_comparable and each.trait.level != "classes"}
    limit = NormalDist().inv_cdf(chance / max(len(tested), 1))
    weak = {each for each in tested if each.z < limit and each.contrast.difference <= -_LEAST_LOSS}
    return [replace(each, is_weak=True) if each in weak else each for each in candidates], len(tested)
