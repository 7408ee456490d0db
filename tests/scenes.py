"""Hypothesis strategies for small COCO data sets that are rich in edge cases.

Boxes lie on a coarse grid and scores come from a short list, so equal scores, equal overlaps,
overlaps exactly on a threshold and areas exactly on a range's end are all common.
"""

from hypothesis import strategies as st

CLASS_IDS = (1, 2, 7)
# At 16 pixels a cell, boxes of 2 x 2 and 6 x 6 cells lie on the ends of COCO's area ranges.
EXACT_CELLS = (16, 4, 1, 0.25)

rarely = st.sampled_from([False, False, False, True])
_class_ids = st.sampled_from([1, 1, 1, *CLASS_IDS])
_class_lists = st.lists(st.sampled_from(CLASS_IDS), unique=True)
_sides = st.sampled_from([2, 4, 6, 1, 3, 5, 8, 10, 0])
_boxes = st.tuples(st.integers(0, 3), st.integers(0, 3), _sides, _sides)
_nudges = st.tuples(*[st.sampled_from([0, 0, 0, 1, -1])] * 4)
_heights, _visible = st.sampled_from([60, 50, 75, 90, 20, 10]), st.sampled_from([1, 0.9, 0.65, 0.2, 0.1])
_scores = st.sampled_from([0.5, 0.9, 0.1, 0.7, 0.3, 1.0]) | st.floats(0.01, 1)


def class_name(class_id):
    return f"class {class_id}"


@st.composite
def scenes(draw, cells=EXACT_CELLS, flags=("iscrowd",), image_lists=(), described=False):
    """Draw (truth, detections). `flags` name 0/1 fields of objects, `image_lists` class lists of images.

    A `described` scene has what every benchmark needs: the images' sizes, which cut some boxes, the
    objects' `height` and `vis_ratio`, and boxes that cannot pass for fractions.
    """
    cell = draw(st.sampled_from(cells))
    image_ids = draw(st.lists(st.integers(0, 12), min_size=1, max_size=4, unique=True))
    anywhere = st.tuples(st.sampled_from(image_ids[:1] + image_ids), _class_ids, _boxes)

    def record(image_id, class_id, box):
        left, *rest = (value * cell for value in box)
        return {"image_id": image_id, "category_id": class_id, "bbox": [left + 4 * described, *rest]}

    def near(image_id, class_id, box):
        moved = [max(value + nudge, 0) for value, nudge in zip(box, draw(_nudges), strict=True)]
        return image_id, draw(_class_ids) if draw(rarely) else class_id, moved

    def several(count, places):
        """Draw (image, class, box) triples, most of them close to the given ones."""
        return [
            draw(anywhere) if not places or draw(rarely) else near(*draw(st.sampled_from(places)))
            for _ in range(draw(st.integers(*count)))
        ]

    objects = several((1, 5), [])
    objects += several((0, 6), objects)
    annotations = [record(*place) | {"id": number} for number, place in enumerate(objects, 1)]
    for annotation in annotations:
        _, _, width, height = annotation["bbox"]
        annotation["area"] = width * height * (0.5 if draw(rarely) else 1)
        annotation |= {flag: int(draw(rarely)) for flag in flags}
    truth = {
        "images": [{"id": key} | {name: draw(_class_lists) for name in image_lists} for key in image_ids],
        "categories": [{"id": key, "name": class_name(key)} for key in draw(st.permutations(CLASS_IDS))],
        "annotations": annotations,
    }
    if described:
        for image in truth["images"]:
            image |= {"width": 9 * cell + 6, "height": 11 * cell + 2}
        for annotation in annotations:
            annotation |= {"height": draw(_heights), "vis_ratio": draw(_visible)}
    return truth, [record(*place) | {"score": draw(_scores)} for place in several((1, 20), objects)]


def close_calls(image_lists=()):
    """Return a scene with two cases that chance seldom draws.

    The first detection overlaps two objects equally, and its choice decides the second one's verdict.
    The third lies exactly on ImageNet's threshold for an object of 10 x 10 pixels.
    """
    place = {"image_id": 1, "category_id": 1}
    flags = {"iscrowd": 0, "difficult": 0, "ignore": 0}
    objects = [0, 0, 40, 40], [20, 0, 40, 40], [100, 0, 9, 9]
    found = {0.9: [10, 0, 40, 40], 0.8: [0, 0, 40, 40], 0.7: [100, 0, 19, 19]}
    truth = {
        "images": [{"id": 1} | {name: [] for name in image_lists}],
        "categories": [{"id": key, "name": class_name(key)} for key in CLASS_IDS],
        "annotations": [
            place | flags | {"id": number, "bbox": box, "area": box[2] * box[3]}
            for number, box in enumerate(objects, 1)
        ],
    }
    return truth, [place | {"bbox": box, "score": score} for score, box in found.items()]
