"""The ILSVRC detection devkit's rules."""

from functools import partial

from tests.oracles.common import all_point_ap, area, best, classes, iou, select

inclusive_iou = partial(iou, extra=1)


def own_threshold(annotation):
    return min(0.5, area(annotation, extra=1) / area(annotation, extra=11))


def rank(objects, detections):
    ranking, free = [], list(objects)
    for detection in detections:
        passing = [each for each in free if inclusive_iou(detection, each) >= own_threshold(each)]
        target, _ = best(detection, passing, inclusive_iou)
        ranking.append(target is not None)
        if target:
            free.remove(target)
    return ranking


def class_aps(truth, detections):
    def allowed(record):
        [image] = select(truth["images"], id=record["image_id"])
        return record["category_id"] not in image["blacklisted"]

    aps = {}
    for category, objects, found in classes(truth, detections):
        counted = list(filter(allowed, objects))
        aps[category["name"]] = all_point_ap(rank(counted, filter(allowed, found)), len(counted))
    return aps
