"""The Open Images challenge's rules. `iscrowd` stands for `IsGroupOf`."""

from tests.oracles.common import all_point_ap, area, best, classes, intersection, iou, select


def share_inside(detection, group):
    return intersection(detection, group) / area(detection)


def rank(objects, detections):
    ranking, taken = [], []
    for detection in detections:
        single, overlap = best(detection, select(objects, iscrowd=0), iou)
        group, share = best(detection, select(objects, iscrowd=1), share_inside)
        if overlap >= 0.5 and single not in taken:
            ranking.append(True)
            taken.append(single)
        elif share < 0.5:
            ranking.append(False)
        elif group not in taken:
            ranking.append(True)
            taken.append(group)
    return ranking


def class_aps(truth, detections):
    def is_verified(detection):
        image_id, class_id = detection["image_id"], detection["category_id"]
        [image] = select(truth["images"], id=image_id)
        has_box = select(truth["annotations"], image_id=image_id, category_id=class_id)
        return has_box or class_id in image["present"] + image["absent"]

    kept = [detection for detection in detections if area(detection) > 0 and is_verified(detection)]
    return {
        category["name"]: all_point_ap(rank(objects, found), len(objects))
        for category, objects, found in classes(truth, kept)
    }
