"""A protocol's named metrics, as averages over classes and thresholds."""

from collections.abc import Callable, Iterator, Sequence

import numpy as np

from boxscore._util.arrays import Floats, Indices, Offsets
from boxscore._util.frozen import frozen
from boxscore.engine.accumulation import Totals
from boxscore.engine.curves import Curve, at_best_f1
from boxscore.protocols.rules import Metric, Protocol

_AREA_SUFFIXES = {"small": "s", "medium": "m", "large": "l"}


@frozen
class _Cell:
    """One metric with its name filled in."""

    name: str
    area: int
    smaller_cap: int | None = None


def class_mean(values: Floats, weights: Offsets) -> float:
    """Average over the classes where a value is defined; NaN if there are none."""
    return float(weighted_mean(values, weights))


def weighted_mean(values: Floats, weights: Offsets | Indices) -> Floats:
    """Average over the last axis, where a value is defined."""
    total = np.where(np.isnan(values), 0, weights).sum(axis=-1)
    mean: Floats = np.nansum(values * weights, axis=-1) / np.where(total, total, np.nan)
    return mean


def summarise(
    totals: Totals,
    protocol: Protocol,
    curve_of: Callable[[int], Curve],
    *,
    frequencies: Sequence[str] | None = None,
    sized: bool = True,
) -> dict[str, float]:
    """Compute each metric that the settings allow; NaN where it is undefined.

    Without `sized`, areas are unknown, so only the first area range means anything.
    """
    values, present = {}, [objects.nonzero()[0] for objects in totals.objects]
    for metric in protocol.metrics:
        thresholds = slice(None)
        if metric.iou is not None:
            index = protocol.threshold_index(metric.iou)
            # With class thresholds its name would lie, but the headline is always given.
            if index is None or (protocol.class_iou and metric is not protocol.metrics[0]):
                continue
            thresholds = slice(index, index + 1)
        for cell in _cells(metric, protocol):
            labels = present[cell.area]
            if metric.frequency is not None:
                labels = np.intersect1d(
                    labels, np.flatnonzero(np.array(frequencies or [""]) == metric.frequency)
                )
            if len(labels) == 0 or (cell.area and not sized):
                values[cell.name] = float("nan")
            elif not metric.measure.startswith("best-f1"):
                per_class = _mean(_per_class(totals, metric, cell)[labels, thresholds])
                weights = totals.weights[labels]
                values[cell.name] = float(
                    np.median(per_class)
                    if metric.median
                    else np.add.reduce(per_class * weights) / weights.sum()
                )
            else:
                precision, recall = at_best_f1([curve_of(label) for label in labels.tolist()])
                values[cell.name] = precision if metric.measure == "best-f1-precision" else recall
    return values


def _mean(values: Floats) -> Floats:
    """Average over the last axis, without the overhead of `mean`, which shows on a small set."""
    mean: Floats = np.add.reduce(values, axis=-1) / values.shape[-1]
    return mean


def _per_class(totals: Totals, metric: Metric, cell: _Cell) -> Floats:
    values: Floats = (totals.miss_rate if metric.measure == "miss-rate" else totals.ap)[cell.area]
    if metric.measure == "recall":
        hits = totals.hits[cell.area] if cell.smaller_cap is None else totals.capped_hits[cell.smaller_cap]
        values = hits / np.maximum(totals.objects[cell.area, :, None], 1)
    return values


def _cells(metric: Metric, protocol: Protocol) -> Iterator[_Cell]:
    smaller_caps = sorted(set(protocol.max_dets))[:-1]
    cap = max(protocol.max_dets, default=protocol.max_dets_per_image or protocol.max_dets_per_class or "")
    if metric.subset is not None:
        yield from (
            _Cell(metric.name, area)
            for area, each in enumerate(protocol.area_ranges)
            if each.name == metric.subset
        )
        return
    if "{area}" in metric.name:
        for area, limits in enumerate(protocol.area_ranges[1:], start=1):
            suffix = _AREA_SUFFIXES.get(limits.name, f"_{limits.name}")
            yield _Cell(metric.name.format(area=suffix, cap=cap), area)
        return
    if "{cap}" in metric.name:
        yield from (
            _Cell(metric.name.format(cap=smaller), 0, index) for index, smaller in enumerate(smaller_caps)
        )
    yield _Cell(metric.name.format(cap=cap), 0)
