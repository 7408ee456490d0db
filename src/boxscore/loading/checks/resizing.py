"""Detections in the pixels of the picture that the model saw, not of the one that was annotated."""

from collections.abc import Iterator
from dataclasses import replace

import numpy as np

from boxscore._util.arrays import Floats
from boxscore.loading.checks.chance import FEWEST_TO_REFUSE
from boxscore.loading.checks.problems import Suspicion, boxes_flag, layout_of
from boxscore.loading.checks.sample import Gain, Sample
from boxscore.tables.dataset import Dataset
from boxscore.tables.objects import Table
from boxscore.tables.shapes import Boxes

_VOTERS = 32
# How far an edge may stray, as a share of the box's side, and how far two estimates of a size.
_EDGE_SLACK = 0.15
_SIZE_SLACK = 0.03


def _resizings(table: Table) -> Iterator[tuple[str, Floats, Floats]]:
    """Yield the usual ways to resize a picture to a size of 1: what each multiplies corners by, and adds."""
    sizes = np.tile(table.images.known_sizes().take(table.image, axis=0), 2)
    longer, shorter = sizes.max(axis=1, keepdims=True), sizes.min(axis=1, keepdims=True)
    nothing = np.zeros_like(sizes)
    yield "scaled by about {0:.3g}", nothing + 1, nothing
    yield "stretched to about {0:.0f} x {0:.0f}", 1 / sizes, nothing
    yield "scaled to a longer side of about {0:.0f}", 1 / longer, nothing
    yield "scaled to a shorter side of about {0:.0f}", 1 / shorter, nothing
    yield "scaled and padded to about {0:.0f} x {0:.0f}", 1 / longer, (1 - sizes / longer) / 2


def _likeliest_size(detected: Floats, true: Floats) -> float | None:
    """Return the factor that most pairs of corners agree on, of the pairs that one factor explains."""
    sizes = (detected * true).sum(axis=1) / (true * true).sum(axis=1)
    sides = np.tile(true[:, 2:] - true[:, :2], 2)
    fits = (np.abs(detected / sizes[:, None] - true) < _EDGE_SLACK * sides).all(axis=1)
    votes = np.sort(sizes[fits & (sizes > 0)])
    ends = np.searchsorted(votes, votes * (1 + 2 * _SIZE_SLACK))
    support = ends - np.arange(len(votes))
    if support.max(initial=0) < FEWEST_TO_REFUSE:
        return None
    first = int(support.argmax())
    return float(votes[(first + ends[first]) // 2])


@np.errstate(all="ignore")
def by_resizing(sample: Sample, dataset: Dataset) -> tuple[Dataset, Suspicion] | None:
    """Find a resizing that explains why few detections lie on objects, and undo it in `dataset`."""
    truth, detections = sample.dataset.truth, sample.dataset.detections
    if truth.boxes is None or detections.boxes is None or sample.share_of_hits > 0.5:
        return None
    voter, candidate = np.nonzero(detections.image[:_VOTERS, None] == truth.image)
    found = []
    for way, (wording, scale, shift) in enumerate(_resizings(truth)):
        resized = truth.boxes.xyxy * scale + shift
        if size := _likeliest_size(detections.boxes.xyxy[voter], resized[candidate]):
            overlaps = sample.overlaps_with(truth.boxes, _undone(detections, way, size))
            if gain := Gain.of(sample.overlaps, overlaps):
                found.append((gain, way, size, wording))
    if not found:
        return None
    gain, way, size, wording = max(found, key=lambda entry: entry[0].improved)
    suspicion = Suspicion(
        f"{detections.source.name}: the boxes seem to belong to the truth's pictures {wording.format(size)}: "
        f"with that undone, {gain.evidence}.",
        "Scale them back to the pixels of the annotated pictures.",
        boxes_flag(detections),
        layout_of(detections),
        gain.strong,
    )
    mended = replace(dataset.detections, boxes=_undone(dataset.detections, way, size))
    return replace(dataset, detections=mended), suspicion


def _undone(table: Table, way: int, size: float) -> Boxes:
    assert table.boxes is not None
    _, scale, shift = list(_resizings(table))[way]
    corners = (table.boxes.xyxy / size - shift) / scale
    return replace(table.boxes, values=np.nan_to_num(corners, posinf=0, neginf=0), corners=True)
