"""`Truth` or `Detections` as an Arrow table that `objects` reads back."""

from collections.abc import Callable, Sequence
from itertools import chain
from typing import Any

import numpy as np
import pyarrow as pa
from numpy.typing import NDArray

from boxscore._util.arrays import Floats
from boxscore.formats.helpers.arrow import from_attribute, from_numbers, from_texts
from boxscore.formats.helpers.writing import boxes_of, every_column
from boxscore.tables.catalogues import Key
from boxscore.tables.naming import image_key
from boxscore.tables.objects import Detections, Truth
from boxscore.tables.schema import (
    CLASSES,
    COORDINATES,
    CORNERS,
    IMAGE_SIZES,
    IMAGES,
    QUAD,
    SPLITS,
    column_called,
    columns_of,
    plain_name,
)
from boxscore.tables.shapes import BOX_LAYOUTS

# An attribute of such a name would be read back as something else.
_RESERVED = {
    *IMAGES,
    *CLASSES,
    *COORDINATES,
    *BOX_LAYOUTS,
    *chain(*IMAGE_SIZES),
    *columns_of(Detections)[0].spellings,
}


def kept_columns(table: Truth | Detections) -> set[str]:
    return {"quads", "sizes", *every_column(table)}


def arrow_table(table: Truth | Detections, spell: Callable[[str], str] = str) -> pa.Table:
    """Return a row for each object, then one for each image and class that has none.

    `spell` is applied to all text.
    """
    images, classes = table.images, table.classes
    bare_images, bare_classes = (
        np.flatnonzero(counts == 0) for counts in (table.image_counts(), table.class_counts())
    )
    image = np.concatenate([table.image, bare_images, np.full(len(bare_classes), -1)])
    label = np.concatenate([table.label, np.full(len(bare_images), -1), bare_classes])

    def looked_up(values: Sequence[Key] | Floats, positions: NDArray[Any]) -> pa.Array:
        if isinstance(values, np.ndarray):
            cells = from_numbers(values, np.isnan(values))
        elif all(isinstance(value, int) and abs(value) < 2**63 for value in values):
            cells = from_numbers(np.array(values, np.int64))
        else:
            cells = from_texts([spell(str(value)) for value in values])
        return cells.take(from_numbers(positions, positions < 0))

    def padded(values: NDArray[Any]) -> pa.ChunkedArray:
        is_flag = values.dtype == np.bool_
        cells = from_numbers(values.astype(np.int8)) if is_flag else from_numbers(values, np.isnan(values))
        return pa.chunked_array([cells, pa.nulls(len(image) - len(table), cells.type)])

    file_names = images.all_names()
    columns = {}
    if list(map(image_key, file_names)) != list(images.keys):
        columns["image_id"] = looked_up(images.keys, image)
    if images.file_names or not columns:
        columns["image"] = looked_up(file_names, image)
    if classes.names is not None:
        columns["class_id"] = looked_up(classes.keys, label)
    columns["class"] = looked_up(classes.keys if classes.names is None else classes.names, label)
    names, values = _coordinates(table)
    columns.update(zip(names, map(padded, values.T), strict=True))
    present = table.columns()
    columns.update(
        (each.key, padded(present[each.name])) for each in columns_of(type(table)) if each.name in present
    )
    if images.sizes is not None and (images.sizes > 0).any():
        columns["image_width"], columns["image_height"] = (looked_up(side, image) for side in images.sizes.T)
    if images.splits:
        columns["split"] = looked_up(images.splits, image)
    own = table.attributes.take(np.append(np.arange(len(table)), np.full(len(image) - len(table), -1)))
    for name, values in (classes.attributes.take(label) | images.attributes.take(image) | own).items():
        if not (images.splits and plain_name(name) in SPLITS):
            is_taken = plain_name(name) in _RESERVED or column_called(type(table), name)
            columns[f"attribute_{name}" if is_taken else spell(name)] = from_attribute(values, spell)
    return pa.Table.from_arrays(list(columns.values()), list(columns))


def _coordinates(table: Truth | Detections) -> tuple[Sequence[str], NDArray[Any]]:
    """Return the boxes as the source stated them: another layout would change their last bits."""
    if table.quads is not None:
        return QUAD, table.quads.reshape(-1, len(QUAD))
    boxes = boxes_of(table)
    return CORNERS[0] if boxes.corners else ("left", "top", "width", "height"), boxes.values
