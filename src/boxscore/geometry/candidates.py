"""The overlap stage: every pair of a detection and an object that overlap enough to matter."""

from dataclasses import replace
from typing import Self

import numpy as np

from boxscore._util.arrays import Bools, Floats, Indices
from boxscore._util.errors import InputError
from boxscore._util.frozen import frozen
from boxscore._util.messages import Remedy
from boxscore._util.ordering import Groups
from boxscore._util.threads import in_parallel, spans
from boxscore.geometry import _candidates
from boxscore.geometry.base import Geometry
from boxscore.protocols.rules import Protocol
from boxscore.tables.dataset import Dataset
from boxscore.tables.shapes import Boxes


@frozen
class Candidates:
    """Pairs by image, then by the detection's falling score, then by the detection's preference."""

    detection: Indices
    truth: Indices
    overlap: Floats

    @classmethod
    def preferred(cls, detection: Indices, truth: Indices, overlap: Floats, protocol: Protocol) -> Self:
        """Take over pairs that are in order but for the last rule, and sort them in place."""
        _candidates.sort_by_preference(detection, truth, overlap, protocol.equal_overlaps == "last")
        return cls(detection, truth, overlap)

    def __len__(self) -> int:
        return len(self.detection)


def find_candidates(
    dataset: Dataset,
    geometry: Geometry,
    protocol: Protocol,
    *,
    detections: Groups,
    truths: Groups,
    skipped: Bools,
    regions: Bools,
    floor: float,
    across_classes: bool = False,
    by_preference: bool = True,
) -> Candidates:
    """Find the pairs whose overlap is at least `floor`.

    `detections` and `truths` group the rows by image. `skipped` flags the detections to leave
    out, and `regions` the objects that are measured by how much of a detection they cover.
    """
    bounds = geometry.truth.bounds, geometry.detections.bounds
    if geometry.reach is not None and floor > 0:
        bounds = geometry.reach(floor)
    truth_bounds, detection_bounds = (_in_units_of(protocol, boxes) for boxes in bounds)

    def search(span: range) -> Candidates:
        detection, truth, overlap = _candidates.overlapping_pairs(
            detections.rows,
            detections.starts_of(span),
            detection_bounds.values,
            detection_bounds.corners,
            dataset.detections.label,
            skipped.view(np.uint8),
            truths.rows,
            truths.starts_of(span),
            truth_bounds.values,
            truth_bounds.corners,
            dataset.truth.label,
            regions.view(np.uint8),
            classes=0 if across_classes else len(dataset.classes),
            floor=0 if geometry.overlaps_apart else floor,
            extra=float(protocol.pixels == "inclusive"),
            single_precision=protocol.pixels == "float32",
            any_contact=geometry.measure is not None,
        )
        if geometry.measure is not None:
            overlap = geometry.measure(detection, truth, regions, floor)
            enough = overlap >= floor
            detection, truth, overlap = detection[enough], truth[enough], overlap[enough]
        if not by_preference:
            return Candidates(detection, truth, overlap)
        return Candidates.preferred(detection, truth, overlap, protocol)

    # Measuring shapes costs far more a row, so it needs smaller tasks to keep all threads busy.
    tasks = spans(detections.starts) if geometry.measure is None else spans(detections.starts, 4096)
    try:
        parts = in_parallel(search, tasks or [range(0)])
    except _candidates.CrowdedImageError as error:
        raise _too_crowded(dataset, int(dataset.detections.image[error.args[0]])) from None
    return Candidates(
        np.concatenate([part.detection for part in parts]),
        np.concatenate([part.truth for part in parts]),
        np.concatenate([part.overlap for part in parts]),
    )


def _too_crowded(dataset: Dataset, image: int) -> InputError:
    return InputError(
        f"{dataset.detections.source.name}: image {dataset.images.name(image)} is too crowded. In one image, "
        f"at most {_candidates.MAX_PAIRS:,} pairs of a detection and an object may overlap, and "
        f"{_candidates.MAX_COMPARISONS:,} lie above one another.",
        Remedy("max_dets", sentence="Remove duplicate boxes, lower {}, or cut the image into tiles."),
    )


def _in_units_of(protocol: Protocol, boxes: Boxes) -> Boxes:
    """Single precision adds 1e-7 to each union, which is negligible only in something like pixels."""
    if protocol.pixels == "float32" and boxes.normalised:
        return replace(boxes, values=boxes.values * 1024, normalised=False)
    return boxes
