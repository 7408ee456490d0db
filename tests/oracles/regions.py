"""What CrowdHuman, CityPersons and VisDrone share: matching with regions, and the log-average miss rate."""

import math

from tests.oracles.common import area, intersection, iou

POINTS = (0.01, 0.0178, 0.0316, 0.0562, 0.1, 0.1778, 0.3162, 0.5623, 1)


def judged(detections, objects, regions, passes, last_on_ties):
    """Match one image's detections in the given order. Return (score, is a hit) for those that count."""
    free, outcomes = list(objects[::-1] if last_on_ties else objects), []
    for detection in detections:
        overlaps = [iou(detection, each) for each in free]
        shares = [intersection(detection, region) / (area(detection) or 1) for region in regions]
        if passes(max(overlaps, default=0)):
            del free[overlaps.index(max(overlaps))]
            outcomes.append((detection["score"], True))
        elif not passes(max(shares, default=0)):
            outcomes.append((detection["score"], False))
    return outcomes


def pooled(outcomes):
    """Return the ranking. Equal scores stay in the order given."""
    return [is_hit for _, is_hit in sorted(outcomes, key=lambda outcome: -outcome[0])]


def miss_curve(ranking, objects, images):
    """Return (false positives per image, miss rate) after each rank."""
    hits = [sum(ranking[:rank]) for rank in range(1, len(ranking) + 1)]
    return [((rank - found) / images, 1 - found / objects) for rank, found in enumerate(hits, 1)]


def geometric_mean(values):
    return 0 if 0 in values else math.exp(sum(map(math.log, values)) / len(values))
