"""Warnings for the places where pycocotools has a plain bug, and so prints another number."""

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


class DifferenceWarning(UserWarning):
    """A number can differ from the one that pycocotools would give."""


def warn(message: str) -> None:
    """Warn at the line that called into this package."""
    here = Path(__file__).parent
    outside = (Path(frame.f_code.co_filename).parent != here for frame, _ in walk_stack(None))
    depth = next((level for level, is_outside in enumerate(outside) if is_outside), 0)
    warnings.warn(message, DifferenceWarning, stacklevel=depth + 2)


def check_ids(truth_ids: Collection[Any], detection_ids: Collection[Any]) -> None:
    numbered = [key for key in detection_ids if key is not None and not isinstance(key, str)]
    if 0 in truth_ids or min(numbered, default=1) <= 0:
        warn(ZERO_ID)
