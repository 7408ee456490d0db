# ruff: noqa: N802, N803
"""`Params`, and what the engine makes of them."""

import sys
from collections.abc import Iterable, Sequence
from copy import copy
from dataclasses import dataclass, replace
from functools import lru_cache
from typing import Any, Self

import numpy as np

from boxscore._util.errors import unknown_name
from boxscore.engine.setup import NO_CAP
from boxscore.protocols.benchmarks import COCO, COCO_KEYPOINTS, for_shapes
from boxscore.protocols.rules import AreaRange, Protocol
from boxscore.protocols.shapes import IouType

IOU_TYPES: tuple[IouType, ...] = ("segm", "bbox", "keypoints")
_DEFAULTS: dict[str, Protocol] = {name: for_shapes(COCO, name) for name in IOU_TYPES}
POOLED = -1
"""The id of the one category that there is with `useCats = 0`."""


class Params:
    """The settings of an evaluation. They may be edited freely until `evaluate` is called."""

    def __init__(self, iouType: str = "segm") -> None:
        if default_protocol(iouType).shape.has_sigmas:
            self.setKpParams()
        else:
            self.setDetParams()
        self.iouType = iouType
        self.useSegm: int | None = None

    def setDetParams(self) -> None:
        self._reset(COCO)

    def setKpParams(self) -> None:
        self._reset(COCO_KEYPOINTS)
        self.kpt_oks_sigmas = np.array(COCO_KEYPOINTS.keypoint_sigmas)

    def _reset(self, protocol: Protocol) -> None:
        self.imgIds: list[Any] = []
        self.catIds: list[Any] = []
        self.iouThrs = np.array(protocol.iou_thresholds)
        self.recThrs = np.array(protocol.recall_grid)
        self.maxDets = list(protocol.max_dets)
        self.areaRng = [[area.low, area.high] for area in protocol.area_ranges]
        self.areaRngLbl = [area.name for area in protocol.area_ranges]
        self.useCats = 1


def default_protocol(iou_type: str) -> Protocol:
    if iou_type not in IOU_TYPES:
        raise unknown_name("iouType", iou_type, IOU_TYPES)
    return _DEFAULTS[iou_type]


def normalise(params: Params) -> None:
    """Sort the ids and caps in place, and let the old `useSegm` choose the kind of overlap."""
    if params.useSegm is not None:
        params.iouType = "segm" if params.useSegm == 1 else "bbox"
    params.imgIds = list(np.unique(params.imgIds))
    if params.useCats:
        params.catIds = list(np.unique(params.catIds))
    params.maxDets = sorted(params.maxDets)


def snapshot(params: Params) -> Params:
    """Copy the settings and their lists. `deepcopy` would take longer than scoring a batch."""
    copied = copy(params)
    vars(copied).update((name, copy(value)) for name, value in vars(params).items())
    copied.areaRng = list(map(copy, params.areaRng))
    return copied


@dataclass(frozen=True)
class Axes:
    """What `evalImgs` and the arrays of `eval` run over."""

    categories: Sequence[Any]
    areas: Sequence[tuple[float, ...]]
    images: Sequence[Any]
    caps: Sequence[int]

    @classmethod
    def of(cls, params: Params) -> Self:
        categories = list(params.catIds) if params.useCats else [POOLED]
        return cls(categories, list(map(tuple, params.areaRng)), list(params.imgIds), list(params.maxDets))


def protocol_of(params: Params) -> Protocol:
    """Return COCO's rules under the caller's settings."""
    default = default_protocol(params.iouType)
    return _protocol(
        default.iou_type,
        _floats(np.minimum(params.iouThrs, 1)),
        _floats(params.recThrs),
        tuple(min(cap, NO_CAP) for cap in params.maxDets),
        tuple(map(tuple, params.areaRng)),
        _floats(params.kpt_oks_sigmas) if default.shape.has_sigmas else (),
    )


def _floats(values: Any) -> tuple[float, ...]:
    return tuple(np.asarray(values, np.float64).ravel().tolist())


# Checking a protocol is slow, and a training loop asks for the same one for each batch.
@lru_cache(maxsize=16)
def _protocol(
    iou_type: IouType,
    thresholds: tuple[float, ...],
    recall_grid: tuple[float, ...],
    caps: tuple[int, ...],
    areas: Iterable[tuple[float, ...]],
    sigmas: tuple[float, ...],
) -> Protocol:
    # Without an upper limit, a range would also take in negative areas, which pycocotools ignores.
    limits = [(low, min(high, sys.float_info.max)) for low, high, *_ in areas]
    return replace(
        COCO,
        iou_type=iou_type,
        iou_thresholds=thresholds,
        recall_grid=recall_grid,
        max_dets=caps,
        area_ranges=tuple(AreaRange(f"areaRng[{at}]", *each) for at, each in enumerate(limits)),
        keypoint_sigmas=sigmas,
    )
