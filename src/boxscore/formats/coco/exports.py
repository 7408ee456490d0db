"""COCO files whose fields mean something else than in COCO itself."""

from dataclasses import replace

import numpy as np

from boxscore._util.arrays import Floats, Ragged
from boxscore._util.wording import counted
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
    degrees = _degrees(document, options)
    return table if degrees is None else turned(table, degrees, options)


def _is_from_cvat(document: Document) -> bool:
    info = (document.header or {}).get("info")
    is_blank = isinstance(info, dict) and "contributor" in info and not any(info.values())
    return is_blank and f"{NESTED}occluded" in document.columns.present()


def _degrees(document: Document, options: ReadOptions) -> Floats | None:
    columns = document.columns
    if (degrees := columns.numbers(f"{NESTED}rotation")) is not None:
        return degrees_of(degrees, "rotation", document.name, options, documented="degrees")
    # Corners say all that an angle beside them could.
    for name in () if "poly" in columns.complete else ANGLE_FIELDS:
        if (angles := columns.numbers(name)) is not None:
            return degrees_of(angles, name, document.name, options)
    return None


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
