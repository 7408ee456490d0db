# ruff: noqa: N802, N803, N812
"""`pycocotools.cocoeval`: evaluation in one go, or step by step for callers who take part in it."""

import copy
import datetime
import time
from collections import defaultdict
from functools import cached_property
from operator import itemgetter
from typing import Any

import numpy as np

from boxscore import geometry
from boxscore._util.arrays import Floats
from boxscore._util.errors import InputError
from boxscore.protocols.shapes import Shape
from boxscore.pycocotools import differences, steps
from boxscore.pycocotools import mask as maskUtils
from boxscore.pycocotools.accumulation import Accumulation
from boxscore.pycocotools.annotations import Record, read_records
from boxscore.pycocotools.evaluation import Evaluation
from boxscore.pycocotools.image_results import Entry, one_entry
from boxscore.pycocotools.intermediates import Intermediates
from boxscore.pycocotools.overrides import is_replaced, skippable
from boxscore.pycocotools.params import Axes, Params, default_protocol, normalise, protocol_of, snapshot
from boxscore.pycocotools.summary import ValuesAt, lines_of

# Published code takes the modules too from `import *`.
__all__ = ["COCOeval", "Params", "copy", "datetime", "defaultdict", "maskUtils", "np", "time"]

_STEPS = ("_prepare", "computeIoU", "computeOks", "evaluateImg")
_OWN_IOU = maskUtils.iou
_SCORE = itemgetter("score")


class COCOeval:
    """Scores one `COCO` against another: `evaluate()`, `accumulate()`, `summarize()`, then read `stats`.

    `evalImgs`, `ious`, `eval`, `_gts` and `_dts` are built when they are first read. From then on,
    or once one is assigned, the later steps use that value with any edits.
    """

    _intermediates: Intermediates | None = None
    _accumulation: Accumulation | None = None

    def __init__(self, cocoGt: Any = None, cocoDt: Any = None, iouType: str = "segm") -> None:
        self.cocoGt, self.cocoDt = cocoGt, cocoDt
        self.params = Params(iouType)
        self._paramsEval: Any = {}
        self.stats: Any = []
        if cocoGt is not None:
            self.params.imgIds, self.params.catIds = sorted(cocoGt.getImgIds()), sorted(cocoGt.getCatIds())

    @cached_property
    def _gts(self) -> steps.ByCell:
        return self._intermediates.objects if self._intermediates else defaultdict(list)

    @cached_property
    def _dts(self) -> steps.ByCell:
        return self._intermediates.detections if self._intermediates else defaultdict(list)

    @cached_property
    def ious(self) -> dict[tuple[Any, Any], Any]:
        return self._intermediates.overlaps if self._intermediates else {}

    @cached_property
    def evalImgs(self) -> Any:
        return self._intermediates.entries if self._intermediates else defaultdict(list)

    @cached_property
    def eval(self) -> dict[str, Any]:
        return self._accumulation.arrays if self._accumulation else {}

    def _forget(self, *names: str) -> None:
        for name in names:
            vars(self).pop(name, None)

    def evaluate(self) -> None:
        """Match the detections to the objects, under `params` and with the annotations as they now stand."""
        params = self.params
        if self.cocoGt is None or self.cocoDt is None:
            raise InputError("Set both `cocoGt` and `cocoDt` before calling evaluate().")
        normalise(params)
        shape = default_protocol(params.iouType).shape
        if shape.has_sigmas and not params.useCats:
            differences.warn(differences.POOLED_POSES)
        self._forget("_gts", "_dts", "ious", "evalImgs", "eval", "_intermediates", "_accumulation")
        if self._needs_steps(shape):
            self._evaluate_in_steps(shape)
        else:
            self._intermediates = Intermediates(self._evaluation())
        self._paramsEval = snapshot(self.params)

    def _evaluation(self) -> Evaluation:
        return Evaluation(self.cocoGt, self.cocoDt, self.params)

    def _needs_steps(self, shape: Shape) -> bool:
        """Whether the caller has changed a step that the engine would skip, or lists a category twice."""
        params, sources = self.params, (self.cocoGt, self.cocoDt)
        return (
            is_replaced(self, *_STEPS)
            or maskUtils.iou is not _OWN_IOU
            or (shape.column == "masks" and any(is_replaced(coco, "annToRLE") for coco in sources))
            or len(set(params.catIds)) < len(params.catIds)
        )

    def _evaluate_in_steps(self, shape: Shape) -> None:
        self._prepare()
        params, axes = self.params, Axes.of(self.params)
        measure = self.computeOks if shape.has_sigmas else self.computeIoU
        self.ious = {
            (image, label): measure(image, label) for image in axes.images for label in axes.categories
        }
        self.evalImgs = [
            self.evaluateImg(image, label, limits, axes.caps[-1])
            for label in axes.categories
            for limits in params.areaRng
            for image in axes.images
        ]

    @skippable
    def _prepare(self) -> None:
        """Fill `_gts` and `_dts`, and drop earlier results."""
        self._gts = steps.objects_by_cell(self.cocoGt, self.params)
        self._dts = steps.by_cell(self.cocoDt, self.params)
        steps.warn_of_faults(self._gts, self._dts)
        self.evalImgs, self.eval = defaultdict(list), {}

    def _cell(self, image: Any, category: Any) -> tuple[list[Record], list[Record]]:
        """Return the objects and the detections of an image, in one category or pooled."""
        if self.params.useCats:
            return self._gts[image, category], self._dts[image, category]
        true, found = (
            [record for each in self.params.catIds for record in cells[image, each]]
            for cells in (self._gts, self._dts)
        )
        return true, found

    @skippable
    def computeIoU(self, imgId: Any, catId: Any) -> Any:
        """Return the overlaps of the best detections, by falling score, with the objects; `[]` if none."""
        objects, detections = self._cell(imgId, catId)
        if not objects or not detections:
            return []
        if (field := {"segm": "segmentation", "bbox": "bbox"}.get(self.params.iouType)) is None:
            raise InputError(f"computeIoU measures `segm` or `bbox`, not {self.params.iouType!r}.")
        return maskUtils.iou(
            [record[field] for record in _best(detections, self.params.maxDets[-1])],
            [record[field] for record in objects],
            list(map(steps.crowd_flag, objects)),
        )

    @skippable
    def computeOks(self, imgId: Any, catId: Any) -> Any:
        """Return the same matrix for poses."""
        objects, detections = self._cell(imgId, catId)
        if not objects or not detections:
            return []
        name = f"image {imgId}, category {catId}"
        truth = read_records(name, objects, "truth", "keypoints")
        found = read_records(name, _best(detections, self.params.maxDets[-1]), "detections", "keypoints")
        measure = geometry.prepare(truth, found, protocol_of(self.params)).measure
        assert measure is not None
        rows, truth_rows = np.indices((len(found), len(truth)), np.int32).reshape(2, -1)
        return measure(rows, truth_rows, np.zeros(len(truth), np.bool_), 0).reshape(len(found), len(truth))

    @skippable
    def evaluateImg(self, imgId: Any, catId: Any, aRng: Any, maxDet: int) -> Entry | None:
        """Match one image and category in one area range, by the overlaps in `ious`."""
        objects, detections = self._cell(imgId, catId)
        if not objects and not detections:
            return None
        place, overlaps = (imgId, catId, aRng, maxDet), self.ious[imgId, catId]
        return one_entry(place, _best(detections, maxDet), objects, overlaps, self.params.iouThrs)

    def accumulate(self, p: Params | None = None) -> None:
        """Rank the matches of all images, which fills `eval`."""
        params, lazy = p or self.params, None if "evalImgs" in vars(self) else self._intermediates
        # Entries that were read, here or through a shallow copy, may have been edited.
        done = lazy.evaluation if lazy and "entries" not in vars(lazy) else None
        if not self._paramsEval:
            raise InputError("Call evaluate(), or assign `evalImgs` and `_paramsEval`, before accumulate().")
        wanted, evaluated = Axes.of(params), Axes.of(self._paramsEval)
        if not params.useCats:
            params.catIds = list(wanted.categories)
        self._forget("eval", "_accumulation")
        if (
            done
            and wanted == evaluated == done.axes
            and np.size(params.iouThrs) == np.size(done.params.iouThrs)
        ):
            self._accumulation = Accumulation.of_evaluation(done, params)
        else:
            self._accumulation = Accumulation.of_entries(self.evalImgs, evaluated, params)

    def summarize(self) -> None:
        """Print the usual lines, and put their numbers into `stats`."""
        values_at, lines = self._values_at(), lines_of(self.params)
        self.stats = np.array([line.mean(values_at, self.params) for line in lines])
        for line, value in zip(lines, self.stats, strict=True):
            print(line.text(value, self.params))

    def _values_at(self) -> ValuesAt:
        """Read `eval` if a caller may have edited it, and otherwise compute only what is asked for."""
        accumulation = None if "eval" in vars(self) else self._accumulation
        lazy = accumulation if accumulation and "arrays" not in vars(accumulation) else None
        if not lazy and not self.eval:
            raise InputError("Call accumulate() before summarize().")

        def values_at(measure: str, area: int, cap: int) -> Floats:
            values: Floats = getattr(lazy, measure)(area, cap) if lazy else self.eval[measure][..., area, cap]
            return values

        return values_at


def _best(detections: list[Record], cap: int) -> list[Record]:
    return sorted(detections, key=_SCORE, reverse=True)[:cap]
