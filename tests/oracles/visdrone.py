"""VisDrone's rules, on each image's lines as (x, y, w, h, score, class)."""

import math

import numpy as np

from tests.oracles.common import all_point_ap, by_score, mean, select
from tests.oracles.regions import judged, pooled

THRESHOLDS = np.linspace(0.5, 0.95, 10).tolist()


def painted(lines, width, height):
    """Return the (column, row) of each pixel in a region, from 1."""
    regions = ([max(value, 1) for value in line[:4]] for line in lines if line[5] == 0)
    return {
        (column, row)
        for x, y, w, h in regions
        for column in range(x, min(x + w, width) + 1)
        for row in range(y, min(y + h, height) + 1)
    }


def surviving(lines, mask):
    kept = []
    for line in lines:
        x, y, w, h = (max(math.floor(abs(value) + 0.5) * (1 if value > 0 else -1), 1) for value in line[:4])
        if sum(x < column <= x + w and y < row <= y + h for column, row in mask) / (w * h) < 0.5:
            kept.append({"bbox": line[:4], "score": line[4], "class": line[5]})
    return kept


def ranking(images, label, threshold, cap):
    outcomes = []
    for truth, detections in images:
        objects, regions = (select(truth, score=score, **{"class": label}) for score in (1, 0))
        found = by_score(select(detections[:cap], **{"class": label}))
        outcomes += judged(found, objects, regions, lambda overlap: overlap >= threshold, last_on_ties=True)
    return pooled(outcomes)


def metrics(truth, detections, size):
    """Both sides map a file's name to its lines."""
    images = []
    for name in sorted(truth):
        mask = painted(truth[name], *size)
        others = [line for line in truth[name] if line[5] != 0]
        images.append((surviving(others, mask), surviving(detections[name], mask)))

    def averaged(measure, thresholds=THRESHOLDS, cap=500):
        values = []
        for label in range(1, 11):
            counts = [len(select(objects, **{"class": label})) for objects, _ in images]
            if any(counts):
                value = mean(measure(ranking(images, label, each, cap), sum(counts)) for each in thresholds)
                values += [value] * np.count_nonzero(counts)
        return mean(values)

    def recall(ranking, objects):
        return sum(ranking) / objects

    return {
        "AP": averaged(all_point_ap),
        "AP50": averaged(all_point_ap, [0.5]),
        "AP75": averaged(all_point_ap, [0.75]),
        **{f"AR{cap}": averaged(recall, cap=cap) for cap in (1, 10, 100, 500)},
    }
