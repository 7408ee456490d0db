"""Dense masks made into run lengths, and the limits that all masks keep to."""

from collections.abc import Sequence
from itertools import chain
from typing import Any

import numpy as np
from numpy.typing import ArrayLike, NDArray

from boxscore._util.arrays import Ragged
from boxscore._util.errors import InputError
from boxscore._util.threads import in_parallel
from boxscore.tables import _runs
from boxscore.tables.shapes import Masks

MAX_SIDE = 1 << 20
MAX_PIXELS = (1 << 32) - 1
MAX_COORDINATE = 1e9
MAX_CROSSINGS = 1 << 24
"""How many pixel columns the edges of one mask's polygons may span in all."""

SIZE_LIMITS = f"a mask has at most {MAX_SIDE:,} pixels a side and {MAX_PIXELS:,} in all"
BAD_RUNS = "the mask's run lengths are corrupt: they must be counts that add up to its height times its width"
BAD_POLYGON = (
    f"a mask's coordinates must be numbers within {MAX_COORDINATE:,.0f} of zero, "
    f"and its edges may span {MAX_CROSSINGS:,} pixel columns in all"
)

# Pixels in one task: scanning fewer takes less time than starting a thread.
TASK_PIXELS = 1 << 24


def encode_dense(masks: ArrayLike | Sequence[ArrayLike]) -> Masks:
    """Compress an (n, height, width) array, or a list of masks of any sizes, in any memory order.

    Masks are booleans or integers, where all but 0 is foreground, or floats that are all 0 or 1.
    """
    stack = masks if isinstance(masks, list | tuple) else np.asarray(masks)
    if isinstance(stack, np.ndarray) and stack.ndim != 3 and stack.shape != (0,):
        raise InputError(f"Masks must have the shape (n, height, width), not {stack.shape}.")
    planes = [np.asarray(plane) for plane in stack]
    if isinstance(stack, np.ndarray) and stack.ndim == 3 and len(stack) > 1 and stack.flags.f_contiguous:
        strings = _runs.encode_interleaved(_pixels(stack).ravel("F"), len(stack))
    else:
        step = max(1, TASK_PIXELS // max([1, *(plane.size for plane in planes)]))
        tasks = [planes[start : start + step] for start in range(0, len(planes), step)]
        strings = list(chain.from_iterable(in_parallel(lambda task: list(map(_encode, task)), tasks)))
    return Masks.from_strings(
        np.array([plane.shape for plane in planes], np.int32).reshape(-1, 2),
        Ragged.from_lengths(np.frombuffer(b"".join(strings), np.uint8), np.fromiter(map(len, strings), int)),
    )


def _encode(plane: NDArray[Any]) -> bytes:
    if plane.ndim != 2:
        raise InputError(f"Each mask must have the shape (height, width), not {plane.shape}.")
    pixels = _pixels(plane)
    by_rows = abs(pixels.strides[0]) > abs(pixels.strides[1])
    return _runs.encode(pixels.ravel("C" if by_rows else "F"), plane.shape[0], plane.shape[1], by_rows)


def _pixels(masks: NDArray[Any]) -> NDArray[np.uint8]:
    """Check one mask or a stack of them, and return it as bytes."""
    height, width = masks.shape[-2:]
    if max(height, width) > MAX_SIDE or height * width > MAX_PIXELS:
        raise InputError(f"A mask is {width} x {height} pixels, but {SIZE_LIMITS}.")
    if masks.dtype.kind not in "biu" and not (
        masks.dtype.kind == "f" and ((masks == 0) | (masks == 1)).all()
    ):
        raise InputError(
            "Masks must hold booleans, or 0 and 1. Threshold probabilities first: `masks > 0.5`."
        )
    return (masks if masks.itemsize == 1 else masks != 0).view(np.uint8)
