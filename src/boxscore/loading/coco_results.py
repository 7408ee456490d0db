"""What the class ids in a list of COCO results mean, where they are not the truth's own."""

from collections.abc import Mapping
from dataclasses import replace

from boxscore._util.messages import Message, Remedy
from boxscore._util.wording import format_list
from boxscore.loading.class_maps import COCO_IDS, by_rule
from boxscore.tables.catalogues import UNKNOWN, Key
from boxscore.tables.naming import as_number, find_classes, has_names, image_key
from boxscore.tables.objects import Detections, Truth

_YOLO_FORMATS = ("yolo", "ultralytics-ndjson")


def _is_results_list(detections: Detections) -> bool:
    """A selection of rows calls them `row`, and then only a whole dataset has the images' sizes."""
    source = detections.source
    is_list = source.unit == "record" or (source.unit == "row" and detections.images.sizes is None)
    return source.format == "coco" and is_list


def with_stated_names_weighed(
    detections: Detections, truth: Truth | None, class_table: Mapping[Key, Key]
) -> Detections:
    """Keep the names from `category_name` only where they, and not the ids, are the truth's."""
    stated, source = detections.classes, detections.source
    if stated.names is None or not _is_results_list(detections):
        return detections
    if truth is not None and source.given_options & {"dt_names", "class_names"}:
        return detections
    numbered = replace(detections, classes=replace(stated, names=None))
    if "class_rule" in source.given_options or any(isinstance(as_number(key), int) for key in class_table):
        return numbered
    if truth is None or class_table:
        return detections
    if not has_names(truth.classes):
        return numbered
    by_name, by_id = find_classes(stated, truth.classes), find_classes(numbered.classes, truth.classes)
    if by_name == by_id or set(by_name) == {UNKNOWN}:
        return numbered
    if UNKNOWN in by_id or UNKNOWN not in by_name:
        return detections.assuming(f"The classes in {source.name} pair by `category_name`, not by their ids.")
    differing = [
        f"{name} as {truth.classes.name(label)}"
        for name, named, label in zip(stated.names, by_name, by_id, strict=True)
        if named != label
    ]
    return numbered.warning(
        Message(
            f"The truth has every `category_id` in {source.name} but not every `category_name`, so classes "
            f"pair by id: {format_list(differing)}.",
            Remedy("class_map", sentence="If that is wrong, pair the names with {}."),
        )
    )


def yolo_classes(truth: Truth, detections: Detections) -> tuple[Mapping[Key, Key], Detections]:
    """Return the YOLO class of each id in Ultralytics' `predictions.json`, and the detections with a note.

    Its ids count from 1, from 0 in older releases, or are COCO's. Only the ids themselves and the fields
    beside them choose. No box is looked at, so the checks can still find that the choice was wrong.
    """
    ids, known = ({key for key in each.classes.keys if isinstance(key, int)} for each in (detections, truth))
    if (
        truth.source.format not in _YOLO_FORMATS
        or not _is_results_list(detections)
        or "class_map" in detections.source.given_options
        or has_names(detections.classes)
        or not (0 < len(ids) == len(detections.classes) and 0 < len(known) == len(truth.classes))
    ):
        return {}, detections
    opening, last = f"The class ids in {detections.source.name} are read as", max(known)
    is_coco = any("val2017" in file or "test2017" in file for file in truth.source.files[:1])
    if min(ids) <= 0:
        return {}, detections.assuming(f"{opening} they are, since they start at {min(ids)}.")
    if ids <= set(COCO_IDS) and last < 80 and ((max(ids) > 80 and last == 79) or is_coco):
        rule, reading = "coco91-80", "COCO's 1 to 90, as Ultralytics writes them for that dataset"
    elif _has_ultralytics_file_names(detections):
        rule, reading = "-1", "counting from 1, as Ultralytics writes them beside a `file_name`"
    elif max(ids) == last + 1:
        rule, reading = "-1", f"counting from 1: none is 0, and the truth has no class {last + 1}"
    else:
        return {}, detections.warning(
            Message(
                f"{opening} counting from 0, though none is 0. Ultralytics counts from 1 since 8.3.49.",
                Remedy("class_map", "-1", "Pass {} if they do,"),
                Remedy("class_map", "0", "or {} if they are right."),
            )
        )
    keys = detections.classes.keys
    table = {
        key: new for key, new in zip(keys, by_rule(rule, keys, truth.classes), strict=True) if new is not None
    }
    return table, detections.assuming(f"{opening} {reading}.")


def _has_ultralytics_file_names(detections: Detections) -> bool:
    """Its `image_id` is the stem of its `file_name`."""
    images = detections.images
    return bool(images.file_names) and all(
        as_number(image_key(str(key))) == as_number(image_key(name))
        for key, name in zip(images.keys, images.file_names or (), strict=True)
    )
