"""The PASCAL VOC devkit's rules."""

from functools import partial

from tests.oracles.common import all_point_ap, best, classes, iou, sampled_ap

eleven_point_ap = partial(sampled_ap, grid=[step * 0.1 for step in range(11)])
INTEGRATIONS = {"voc07": eleven_point_ap, "voc12": all_point_ap}


def is_difficult(annotation):
    return annotation["difficult"] or annotation["iscrowd"]


def rank(objects, detections, threshold):
    ranking, taken = [], []
    for detection in detections:
        target, overlap = best(detection, objects, partial(iou, extra=1))
        if overlap < threshold:
            ranking.append(False)
        elif not is_difficult(target):
            ranking.append(target not in taken)
            taken.append(target)
    return ranking


def class_aps(truth, detections, edition, thresholds):
    """`thresholds` gives each class's name its own."""
    return {
        category["name"]: INTEGRATIONS[edition](
            rank(objects, found, thresholds[category["name"]]),
            sum(not is_difficult(each) for each in objects),
        )
        for category, objects, found in classes(truth, detections)
    }
