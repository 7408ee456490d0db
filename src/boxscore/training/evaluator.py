"""`Evaluator`: scoring batch by batch, inside a training loop and across processes."""

from collections.abc import Mapping, Sequence
from dataclasses import fields
from typing import Any, Self, Unpack

from boxscore._util.errors import InputError, unknown_name
from boxscore._util.wording import format_list
from boxscore.engine.result import Result
from boxscore.loading.pairing import pair
from boxscore.protocols.rules import Protocol
from boxscore.protocols.settings import Settings, configure
from boxscore.tables.catalogues import Key
from boxscore.tables.naming import as_number
from boxscore.tables.objects import ClassNames, Detections, Truth
from boxscore.tables.shapes import Boxes
from boxscore.training.batches import Batch, Sample, check_batch, read_batch
from boxscore.training.matched import MatchedImages, result_of
from boxscore.training.seen import SeenImages

# Shapes wait until there are this many: matching costs more to start than to do for one batch.
# Masks, which may be of any size, do not.
PENDING_ROWS = {"bbox": 1 << 18, "obb": 1 << 17, "keypoints": 1 << 15, "segm": 0}


class Evaluator:
    """Scores images as they come, to the same bits as `evaluate` would score them all at once.

    Args:
        protocol: A benchmark's name, or a `Protocol`.
        names: The name of each label, as a list from 0 or a mapping. Without it, a class is called
            by its number.
        frequencies: LVIS's `r`, `c` or `f` for each label.
        layout: How boxes are given: `xyxy`, `xywh` or `cxcywh`, with `n` added for fractions of the image.
        settings: The options of `evaluate` that change the protocol.
    """

    def __init__(
        self,
        protocol: str | Protocol = "coco",
        *,
        names: ClassNames | None = None,
        frequencies: Mapping[int, str] | None = None,
        layout: str = "xyxy",
        **settings: Unpack[Settings],
    ) -> None:
        self.protocol = configure(protocol, **settings)
        self.layout = layout
        self.names = _names(names, self.protocol)
        self.frequencies: dict[Key, str] = dict((frequencies or {}).items())
        for frequency in set(self.frequencies.values()).difference("rcf"):
            raise unknown_name("frequency", frequency, "rcf")
        self._sized = not Boxes.from_layout([], layout).normalised
        if not self._sized and (
            self.protocol.pixels == "inclusive" or self.protocol.iou_type in ("segm", "keypoints")
        ):
            raise InputError(
                f"{self.protocol.name} measures {self.protocol.iou_type} overlap in pixels, but the layout "
                f"{layout} is in fractions of the image. Multiply by the image's size and use {layout[:-1]}."
            )
        self.reset()
        if self.protocol.iou_type == "keypoints":
            self._nothing_matched()  # This refuses bad sigmas.

    def reset(self) -> None:
        """Forget all images."""
        self._matched: list[MatchedImages] = []
        self._pending: list[Batch] = []
        self._pending_rows = 0
        self._pending_forms: dict[str, bool | None] = {}
        self._seen = SeenImages()

    def update(self, preds: Sequence[Sample], targets: Sequence[Sample]) -> None:
        """Add a batch, with one dict an image in each list. Fields are arrays, lists or tensors.

        Both hold `labels` and the shapes that are scored: `boxes`, `masks`, `keypoints` or `quads`.
        `preds` also hold `scores`; `targets` may hold `image_id`, `iscrowd`, `area` and `difficult`.
        An `image_id` that comes again with the same truth counts once.

        Raises:
            InputError: If the batch cannot be scored. Nothing of it is kept. Predictions that turn out
                to be in another layout are refused when they are matched, here or in `compute`.
        """
        batch = read_batch(preds, targets, [self.protocol], self.layout)
        check_batch(batch, [self.protocol], self.layout)
        if not len(batch):
            return
        if self.names:
            self._require_names(batch)
        self._seen.admit(batch)
        self._hold(batch)

    def merge(self, other: "Evaluator") -> Self:
        """Add the images of another evaluator with the same settings, and return this one."""
        if not isinstance(other, Evaluator):
            raise InputError(f"`merge` takes one other Evaluator, not {other!r:.60}.")
        mine, theirs = self._settings(), other._settings()
        if differing := [name for name in mine if mine[name] != theirs[name]]:
            raise InputError(f"Cannot merge evaluators whose settings differ: {format_list(differing)}.")
        self._match_pending()
        other._match_pending()
        self._seen.merge(other._seen)
        self._matched += other._matched
        return self

    def compute(self) -> Result:
        """Return the result for all images so far. More may be added afterwards."""
        self._match_pending()
        shards = self._matched or [self._nothing_matched()]
        names, frequencies = ({}, {}) if self.protocol.class_agnostic else (self.names, self.frequencies)
        scored = {key: name for key, name in names.items() if name not in self.protocol.ignored_classes}
        return result_of(shards, self.protocol, scored, frequencies, sized=self._sized)

    def __getstate__(self) -> dict[str, Any]:
        # Matches are smaller than boxes, and each process should do its own matching.
        self._match_pending()
        return vars(self)

    def _settings(self) -> dict[str, Any]:
        rules = {field.name: getattr(self.protocol, field.name) for field in fields(self.protocol)}
        return rules | {"names": self.names, "frequencies": self.frequencies, "layout": self.layout}

    def _require_names(self, batch: Batch) -> None:
        for side, objects in ("targets", batch.truth), ("preds", batch.detections):
            if unnamed := set(objects.labels.tolist()).difference(self.names):
                raise InputError(
                    f"{side}: label {min(unnamed)} is not in `names`, which has {format_list(self.names)}. "
                    "A list of names starts at label 0; give a dict for any other numbering."
                )

    def _hold(self, batch: Batch) -> None:
        if self.protocol.iou_type != "bbox":  # Boxes are then optional.
            forms = batch.box_forms()
            if any(self._pending_forms.get(side, form) != form for side, form in forms.items()):
                self._match_pending()
            self._pending_forms |= forms
        self._pending.append(batch)
        self._pending_rows += len(batch) + len(batch.truth.labels) + len(batch.detections.labels)
        if self._pending_rows >= PENDING_ROWS[self.protocol.iou_type]:
            self._match_pending()

    def _nothing_matched(self) -> MatchedImages:
        return MatchedImages.of(read_batch([], [], [self.protocol], self.layout), self.protocol, self.names)

    def _match_pending(self) -> None:
        if self._pending:
            self._matched.append(
                MatchedImages.of(Batch.concatenate(self._pending), self.protocol, self.names)
            )
            self._pending, self._pending_rows, self._pending_forms = [], 0, {}


def _names(given: ClassNames | None, protocol: Protocol) -> dict[Key, str]:
    """Return each label's name as a result shows it, and check the names that the settings use."""
    if isinstance(given, str):
        raise InputError(f"`names` must be a list of names or a dict by label, not {given!r:.60}.")
    nothing: dict[str, Any] = {"images": [], "labels": [], "boxes": []}
    classes = pair(
        Truth.from_arrays(**nothing, names=given), Detections.from_arrays(**nothing, scores=[])
    ).classes
    if texts := [key for key in classes.keys if isinstance(key, str)]:
        raise InputError(f"`names` must map whole numbers to names, but has the key {texts[0]!r}.")
    names = dict(zip(classes.keys, map(str, classes.all_names()), strict=True))
    for name in (*protocol.ignored_classes, *dict(protocol.class_iou)):
        if names and name not in names.values():
            raise unknown_name("class", name, names.values())
        if not names and isinstance(as_number(name), str):
            raise InputError(f"Labels are numbers, so no class is called {name!r}. Name them with `names`.")
    return names
