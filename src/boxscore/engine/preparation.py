"""What some benchmarks do to the shapes before they match them. Each step is local to an image."""

from collections.abc import Callable, Mapping
from dataclasses import replace

import numpy as np

from boxscore._util.arrays import Bools, Floats, Offsets
from boxscore._util.errors import InputError
from boxscore._util.ordering import grouped
from boxscore._util.threads import in_parallel, spans
from boxscore._util.wording import format_list
from boxscore.engine._painting import Canvas
from boxscore.engine.subsets import places_in_image
from boxscore.geometry.boxes import bounds_of
from boxscore.geometry.masks import reshaped
from boxscore.protocols.rules import Preparation, Protocol
from boxscore.tables.catalogues import Classes, Images
from boxscore.tables.dataset import READ_AS_REGIONS, Dataset
from boxscore.tables.naming import as_number
from boxscore.tables.objects import AnyTable, Table
from boxscore.tables.scaling import GIVE_PICTURES, is_normalised
from boxscore.tables.schema import plain_name
from boxscore.tables.selection import without_classes

# The work on an image grows with the square of its regions.
MAX_REGIONS = 1000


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
    if is_normalised(dataset.truth):
        limits = np.ones((len(dataset.images), 4))
    else:  # The left and top edges stay on the last pixel.
        limits = np.tile(_sizes(dataset.images), 2) - (1, 1, 0, 0)
    if np.isinf(limits).any():
        dataset = dataset.assuming(
            "Without the images' sizes no box is clipped. None crosses the left or top."
        )
    return replace(
        dataset, truth=_clipped(dataset.truth, limits), detections=_clipped(dataset.detections, limits)
    )


def _sizes(images: Images) -> Floats:
    """Return each width and height, or infinity."""
    sizes = images.known_sizes()
    return np.where(sizes > 0, sizes, np.inf)


def _clipped(table: AnyTable, limits: Floats) -> AnyTable:
    if table.boxes is None:  # Masks lie within their picture.
        return table
    corners, is_unsized = table.boxes.xyxy, np.isinf(limits[:, 0] + limits[:, 1])
    if is_unsized.any() and is_unsized[table.image[np.minimum(corners[:, 0], corners[:, 1]) < 0]].any():
        raise InputError(
            f"{table.source.name}: boxes leave their pictures, and clipping them needs the pictures' sizes.",
            GIVE_PICTURES,
        )
    clipped = limits.take(table.image, axis=0)
    np.maximum(np.minimum(corners, clipped, out=clipped), 0, out=clipped)
    return replace(table, boxes=replace(table.boxes, values=clipped, corners=True))


def without_painted_regions(dataset: Dataset) -> Dataset:
    """VisDrone paints all ignored regions into one mask, and removes each box that lies half in it."""
    truth, detections = dataset.truth, dataset.detections
    is_region = _called(dataset.classes, "ignoredregion")[truth.label]
    is_region |= False if truth.region is None else truth.region
    if not is_region.any():
        return dataset
    image, sizes = truth.image[is_region], _sizes(dataset.images)[truth.image[is_region]]
    if (counts := np.bincount(image)).max() > MAX_REGIONS:
        raise InputError(
            f"{truth.source.name}: image {dataset.images.name(int(counts.argmax()))} has {counts.max():,} "
            f"ignored regions, and at most {MAX_REGIONS:,} are painted. Merge them."
        )
    if np.isinf(sizes).any():
        dataset = dataset.assuming(
            "Without the images' sizes, regions are not cut at the edge, which can move the score a little."
        )
    # Pixel n lies from n - 1 to n.
    left_top, sides = np.hsplit(np.maximum(bounds_of(truth).xywh[is_region], 1), 2)
    corners = np.hstack([left_top - 1, np.minimum(left_top + sides, sizes)])
    has_area = (corners[:, 2] > corners[:, 0]) & (corners[:, 3] > corners[:, 1])
    by_image = grouped(image, len(dataset.images)).where(has_area)
    regions = corners[by_image.rows], by_image.starts
    return replace(
        dataset,
        truth=truth.take(~(is_region | _half_inside(truth, *regions))),
        detections=detections.take(~_half_inside(detections, *regions)),
    )


def _half_inside(table: Table, regions: Floats, starts: Offsets) -> Bools:
    boxes, inside = np.ascontiguousarray(bounds_of(table).xywh), np.zeros(len(table), np.uint8)
    by_image = grouped(table.image, len(table.images))

    def mark(span: range) -> None:
        own = starts[span.start : span.stop + 1]
        Canvas().mark_half_inside(regions, own, boxes, by_image.rows, by_image.starts_of(span), inside)

    in_parallel(mark, spans(by_image.starts))
    return inside.view(np.bool_)


def first_category_only(dataset: Dataset) -> Dataset:
    """CityPersons scores only the pedestrians. Rows of its other categories excuse nothing."""
    notes = tuple(note for note in dataset.assumptions if not note.endswith(READ_AS_REGIONS))
    return _without(replace(dataset, assumptions=notes), _all_but_pedestrians(dataset.classes))


def _all_but_pedestrians(classes: Classes) -> Bools:
    """Pedestrians are the class of that name, or else `person`, category 1, or the truth's only class."""
    is_labelled = ~np.array(classes.unlabelled or [False] * len(classes), np.bool_)
    is_first = np.array([as_number(key) == 1 for key in classes.keys], np.bool_)
    for is_scored in _called(classes, "pedestrian"), _called(classes, "person"), is_first:
        if (is_scored := is_scored & is_labelled).any():
            return ~is_scored
    if is_labelled.sum() > 1:
        raise InputError(
            "Only pedestrians are scored, but no class is called so or has the id 1: "
            f"{format_list(classes.all_names())}. Rename theirs to `pedestrian`."
        )
    return ~is_labelled


def without_others(dataset: Dataset) -> Dataset:
    """VisDrone does not score `others` and `ignored region`, yet their detections count towards its caps."""
    detections = replace(dataset.detections, place=places_in_image(dataset.detections))
    return _without(replace(dataset, detections=detections), _others(dataset.classes))


def _others(classes: Classes) -> Bools:
    return _called(classes, "other") | _called(classes, "ignoredregion")


def _called(classes: Classes, name: str) -> Bools:
    """Flag the classes of a name, in any spelling and in the plural."""
    return np.array([plain_name(each).removesuffix("s") == name for each in classes.all_names()], np.bool_)


def _without(dataset: Dataset, is_unscored: Bools) -> Dataset:
    names = [dataset.classes.name(label) for label in np.flatnonzero(is_unscored).tolist()]
    return without_classes(dataset, set(names)) if names else dataset


STEPS: Mapping[Preparation, Callable[[Dataset], Dataset]] = {
    "clip-to-image": clip_to_image,
    "painted-regions": without_painted_regions,
    "first-category": first_category_only,
    "no-others": without_others,
}
_DROPPED_BY: Mapping[Preparation, Callable[[Classes], Bools]] = {
    "first-category": _all_but_pedestrians,
    "no-others": _others,
}


def picks_classes(protocol: Protocol) -> bool:
    """Tell whether a step needs the classes' names."""
    return not _DROPPED_BY.keys().isdisjoint(protocol.preparation)


def unscored_classes(classes: Classes, protocol: Protocol) -> Bools:
    """Flag the classes that the protocol's steps leave out."""
    flags = np.zeros(len(classes), np.bool_)
    for step in _DROPPED_BY.keys() & protocol.preparation:
        flags |= _DROPPED_BY[step](classes)
    return flags
