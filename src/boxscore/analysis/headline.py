"""The rules that a protocol's headline number rests on."""

from dataclasses import replace

import numpy as np

from boxscore._util.arrays import Floats
from boxscore.engine.metrics import class_mean
from boxscore.engine.result import Result
from boxscore.protocols.rules import Metric, Protocol


def is_mean_ap(protocol: Protocol) -> bool:
    """Tell whether the headline is AP averaged over all classes and thresholds, as in every benchmark."""
    first = protocol.metrics[0]
    return first == Metric(first.name) and "{" not in first.name


def is_miss_rate(protocol: Protocol) -> bool:
    """Tell whether the headline is the miss rate, averaged likewise."""
    first = protocol.metrics[0]
    return first == Metric(first.name, "miss-rate", subset=first.subset) and "{" not in first.name


def mean_ap(result: Result) -> float:
    """Return the mean AP, which error costs and slices refer to whatever the headline is."""
    if is_mean_ap(result.protocol):
        return result.map
    return class_mean(result.totals.ap[0].mean(axis=1), result.totals.weights)


def ap_at_each_iou(result: Result) -> Floats:
    return np.array([class_mean(aps, result.totals.weights) for aps in result.totals.ap[0].T])


def headline_only(protocol: Protocol) -> Protocol:
    """Leave out the other metrics, and the area ranges and smaller caps that only they need."""
    if not is_mean_ap(protocol):
        return protocol
    return replace(
        protocol,
        metrics=protocol.metrics[:1],
        area_ranges=protocol.area_ranges[:1],
        max_dets=tuple(sorted(protocol.max_dets)[-1:]),
    )
