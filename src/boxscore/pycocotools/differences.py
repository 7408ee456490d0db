"""Warnings: where pycocotools has a plain bug and prints another number, and where both score nonsense."""

import warnings
from collections.abc import Collection
from pathlib import Path
from traceback import walk_stack
from typing import Any

REPEATED_IDS = (
    "Annotation ids repeat. Every annotation is scored here, while pycocotools would score the last one "
    "with each id in the place of the others."
)
ZERO_ID = (
    "An annotation has the id 0, or a detection one below it. It is scored like any other here, while "
    "pycocotools would take its matches for misses."
)
POOLED_POSES = "With useCats = 0, poses are pooled here like boxes, while pycocotools would match none."
OTHER_CAP = "maxDets lacks {usual}, so the summary uses {largest} where pycocotools would print -1."
OTHER_AXES = (
    "The parameters differ from those that were evaluated. Images, categories, area ranges and caps are "
    "looked up by value here, while pycocotools would take whichever stood at the same position."
)
ODD_SHAPES = (
    "Some {side} have a negative width, height or area, or lie far beyond any picture. They are scored as "
    "pycocotools scores them. Check that boxes are x, y, width and height."
)


class DifferenceWarning(UserWarning):
    """A number can differ from the one that pycocotools would give."""


def warn(message: str, category: type[Warning] = DifferenceWarning) -> None:
    """Warn at the line that called into this package."""
    here = Path(__file__).parent
    outside = (Path(frame.f_code.co_filename).parent != here for frame, _ in walk_stack(None))
    depth = next((level for level, is_outside in enumerate(outside) if is_outside), 0)
    warnings.warn(message, category, stacklevel=depth + 2)


def warn_of_odd_shapes(side: str) -> None:
    """An untrained model must not end the run. The text names no record, so that a loop shows it once."""
    warn(ODD_SHAPES.format(side="true objects" if side == "truth" else side), UserWarning)


def check_ids(truth_ids: Collection[Any], detection_ids: Collection[Any]) -> None:
    numbered = [key for key in detection_ids if key is not None and not isinstance(key, str)]
    if 0 in truth_ids or min(numbered, default=1) <= 0:
        warn(ZERO_ID)
