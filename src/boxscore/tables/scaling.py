"""Turning coordinates that are fractions of an image into pixels."""

from dataclasses import replace

import numpy as np

from boxscore._util.arrays import Ragged
from boxscore._util.errors import InputError
from boxscore._util.messages import Remedy
from boxscore._util.wording import counted, format_list
from boxscore.tables.objects import AnyTable, Detections, Table, Truth
from boxscore.tables.shapes import Boxes

GIVE_PICTURES = Remedy("images", sentence="Name the folder of pictures with {}.")


def is_normalised(table: Table) -> bool:
    return table.boxes is not None and table.boxes.normalised


def unsized_images(table: Table) -> list[int]:
    """Return the images that have rows but no known size."""
    unsized = ~(table.images.known_sizes() > 0).all(axis=1)
    if not unsized.any():
        return []
    return np.flatnonzero(unsized & (np.bincount(table.image, minlength=len(table.images)) > 0)).tolist()


def require_sizes(table: Table, purpose: str) -> None:
    if lacking := unsized_images(table):
        names = format_list([table.images.name(index) for index in lacking])
        raise InputError(
            f"{table.source.name}: {purpose} needs the size of {counted(len(lacking), 'image')} ({names}).",
            GIVE_PICTURES,
        )


def in_pixels(table: AnyTable) -> AnyTable:
    """Scale normalised shapes by their images' sizes, which must be known."""
    if table.boxes is None or not table.boxes.normalised:
        return table
    require_sizes(table, "the boxes are normalised, and turning them into pixels")
    factors = np.tile(table.images.known_sizes(), 2).take(table.image, axis=0)
    sizes = factors[:, :2]
    masks, keypoints, quads = table.masks, table.keypoints, table.quads
    if masks is not None:
        scales = np.repeat(sizes, masks.points.lengths // 2, axis=0).reshape(-1)
        masks = replace(masks, points=Ragged(masks.points.values * scales, masks.points.offsets))
    if keypoints is not None:
        keypoints = keypoints * np.column_stack([sizes, np.ones(len(sizes))])[:, None, : keypoints.shape[2]]
    if quads is not None:
        quads = quads * sizes[:, None]
    boxes = Boxes(np.multiply(table.boxes.values, factors, out=factors), table.boxes.corners)
    return replace(table, boxes=boxes, masks=masks, keypoints=keypoints, quads=quads)


def in_common_units(truth: Truth, detections: Detections) -> tuple[Truth, Detections]:
    """Return both tables in pixels or, if both are normalised and sizes are lacking, as they are."""
    both = all(is_normalised(table) or not len(table) for table in (truth, detections))
    if both and any(is_normalised(table) and unsized_images(table) for table in (truth, detections)):
        return _marked_normalised(truth), _marked_normalised(detections)
    return in_pixels(truth), in_pixels(detections)


def _marked_normalised(table: AnyTable) -> AnyTable:
    return table if table.boxes is None else replace(table, boxes=replace(table.boxes, normalised=True))
