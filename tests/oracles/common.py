"""What the oracles share. An oracle is a benchmark's rules written the slow, obvious way, on COCO records.

A ranking is a list of booleans, best score first: true for a hit and false for a false positive.
"""

import math


def select(records, **wanted):
    return [record for record in records if all(record[key] == value for key, value in wanted.items())]


def by_score(detections):
    """Best first; equal scores stay in file order."""
    return sorted(detections, key=lambda detection: -detection["score"])


def ranked(detections):
    """Best first; equal scores by image, then in file order."""
    return by_score(sorted(detections, key=lambda detection: detection["image_id"]))


def capped(detections, field, cap):
    """Keep the best `cap` detections for each value of a field."""
    groups = (select(detections, **{field: value}) for value in {each[field] for each in detections})
    kept = {id(detection) for group in groups for detection in by_score(group)[:cap]}
    return [detection for detection in detections if id(detection) in kept]


def classes(truth, detections):
    """Yield each category with its objects and its ranked detections."""
    for category in truth["categories"]:
        objects = select(truth["annotations"], category_id=category["id"])
        yield category, objects, ranked(select(detections, category_id=category["id"]))


def area(record, extra=0):
    """`extra` is 1 where both end pixels belong to a box."""
    return (record["bbox"][2] + extra) * (record["bbox"][3] + extra)


def intersection(a, b, extra=0):
    (ax, ay, a_width, a_height), (bx, by, b_width, b_height) = a["bbox"], b["bbox"]
    width = min(ax + a_width, bx + b_width) - max(ax, bx) + extra
    height = min(ay + a_height, by + b_height) - max(ay, by) + extra
    return max(width, 0) * max(height, 0)


def iou(a, b, extra=0):
    shared = intersection(a, b, extra)
    return shared / (area(a, extra) + area(b, extra) - shared) if shared else 0


def best(detection, objects, overlap):
    """Return the first of the objects in the detection's image that it overlaps most, and that overlap."""
    pairs = [(each, overlap(detection, each)) for each in select(objects, image_id=detection["image_id"])]
    return max(pairs, key=lambda pair: pair[1], default=(None, -1))


def curve(ranking, objects):
    """Return (recall, precision) after each rank."""
    hits = [sum(ranking[:rank]) for rank in range(1, len(ranking) + 1)]
    return [(found / objects, found / rank) for rank, found in enumerate(hits, 1)]


def envelope(points, recall):
    return max((precision for reached, precision in points if reached >= recall), default=0)


def sampled_ap(ranking, objects, grid):
    if not objects:
        return math.nan
    points = curve(ranking, objects)
    return mean(envelope(points, recall) for recall in grid)


def all_point_ap(ranking, objects):
    return sampled_ap(ranking, objects, [found / objects for found in range(1, objects + 1)])


def mean(values):
    """Return the mean of the values that are defined."""
    defined = [value for value in values if not math.isnan(value)]
    return sum(defined) / len(defined) if defined else math.nan
