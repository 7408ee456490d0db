"""The PASCAL VOC devkit's results: one file a class, of `image score left top right bottom`."""

import re
from pathlib import Path
from typing import Any

from boxscore._util.errors import InputError
from boxscore._util.wording import format_list
from boxscore.formats.options import ReadOptions
from boxscore.formats.text.labels import classes_of, ends_in_number, images_of_rows, text_files
from boxscore.formats.text.lines import LineIds, Lines, read_lines, skipping_faulty_lines
from boxscore.tables.objects import Detections
from boxscore.tables.shapes import Boxes

# As in comp3_det_test_cat, comp4_<salt>_det_test_cat, and DOTA's Task1_plane and Task2_plane.
CLASS_PREFIX = re.compile(r"(?:comp\d\S*?_)?det_[^_]+_(?=.)|Task[12]_(?=.)", re.IGNORECASE)


@skipping_faulty_lines
def read_detections(path: Path, options: ReadOptions, skipped: LineIds) -> Detections:
    lines = read_lines(text_files(path, options), skipped, 5)
    expected = "A line of VOC results is `image score left top right bottom`."
    values = lines.matrix(5, expected)
    layout = options.boxes or "xyxy"
    return Detections(
        source=lines.source(path, "voc-results", layout, file_per_image=False),
        **per_class_columns(lines, expected),
        boxes=Boxes.from_layout(values[:, 1:], layout),
        score=values[:, 0].copy(),
    )


def class_of_file(key: str) -> str:
    stem = key.rpartition("/")[2]
    return stem[prefix.end() :] if (prefix := CLASS_PREFIX.match(stem)) else stem


def per_class_columns(lines: Lines, expected: str) -> dict[str, Any]:
    """Return the images and classes of lines that begin with an image, in files named after a class."""
    # `frame 12` may be an image's name; `frame 0.93` has swallowed a column.
    if any(extra := [ends_in_number(text) and "." in text.split()[-1] for text in lines.texts]):
        lines.refuse(lines.with_text(extra), f"{expected} This has more numbers.")
    names = [class_of_file(key) for key in lines.files.stems()]
    if len(set(names)) < len(names):
        twice = next(name for name in names if names.count(name) > 1)
        files = [file for file, name in zip(lines.files.names, names, strict=True) if name == twice]
        raise InputError(
            f"{lines.files.folder}: {format_list(files)} are all for the class {twice!r}. Keep one."
        )
    images, image = images_of_rows(lines)
    classes, label = classes_of(names, lines.file)
    return {"images": images, "classes": classes, "image": image, "label": label}
