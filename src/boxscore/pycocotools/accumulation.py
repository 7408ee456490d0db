"""One call of `accumulate`: rankings, from which precision and recall are sampled when they are read."""

from collections.abc import Sequence
from dataclasses import replace
from datetime import datetime
from functools import cached_property
from itertools import chain
from typing import Any, Self

import numpy as np

from boxscore._util.arrays import Floats, Indices, Ragged
from boxscore._util.errors import InputError
from boxscore.engine.accumulation import Ranking
from boxscore.engine.integration import Integrals
from boxscore.engine.matching import Matches
from boxscore.engine.outcomes import pack
from boxscore.engine.scoring import match_and_rank
from boxscore.pycocotools import differences
from boxscore.pycocotools.annotations import positions_by_key
from boxscore.pycocotools.evaluation import Evaluation
from boxscore.pycocotools.image_results import Entry
from boxscore.pycocotools.lazy_entries import LazyColumns
from boxscore.pycocotools.params import Axes, Params, protocol_of

UNDEFINED = -1.0


class Accumulation:
    def __init__(
        self, params: Params, areas: Sequence[tuple[Ranking, int]], caps: Sequence[int | None]
    ) -> None:
        """`areas` gives each range's ranking and its place there. A cap that was not evaluated is None."""
        self._params, self._areas, self._caps = params, areas, caps
        self._date = f"{datetime.now():%Y-%m-%d %H:%M:%S}"
        self._sampled: dict[tuple[Ranking, int], Integrals] = {}
        self._capped: dict[Ranking, Floats] = {}

    @classmethod
    def of_evaluation(cls, evaluation: Evaluation, params: Params) -> Self:
        # The matches are those of `evaluate`, but `recThrs` may have changed since.
        return cls.of_ranking(replace(match_and_rank(evaluation.setup), protocol=protocol_of(params)), params)

    @classmethod
    def of_ranking(cls, ranking: Ranking, params: Params) -> Self:
        protocol = ranking.protocol
        return cls(params, [(ranking, area) for area in range(len(protocol.area_ranges))], protocol.max_dets)

    @classmethod
    def of_entries(cls, entries: Sequence[Entry | None], evaluated: Axes, params: Params) -> Self:
        """Rank `evalImgs`, which run over the `evaluated` axes, as far as `params` asks for them."""
        wanted, protocol = Axes.of(params), protocol_of(params)
        shape = len(evaluated.categories), len(evaluated.areas), len(evaluated.images)
        if len(entries) != np.prod(shape):
            raise InputError(
                f"`evalImgs` has {len(entries):,} entries, but `_paramsEval` has {shape[0]} categories, "
                f"{shape[1]} area ranges and {shape[2]} images. Assign the two together."
            )
        grid = np.fromiter(entries, object, len(entries)).reshape(shape)
        labels, areas, images, caps = _positions(wanted, evaluated)
        columns = [image for image in images if image is not None]
        lazy = LazyColumns.among(entries, len(protocol.iou_thresholds))
        rankings, uncapped = [], replace(protocol, max_dets=())
        for area in areas:
            cells = (() if None in (label, area) else grid[label, area, columns] for label in labels)
            by_category = [[entry for entry in row if entry is not None] for row in cells]
            kept = list(chain.from_iterable(by_category))
            label = np.arange(len(labels), dtype=np.int32).repeat(list(map(len, by_category)))
            read = lazy.columns(kept) if lazy else _columns(kept, len(protocol.iou_thresholds))
            rankings.append((Ranking.of(_matches(label, *read), uncapped, len(labels)), 0))
        known = [None if at is None else cap for at, cap in zip(caps, protocol.max_dets, strict=True)]
        return cls(params, rankings, known)

    def precision(self, area: int, cap: int, field: str = "precision") -> Floats:
        """Return (thresholds, recalls, categories) for positions in `areaRng` and `maxDets`."""
        (ranking, place), limit = self._areas[area], self._caps[cap]
        if limit is None:
            protocol = ranking.protocol
            return np.full(
                (len(protocol.iou_thresholds), len(protocol.recall_grid), len(ranking.by_class)), UNDEFINED
            )
        samples: Floats = getattr(self._integrals(ranking, limit), field)[place]
        samples[ranking.objects[place] == 0] = UNDEFINED
        return samples.transpose(1, 2, 0)

    def recall(self, area: int, cap: int) -> Floats:
        """Return (thresholds, categories)."""
        (ranking, place), limit = self._areas[area], self._caps[cap]
        objects = ranking.objects[place]
        recall = np.full((len(ranking.protocol.iou_thresholds), len(objects)), UNDEFINED)
        if limit is None:
            return recall
        lower_caps = sorted(set(ranking.protocol.max_dets))[:-1]
        if place == 0 and limit in lower_caps:
            if ranking not in self._capped:
                self._capped[ranking] = ranking.capped_hits()
            hits = self._capped[ranking][lower_caps.index(limit)]
        else:
            hits = self._integrals(ranking, limit).hits[place]
        np.divide(hits.T, objects, out=recall, where=objects > 0)
        return recall

    def _integrals(self, ranking: Ranking, cap: int) -> Integrals:
        if (ranking, cap) not in self._sampled:
            is_applied = cap == max(ranking.protocol.max_dets, default=None)
            self._sampled[ranking, cap] = ranking.sampled(None if is_applied else cap)
        return self._sampled[ranking, cap]

    @cached_property
    def arrays(self) -> dict[str, Any]:
        """pycocotools' `eval`."""
        protocol, classes = self._areas[0][0].protocol, len(self._areas[0][0].by_class)
        counts = [
            len(protocol.iou_thresholds),
            len(protocol.recall_grid),
            classes,
            len(self._areas),
            len(self._caps),
        ]
        precision, scores, recall = np.empty(counts), np.empty(counts), np.empty([counts[0], *counts[2:]])
        for area, cap in np.ndindex(*counts[3:]):
            precision[..., area, cap] = self.precision(area, cap)
            scores[..., area, cap] = self.precision(area, cap, "score")
            recall[..., area, cap] = self.recall(area, cap)
        self._sampled.clear()
        described = {"params": self._params, "counts": counts, "date": self._date}
        return described | {"precision": precision, "recall": recall, "scores": scores}


def _positions(wanted: Axes, evaluated: Axes) -> list[Sequence[int | None]]:
    """Return where each wanted category, area range, image and cap stands among those evaluated."""
    found: list[Sequence[int | None]] = []
    for name in "categories", "areas", "images", "caps":
        keys, known = getattr(wanted, name), getattr(evaluated, name)
        position = positions_by_key(known)
        found.append(range(len(keys)) if keys == known else [position.get(key) for key in keys])
        present = [(at, source) for at, source in enumerate(found[-1]) if source is not None]
        # pycocotools closes up the gaps, and reads all but the caps at the position where they are wanted.
        if any(
            at != count or (name != "caps" and at != source) for count, (at, source) in enumerate(present)
        ):
            differences.warn(differences.OTHER_AXES)
    return found


def _columns(entries: Sequence[Entry], thresholds: int) -> list[Ragged]:
    """Return what `CellMatches.columns` would, from the entries as they now stand."""
    scores, flags = [entry["dtScores"] for entry in entries], [entry["gtIgnore"] for entry in entries]
    found, true = (np.fromiter(map(len, lists), np.int64, len(lists)) for lists in (scores, flags))
    score = np.fromiter(chain.from_iterable(scores), np.float64)
    if np.isnan(score).any():
        raise InputError("`evalImgs` holds a score that is NaN. Correct or remove that detection.")

    def joined(field: str) -> Any:
        empty = np.empty((thresholds, 0), np.bool_)
        try:
            marks = np.concatenate([empty, *[entry[field] for entry in entries]], axis=1) != 0
            return marks.reshape(1, thresholds, len(score))
        except ValueError:
            raise InputError(
                f"Each `{field}` in `evalImgs` must have a row for each of the {thresholds} `iouThrs` and a "
                "column for each of its `dtScores`. Evaluate again after changing the thresholds."
            ) from None

    return [
        Ragged.from_lengths(score, found),
        Ragged.from_lengths(np.concatenate([[], *filter(len, flags)]) == 0, true),
        *(Ragged.from_lengths(word, found) for word in pack(joined("dtMatches"), joined("dtIgnore"))[0]),
    ]


def _matches(label: Indices, scores: Ragged, counts: Ragged, *words: Ragged) -> Matches:
    """Take one area range's entries, which come by category and then image, and each one's `label`."""
    detections, found = len(scores.values), scores.lengths
    return Matches(
        image=np.zeros(detections, np.int32),
        label=label.repeat(found),
        score=scores.values,
        rank=(np.arange(detections) - scores.offsets[:-1].repeat(found)).astype(np.int32),
        status=np.zeros(detections, np.uint8),
        outcomes=np.array([[word.values for word in words]]),
        object_image=np.zeros(len(counts.values), np.int32),
        object_label=label.repeat(counts.lengths),
        object_counts=counts.values[None],
    )
