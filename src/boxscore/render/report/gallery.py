"""The gallery's images, with their shapes and verdicts, as data for the page."""

import json
import os
from collections.abc import Iterator, Sequence
from contextlib import closing
from dataclasses import dataclass
from pathlib import Path
from typing import Any

import numpy as np

from boxscore.analysis.gallery import HIT, NEVER, Marks, telling_images
from boxscore.data.arrays import Floats, Rows
from boxscore.data.catalogues import Key
from boxscore.data.errors import counted, printable, some
from boxscore.data.scaling import is_normalised
from boxscore.data.shapes import Boxes
from boxscore.data.tables import Detections, Table
from boxscore.engine.result import defined
from boxscore.formats.pictures import picture_paths
from boxscore.geometry.masks import run_lengths
from boxscore.render.report.thumbnails import SIDE, Thumbnail, thumbnails

MOST_IMAGES = 160
MOST_SHAPES = 1000
"""Of detections, and of objects, in one image."""
MOST_BYTES = 5_000_000
# The canvas for normalised shapes in an image of unknown size.
_UNIT_SIDE = 1000

Data = dict[str, Any]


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

    images: list[Data] = []
    room = MOST_BYTES
    with closing(thumbnails([None if path in linked else path for path in paths], sizes)) as pictures:
        for key, name, size, picture in zip(keys, chosen.all_names(), sizes, pictures, strict=True):
            image = _image(models, key, size, picture) | {"name": printable(name)}
            if (room := room - len(json.dumps(image, separators=(",", ":")))) < 0 and images:
                break
            images.append(image)
    left_out = list(_left_out(images, len(catalogue), folder))
    if linked:
        left_out.append(
            "Links that lead out of --images are not followed, which left out "
            f"{counted(len(linked), 'picture')}. Name the folder that holds the pictures themselves."
        )
    return Gallery(images, left_out)


def _lies_in(path: Path, folder: Path) -> bool:
    # Unlike `Path.resolve`, this does not raise on a link to itself.
    return Path(os.path.realpath(path)).is_relative_to(os.path.realpath(folder))


def _left_out(images: list[Data], total: int, folder: Path | None) -> Iterator[str]:
    if len(images) < total:
        yield (
            f"The gallery holds {len(images):,} of {counted(total, 'image')}: the most telling overall, "
            "for each error type and for each class, as far as they fit. The totals cover all images."
        )
    if any(view["cut"] for image in images for view in image["views"]):
        yield f"An image shows and counts at most {MOST_SHAPES:,} objects and as many detections."
    if folder is None:
        yield "There are no pictures. Name their folder with --images to see them behind the shapes."
        return
    yield f"Pictures are reduced to {SIDE} pixels a side."
    if blank := [image["name"] for image in images if not image["picture"]]:
        yield f"No picture could be found or read for {some(blank)}."


def _image(models: Sequence[Marks], key: Key, size: Floats, picture: Thumbnail | None) -> Data:
    if not (size > 0).all():
        size = np.array(picture.size if picture else (np.nan, np.nan))
    if is_normalised(models[0].errors.result.tables.truth):
        size = np.nan_to_num(size, nan=_UNIT_SIDE)
    views = [_view(marks, marks.positions[key], size) for marks in models]
    if np.isnan(size).any():
        corners = [mark["box"][2:] for view in views for mark in view["objects"] + view["detections"]]
        size = np.ceil(1.04 * np.max([[1, 1], *corners], axis=0))
    return {"size": size.tolist(), "picture": picture and picture.url, "views": views}


def _view(marks: Marks, image: int, size: Floats) -> Data:
    """Return one model's shapes in one image. An object that was found has its finder's score."""
    result = marks.errors.result
    truth, detections = result.tables.truth, result.tables.detections
    all_objects, found = (groups.of(image) for groups in marks.by_image)
    objects, rows = all_objects[:MOST_SHAPES], found[:MOST_SHAPES]
    tables = truth.take(objects), detections.take(rows)
    true_shapes, found_shapes = _shapes(tables, result.protocol.iou_type, size)

    def scored(row: int) -> Data:
        if row == NEVER:
            return {"step": NEVER}
        return {"step": int(marks.step[row]), "score": float(f"{detections.score[row]:.4g}")}

    def described(table: Table, rows: Rows, kinds: Rows, shapes: list[Data]) -> Iterator[tuple[int, Data]]:
        for row, label, kind, shape in zip(
            rows.tolist(), table.label.tolist(), kinds.tolist(), shapes, strict=True
        ):
            yield row, {"label": label, "kind": kind, **shape}

    return {
        "objects": [
            mark | scored(int(marks.finder[row]) if mark["kind"] == HIT else NEVER)
            for row, mark in described(tables[0], objects, marks.object_kind[objects], true_shapes)
        ],
        "detections": [
            mark | scored(row) | {"iou": defined(round(float(marks.overlap[row]), 3))}
            for row, mark in described(tables[1], rows, marks.kind[rows], found_shapes)
        ],
        "cut": len(all_objects) - len(objects) + len(found) - len(rows),
    }


def _shapes(tables: Sequence[Table], iou_type: str, size: Floats) -> list[list[Data]]:
    """Return each row's `box`, with its `runs`, `points` or `corners` if those are what was scored."""
    if iou_type == "segm":
        return [
            [{"box": box.tolist(), "runs": runs.tolist(), "height": height} for box, runs, height in masks]
            for masks in run_lengths(tables)
        ]
    return [_outlined(table, iou_type, size if is_normalised(table) else np.ones(2)) for table in tables]


def _outlined(table: Table, iou_type: str, scale: Floats) -> list[Data]:
    def listed(points: Floats) -> Any:
        return (
            np.nan_to_num(points.reshape(len(table), -1, 2) * scale).round(1).reshape(len(table), -1).tolist()
        )

    if not len(table):
        return []
    columns, boxes = {}, table.boxes
    if iou_type == "obb" and table.quads is not None:
        columns["corners"] = listed(table.quads)
    if iou_type == "keypoints" and table.keypoints is not None:
        points, boxes = _poses(table, table.keypoints)
        columns["points"] = listed(points)
    assert boxes is not None
    columns["box"] = listed(boxes.xyxy)
    return [dict(zip(columns, row, strict=True)) for row in zip(*columns.values(), strict=True)]


def _poses(table: Table, keypoints: Floats) -> tuple[Floats, Boxes]:
    """Return the points, with unlabelled ones at the origin, and the boxes around the others."""
    points = keypoints[:, :, :2]
    # A detector's third number is a confidence, which plays no part in scoring.
    seen = points.any(axis=2, keepdims=True) if isinstance(table, Detections) else keypoints[:, :, 2:] > 0
    around = np.hstack(
        [points.min(axis=1, where=seen, initial=np.inf), points.max(axis=1, where=seen, initial=-np.inf)]
    )
    stated = table.boxes.xyxy if table.boxes else 0
    return np.where(seen, points, 0), Boxes(np.where(np.isfinite(around), around, stated), corners=True)
