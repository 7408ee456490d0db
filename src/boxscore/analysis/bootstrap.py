"""How much AP would move on another set of images, found by resampling this one."""

import math
from collections.abc import Callable, Iterator, Mapping
from dataclasses import dataclass, field, replace
from numbers import Integral, Real
from statistics import NormalDist
from typing import Any, TypeVar

import numpy as np

from boxscore._util.arrays import Floats, Indices, Offsets
from boxscore._util.errors import InputError
from boxscore._util.threads import TASK_ROWS, streamed
from boxscore._util.wording import format_list
from boxscore.analysis.groups import ImageGroups, groups_of
from boxscore.analysis.resampler import Resampler
from boxscore.engine.result import Result, defined

FEWEST_RESAMPLES, MOST_RESAMPLES = 20, 100_000
# Resamples of fewer images are too much alike to show how far AP could move.
FEWEST_IMAGES = 5
# Resamples weighed in one pass: their counts for an image fill a cache line.
_BATCH = 16
# A small set flatters AP by about c / sqrt(images). A resample holds 1 - 1/e of the images, so it
# flatters by a quarter as much again, and the set's own bias is this many times the resamples'.
_BIAS_OF_THE_SET = 1 / (1 / math.sqrt(1 - 1 / math.e) - 1)
# By about this much the AP of a class in very few images is too high, in simulation.
_BIAS_OF_A_RARE_CLASS = 0.12
# Resamples of k groups show (k - 1) / k of their variance, which is about two thirds for a rare class.
_UNSEEN_VARIANCE = 0.5

Answer = TypeVar("Answer")


@dataclass(frozen=True)
class Bootstrap:
    """The settings of a bootstrap. The same seed gives the same intervals on any number of threads."""

    resamples: int = 1000
    confidence: float = 0.95
    seed: int = 0
    group_by: str | None = None

    def __post_init__(self) -> None:
        if (
            not isinstance(self.resamples, Integral)
            or not FEWEST_RESAMPLES <= self.resamples <= MOST_RESAMPLES
        ):
            raise InputError(
                f"Give from {FEWEST_RESAMPLES} to {MOST_RESAMPLES:,} resamples, not {self.resamples!r}."
            )
        if not isinstance(self.confidence, Real) or not 0 < self.confidence < 1:
            raise InputError(f"The confidence lies between 0 and 1, such as 0.95, not {self.confidence!r}.")
        if not isinstance(self.seed, Integral) or self.seed < 0:
            raise InputError(f"The seed is a whole number from 0 up, not {self.seed!r}.")

    def to_json(self) -> dict[str, Any]:
        return {
            "resamples": int(self.resamples),
            "confidence": float(self.confidence),
            "seed": int(self.seed),
        }


@dataclass(frozen=True)
class Estimate:
    """A value with its interval. The ends are NaN where too few images hold objects."""

    value: float
    low: float
    high: float

    def to_json(self) -> dict[str, float | None]:
        return {name: defined(number) for name, number in vars(self).items()}


@dataclass(frozen=True, eq=False)
class Intervals:
    """One model's mAP, and the AP of each class that has objects, with their intervals."""

    map: Estimate
    classes: Mapping[str, Estimate] = field(repr=False)
    bootstrap: Bootstrap
    groups: ImageGroups = field(repr=False)

    @property
    def rare_classes(self) -> list[str]:
        """Those in too few images for an interval. They widen that of mAP, if it has one."""
        if math.isnan(self.map.low):
            return []
        return [name for name, estimate in self.classes.items() if math.isnan(estimate.low)]

    @property
    def warnings(self) -> tuple[str, ...]:
        if not (rare := self.rare_classes):
            return ()
        return (
            f"Fewer than {FEWEST_IMAGES} {self.groups.noun} hold {format_list(rare)}. "
            "Such a class has no interval, and its AP tends to be higher than on a large set, "
            "so the interval of mAP reaches further down.",
        )

    def to_json(self) -> dict[str, Any]:
        """Return the `interval` object in the JSON of `boxscore eval`."""
        classes = [{"name": name, **estimate.to_json()} for name, estimate in self.classes.items()]
        scores = {"map": self.map.to_json(), "classes": classes}
        return (
            self.bootstrap.to_json()
            | scores
            | {"groups": self.groups.to_json(), "warnings": list(self.warnings)}
        )


def intervals_of(result: Result, bootstrap: Bootstrap) -> Intervals:
    groups = groups_of(result, bootstrap.group_by)
    model = Resampler.of_headline(result, groups.of_image)
    overall, *each = own_estimates(
        model, Spread.of(model, model.resampled, model.observed, groups, bootstrap), bootstrap
    )
    names = map(result.class_list.name, model.labels.tolist())
    return Intervals(overall, dict(zip(names, each, strict=True)), bootstrap, groups)


def drawn(
    model: Resampler, work: Callable[[Indices], Answer], groups: ImageGroups, bootstrap: Bootstrap
) -> Iterator[Answer]:
    """Yield the work's answer for each batch of (groups, resamples) counts. They depend on the seed alone."""

    def batch(first: int) -> Answer:
        generator, count = np.random.default_rng([bootstrap.seed, first]), groups.count
        draws = (
            generator.integers(count, size=count) for _ in range(min(_BATCH, bootstrap.resamples - first))
        )
        return work(np.stack([np.bincount(draw, minlength=count) for draw in draws], axis=1, dtype=np.int32))

    threads = None if _BATCH * len(model.scores) >= TASK_ROWS else 1
    return streamed(batch, range(0, bootstrap.resamples, _BATCH), threads)


@dataclass(frozen=True, eq=False)
class Spread:
    """How far resamples lie from some observed values: the headline's, then each class's."""

    values: Floats
    bias: Floats
    variance: Floats
    groups: Offsets
    """How many groups of images each rests on."""
    headlines: Floats
    """The first value in each resample. Of the others only sums are kept, as there may be thousands."""

    @classmethod
    def of(
        cls,
        model: Resampler,
        resampled: Callable[[Indices], Floats],
        values: Floats,
        groups: ImageGroups,
        bootstrap: Bootstrap,
    ) -> "Spread":
        if len(model.labels) == 0:
            return cls(values, values, values, np.zeros(1, np.int64), np.full(bootstrap.resamples, np.nan))

        def sums(counts: Indices) -> tuple[Floats, Floats]:
            batch = resampled(counts) - values
            return np.nansum([~np.isnan(batch), batch, batch**2], axis=1), batch[:, 0] + values[0]

        powers, headlines = np.zeros((3, len(values))), []
        for part, first in drawn(model, sums, groups, bootstrap):
            powers += part
            headlines.append(first)
        count, total, squares = powers
        count[count == 0] = np.nan
        mean = total / count
        return cls(
            values,
            mean,
            np.maximum(squares / count - mean**2, 0),
            model.groups_with_objects(),
            np.concatenate(headlines),
        )

    def headline_minus(self, other: "Spread") -> "Spread":
        """Return the spread of the difference between two models that saw the same draws."""
        lead, leads = self.values[:1] - other.values[:1], self.headlines - other.headlines
        known = leads[~np.isnan(leads)] if not np.isnan(leads).all() else leads
        variance = np.array([known.var() * self._widening])
        return Spread(lead, known.mean() - lead, variance, self.groups[:1], leads)

    @property
    def rare_share(self) -> float:
        """The share of the classes that too few groups hold for an interval of their own."""
        rare = self.groups[1:] < FEWEST_IMAGES
        return float(rare.sum()) / max(len(rare), 1)

    @property
    def _widening(self) -> float:
        """Resamples show only a part of how much a difference varies in the classes that few groups hold."""
        return 1 + _UNSEEN_VARIANCE * self.rare_share

    @property
    def freedom(self) -> Floats:
        return np.where(self.groups >= FEWEST_IMAGES, self.groups - 1, np.nan)

    @property
    def deviation(self) -> Floats:
        return np.sqrt(self.variance * self.groups / self.freedom)

    def estimates(self, confidence: float, bias: Floats, lowest: float) -> list[Estimate]:
        """Put an interval around each value, reaching Student's t times the deviation to either side.

        The resamples' percentiles would lie too high: repeated images roughen a curve, and interpolation
        keeps the peaks. A small set flatters AP for the same reason, so its `bias` widens the opposite side.
        """
        reach = student_t((1 + confidence) / 2, self.freedom) * self.deviation
        unbiased = self.values - bias
        ends = np.clip(
            [np.minimum(self.values, unbiased) - reach, np.maximum(self.values, unbiased) + reach], lowest, 1
        )
        return list(map(Estimate, self.values.tolist(), *ends.tolist()))

    def of_differences(self, confidence: float) -> list[Estimate]:
        """Between two models nearly all of the bias cancels, and what is left is not scaled up."""
        variance = np.append(self.variance[0] * self._widening, self.variance[1:])
        return replace(self, variance=variance).estimates(confidence, self.bias, lowest=-1)


def own_estimates(model: Resampler, spread: Spread, bootstrap: Bootstrap) -> list[Estimate]:
    """Return the intervals of one model's own values."""
    bias = _BIAS_OF_THE_SET * spread.bias
    if len(model.labels):
        # Resamples of a class's one or two images are all alike, so they show none of its bias.
        unseen = _BIAS_OF_A_RARE_CLASS * spread.rare_share
        bias[0] = max(bias[0], 0) + unseen if unseen and model.group_sizes is None else bias[0]
    return spread.estimates(bootstrap.confidence, bias, lowest=0)


def student_t(share: float, freedom: Floats) -> Floats:
    """Return a quantile by the Cornish-Fisher series, which is within 1% at 95% from 4 degrees of freedom."""
    z = NormalDist().inv_cdf(share)
    terms = (
        (z**3 + z) / 4,
        (5 * z**5 + 16 * z**3 + 3 * z) / 96,
        (3 * z**7 + 19 * z**5 + 17 * z**3 - 15 * z) / 384,
    )
    return z + (terms[0] + (terms[1] + terms[2] / freedom) / freedom) / freedom
