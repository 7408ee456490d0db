"""`Numbering`: the rows that a page holds, under one numbering for all of its models."""

import json
from collections.abc import Sequence
from dataclasses import dataclass
from functools import cached_property
from typing import Any, Self

import numpy as np
from numpy.typing import NDArray

from boxscore import geometry
from boxscore._util.arrays import Bools, Indices, Rows
from boxscore._util.ordering import Groups, grouped
from boxscore.analysis.errors.analysis import Errors
from boxscore.analysis.gallery import Gallery
from boxscore.engine.result import Result
from boxscore.tables.catalogues import Images
from boxscore.tables.objects import Detections, Truth

# An outline with so many letters of JSON takes about as much room as a box with its verdicts.
_LETTERS_OF_A_BOX = 40
_SAMPLE = 200


@dataclass(frozen=True, eq=False)
class Model:
    """Where one model's rows stand in the page. -1 is for a row that the page leaves out."""

    errors: Errors
    images: Indices
    labels: Indices
    objects: Indices
    rows: Rows
    """The page's detections, as rows of the result. They stand by falling score."""
    lowest_score: float | None
    """None if no score was too low to be kept."""
    image_count: int

    @property
    def result(self) -> Result:
        return self.errors.result

    @property
    def table(self) -> Detections:
        return self.result.tables.detections

    @cached_property
    def detections(self) -> Indices:
        return _places(self.rows, len(self.table))

    @cached_property
    def image(self) -> Indices:
        """The image of each of the page's detections."""
        return self.images[self.table.image[self.rows]]

    @cached_property
    def by_image(self) -> Groups:
        return grouped(self.image, self.image_count)


@dataclass(frozen=True, eq=False)
class Numbering:
    gallery: Gallery
    held: Bools
    """Which of the gallery's images the page holds."""
    images: Images
    classes: Sequence[str]
    objects: Groups
    """The page's objects, as rows of the first model's truth. They stand image by image."""
    models: Sequence[Model]

    @classmethod
    def of(cls, gallery: Gallery, most_boxes: int) -> Self:
        first = gallery.models[0].result
        held, lowest_scores = gallery.within(int(most_boxes / _weight(first)))
        images = _places(np.flatnonzero(held), len(held))
        truth, count = first.tables.truth, int(held.sum())
        objects = grouped(images[truth.image], count, np.flatnonzero(held[truth.image]).astype(np.int32))
        as_read = _places(truth.rows_as_read()[objects.rows], truth.rows_read)
        classes = {name: label for label, name in enumerate(first.class_list.all_names())}

        def model(errors: Errors, positions: Indices, lowest: float | None) -> Model:
            tables = errors.result.tables
            own = images[positions]
            rows = _by_falling_score(tables.detections, own >= 0, lowest)
            labels = _labels(tables.truth, truth, classes)
            return Model(errors, own, labels, as_read[tables.truth.rows_as_read()], rows, lowest, count)

        models = list(map(model, gallery.models, gallery.positions, lowest_scores))
        catalogue = gallery.images if held.all() else gallery.images.take(np.flatnonzero(held).tolist())
        return cls(gallery, held, catalogue, list(classes), objects, models)

    @property
    def truth(self) -> Truth:
        return self.models[0].result.tables.truth

    def telling_images(self, limit: int) -> list[int]:
        places = _places(np.flatnonzero(self.held), len(self.held))
        return [place for place in places[self.gallery.telling_images(limit)].tolist() if place >= 0]


def has_outlines(result: Result) -> bool:
    """Tell whether the shapes are more than their boxes."""
    return result.protocol.shape.column != "boxes"


def scattered(values: NDArray[Any], places: Indices, count: int, gap: float) -> NDArray[Any]:
    """Put each value at its place in the page, unless that is -1."""
    column = np.full((count, *values.shape[1:]), gap, values.dtype)
    column[places[places >= 0]] = values[places >= 0]
    return column


def _weight(result: Result) -> float:
    """Return how many boxes take the room of one of the result's shapes."""
    if not has_outlines(result):
        return 1
    shapes, tables = geometry.of(result.protocol), (result.tables.truth, result.tables.detections)
    samples = [each.take(np.arange(0, len(each), len(each) // _SAMPLE + 1)) for each in tables]
    drawn = shapes.drawings(list(map(shapes.as_scored, samples)), np.ones(2))
    letters = sum(
        len(json.dumps(sample, separators=(",", ":"))) * len(table) / max(len(sample), 1)
        for sample, table in zip(drawn, tables, strict=True)
    )
    return 1 + letters / max(sum(map(len, tables)), 1) / _LETTERS_OF_A_BOX


def _by_falling_score(detections: Detections, images: Bools, lowest: float | None) -> Rows:
    """Equal scores stand as the engine ranks them: by image, then by position."""
    rows = grouped(detections.image, len(images)).rows
    is_kept = images[detections.image] & (detections.score >= (-np.inf if lowest is None else lowest))
    rows = rows[is_kept[rows]]
    return rows[np.argsort(-detections.score[rows], kind="stable")]


def _labels(own: Truth, first: Truth, classes: dict[str, int]) -> Indices:
    """Number a model's classes, adding to `classes`. Where the truth has only ids, names can differ."""
    of_rows = np.zeros(first.rows_read, np.int32)
    of_rows[first.rows_as_read()] = first.label
    labels = np.full(len(own.classes), -1, np.int32)
    labels[own.label] = of_rows[own.rows_as_read()]
    for label in np.flatnonzero(labels < 0).tolist():
        labels[label] = classes.setdefault(own.classes.name(label), len(classes))
    return labels


def _places(rows: Rows, count: int) -> Indices:
    """Return where each of `count` rows stands among `rows`, else -1."""
    places = np.full(count, -1, np.int32)
    places[rows] = np.arange(len(rows))
    return places
