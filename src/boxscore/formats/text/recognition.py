"""Telling the text formats apart, from the names of the files and a sample of their lines."""

from pathlib import Path

import numpy as np

from boxscore._util.arrays import Floats
from boxscore._util.errors import InputError
from boxscore._util.messages import Remedy
from boxscore.formats.helpers.folders import is_companion
from boxscore.formats.options import ReadOptions
from boxscore.formats.text.dota import label_folder
from boxscore.formats.text.labels import whole_number
from boxscore.formats.text.lines import BOX_NUMBERS, Files, Lines, split_lines
from boxscore.formats.text.txt import score_comes_last
from boxscore.formats.text.voc_results import CLASS_PREFIX
from boxscore.formats.text.yolo_dataset import DESCRIPTION_SUFFIXES, descriptions_in, lists_pictures
from boxscore.formats.text.yolo_rows import LARGEST_FRACTION
from boxscore.tables.naming import image_key
from boxscore.tables.objects import Truth
from boxscore.tables.shapes import Boxes

SAMPLE_FILES = 24
SAMPLE_ROWS = 100
# Ultralytics accepts labels that overshoot their image by this much.
SLACK = 0.01


def recognise_text(path: Path, options: ReadOptions) -> str | None:
    """Return the text format of a file or folder, or None if it is in none of them."""
    if path.is_dir():
        if descriptions_in(path):
            return "yolo"
    elif path.suffix.lower() in DESCRIPTION_SUFFIXES:
        return "yolo"
    elif path.suffix.lower() != ".txt":
        return None
    elif lists_pictures(path):
        return "yolo"

    files = Files.at(label_folder(path))
    if not files.names:
        return "yolo" if options.side == "detections" and (path / "labels").is_dir() else None
    stems = _stems(Files(files.folder, files.names[:: max(len(files.names) // SAMPLE_FILES, 1)]))
    if stems and all(CLASS_PREFIX.match(stem) for stem in stems) and not _are_images(stems, options.truth):
        return "dota" if stems[0].lower().startswith("task1") else "voc-results"
    sample = _sample(files)
    if _start_with_corners(sample):
        return "dota"
    stems = _stems(sample.files)
    lines = sample.keeping(sample.counts >= BOX_NUMBERS, np.ones(len(sample.files.names), np.bool_))
    if not len(lines):
        # The reader names the line that is wrong, or finds that there are no boxes.
        return "txt" if stems and (not len(sample) or sample.counts.any() or path.is_dir()) else None
    if options.side == "detections" and _named_after_classes(lines, stems, options.truth):
        return "dota" if np.median(lines.counts) == 9 else "voc-results"
    return _of_numbers(path, lines, options)


def _stems(files: Files) -> list[str]:
    return [stem.rpartition("/")[2] for stem in files.stems() if not is_companion(stem)]


def _start_with_corners(lines: Lines) -> bool:
    few_boxes = (lines.counts >= BOX_NUMBERS).sum() <= len(lines) // 2
    return bool(few_boxes and (split_lines(lines.files, 8, text_first=False).counts == 8).any())


def _sample(files: Files) -> Lines:
    """Read files from all over the folder, and more of them while they hold few boxes."""
    step = max(len(files.names) // SAMPLE_FILES, 1)
    while True:
        lines = split_lines(Files(files.folder, files.names[::step]))
        if step == 1 or (lines.counts >= BOX_NUMBERS).sum() >= SAMPLE_ROWS or _start_with_corners(lines):
            return lines
        step = max(step // 8, 1)


def _are_images(names: list[str], truth: Truth | None) -> bool:
    if truth is None:
        return False
    known = {image_key(truth.images.name(index)).rpartition("/")[2] for index in range(len(truth.images))}
    known.update(map(str, truth.images.keys))
    return any(image_key(name).rpartition("/")[2] in known for name in names)


def _named_after_classes(lines: Lines, stems: list[str], truth: Truth | None) -> bool:
    if truth is None or set(truth.classes.all_names()).isdisjoint(stems):
        return False
    return _are_images(lines.texts, truth) and not _are_images(stems, truth)


def _of_numbers(path: Path, lines: Lines, options: ReadOptions) -> str:
    """Tell apart the formats whose lines may hold nothing but numbers."""
    numbered = lines.with_text([whole_number(text) is not None for text in lines.texts]).mean() > 0.5
    width = int(np.bincount(lines.counts).argmax())
    rows = lines.numbers[np.flatnonzero(lines.counts == width)].values.reshape(-1, width)
    fractions = np.median(rows[:, :BOX_NUMBERS].max(axis=1)) <= LARGEST_FRACTION / 2 and (rows % 1).any()
    if options.side == "detections" and width == 5:
        if numbered and fractions:
            # A few lines in pixels are the reader's to report, and must not sway the choice.
            rows = rows[rows[:, :BOX_NUMBERS].max(axis=1) <= LARGEST_FRACTION]
            # Only YOLO has polygons and track ids.
            return "yolo" if lines.counts.max() > 5 else _by_place_of_score(path, rows, options)
        return "yolo" if options.boxes and score_comes_last(rows) else "txt"
    if numbered and fractions and not (options.boxes and not options.boxes.endswith("n")):
        if width == BOX_NUMBERS and not options.boxes:
            _refuse_corners(path, rows, options)
        return "yolo"
    if numbered and width == 6 and path.is_file() and not (rows[:, 0] % 1).any():
        return "imagenet"
    return "txt"


def _overshoot(rows: Floats, layout: str) -> float:
    """Return the mean distance by which normalised boxes leave their image or are inside out."""
    corners = Boxes.from_layout(np.clip(rows, -10, 10), layout).xyxy
    beyond = np.hstack([-corners[:, :2], corners[:, 2:] - 1, corners[:, :2] - corners[:, 2:]]).max(axis=1)
    return float(np.maximum(beyond - SLACK, 0).mean())


def _refuse_corners(path: Path, rows: Floats, options: ReadOptions) -> None:
    if _overshoot(rows, "xyxyn") == 0 and _overshoot(rows, "cxcywhn") > 5 * SLACK:
        raise InputError(
            f"{path}: read as YOLO's `cx cy w h` these normalised boxes leave their images, while as corners "
            "they all fit.",
            Remedy(options.option("boxes"), "xyxyn", "Pass {},"),
            Remedy(options.option("format"), "yolo", "or {}."),
        )


def _by_place_of_score(path: Path, rows: Floats, options: ReadOptions) -> str:
    """Choose between `class box score` and `class score box` by which keeps the boxes in their images."""
    if not (rows[:, 4] % 1).any():
        return "yolo"
    last = _overshoot(rows[:, :4], options.boxes or "cxcywhn")
    layouts = [options.boxes] if options.boxes else ["cxcywhn", "xyxyn", "xywhn"]
    second, layout = min((_overshoot(rows[:, 1:], layout), layout) for layout in layouts)
    if last < second / 2:
        return "yolo"
    if second < last / 2 and options.boxes:
        return "txt"
    # Where the boxes do not tell, YOLO's labels or the folder that it saves predictions in do.
    labelled = options.truth is not None and options.truth.source.format == "yolo"
    if second >= last / 2 and (labelled or path.name == "labels" or (path / "labels").is_dir()):
        return "yolo"
    evidence = "the boxes fit their images better with the score second"
    raise InputError(
        f"{path}: the lines hold a class and five normalised numbers, and "
        f"{evidence if second < last / 2 else 'either the first or the last could be the score'}.",
        Remedy(options.option("format"), "txt", "Pass {}"),
        Remedy(options.option("boxes"), layout, "{} for `class score box`,"),
        Remedy(options.option("format"), "yolo", "or {} for `class cx cy w h score`."),
    )
