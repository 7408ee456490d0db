"""Rows of the truth that are no objects: placeholders for empty images, and regions to ignore."""

import re
from collections.abc import Collection
from dataclasses import replace

import numpy as np

from boxscore._util.arrays import Bools
from boxscore._util.wording import counted, format_list
from boxscore.tables.catalogues import Classes
from boxscore.tables.dataset import READ_AS_REGIONS
from boxscore.tables.naming import names_nothing
from boxscore.tables.objects import Truth
from boxscore.tables.schema import plain_name
from boxscore.tables.shapes import blank_boxes

# LabelMe's name for what is cut out of the picture's objects.
_NEVER_OBJECTS = {"_background_", "__background__"}
_NEARLY_WHOLE = 0.98
_REGION = re.compile(r"do(?:no|n)tcare|ignored?(?:(?:region|area|zone)s?)?")


def names_regions(name: str) -> bool:
    """Whether a class is called as regions to ignore commonly are, such as `__ignore__` or `DontCare`."""
    # The first letter rules out most of a long list of classes quickly.
    return name.lstrip("_")[:1] in "iIdD" and _REGION.fullmatch(plain_name(name)) is not None


def without_placeholders(truth: Truth) -> Truth:
    """Leave out the rows that only list an image: a box of zeros, or `background` around no real object."""
    if truth.boxes is None:
        return truth
    names, layout = truth.classes.all_names(), truth.source.layout or "xyxy"
    placeholder = blank_boxes(truth.boxes, layout)
    if placeholder.any():
        if truth.masks is not None:
            placeholder &= ~truth.masks.present
        if truth.source.format == "coco":
            # pycocotools counts such a box, so in COCO it is a placeholder only if its image has no other.
            placeholder &= (
                np.bincount(truth.image[~placeholder], minlength=len(truth.images))[truth.image] == 0
            )
            placeholder &= True if truth.area is None else ~(truth.area > 0)
    for label, name in enumerate(names):
        if names_nothing(name) and len(rows := np.flatnonzero(truth.label == label)):
            has_no_box = np.isin(truth.boxes[rows].as_written(layout), (-1, 0, 1)).all()
            placeholder[rows] |= (
                has_no_box or _are_whole_empty_images(truth.take(rows), truth) or name in _NEVER_OBJECTS
            )
    if not placeholder.any():
        return truth
    first, kept = truth.where(int(placeholder.argmax())), truth.take(~placeholder)
    emptied = (kept.class_counts() == 0) & np.array(list(map(names_nothing, names)))
    return replace(kept, classes=_unlabelled(truth.classes, emptied)).assuming(
        f"Read {counted(int(placeholder.sum()), 'row')} without a real box, as in {first}, "
        "as holding no object."
    )


def _are_whole_empty_images(rows: Truth, truth: Truth) -> bool:
    """Whether each of these rows covers its image, and is the only one in it."""
    assert rows.boxes is not None
    sizes = np.ones((len(rows), 2)) if rows.boxes.normalised else rows.images.known_sizes()[rows.image]
    covers = rows.boxes.xywh[:, 2:] >= _NEARLY_WHOLE * sizes
    return bool(covers.all() and (truth.image_counts()[rows.image] == 1).all())


def region_classes(classes: Classes, ignored_classes: Collection[str]) -> Bools:
    """Flag the classes that are named as regions are, and that the user does not leave out."""
    names = classes.all_names()
    return np.array([names_regions(name) and name not in ignored_classes for name in names], np.bool_)


def with_regions(truth: Truth, is_region: Bools) -> Truth:
    """Read the rows of the flagged classes as regions."""
    if not (region := is_region[truth.label]).any():
        return truth
    shown = format_list(
        [name for name, flag in zip(truth.classes.all_names(), is_region, strict=True) if flag]
    )
    region |= False if truth.region is None else truth.region
    return replace(truth, region=region, classes=_unlabelled(truth.classes, is_region)).assuming(
        f"Read {shown} {READ_AS_REGIONS}"
    )


def _unlabelled(classes: Classes, flags: Bools) -> Classes:
    flags = flags | np.array(classes.unlabelled or False)
    return replace(classes, unlabelled=flags.tolist()) if flags.any() else classes
