"""What a gallery of mistakes shows: which images, the verdict on each shape, and counts at each score."""

from collections.abc import Mapping, Sequence
from dataclasses import dataclass
from functools import cached_property
from itertools import chain, zip_longest
from typing import Self

import numpy as np
from numpy.typing import NDArray

from boxscore._util.arrays import Floats, Indices, Offsets, Rows
from boxscore._util.floats import even_steps
from boxscore.analysis.errors.analysis import Errors
from boxscore.analysis.errors.types import NO_ERROR, ErrorType
from boxscore.engine.verdicts import Verdict, judge
from boxscore.tables.catalogues import Key

KINDS = (*(kind.name for kind in ErrorType), "hit", "ignored")
"""What a detection or an object can be."""
HIT, IGNORED = KINDS.index("hit"), KINDS.index("ignored")
NEVER = -1

_WORST_OVERALL = 24
_WORST_OF_A_TYPE = 4
_WORST_OF_A_CLASS = 3


@dataclass(frozen=True, eq=False)
class Marks:
    """One model's verdicts. Columns run over the rows of its detections or its truth."""

    errors: Errors
    thresholds: Floats
    """A hundred rising steps that cover all scores, and `errors.score`."""
    kind: NDArray[np.int8]
    """Each detection's position in `KINDS`."""
    step: Offsets
    """The highest of `thresholds` that keeps each detection."""
    overlap: Floats
    """With the object that it found or that its error is about, else NaN."""
    object_kind: NDArray[np.int8]
    finder: Indices
    """The detection that found each object, else `NEVER`."""

    @classmethod
    def of(cls, errors: Errors) -> Self:
        result, types = errors.result, errors.types
        scores = result.tables.detections.score
        low, high = float(np.floor(scores.min(initial=0))), float(np.ceil(scores.max(initial=1)))
        thresholds = np.union1d(even_steps(low, high, 100), [errors.score])
        verdicts = judge(result.tables, result.ranking, errors.iou_index)
        hit = verdicts.verdict == Verdict.TP.value
        finder = np.full(len(types.object_type), NEVER, np.int32)
        finder[verdicts.truth[hit]] = np.flatnonzero(hit)

        def kinds(error_types: NDArray[np.int8], hit: NDArray[np.bool_]) -> NDArray[np.int8]:
            return np.where(
                error_types != NO_ERROR, error_types, np.where(hit, np.int8(HIT), np.int8(IGNORED))
            )

        # A class that the truth does not label shows as the confusion of an object, but is no false positive.
        judged = np.where(verdicts.verdict == Verdict.FP.value, types.detection_type, np.int8(NO_ERROR))
        return cls(
            errors,
            thresholds,
            kind=kinds(judged, hit),
            step=np.searchsorted(thresholds, scores, side="right") - 1,
            overlap=np.where(types.detection_type == NO_ERROR, verdicts.overlap, types.overlap),
            object_kind=kinds(types.object_type, finder != NEVER),
            finder=finder,
        )

    @property
    def best_step(self) -> int:
        return int(np.searchsorted(self.thresholds, self.errors.score))

    @cached_property
    def positions(self) -> Mapping[Key, int]:
        """Each image's position by its key. Two models may differ in their background images."""
        return {key: position for position, key in enumerate(self.errors.result.tables.images.keys)}

    def histogram(self, rows: Rows | slice = slice(None)) -> Offsets:
        """Count detections by (kind, step). Those that a threshold keeps lie at its step or above."""
        cells = self.kind[rows].astype(np.int64) * len(self.thresholds) + self.step[rows]
        return np.bincount(cells, minlength=len(KINDS) * len(self.thresholds)).reshape(len(KINDS), -1)

    def mistakes(self) -> tuple[Indices, Indices, NDArray[np.int8]]:
        """Return the image, class and kind of each FP and FN at `errors.score`."""
        truth, detections = self.errors.result.tables.truth, self.errors.result.tables.detections
        wrong = (self.kind < HIT) & (self.step >= self.best_step)
        missed = (self.object_kind != IGNORED) & (np.append(self.step, NEVER)[self.finder] < self.best_step)
        return (
            np.append(detections.image[wrong], truth.image[missed]),
            np.append(detections.label[wrong], truth.label[missed]),
            np.append(self.kind[wrong], np.full(np.count_nonzero(missed), ErrorType.Miss, np.int8)),
        )


def telling_images(models: Sequence[Marks], limit: int) -> list[Key]:
    """Choose the worst images, or of two models those that differ most, the most telling first.

    After the first few come the worst for each error type and each class, so that few filters come up empty.
    """
    catalogues = [marks.errors.result.tables.images.keys for marks in models]
    mistakes = [
        dict(zip(keys, (marks.errors.images.fp + marks.errors.images.fn).tolist(), strict=True))
        for keys, marks in zip(catalogues, models, strict=True)
    ]
    first, last = mistakes[0], mistakes[-1]
    shared = [key for key in first if key in last]
    worst = sorted(shared, key=lambda key: (-abs(first[key] - last[key]), -last[key]))

    image, label, kind = models[-1].mistakes()
    of_groups = chain(
        _worst_of_each(image, kind, _WORST_OF_A_TYPE), _worst_of_each(image, label, _WORST_OF_A_CLASS)
    )
    typical = (key for index in of_groups if (key := catalogues[-1][index]) in first)
    return list(dict.fromkeys(chain(worst[:_WORST_OVERALL], typical, worst)))[:limit]


def _worst_of_each(image: Indices, group: Rows, each: int) -> list[int]:
    """Return each group's worst image, then each one's second worst, and so on. Large groups come first."""
    span = int(image.max(initial=0)) + 1
    cells, counts = np.unique(group.astype(np.int64) * span + image, return_counts=True)
    groups, images = np.divmod(cells, span)
    order = np.lexsort((-counts, groups, -np.bincount(group)[groups]))
    by_group = np.split(images[order], np.flatnonzero(np.diff(groups[order])) + 1)
    turns = zip_longest(*(of_group[:each].tolist() for of_group in by_group))
    return [index for turn in turns for index in turn if index is not None]
