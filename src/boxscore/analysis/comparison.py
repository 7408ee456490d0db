"""Two models on one truth: how large the difference is, how sure, and where it comes from."""

from collections.abc import Mapping
from dataclasses import dataclass
from typing import Any, Literal

import numpy as np

from boxscore._util.arrays import Indices, Offsets
from boxscore._util.errors import InputError
from boxscore._util.messages import Message, Remedy
from boxscore.analysis.bootstrap import FEWEST_IMAGES, Bootstrap, Estimate, leads
from boxscore.analysis.errors.images import ImageErrors
from boxscore.analysis.resampler import Resampler
from boxscore.analysis.thresholds import Thresholds
from boxscore.engine.cutoffs import Tally
from boxscore.engine.result import Result, defined

FORMAT_VERSION = 1
# Equal scores can differ in their last bits.
_ROUNDING = 1e-12

Conclusion = Literal["better", "worse", "not shown"]


@dataclass(frozen=True)
class Difference:
    """One score of both models, and B's lead over A with its interval."""

    a: float
    b: float
    difference: float
    low: float
    """NaN, as is `high`, where too few images hold objects."""
    high: float

    @property
    def verdict(self) -> Conclusion:
        """What the interval shows about B."""
        return "better" if self.low > _ROUNDING else "worse" if self.high < -_ROUNDING else "not shown"

    def to_json(self) -> dict[str, Any]:
        return {name: defined(value) for name, value in vars(self).items()} | {"verdict": self.verdict}


@dataclass(frozen=True)
class ImageChange:
    """One image at the first IoU threshold, with each model at its own score threshold."""

    name: str
    a: Tally
    b: Tally
    change: int
    """How many more mistakes, FP and FN together, B makes than A."""

    def to_json(self) -> dict[str, Any]:
        return vars(self) | {"a": vars(self.a).copy(), "b": vars(self.b).copy()}


@dataclass(frozen=True, eq=False, kw_only=True, repr=False)
class Comparison:
    """Model B against model A. All scores run from 0 to 1; NaN means undefined."""

    a: Result
    b: Result
    bootstrap: Bootstrap
    map: Difference
    classes: Mapping[str, Difference]
    """The classes that have objects."""
    images: tuple[ImageChange, ...]
    """Those where the number of mistakes differs, the largest change first."""
    score_thresholds: tuple[float, float]
    """Where A and B reach their best F1, and the images' mistakes are counted."""

    @property
    def verdict(self) -> Conclusion:
        """Whether B is `better` or `worse` than A, or a difference is `not shown`."""
        return self.map.verdict

    @property
    def warnings(self) -> tuple[str, ...]:
        """The two results' warnings, each marked with its model unless both have it."""
        return _marked(self.a.warnings, self.b.warnings)

    @property
    def doubts(self) -> tuple[str, ...]:
        """Those of the warnings that put a number in doubt."""
        return _marked(self.a.doubts, self.b.doubts)

    def is_worse(self, margin: float = 0) -> bool:
        """Tell whether the whole interval lies more than `margin` below 0.

        Raises:
            InputError: If there is no interval, so that a gate never passes for lack of data.
        """
        if np.isnan(self.map.high):
            raise InputError(
                f"Cannot tell whether B is worse: that takes at least {FEWEST_IMAGES} images with objects."
            )
        return self.map.high < -margin - _ROUNDING

    def to_json(self) -> dict[str, Any]:
        """Return the object that `boxscore compare` prints as JSON, with None for what is undefined."""
        return {
            "format_version": FORMAT_VERSION,
            "verdict": self.verdict,
            **self.bootstrap.to_json(),
            "map": self.map.to_json(),
            "classes": [{"name": name, **change.to_json()} for name, change in self.classes.items()],
            "score_thresholds": dict(zip("ab", map(defined, self.score_thresholds), strict=True)),
            "images": [image.to_json() for image in self.images],
            "a": self.a.to_json(),
            "b": self.b.to_json(),
            "warnings": list(self.warnings),
        }

    def __repr__(self) -> str:
        return f"<Comparison: mAP {self.map.a:.4f} to {self.map.b:.4f}, {self.verdict}>"

    def __str__(self) -> str:
        from boxscore.render.comparison import comparison_summary
        from boxscore.render.terminal import as_text

        return as_text(comparison_summary(self), self.warnings, self.doubts)

    def _repr_html_(self) -> str:
        from boxscore.render.notebook import analysis_html

        return analysis_html(self)


def _marked(a: tuple[str, ...], b: tuple[str, ...]) -> tuple[str, ...]:
    of_a = (warning if warning in b else Message("A:", warning) for warning in a)
    return (*of_a, *(Message("B:", warning) for warning in b if warning not in a))


def compare_results(a: Result, b: Result, bootstrap: Bootstrap) -> Comparison:
    """Compare two results of one truth and one protocol."""
    names, b_numbers = _all_images(a, b)
    of_a, of_b = Resampler.of(a), Resampler.of(b, b_numbers)
    a_keys, b_keys = (
        each.class_list.take(model.labels.tolist()).keys for each, model in ((a, of_a), (b, of_b))
    )
    if a_keys != b_keys:
        raise InputError(
            "A and B give the truth's classes different names, so different ones are ignored.",
            Remedy("names", sentence="Name the truth's classes with {}."),
        )
    estimates = leads(of_a, of_b, len(names), bootstrap)
    overall, *each = map(_difference, of_a.observed.tolist(), of_b.observed.tolist(), estimates)

    a_threshold, a_counts = _image_counts(a, np.arange(a.image_count, dtype=np.int32), len(names))
    b_threshold, b_counts = _image_counts(b, b_numbers, len(names))
    return Comparison(
        a=a,
        b=b,
        bootstrap=bootstrap,
        map=overall,
        classes=dict(zip(map(a.class_list.name, of_a.labels.tolist()), each, strict=True)),
        images=_changes(names, a_counts, b_counts),
        score_thresholds=(a_threshold, b_threshold),
    )


def _difference(a: float, b: float, lead: Estimate) -> Difference:
    return Difference(a, b, lead.value, lead.low, lead.high)


def _all_images(a: Result, b: Result) -> tuple[list[str], Indices]:
    """Return the names of A's images, then of background images that only B has, and where B's lie."""
    of_a, of_b = a.tables.images, b.tables.images
    positions = {key: position for position, key in enumerate(of_a.keys)}
    b_numbers = np.array([positions.setdefault(key, len(positions)) for key in of_b.keys], np.int32)
    return [*of_a.all_names(), *map(of_b.name, np.flatnonzero(b_numbers >= len(of_a)).tolist())], b_numbers


def _image_counts(result: Result, image_numbers: Indices, images: int) -> tuple[float, Offsets]:
    """Return the score with the best F1 over all classes, and there each image's TP, FP and FN."""
    best = Thresholds(result).overall.threshold
    # Without a right detection none is kept, as no score is at least NaN.
    threshold = np.nan if best is None else best
    own, counts = ImageErrors.of(result, 0, threshold), np.zeros((images, 3), np.int64)
    counts[image_numbers] = np.column_stack([own.tp, own.fp, own.fn])
    return threshold, counts


def _changes(names: list[str], a: Offsets, b: Offsets) -> tuple[ImageChange, ...]:
    change = (b - a)[:, 1:].sum(axis=1)
    order = np.argsort(-abs(change), kind="stable")[: np.count_nonzero(change)]
    rows = zip(order.tolist(), a[order].tolist(), b[order].tolist(), change[order].tolist(), strict=True)
    return tuple(
        ImageChange(names[image], Tally(*of_a), Tally(*of_b), more) for image, of_a, of_b, more in rows
    )
