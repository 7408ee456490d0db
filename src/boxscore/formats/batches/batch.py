"""A training loop's batch, copied into columns, and the tables that batches make."""

from collections.abc import Mapping, Sequence
from contextlib import suppress
from dataclasses import replace
from functools import lru_cache
from itertools import accumulate, chain, compress
from operator import eq
from typing import Any, NamedTuple, Self

import numpy as np

from boxscore._util.arrays import Bools, Floats, Indices, Offsets
from boxscore._util.errors import InputError
from boxscore._util.frozen import frozen
from boxscore._util.wording import counted
from boxscore.formats.batches._samples import Samples, fingerprints
from boxscore.formats.coco.header import LVIS_LISTS
from boxscore.protocols.rules import Protocol
from boxscore.protocols.shapes import SHAPES
from boxscore.tables.attributes import NO_ATTRIBUTES, Attributes, attributes_of
from boxscore.tables.catalogues import Classes, ImageLabels, Images, Key
from boxscore.tables.dataset import Dataset
from boxscore.tables.keys import number_keys
from boxscore.tables.objects import TABLE_TYPES, AnyTable, Detections, Side, Table, Truth, shape_columns
from boxscore.tables.schema import ANGLES, Column, columns_of, plain_name
from boxscore.tables.shapes import Boxes, Masks, blank_boxes
from boxscore.tables.source import Source

Sample = Any
"""One image's fields by name, each an array, a list or a tensor."""


MIXED_IDS = "Some images have an `image_id` and others have none. Give one to all or to none."


_SHAPE_FIELDS = [shape.column for shape in SHAPES.values()]
_KNOWN_FIELDS = frozenset(("labels", "image_id", "orig_size", *_SHAPE_FIELDS, *LVIS_LISTS))
_ANGLE_FIELDS = frozenset(name + ending for name in ANGLES for ending in ("", "s"))
ANGLE = "angle"
"""A column of `rows_of` that is no column of a table. Its caller must apply it or refuse it."""


@frozen
class BatchRows:
    """Rows in the order of their images. Numbering their classes is left until many batches are joined."""

    counts: list[int]
    """How many rows each image has."""
    labels: Offsets
    columns: dict[str, Any]
    """By their names in a table."""
    extras: list[dict[str, Any]] | None = None
    """If they are kept, each image's other fields: scalars, and lists that may have an entry for each row."""

    @classmethod
    def concatenate(cls, parts: Sequence["BatchRows"]) -> Self:
        # A part without rows may have other columns, or shapes of another size.
        filled = [part for part in parts if len(part.labels)] or parts[:1]
        names = dict.fromkeys(name for part in filled for name in part.columns)
        return cls(
            list(chain.from_iterable(part.counts for part in parts)),
            np.concatenate([part.labels for part in parts]),
            {name: _concatenated([part._column(name) for part in filled]) for name in names},
            None if parts[0].extras is None else [extra for part in parts for extra in part.extras or ()],
        )

    def _column(self, name: str) -> Any:
        """Return a column, or what its absence stands for."""
        if name in self.columns:
            return self.columns[name]
        for column in columns_of(Truth):
            if column.name == name:
                return column.typed(np.full(len(self.labels), np.nan))
        raise InputError(
            f"Some batches have `{name}` beside their other shapes and some do not. Give it to all or none."
        )

    def without(self, padding: Bools) -> "BatchRows":
        if not padding.any():
            return self
        rows, ends = np.flatnonzero(~padding), np.cumsum(self.counts)
        extras = self.extras and [
            {
                name: list(compress(value, ~padding[end - count : end]))
                if isinstance(value, list) and len(value) == count
                else value
                for name, value in extra.items()
            }
            for extra, count, end in zip(self.extras, self.counts, ends, strict=True)
        ]
        counts = np.bincount(self.image()[rows], minlength=len(self.counts)).tolist()
        return BatchRows(
            counts, self.labels[rows], {name: column[rows] for name, column in self.columns.items()}, extras
        )

    def attributes(self) -> tuple[Attributes, Attributes]:
        """Return those of the rows, and those of the images."""
        if not self.extras:
            return NO_ATTRIBUTES, NO_ATTRIBUTES
        of_rows: dict[str, Any] = {}
        for name in dict.fromkeys(name for extra in self.extras for name in extra):
            lists = [
                extra.get(name, [None] * count) for extra, count in zip(self.extras, self.counts, strict=True)
            ]
            if all(
                isinstance(each, list) and len(each) == count
                for each, count in zip(lists, self.counts, strict=True)
            ):
                of_rows |= attributes_of({name: value} for value in chain.from_iterable(lists))
        # A loader often wraps an image's own value in a tensor of one entry.
        of_images = attributes_of(
            {
                name: value[0] if isinstance(value, list) and len(value) == 1 else value
                for name, value in extra.items()
                if name not in of_rows
            }
            for extra in self.extras
        )
        return Attributes.of(of_rows), Attributes.of(of_images)

    def image(self) -> Indices:
        return np.arange(len(self.counts), dtype=np.int32).repeat(self.counts)

    def table(self, kind: type[AnyTable], source: Source, classes: Classes, label: Indices) -> AnyTable:
        of_rows, of_images = self.attributes()
        images = Images(range(len(self.counts)), attributes=of_images)
        return kind(
            source=source,
            images=images,
            classes=classes,
            image=self.image(),
            label=label,
            attributes=of_rows,
            **self.columns,
        )


@frozen
class Batch:
    ids: list[Key] | None
    truth: BatchRows
    detections: BatchRows
    image_labels: tuple[BatchRows, ...] = ()
    """The classes in each of LVIS's two lists, where the protocol uses them."""
    texts: Mapping[Key, str] | None = None
    """The labels that stand for text."""
    sizes: Floats | None = None
    """Each image's width and height, or NaN, where the protocol uses them."""

    @classmethod
    def concatenate(cls, parts: Sequence["Batch"]) -> "Batch":
        """Join batches that have the same fields and `box_forms`."""
        if len(parts) == 1:
            return parts[0]
        sides = zip(*((part.truth, part.detections, *part.image_labels) for part in parts), strict=True)
        truth, detections, *image_labels = map(BatchRows.concatenate, sides)
        ids = [key for part in parts for key in part.ids or ()]
        if 0 < len(ids) < len(truth.counts):
            raise InputError(MIXED_IDS)
        texts = {label: text for part in parts if part.texts for label, text in part.texts.items()}
        sizes = [part.sizes for part in parts if part.sizes is not None]
        return cls(
            ids or None, truth, detections, tuple(image_labels), texts, np.vstack(sizes) if sizes else None
        )

    def __len__(self) -> int:
        return len(self.truth.counts)

    def box_forms(self) -> dict[str, bool | None]:
        """For each side that has rows: whether its boxes are corners, or None if it has no boxes."""
        sides = {"targets": self.truth, "preds": self.detections}
        return {
            name: side.columns["boxes"].corners if "boxes" in side.columns else None
            for name, side in sides.items()
            if len(side.labels)
        }

    def class_keys(self) -> list[Any]:
        """Return the labels that occur, in order."""
        return sorted(number_keys("labels", np.concatenate([self.truth.labels, self.detections.labels]))[0])

    def in_one_class(self) -> "Batch":
        truth, detections = (
            replace(side, labels=np.zeros_like(side.labels)) for side in (self.truth, self.detections)
        )
        return replace(self, truth=truth, detections=detections)

    def dataset(self, names: Mapping[Key, str], layout: str | None = None) -> Dataset:
        """Return the tables, with images by position and classes as they first appear."""
        keys, true_label = number_keys("labels", self.truth.labels)
        keys, found_label = number_keys("labels", self.detections.labels, known=keys)
        image_labels = None
        if self.image_labels:
            keys, image_labels = image_labels_of(self.image_labels, keys)
        if self.texts:
            keys = [self.texts.get(key, key) for key in keys]
        classes = Classes(keys, [names.get(key, str(key)) for key in keys])
        truth = self.truth.table(Truth, Source("targets", "batch", layout, "object"), classes, true_label)
        detections = self.detections.table(
            Detections, Source("preds", "batch", layout, "object"), classes, found_label
        )
        attributes = detections.images.attributes | truth.images.attributes
        images = replace(truth.images, attributes=attributes, sizes=self.sizes)
        return Dataset(
            replace(truth, images=images, image_labels=image_labels), replace(detections, images=images)
        )

    def truth_fingerprints(self) -> list[bytes]:
        """Return a fingerprint of each image's truth, the same in whichever batch it comes."""
        counts, optional = self.truth.counts, {}
        columns: list[Any] = [(side.labels, side.counts) for side in (*self.image_labels, self.truth)]
        for name, column in self.truth.columns.items():
            if isinstance(column, Masks):
                characters = np.diff(column.strings.offsets[[0, *accumulate(counts)]]).tolist()
                columns += (column.sizes, counts), (column.strings.values, characters)
            elif isinstance(column, Boxes) or column.ndim > 1:
                columns.append((column.values if isinstance(column, Boxes) else column, counts))
            else:
                optional[name] = column
        return fingerprints(columns, optional, counts)


def read_batch(
    preds: Sequence[Sample],
    targets: Sequence[Sample],
    protocols: Sequence[Protocol],
    layout: str,
    *,
    keep: bool = False,
    true_layout: str | None = None,
) -> Batch:
    """Copy the fields that the protocols score, and with `keep` the others too.

    `true_layout` is that of the targets, where it differs.
    """
    found, true = Samples("preds", preds), Samples("targets", targets)
    if len(found.counts) != len(true.counts):
        raise InputError(
            f"`preds` has {counted(len(found.counts), 'image')}, but `targets` has {len(true.counts):,}. "
            "Give an image without objects a dict of empty arrays."
        )
    # The scores first: if they are missing, the two lists are probably swapped.
    shapes = ShapeFields(
        [rules.shape.column for rules in protocols], not all(map(_sizes_by_pixels, protocols))
    )
    detections = rows_of(found, Detections, shapes, layout, keep)
    needed = [name for rules in protocols for name in rules.attributes]
    truth = rows_of(true, Truth, shapes, true_layout or layout, keep, needed)
    for samples, rows in (found, detections), (true, truth):
        if (angles := rows.columns.pop(ANGLE, None)) is not None and np.nan_to_num(angles).any():
            raise InputError(
                f"{samples.name}: `{angle_field(samples.fields())}` may turn the boxes. Give turned boxes as "
                '`quads`, with iou_type="obb", or leave the field out if they are upright.'
            )
    image_labels = image_label_lists(true) if any(rules.verified_labels_only for rules in protocols) else ()
    return Batch(_image_ids(found, true), truth, detections, image_labels)


def image_label_lists(targets: Samples) -> tuple[BatchRows, ...]:
    return tuple(
        BatchRows(listed.counts, listed.labels(), {}) for listed in map(targets.labelled_by, LVIS_LISTS)
    )


def image_labels_of(lists: Sequence[BatchRows], keys: Sequence[Key]) -> tuple[list[Key], ImageLabels]:
    """Return the keys of the classes with any new ones added, and the labels on that numbering."""
    listed = BatchRows.concatenate(lists)
    keys, label = number_keys("labels", listed.labels, known=keys)
    kinds = np.array([*LVIS_LISTS.values()], np.uint8).repeat([len(part.labels) for part in lists])
    return keys, ImageLabels(listed.image() % len(lists[0].counts), label, kinds)


class ShapeFields(NamedTuple):
    scored: Sequence[str]
    with_boxes: bool
    """Whether boxes beside other shapes are read too."""


def rows_of(
    samples: Samples,
    kind: type[Table],
    shapes: ShapeFields,
    layout: str,
    keep: bool,
    needed: Sequence[str] = (),
) -> BatchRows:
    """Copy one side. Of its other fields, `keep` copies all, and else only the `needed` ones."""
    columns, fields = {}, fields_of_columns(kind.side, samples.fields())
    for column, field in fields:
        columns[column.name] = column.typed(samples.numbers(field, None if column.required else np.nan))
    if "boxes" in shapes.scored and (angle := angle_field(samples.fields())):
        # An angle that is not one number an object, such as that of an augmentation, turns no box.
        with suppress(InputError):
            columns[ANGLE] = samples.numbers(angle, 0)
    known = samples.fields().difference(needed) if needed else frozenset()
    known = _KNOWN_FIELDS.union(field for _, field in fields) if keep else known
    rows = BatchRows(
        samples.counts,
        samples.labels(),
        _shapes(samples, shapes, layout) | columns,
        samples.extras(known) if keep or needed else None,
    )
    return rows.without(_padding(rows, layout))


@lru_cache(64)
def fields_of_columns(side: Side, fields: frozenset[Any]) -> list[tuple[Column, str]]:
    """Return the field that holds each of a side's columns. A loop names them in the plural."""
    spelt = {
        plain_name(field): field for field in sorted(field for field in fields if isinstance(field, str))
    }
    found = []
    for column in columns_of(TABLE_TYPES[side]):
        field = next((spelt[name] for name in (f"{column.key}s", *column.spellings) if name in spelt), None)
        if field or column.required:
            found.append((column, field or f"{column.key}s"))
    return found


@lru_cache(64)
def angle_field(fields: frozenset[Any]) -> str | None:
    names = sorted(field for field in fields if isinstance(field, str))
    return next((name for name in names if plain_name(name) in _ANGLE_FIELDS), None)


def _padding(rows: BatchRows, layout: str) -> Bools:
    """Flag the rows of -1 or 0 that bring all images of a batch to one length."""
    columns = rows.columns
    if "boxes" in columns:
        blank = blank_boxes(columns["boxes"], "xyxy" if "quads" in columns else layout)
        if "masks" in columns and blank.any():
            blank &= columns["masks"].blank_strings
    elif "masks" in columns:
        blank = columns["masks"].blank_strings & (rows.labels <= 0)
    else:
        blank = rows.labels == -1
    # A detector's own box of zeros is a false positive.
    return blank & (columns["score"] <= 0) if "score" in columns and blank.any() else blank


def _shapes(samples: Samples, fields: ShapeFields, layout: str) -> dict[str, Any]:
    given: dict[str, Any] = {field: samples.shapes(field) for field in fields.scored}
    if "boxes" not in given and fields.with_boxes and samples.has("boxes"):
        given["boxes"] = samples.shapes("boxes")
    try:
        if given.keys() == {"boxes"}:  # They are a copy already.
            return {"boxes": Boxes.from_layout(given["boxes"], layout)}
        return shape_columns(layout=layout, **dict.fromkeys(_SHAPE_FIELDS) | given)
    except InputError as error:
        raise InputError(f"{samples.name}: {error}") from None


def _sizes_by_pixels(protocol: Protocol) -> bool:
    """Otherwise a box that comes beside another shape gives the object's size."""
    return protocol.shape.column == "masks" and protocol.detection_area == "shape"


def _image_ids(found: Samples, true: Samples) -> list[Key] | None:
    found_ids, true_ids = found.image_ids(), true.image_ids()
    if found_ids and true_ids and found_ids != true_ids:
        index = list(map(eq, found_ids, true_ids)).index(False)
        raise InputError(
            f"preds[{index}] is of image {found_ids[index]!r}, but targets[{index}] is of image "
            f"{true_ids[index]!r}. Give both lists in the same order."
        )
    return true_ids or found_ids


def _concatenated(columns: list[Any]) -> Any:
    if isinstance(first := columns[0], Boxes):
        return replace(first, values=np.concatenate([boxes.values for boxes in columns]))
    return Masks.concatenate(columns) if isinstance(first, Masks) else np.concatenate(columns)
