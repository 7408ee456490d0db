"""How much AP would move on another set of images, found by resampling this one."""

from collections.abc import Mapping, Sequence
from dataclasses import asdict, dataclass, field
from numbers import Integral, Real
from statistics import NormalDist
from typing import Any, Self

import numpy as np

from boxscore.analysis import _bootstrap
from boxscore.data.arrays import Floats, Indices, Offsets
from boxscore.data.errors import InputError, some
from boxscore.data.ordering import Groups, grouped
from boxscore.data.threads import in_parallel
from boxscore.engine.accumulation import Ranking
from boxscore.engine.integration import Weights, integrate
from boxscore.engine.outcomes import HIT_BITS, WORD_THRESHOLDS, Outcomes, words
from boxscore.engine.result import Result, defined
from boxscore.protocols import Metric, Protocol

FEWEST_RESAMPLES, MOST_RESAMPLES = 20, 100_000
# Resamples of fewer images are too much alike to show how far AP could move.
FEWEST_IMAGES = 5
# Resamples weighed in one pass: their counts for an image fill a cache line.
_BATCH = 16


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

    @property
    def warnings(self) -> tuple[str, ...]:
        rare = [name for name, estimate in self.classes.items() if np.isnan(estimate.low)]
        if not rare or np.isnan(self.map.low):
            return ()
        return (
            f"Fewer than {FEWEST_IMAGES} images hold {some(rare)}. Such a class has no interval, and its AP "
            "tends to be higher than on a large set, by more than the interval of mAP allows for.",
        )

    def to_json(self) -> dict[str, Any]:
        """Return the `interval` object of `boxscore eval --interval --json`."""
        classes = [{"name": name, **estimate.to_json()} for name, estimate in self.classes.items()]
        scores = {"map": self.map.to_json(), "classes": classes}
        return self.bootstrap.to_json() | scores | {"warnings": list(self.warnings)}


@dataclass(frozen=True, eq=False)
class Resampler:
    """A result's ranking, cut down once to what can move its AP.

    Matching is local to an image, so drawing an image twice only doubles the weight of its rows.
    Most detections are plain false positives, and each run of those is one entry with their total weight.
    """

    protocol: Protocol
    labels: Offsets
    """The classes that have objects. Everything below numbers only these."""
    by_class: Groups
    outcomes: Outcomes
    scores: Floats
    entry_images: Groups
    """For each entry of the ranking, the images of the detections that it stands for."""
    object_images: Groups
    """For each class, the images of its objects."""

    @classmethod
    def of(cls, result: Result, image_numbers: Indices | None = None) -> Self:
        """Prepare a result. `image_numbers` places its images among those that will be drawn."""
        ranking, matches = result.ranking, result.ranking.matches
        if result.protocol.metrics[0] != Metric(result.protocol.metrics[0].name):
            raise InputError("Intervals need a protocol whose first metric is the mean AP of all classes.")
        if image_numbers is None:
            image_numbers = np.arange(result.image_count, dtype=np.int32)
        labels = np.flatnonzero(ranking.objects[0])
        rows, class_starts = _rows_that_matter(ranking, labels)
        marked = matches.outcomes[0].any(axis=0)[rows]
        begins = np.append(marked, True) | np.append(True, marked)
        begins[class_starts] = True
        starts = np.flatnonzero(begins).astype(np.int64)
        firsts = rows[starts[:-1]]
        objects = grouped(matches.object_label, len(ranking.by_class)).where(matches.object_counts[0])
        return cls(
            result.protocol,
            labels,
            Groups(np.arange(len(firsts), dtype=np.int32), np.searchsorted(starts, class_starts)),
            matches.outcomes[:1].take(firsts, axis=2),
            matches.score[firsts],
            Groups(image_numbers[matches.image[rows]], starts),
            Groups(image_numbers[matches.object_image[objects.rows]], np.unique(objects.starts)),
        )

    def ap(self, counts: Indices) -> Floats:
        """Return (resamples, classes) of AP, given how often (images, resamples) were drawn.

        It is NaN where a class has no object left.
        """
        aps = [
            integrate(
                self.by_class,
                self.outcomes,
                self.scores,
                objects.astype(np.int64)[None],
                self.protocol,
                weights=Weights(self.by_class.rows, weights),
                threaded=False,
            ).ap[0]
            for weights, objects in zip(
                _weigh(self.entry_images, counts), _weigh(self.object_images, counts), strict=True
            )
        ]
        ap: Floats = np.mean(aps, axis=2)
        return ap

    def images_with_objects(self) -> Offsets:
        """Count them for all classes together, then for each."""
        groups = self.object_images.rows, *map(self.object_images.of, range(len(self.labels)))
        return np.array([len(np.unique(images)) for images in groups], np.int64)


def _weigh(images: Groups, counts: Indices) -> Indices:
    weights = np.empty((counts.shape[1], len(images)), np.int32)
    _bootstrap.weigh(counts, images.rows, images.starts, weights)
    return weights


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
        batch = samples[:, first : first + _BATCH, 1:]
        draws = (generator.integers(images, size=images) for _ in range(batch.shape[1]))
        counts = np.stack([np.bincount(draw, minlength=images) for draw in draws], axis=1, dtype=np.int32)
        batch[:] = [model.ap(counts) for model in models]

    in_parallel(resample, range(0, bootstrap.resamples, _BATCH), _BATCH * len(models[0].by_class.rows))
    samples[..., 0] = _mean(samples[..., 1:], axis=2)
    return samples


def observed(result: Result, model: Resampler) -> Floats:
    """Return mAP, then each AP, as `resampled` lists them."""
    return np.append(result.map, result.totals.ap[0, model.labels].mean(axis=1))


def estimates(
    values: Floats, samples: Floats, images: Offsets, confidence: float, lowest: float = 0
) -> list[Estimate]:
    """Put an interval around each value from its column of samples, which rests on so many `images`.

    The interval reaches Student's t times the samples' standard deviation to either side. Their
    percentiles would lie too high: repeated images roughen a curve, and interpolation keeps the peaks.
    A small set flatters AP for the same reason, so the samples' bias widens the opposite side.
    """
    freedom = np.where(images >= FEWEST_IMAGES, images - 1, np.nan)
    centre = _mean(samples, axis=0)
    variance = _mean((samples - centre) ** 2, axis=0) * images / freedom
    reach = _student_t((1 + confidence) / 2, freedom) * np.sqrt(variance)
    unbiased = 2 * values - centre
    ends = np.clip([np.minimum(values, unbiased) - reach, np.maximum(values, unbiased) + reach], lowest, 1)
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


def bootstrap_result(result: Result, bootstrap: Bootstrap) -> Intervals:
    model = Resampler.of(result)
    (samples,) = resampled([model], result.image_count, bootstrap)
    overall, *each = estimates(
        observed(result, model), samples, model.images_with_objects(), bootstrap.confidence
    )
    return Intervals(
        overall, dict(zip(map(result.class_list.name, model.labels), each, strict=True)), bootstrap
    )
