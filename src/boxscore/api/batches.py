"""A training loop's batch, copied and checked, and the tables that batches make."""

import warnings
from collections.abc import Mapping, Sequence
from dataclasses import dataclass, replace
from hashlib import blake2b
from itertools import accumulate, chain, pairwise
from typing import Any, Self

import numpy as np

from boxscore import geometry
from boxscore.api.samples import Sample, Samples
from boxscore.data.arrays import Indices, Offsets
from boxscore.data.catalogues import Classes, ImageFacts, Images, Key
from boxscore.data.errors import InputError, counted
from boxscore.data.keys import number_keys
from boxscore.data.pairing import Dataset
from boxscore.data.shapes import Boxes, Masks
from boxscore.data.source import Source
from boxscore.data.tables import AnyTable, Detections, Truth, shape_columns
from boxscore.diagnosis.problems import refuse_fatal
from boxscore.diagnosis.values import are_plainly_sound, finite_rows, value_problems
from boxscore.formats.coco.header import LVIS_FACTS
from boxscore.protocols import Protocol

MIXED_IDS = "Some images have an `image_id` and others have none. Give one to all or to none."
# It names no box, so that a loop shows it once.
_INVERTED_BOXES = (
    "Some boxes in `preds`, read as {}, have a negative width or height, and can match nothing. An untrained "
    "model makes such boxes; for any other, check the layout."
)
_SHAPE_FIELDS = {"bbox": "boxes", "segm": "masks", "keypoints": "keypoints", "obb": "quads"}


@dataclass(frozen=True, eq=False)
class Objects:
    """Rows in the order of their images. Numbering their classes is left until many batches are joined."""

    counts: list[int]
    """How many rows each image has."""
    labels: Offsets
    columns: dict[str, Any]
    """By their names in a table."""

    @classmethod
    def concatenate(cls, parts: Sequence["Objects"]) -> Self:
        return cls(
            list(chain.from_iterable(part.counts for part in parts)),
            np.concatenate([part.labels for part in parts]),
            {name: _concatenated([part.columns[name] for part in parts]) for name in parts[0].columns},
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
    truth: Objects
    detections: Objects
    facts: tuple[Objects, ...] = ()
    """The classes in each of LVIS's two lists, where the protocol uses them."""

    @classmethod
    def concatenate(cls, parts: Sequence["Batch"]) -> "Batch":
        """Join batches that have the same fields."""
        if len(parts) == 1:
            return parts[0]
        sides = zip(*((part.truth, part.detections, *part.facts) for part in parts), strict=True)
        truth, detections, *facts = map(Objects.concatenate, sides)
        ids = [key for part in parts for key in part.ids or ()]
        if 0 < len(ids) < len(truth.counts):
            raise InputError(MIXED_IDS)
        return cls(ids or None, truth, detections, tuple(facts))

    def __len__(self) -> int:
        return len(self.truth.counts)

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
        facts = None
        if self.facts:
            listed = Objects.concatenate(self.facts)
            keys, fact_label = number_keys("labels", listed.labels, known=keys)
            kinds = np.array([*LVIS_FACTS.values()], np.uint8).repeat(
                [len(part.labels) for part in self.facts]
            )
            facts = ImageFacts(listed.image() % len(self), fact_label, kinds)
        classes = Classes(keys, [names.get(key, str(key)) for key in keys])
        truth = self.truth.table(Truth, Source("targets", "arrays"), classes, true_label)
        detections = self.detections.table(Detections, Source("preds", "arrays"), classes, found_label)
        return Dataset(replace(truth, facts=facts), detections, len(truth), len(detections))

    def truth_digests(self) -> list[bytes]:
        """Return a fingerprint of each image's truth, the same in whichever batch it comes."""
        labels, masks = self.truth.labels, self.truth.columns.get("masks")
        rows: list[Any] = [labels[:, None]]
        for column in self.truth.columns.values():
            if len(labels) and column is not masks:
                values = column.values if isinstance(column, Boxes) else column
                rows.append(values.reshape(len(labels), -1))
        contents = _cut(np.concatenate(rows, axis=1, dtype=np.float64), self.truth.counts)
        more = [_cut(listed.labels, listed.counts) for listed in self.facts]
        if masks is not None:
            characters = np.diff(masks.strings.offsets[[0, *accumulate(self.truth.counts)]]).tolist()
            more += _cut(masks.sizes, self.truth.counts), _cut(masks.strings.values, characters)
        if more:
            contents = [repr(pieces).encode() for pieces in zip(contents, *more, strict=True)]
        return [blake2b(content, digest_size=16).digest() for content in contents]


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
        "crowd": true.numbers("iscrowd", 0) != 0,
        "difficult": true.numbers("difficult", 0) != 0,
    }
    facts = []
    if any(protocol.verified_labels_only for protocol in protocols):
        lists = (Samples("targets", targets, field) for field in LVIS_FACTS)
        facts = [Objects(listed.counts, listed.labels(), {}) for listed in lists]
    return Batch(
        _image_ids(found, true),
        Objects(true.counts, true.labels(), _shapes(true, protocols, layout) | flags),
        Objects(found.counts, found.labels(), _shapes(found, protocols, layout) | scores),
        tuple(facts),
    )


def check_batch(batch: Batch, protocols: Sequence[Protocol], layout: str) -> None:
    """Refuse now whatever matching would refuse later, or score wrongly. Inverted predictions are scored."""
    if all(protocol.iou_type == "bbox" for protocol in protocols) and all(
        are_plainly_sound(side["boxes"], side.get("score"), side.get("area"))
        for side in (batch.truth.columns, batch.detections.columns)
    ):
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


@dataclass(frozen=True, eq=False, kw_only=True)
class _InBatch(Source):
    counts: Sequence[int]

    def where(self, row: int) -> str:
        index = int(np.searchsorted(np.cumsum(self.counts), row, side="right"))
        return f"{self.name}[{index}], object {row - sum(self.counts[:index])}"


def _located(objects: Objects, kind: type[AnyTable], name: str, layout: str) -> AnyTable:
    source = _InBatch(name, "batch", layout, counts=objects.counts)
    return objects.table(kind, source, Classes([0]), np.zeros(len(objects.labels), np.int32))


def _shapes(samples: Samples, protocols: Sequence[Protocol], layout: str) -> dict[str, Any]:
    fields = {_SHAPE_FIELDS[protocol.iou_type] for protocol in protocols}
    # Beside another shape, a box gives the object's size, unless masks are sized by their pixels.
    by_pixels = all(rules.iou_type == "segm" and rules.detection_area == "shape" for rules in protocols)
    if "boxes" not in fields and not by_pixels and samples.has("boxes"):
        fields.add("boxes")
    given = {field: samples.shapes(field) if field in fields else None for field in _SHAPE_FIELDS.values()}
    try:
        return shape_columns(layout=layout, **given)
    except InputError as error:
        raise InputError(f"{samples.name}: {error}") from None


def _image_ids(found: Samples, true: Samples) -> list[Key] | None:
    found_ids, true_ids = found.image_ids(), true.image_ids()
    for index, (found_id, true_id) in enumerate(zip(found_ids or (), true_ids or (), strict=False)):
        if found_id != true_id:
            raise InputError(
                f"preds[{index}] is of image {found_id!r}, but targets[{index}] is of image {true_id!r}. "
                "Give both lists in the same order."
            )
    return true_ids or found_ids


def _concatenated(columns: list[Any]) -> Any:
    if isinstance(first := columns[0], Boxes):
        return replace(first, values=np.concatenate([boxes.values for boxes in columns]))
    return Masks.concatenate(columns) if isinstance(first, Masks) else np.concatenate(columns)


def _cut(rows: Any, counts: list[int]) -> list[bytes]:
    content, size = rows.tobytes(), rows[:1].nbytes
    return [content[start * size : end * size] for start, end in pairwise(accumulate(counts, initial=0))]
