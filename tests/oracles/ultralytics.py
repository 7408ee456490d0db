"""The rules of Ultralytics' `val`, in current releases and in 8.3."""

import math

import numpy as np

from tests.oracles.common import area, best, classes, curve, intersection, mean, select

THRESHOLDS = np.linspace(0.5, 0.95, 10).astype(np.float32)
GRID = np.linspace(0, 1, 101)


def float32_iou(a, b):
    shared = np.float32(intersection(a, b))
    return shared / (np.float32(area(a)) + np.float32(area(b)) - shared + np.float32(1e-7))


def rank(objects, detections, threshold, old):
    ranking, free = [], list(objects)
    for detection in detections:
        target, overlap = best(detection, objects if old else free, float32_iou)
        ranking.append(bool(overlap >= threshold) and target in free)
        if ranking[-1]:
            free.remove(target)
    return ranking


def trapezoid_ap(ranking, objects, old):
    if not objects:
        return math.nan
    if not ranking:
        return 0
    points = [(0, 1), *curve(ranking, objects)]
    points += [(1, 0)] if old else [(points[-1][0], 0), (1, 0)]
    recalls, precisions = zip(*points, strict=True)
    highest_from = [max(precisions[start:]) for start in range(len(points))]
    return np.trapezoid(np.interp(GRID, recalls, highest_from), GRID)


def class_aps(truth, detections, old):
    truth = truth | {"annotations": select(truth["annotations"], iscrowd=0)}
    return {
        category["name"]: mean(
            trapezoid_ap(rank(objects, found, threshold, old), len(objects), old) for threshold in THRESHOLDS
        )
        for category, objects, found in classes(truth, detections)
    }
