"""The score on part of the images."""

from collections.abc import Collection
from dataclasses import replace

from boxscore.engine.result import Result
from boxscore.engine.scoring import score
from boxscore.tables.catalogues import Key
from boxscore.tables.selection import with_images


def on_images(result: Result, images: Collection[Key]) -> Result:
    """Evaluate again on the images with the given ids or file names."""
    rules, names = result.protocol, result.class_list.all_names()
    # The result's tables have been prepared, and had their classes left out or pooled, already.
    own = tuple((name, iou) for name, iou in rules.class_iou if name in names)
    remaining = replace(rules, preparation=(), ignored_classes=(), class_agnostic=False, class_iou=own)
    remaining = replace(remaining, shared_pixels="all", fills_holes=False)  # And their masks cut.
    return replace(score(with_images(result.tables, images), remaining), protocol=rules)
