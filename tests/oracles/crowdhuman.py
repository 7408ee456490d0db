"""CrowdHuman's rules, on the records of an `.odgt` file and COCO results."""

import math
from itertools import pairwise

from tests.oracles.common import by_score, curve, select
from tests.oracles.regions import POINTS, geometric_mean, judged, miss_curve, pooled


def clipped(box, width, height):
    x, y, w, h = box
    left, top = min(max(x, 0), width - 1), min(max(y, 0), height - 1)
    return {"bbox": [left, top, min(max(x + w, 0), width) - left, min(max(y + h, 0), height) - top]}


def metrics(records, detections, size):
    outcomes, persons = [], 0
    for record in records:
        objects, regions = [], []
        for box in record["gtboxes"]:
            is_region = box["tag"] != "person" or box["extra"].get("ignore", 0) != 0
            (regions if is_region else objects).append(clipped(box["fbox"], *size))
        found = [each | clipped(each["bbox"], *size) for each in select(detections, image_id=record["ID"])]
        outcomes += judged(
            by_score(found), objects, regions, lambda overlap: overlap > 0.5, last_on_ties=False
        )
        persons += len(objects)
    if not persons:
        return {"AP": math.nan, "MR": math.nan}
    ranking = pooled(outcomes)
    ap = sum((r2 - r1) * (p1 + p2) / 2 for (r1, p1), (r2, p2) in pairwise(curve(ranking, persons)))
    points = miss_curve(ranking, persons, len(records)) or [(0, 1)]
    misses = [next((miss for rate, miss in points if rate >= value), points[-1][1]) for value in POINTS]
    return {"AP": ap, "MR": geometric_mean(misses)}
