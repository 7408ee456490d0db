"""The lists of images and categories in a COCO dataset."""

from collections.abc import Mapping
from typing import Any

import numpy as np

from boxscore.data.catalogues import Classes, Fact, ImageFacts, Images, Key
from boxscore.data.errors import InputError
from boxscore.data.keys import as_key
from boxscore.formats.coco.document import Document

LVIS_FACTS = {"neg_category_ids": Fact.ABSENT, "not_exhaustive_category_ids": Fact.NOT_EXHAUSTIVE}


def listed_images(document: Document) -> Images | None:
    if not (entries := _entries(document, "images", name="file_name")):
        return None
    file_names = [entry.get("file_name") or entry.get("coco_url") or "" for entry in entries.values()]
    try:
        sizes = np.array(
            [[entry.get(side) or None for entry in entries.values()] for side in ("width", "height")], float
        )
    except (TypeError, ValueError, OverflowError) as error:
        raise InputError(
            f"{document.name}: an image's `width` or `height` is not a number ({error})."
        ) from None
    named = list(map(str, file_names)) if any(file_names) else None
    return Images(list(entries), named, np.ascontiguousarray(sizes.T))


def listed_classes(document: Document) -> Classes | None:
    if not (entries := _entries(document, "categories", name="name")):
        return None
    names = [str(entry.get("name", key)) for key, entry in entries.items()]
    frequencies = [str(entry.get("frequency", "")) for entry in entries.values()]
    named = any("name" in entry for entry in entries.values())
    return Classes(list(entries), names if named else None, frequencies if any(frequencies) else None)


def lvis_facts(document: Document, images: Images, classes: Classes) -> ImageFacts | None:
    """Return what each image says of absent and incompletely annotated categories, if they say it."""
    entries = (document.header or {}).get("images")
    if not entries or not any(name in entries[0] or name in entries[-1] for name in LVIS_FACTS):
        return None
    image_of, label_of = (
        {key: index for index, key in enumerate(keys)} for keys in (images.keys, classes.keys)
    )
    try:
        rows = [
            (image_of[entry["id"]], label_of[category], fact.value)
            for name, fact in LVIS_FACTS.items()
            for entry in entries
            for category in entry.get(name) or ()
            if category in label_of
        ]
    except TypeError:
        raise InputError(
            f"{document.name}: {' and '.join(LVIS_FACTS)} must be lists of category ids."
        ) from None
    image, label, fact = np.ascontiguousarray(np.array(rows, np.int32).reshape(-1, 3).T)
    return ImageFacts(image, label, fact.astype(np.uint8))


def _entries(document: Document, section: str, name: str) -> dict[Key, Mapping[str, Any]]:
    """Return a section's entries by id. An id may be repeated only for the same thing."""
    entries = (document.header or {}).get(section) or []
    try:
        ids = [entry["id"] for entry in entries]
    except (TypeError, KeyError, IndexError):
        raise InputError(
            f"{document.name}: `{section}` must be a list of objects that each have an `id`."
        ) from None
    if not set(map(type, ids)) <= {int, str}:
        keys = [as_key(value) for value in ids]
        if None in keys:
            found = ids[keys.index(None)]
            raise InputError(
                f"{document.name}: the id {found!r:.40} in `{section}` is no whole number or string."
            )
        ids = keys
    by_id = dict(zip(ids, entries, strict=True))
    if len(by_id) < len(ids):
        for key, entry in zip(ids, entries, strict=True):
            if entry.get(name) != by_id[key].get(name):
                raise InputError(
                    f"{document.name}: the id {key!r} stands for both {entry.get(name)!r} and "
                    f"{by_id[key].get(name)!r} in `{section}`. Give each an id of its own."
                )
    return by_id
