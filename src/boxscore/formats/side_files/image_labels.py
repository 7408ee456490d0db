"""Open Images' image-level labels. Its boxes are read as any CSV file is."""

from pathlib import Path

import numpy as np

from boxscore._util.errors import InputError
from boxscore._util.wording import format_list
from boxscore.formats.records.sources import load_table
from boxscore.formats.side_files.additions import adding_image_labels, with_classes, with_images
from boxscore.formats.tabular.catalogues import classes_of, images_of
from boxscore.formats.tabular.sheet import Sheet
from boxscore.tables.catalogues import ImageLabels, Presence
from boxscore.tables.objects import Truth


def with_image_labels(truth: Truth, path: Path) -> Truth:
    """Add the classes that annotators verified as present (1) or absent (0), and any new images."""
    sheet = Sheet(load_table(path))
    (images, image), (classes, label) = images_of(sheet), classes_of(sheet)
    column = sheet.require("verdict, 1 or 0", "confidence", "present")
    verdict = sheet.numbers(column)
    advice = "It must be 1 (present) or 0 (absent). Give the human-verified labels."
    sheet.refuse((verdict != 0) & (verdict != 1), column, advice)
    if (blank := (image < 0) | (label < 0)).any():
        raise InputError(f"{sheet.where(int(blank.argmax()))}: the image or the class is empty. Fill it in.")

    image_count, class_count = len(truth.images), len(truth.classes)
    truth, image_positions = with_images(truth, images)
    truth, class_positions = with_classes(truth, classes.all_names())
    for kind, names, positions, count in (
        ("images", images.keys, image_positions, image_count),
        ("classes", classes.all_names(), class_positions, class_count),
    ):
        if len(truth) and len(positions) and positions.min() >= count:
            raise InputError(
                f"{path}: none of its {kind} ({format_list(names, 3)}) is in {truth.source.name}. "
                "Give the image-level labels that belong to these boxes."
            )
    presence = np.where(verdict == 1, Presence.PRESENT, Presence.ABSENT).astype(np.uint8)
    return adding_image_labels(truth, ImageLabels(image_positions[image], class_positions[label], presence))
