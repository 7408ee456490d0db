"""A whole side as a list or a mapping with one sample an image, as `evaluate` is given it."""

from collections import Counter
from collections.abc import Mapping, Sequence
from dataclasses import replace
from os import PathLike
from typing import Any

import numpy as np

from boxscore._util.errors import InputError
from boxscore._util.wording import in_memory
from boxscore.formats.batches._samples import Samples
from boxscore.formats.batches.batch import (
    ANGLE,
    ShapeFields,
    angle_field,
    image_label_lists,
    image_labels_of,
    rows_of,
)
from boxscore.formats.batches.frameworks import CLASS_NAMES, Fields, is_sample, size_of
from boxscore.formats.batches.sides import Vocabulary, samples_of
from boxscore.formats.coco.header import LVIS_LISTS
from boxscore.formats.helpers.rotation import degrees_of, turned
from boxscore.formats.options import ReadOptions
from boxscore.tables.catalogues import Classes, Images, Key
from boxscore.tables.keys import number_keys
from boxscore.tables.naming import image_key
from boxscore.tables.objects import TABLE_TYPES, Table, Truth
from boxscore.tables.schema import IMAGE_FILES, IMAGES, SPLITS, plain_name
from boxscore.tables.source import Source


def holds_samples(given: Mapping[Any, Any] | Sequence[Any]) -> bool:
    if isinstance(given, Mapping) and is_sample(given):
        return False
    return is_sample(next(iter(given.values() if isinstance(given, Mapping) else given), None))


def read_samples(given: Any, options: ReadOptions) -> Table:
    name, layout, vocabulary = in_memory(options.side), options.boxes or "xyxy", Vocabulary({})
    fields = samples_of(given, name, options.shape, options.boxes, options.option("boxes"))
    samples = Samples(name, vocabulary.numbered(fields))
    kind = TABLE_TYPES[options.side]
    rows = rows_of(
        samples, kind, ShapeFields((options.shape.column,), with_boxes=True), layout, options.attributes
    )
    angles = rows.columns.pop(ANGLE, None)
    keys, label = number_keys("labels", rows.labels)
    image_labels = None
    if kind is Truth and any(map(samples.has, LVIS_LISTS)):
        keys, image_labels = image_labels_of(image_label_lists(samples), keys)
    images = _images(fields, samples.image_ids(), name)
    source = Source(
        name,
        "batch",
        layout,
        "object",
        has_attributes=True,
        lists_images=True,
        names_images=images is not None,
    )
    table = rows.table(kind, source, _classes(keys, vocabulary.texts, fields), label)
    sizes = [size_of(each) for each in fields]
    images = replace(
        images or Images(range(len(fields))),
        attributes=table.images.attributes,
        sizes=np.array([(np.nan, np.nan) if size is None else size for size in sizes])
        if any(size is not None for size in sizes)
        else None,
        splits=_values(fields, SPLITS[:1], (str,)),
    )
    table = replace(table, images=images)
    if angles is not None:
        degrees = degrees_of(angles, str(angle_field(samples.fields())), name, options)
        table = table if degrees is None else turned(table, degrees, options)
    return replace(table, image_labels=image_labels) if isinstance(table, Truth) else table


def _values(samples: Sequence[Fields], spellings: Sequence[str], kinds: tuple[type, ...]) -> list[Any] | None:
    """Return the first field of these names that has a value of these kinds in every sample."""
    names = {plain_name(name): name for name in samples[0] if isinstance(name, str)}
    for name in (names[spelling] for spelling in spellings if spelling in names):
        values = [_scalar(each.get(name)) for each in samples]
        if all(isinstance(value, kinds) for value in values):
            return values
    return None


def _scalar(value: Any) -> Any:
    if isinstance(value, PathLike):
        return str(value)
    return value.item() if getattr(value, "shape", None) in ((), (1,)) else value


def _images(samples: Sequence[Fields], ids: list[Key] | None, name: str) -> Images | None:
    """Return the images as the samples name them, or None if they do not."""
    if ids and (repeated := Counter(ids).most_common(1)[0])[1] > 1:
        raise InputError(f"{name}: image {repeated[0]!r} has several entries. Give each image once.")
    files = _values(samples, (*IMAGE_FILES, "image", "img"), (str,))
    keys = ids or files or _values(samples, (*IMAGES, "name", "id"), (str, int))
    # Ultralytics calls the first picture of every batch of arrays `image0.jpg`.
    if not keys or len(set(keys)) < len(keys):
        return None
    stems = [image_key(key) if isinstance(key, str) else key for key in keys]
    names = files or (list(map(str, keys)) if stems != keys else None)
    return Images(stems if len(set(stems)) == len(keys) else keys, names)


def _classes(keys: list[Key], texts: Mapping[Key, str], samples: Sequence[Fields]) -> Classes:
    names: dict[Key, str] = {}
    for own in {id(own): own for each in samples if (own := each.get(CLASS_NAMES))}.values():
        names |= own
    keys = [texts.get(key, key) for key in keys]
    return Classes(keys, [str(names.get(key, key)) for key in keys] if names else None)
