"""`Evaluator`: scoring batch by batch, inside a training loop and across processes."""

import threading
from collections import Counter
from collections.abc import Mapping
from dataclasses import fields
from typing import Any, Self, Unpack

from boxscore._util.errors import InputError, unknown_name
from boxscore._util.options import documented, switch
from boxscore._util.wording import format_list
from boxscore.engine.preparation import picks_classes, unscored_classes
from boxscore.engine.result import Result
from boxscore.formats.batches.batch import Batch
from boxscore.loading.checks.problems import warn_of
from boxscore.protocols.rules import Protocol
from boxscore.protocols.settings import Settings, configure
from boxscore.tables.catalogues import Classes, Key
from boxscore.tables.inputs import Samples
from boxscore.tables.keys import as_key
from boxscore.tables.naming import as_number
from boxscore.tables.objects import ClassNames
from boxscore.tables.selection import POOLED
from boxscore.tables.shapes import BOX_LAYOUTS, BoxLayout
from boxscore.training._tray import SMALL_BATCH, Tray
from boxscore.training.checking import one_skeleton, point_counts
from boxscore.training.intake import Intake
from boxscore.training.matched import MatchedImages
from boxscore.training.outcome import checked_result
from boxscore.training.seen import SeenImages

_IMAGES_ON_A_TRAY = 256


class Evaluator:
    """Scores images as they come, to the same bits as `evaluate` would score them all at once.

    Args:
        protocol: A benchmark's name, or a `Protocol`.
        names: The name of each label, as a list from 0 or a mapping. Without it, a class is called
            by its number.
        frequencies: LVIS's `r`, `c` or `f` for each label.
        layout: How boxes are given: `xyxy`, the default, `xywh` or `cxcywh`, with `n` added for fractions of
            the image.
        gt_boxes: The layout of the targets alone. Fractions beside pixels need each target's `orig_size`.
        dt_boxes: The layout of the predictions alone.
        keep: Keep all shapes and other fields, so that the result has verdicts, errors and a report.
        as_is: Score the batches although there is evidence that they are misread.

    Several threads may feed one evaluator.

    >>> evaluator = Evaluator(names=["cat"])
    >>> target = {"boxes": [[10, 10, 50, 50]], "labels": [0]}
    >>> evaluator.update([target | {"scores": [0.9]}], [target])
    >>> round(evaluator.compute().classes["cat"].ap, 9)
    1.0
    """

    @documented(Settings)
    def __init__(
        self,
        protocol: str | Protocol = "coco",
        *,
        names: ClassNames | None = None,
        frequencies: Mapping[int, str] | None = None,
        layout: BoxLayout | None = None,
        gt_boxes: BoxLayout | None = None,
        dt_boxes: BoxLayout | None = None,
        keep: bool = False,
        as_is: bool = False,
        **settings: Unpack[Settings],
    ) -> None:
        self.protocol = configure(protocol, **settings)
        self.keep, self.as_is = switch("keep", keep), switch("as_is", as_is)
        self._lock = threading.RLock()
        self.names = _names(names, self.protocol)
        self._scored_names = _scored_names(self.names, self.protocol)
        self.frequencies: dict[Key, str] = dict((frequencies or {}).items())
        for frequency in set(self.frequencies.values()).difference("rcf"):
            raise unknown_name("frequency", frequency, "rcf")
        for given in {layout, gt_boxes, dt_boxes}.difference(BOX_LAYOUTS, [None]):
            raise unknown_name("box layout", given, BOX_LAYOUTS)
        self._intake = Intake(self.protocol, self.names, gt_boxes or layout, dt_boxes or layout, self.keep)
        self._true_layout, self.layout = self._intake.layouts
        if self.layout.endswith("n") and self.protocol.needs_pixels:
            raise InputError(
                f"{self.protocol.name} measures {self.protocol.iou_type} overlap in pixels, but the layout "
                f"{self.layout} is in fractions of the image. "
                f"Multiply by the image's size and use {self.layout[:-1]}."
            )
        self.reset()
        if self.protocol.shape.has_sigmas:
            self._nothing_matched()  # This refuses bad sigmas.

    def reset(self) -> None:
        """Forget all images."""
        with self._lock:
            self._matched: list[MatchedImages] = []
            self._pending: list[Batch] = []
            self._pending_rows = 0
            self._pending_forms: dict[str, bool | None] = {}
            self._tray: Tray | None = None
            self._seen = SeenImages()
            self._point_counts: set[int] = set()

    def update(self, preds: Samples, targets: Samples) -> None:
        """Add a batch. Each side is a list with an entry for each image, or a mapping by image.

        An entry is a Hugging Face pipeline's list, supervision's `Detections`, Ultralytics' `Results`, or a
        dict of arrays, lists or tensors. Dicts hold `labels` and the shapes that are scored: `boxes`,
        `masks`, `keypoints` or `quads`.
        `preds` also hold `scores`; `targets` may hold `image_id`, `iscrowd`, `area`, `difficult` and
        `ignore`. Rows of -1 or 0 that pad an image are left out.
        `crowdhuman` needs each target's `orig_size`, and `citypersons` its `vis_ratio`.
        An `image_id` that comes again with the same truth counts once.

        Raises:
            InputError: If the batch cannot be scored. Nothing of it is kept.
        """
        with self._lock:
            if self._tray is not None and self._tray.takes(preds, targets, self._seen):
                if len(self._tray.true.counts) >= _IMAGES_ON_A_TRAY:
                    self._empty_tray()
                return
        if not len(batch := self._intake.batch(preds, targets)):
            return
        # These rules can refuse a batch, which must then happen before it is kept.
        matched = self._match([batch]) if self.protocol.preparation or self.protocol.attributes else None
        with self._lock:
            self._empty_tray()
            counts = one_skeleton(self._point_counts | point_counts(batch))
            self._seen.admit(batch)
            self._point_counts = counts
            if matched is None or self.keep:
                self._hold(batch)
            else:
                self._matched.append(matched)
            if self._tray is None and len(batch) <= SMALL_BATCH:
                self._tray = self._intake.tray_like(preds, targets)

    def merge(self, other: "Evaluator") -> Self:
        """Add the images of another evaluator with the same settings, and return this one."""
        if not isinstance(other, Evaluator):
            raise InputError(f"`merge` takes one other Evaluator, not {other!r:.60}.")
        mine, theirs = self._settings(), other._settings()
        if differing := [name for name in mine if mine[name] != theirs[name]]:
            raise InputError(f"Cannot merge evaluators whose settings differ: {format_list(differing)}.")
        # Never both locks at once, or two evaluators that merge each other would wait for ever.
        state = other.__getstate__()
        with self._lock:
            self._empty_tray()
            self._match_pending()
            counts = one_skeleton(self._point_counts | state["_point_counts"])
            self._seen.merge(state["_seen"])
            self._point_counts = counts
            self._matched += state["_matched"]
            self._pending += state["_pending"]
        return self

    def compute(self) -> Result:
        """Return the result for all images so far. More may be added afterwards.

        Raises:
            InputError: If the batches are shown to be misread, as `evaluate` would show it.
        """
        with self._lock:
            self._empty_tray()
            self._match_pending()
            parts = [self._match(self._pending)] if self._pending else list(self._matched)
        result = checked_result(
            parts or [self._nothing_matched()],
            self.protocol,
            self._scored_names,
            {} if self.protocol.class_agnostic else self.frequencies,
            layout=self.layout,
            as_is=self.as_is,
            true_layout=self._true_layout,
        )
        warn_of(result.doubts)
        return result

    def __getstate__(self) -> dict[str, Any]:
        with self._lock:
            self._empty_tray()
            # Matches are smaller than boxes, and each process should do its own matching.
            self._match_pending()
            held = {
                "_matched": list(self._matched),
                "_pending": list(self._pending),
                "_seen": self._seen.copy(),
                "_tray": None,
            }
        return {name: value for name, value in vars(self).items() if name != "_lock"} | held

    def __setstate__(self, state: dict[str, Any]) -> None:
        vars(self).update(state, _lock=threading.RLock())

    def _settings(self) -> dict[str, Any]:
        rules = {field.name: getattr(self.protocol, field.name) for field in fields(self.protocol)}
        return rules | {
            "names": self.names,
            "frequencies": self.frequencies,
            "layout": self._intake.layouts,
            "keep": self.keep,
        }

    def _empty_tray(self) -> None:
        if self._tray is not None and self._tray.true.counts:
            self._seen.admit(batch := self._intake.emptied(self._tray))
            self._hold(batch)

    def _hold(self, batch: Batch) -> None:
        if not self.protocol.shape.is_box:  # Boxes are then optional.
            forms = batch.box_forms()
            if any(self._pending_forms.get(side, form) != form for side, form in forms.items()):
                self._match_pending()
            self._pending_forms |= forms
        self._pending.append(batch)
        self._pending_rows += len(batch) + len(batch.truth.labels) + len(batch.detections.labels)
        if self._pending_rows >= self.protocol.shape.pending_rows:
            self._match_pending()

    def _nothing_matched(self) -> MatchedImages:
        return self._match([self._intake.batch([], [])])

    def _match(self, batches: list[Batch]) -> MatchedImages:
        return MatchedImages.of(
            Batch.concatenate(batches), self.protocol, self.names, self.layout, keep=self.keep
        )

    def _match_pending(self) -> None:
        """Match what has waited, unless it is kept: then it is matched whole, to line up with its tables."""
        if self._pending and not self.keep:
            self._matched.append(self._match(self._pending))
            self._pending, self._pending_rows, self._pending_forms = [], 0, {}


def _scored_names(names: Mapping[Key, str], protocol: Protocol) -> dict[Key, str]:
    """Return the named classes that a result lists."""
    if picks_classes(protocol) and not names:
        raise InputError(f"{protocol.name} scores only some classes, by their names. Give them with `names`.")
    unscored = unscored_classes(Classes(list(names), list(names.values())), protocol)
    if protocol.class_agnostic:
        return {POOLED: POOLED}
    return {
        key: name
        for (key, name), is_unscored in zip(names.items(), unscored, strict=True)
        if not is_unscored and name not in protocol.ignored_classes
    }


def _names(given: ClassNames | None, protocol: Protocol) -> dict[Key, str]:
    """Return each label's name as a result shows it, and check the names that the settings use."""
    if isinstance(given, str):
        raise InputError(f"`names` must be a list of names or a dict by label, not {given!r:.60}.")
    entries = given.items() if isinstance(given, Mapping) else enumerate(() if given is None else given)
    names: dict[Key, str] = {}
    for label, text in entries:
        if not isinstance(key := as_number(label) if isinstance(label, str) else as_key(label), int):
            raise InputError(f"`names` must map whole numbers to names, but has the key {label!r}.")
        names[key] = str(text)
    listed = Counter(names.values())
    names = {key: name if listed[name] == 1 else f"{name} ({key})" for key, name in names.items()}
    for name in (*protocol.ignored_classes, *dict(protocol.class_iou)):
        if names and name not in names.values():
            raise unknown_name("class", name, names.values())
        if not names and isinstance(as_number(name), str):
            raise InputError(f"Labels are numbers, so no class is called {name!r}. Name them with `names`.")
    return names
