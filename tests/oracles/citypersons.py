"""CityPersons' rules."""

import math

from tests.oracles.common import by_score, select
from tests.oracles.regions import POINTS, geometric_mean, judged, miss_curve, pooled

SETUPS = {
    "MR-reasonable": (50, math.inf, 0.65, math.inf),
    "MR-small": (50, 75, 0.65, math.inf),
    "MR-heavy": (50, math.inf, 0.2, 0.65),
    "MR-all": (20, math.inf, 0.2, math.inf),
}


def miss_rate(truth, detections, cap, shortest, tallest, least_visible, most_visible):
    outcomes, count = [], 0
    for image in sorted(image["id"] for image in truth["images"]):
        objects, regions = [], []
        for each in select(truth["annotations"], image_id=image, category_id=1):
            fits = (
                shortest <= each["height"] <= tallest and least_visible <= each["vis_ratio"] <= most_visible
            )
            (objects if fits and not each["ignore"] else regions).append(each)
        best = by_score(select(detections, image_id=image, category_id=1))[:cap]
        found = [each for each in best if shortest / 1.25 <= each["bbox"][3] < tallest * 1.25]
        outcomes += judged(found, objects, regions, lambda overlap: overlap >= 0.5, last_on_ties=True)
        count += len(objects)
    if not count:
        return math.nan
    points = [(0, 1), *miss_curve(pooled(outcomes), count, len(truth["images"]))]
    return geometric_mean([[miss for rate, miss in points if rate <= value][-1] for value in POINTS])


def metrics(truth, detections, cap=1000):
    return {name: miss_rate(truth, detections, cap, *limits) for name, limits in SETUPS.items()}
