"""COCO annotations as the engine's tables."""

from collections.abc import Mapping, Sequence
from dataclasses import dataclass, replace
from functools import cache, cached_property
from itertools import repeat
from typing import Any

import numpy as np

from boxscore._util.arrays import Indices, looked_up
from boxscore._util.ordering import Groups, grouped
from boxscore.formats.coco.document import Document, read_value
from boxscore.formats.coco.fields import Field, Kind, fields_for
from boxscore.formats.coco.reading import detections_of, truth_of
from boxscore.formats.options import ReadOptions
from boxscore.pycocotools.params import IOU_TYPES
from boxscore.tables.catalogues import UNKNOWN, Classes, Images, Key
from boxscore.tables.objects import Side

Record = dict[str, Any]

ID = Field("id", Kind.KEY)
AREA = Field("area", Kind.NUMBER)
# These play no part in pycocotools, whatever they hold.
_UNUSED = ("ignore", "difficult", "ignore_region", "file_name")


@dataclass(frozen=True, eq=False)
class AnnotationTable:
    table: Any
    """`Truth` or `Detections`, whose catalogues hold the ids that its rows use."""
    ids: Sequence[Any] | None = None
    """Each row's id; None for results, which are numbered from 1."""

    def within(self, images: Images, classes: Classes) -> Any:
        """Return the rows whose ids these catalogues list, numbered by them."""
        table = self.table
        new_image, new_label = _moves(self._image_of, images.keys), _moves(self._label_of, classes.keys)
        if len(images) * 16 < len(table.images):
            # One batch of a training loop should not cost a pass over the whole truth.
            parts = map(self._by_image.of, (new_image != UNKNOWN).nonzero()[0])
            table = table.take(np.concatenate([table.image[:0], *parts]))
        image, label = looked_up(new_image, table.image), looked_up(new_label, table.label)
        if len(table) and min(image.min(), label.min()) == UNKNOWN:
            rows = np.flatnonzero((image != UNKNOWN) & (label != UNKNOWN))
            table, image, label = table.take(rows), image[rows], label[rows]
        return replace(table, images=images, classes=classes, image=image, label=label)

    @cached_property
    def has_zero_id(self) -> bool:
        return 0 in (self.ids or ())

    @cached_property
    def _by_image(self) -> Groups:
        return grouped(self.table.image, len(self.table.images))

    @cached_property
    def _image_of(self) -> dict[Key, int]:
        return positions_by_key(self.table.images.keys)

    @cached_property
    def _label_of(self) -> dict[Key, int]:
        return positions_by_key(self.table.classes.keys)


def positions_by_key(keys: Sequence[Any]) -> dict[Any, int]:
    return dict(zip(keys, range(len(keys)), strict=True))


def _moves(old_position: Mapping[Key, int], listed: Sequence[Key]) -> Indices:
    """Return where each old key stands among the listed ones."""
    # The spare last entry takes the listed keys that are not among the old ones.
    moves = np.full(len(old_position) + 1, UNKNOWN, np.int32)
    positions = np.fromiter(map(old_position.get, listed, repeat(-1)), np.int32, len(listed))
    for at in np.flatnonzero(positions < 0).tolist():
        positions[at] = old_position.get(_as_read(listed[at]), -1)
    moves[positions] = np.arange(len(listed))
    return moves[:-1]


def _as_read(key: Key) -> Key:
    """The reader keeps an integer that is too long for 64 bits, such as a UUID's, as text."""
    return str(key) if isinstance(key, int) and not -(2**63) <= key < 2**63 else key


@cache
def fields_of(side: Side, *iou_types: str) -> tuple[Field, ...]:
    fields = (field for iou_type in iou_types for field in fields_for(side, iou_type))
    return tuple(dict.fromkeys(field for field in fields if field.name not in _UNUSED and not field.foreign))


RESULT_FIELDS = fields_of("detections", *IOU_TYPES)


def table_of(document: Document, side: Side) -> Any:
    # Without the header, an annotation of an unlisted image or category is no fault, as in pycocotools.
    bare = replace(document, header=None if document.header is None else {})
    return (truth_of if side == "truth" else detections_of)(bare, ReadOptions(side=side))


def read_records(name: str, records: Sequence[Record], side: Side, iou_type: str) -> Any:
    """Return the table of Python records, whose stated areas count on both sides."""
    fields = fields_of(side, iou_type)
    return table_of(read_value(name, records, fields if AREA in fields else (*fields, AREA)), side)
