"""One call of `evaluate`: the annotations as they stood then, paired by the ids in `params`."""

from collections.abc import Mapping
from dataclasses import replace
from functools import cached_property
from itertools import compress
from typing import Any

import numpy as np

from boxscore._util.arrays import Indices
from boxscore._util.wording import in_memory
from boxscore.engine.setup import MatchSetup, set_up_matching
from boxscore.formats.coco.header import LVIS_LISTS
from boxscore.loading.checks.values import value_problems
from boxscore.pycocotools import differences, index
from boxscore.pycocotools.annotations import AnnotationTable, Record, positions_by_key, read_records
from boxscore.pycocotools.lazy_annotations import LazyAnnotations
from boxscore.pycocotools.overrides import is_replaced
from boxscore.pycocotools.params import Axes, Params, protocol_of, snapshot
from boxscore.tables.catalogues import Classes, ImageLabels, Images
from boxscore.tables.dataset import Dataset
from boxscore.tables.objects import Side
from boxscore.tables.selection import pooled


class Evaluation:
    def __init__(
        self, truth: Any, detections: Any, params: Params, *, verified_labels_only: bool = False
    ) -> None:
        """Take two `COCO` objects. Later changes to them or to `params` play no part.

        With `verified_labels_only`, the images' lists of categories count as they do in LVIS.
        """
        self.sources, self.params, self.axes = (truth, detections), snapshot(params), Axes.of(params)
        self.protocol = protocol_of(params)
        # As in a training loop, which evaluates one batch at a time.
        self.is_subset = 2 * len(params.imgIds) < len(truth.imgs)
        true, found = _annotations(truth, "truth", params), _annotations(detections, "detections", params)
        self._ids = {"truth": true.ids, "detections": found.ids}
        self.dataset = _paired(true, found, params)
        differences.check_ids(
            self.ids("truth") if true.has_zero_id else (), self.ids("detections") if found.ids else ()
        )
        if self.protocol.shape.column == "masks":
            self.dataset = _with_sizes(self.dataset, truth.imgs)
        if verified_labels_only:
            self.protocol = replace(self.protocol, verified_labels_only=True)
            self.dataset = _with_image_labels(self.dataset, truth.imgs)
        self.setup  # noqa: B018 - faulty shapes are refused now

    @cached_property
    def setup(self) -> MatchSetup:
        return set_up_matching(self.dataset, self.protocol)

    def __getstate__(self) -> dict[str, Any]:
        return {name: value for name, value in vars(self).items() if name != "setup"}

    def ids(self, side: Side, rows: Indices | slice = slice(None)) -> list[Any]:
        """Return the annotation ids of some rows of the dataset."""
        as_read, ids = getattr(self.dataset, side).rows_as_read()[rows], self._ids[side]
        return list((as_read + 1).tolist()) if ids is None else [ids[row] for row in as_read.tolist()]


def selected_records(coco: Any, params: Params) -> list[Record]:
    """Return the annotations of the images and categories in `params`, as the dicts now stand."""
    categories = params.catIds if params.useCats else []
    if is_replaced(coco, "getAnnIds", "loadAnns") or not len(params.imgIds):
        return list(coco.loadAnns(coco.getAnnIds(imgIds=params.imgIds, catIds=categories)))
    records = index.of_categories(index.on_images(coco.imgToAnns, params.imgIds), categories)
    return index.current(records, coco.anns, coco.imgToAnns)


def _annotations(coco: Any, side: Side, params: Params) -> AnnotationTable:
    lazy: LazyAnnotations | None = None if is_replaced(coco, "getAnnIds", "loadAnns") else coco._untouched
    if lazy and lazy.side == side and (annotations := lazy.annotations(params.iouType)):
        return annotations
    records = selected_records(coco, params) if len(params.imgIds) else []
    table = read_records(in_memory("cocoGt" if side == "truth" else "cocoDt"), records, side, params.iouType)
    return AnnotationTable(table, [record.get("id") for record in records])


def _paired(truth: AnnotationTable, detections: AnnotationTable, params: Params) -> Dataset:
    images, classes = (np.asarray(ids).tolist() for ids in (params.imgIds, params.catIds))
    catalogues = Images(images), Classes(classes)
    true, found = truth.within(*catalogues), detections.within(*catalogues)
    # The reader has refused what is not finite.
    for side, table in ("truth", true), ("detections", found):
        if any(value_problems(table)):
            differences.warn_of_odd_shapes(side)
    dataset = Dataset(true, found)
    # Pooling settles ties by the classes' keys, but here the order of `catIds` must.
    return dataset if params.useCats else pooled(_with(dataset, classes=Classes(range(len(classes)))))


def _with_sizes(dataset: Dataset, entries: Mapping[Any, Record]) -> Dataset:
    """State the size of the images that have shapes to draw. Run-length masks bring their own."""
    drawn = np.zeros(len(dataset.images), np.bool_)
    for table in dataset.truth, dataset.detections:
        drawn[table.image if table.masks is None else table.image[~table.masks.run_coded]] = True
    listed = [entries.get(key, {}) for key in compress(dataset.images.keys, drawn.tolist())]
    sizes = np.full((len(drawn), 2), np.nan)
    for axis, side in enumerate(("width", "height")):
        sizes[drawn, axis] = [entry.get(side) for entry in listed]
    return _with(dataset, images=replace(dataset.images, sizes=sizes))


def _with_image_labels(dataset: Dataset, entries: Mapping[Any, Record]) -> Dataset:
    label_of = positions_by_key(dataset.classes.keys)
    rows = [
        (image, label_of[category], presence)
        for image, key in enumerate(dataset.images.keys)
        for field, presence in LVIS_LISTS.items()
        for category in entries.get(key, {}).get(field) or ()
        if category in label_of
    ]
    image, label, presence = np.array(rows, np.int32).reshape(-1, 3).T.copy()
    labels = ImageLabels(image, label, presence.astype(np.uint8))
    return replace(dataset, truth=replace(dataset.truth, image_labels=labels))


def _with(dataset: Dataset, **catalogues: Any) -> Dataset:
    truth, detections = replace(dataset.truth, **catalogues), replace(dataset.detections, **catalogues)
    return replace(dataset, truth=truth, detections=detections)
