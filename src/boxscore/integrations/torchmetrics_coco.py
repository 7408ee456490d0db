"""Between a metric's batches and COCO files."""

from collections.abc import Sequence
from dataclasses import replace
from pathlib import Path
from typing import Any

import numpy as np
import torch

from boxscore._util.arrays import Floats
from boxscore._util.files import PathLike
from boxscore._util.ordering import grouped
from boxscore.api.evaluate import evaluate
from boxscore.formats.batches.batch import Batch, Sample
from boxscore.formats.coco import writing
from boxscore.geometry import masks
from boxscore.tables.objects import Table


def mask_areas(batch: Batch) -> Floats:
    return np.asarray(masks.outlines(batch.dataset({}).truth).area)


def write(batch: Batch, truth_path: Path, detections_path: Path) -> None:
    """Write images with their positions as ids."""
    dataset = batch.dataset({})
    truth, detections = dataset.truth, dataset.detections
    if truth.masks is not None and detections.masks is not None:
        sizes = truth.images.known_sizes()
        sizes[truth.image] = truth.masks.sizes[:, ::-1]
        sizes[detections.image] = detections.masks.sizes[:, ::-1]
        outlines = masks.outlines(truth)
        stated, measured = np.asarray(np.nan if truth.area is None else truth.area), np.asarray(outlines.area)
        truth = replace(
            truth,
            images=replace(truth.images, sizes=sizes),
            boxes=truth.boxes or outlines.bounds,
            area=np.where(np.isnan(stated), measured, stated),
        )
        detections = replace(detections, boxes=detections.boxes or masks.outlines(detections).bounds)
    writing.write(truth, truth_path)
    writing.write(detections, detections_path)


def read(
    truth_path: PathLike, detections_path: PathLike, iou_types: Sequence[str]
) -> tuple[list[Sample], list[Sample]]:
    """Return `preds` and `target` for all images of the truth, in the order of their ids."""
    dataset = evaluate(truth_path, detections_path, iou_type="segm" if "segm" in iou_types else "bbox").tables
    truth, detections = dataset.truth, dataset.detections
    crowd = np.zeros(len(truth)) if truth.crowd is None else truth.crowd
    area = np.zeros(len(truth)) if truth.area is None else np.nan_to_num(truth.area)
    return (
        _samples(detections, iou_types, scores=detections.score),
        _samples(truth, iou_types, iscrowd=crowd.astype(np.int32), area=area),
    )


def _samples(table: Table, iou_types: Sequence[str], **columns: Any) -> list[Sample]:
    columns["labels"] = np.array(table.classes.keys)[table.label]
    if "bbox" in iou_types:
        columns["boxes"] = (table.boxes if table.boxes is not None else masks.outlines(table).bounds).xywh
    by_image = grouped(table.image, len(table.images))
    samples = []
    for image in range(len(by_image)):
        rows = by_image.of(image)
        arrays = {name: column[rows] for name, column in columns.items()}
        if "segm" in iou_types:
            own = table.take(rows)
            arrays["masks"] = np.array([masks.dense(own, row) for row in range(len(own))], np.bool_)
        samples.append({name: torch.from_numpy(array) for name, array in arrays.items()})
    return samples
