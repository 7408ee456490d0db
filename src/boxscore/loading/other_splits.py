"""Telling that detections are on another split than the one that was read."""

from pathlib import Path

import numpy as np

from boxscore._util.errors import InputError
from boxscore._util.messages import Message, Remedy
from boxscore._util.wording import format_list
from boxscore.tables.catalogues import UNKNOWN, Images
from boxscore.tables.naming import find_images
from boxscore.tables.objects import Detections, Truth


def advice_on_split(detected: Images, others: Images) -> str | Remedy:
    """Name the split of the images that were not chosen, if the detected ones lie in one."""
    found = find_images(detected, others)
    splits = {others.splits[at] for at in found if at != UNKNOWN} if others.splits else set()
    if len(splits) == 1 and all(splits):
        return Remedy("split", splits.pop(), "Choose the split that the detector ran on, with {}.")
    return "Choose the split that the detector ran on."


def strays_in_other_splits(truth: Truth, detections: Detections, strays: list[int], rule: str) -> str:
    """Refuse detections that all lie in one unread split of a YOLO dataset. Else say where the strays lie.

    The splits may share names such as `0001`, so leaving out the strays would give a wrong number.
    """
    if truth.source.format != "yolo":
        return ""
    from boxscore.formats.text.yolo_dataset import images_by_split

    is_found = {
        split: np.array(find_images(detections.images, Images(keys))) != UNKNOWN
        for split, keys in images_by_split(Path(truth.source.name)).items()
    }
    homes = [split for split, found in is_found.items() if found[strays].any()]
    whole = [split for split in homes if is_found[split][detections.image_counts() > 0].all()]
    if whole and (rule == "refuse" or "split" not in truth.source.given_options):
        raise InputError(
            f"{detections.source.name}: the detections are all on images of the `{whole[0]}` split of "
            f"{truth.source.name}, and the split that was read lacks "
            f"{format_list(detections.images.take(strays).all_names(), 3)}.",
            Remedy("split", whole[0]),
        )
    if not homes:
        return ""
    return Message(
        f"Other splits of {truth.source.name} have such images ({format_list(homes)}).",
        Remedy("split", sentence="Choose one or several with {}."),
    )
