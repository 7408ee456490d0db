"""The lists of images and categories in a COCO dataset."""

from collections.abc import Mapping
from functools import partial
from itertools import compress

import numpy as np

from boxscore._util.errors import InputError
from boxscore.formats.coco.attributes import other_fields
from boxscore.formats.coco.document import Document
from boxscore.formats.coco.fields import Field, Kind
from boxscore.tables.attributes import NO_ATTRIBUTES, Attributes
from boxscore.tables.catalogues import Classes, ImageLabels, Images, Key, Presence
from boxscore.tables.keys import as_key

LVIS_LISTS = {"neg_category_ids": Presence.ABSENT, "not_exhaustive_category_ids": Presence.NOT_EXHAUSTIVE}

SPLIT_FIELDS = ("split", "subset")
CAMERA_TRAP_FIELDS = ("seq_id", "location")
IMAGE_FIELDS = (
    Field("id", Kind.KEY, required=True),
    *(Field(name, Kind.KEY) for name in ("file_name", "coco_url")),
    *(Field(name, Kind.NUMBER) for name in ("width", "height")),
    *(Field(name, Kind.NUMBERS) for name in LVIS_LISTS),
    *(Field(name, Kind.KEY, foreign=True) for name in (*SPLIT_FIELDS, *CAMERA_TRAP_FIELDS)),
)


def listed_images(document: Document, attributes: Attributes = NO_ATTRIBUTES) -> Images | None:
    if (columns := document.images) is None or not columns.rows:
        return None
    ids, image = columns.keys("id")
    file_names = columns.texts("file_name")
    if "" in file_names:
        file_names = [name or url for name, url in zip(file_names, columns.texts("coco_url"), strict=True)]
    sizes = np.full((columns.rows, 2), np.nan)
    for side, name in enumerate(("width", "height")):
        if (lengths := columns.numbers(name)) is not None:
            sizes[:, side] = np.where(lengths == 0, np.nan, lengths)
    splits = next((columns.texts(name) for name in SPLIT_FIELDS if name in columns.present()), None)
    keys = ids if len(ids) == columns.rows else [ids[index] for index in image.tolist()]
    images = Images(keys, file_names if any(file_names) else None, sizes, attributes, splits)
    return images if keys is ids else images.take(_first_rows(document, "images", keys, file_names))


def listed_classes(document: Document) -> Classes | None:
    if not (entries := (document.header or {}).get("categories")):
        return None
    rule = (
        "`categories` must be a list of objects that each have an `id`, which is a whole number or a string."
    )
    if not isinstance(entries, list | tuple):
        raise InputError(f"{document.name}: {rule}")
    keys = [as_key(entry.get("id")) if isinstance(entry, Mapping) else None for entry in entries]
    lacking = np.array([key is None for key in keys])
    document.faults.report_rows(lacking, lambda row: f"{document.name}, category {row + 1}", lambda _: rule)
    if not (ids := [key for key in keys if key is not None]):
        return None
    entries = list(compress(entries, ~lacking))
    names = [str(entry.get("name", key)) for key, entry in zip(ids, entries, strict=True)]
    frequencies = [str(entry.get("frequency", "")) for entry in entries]
    named = any("name" in entry for entry in entries)
    attributes = Attributes(partial(other_fields, entries, {"id", "name", "frequency"}, document.name))
    classes = Classes(ids, names if named else None, frequencies if any(frequencies) else None, attributes)
    return classes.take(_first_rows(document, "categories", ids, names))


def lvis_image_labels(document: Document, classes: Classes) -> ImageLabels | None:
    """Return what each image says of absent and incompletely annotated categories, if they say it."""
    if (columns := document.images) is None:
        return None
    label_of = {key: label for label, key in enumerate(classes.keys)}
    parts = []
    for name, presence in LVIS_LISTS.items():
        if (lists := columns.lists(name)) is not None:
            image = np.repeat(columns.keys("id")[1], lists.lengths)
            label = np.array([label_of.get(key, -1) for key in lists.values.tolist()], np.int32)
            parts.append(
                [column[label >= 0] for column in (image, label, np.full(len(label), presence, np.uint8))]
            )
    return ImageLabels(*map(np.concatenate, zip(*parts, strict=True))) if parts else None


def _first_rows(document: Document, section: str, ids: list[Key], names: list[str]) -> list[int]:
    """Return the first row of each id. An id may be repeated only for the same thing."""
    first: dict[Key, int] = {}
    for row, key in enumerate(ids):
        if (name := names[first.setdefault(key, row)]) != names[row]:
            message = (
                f"{document.name}: the id {key!r} stands for both {name!r} and {names[row]!r} "
                f"in `{section}`. Give each an id of its own."
            )
            document.faults.report(("shared id", section), repr(names[row]), message)
    return list(first.values())
