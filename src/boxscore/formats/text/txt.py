"""One text file an image, with a line of `class [score] left top right bottom [difficult]` an object."""

from collections.abc import Collection
from pathlib import Path
from typing import Any

import numpy as np

from boxscore._util.arrays import Floats
from boxscore._util.messages import Remedy
from boxscore.formats.helpers.writing import losses, pixel_boxes
from boxscore.formats.options import WITHOUT_SCORES, ReadOptions
from boxscore.formats.text.labels import (
    ends_in_number,
    images_of_files,
    named_classes,
    names_file_in,
    text_files,
    whole_number,
)
from boxscore.formats.text.lines import NUMBER, LineIds, Lines, read_lines, skipping_faulty_lines
from boxscore.tables.objects import Detections, Truth
from boxscore.tables.shapes import Boxes

_TRUTH_ROW = "A line of truth is `class left top right bottom`, then `difficult` if it is."
_DETECTION_ROW = "A detection is `class score left top right bottom`."
_QUOTE_IT = "If the number is part of the class's name, put the name in double quotes."


@skipping_faulty_lines
def read_truth(path: Path, options: ReadOptions, skipped: LineIds) -> Truth:
    files = text_files(path, options)
    lines = read_lines(files, skipped, 4)
    values = lines.matrix(4, _TRUTH_ROW)
    difficult = lines.marked("difficult")
    if _has_flag_column(lines, values):
        lines = read_lines(files, skipped, 5)
        values = lines.matrix(5, _TRUTH_ROW)
        difficult = values[:, 4] == 1
    _refuse_extra_columns(
        lines, (), f"{_TRUTH_ROW} This has more numbers; if one is a score, give the truth first. {_QUOTE_IT}"
    )
    columns = _columns(path, options, lines, values[:, :4])
    return Truth(**columns, difficult=difficult if difficult.any() else None)


@skipping_faulty_lines
def read_detections(path: Path, options: ReadOptions, skipped: LineIds) -> Detections:
    lines = read_lines(text_files(path, options), skipped, 5)
    lines.refuse(
        lines.counts == 4,
        f"The score is missing or not a number, or this is the truth. {_DETECTION_ROW} {WITHOUT_SCORES}",
    )
    values = lines.matrix(5, _DETECTION_ROW)
    known = options.truth.classes.all_names() if options.truth is not None else ()
    _refuse_extra_columns(lines, known, f"{_DETECTION_ROW} This has more numbers. {_QUOTE_IT}")
    if score_comes_last(values):
        raise lines.error(
            values[:, 0] > 1,
            f"{_DETECTION_ROW} Here only the last column stays within 0 to 1, so it looks like the score.",
            Remedy(options.option("format"), "yolo", "If so, pass {}"),
            Remedy(options.option("boxes"), options.boxes or "xyxy", "{}."),
        )
    return Detections(**_columns(path, options, lines, values[:, 1:]), score=values[:, 0].copy())


def score_comes_last(values: Floats) -> bool:
    """Whether five columns are a box in pixels and then a score."""
    last = values[:, 4]
    return bool(
        len(values) and last.max() <= 1 and (last % 1 > 0).any() and values[:, [0, 3]].max(0).min() > 2
    )


def _has_flag_column(lines: Lines, values: Floats) -> bool:
    """Whether every line has a fifth number, which is 0 or 1."""
    return bool(lines.texts and all(map(ends_in_number, lines.texts)) and np.isin(values[:, 3], (0, 1)).all())


def _refuse_extra_columns(lines: Lines, known: Collection[str], advice: str) -> None:
    """Refuse a name that has swallowed a column. `route 66` is a name; `cat 0.93` and `3 1` are not."""
    plain = {text for text in lines.texts if not ends_in_number(text)}

    def has_column(text: str) -> bool:
        if text in plain or text in known:
            return False
        words = text.replace(";", " ").split()
        if len(words) < 2 or whole_number(words[-1]) is None or NUMBER.fullmatch(words[-2]):
            return True
        # `cat 12` beside plain `cat`, or under as many names as there are lines, is a column too.
        return " ".join(words[:-1]) in plain or len(lines.texts) > max(len(lines) / 2, 100)

    if any(faulty := [has_column(text) for text in lines.texts]):
        lines.refuse(lines.with_text(faulty), advice)


def _columns(path: Path, options: ReadOptions, lines: Lines, boxes: Floats) -> dict[str, Any]:
    layout = options.boxes or "xyxy"
    classes, label = named_classes(lines, names_file_in(lines.files.folder), options)
    return {
        "source": lines.source(path, "txt", layout, file_per_image=True),
        "images": images_of_files(lines.files),
        "classes": classes,
        "image": lines.file,
        "label": label,
        "boxes": Boxes.from_layout(boxes, layout),
    }


def write(table: Truth | Detections, path: Path) -> list[str]:
    """Write a new folder, and return what the format could not hold."""
    from boxscore.formats.helpers.image_files import spaced, write_image_files

    numbers = pixel_boxes(table).xyxy
    if isinstance(table, Detections):
        numbers = np.column_stack([table.score, numbers])
    row = [([_spelling(name) for name in table.classes.all_names()], table.label), *spaced(numbers)]
    if isinstance(table, Truth) and table.difficult is not None:
        row.append((["", " difficult"], table.difficult.view(np.uint8)))
    write_image_files(path, ".txt", table, [*row, "\n"])
    return losses(table, "txt", kept={"difficult"})


def _spelling(name: str) -> str:
    """Return a class name that stays one name on one line."""
    name = " ".join(name.split()) or "_"
    return f'"{name}"' if ends_in_number(name) or name[0] in '#;"' or name[-1] in ";," else name
