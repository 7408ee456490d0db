"""YOLO labels and saved predictions: one file an image, of `class cx cy w h [score]` as fractions."""

from dataclasses import replace
from pathlib import Path
from typing import Any

import numpy as np

from boxscore._util.errors import InputError
from boxscore._util.wording import counted
from boxscore.formats.helpers.pictures import blaming_unreadable, with_picture_sizes
from boxscore.formats.helpers.writing import boxes_of, losses
from boxscore.formats.options import ReadOptions
from boxscore.formats.text.labels import images_of_files, named_classes
from boxscore.formats.text.lines import LineIds, read_lines, skipping_faulty_lines
from boxscore.formats.text.yolo_dataset import find_dataset
from boxscore.formats.text.yolo_rows import (
    guess_keypoint_shape,
    other_shapes,
    refuse_words,
    shapes_of,
    split_scores,
    track_ids,
    without_track_ids,
)
from boxscore.tables.attributes import Attributes
from boxscore.tables.catalogues import Classes, Images, key_order
from boxscore.tables.objects import AnyTable, Detections, Truth
from boxscore.tables.scaling import require_sizes


@skipping_faulty_lines
def read_truth(path: Path, options: ReadOptions, skipped: LineIds) -> Truth:
    return _table(Truth, path, options, skipped)


@skipping_faulty_lines
def read_detections(path: Path, options: ReadOptions, skipped: LineIds) -> Detections:
    return _table(Detections, path, options, skipped)


def _table(kind: type[AnyTable], path: Path, options: ReadOptions, skipped: LineIds) -> AnyTable:
    dataset = find_dataset(path, options)
    # A detector that finds nothing saves no file at all.
    if not dataset.labels.names and options.side == "truth":
        raise InputError(f"{dataset.labels.folder} holds no .txt files. Check the path of the truth.")
    lines = read_lines(dataset.labels, skipped)
    refuse_words(lines)
    pose = dataset.keypoint_shape or guess_keypoint_shape(lines, options)
    columns: dict[str, Any] = {}
    if options.side == "detections":
        widths, columns["score"] = split_scores(lines, pose)
    else:
        widths = without_track_ids(lines, pose)
    tracked = lines.counts > widths + (options.side == "detections")
    columns |= shapes_of(lines, widths, pose, options)
    if pose and options.side == "truth" and options.needs("keypoints"):
        columns |= {"keypoint_sigmas": dataset.sigmas(pose[0]), "states_visibility": pose[1] == 3}
    classes, label = named_classes(lines, dataset.names_file, options)

    keys = list(dict.fromkeys([*images_of_files(lines.files).keys, *dataset.pictures]))
    images = Images(keys, splits=[dataset.split] * len(keys) if dataset.split else None)

    assumptions = list(dataset.assumptions)
    if classes.names is not None:
        assumptions.append(f"Class names are from {dataset.names_file}.")
    if tracked.any():
        columns["attributes"] = Attributes.of({"track_id": track_ids(lines, tracked)})
        assumptions.append(
            f"The last number of {counted(int(tracked.sum()), 'line')} in {path} is a track id."
        )
    outlined = 0 if pose else int((widths > 4).sum())
    if outlined and options.shape.is_box:
        assumptions.append(f"Read {counted(outlined, 'polygon')} in {path} as the enclosing boxes.")
    elif 0 < outlined < len(lines):
        assumptions.append(f"Read {counted(len(lines) - outlined, 'plain box')} in {path} as rectangles.")
    source = lines.source(path, "yolo", options.boxes or "cxcywhn", file_per_image=True)
    source = replace(
        source,
        other_shapes=other_shapes(widths, pose),
        assumptions=tuple(assumptions),
        warnings=(*dataset.warnings, *source.warnings),
    )
    table = kind(source=source, images=images, classes=classes, image=lines.file, label=label, **columns)
    pictures = {position: dataset.pictures.get(str(key)) for position, key in enumerate(keys)}
    return with_picture_sizes(table, pictures) if any(pictures.values()) and not options.images else table


def write(table: Truth | Detections, path: Path) -> list[str]:
    """Write a new folder of `labels` and `data.yaml`, and return what the format could not hold."""
    import yaml

    from boxscore.formats.helpers.image_files import spaced, write_image_files

    boxes = boxes_of(table)
    if table.quads is None:
        origins, extents = np.hsplit(boxes.xywh, 2)
        numbers = np.hstack([origins + extents / 2, extents])
    else:
        numbers = table.quads.reshape(-1, 8)
    if not boxes.normalised:
        with blaming_unreadable(table.images):
            require_sizes(table, "turning pixels into YOLO's fractions")
        numbers = numbers / np.tile(table.images.known_sizes()[table.image], numbers.shape[1] // 2)
    if isinstance(table, Detections):
        numbers = np.column_stack([numbers, table.score])

    ids, names = _class_ids(table.classes)
    write_image_files(
        path / "labels", ".txt", table, [(list(map(str, ids)), table.label), *spaced(numbers), "\n"]
    )
    notes = losses(table, "yolo", kept={"quads"})
    if names:
        description = yaml.safe_dump({"names": names}, allow_unicode=True)
        (path / "data.yaml").write_text(description, encoding="utf-8")
        if all(isinstance(key, int) for key in table.classes.keys) and ids != list(table.classes.keys):
            notes.append("YOLO counts classes from 0, so their ids have changed; data.yaml names them.")
    return notes


def _class_ids(classes: Classes) -> tuple[list[int], dict[int, str]]:
    """Return each class's id, and the names of the ids. Bare ids are all that is known, so they stay."""
    bare = [key for key in classes.keys if isinstance(key, int)]
    if classes.names is None and len(bare) == len(classes):
        return bare, {}
    order = key_order(classes.keys)
    return np.argsort(order).tolist(), {number: classes.name(index) for number, index in enumerate(order)}
