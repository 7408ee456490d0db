"""DOTA's oriented boxes: `labelTxt` with one file an image, and results with one `Task1_` file a class."""

import re
from pathlib import Path

from boxscore.formats.options import ReadOptions
from boxscore.formats.text.labels import (
    classes_of,
    ends_in_number,
    images_of_files,
    starts_with_column,
    text_files,
    whole_number,
)
from boxscore.formats.text.lines import LineIds, read_lines, skipping_faulty_lines
from boxscore.formats.text.voc_results import per_class_columns
from boxscore.tables.objects import Detections, Truth
from boxscore.tables.shapes import Boxes

_CLASS_AND_DIFFICULTY = re.compile(r'(.*?)(?:[\s;,]+"?(\d{1,9})(?:[.,]0*)?"?)?')


def label_folder(path: Path) -> Path:
    return path / "labelTxt" if (path / "labelTxt").is_dir() else path


@skipping_faulty_lines
def read_truth(path: Path, options: ReadOptions, skipped: LineIds) -> Truth:
    lines = read_lines(text_files(label_folder(path), options), skipped, 8, text_first=False)
    expected = "A line of DOTA truth is `x1 y1 x2 y2 x3 y3 x4 y4 class [difficult]`."
    quads = lines.matrix(8, expected).reshape(-1, 4, 2)
    endings = [ending for text in lines.texts if (ending := _CLASS_AND_DIFFICULTY.fullmatch(text))]
    names = [ending[1] for ending in endings]
    lines.refuse(lines.with_text([not name or _has_column(name) for name in names]), expected)
    classes, label = classes_of(names, lines.text)
    return Truth(
        source=lines.source(path, "dota", None, file_per_image=True),
        images=images_of_files(lines.files),
        classes=classes,
        image=lines.file,
        label=label,
        boxes=Boxes.enclosing(quads),
        quads=quads,
        difficult=lines.with_text([int(ending[2] or 0) != 0 for ending in endings]),
    )


def _has_column(name: str) -> bool:
    """Whether a score or a coordinate stands before or after the class."""
    return starts_with_column(name) or (ends_in_number(name) and whole_number(name.split()[-1]) is None)


@skipping_faulty_lines
def read_detections(path: Path, options: ReadOptions, skipped: LineIds) -> Detections:
    lines = read_lines(text_files(path, options), skipped, 9)
    expected = "A line of DOTA results is `image score x1 y1 x2 y2 x3 y3 x4 y4`, in `Task1_<class>.txt`."
    values = lines.matrix(9, expected)
    quads = values[:, 1:].copy().reshape(-1, 4, 2)
    return Detections(
        source=lines.source(path, "dota", None, file_per_image=False),
        **per_class_columns(lines, expected),
        boxes=Boxes.enclosing(quads),
        quads=quads,
        score=values[:, 0].copy(),
    )
