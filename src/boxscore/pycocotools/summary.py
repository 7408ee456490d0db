"""The lines of pycocotools' summary, and their means."""

from collections.abc import Callable
from dataclasses import dataclass

import numpy as np

from boxscore._util.arrays import Floats
from boxscore.pycocotools import differences
from boxscore.pycocotools.accumulation import UNDEFINED
from boxscore.pycocotools.params import Params, default_protocol

ValuesAt = Callable[[str, int, int], Floats]
"""Gives `precision` or `recall` at positions in `areaRng` and `maxDets`, thresholds first."""

_TITLES = {"precision": "Average Precision  (AP)", "recall": "Average Recall     (AR)"}


@dataclass(frozen=True)
class SummaryLine:
    measure: str
    cap: int
    area: str = "all"
    iou: float | None = None
    group: str = "all"
    categories: tuple[int, ...] | None = None
    """The positions of the categories in that group, unless it is all."""

    def mean(self, values_at: ValuesAt, params: Params) -> float:
        """Average the defined values, in the order that decides pycocotools' last bit."""
        areas = [at for at, label in enumerate(params.areaRngLbl) if label == self.area]
        caps = [at for at, cap in enumerate(params.maxDets) if cap == self.cap]
        if not areas or not caps:
            return UNDEFINED
        rows = slice(None) if self.iou is None else np.flatnonzero(np.asarray(params.iouThrs) == self.iou)
        values = np.stack(
            [values_at(self.measure, area, cap)[rows] for area in areas for cap in caps], axis=-1
        )
        values = values if self.categories is None else values[..., list(self.categories), :]
        defined = values[values > UNDEFINED]
        return float(defined.mean()) if defined.size else UNDEFINED

    def text(self, value: float, params: Params, note: str = "") -> str:
        iou = f"{params.iouThrs[0]:.2f}:{params.iouThrs[-1]:.2f}" if self.iou is None else f"{self.iou:.2f}"
        settings = f"IoU={iou:<9} | area={self.area:>6} | maxDets={self.cap:>3}"
        return f" {_TITLES[self.measure]} @[ {settings} {note}] = {value:.3f}"


def lines_of(params: Params) -> list[SummaryLine]:
    """Return the 12 lines for boxes and masks, or the 10 for keypoints."""
    protocol = default_protocol(params.iouType)
    sizes, cap = [area.name for area in protocol.area_ranges[1:]], protocol.max_dets[-1]
    if cap not in params.maxDets:
        differences.warn(differences.OTHER_CAP.format(usual=cap, largest=max(params.maxDets)))
        cap = max(params.maxDets)

    def breakdown(measure: str, cap: int) -> list[SummaryLine]:
        by_iou = [SummaryLine(measure, cap, iou=iou) for iou in (0.5, 0.75)]
        return by_iou + [SummaryLine(measure, cap, size) for size in sizes]

    if protocol.shape.has_sigmas:
        return [line for measure in _TITLES for line in (SummaryLine(measure, cap), *breakdown(measure, cap))]
    first_three = [params.maxDets[min(at, len(params.maxDets) - 1)] for at in range(3)]
    return [
        SummaryLine("precision", cap),
        *breakdown("precision", first_three[-1]),
        *(SummaryLine("recall", each) for each in first_three),
        *(SummaryLine("recall", first_three[-1], size) for size in sizes),
    ]
