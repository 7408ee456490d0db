# cython: boundscheck=True
"""Kernel: the one pass that `loadRes` makes over a list of boxes."""

from typing import Any

import cython


def size_boxes(records: list[Any], images: set[Any]) -> int:
    """Give each record its box's area and note its image. Return how many could be done."""
    done: cython.Py_ssize_t = 0
    previous: object = images
    try:
        for record in records:
            box = record["bbox"]
            record["area"] = box[2] * box[3]
            image = record["image_id"]
            if image is not previous:
                images.add(image)
                previous = image
            done += 1
    except (LookupError, TypeError):
        pass
    return done
