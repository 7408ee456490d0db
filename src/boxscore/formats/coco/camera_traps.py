"""Annotations without a box, with which COCO Camera Traps labels a whole picture."""

from dataclasses import replace

import numpy as np

from boxscore._util.arrays import Bools, Indices
from boxscore._util.wording import counted, format_list
from boxscore.formats.coco.document import Document
from boxscore.formats.coco.header import CAMERA_TRAP_FIELDS
from boxscore.formats.helpers.narrowing import narrowed
from boxscore.tables.catalogues import Classes
from boxscore.tables.naming import names_nothing
from boxscore.tables.objects import Truth


def _says_empty(classes: Classes) -> Bools:
    return np.array(list(map(names_nothing, classes.all_names())), np.bool_)


def may_lack_boxes(document: Document, classes: Classes, label: Indices, lacking: Bools) -> Bools:
    """Flag the annotations that need no box: all in a file from camera traps, else those of `empty`."""
    described = document.images is not None and document.images.present() & set(CAMERA_TRAP_FIELDS)
    if (described or "empty" in classes.all_names()) and not lacking.all():
        return lacking
    return _says_empty(classes)[label]


def without_image_level_labels(truth: Truth) -> Truth:
    """Leave out the rows without a box, and the images in which such a row names an animal that has none."""
    if truth.boxes is None or not (lacking := np.isnan(truth.boxes.values[:, 0])).any():
        return truth
    says_empty = _says_empty(truth.classes)
    cells = truth.image.astype(np.int64) * len(truth.classes) + truth.label
    unplaced = lacking & ~says_empty[truth.label] & ~np.isin(cells, cells[~lacking])
    images, boxed = np.unique(truth.image[unplaced]).tolist(), truth.take(~lacking)
    if (emptied := says_empty & (boxed.class_counts() == 0)).any():
        boxed = replace(boxed, classes=replace(truth.classes, unlabelled=emptied.tolist()))
    if (labels := lacking & ~unplaced).any():
        boxed = boxed.assuming(
            f"Read {counted(int(labels.sum()), 'annotation')} without a box, as in "
            f"{truth.where(int(labels.argmax()))}, as holding no object."
        )
    if not images:
        return boxed
    return narrowed(boxed, np.setdiff1d(np.arange(len(truth.images)), images).tolist()).warning(
        f"{truth.where(int(unplaced.argmax()))}: a class is named without a box, so no detection there can "
        f"be judged. Left out {counted(len(images), 'such image')}: "
        f"{format_list(truth.images.take(images).all_names())}."
    )
