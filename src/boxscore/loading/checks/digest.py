"""`Digest`: what the checks keep of every image.

That is its objects, and as many of its best detections, each as the upright box around it. A digest is local
to an image, so those of a loop's batches or a cluster's shards join into that of the whole set.
"""

from collections.abc import Callable, Sequence
from dataclasses import fields, replace
from typing import Self

import numpy as np

from boxscore._util.arrays import Bools, Floats, Indices, Offsets, Rows
from boxscore._util.frozen import frozen
from boxscore.engine.matching import Matches
from boxscore.engine.outcomes import unpack
from boxscore.engine.setup import MatchSetup, Role, Status
from boxscore.loading.checks import _digest
from boxscore.loading.checks.duplicates import repeated_rows
from boxscore.tables.catalogues import UNKNOWN

# More detections of one image add time, and say nothing new about it.
_MOST_OF_AN_IMAGE = 32
_SCORES_KEPT = 4096
# A prime, since files often hold a round number of detections an image, best first.
_SCORE_STRIDE = 97


@frozen
class Columns:
    """Columns of one length, about things that lie in images."""

    image: Indices

    @classmethod
    def concatenate(cls, parts: Sequence[Self]) -> Self:
        return cls(*(np.concatenate([getattr(part, field.name) for part in parts]) for field in fields(cls)))

    def __len__(self) -> int:
        return len(self.image)

    def take(self, rows: Rows) -> Self:
        return type(self)(*(getattr(self, field.name).take(rows, axis=0) for field in fields(self)))

    def moved(self, new_image: Indices) -> Self:
        """Move to another numbering of the images, in which `UNKNOWN` drops one."""
        moved = replace(self, image=new_image[self.image])
        return moved.take(np.flatnonzero(moved.image != UNKNOWN)) if UNKNOWN in new_image else moved


@frozen
class Shapes(Columns):
    label: Indices
    boxes: Floats
    """Corners."""
    quads: Floats
    """(n, 8) where oriented boxes are scored, and else (n, 0)."""


@frozen
class BestDetections(Shapes):
    score: Floats
    matched: Bools
    """Whether its own shape found an object at the lowest IoU threshold."""
    set_aside: Bools
    """Whether it plays no part in the score, because nobody looked for its class in its image."""


@frozen
class Counts(Columns):
    """An entry for each image."""

    detections: Offsets
    capped: Offsets
    """Of as many of the best as there are objects, those that a cap drops."""


@frozen
class Duplicates(Columns):
    row: Offsets
    """In the source."""


@frozen
class Digest:
    objects: Shapes
    """Without crowds and regions."""
    best: BestDetections
    counts: Counts
    duplicates: Duplicates
    scores: Floats
    """A sample of all the scores, with the lowest and the highest."""

    @classmethod
    def begun(cls, setup: MatchSetup) -> Callable[[Matches], "Digest"]:
        """Do all the work that can run beside the matching. Return the function that adds the matches."""
        truth, detections, geometry = setup.dataset.truth, setup.dataset.detections, setup.geometry
        by_image, images = setup.by_image, len(setup.dataset.images)
        objects = np.flatnonzero((setup.objects.role != Role.ABSENT.value) & ~setup.objects.region)
        object_image = truth.image.take(objects)
        object_counts = np.bincount(object_image, minlength=images)

        quotas = np.minimum(object_counts, _MOST_OF_AN_IMAGE).astype(np.int32)
        room = np.empty(2 * quotas.sum(), np.int32)
        best = room[
            : _digest.best_rows(by_image.rows, by_image.starts, setup.status, Status.CAPPED, quotas, room)
        ]
        repeated = repeated_rows(detections, geometry.detections.bounds, by_image)
        digest = cls(
            Shapes(object_image, truth.label.take(objects), *geometry.truth.corners(objects)),
            BestDetections(
                detections.image.take(best),
                detections.label.take(best),
                *geometry.detections.corners(best),
                detections.score.take(best),
                np.zeros(len(best), np.bool_),
                setup.status.take(best) > Status.CAPPED.value,
            ),
            Counts(
                np.arange(images, dtype=np.int32), np.diff(by_image.starts), _capped(setup, object_counts)
            ),
            Duplicates(detections.image[repeated], detections.rows_as_read(repeated).astype(np.int64)),
            _some_scores(detections.score),
        )

        def finished(matches: Matches) -> Digest:
            lowest = int(np.argmin(setup.protocol.iou_thresholds))
            matched = unpack(matches.outcomes, 0, lowest, best)[0]
            return replace(digest, best=replace(digest.best, matched=matched))

        return finished

    @classmethod
    def concatenate(cls, parts: Sequence["Digest"]) -> "Digest":
        """Join digests that number their images and classes alike."""
        if len(parts) == 1:
            return parts[0]
        return cls(
            Shapes.concatenate([part.objects for part in parts]),
            BestDetections.concatenate([part.best for part in parts]),
            Counts.concatenate([part.counts for part in parts]),
            Duplicates.concatenate([part.duplicates for part in parts]),
            np.concatenate([part.scores for part in parts]),
        )

    def renumbered(self, new_image: Indices, new_label: Indices) -> "Digest":
        """Move to another numbering, given each image's and each class's new position."""
        objects, best = self.objects.moved(new_image), self.best.moved(new_image)
        return Digest(
            replace(objects, label=new_label[objects.label]),
            replace(best, label=new_label[best.label]),
            self.counts.moved(new_image),
            self.duplicates.moved(new_image),
            self.scores,
        )


def _capped(setup: MatchSetup, objects: Offsets) -> Offsets:
    protocol, by_image = setup.protocol, setup.by_image
    cap = min(max(protocol.max_dets, default=np.inf), protocol.max_dets_per_image or np.inf)
    capped = np.zeros(len(objects), np.int64)
    for image in np.flatnonzero(objects > cap).tolist():
        statuses = setup.status.take(by_image.of(image)[: objects[image]])
        capped[image] = np.count_nonzero(statuses == Status.CAPPED.value)
    return capped


def _some_scores(scores: Floats) -> Floats:
    if len(scores) <= 4 * _SCORES_KEPT:
        return scores.copy()
    return np.concatenate([scores[::_SCORE_STRIDE], [scores.min(), scores.max()]])
