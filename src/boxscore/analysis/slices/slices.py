"""`Slices`: the scores of each slice, and its difference from the rest."""

from collections.abc import Iterator, Sequence
from dataclasses import dataclass, field
from functools import cached_property, reduce
from pathlib import Path
from typing import Any, Self

import numpy as np

from boxscore._util.arrays import Bools, Offsets
from boxscore.analysis.groups import ImageGroups, groups_of
from boxscore.analysis.headline import mean_ap
from boxscore.analysis.outcomes.columns import Outcomes
from boxscore.analysis.resampler import Resampler
from boxscore.analysis.slices.contrast import Residuals
from boxscore.analysis.slices.credit import Credit
from boxscore.analysis.slices.search import Candidate, Search
from boxscore.analysis.slices.traits import MOST_VALUES, Trait, Traits, spelt
from boxscore.engine.result import Result, defined
from boxscore.engine.verdicts import Verdict

FORMAT_VERSION = 1
# Without `by`, so many of the slices that are not weak are listed after those that are.
_MOST_OTHERS = 100


def conditions_of(candidate: Candidate) -> dict[str, Any]:
    return {trait.name: trait.values[code] for trait, code in candidate.conditions}


def title_of(conditions: dict[str, Any]) -> str:
    return " and ".join(f"{name} = {spelt(value)}" for name, value in conditions.items())


@dataclass(frozen=True, eq=False)
class Slice:
    """Some images or objects. Scores run from 0 to 1, and NaN means undefined."""

    conditions: dict[str, Any]
    """The value of each trait: one, or two for a pair."""
    of: str
    """`images`, or `objects`, which own no false positives and so have a normalised AP and no precision."""
    objects: int
    difference: float
    """In AP, from the rest of the set, class by class."""
    low: float
    high: float
    cost: float
    """The mAP that would be gained if it did as well as the rest."""
    weak: bool
    same_as: tuple[dict[str, Any], ...]
    """The conditions of other weak slices, whose loss this one explains."""
    _candidate: Candidate = field(repr=False)
    _scorer: "_Scorer" = field(repr=False)

    @property
    def by(self) -> str:
        return " & ".join(self.conditions)

    @property
    def value(self) -> Any:
        first, *others = self.conditions.values()
        return " & ".join(map(spelt, self.conditions.values())) if others else first

    @property
    def title(self) -> str:
        return title_of(self.conditions)

    @property
    def image_members(self) -> Bools:
        """Which of `result.tables.images` it holds, or has objects in."""
        if self.of == "images":
            met: Iterator[Bools] = (trait.codes == code for trait, code in self._candidate.conditions)
            return reduce(np.logical_and, met)
        truth = self._scorer.outcomes.objects.table
        return np.bincount(truth.image[self.object_members], minlength=len(truth.images)) > 0

    @property
    def object_members(self) -> Bools:
        """Which rows of `result.tables.truth` it holds, of those that have to be found."""
        truth, wanted = self._scorer.outcomes.objects.table, self._scorer.outcomes.evidence.wanted
        met = [
            trait.of_objects(truth.image, truth.label) == code for trait, code in self._candidate.conditions
        ]
        return reduce(np.logical_and, met, wanted)

    @cached_property
    def images(self) -> int:
        return int(self.image_members.sum())

    @cached_property
    def ap(self) -> float:
        """The mean over the classes that the slice has objects of."""
        if self.of == "images":
            return self._scorer.ap_of_images(self.image_members)
        return self._scorer.credit.normalised_ap(self.object_members)

    @cached_property
    def recall(self) -> float:
        found = self._scorer.outcomes.objects.verdict[self.object_members] == Verdict.TP.value
        return float(found.mean()) if len(found) else np.nan

    @cached_property
    def precision(self) -> float:
        right, wrong = (int(counts[self.image_members].sum()) for counts in self._scorer.image_counts)
        return right / (right + wrong) if self.of == "images" and right + wrong else np.nan

    def to_json(self) -> dict[str, Any]:
        scores = "ap", "precision", "recall", "difference", "low", "high", "cost"
        return {
            "by": self.by,
            "value": _for_json(self.value),
            "conditions": _for_json(self.conditions),
            "of": self.of,
            "images": self.images,
            "objects": self.objects,
            **{name: defined(getattr(self, name)) for name in scores},
            "weak": self.weak,
            "same_as": list(map(_for_json, self.same_as)),
        }


def _for_json(value: Any) -> Any:
    """Spell out an infinity in a value or in conditions. JSON holds none, and None would be a gap."""
    if isinstance(value, dict):
        return {name: _for_json(each) for name, each in value.items()}
    return spelt(value) if value in (-np.inf, np.inf) else value


@dataclass(frozen=True, eq=False)
class _Scorer:
    outcomes: Outcomes
    credit: Credit

    @cached_property
    def image_counts(self) -> tuple[Offsets, Offsets]:
        """Each image's true and false positives."""
        detections = self.outcomes.detections
        return detections.image_counts(Verdict.TP), detections.image_counts(Verdict.FP)

    @cached_property
    def _resampler(self) -> Resampler:
        return Resampler.of(self.outcomes.result)

    def ap_of_images(self, members: Bools) -> float:
        return float(self._resampler.resampled(members.astype(np.int32)[:, None])[0, 0])


@dataclass(frozen=True, eq=False, repr=False)
class Slices:
    """A result's slices, the weakest first."""

    outcomes: Outcomes
    slices: Sequence[Slice]
    by: Sequence[str]
    """The traits that were asked for, or else those that were searched."""
    searched: bool
    tried: int
    """How many slices were tested, pairs included."""
    groups: ImageGroups
    confidence: float
    score_is_given: bool

    @classmethod
    def of(
        cls,
        outcomes: Outcomes,
        by: Sequence[str],
        *,
        pictures: Path | None,
        group_by: str | None,
        confidence: float,
        score_is_given: bool,
    ) -> Self:
        available = Traits(outcomes, pictures)
        traits = list(map(available.require, by)) or worth_searching(available)
        groups = groups_of(outcomes.result, group_by)
        found: list[Slice] = []
        tried = 0
        if outcomes.evidence.wanted.any():
            credit = Credit.of(outcomes)
            scorer, residuals = _Scorer(outcomes, credit), Residuals.of(credit, groups)
            search = Search(residuals, residuals.across_classes(credit))
            candidates, tried = search.listed(traits) if by else search.searched(traits)
            found = [_slice(each, scorer, confidence) for each in _weakest_first(candidates, searched=not by)]
        return cls(
            outcomes,
            slices=found,
            by=[trait.name for trait in traits],
            searched=not by,
            tried=tried,
            groups=groups,
            confidence=confidence,
            score_is_given=score_is_given,
        )

    @property
    def result(self) -> Result:
        return self.outcomes.result

    @property
    def weak(self) -> list[Slice]:
        return [each for each in self.slices if each.weak]

    def to_json(self) -> dict[str, Any]:
        """Return the object that `boxscore slices` prints as JSON, with None for what is undefined."""
        return {
            "format_version": FORMAT_VERSION,
            "protocol": self.result.protocol.settings(),
            "map": defined(mean_ap(self.result)),
            "iou": self.outcomes.iou,
            "score": self.outcomes.score,
            "confidence": self.confidence,
            "by": list(self.by),
            "tried": self.tried,
            "groups": self.groups.to_json(),
            "slices": [each.to_json() for each in self.slices],
            "warnings": list(self.result.warnings),
        }

    def __repr__(self) -> str:
        return f"<Slices: {len(self.weak)} weak of {self.tried:,} tried>"

    def __str__(self) -> str:
        from boxscore.render.slices import slices_summary
        from boxscore.render.terminal import as_text

        return as_text(slices_summary(self), self.result.warnings, self.result.doubts)

    def _repr_html_(self) -> str:
        from boxscore.render.notebook import analysis_html

        return analysis_html(self)


def worth_searching(available: Traits) -> list[Trait]:
    """Leave out the traits with one value, those with nearly as many as rows, and those of whole classes."""
    worthy = []
    for trait in filter(None, map(available.find, available.names)):
        values, most = np.count_nonzero(np.bincount(trait.codes)), max(len(trait.codes) / 5, 4)
        if trait.level != "classes" and 1 < values <= min(most, MOST_VALUES):
            worthy.append(trait)
    return worthy


def _weakest_first(candidates: Sequence[Candidate], *, searched: bool) -> list[Candidate]:
    """A search ranks the weak by cost and the rest by how sure their loss is; a list ranks by difference."""
    weak = [each for each in candidates if each.is_weak]
    others = [each for each in candidates if not each.is_weak]
    if searched:
        weak.sort(key=lambda each: -each.contrast.cost)
        return weak + sorted(others, key=lambda each: each.z)[:_MOST_OTHERS]

    def by_difference(each: Candidate) -> tuple[bool, float]:
        return not each.contrast.is_comparable, float(np.nan_to_num(each.contrast.difference, nan=np.inf))

    return sorted(weak, key=by_difference) + sorted(others, key=by_difference)


def _slice(candidate: Candidate, scorer: _Scorer, confidence: float) -> Slice:
    contrast = candidate.contrast
    return Slice(
        conditions_of(candidate),
        "images" if all(trait.level == "images" for trait, _ in candidate.conditions) else "objects",
        contrast.objects,
        contrast.difference,
        *contrast.interval(confidence),
        contrast.cost,
        candidate.is_weak,
        tuple(map(conditions_of, candidate.same_as)),
        candidate,
        scorer,
    )
