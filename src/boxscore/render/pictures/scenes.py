"""`Scene`: one image with its picture and shapes, from which crops and whole pictures are made."""

from collections.abc import Sequence
from dataclasses import dataclass
from functools import cached_property
from itertools import chain
from pathlib import Path

import numpy as np
from PIL import Image

from boxscore import geometry
from boxscore._util.arrays import Floats, Rows
from boxscore._util.ordering import grouped
from boxscore._util.wording import format_list
from boxscore.analysis.errors.types import ErrorType
from boxscore.analysis.mistakes import Mistakes
from boxscore.geometry.base import Drawing
from boxscore.render.mistakes import MISTAKE_NAMES, overlap_text
from boxscore.render.pictures.canvas import Canvas, Line, Pen
from boxscore.render.pictures.photos import Size, open_as_labelled
from boxscore.render.wording import score_text
from boxscore.tables.objects import Table
from boxscore.tables.scaling import is_normalised

# The labelled line is the wider, so that both show where they coincide.
LABELLED, DETECTED, OTHERS = Pen("#ffd23f", 6), Pen("#ff5c9c", 3), Pen("#e8ecf2", 1)

CROP_SIDE = 448
# A crop spans this many times its shapes, and so many pixels of the picture at least.
_CONTEXT, _FEWEST_PIXELS = 1.6, 48
# A whole picture is scaled until its longer side lies in this range.
_PICTURE_SIDES = 900, 2048
# Lines lie outside their shapes, and so need this much room beyond the picture's edge.
_MARGIN = 12


class Scenes:
    """What all images of a list of mistakes share."""

    def __init__(self, mistakes: Mistakes) -> None:
        tables = mistakes.result.tables
        self.mistakes, self._shapes = mistakes, geometry.of(mistakes.result.protocol)
        self._truth, self._detections = map(self._shapes.as_scored, (tables.truth, tables.detections))
        self._objects = grouped(tables.truth.image, len(tables.images))
        self._sizes = tables.images.known_sizes()

    def of(self, image: int, places: Sequence[int], path: Path) -> "Scene":
        """Return an image with the mistakes at these places of the list."""
        objects = self._objects.of(image)
        found = sorted(set(self.mistakes.detections[places].tolist()) - {-1})
        tables = self._truth.take(objects), self._detections.take(found)
        stated = self._stated_size(image, tables)
        photo = open_as_labelled(path, stated)
        frame = stated or photo.size
        labelled, detected = self._shapes.drawings(
            tables, np.array(frame if is_normalised(self._truth) else (1, 1), np.float64)
        )
        return Scene(
            self.mistakes,
            image,
            photo,
            frame,
            dict(zip(objects.tolist(), labelled, strict=True)),
            dict(zip(found, detected, strict=True)),
        )

    def _stated_size(self, image: int, tables: Sequence[Table]) -> Size | None:
        """Where the truth states no size, a run-length mask still has that of its image."""
        of_masks = (size[::-1] for table in tables if table.masks is not None for size in table.masks.sizes)
        sizes = chain([self._sizes[image]], of_masks)
        known = ((float(width), float(height)) for width, height in sizes if width > 0 and height > 0)
        return next(known, None)


@dataclass(frozen=True, eq=False)
class Scene:
    mistakes: Mistakes
    image: int
    photo: Image.Image
    frame: Size
    """The size that the shapes' coordinates refer to."""
    objects: dict[int, Drawing]
    """All of the image's objects, by row."""
    detections: dict[int, Drawing]
    """Those of the mistakes, by row."""

    def crop(self, places: Sequence[int]) -> Image.Image:
        """Return one mistake enlarged. Its labels stand below the picture, where they hide nothing."""
        (place,) = places
        row, found = int(self.mistakes.objects[place]), int(self.mistakes.detections[place])
        shapes = self.objects.get(row), self.detections.get(found)
        window = self._window_around(np.array([shape["box"] for shape in shapes if shape]))
        canvas = self._traced(places, window, CROP_SIDE / (window[2] - window[0]))
        detected = self._detected(found) + self._if_too_low(place) if found >= 0 else "nothing"
        lines: list[Line] = [
            (LABELLED if row >= 0 else None, f"Labelled: {self._labelled(row) if row >= 0 else 'nothing'}"),
            (DETECTED if found >= 0 else None, f"Detected: {detected}"),
            *self._closing(place, self._overlap(found) if min(row, found) >= 0 else ""),
        ]
        return canvas.captioned(lines, CROP_SIDE)

    def whole(self, places: Sequence[int]) -> Image.Image:
        """Return the whole picture with some mistakes, each with its labels beside it."""
        scale = np.clip(max(self.photo.size), *_PICTURE_SIDES) / max(self.frame)
        margin = _MARGIN / scale * np.array([-1, -1, 1, 1])
        canvas = self._traced(places, np.array([0, 0, *self.frame]) + margin, scale)
        objects, detections = self._rows(places)
        canvas.keep_clear(
            [*map(self.objects.__getitem__, objects), *map(self.detections.__getitem__, detections)]
        )
        for row in objects:
            canvas.tag(self.objects[row], LABELLED, self._labelled(row), below=False)
        for row in detections:
            canvas.tag(self.detections[row], DETECTED, self._detected(row), below=True)
        # The caption names the classes too, since not every tag may find room.
        lines: list[Line] = []
        if objects:
            lines.append((LABELLED, f"Labelled: {format_list(dict.fromkeys(map(self._labelled, objects)))}"))
        if detections:
            name = self.mistakes.result.class_list.name(self.mistakes.labels[places[0]])
            lines.append((DETECTED, f"Detected: {name}{self._if_too_low(places[0])}"))
        if len(objects) < len(self.objects):
            lines.append((OTHERS, "Other labels"))
        return canvas.captioned([*lines, *self._closing(places[0])], CROP_SIDE)

    def _rows(self, places: Sequence[int]) -> tuple[list[int], list[int]]:
        """Return the objects and the detections of some mistakes."""
        objects, detections = (
            [row for row in dict.fromkeys(rows[places].tolist()) if row >= 0]
            for rows in (self.mistakes.objects, self.mistakes.detections)
        )
        return objects, detections

    def _traced(self, places: Sequence[int], window: Floats, scale: float) -> Canvas:
        canvas = Canvas(self.photo, self.frame, window, scale)
        objects, detections = self._rows(places)
        rows, boxes = self._object_boxes
        is_in_sight = ((boxes[:, :2] <= window[2:]) & (boxes[:, 2:] >= window[:2])).all(axis=1)
        canvas.trace(
            [(self.objects[row], OTHERS) for row in np.setdiff1d(rows[is_in_sight], objects).tolist()]
        )
        labelled = [(self.objects[row], LABELLED) for row in objects]
        canvas.trace(labelled + [(self.detections[row], DETECTED) for row in detections])
        return canvas

    @cached_property
    def _object_boxes(self) -> tuple[Rows, Floats]:
        boxes = [shape["box"] for shape in self.objects.values()]
        return np.array(list(self.objects), np.int64), np.reshape(boxes, (-1, 4))

    def _window_around(self, boxes: Floats) -> Floats:
        """Return a square around some boxes, with as much of the picture in it as may be."""
        frame = np.array(self.frame)
        # What reaches far out of the picture is cut off.
        corners = boxes.reshape(-1, 2).clip(-frame, 2 * frame)
        low, high = corners.min(axis=0), corners.max(axis=0)
        extent = (high - low).max()
        wanted = max(_CONTEXT * extent, _FEWEST_PIXELS * frame[0] / self.photo.width)
        margin = _MARGIN / CROP_SIDE * min(wanted, frame.max())
        start, end = np.minimum(low - margin, 0), np.maximum(high + margin, frame)
        side = min(wanted, (end - start).max())
        near = np.where(
            side < end - start, np.clip((low + high - side) / 2, start, end - side), (start + end - side) / 2
        )
        return np.append(near, near + side)

    def _labelled(self, row: int) -> str:
        truth = self.mistakes.result.tables.truth
        return truth.classes.name(truth.label[row])

    def _detected(self, row: int) -> str:
        detections = self.mistakes.result.tables.detections
        return f"{detections.classes.name(detections.label[row])} {score_text(detections.score[row])}"

    def _if_too_low(self, place: int) -> str:
        return ", below the threshold" if self.mistakes.errors[place] == ErrorType.Miss else ""

    def _overlap(self, row: int) -> str:
        overlap = self.mistakes.outcomes.detections.overlap[row]
        return f", {self.mistakes.result.protocol.shape.similarity} {overlap_text(overlap)}"

    def _closing(self, place: int, detail: str = "") -> list[Line]:
        words = MISTAKE_NAMES[ErrorType(self.mistakes.errors[place]).name]
        return [(None, words + detail), (None, self.mistakes.result.tables.images.name(self.image))]
