"""The gallery's images, with their shapes and verdicts, as data for the page."""

import json
from collections.abc import Iterator, Sequence
from contextlib import closing
from dataclasses import dataclass
from pathlib import Path
from typing import Any, Self

import numpy as np

from boxscore import geometry
from boxscore._util.arrays import Floats
from boxscore._util.files import real_path
from boxscore._util.floats import shortened
from boxscore._util.ordering import Groups, grouped, ranked
from boxscore._util.wording import counted, format_list, printable
from boxscore.analysis.gallery import NEVER, Marks, telling_images
from boxscore.engine.result import defined
from boxscore.formats.helpers.pictures import picture_paths
from boxscore.geometry.base import ShapeModule
from boxscore.render.report.thumbnails import SIDE, Thumbnail, thumbnails
from boxscore.tables.catalogues import Key
from boxscore.tables.objects import Detections, Truth
from boxscore.tables.scaling import is_normalised

Data = dict[str, Any]

MOST_IMAGES = 160
MOST_SHAPES = 1000
"""Of detections, and of objects, in one image."""
MOST_BYTES = 5_000_000
# The canvas for normalised shapes in an image of unknown size.
_UNIT_SIDE = 1000


@dataclass(frozen=True)
class Gallery:
    images: list[Data]
    left_out: list[str]


def gallery_of(models: Sequence[Marks], folder: Path | None) -> Gallery:
    """Take the most telling images for as long as they fit."""
    catalogue = models[0].errors.result.tables.images
    keys = telling_images(models, MOST_IMAGES)
    positions = [models[0].positions[key] for key in keys]
    chosen = catalogue.take(positions)
    paths = [None] * len(catalogue) if folder is None else picture_paths(folder, catalogue)
    paths = [paths[position] for position in positions]
    linked = [path for path in paths if path and folder and not _lies_in(path, folder)]
    sizes = chosen.known_sizes()

    views = list(map(_Views.of, models))
    images: list[Data] = []
    room = MOST_BYTES
    with closing(thumbnails([None if path in linked else path for path in paths], sizes)) as pictures:
        for key, name, size, picture in zip(keys, chosen.all_names(), sizes, pictures, strict=True):
            image = _image(views, key, size, picture) | {"name": printable(name)}
            if (room := room - len(json.dumps(image, separators=(",", ":")))) < 0 and images:
                break
            images.append(image)
    left_out = list(_left_out(images, len(catalogue), folder))
    if linked:
        left_out.append(
            "Links that lead out of the folder of pictures are not followed, which left out "
            f"{counted(len(linked), 'picture')}. Name the folder that holds the pictures themselves."
        )
    return Gallery(images, left_out)


def _lies_in(path: Path, folder: Path) -> bool:
    return real_path(path).is_relative_to(real_path(folder))


def _left_out(images: list[Data], total: int, folder: Path | None) -> Iterator[str]:
    if len(images) < total:
        yield (
            f"The gallery holds {len(images):,} of {counted(total, 'image')}: the most telling overall, "
            "for each error type and for each class, as far as they fit. The totals cover all images."
        )
    if any(view["cut"] for image in images for view in image["views"]):
        yield f"An image shows and counts at most {MOST_SHAPES:,} objects and as many detections."
    if folder is None:
        yield "There are no pictures. Give their folder as the `images` option to see them behind the shapes."
        return
    yield f"Pictures are reduced to {SIDE} pixels a side."
    if blank := [image["name"] for image in images if not image["picture"]]:
        yield f"No picture could be found or read for {format_list(blank)}."


@dataclass(frozen=True, eq=False)
class _Views:
    """One model's shapes, image by image."""

    marks: Marks
    truth: Truth
    detections: Detections
    shapes: ShapeModule
    objects_by_image: Groups
    detections_by_image: Groups

    @classmethod
    def of(cls, marks: Marks) -> Self:
        tables, shapes = marks.errors.result.tables, geometry.of(marks.errors.result.protocol)
        truth, detections = shapes.as_scored(tables.truth), shapes.as_scored(tables.detections)
        images = len(tables.images)
        by_image = grouped(truth.image, images), ranked(detections.image, images, detections.score)
        return cls(marks, truth, detections, shapes, *by_image)

    def view(self, key: Key, size: Floats) -> Data:
        """Return one image's shapes. An object that was found has its finder's score."""
        marks, image = self.marks, self.marks.positions[key]
        all_objects, found = self.objects_by_image.of(image), self.detections_by_image.of(image)
        objects, rows = all_objects[:MOST_SHAPES], found[:MOST_SHAPES]
        truth, detections = self.truth.take(objects), self.detections.take(rows)
        scale = size if is_normalised(truth) else np.ones(2)
        true_shapes, found_shapes = self.shapes.drawings((truth, detections), scale)
        return {
            "objects": [
                {"label": int(self.truth.label[row]), "kind": int(marks.object_kind[row]), **shape}
                | self._score(marks.finder[row])
                for row, shape in zip(objects, true_shapes, strict=True)
            ],
            "detections": [
                {"label": int(self.detections.label[row]), "kind": int(marks.kind[row]), **shape}
                | self._score(row)
                | {"iou": defined(round(float(marks.overlap[row]), 3))}
                for row, shape in zip(rows, found_shapes, strict=True)
            ],
            "cut": len(all_objects) - len(objects) + len(found) - len(rows),
        }

    def _score(self, row: int) -> Data:
        if row == NEVER:
            return {"step": NEVER}
        return {"step": int(self.marks.step[row]), "score": shortened(self.detections.score[row], 4)}


def _image(models: Sequence[_Views], key: Key, size: Floats, picture: Thumbnail | None) -> Data:
    if not (size > 0).all():
        size = np.array(picture.size if picture else (np.nan, np.nan))
    if is_normalised(models[0].truth):
        size = np.nan_to_num(size, nan=_UNIT_SIDE)
    views = [model.view(key, size) for model in models]
    if np.isnan(size).any():
        corners = [mark["box"][2:] for view in views for mark in view["objects"] + view["detections"]]
        size = np.ceil(1.04 * np.max([[1, 1], *corners], axis=0))
    return {"size": size.tolist(), "picture": picture and picture.url, "views": views}
