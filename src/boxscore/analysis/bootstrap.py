"""How much AP would move on another set of images, found by resampling this one."""

from collections.abc import Mapping, Sequence
from dataclasses import asdict, dataclass, field
from numbers import Integral, Real
from statistics import NormalDist
from typing import Any, Self

import numpy as np

from boxscore.data.arrays import Floats, Indices, Offsets
from boxscore.data.errors import InputError
from boxscore.data.ordering import Groups
from boxscore.data.threads import in_parallel
from boxscore.engine.accumulation import Ranking
from boxscore.engine.integration import Weights, integrate
from boxscore.engine.outcomes import HIT_BITS, WORD_THRESHOLDS, Outcomes, words
from boxscore.engine.result import Result, defined
from boxscore.protocols import Metric, Protocol

FEWEST_RESAMPLES, MOST_RESAMPLES = 20, 100_000
# Resamples of fewer images are too much alike to show how far AP could move.
FEWEST_IMAGES = 5
_RESAMPLES_IN_A_TASK = 20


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
        return {name: defined(number) for name, number in asdict(self).items()}


@dataclass(frozen=True, eq=False)
class Intervals:
    """One model's mAP, and the AP of each class that has objects, with their intervals."""

    map: Estimate
    classes: Mapping[str, Estimate] = field(repr=False)
    bootstrap: Bootstrap

    def to_json(self) -> dict[str, Any]:
        """Return the `interval` object of `boxscore eval --interval --json`."""
        classes = [{"name": name, **estimate.to_json()} for name, estimate in self.classes.items()]
        return {**self.bootstrap.to_json(), "map": self.map.to_json(), "classes": classes}


@dataclass(frozen=True, eq=False)
class Resampler:
    """A result's ranking, cut down once to the detections that can move its AP.

    Matching is local to an image, so drawing an image twice only doubles the weight of its rows.
    """

    protocol: Protocol
    labels: Offsets
    """The classes that have objects. Everything below numbers only these."""
    by_class: Groups
    outcomes: Outcomes
    scores: Floats
    image: Indices
    object_image: Indices
    object_class: Offsets

    @classmethod
    def of(cls, result: Result, image_numbers: Indices | None = None) -> Self:
        """Prepare a result. `image_numbers` places its images among those that will be drawn."""
        ranking, matches = result.ranking, result.ranking.matches
        if result.protocol.metrics[0] != Metric(result.protocol.metrics[0].name):
            raise InputError("Intervals need a protocol whose first metric is the mean AP of all classes.")
        labels = np.flatnonzero(ranking.objects[0])
        rows, starts = _rows_that_matter(ranking, labels)
        counted = matches.object_counts[0]
        image, object_image = matches.image[rows], matches.object_image[counted]
        if image_numbers is not None:
            image, object_image = image_numbers[image], image_numbers[object_image]
        return cls(
            result.protocol,
            labels,
            Groups(np.arange(len(rows), dtype=np.int32), starts),
            matches.outcomes[:1].take(rows, axis=2),
            matches.score[rows],
            image,
            object_image,
            np.searchsorted(labels, matches.object_label[counted]),
        )

    def ap(self, counts: Indices) -> Floats:
        """Return each class's AP with image `i` taken `counts[i]` times; NaN if no object is left."""
        objects = np.bincount(self.object_class, counts.take(self.object_image), len(self.labels))
        integrals = integrate(
            self.by_class,
            self.outcomes,
            self.scores,
            objects.astype(np.int64)[None],
            self.protocol,
            weights=Weights(self.image, counts),
        )
        ap: Floats = integrals.ap[0].mean(axis=1)
        return ap

    def images_with_objects(self) -> Offsets:
        """Count them for all classes together, then for each."""
        classes = max(len(self.labels), 1)
        pairs = np.unique(self.object_image.astype(np.int64) * classes + self.object_class)
        each = np.bincount(pairs % classes, minlength=len(self.labels))
        return np.append(len(np.unique(self.object_image)), each)


def _rows_that_matter(ranking: Ranking, labels: Offsets) -> tuple[Indices, Offsets]:
    """Leave out detections that are always ignored, and those below their class's last hit."""
    outcomes, protocol = ranking.matches.outcomes[0], ranking.protocol
    widths = [covered.stop - covered.start for covered in words(len(protocol.iou_thresholds))]
    ignored = np.array([((1 << width) - 1) << WORD_THRESHOLDS for width in widths], np.uint32)
    by_class = ranking.by_class.where((outcomes != ignored[:, None]).any(axis=0))
    ever_hit = (outcomes & HIT_BITS).any(axis=0)
    kept = [by_class.of(label) for label in labels]
    # The closing ramp starts from the precision at the very last detection.
    if protocol.integration != "trapezoid-ramp":
        kept = [rows[: np.flatnonzero(ever_hit[rows]).max(initial=-1) + 1] for rows in kept]
    return np.concatenate([by_class.rows[:0], *kept]), np.cumsum([0, *map(len, kept)], dtype=np.int64)


def resampled(models: Sequence[Resampler], images: int, bootstrap: Bootstrap) -> Floats:
    """Return (models, resamples, 1 + classes): mAP, then each AP. All models see the same draws.

    As in any evaluation, a class without objects in a resample has no AP there and is left out of its mean.
    """
    samples = np.full((len(models), bootstrap.resamples, 1 + len(models[0].labels)), np.nan)
    if len(models[0].labels) == 0:
        return samples

    def resample(first: int) -> None:
        generator = np.random.default_rng([bootstrap.seed, first])
        for index in range(first, min(first + _RESAMPLES_IN_A_TASK, bootstrap.resamples)):
            counts = np.bincount(generator.integers(images, size=images), minlength=images).astype(np.int32)
            samples[:, index, 1:] = [model.ap(counts) for model in models]

    in_parallel(resample, range(0, bootstrap.resamples, _RESAMPLES_IN_A_TASK), rows=len(models[0].image) * 8)
    samples[..., 0] = _mean(samples[..., 1:], axis=2)
    return samples


def observed(result: Result, model: Resampler) -> Floats:
    """Return mAP, then each AP, as `resampled` lists them."""
    return np.append(result.map, result.totals.ap[0, model.labels].mean(axis=1))


def estimates(
    values: Floats, samples: Floats, images: Offsets, confidence: float, lowest: float = 0
) -> list[Estimate]:
    """Put an interval around each value from its column of samples, which rests on so many `images`.

    The interval is the value plus or minus Student's t times the samples' standard deviation. Their
    percentiles would lie too high: repeated images roughen a curve, and interpolation keeps the peaks.
    """
    freedom = np.where(images >= FEWEST_IMAGES, images - 1, np.nan)
    variance = _mean((samples - _mean(samples, axis=0)) ** 2, axis=0) * images / freedom
    reach = _student_t((1 + confidence) / 2, freedom) * np.sqrt(variance)
    ends = np.clip([values - reach, values + reach], lowest, 1)
    return list(map(Estimate, values.tolist(), *ends.tolist()))


def _mean(values: Floats, axis: int) -> Floats:
    """NumPy's `nanmean`, without its warning where there is nothing to average."""
    known = np.count_nonzero(~np.isnan(values), axis=axis)
    mean: Floats = np.nansum(values, axis=axis) / np.where(known, known, np.nan)
    return mean


def _student_t(share: float, freedom: Floats) -> Floats:
    """Return a quantile by the Cornish-Fisher series, which is within 1% at 95% from 4 degrees of freedom."""
    z = NormalDist().inv_cdf(share)
    terms = (
        (z**3 + z) / 4,
        (5 * z**5 + 16 * z**3 + 3 * z) / 96,
        (3 * z**7 + 19 * z**5 + 17 * z**3 - 15 * z) / 384,
    )
    return z + (terms[0] + (terms[1] + terms[2] / freedom) / freedom) / freedom


def intervals_of(result: Result, model: Resampler, samples: Floats, bootstrap: Bootstrap) -> Intervals:
    """Turn one model's samples into its intervals."""
    overall, *each = estimates(
        observed(result, model), samples, model.images_with_objects(), bootstrap.confidence
    )
    return Intervals(
        overall, dict(zip(map(result.class_list.name, model.labels), each, strict=True)), bootstrap
    )


def bootstrap_result(result: Result, bootstrap: Bootstrap) -> Intervals:
    model = Resampler.of(result)
    return intervals_of(result, model, resampled([model], result.image_count, bootstrap)[0], bootstrap)
