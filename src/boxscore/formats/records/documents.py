"""The records of a whole document: a list, a mapping by image, or one record that holds all."""

from collections.abc import Container, Mapping
from typing import Any

from boxscore.formats.records.columns import meaning_of
from boxscore.tables.schema import plain_name, split_kind

# What documents call their parts. No image has such a name.
_PARTS = {
    *("images", "items", "frames", "samples", "records", "rows", "data", "results", "info", "metadata"),
    *("annotations", "predictions", "detections", "objects", "instances", "labels", "boxes", "bboxes"),
}


def records_of(document: Any, wanted: Container[str] = ()) -> list[Any]:
    """`wanted` are the names of fields that the user has given a role."""
    if not isinstance(document, Mapping):
        return list(document) if isinstance(document, list | tuple) else [document]
    if not is_by_image(document, wanted):
        return [document]
    key = "split" if all(split_kind(str(name)) for name in document) else "image"
    return [
        {**entry, key: name} if isinstance(entry, Mapping) else {key: name, "objects": entry}
        for name, entry in document.items()
    ]


def is_by_image(document: Mapping[Any, Any], wanted: Container[str] = ()) -> bool:
    return not any(
        isinstance(entry, str | int | float)
        or (isinstance(name, str) and (name in wanted or plain_name(name) in _PARTS or meaning_of(name)))
        for name, entry in document.items()
    )
