"""Predicted boxes of negative size, which come from an untrained model or from a misread layout."""

from collections.abc import Iterator
from dataclasses import replace

import numpy as np

from boxscore._util.errors import InputError
from boxscore.loading.checks.examination import FIRST_LOOK
from boxscore.loading.checks.sample import LUCK, Sample
from boxscore.loading.checks.units import unit_suspicions
from boxscore.loading.checks.values import are_plainly_sound
from boxscore.protocols.benchmarks import COCO
from boxscore.protocols.rules import Protocol
from boxscore.tables.dataset import Dataset
from boxscore.tables.shapes import Boxes


def with_inverted_checked(dataset: Dataset, protocol: Protocol) -> Dataset:
    """Refuse inverted predictions that seem misread, and make the others ready for matching."""
    boxes = dataset.detections.boxes
    if boxes is None or are_plainly_sound(boxes, None, None):
        return dataset
    inverted = np.count_nonzero((boxes.width < 0) | (boxes.height < 0))
    if inverted and (sign := next(_signs_of_misreading(dataset, boxes), None)):
        raise InputError(
            f"preds: {inverted:,} of {len(boxes):,} boxes have a negative width or height, and {sign}. "
            "Give the boxes of `preds` and `targets` in the one layout that you name, and start afresh."
        )
    if protocol.iou_type != "bbox" or protocol.area_ranges[0].high < np.inf:
        return dataset
    # COCO ignores a miss whose area is negative, but a benchmark that sets no limits on size counts it.
    return replace(dataset, detections=replace(dataset.detections, area=np.where(boxes.area < 0, 0, np.nan)))


def _signs_of_misreading(dataset: Dataset, boxes: Boxes) -> Iterator[str]:
    truth = dataset.truth
    if not len(truth):
        return
    if truth.boxes is None:
        if boxes.corners:
            yield "`targets` has no boxes to check their layout against"
        return
    # An untrained model's raw outputs are small too, but lie on both sides of zero.
    if boxes.values.min() >= 0 and any(unit_suspicions(dataset.detections)) > any(unit_suspicions(truth)):
        yield "they seem to be in other units than the true boxes, one in pixels and one in fractions"
    sample = Sample.of(dataset, COCO, FIRST_LOOK)
    true, found = sample.dataset.truth.boxes, sample.dataset.detections.boxes
    assert true is not None
    assert found is not None
    for reading, reread in _other_readings(found):
        overlaps = sample.overlaps_with(true, replace(reread, normalised=found.normalised))
        for iou, luck in LUCK.items():
            before, after = (np.count_nonzero(each >= iou) for each in (sample.overlaps, overlaps))
            if after - before > luck * len(found):
                yield f"{after:,} of the best {len(found):,} fit an object {reading}, against {before:,} now"


def _other_readings(boxes: Boxes) -> Iterator[tuple[str, Boxes]]:
    if boxes.corners:
        for layout in "xywh", "cxcywh":
            yield f"when read as {layout}", Boxes.from_layout(boxes.values, layout)
        yield "when read as x, x, y, y", Boxes.from_layout(boxes.values[:, [0, 2, 1, 3]], "xyxy")
    if (boxes.width <= 0).all() or (boxes.height <= 0).all():
        in_order = np.sort(boxes.xyxy.reshape(-1, 2, 2), axis=1).reshape(-1, 4)
        yield "when the top left corner is put first", Boxes.from_layout(in_order, "xyxy")
