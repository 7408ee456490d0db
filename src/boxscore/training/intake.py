"""`Intake`: from what a loop is given to a `Batch`."""

from collections.abc import Mapping
from dataclasses import dataclass, replace
from typing import Any

import numpy as np

from boxscore._util.arrays import Floats
from boxscore._util.errors import InputError
from boxscore._util.wording import format_list
from boxscore.formats.batches.batch import Batch, angle_field, fields_of_columns, read_batch
from boxscore.formats.batches.frameworks import size_of
from boxscore.formats.batches.sides import (
    LABELS_OF_TEXT,
    Vocabulary,
    are_plain,
    in_order_of,
    refuse_other_numbering,
    samples_of,
    scaled,
)
from boxscore.protocols.rules import Protocol
from boxscore.tables.catalogues import Key
from boxscore.tables.objects import Side
from boxscore.training._tray import Stack, Tray
from boxscore.training.checking import check_batch


@dataclass(frozen=True)
class Intake:
    protocol: Protocol
    names: Mapping[Key, str]
    gt_boxes: str | None
    dt_boxes: str | None
    keep: bool

    @property
    def layouts(self) -> tuple[str, str]:
        """Those of the targets and of the predictions, once one side's fractions have been scaled."""
        true, found = self.gt_boxes or "xyxy", self.dt_boxes or "xyxy"
        return (
            (true, found)
            if (true[-1] == "n") == (found[-1] == "n")
            else (true.rstrip("n"), found.rstrip("n"))
        )

    @property
    def _is_scaled(self) -> bool:
        return (self.gt_boxes or "xyxy", self.dt_boxes or "xyxy") != self.layouts

    def batch(self, preds: Any, targets: Any) -> Batch:
        true_layout, layout = self.layouts
        texts = None
        if self._is_scaled or not (are_plain(preds) and are_plain(targets)):
            preds, targets, texts = self._plain(preds, targets)
        batch = read_batch(preds, targets, [self.protocol], layout, keep=self.keep, true_layout=true_layout)
        check_batch(batch, [self.protocol], layout, true_layout)
        if self.protocol.preparation:
            batch = replace(batch, sizes=self._sizes(preds, targets))
        if texts:
            batch = replace(batch, texts=texts)
        if self.names or texts:
            self._check_labels(batch)
        return batch

    def tray_like(self, preds: Any, targets: Any) -> Tray | None:
        """Return a tray for images like one that was just read, if only their numbers matter."""
        rules = self.protocol
        needs_more = self.keep or rules.preparation or rules.attributes or rules.verified_labels_only
        if needs_more or self._is_scaled or rules.shape.column not in ("boxes", "keypoints"):
            return None
        if not (are_plain(preds) and are_plain(targets)):
            return None
        found = self._stack_like(preds[0], "detections", self.layouts[1])
        true = self._stack_like(targets[0], "truth", self.layouts[0])
        return Tray(found, true) if found and true else None

    def _stack_like(self, sample: dict[str, Any], side: Side, layout: str) -> Stack | None:
        names = frozenset(sample)
        fields = [field for _, field in fields_of_columns(side, names)]
        fields += names & {"boxes", self.protocol.shape.column}
        if not len(sample["labels"]) or angle_field(names) or any(sample[field] is None for field in fields):
            return None
        return Stack(sample, fields, layout.startswith("xyxy"), self.names)

    def emptied(self, tray: Tray) -> Batch:
        (found, found_counts), (true, true_counts) = tray.found.emptied(), tray.true.emptied()
        whole, ids = self.batch([found], [true]), list(tray.ids)
        tray.ids.clear()
        return Batch(
            ids or None,
            replace(whole.truth, counts=true_counts),
            replace(whole.detections, counts=found_counts),
        )

    def _plain(self, preds: Any, targets: Any) -> tuple[list[Any], list[Any], Mapping[Key, str]]:
        found = samples_of(preds, "preds", self.protocol.shape, self.dt_boxes, "dt_boxes")
        true = samples_of(targets, "targets", self.protocol.shape, self.gt_boxes, "gt_boxes")
        if isinstance(preds, Mapping):
            found = in_order_of(true, found)
        if self.gt_boxes not in (None, self.layouts[0]):
            true = scaled(true, found, "targets", self.gt_boxes)
        if self.dt_boxes not in (None, self.layouts[1]):
            found = scaled(found, true, "preds", self.dt_boxes)
        if not self.names and not self.protocol.class_agnostic:
            refuse_other_numbering(found, true)
        vocabulary = Vocabulary(self.names)
        return vocabulary.numbered(found), vocabulary.numbered(true), vocabulary.texts

    def _sizes(self, preds: Any, targets: Any) -> Floats:
        sizes = np.full((len(targets), 2), np.nan)
        must_have = "clip-to-image" in self.protocol.preparation and not self.layouts[1].endswith("n")
        for index, (found, true) in enumerate(zip(preds, targets, strict=True)):
            if (size := size_of(true)) is not None or (size := size_of(found)) is not None:
                sizes[index] = size
            elif must_have:
                raise InputError(
                    f"targets[{index}]: {self.protocol.name} clips boxes to their image. "
                    "Give each target its `orig_size`, as (height, width)."
                )
        return sizes

    def _check_labels(self, batch: Batch) -> None:
        """A detected class of text that is not in `names` is one that the truth does not label."""
        texts = batch.texts or {}
        true, found = set(batch.truth.labels.tolist()), set(batch.detections.labels.tolist())
        if not self.names:
            if (
                max(true | found, default=LABELS_OF_TEXT) > LABELS_OF_TEXT
                and not self.protocol.class_agnostic
            ):
                raise InputError(
                    f"Some labels are text ({format_list(texts.values())}) and others are numbers. "
                    "Give each number's name with `names`, such as a model's `id2label`."
                )
            return
        for side, labels in ("targets", true), ("preds", found - texts.keys()):
            if unnamed := labels.difference(self.names):
                raise InputError(
                    f"{side}: label {texts.get(min(unnamed), min(unnamed))} is not in `names`, "
                    f"which has {format_list(self.names)}. "
                    "A list of names starts at label 0; give a dict for any other numbering."
                )
