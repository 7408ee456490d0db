"""The rules of Ultralytics' `val`, in current releases and in 8.3, for all four tasks."""

import math
from itertools import combinations

import numpy as np
from scipy.integrate import trapezoid
from scipy.ndimage import binary_fill_holes

from tests.oracles.common import area, best, classes, curve, intersection, mean, select

THRESHOLDS = np.linspace(0.5, 0.95, 10).astype(np.float32)
GRID = np.linspace(0, 1, 101)


def float32_iou(a, b):
    shared = np.float32(intersection(a, b))
    return shared / (np.float32(area(a)) + np.float32(area(b)) - shared + np.float32(1e-7))


def mask_iou(a, b):
    return (a["mask"] & b["mask"]).sum() / max((a["mask"] | b["mask"]).sum(), 1)


def painted(masks, fill):
    """Paint one image's masks into one picture, the largest first, and take each out again."""
    picture = np.full(masks[0].shape, -1)
    for index in sorted(range(len(masks)), key=lambda index: -masks[index].sum()):
        picture[masks[index]] = index
    return [binary_fill_holes(picture == index) if fill else picture == index for index in range(len(masks))]


def oks(detection, true, sigmas):
    area = 0.53 * true["bbox"][2] * true["bbox"][3]
    terms = [
        math.exp(-(math.dist(found[:2], point[:2]) ** 2) / (8 * sigma**2 * area))
        for found, point, sigma in zip(detection["pose"], true["pose"], sigmas, strict=True)
        if (point[2] != 0 if len(point) == 3 else min(point) >= 0)
    ]
    return mean(terms) if terms else 0


def turn(angle):
    return np.array([[math.cos(angle), -math.sin(angle)], [math.sin(angle), math.cos(angle)]])


def enclosing_rectangles(corners):
    """Return (area, centre, sides, angle) for the direction of each two corners, the smallest first."""
    found = []
    for a, b in combinations(corners, 2):
        angle = math.atan2(b[1] - a[1], b[0] - a[0])
        level = corners @ turn(angle)
        low, high = level.min(axis=0), level.max(axis=0)
        found.append((np.prod(high - low), turn(angle) @ (low + high) / 2, high - low, angle))
    return sorted(found, key=lambda rectangle: rectangle[0])


def gaussian(corners):
    _, centre, sides, angle = enclosing_rectangles(corners)[0]
    return centre, turn(angle) @ np.diag(sides**2 / 12) @ turn(angle).T


def probiou(a, b):
    (centre_a, spread_a), (centre_b, spread_b) = a["gaussian"], b["gaussian"]
    gap, spread, det = centre_a - centre_b, (spread_a + spread_b) / 2, np.linalg.det
    distance = gap @ np.linalg.inv(spread) @ gap / 8
    distance += math.log(det(spread) / math.sqrt(det(spread_a) * det(spread_b))) / 2
    return 1 - math.sqrt(1 - math.exp(-min(max(distance, 1e-7), 100)) + 1e-7)


def rank(objects, detections, threshold, old, measure):
    ranking, free = [], list(objects)
    for detection in detections:
        target, overlap = best(detection, objects if old else free, measure)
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
    return trapezoid(np.interp(GRID, recalls, highest_from), GRID)


def class_aps(truth, detections, old, measure=float32_iou, thresholds=THRESHOLDS):
    truth = truth | {"annotations": select(truth["annotations"], iscrowd=0)}
    return {
        category["name"]: mean(
            trapezoid_ap(rank(objects, found, threshold, old, measure), len(objects), old)
            for threshold in thresholds
        )
        for category, objects, found in classes(truth, detections)
    }
