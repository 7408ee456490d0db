"""AP, or the miss rate, on a resample of the images, without matching again."""

from dataclasses import dataclass
from typing import Self

import numpy as np

from boxscore._util.arrays import Floats, Indices, Offsets, cell_numbers, offsets_of
from boxscore._util.errors import InputError
from boxscore._util.ordering import Groups, grouped
from boxscore.analysis import _bootstrap
from boxscore.analysis.headline import is_mean_ap, is_miss_rate, mean_ap
from boxscore.engine.accumulation import Ranking
from boxscore.engine.integration import Weights, integrate
from boxscore.engine.metrics import weighted_mean
from boxscore.engine.outcomes import HIT_BITS, WORD_THRESHOLDS, Outcomes, words
from boxscore.engine.result import Result
from boxscore.protocols.rules import Protocol


@dataclass(frozen=True, eq=False)
class Resampler:
    """A result's ranking, cut down once to what can move its AP.

    Matching is local to an image, so drawing an image twice only doubles the weight of its rows.
    Most detections are plain false positives, and each run of those is one entry with their total weight.
    """

    protocol: Protocol
    labels: Offsets
    """The classes that have objects. Everything below numbers only these."""
    observed: Floats
    """The result's own mAP, then each class's AP."""
    by_class: Groups
    outcomes: Outcomes
    scores: Floats
    entry_images: Groups
    """For each entry of the ranking, the images of the detections that it stands for."""
    object_images: Groups
    """For each class, the images of its objects."""
    holding_images: Groups
    """For each class, each image that has any. In all three, an image stands as its group."""
    group_sizes: Offsets | None
    """How many images each group has, if the values are miss rates and not APs."""

    @classmethod
    def of(cls, result: Result, draws: Indices | None = None, *, miss_rate: bool = False) -> Self:
        """Prepare a result. `draws` gives for each image the group with which it is drawn."""
        ranking, matches = result.ranking, result.ranking.matches
        if draws is None:
            draws = np.arange(result.image_count, dtype=np.int32)
        labels = np.flatnonzero(ranking.objects[0])
        rows, class_starts = _rows_that_matter(ranking, labels)
        marked = matches.outcomes[0].any(axis=0)[rows]
        begins = np.append(marked, True) | np.append(True, marked)
        begins[class_starts] = True
        starts = np.flatnonzero(begins).astype(np.int64)
        firsts = rows[starts[:-1]]
        objects = grouped(matches.object_label, len(ranking.by_class)).where(matches.object_counts[0])
        holding = ranking.images_by_class()
        values = (result.totals.miss_rate if miss_rate else result.totals.ap)[0, labels].mean(axis=1)
        return cls(
            result.protocol,
            labels,
            np.append(result.map if miss_rate else mean_ap(result), values),
            Groups(np.arange(len(firsts), dtype=np.int32), np.searchsorted(starts, class_starts)),
            matches.outcomes[:1].take(firsts, axis=2),
            matches.score[firsts],
            Groups(draws[matches.image[rows]], starts),
            Groups(draws[matches.object_image[objects.rows]], np.unique(objects.starts)),
            Groups(draws[holding.rows], np.unique(holding.starts)),
            np.bincount(draws) if miss_rate else None,
        )

    @classmethod
    def of_headline(cls, result: Result, draws: Indices) -> Self:
        if not (is_mean_ap(result.protocol) or is_miss_rate(result.protocol)):
            raise InputError(
                "Intervals need a protocol whose first metric is the mean AP, or miss rate, of all classes."
            )
        return cls.of(result, draws, miss_rate=result.lower_is_better())

    def resampled(self, counts: Indices) -> Floats:
        """Return a row like `observed` for each resample, given how often (images, resamples) were drawn.

        As in any evaluation, a class without objects there has no AP and is left out of the mean.
        """
        sizes = self.group_sizes
        images = [None] * counts.shape[1] if sizes is None else (sizes @ counts[: len(sizes)]).tolist()
        aps = [
            integrate(
                self.by_class,
                self.outcomes,
                self.scores,
                objects.astype(np.int64)[None],
                self.protocol,
                weights=Weights(self.by_class.rows, weights),
                threaded=False,
                miss_rate_of=drawn,
            ).ap[0]
            for weights, objects, drawn in zip(
                _weigh(self.entry_images, counts), _weigh(self.object_images, counts), images, strict=True
            )
        ]
        ap = np.mean(aps, axis=2)
        by_images = self.protocol.class_weights == "images"
        return np.column_stack(
            [
                weighted_mean(ap, _weigh(self.holding_images, counts) if by_images else np.ones(1, np.int64)),
                ap,
            ]
        )

    def groups_with_objects(self) -> Offsets:
        """Count them for all classes together, then for each."""
        images, classes = self.object_images.rows, len(self.labels)
        labels = np.repeat(np.arange(classes), np.diff(self.object_images.starts))
        cells = np.unique(cell_numbers(images, labels, classes))
        return np.append(len(np.unique(images)), np.bincount(cells % classes))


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
    starts, ends = by_class.starts[labels], by_class.starts[labels + 1]
    # The closing ramp starts from the precision at the very last detection.
    if protocol.integration != "trapezoid-ramp":
        hits = np.flatnonzero((outcomes & HIT_BITS).any(axis=0)[by_class.rows])
        ends = np.maximum(starts, np.append(0, hits + 1)[np.searchsorted(hits, ends)])
    offsets = offsets_of(ends - starts)
    return by_class.rows[np.repeat(starts - offsets[:-1], ends - starts) + np.arange(offsets[-1])], offsets
