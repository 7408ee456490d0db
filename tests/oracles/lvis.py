"""The LVIS API's rules, for detections that are already capped."""

import math

import numpy as np

from tests.oracles.common import area, best, classes, iou, mean, sampled_ap, select

THRESHOLDS = np.linspace(0.5, 0.95, 10).tolist()
GRID = np.linspace(0, 1, 101).tolist()
SIZES = {"": (0, 1e10), "s": (0, 32**2), "m": (32**2, 96**2), "l": (96**2, 1e10)}


def ap_and_recall(images, objects, detections, threshold, low, high):
    counted = [each for each in objects if low <= each["area"] <= high and not each["ignore"]]
    ignored = [each for each in objects if each not in counted]
    total, ranking = len(counted), []
    for detection in detections:
        [image] = select(images, id=detection["image_id"])
        # Reversed, because equal overlaps go to the later object.
        target, overlap = best(detection, counted[::-1], iou)
        fallback, fallback_overlap = best(detection, ignored[::-1], iou)
        if overlap >= threshold:
            counted.remove(target)
            ranking.append(True)
        elif fallback_overlap >= threshold:
            ignored.remove(fallback)
        elif detection["category_id"] not in image["not_exhaustive_category_ids"]:
            ranking += [False] if low <= area(detection) <= high else []
    return sampled_ap(ranking, total, GRID), sum(ranking) / total if total else math.nan


def metrics(truth, detections):
    """Return the 13 metrics, in the API's order."""
    truth = truth | {"annotations": [each for each in truth["annotations"] if each["area"] > 0]}

    def is_verified(detection):
        image_id, class_id = detection["image_id"], detection["category_id"]
        [image] = select(truth["images"], id=image_id)
        has_object = select(truth["annotations"], image_id=image_id, category_id=class_id)
        return has_object or class_id in image["neg_category_ids"]

    kept = [detection for detection in detections if area(detection) > 0 and is_verified(detection)]
    cells = []
    for category, objects, found in classes(truth, kept):
        for size, limits in SIZES.items():
            for threshold in THRESHOLDS:
                ap, recall = ap_and_recall(truth["images"], objects, found, threshold, *limits)
                cells.append(category | {"size": size, "iou": threshold, "ap": ap, "recall": recall})

    def average(measure, size="", **where):
        return mean(cell[measure] for cell in select(cells, size=size, **where))

    return [
        average("ap"),
        average("ap", iou=0.5),
        average("ap", iou=0.75),
        *(average("ap", size) for size in "sml"),
        *(average("ap", frequency=frequency) for frequency in "rcf"),
        *(average("recall", size) for size in SIZES),
    ]
