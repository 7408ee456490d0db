"""`Parts`: the columns that the page asks for by name. `page/scripts/types.d.ts` describes each."""

from collections.abc import Callable, Iterator, Mapping, Sequence
from dataclasses import replace
from functools import cached_property, partial
from threading import Lock
from typing import Any

import numpy as np
from numpy.typing import NDArray

from boxscore import geometry
from boxscore._util.arrays import Floats, Indices
from boxscore._util.wording import printable
from boxscore.analysis.errors.label_mistakes import KINDS as SUSPECT_KINDS
from boxscore.analysis.errors.types import ErrorType, ErrorTypes
from boxscore.analysis.outcomes.columns import BACKGROUND_IOU, Outcomes
from boxscore.analysis.outcomes.rows import source_rows
from boxscore.analysis.slices.slices import Slice
from boxscore.analysis.thresholds import Choice
from boxscore.engine.result import defined
from boxscore.engine.verdicts import Verdict
from boxscore.render.report.divisions import divisions
from boxscore.render.report.numbering import Model, Numbering, has_outlines, scattered
from boxscore.render.report.packing import packed
from boxscore.render.report.pictures import Pictures
from boxscore.render.terminal import percent
from boxscore.tables.objects import Detections, Truth
from boxscore.tables.scaling import is_normalised

Fields = dict[str, Any]

# What a detection can be besides an `ErrorType`. An unlabelled one lies on an object, but is of a class that
# the truth does not label: it is a mistake only at the scores at which nothing finds that object.
HIT, IGNORED, UNLABELLED = range(len(ErrorType), len(ErrorType) + 3)
BLOCK = 32
"""Masks, poses and oriented boxes travel in blocks of so many images, so that only those in view are read."""
UNIT_SIDE = 1000
"""The canvas for normalised shapes in an image of unknown size."""
_FARTHEST = 2**30 - 1


class Parts(Mapping[str, bytes]):
    """Each part is packed when it is first asked for."""

    def __init__(
        self, rows: Numbering, pictures: Pictures, ious: Sequence[int], slices: Sequence[Slice]
    ) -> None:
        self._rows, self._pictures = rows, pictures
        self._packed: dict[str, bytes] = {}
        self._first = [_FirstThreshold(model, rows) for model in rows.models]
        self._makers: dict[str, Callable[[], Fields]] = {
            "truth": self._truth,
            "traits": partial(divisions, rows, self._first[-1].outcomes, slices),
        }
        for number, model in enumerate(rows.models):
            self._makers[f"detections/{number}"] = partial(self._detections, number)
            for place, iou in enumerate(ious):
                self._makers[f"verdicts/{number}/{place}"] = partial(self._verdicts, number, iou)
            self._makers[f"suspects/{number}"] = partial(_suspects, model)
        self._makers["sources"] = self._sources
        if has_outlines(rows.models[0].result):
            for block, first in enumerate(range(0, len(rows.images), BLOCK)):
                self._makers[f"outlines/{block}"] = partial(self._outlines, first)
        self._locks = {name: Lock() for name in self._makers}

    def __getitem__(self, name: str) -> bytes:
        with self._locks[name]:
            if name not in self._packed:
                self._packed[name] = packed(self._makers[name]())
        return self._packed[name]

    def __contains__(self, name: object) -> bool:
        return name in self._makers

    def __iter__(self) -> Iterator[str]:
        return iter(self._makers)

    def __len__(self) -> int:
        return len(self._makers)

    def _truth(self) -> Fields:
        rows, outcomes = self._rows.objects.rows, self._first[0].outcomes
        return {
            "names": list(map(printable, self._rows.images.all_names())),
            "sizes": self._sizes,
            "step": self._step,
            "image": self._object_images,
            "label": self._rows.truth.label[rows],
            "wanted": outcomes.evidence.wanted[rows],
            **self._boxes(outcomes.objects.corners[rows], self._object_images),
        }

    def _detections(self, number: int) -> Fields:
        model, side = self._rows.models[number], self._first[number].outcomes.detections
        choices = model.errors.best_f1.classes.values()
        return {
            "score": model.table.score[model.rows],
            "image": model.image,
            "label": model.labels[model.table.label[model.rows]],
            **self._boxes(side.outlines.upright(side.table, model.rows), model.image),
            "advice": dict(zip(model.labels.tolist(), map(advice, choices), strict=True)),
        }

    def _verdicts(self, number: int, iou: int) -> Fields:
        model, first = self._rows.models[number], self._first[number]
        errors, outcomes, columns = model.errors, first.outcomes, first.columns
        if iou:
            errors = replace(errors, iou_index=iou, given_score=errors.score)
            outcomes = Outcomes.of(model.result, iou)
            # Few rows differ from the first threshold, so the rest become zeros.
            own = _verdict_columns(outcomes, model, self._rows)
            columns = {name: column ^ columns[name] for name, column in own.items()}
        takers, taken = outcomes.evidence.mix_ups(model.table.score >= errors.score)
        is_held = model.detections[takers] >= 0
        by_class = np.vstack([errors.costs.by_class, model.result.totals.ap[0, :, iou]]).T
        scores = scattered(by_class, model.labels, len(self._rows.classes), np.nan)
        return columns | {
            "takers": model.detections[takers[is_held]],
            "taken": model.objects[taken[is_held]],
            "busiest": model.labels[errors.confusion.busiest(20)].tolist(),
            "costs": list(map(defined, errors.costs.by_type.values())),
            "classCosts": scores[:, :-1].round(4),
            "classAps": scores[:, -1],
        }

    def _sources(self) -> Fields:
        """Each row's number in its source, image by image, as steps. In most files nearly all are 1."""
        numbers = {"objects": source_rows(self._rows.truth, self._rows.objects.rows)}
        for number, model in enumerate(self._rows.models):
            numbers[f"detections{number}"] = source_rows(model.table, model.rows[model.by_image.rows])
        return {name: np.diff(column, prepend=0) for name, column in numbers.items()}

    def _outlines(self, first: int) -> Fields:
        rows, last = self._rows, min(first + BLOCK, len(self._rows.images))
        shapes = geometry.of(rows.models[0].result.protocol)
        scale = np.full(2, UNIT_SIDE if is_normalised(rows.truth) else 1.0)
        objects = np.arange(rows.objects.starts[first], rows.objects.starts[last])
        of_objects: Fields = {}
        of_models: list[Fields] = []
        for model, at_first in zip(rows.models, self._first, strict=True):
            found = model.by_image.rows[model.by_image.starts[first] : model.by_image.starts[last]]
            truth, detections = at_first.as_scored
            tables = truth.take(at_first.object_rows[objects]), detections.take(model.rows[found])
            drawn = zip((objects, found), shapes.drawings(tables, scale), strict=True)
            of_objects, own = (dict(zip(numbers.tolist(), each, strict=True)) for numbers, each in drawn)
            of_models.append(own)
        return {"objects": of_objects, "detections": of_models}

    @cached_property
    def _object_images(self) -> Indices:
        return self._rows.models[0].images[self._rows.truth.image[self._rows.objects.rows]]

    @cached_property
    def _sizes(self) -> Floats:
        """Each image's width and height: as stated, or else its picture's, or else around its shapes."""
        sizes = self._pictures.sizes
        if is_normalised(self._rows.truth):
            return np.nan_to_num(sizes, nan=UNIT_SIDE)
        if not np.isnan(sizes).any():
            return sizes
        reach, first = np.ones_like(sizes), self._first[0].outcomes
        placed = [(self._object_images, first.objects.corners[self._rows.objects.rows])]
        for model, own in zip(self._rows.models, self._first, strict=True):
            placed.append((model.image, own.outcomes.detections.corners[model.rows]))
        for image, corners in placed:
            np.fmax.at(reach, image, corners[:, 2:].clip(max=_FARTHEST))
        return np.where(np.isnan(sizes), (1.04 * reach).round(2), sizes)

    @cached_property
    def _step(self) -> float:
        """Coordinates are whole multiples of this: a tenth of a pixel, or less where images are tiny."""
        side = np.median(self._sizes.max(axis=1)) if len(self._sizes) else UNIT_SIDE
        return float(10 ** min(np.floor(np.log10(side / 2000)), -1))

    def _boxes(self, corners: Floats, image: Indices) -> Fields:
        if is_normalised(self._rows.truth):
            corners = corners * np.tile(self._sizes[image], 2)
        reach = _FARTHEST * self._step
        steps = np.nan_to_num(corners.clip(-reach, reach) / self._step, copy=False).round().astype(np.int32)
        left, top, right, bottom = steps.T
        return {"left": left, "top": top, "width": right - left, "height": bottom - top}


class _FirstThreshold:
    """What several parts need of one model."""

    def __init__(self, model: Model, rows: Numbering) -> None:
        self._model = model
        self.outcomes = Outcomes.of(model.result)
        self.columns = _verdict_columns(self.outcomes, model, rows)
        self.object_rows = scattered(np.arange(len(model.objects)), model.objects, len(rows.objects.rows), 0)

    @cached_property
    def as_scored(self) -> tuple[Truth, Detections]:
        shapes, tables = geometry.of(self._model.result.protocol), self._model.result.tables
        return shapes.as_scored(tables.truth), shapes.as_scored(tables.detections)


def advice(choice: Choice) -> tuple[float | None, str]:
    """Return the suggested threshold, and what it gives."""
    if (counts := choice.counts) is None:
        return None, "There are no objects." if choice.status == "no-objects" else "No detection is right."
    doubt = " From few objects." if choice.status == "few-objects" else ""
    return (
        choice.threshold,
        f"Precision {percent(counts.precision)}%, recall {percent(counts.recall)}%.{doubt}",
    )


def _verdict_columns(outcomes: Outcomes, model: Model, rows: Numbering) -> dict[str, NDArray[Any]]:
    side, evidence = outcomes.detections, outcomes.evidence
    kind = np.where(side.verdict == Verdict.FP.value, side.error, np.int8(IGNORED))
    kind[side.verdict == Verdict.TP.value] = HIT
    partner, overlap = side.partner, side.overlap
    if evidence.unjudged.any():
        as_false = replace(evidence, wrong=evidence.unjudged, unjudged=np.zeros_like(evidence.unjudged))
        types = ErrorTypes.of(as_false, BACKGROUND_IOU)
        on_object = types.detection_type == ErrorType.Cls.value
        kind[on_object] = UNLABELLED
        partner = np.where(on_object, types.related, partner)
        overlap = np.where(on_object, types.overlap, overlap)
    kind, partner = kind[model.rows], np.append(model.objects, np.int32(-1))[partner[model.rows]]
    is_paired = (partner >= 0) & (kind != IGNORED)
    return {
        "kind": kind,
        "partner": np.where(is_paired, partner - rows.objects.starts[model.image] + 1, 0).astype(np.int32),
        # Rounded down, or an overlap just short of a threshold would seem to reach it.
        "overlap": np.where(is_paired, 100 * overlap[model.rows] + 1e-9, 0).astype(np.uint8),
    }


def _suspects(model: Model) -> Fields:
    suspects = model.errors.label_mistakes
    places = np.flatnonzero(model.detections[suspects.rows[: suspects.likely]] >= 0)
    return {
        "detections": model.detections[suspects.rows[places]],
        "objects": np.append(model.objects, np.int32(-1))[suspects.objects[places]],
        "kinds": [SUSPECT_KINDS[kind] for kind in suspects.kinds[places].tolist()],
    }
