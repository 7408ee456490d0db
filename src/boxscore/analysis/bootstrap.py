"""How much AP would move on another set of images, found by resampling this one."""

import math
from collections.abc import Callable, Mapping
from dataclasses import dataclass, field
from numbers import Integral, Real
from statistics import NormalDist
from typing import Any

import numpy as np

from boxscore._util.arrays import Floats, Indices, Offsets
from boxscore._util.errors import InputError
from boxscore._util.threads import TASK_ROWS, streamed
from boxscore._util.wording import format_list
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


@dataclass(frozen=True)
class Bootstrap:
    """The settings of a bootstrap. The same seed gives the same intervals on any number of threads."""

    resamples: int = 1000
    confidence: float = 0.95
    seed: int = 0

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

    @property
    def rare_classes(self) -> list[str]:
        """Those in too few images for an interval. They make that of mAP, if it has one, less sure."""
        if math.isnan(self.map.low):
            return []
        return [name for name, estimate in self.classes.items() if math.isnan(estimate.low)]

    @property
    def warnings(self) -> tuple[str, ...]:
        if not (rare := self.rare_classes):
            return ()
        return (
            f"Fewer than {FEWEST_IMAGES} images hold {format_list(rare)}. Such a class has no interval, "
            f"and its AP "
            "tends to be higher than on a large set, by more than the interval of mAP allows for.",
        )

    def to_json(self) -> dict[str, Any]:
        """Return the `interval` object in the JSON of `boxscore eval`."""
        classes = [{"name": name, **estimate.to_json()} for name, estimate in self.classes.items()]
        scores = {"map": self.map.to_json(), "classes": classes}
        return self.bootstrap.to_json() | scores | {"warnings": list(self.warnings)}


def intervals_of(result: Result, bootstrap: Bootstrap) -> Intervals:
    model = Resampler.of(result)
    spread = _spread(
        model, lambda counts: model.resampled(counts) - model.observed, result.image_count, bootstrap
    )
    overall, *each = _estimates(model.observed, *spread, model.images_with_objects(), bootstrap.confidence)
    names = map(result.class_list.name, model.labels.tolist())
    return Intervals(overall, dict(zip(names, each, strict=True)), bootstrap)


def leads(a: Resampler, b: Resampler, images: int, bootstrap: Bootstrap) -> list[Estimate]:
    """Return B's lead over A in mAP, then in each AP. Both models see the same draws."""
    lead = b.observed - a.observed
    spread = _spread(a, lambda counts: b.resampled(counts) - a.resampled(counts) - lead, images, bootstrap)
    return _estimates(lead, *spread, a.images_with_objects(), bootstrap.confidence, differences=True)


def _spread(
    model: Resampler, deviations: Callable[[Indices], Floats], images: int, bootstrap: Bootstrap
) -> tuple[Floats, Floats]:
    """Return the mean and variance of how far the resamples lie from each observed value.

    Only sums are kept, so memory does not grow with the number of resamples.
    """
    if len(model.labels) == 0:
        return model.observed, model.observed

    def sums(first: int) -> Floats:
        generator = np.random.default_rng([bootstrap.seed, first])
        draws = (
            generator.integers(images, size=images) for _ in range(min(_BATCH, bootstrap.resamples - first))
        )
        batch = deviations(
            np.stack([np.bincount(draw, minlength=images) for draw in draws], axis=1, dtype=np.int32)
        )
        powers: Floats = np.nansum([~np.isnan(batch), batch, batch**2], axis=1)
        return powers

    threads = None if _BATCH * len(model.scores) >= TASK_ROWS else 1
    count, total, squares = sum(
        streamed(sums, range(0, bootstrap.resamples, _BATCH), threads), np.zeros((3, 1))
    )
    count[count == 0] = np.nan
    mean = total / count
    return mean, np.maximum(squares / count - mean**2, 0)


def _estimates(
    values: Floats,
    bias: Floats,
    variance: Floats,
    images: Offsets,
    confidence: float,
    *,
    differences: bool = False,
) -> list[Estimate]:
    """Put an interval around each value, which rests on so many `images`, from its resamples' spread.

    The interval reaches Student's t times the resamples' standard deviation to either side. Their
    percentiles would lie too high: repeated images roughen a curve, and interpolation keeps the peaks.
    A small set flatters AP for the same reason, so the resamples' bias widens the opposite side. In
    `differences` between two models nearly all of it cancels, and what is left is not scaled up.
    """
    freedom = np.where(images >= FEWEST_IMAGES, images - 1, np.nan)
    reach = student_t((1 + confidence) / 2, freedom) * np.sqrt(variance * images / freedom)
    lowest, scale = (-1, 1.0) if differences else (0, _BIAS_OF_THE_SET)
    unbiased = values - scale * bias
    ends = np.clip([np.minimum(values, unbiased) - reach, np.maximum(values, unbiased) + reach], lowest, 1)
    return list(map(Estimate, values.tolist(), *ends.tolist()))


def student_t(share: float, freedom: Floats) -> Floats:
    """Return a quantile by the Cornish-Fisher series, which is within 1% at 95% from 4 degrees of freedom."""
    z = NormalDist().inv_cdf(share)
    terms = (
        (z**3 + z) / 4,
        (5 * z**5 + 16 * z**3 + 3 * z) / 96,
        (3 * z**7 + 19 * z**5 + 17 * z**3 - 15 * z) / 384,
    )
    return z + (terms[0] + (terms[1] + terms[2] / freedom) / freedom) / freedom
