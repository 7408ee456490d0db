"""A training loop's batch, copied and checked, and the tables that batches make."""

import warnings
from collections.abc import Mapping, Sequence
from dataclasses import dataclass, replace
from itertools import accumulate, chain
from operator import eq
from typing import Any, Self

import numpy as np

from boxscore import geometry
from boxscore._util.arrays import Indices, Offsets
from boxscore._util.errors import InputError
from boxscore._util.wording import counted
from boxscore.formats.batches._samples import Samples, fingerprints
from boxscore.formats.coco.header import LVIS_LISTS
from boxscore.loading.checks.problems import refuse_fatal
from boxscore.loading.checks.values import are_plainly_sound, finite_rows, value_problems
from boxscore.protocols.rules import Protocol
from boxscore.tables.catalogues import Classes, ImageLabels, Images, Key
from boxscore.tables.dataset import Dataset
from boxscore.tables.keys import number_keys
from boxscore.tables.masks import MAX_COORDINATE
from boxscore.tables.objects import AnyTable, Detections, Truth, shape_columns
from boxscore.tables.shapes import Boxes, Masks
from boxscore.tables.source import Source

Sample = Any
"""One image's fields by name, each an array, a list or a tensor."""

MIXED_IDS = "Some images have an `image_id` and others have none. Give one to all or to none."
# It names no box, so that a loop shows it once.
_INVERTED_BOXES = (
    "Some boxes in `preds`, read as {}, have a negative width or height, and can match nothing. An untrained "
    "model makes such boxes; for any other, check the layout."
)
_NO_BOXES = Boxes.from_layout([], "xyxy")
_SHAPE_FIELDS = {"bbox": "boxes", "segm": "masks", "keypoints": "keypoints", "obb": "quads"}


@dataclass(frozen=True, eq=False)
class BatchRows:
    """Rows in the order of their images. Numbering their classes is left until many batches are joined."""

    counts: list[int]
    """How many rows each image has."""
    labels: Offsets
    columns: dict[str, Any]
    """By their names in a table."""

    @classmethod
    def concatenate(cls, parts: Sequence["BatchRows"]) -> Self:
        # A part without rows may have other columns, or shapes of another size.
        filled = [part.columns for part in parts if len(part.labels)] or [parts[0].columns]
        return cls(
            list(chain.from_iterable(part.counts for part in parts)),
            np.concatenate([part.labels for part in parts]),
            {name: _concatenated([columns[name] for columns in filled]) for name in filled[0]},
        )

    def image(self) -> Indices:
        return np.arange(len(self.counts), dtype=np.int32).repeat(self.counts)

    def table(self, kind: type[AnyTable], source: Source, classes: Classes, label: Indices) -> AnyTable:
        images = Images(range(len(self.counts)))
        return kind(
            source=source, images=images, classes=classes, image=self.image(), label=label, **self.columns
        )


@dataclass(frozen=True, eq=False)
class Batch:
    ids: list[Key] | None
    truth: BatchRows
    detections: BatchRows
    image_labels: tuple[BatchRows, ...] = ()
    """The classes in each of LVIS's two lists, where the protocol uses them."""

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
        return cls(ids or None, truth, detections, tuple(image_labels))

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

    def dataset(self, names: Mapping[Key, str]) -> Dataset:
        """Return the tables, with images by position and classes as they first appear."""
        keys, true_label = number_keys("labels", self.truth.labels)
        keys, found_label = number_keys("labels", self.detections.labels, known=keys)
        image_labels = None
        if self.image_labels:
            listed = BatchRows.concatenate(self.image_labels)
            keys, listed_label = number_keys("labels", listed.labels, known=keys)
            kinds = np.array([*LVIS_LISTS.values()], np.uint8).repeat(
                [len(part.labels) for part in self.image_labels]
            )
            image_labels = ImageLabels(listed.image() % len(self), listed_label, kinds)
        classes = Classes(keys, [names.get(key, str(key)) for key in keys])
        truth = self.truth.table(Truth, Source("targets", "arrays"), classes, true_label)
        detections = self.detections.table(Detections, Source("preds", "arrays"), classes, found_label)
        return Dataset(replace(truth, image_labels=image_labels), detections)

    def truth_digests(self) -> list[bytes]:
        """Return a fingerprint of each image's truth, the same in whichever batch it comes."""
        counts = self.truth.counts
        columns: list[Any] = [(side.labels, side.counts) for side in (*self.image_labels, self.truth)]
        for column in self.truth.columns.values():
            if isinstance(column, Masks):
                characters = np.diff(column.strings.offsets[[0, *accumulate(counts)]]).tolist()
                columns += (column.sizes, counts), (column.strings.values, characters)
            else:
                columns.append((column.values if isinstance(column, Boxes) else column, counts))
        return fingerprints(columns, len(counts))


def read_batch(
    preds: Sequence[Sample], targets: Sequence[Sample], protocols: Sequence[Protocol], layout: str
) -> Batch:
    """Copy the fields that the protocols score."""
    found, true = Samples("preds", preds), Samples("targets", targets)
    if len(found.counts) != len(true.counts):
        raise InputError(
            f"`preds` has {counted(len(found.counts), 'image')}, but `targets` has {len(true.counts):,}. "
            "Give an image without objects a dict of empty arrays."
        )
    scores = {"score": found.numbers("scores")}
    flags = {
        "area": true.numbers("area", np.nan),
        "crowd": true.flags("iscrowd"),
        "difficult": true.flags("difficult"),
    }
    image_labels = []
    if any(protocol.verified_labels_only for protocol in protocols):
        lists = map(true.labelled_by, LVIS_LISTS)
        image_labels = [BatchRows(listed.counts, listed.labels(), {}) for listed in lists]
    return Batch(
        _image_ids(found, true),
        BatchRows(true.counts, true.labels(), _shapes(true, protocols, layout) | flags),
        BatchRows(found.counts, found.labels(), _shapes(found, protocols, layout) | scores),
        tuple(image_labels),
    )


def check_batch(batch: Batch, protocols: Sequence[Protocol], layout: str) -> None:
    """Refuse now whatever matching would refuse later, or score wrongly. Inverted predictions are scored."""
    if _is_plainly_sound(batch.truth, protocols) and _is_plainly_sound(batch.detections, protocols):
        return
    truth = _located(batch.truth, Truth, "targets", layout)
    detections = _located(batch.detections, Detections, "preds", layout)
    refuse_fatal(value_problems(truth))
    problems = list(value_problems(detections))
    if problems and len(finite_rows(detections)) < len(detections):
        refuse_fatal(problems)
    for protocol in protocols:
        geometry.prepare(truth, detections, protocol)
    if problems:
        warnings.warn(_INVERTED_BOXES.format(layout), stacklevel=3)


def _is_plainly_sound(side: BatchRows, protocols: Sequence[Protocol]) -> bool:
    """Tell at little cost. Masks always take the whole check."""
    columns = side.columns
    if "masks" in columns:
        return False
    if (points := columns.get("keypoints", columns.get("quads"))) is not None and len(points):
        sizes = {len(rules.keypoint_sigmas) if rules.iou_type == "keypoints" else 4 for rules in protocols}
        if sizes != {points.shape[1]} or not np.abs(points).max(initial=0) <= MAX_COORDINATE:
            return False
    return are_plainly_sound(columns.get("boxes", _NO_BOXES), columns.get("score"), columns.get("area"))


@dataclass(frozen=True, eq=False, kw_only=True)
class _InBatch(Source):
    counts: Sequence[int]

    def where(self, row: int) -> str:
        index = int(np.searchsorted(np.cumsum(self.counts), row, side="right"))
        return f"{self.name}[{index}], object {row - sum(self.counts[:index])}"


def _located(objects: BatchRows, kind: type[AnyTable], name: str, layout: str) -> AnyTable:
    source = _InBatch(name, "batch", layout, counts=objects.counts)
    return objects.table(kind, source, Classes([0]), np.zeros(len(objects.labels), np.int32))


def _shapes(samples: Samples, protocols: Sequence[Protocol], layout: str) -> dict[str, Any]:
    given = {}
    for protocol in protocols:
        field = _SHAPE_FIELDS[protocol.iou_type]
        given[field] = samples.shapes(field)
    if "boxes" not in given and samples.has("boxes") and not all(map(_sizes_by_pixels, protocols)):
        given["boxes"] = samples.shapes("boxes")
    try:
        if given.keys() == {"boxes"}:  # They are a copy already.
            return {"boxes": Boxes.from_layout(given["boxes"], layout)}
        return shape_columns(layout=layout, **dict.fromkeys(_SHAPE_FIELDS.values()) | given)
    except InputError as error:
        raise InputError(f"{samples.name}: {error}") from None


def _sizes_by_pixels(protocol: Protocol) -> bool:
    """Otherwise a box that comes beside another shape gives the object's size."""
    return protocol.iou_type == "segm" and protocol.detection_area == "shape"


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
