"""What some benchmarks do to the shapes before they match them. Each step is local to an image."""

from collections.abc import Callable, Mapping
from dataclasses import replace

import numpy as np

from boxscore._util.arrays import Bools, Floats, sums_by
from boxscore._util.errors import InputError
from boxscore._util.messages import Remedy
from boxscore._util.ordering import grouped
from boxscore._util.wording import format_list
from boxscore.geometry.masks import reshaped
from boxscore.geometry.neighbours import Placed, overlapping
from boxscore.protocols.rules import Preparation, Protocol
from boxscore.tables.dataset import Dataset
from boxscore.tables.naming import as_number
from boxscore.tables.objects import AnyTable, Table
from boxscore.tables.schema import plain_name
from boxscore.tables.shapes import Boxes


def with_true_masks_reshaped(dataset: Dataset, protocol: Protocol) -> Dataset:
    """Ultralytics paints an image's true masks into one picture, and its text saves only outer outlines."""
    truth, found = dataset.truth, dataset.detections
    if truth.masks is None or not truth.masks.present.any():
        return dataset
    only_polygons = np.zeros(len(dataset.images), np.bool_)
    if protocol.fills_holes and found.masks is not None and found.masks.rings.filled.any():
        only_polygons[found.image[found.masks.rings.filled]] = True
        only_polygons[found.image[found.masks.run_coded]] = False
    objects = truth.masks.present
    for flags in truth.crowd, truth.region:  # These are no objects, so they neither cut nor are cut.
        objects = objects if flags is None else objects & ~flags
    cuts = protocol.shared_pixels == "smallest"
    return replace(dataset, truth=reshaped(truth, found, objects, cuts=cuts, fills=only_polygons))


def clip_to_image(dataset: Dataset) -> Dataset:
    """CrowdHuman's full bodies may leave the picture, and its truth states no sizes."""
    sizes = dataset.images.known_sizes()
    truth, detections = _clipped(dataset.truth, sizes), _clipped(dataset.detections, sizes)
    note = "Without the images' sizes no box is clipped. None crosses the left or the top edge."
    return replace(
        dataset,
        truth=truth,
        detections=detections,
        assumptions=dataset.assumptions + (note,) * bool(np.isnan(sizes).any()),
    )


def _clipped(table: AnyTable, sizes: Floats) -> AnyTable:
    if table.boxes is None:
        return table
    corners, limits = table.boxes.xyxy, sizes.take(table.image, axis=0)
    if (unknown := np.isnan(limits[:, 0]) & (np.minimum(corners[:, 0], corners[:, 1]) < 0)).any():
        raise InputError(
            f"{table.where(int(unknown.argmax()))}: the box leaves its picture, so boxes must be clipped, "
            f"and the picture's size is unknown.",
            Remedy("images", sentence="Give the pictures with {}."),
        )
    clipped = np.maximum(corners, 0)
    for axis in range(4):  # The left and top edges stay on the last pixel.
        np.fmin(clipped[:, axis], limits[:, axis % 2] - (axis < 2), out=clipped[:, axis])
    return replace(table, boxes=Boxes(clipped, corners=True))


def without_painted_regions(dataset: Dataset) -> Dataset:
    """VisDrone paints all ignored regions into one mask, and removes each box that lies half in it."""
    truth = dataset.truth
    is_region = _called(dataset, "ignoredregion")[truth.label] | (truth.region is not None and truth.region)
    if truth.boxes is None or not is_region.any():
        return dataset
    # Pixel n lies from n - 1 to n.
    left_top, sides = np.hsplit(np.maximum(truth.boxes.xywh[is_region], 1), 2)
    ends = np.fmin(left_top + sides, dataset.images.known_sizes()[truth.image[is_region]])
    regions = Placed(
        truth.image[is_region],
        truth.label[is_region],
        np.hstack([left_top - 1, np.maximum(ends, left_top - 1)]),
    )
    kept, found = ~is_region & ~_half_inside(truth, regions), ~_half_inside(dataset.detections, regions)
    return replace(dataset, truth=truth.take(kept), detections=dataset.detections.take(found))


def _half_inside(table: Table, regions: Placed) -> Bools:
    if table.boxes is None:
        return np.zeros(len(table), np.bool_)
    boxes = Boxes(np.maximum(np.floor(table.boxes.xywh + 0.5), 1), corners=False)
    corners, halves = boxes.xyxy, boxes.area / 2
    pairs = overlapping(Placed(table.image, table.label, corners), regions, 1e-12, across_classes=True)
    own, theirs = corners[pairs.detection], regions.corners[pairs.truth]
    shared = np.hstack([np.maximum(own[:, :2], theirs[:, :2]), np.minimum(own[:, 2:], theirs[:, 2:])])
    areas = Boxes(shared, corners=True).area
    inside = sums_by(pairs.detection, areas >= halves[pairs.detection], len(table)) > 0
    # Regions may overlap one another, so where only several together could do, their union is measured.
    by_box = grouped(pairs.detection, len(table))
    for row in np.flatnonzero(~inside & (sums_by(pairs.detection, areas, len(table)) >= halves)).tolist():
        inside[row] = _area_of_union(shared[by_box.of(row)]) >= halves[row]
    return inside


def _area_of_union(corners: Floats) -> float:
    xs, ys = np.sort(corners[:, ::2], axis=None), np.sort(corners[:, 1::2], axis=None)
    across, down = (
        (corners[:, [axis]] <= edges[:-1]) & (edges[1:] <= corners[:, [axis + 2]])
        for axis, edges in enumerate((xs, ys))
    )
    return float(np.diff(xs) @ (across.T @ down) @ np.diff(ys))


def first_category_only(dataset: Dataset) -> Dataset:
    """CityPersons scores only category 1, the pedestrians."""
    classes = dataset.classes
    is_scored = _called(dataset, "pedestrian")
    if not is_scored.any():
        is_scored = np.array([as_number(key) == 1 for key in classes.keys], np.bool_)
    if not is_scored.any() and len(dataset.truth) and len(classes) > 1:
        raise InputError(
            f"Only pedestrians are scored, but no class is called so or has the id 1: "
            f"{format_list(classes.all_names())}."
        )
    return _only(dataset, is_scored) if is_scored.any() else dataset


def without_others(dataset: Dataset) -> Dataset:
    """VisDrone does not score `others` and `ignored region`, yet their detections count towards its caps."""
    return _only(dataset, ~(_called(dataset, "others") | _called(dataset, "ignoredregion")))


def _called(dataset: Dataset, name: str) -> Bools:
    return np.array(
        [
            plain_name(each).removesuffix("s") == name.removesuffix("s")
            for each in dataset.classes.all_names()
        ],
        np.bool_,
    )


def _only(dataset: Dataset, is_scored: Bools) -> Dataset:
    """Drop the other classes' objects, and count their detections as neither right nor wrong."""
    if is_scored.all():
        return dataset
    truth = (
        dataset.truth
        if is_scored[dataset.truth.label].all()
        else dataset.truth.take(is_scored[dataset.truth.label])
    )
    classes = replace(
        dataset.classes, unlabelled=(~is_scored | np.array(dataset.classes.unlabelled or False)).tolist()
    )
    return replace(
        dataset,
        truth=replace(truth, classes=classes),
        detections=replace(dataset.detections, classes=classes),
    )


STEPS: Mapping[Preparation, Callable[[Dataset], Dataset]] = {
    "clip-to-image": clip_to_image,
    "painted-regions": without_painted_regions,
    "first-category": first_category_only,
    "no-others": without_others,
}
