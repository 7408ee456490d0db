"""Several models on one truth, resampled with the same draws, so that what they all find hard cancels."""

from collections.abc import Sequence
from dataclasses import replace

import numpy as np

from boxscore._util.arrays import Indices
from boxscore._util.errors import InputError
from boxscore._util.messages import Remedy
from boxscore.analysis.groups import groups_of
from boxscore.analysis.resampler import Resampler
from boxscore.engine.result import Result


class SharedDraws:
    """What the first model's result tells of the truth. The result itself is not kept."""

    def __init__(self, first: Result, group_by: str | None) -> None:
        self.groups = groups_of(first, group_by)
        self._images = None if first.dataset is None else first.dataset.images
        self._classes = _classes_with_objects(first)

    def of_images(self, result: Result) -> Indices:
        """Return the group with which each of a result's images is drawn."""
        if self._images is None or result.dataset is None:
            return self.groups.of_image
        return self.groups.extended_to(self._images, result.dataset.images)

    def resampler(self, result: Result) -> Resampler:
        if _classes_with_objects(result) != self._classes:
            raise InputError(
                "The models give the truth's classes different names, so different ones are ignored.",
                Remedy("names", sentence="Name the truth's classes with {}."),
            )
        return Resampler.of_headline(result, self.of_images(result))


def _classes_with_objects(result: Result) -> list[object]:
    return list(result.class_list.take(np.flatnonzero(result.totals.objects[0]).tolist()).keys)


def require_one_truth(results: Sequence[Result]) -> None:
    """Refuse results that were not scored on the same objects by the same rules."""
    first, *others = results
    for other in others:
        if replace(other.protocol, unknown_images=first.protocol.unknown_images) != first.protocol:
            raise InputError("The results were scored by different rules. Score them by one protocol.")
        if not _have_one_truth(first, other):
            raise InputError(
                "The results were scored on different truths, or on the same images in another order."
            )


def _have_one_truth(a: Result, b: Result) -> bool:
    def objects(result: Result) -> list[object]:
        matches, has_objects = result.ranking.matches, result.totals.objects[0] > 0
        wanted = matches.object_counts[0]
        image, label = matches.object_image[wanted], np.cumsum(has_objects)[matches.object_label[wanted]]
        keys = result.dataset.images.keys if by_key and result.dataset else range(result.image_count)
        return [[keys[each] for each in image.tolist()], label.tolist(), _classes_with_objects(result)]

    by_key = a.dataset is not None and b.dataset is not None
    same_images = a.image_count == b.image_count or (by_key and a.protocol.unknown_images == "background")
    if not same_images or objects(a) != objects(b):
        return False
    own, other = (each.dataset.truth.boxes if each.dataset else None for each in (a, b))
    if own is None or other is None or own.normalised != other.normalised:
        return True
    return own.xyxy.shape == other.xyxy.shape and np.allclose(own.xyxy, other.xyxy)
