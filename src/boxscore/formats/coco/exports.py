"""COCO files whose fields mean something else than in COCO itself."""

from dataclasses import replace

import numpy as np

from boxscore._util.arrays import Floats, Ragged
from boxscore._util.wording import counted
from boxscore.formats.coco.boxes import box_notes, degrees_in_boxes
from boxscore.formats.coco.document import Document
from boxscore.formats.coco.fields import ANGLE_FIELDS, NESTED
from boxscore.formats.helpers.rotation import degrees_of, turned
from boxscore.formats.options import ReadOptions
from boxscore.tables.objects import AnyTable, Truth
from boxscore.tables.shapes import Masks


def as_exported(table: AnyTable, document: Document, options: ReadOptions) -> AnyTable:
    """Honour what annotation tools and scripts put into the format."""
    if table.masks is not None:
        table = replace(table, masks=_with_points_joined(table.masks))
    if isinstance(table, Truth) and table.crowd is not None and table.crowd.any() and _is_from_cvat(document):
        note = (
            f"{document.name} is CVAT's export, in which `iscrowd` marks a painted mask, so "
            f"{counted(int(table.crowd.sum()), 'such object')} must be found like any other."
        )
        table = replace(table, crowd=None).assuming(note)
    for note in box_notes(document, options):
        table = table.assuming(note)
    degrees = _degrees(document, options)
    return table if degrees is None else turned(table, degrees, options)


def _is_from_cvat(document: Document) -> bool:
    info = (document.header or {}).get("info")
    is_blank = isinstance(info, dict) and "contributor" in info and not any(info.values())
    return is_blank and f"{NESTED}occluded" in document.columns.present()


def is_from_label_studio(document: Document) -> bool:
    info = (document.header or {}).get("info")
    return isinstance(info, dict) and info.get("contributor") == "Label Studio"


def _degrees(document: Document, options: ReadOptions) -> Floats | None:
    columns = document.columns
    if (in_boxes := degrees_in_boxes(document, options)) is not None:
        return in_boxes if in_boxes.any() else None
    rotation = columns.numbers(f"{NESTED}rotation")
    # Corners say all that an angle beside them could.
    names = () if "poly" in columns.complete else (*ANGLE_FIELDS, f"{NESTED}angle", f"{NESTED}theta")
    stated = {name: angles for name in names if (angles := columns.numbers(name)) is not None}
    if not stated:
        return (
            None if rotation is None else degrees_of(rotation, "rotation", document.name, options, "degrees")
        )
    # Beside a user's own field of angles, the options describe that one, and CVAT's keeps its meaning.
    degrees = np.zeros(columns.rows) if rotation is None else np.nan_to_num(rotation)
    for name, angles in stated.items():
        if (more := degrees_of(np.where(degrees == 0, angles, 0), name, document.name, options)) is not None:
            degrees += more
    return degrees if degrees.any() else None


def _with_points_joined(masks: Masks) -> Masks:
    """Read a list of [x, y] points as one polygon, and not as many polygons of one point."""
    rings = masks.rings
    if not (rings.values == 2).any():
        return masks
    owner = np.repeat(np.arange(len(rings)), rings.lengths)
    is_points = np.bincount(owner, rings.values != 2, len(rings)) == 0
    firsts = rings.offsets[:-1][is_points & rings.filled]
    lengths, kept = rings.values.copy(), ~is_points[owner]
    lengths[firsts], kept[firsts] = masks.points.lengths[owner[firsts]], True
    return replace(
        masks, rings=Ragged.from_lengths(lengths[kept], np.bincount(owner[kept], minlength=len(rings)))
    )
