"""Keeping some of a table's images, so that detections on the others are no fault."""

from collections.abc import Sequence
from dataclasses import replace

import numpy as np

from boxscore.tables.objects import AnyTable, Truth
from boxscore.tables.selection import only_images


def narrowed(table: AnyTable, kept: Sequence[int]) -> AnyTable:
    """Keep the images at these positions. Truth remembers the rest as its `other_images`."""
    chosen = only_images(table, kept)
    if not isinstance(chosen, Truth):
        return chosen
    others = table.images.take(np.setdiff1d(np.arange(len(table.images)), kept).tolist())
    others = others if chosen.other_images is None else others.joined(chosen.other_images)
    return replace(chosen, other_images=others)
