"""What a gallery of mistakes keeps when it cannot keep everything, and where it opens."""

from collections.abc import Iterator, Sequence
from dataclasses import dataclass
from itertools import chain, zip_longest
from typing import Self

import numpy as np

from boxscore._util.arrays import Bools, Floats, Indices, Offsets, Rows
from boxscore.analysis.errors.analysis import Errors
from boxscore.analysis.errors.types import NO_ERROR
from boxscore.analysis.headline import ap_at_each_iou
from boxscore.analysis.mistakes import Mistakes
from boxscore.analysis.outcomes.columns import Outcomes
from boxscore.engine.result import Result
from boxscore.tables.catalogues import Images

_FIRST_IMAGES = 24
_WORST_OF_A_TYPE = 4
_WORST_OF_A_CLASS = 3
_SUSPECTS = 12


@dataclass(frozen=True, eq=False)
class Gallery:
    """The images of one model or two. Two may differ in their background images."""

    models: Sequence[Errors]
    images: Images
    positions: Sequence[Indices]
    """For each model, where its images stand in `images`."""

    @classmethod
    def of(cls, models: Sequence[Errors]) -> Self:
        first, last = (models[end].result.tables.images for end in (0, -1))
        numbers = {key: position for position, key in enumerate(first.keys)}
        of_last = np.array([numbers.setdefault(key, len(numbers)) for key in last.keys], np.int32)
        others = np.flatnonzero(of_last >= len(first)).tolist()
        images = first.joined(last.take(others)) if others else first
        return cls(models, images, [np.arange(len(first), dtype=np.int32), of_last][: len(models)])

    def worst_first(self) -> Rows:
        """Order the images by their FP + FN, or for two models by how far those differ."""
        first, last = self._faults(0), self._faults(-1)
        return np.lexsort((-last, -abs(last - first)))

    def telling_images(self, limit: int) -> list[int]:
        """Choose images so that the first cards of most selections have a picture."""
        worst, change = self.worst_first(), self._faults(-1) - self._faults(0)
        ends = worst, worst[change[worst] > 0], worst[change[worst] < 0]
        first = _in_turns([each[:_FIRST_IMAGES].tolist() for each in ends])
        typical = self._typical() if len(worst) > limit else ()
        return list(dict.fromkeys(chain(first, typical, worst[:limit].tolist())))[:limit]

    def within(self, limit: int) -> tuple[Bools, list[float | None]]:
        """Return the images to keep, and each model's lowest score, so that about `limit` shapes are left.

        Low scores go first, up to the model's own threshold, and then the best images. None keeps all scores.
        """
        truth = self.models[0].result.tables.truth
        shapes = np.bincount(truth.image, minlength=len(self.images))
        tables = [model.result.tables.detections for model in self.models]
        if len(truth) + sum(map(len, tables)) <= limit:
            return np.ones(len(shapes), np.bool_), [None] * len(tables)
        for model, positions, table in zip(self.models, self.positions, tables, strict=True):
            shapes += np.bincount(positions[table.image[table.score >= model.score]], minlength=len(shapes))
        spare = max(limit - int(shapes.sum()), 0) // len(tables)
        worst, kept = self.worst_first(), np.zeros(len(shapes), np.bool_)
        kept[worst[: max(np.count_nonzero(shapes[worst].cumsum() <= limit), 1)]] = True
        pairs = zip(self.models, tables, strict=True)
        return kept, [_lowest_score(table.score, model.score, spare) for model, table in pairs]

    def _faults(self, model: int) -> Offsets:
        counts, own = np.zeros(len(self.images), np.int64), self.models[model].images
        counts[self.positions[model]] = own.fp + own.fn
        return counts

    def _typical(self) -> Iterator[int]:
        errors = self.models[-1]
        found = Mistakes.of(Outcomes.of(errors.result, score=errors.score), score_is_given=False)
        images, suspects = self.positions[-1][found.images], errors.label_mistakes
        doubted = errors.result.tables.detections.image[suspects.rows[: min(suspects.likely, _SUSPECTS)]]
        labels = np.where(found.true_labels < 0, found.detected_labels, found.true_labels)
        yield from _worst_of_each(images, found.errors, _WORST_OF_A_TYPE)
        # A finding leads to its type at all scores.
        types, of_detections = errors.types.detection_type, errors.result.tables.detections.image
        yield from _worst_of_each(
            self.positions[-1][of_detections[types != NO_ERROR]], types[types != NO_ERROR], _WORST_OF_A_TYPE
        )
        yield from self.positions[-1][doubted].tolist()
        yield from images[:_FIRST_IMAGES].tolist()
        yield from _worst_of_each(images, labels, _WORST_OF_A_CLASS)


def leads_by_iou(a: Result, b: Result) -> Floats:
    """Return B's lead over A in AP at each IoU threshold."""
    leads: Floats = np.nan_to_num(ap_at_each_iou(b) - ap_at_each_iou(a))
    return leads


def telling_iou(leads: Floats) -> int:
    """Return the first threshold, unless it hides most of the difference; then the one that shows most."""
    hidden = abs(leads.mean()) >= 0.01 and leads[0] / leads.mean() < 0.5
    return int((leads * np.sign(leads.mean())).argmax()) if hidden else 0


def _lowest_score(scores: Floats, threshold: float, spare: int) -> float | None:
    """Go below the threshold for at most `spare` detections. Equal scores stay together."""
    lower = scores[scores < threshold]
    if len(lower) <= spare:
        return None
    highest_dropped = np.partition(lower, -spare - 1)[-spare - 1]
    return float(lower[lower > highest_dropped].min(initial=threshold))


def _worst_of_each(image: Indices, group: Rows, each: int) -> list[int]:
    """Return each group's worst image, then each one's second worst, and so on. Large groups come first."""
    span = int(image.max(initial=0)) + 1
    cells, counts = np.unique(group.astype(np.int64) * span + image, return_counts=True)
    groups, images = np.divmod(cells, span)
    order = np.lexsort((-counts, groups, -np.bincount(group)[groups]))
    by_group = np.split(images[order], np.flatnonzero(np.diff(groups[order])) + 1)
    return _in_turns([of_group[:each].tolist() for of_group in by_group])


def _in_turns(lists: Sequence[Sequence[int]]) -> list[int]:
    return [index for turn in zip_longest(*lists) for index in turn if index is not None]
