"""Rows of the truth that are no objects: placeholders for empty images, and regions to ignore."""

from dataclasses import replace

import numpy as np

from boxscore._util.arrays import Bools
from boxscore._util.wording import counted, format_list
from boxscore.tables.catalogues import Classes
from boxscore.tables.objects import Detections, Truth
from boxscore.tables.schema import plain_name
from boxscore.tables.shapes import blank_boxes

_NO_CLASS = {"background", "none", "nofinding", "noobject", "negative", "empty", "nan"}
# LabelMe's name for what is cut out of the picture's objects.
_NEVER_OBJECTS = {"_background_", "__background__"}
_REGIONS = {
    "dontcare",
    *(word + kind for word in ("ignore", "ignored") for kind in ("", "region", "regions", "area", "zone")),
}


def without_placeholders(truth: Truth) -> Truth:
    """Leave out the rows that only list an image: a box of zeros, or `background` without a real box."""
    if truth.boxes is None:
        return truth
    names, layout = truth.classes.all_names(), truth.source.layout or "xyxy"
    placeholder = blank_boxes(truth.boxes, layout)
    if placeholder.any():
        if truth.masks is not None:
            placeholder &= ~truth.masks.present
        if truth.source.format == "coco":
            # There the reference counts it, so it takes an image without anything else to tell.
            placeholder &= (
                np.bincount(truth.image[~placeholder], minlength=len(truth.images))[truth.image] == 0
            )
            placeholder &= True if truth.area is None else ~(truth.area > 0)
    for label, name in enumerate(names):
        if plain_name(name) in _NO_CLASS and len(rows := np.flatnonzero(truth.label == label)):
            has_no_box = np.isin(truth.boxes[rows].as_written(layout), (-1, 0, 1)).all()
            placeholder[rows] |= has_no_box or name in _NEVER_OBJECTS
    if not placeholder.any():
        return truth
    first, kept = truth.where(int(placeholder.argmax())), truth.take(~placeholder)
    emptied = (kept.class_counts() == 0) & np.array([plain_name(name) in _NO_CLASS for name in names])
    return replace(kept, classes=_unlabelled(truth.classes, emptied)).assuming(
        f"Read {counted(int(placeholder.sum()), 'row')} without a real box, as in {first}, "
        f"as holding no object."
    )


def with_regions(truth: Truth, detections: Detections) -> Truth:
    """Read a class such as `__ignore__` or `DontCare` as regions, unless the detector reports it too."""
    names = truth.classes.all_names()
    is_region = np.array(
        [name.lstrip("_")[:1] in "iIdD" and plain_name(name) in _REGIONS for name in names], np.bool_
    )
    if not is_region.any() or not (is_region := is_region & (detections.class_counts() == 0)).any():
        return truth
    if not (region := is_region[truth.label]).any():
        return truth
    shown = format_list([name for name, flag in zip(names, is_region, strict=True) if flag])
    region |= False if truth.region is None else truth.region
    return replace(truth, region=region, classes=_unlabelled(truth.classes, is_region)).assuming(
        f"Read {shown} as regions, in which no detection counts as a false positive."
    )


def _unlabelled(classes: Classes, flags: Bools) -> Classes:
    flags = flags | np.array(classes.unlabelled or False)
    return replace(classes, unlabelled=flags.tolist()) if flags.any() else classes
