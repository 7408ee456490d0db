"""The lines of faster-coco-eval's summary, under the names of `stats_as_dict`."""

from itertools import zip_longest

from boxscore.pycocotools.params import Params, default_protocol
from boxscore.pycocotools.summary import SummaryLine

FREQUENCIES = "rcf"
# The original calls recall at one detection `AR_all`.
_USUAL_CAPS, _USUAL_NAMES = [1, 10, 100], ("AR_all", "AR_second", "AR_third")


def named_lines(params: Params, lvis_style: bool) -> dict[str, SummaryLine | None]:
    """Return the lines in the order of `all_stats`. None holds the place of a cap that is not set."""
    caps, cap = params.maxDets, params.maxDets[-1]

    def by_iou(prefix: str, measure: str) -> dict[str, SummaryLine]:
        return {f"{prefix}_{percent}": SummaryLine(measure, cap, iou=percent / 100) for percent in (50, 75)}

    def by_size(prefix: str, measure: str) -> dict[str, SummaryLine]:
        return {f"{prefix}_{size}": SummaryLine(measure, cap, size) for size in params.areaRngLbl[1:]}

    precision = {"AP_all": SummaryLine("precision", cap), **by_iou("AP", "precision")}
    precision |= by_size("AP", "precision")
    if default_protocol(params.iouType).shape.has_sigmas:
        recall = {"AR_all": SummaryLine("recall", cap)}
        return {**precision, **recall, **by_iou("AR", "recall"), **by_size("AR", "recall")}
    names = _USUAL_NAMES if lvis_style or caps == _USUAL_CAPS else ()
    by_cap = {
        name or f"AR_{each}": SummaryLine("recall", each) if each else None
        for name, each in zip_longest(names, caps)
    }
    return {**precision, **by_cap, **by_size("AR", "recall"), **by_iou("AR", "recall")}
