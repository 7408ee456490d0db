"""Boxes whose four numbers mean something else than they were read as."""

from collections.abc import Iterator
from dataclasses import dataclass, replace
from typing import NamedTuple

import numpy as np

from boxscore._util.arrays import Floats
from boxscore.loading.checks.chance import FEWEST_TO_REFUSE
from boxscore.loading.checks.problems import Suspicion, boxes_flag, layout_of, layout_option
from boxscore.loading.checks.sample import Gain, Sample
from boxscore.loading.checks.units import outside
from boxscore.tables.dataset import Dataset
from boxscore.tables.objects import Detections, Table
from boxscore.tables.shapes import Boxes

_LAYOUTS = {
    "xyxy": "two corners",
    "xywh": "the top left corner, width and height",
    "cxcywh": "the centre, width and height",
}
# What no layout describes, with what to do about it.
_TURNS = {
    "flipped": ("are upside down, with y growing upward", "Replace each y with the image's height minus y."),
    "transposed": ("have y before x", "Put each x before its y."),
    "yxyx": ("are corners with y before x", "Write left, top, right, bottom, and read them as xyxy."),
    "xxyy": ("give both x before both y", "Write left, top, right, bottom, and read them as xyxy."),
}
_ORDERS = {"transposed": [1, 0, 3, 2], "yxyx": [1, 0, 3, 2], "xxyy": [0, 2, 1, 3]}
_SLACK = 0.05
_MANY_OUTSIDE = 0.25
_FEW_OUTSIDE = 0.02
_FEWEST_OUTSIDE = 10
_NEARLY_AS_GOOD = 0.9


@dataclass(frozen=True)
class Rereading:
    """Another meaning of one side's numbers."""

    side: str
    meaning: str
    """One of `_LAYOUTS` or `_TURNS`."""

    def table(self, dataset: Dataset) -> Table:
        return dataset.truth if self.side == "truth" else dataset.detections

    def boxes(self, table: Table) -> Boxes:
        assert table.boxes is not None
        if self.meaning in _LAYOUTS:
            reread = Boxes.from_layout(table.boxes.as_written(layout_of(table)), self.meaning)
            return replace(reread, normalised=table.boxes.normalised)
        if self.meaning in _ORDERS:
            layout = layout_of(table)
            # Fractions have been scaled by now, each by the side that its place stands for.
            units = np.tile(_sizes(table), 2) if layout.endswith("n") else 1
            numbers = (table.boxes.as_written(layout) / units).take(_ORDERS[self.meaning], axis=1) * units
            reread = Boxes.from_layout(numbers, layout if self.meaning == "transposed" else "xyxy")
            return replace(reread, normalised=table.boxes.normalised)
        values = table.boxes.xyxy.copy()
        values[:, 1::2] = np.sort(np.nan_to_num(_sizes(table)[:, 1:]) - values[:, 1::2])
        return replace(table.boxes, values=values, corners=True)

    def applied(self, dataset: Dataset) -> Dataset:
        table = self.table(dataset)
        return replace(dataset, **{self.side: replace(table, boxes=self.boxes(table))})  # type: ignore[arg-type]

    def suspicion(self, table: Table, evidence: str, strong: bool) -> Suspicion:
        layout = layout_of(table)
        if self.meaning in _LAYOUTS:
            looks = f"are read as {layout}, but seem to hold {_LAYOUTS[self.meaning]}"
            remedy = f"Pass {layout_option(table, self.meaning + 'n' * layout.endswith('n'))}."
        else:
            looks, remedy = _TURNS[self.meaning]
            looks = f"here, or else the truth's, {looks}"
        finding = f"{table.source.name}: the boxes {looks}: {evidence}."
        return Suspicion(finding, remedy, boxes_flag(table), layout, strong)


class _Finding(NamedTuple):
    rereading: Rereading
    gain: Gain
    outside_as_read: int
    outside_then: int


def _sizes(table: Table) -> Floats:
    if table.boxes is not None and table.boxes.normalised:
        return np.ones((len(table), 2))
    return table.images.known_sizes().take(table.image, axis=0)


def _outside(table: Table, boxes: Boxes | None) -> int:
    return 0 if boxes is None else int(outside(boxes, _sizes(table), _SLACK).sum())


def _other_layouts(table: Table) -> Iterator[Rereading]:
    if table.boxes is not None and table.source.layout and table.quads is None:
        side = "detections" if isinstance(table, Detections) else "truth"
        yield from (
            Rereading(side, name) for name in _LAYOUTS if name != table.source.layout.removesuffix("n")
        )


def by_overlap(sample: Sample, dataset: Dataset) -> tuple[Dataset, Suspicion] | None:
    """Find a reading under which the detections lie on the objects, and apply it to `dataset`."""
    truth, detections = sample.dataset.truth, sample.dataset.detections
    if truth.boxes is None or detections.boxes is None:
        return None
    turns = (Rereading("detections", name) for name in _TURNS)
    gains = []
    for rereading in (*_other_layouts(detections), *_other_layouts(truth), *turns):
        table = rereading.table(sample.dataset)
        boxes = rereading.boxes(table)
        sides = (boxes, detections.boxes) if table is truth else (truth.boxes, boxes)
        if gain := Gain.of(sample.overlaps, sample.overlaps_with(*sides)):
            gains.append(_Finding(rereading, gain, _outside(table, table.boxes), _outside(table, boxes)))
    if not gains:
        return None
    # Moving the truth one way is like moving the detections the other; the image's edges tell them apart.
    enough = _NEARLY_AS_GOOD * max(found.gain.improved for found in gains)
    rereading, gain, outside_as_read, outside_then = max(
        (found for found in gains if found.gain.improved >= enough),
        key=lambda found: found.outside_as_read - found.outside_then,
    )
    evidence = gain.evidence
    if mends := outside_as_read >= FEWEST_TO_REFUSE and not outside_then:
        evidence += f", and {outside_as_read:,} boxes that do not fit their image then do"
    suspicion = rereading.suspicion(rereading.table(sample.dataset), evidence, gain.strong or mends)
    return rereading.applied(dataset), suspicion


def by_bounds(table: Table) -> Iterator[Suspicion]:
    """Find a layout under which the boxes fit their images, if as read many do not. It needs no detector."""
    count = _outside(table, table.boxes)
    if count < max(_FEWEST_OUTSIDE, _MANY_OUTSIDE * len(table)):
        return
    for rereading in _other_layouts(table):
        left = _outside(table, rereading.boxes(table))
        # Without sizes, nearly any numbers fit as a corner and a size.
        if left <= _FEW_OUTSIDE * count and np.isfinite(_sizes(table)).all():
            evidence = (
                f"{count:,} of {len(table):,} sampled boxes do not fit their image as read, and {left:,} then"
            )
            yield rereading.suspicion(table, evidence, strong=True)
            return
