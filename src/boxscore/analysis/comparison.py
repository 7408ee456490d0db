"""Two models on one truth: how large the difference is, how sure, and where it comes from."""

from collections.abc import Mapping, Sequence
from dataclasses import dataclass
from functools import cached_property
from typing import TYPE_CHECKING, Any

import numpy as np

from boxscore._util.arrays import Indices, Offsets
from boxscore._util.messages import Message
from boxscore.analysis.bootstrap import Bootstrap, Spread
from boxscore.analysis.difference import Conclusion, Difference
from boxscore.analysis.errors.images import image_tallies
from boxscore.analysis.gate import failures_of, lost_classes
from boxscore.analysis.groups import ImageGroups
from boxscore.analysis.model_names import names_of_results
from boxscore.analysis.shared_draws import SharedDraws
from boxscore.analysis.thresholds import Thresholds
from boxscore.engine.cutoffs import Tally
from boxscore.engine.result import Result, defined

if TYPE_CHECKING:
    from boxscore.analysis.slices.changes import SliceChange

FORMAT_VERSION = 1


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
    draws: SharedDraws
    spread: Spread
    """Of the differences: the headline's, then each class's."""

    @property
    def names(self) -> list[str]:
        """What A and B are called, after what differs in their paths."""
        return names_of_results([self.a, self.b])

    @property
    def groups(self) -> ImageGroups:
        """The images that were drawn together, such as the frames of a clip."""
        return self.draws.groups

    @cached_property
    def lost_classes(self) -> Mapping[str, int]:
        """The classes of which B has no detection at all, beyond chance, with how many objects A found."""
        return lost_classes(self.a, self.b, self.draws)

    @cached_property
    def slices(self) -> "tuple[SliceChange, ...]":
        """The slices that changed more than the rest of the set, beyond chance, the largest first."""
        from boxscore.analysis.slices.changes import changed_slices

        return changed_slices(self.a, self.b, self.groups, self.bootstrap.confidence)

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

    def failures(self, margin: float = 0) -> list[str]:
        """Return a sentence for each reason not to ship B.

        Those are the headline or a class being clearly worse by more than `margin`, and a lost class.

        Raises:
            InputError: If there is no interval, so that a gate never passes for lack of data.
        """
        return failures_of(self, margin)

    def is_worse(self, margin: float = 0) -> bool:
        """Tell whether there are any `failures`."""
        return bool(self.failures(margin))

    def to_json(self) -> dict[str, Any]:
        """Return the object that `boxscore compare` prints as JSON, with None for what is undefined."""
        return {
            "format_version": FORMAT_VERSION,
            "verdict": self.verdict,
            **self.bootstrap.to_json(),
            "map": self.map.to_json(),
            "classes": [{"name": name, **change.to_json()} for name, change in self.classes.items()],
            "lost_classes": list(self.lost_classes),
            "slices": [each.to_json() for each in self.slices],
            "groups": self.groups.to_json(),
            "score_thresholds": dict(zip("ab", map(defined, self.score_thresholds), strict=True)),
            "images": [image.to_json() for image in self.images],
            "a": self.a.to_json(),
            "b": self.b.to_json(),
            "warnings": list(self.warnings),
        }

    def __repr__(self) -> str:
        return f"<Comparison: {self.a.headline} {self.map.a:.4f} to {self.map.b:.4f}, {self.verdict}>"

    def __str__(self) -> str:
        from boxscore.render.comparison import comparison_summary
        from boxscore.render.terminal import as_text

        return as_text(comparison_summary(self), self.warnings, self.doubts)

    def _repr_html_(self) -> str:
        from boxscore.render.notebook import analysis_html

        return analysis_html(self)


def _marked(of_a: Sequence[str], of_b: Sequence[str]) -> tuple[str, ...]:
    return (
        *(warning if warning in of_b else Message("A:", warning) for warning in of_a),
        *(Message("B:", warning) for warning in of_b if warning not in of_a),
    )


def _changes(names: list[str], a: Offsets, b: Offsets) -> tuple[ImageChange, ...]:
    change = (b - a)[:, 1:].sum(axis=1)
    order = np.argsort(-abs(change), kind="stable")[: np.count_nonzero(change)]
    rows = zip(order.tolist(), a[order].tolist(), b[order].tolist(), change[order].tolist(), strict=True)
    return tuple(
        ImageChange(names[image], Tally(*of_a), Tally(*of_b), more) for image, of_a, of_b, more in rows
    )


def compare_results(a: Result, b: Result, bootstrap: Bootstrap) -> Comparison:
    """Compare two results of one truth and one protocol."""
    draws = SharedDraws(a, bootstrap.group_by)
    of_a, of_b = draws.resampler(a), draws.resampler(b)
    spread = Spread.of(
        of_a,
        lambda counts: of_b.resampled(counts) - of_a.resampled(counts),
        of_b.observed - of_a.observed,
        draws.groups,
        bootstrap,
    )
    leads = zip(
        of_a.observed.tolist(),
        of_b.observed.tolist(),
        spread.of_differences(bootstrap.confidence),
        strict=True,
    )
    overall, *each = (
        Difference(own, other, lead.value, lead.low, lead.high, a.lower_is_better())
        for own, other, lead in leads
    )

    names, b_numbers = _all_images(a, b)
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
        draws=draws,
        spread=spread,
    )


def _all_images(a: Result, b: Result) -> tuple[list[str], Indices]:
    """Return the names of A's images, then of background images that only B has, and where B's lie."""
    if a.dataset is None or b.dataset is None:
        return list(map(str, range(a.image_count))), np.arange(b.image_count, dtype=np.int32)
    of_a, of_b = a.dataset.images, b.dataset.images
    positions = {key: position for position, key in enumerate(of_a.keys)}
    b_numbers = np.array([positions.setdefault(key, len(positions)) for key in of_b.keys], np.int32)
    return [*of_a.all_names(), *map(of_b.name, np.flatnonzero(b_numbers >= len(of_a)).tolist())], b_numbers


def _image_counts(result: Result, image_numbers: Indices, images: int) -> tuple[float, Offsets]:
    """Return the score with the best F1 over all classes, and there each image's TP, FP and FN."""
    best = Thresholds(result).overall.threshold
    # Without a right detection none is kept, as no score is at least NaN.
    threshold = np.nan if best is None else best
    counts = np.zeros((images, 3), np.int64)
    counts[image_numbers] = np.column_stack(image_tallies(result, 0, threshold))
    return threshold, counts
