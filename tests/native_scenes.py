"""Seeded scenes in the own formats of CrowdHuman, CityPersons and VisDrone.

Boxes lie on a coarse grid and scores come from a short list, so ties and exact halves are common.
"""

import json
import random

from PIL import Image

SIZE = 40, 32


def _box(rng, cell=4):
    """Many leave a picture of `SIZE`, and some lie wholly outside it."""
    return [
        cell * value
        for value in (rng.randint(-2, 10), rng.randint(-2, 8), *rng.choices([1, 2, 3, 4, 6], k=2))
    ]


def _near(rng, box, step):
    x, y, w, h = (value + step * rng.choice([0, 0, 0, 1, -1]) for value in box)
    return [x, y, max(w, 0), max(h, 0)]


def _boxes(rng, most, cell=4):
    boxes = []
    for _ in range(rng.randint(0, most)):
        boxes.append(_near(rng, rng.choice(boxes), cell) if boxes and rng.random() < 0.5 else _box(rng, cell))
    return [box for box in boxes if box[2] and box[3]]


def _found(rng, boxes, step, cell=4):
    """Yield the position of the true box that each detection is near, if any, and its own."""
    for _ in range(rng.randint(0, 2 * len(boxes) + 1)):
        place = rng.randrange(len(boxes)) if boxes and rng.random() < 0.9 else None
        yield place, _box(rng, cell) if place is None else _near(rng, boxes[place], step)


def _score(rng, ties):
    return rng.choice([0.9, 0.7, 0.5, 0.05]) if ties else rng.random()


def pictures(folder, names):
    folder.mkdir()
    for name in names:
        Image.new("L", SIZE).save(folder / f"{name}.png")
    return folder


def crowdhuman(seed, images=12, ties=True):
    """Return the truth's records, in no order of their ids, and COCO results."""
    rng, records, detections = random.Random(seed), [], []
    for name in (f"{number},a" for number in rng.sample(range(1000), images)):
        boxes = _boxes(rng, 6)
        gtboxes = [
            {
                "tag": rng.choice(["person"] * 10 + ["mask", "statue"]),
                "fbox": box,
                "head_attr": {"ignore": rng.randint(0, 1)},
                "extra": rng.choice([{"box_id": 0}] * 5 + [{"ignore": 0}, {"ignore": 1}]),
            }
            for box in boxes
        ]
        records.append({"ID": name, "gtboxes": gtboxes})
        detections += [
            {"image_id": name, "category_id": 1, "bbox": box, "score": _score(rng, ties)}
            for _, box in _found(rng, boxes, rng.choice([2, 4]))
        ]
    rng.shuffle(detections)
    return records, detections


def as_odgt(path, records):
    path.write_text("".join(f"{json.dumps(record)}\n" for record in records))
    return path


def citypersons(seed, images=12, ties=True):
    rng, annotations, detections = random.Random(seed), [], []
    ids = rng.sample(range(1000), images)
    for image in ids:
        # These are on and beside the limits for objects and for detections.
        boxes = [
            [*box[:3], rng.choice([16, 20, 40, 50, 50, 60, 60, 75, 93.75])] for box in _boxes(rng, 6, 10)
        ]
        annotations += [
            {
                "image_id": image,
                "category_id": rng.choice([1] * 8 + [0, 2]),
                "bbox": box,
                "height": box[3] + rng.choice([0, 0, 0, -1]),
                "vis_ratio": rng.choice([1, 1, 1, 0.65, 0.5, 0.2, 0.19]),
                "ignore": int(rng.random() < 0.1),
                "iscrowd": int(rng.random() < 0.1),
            }
            for box in boxes
        ]
        detections += [
            {
                "image_id": image,
                "category_id": rng.choice([1] * 9 + [2]),
                "bbox": box,
                "score": _score(rng, ties),
            }
            for _, box in _found(rng, boxes, rng.choice([5, 10]), 10)
        ]
    rng.shuffle(detections)
    truth = {
        "images": [{"id": image} for image in ids],
        "categories": [
            {"id": key, "name": name} for key, name in enumerate(["ignore region", "pedestrian", "rider"])
        ],
        "annotations": [each | {"id": number} for number, each in enumerate(annotations, 1)],
    }
    return truth, detections


def visdrone(seed, images=6, ties=True):
    """Return both sides' lines by file name, as (x, y, w, h, score, class)."""
    rng, truth, detections = random.Random(seed), {}, {}
    for name in (f"{number:04}_d" for number in rng.sample(range(1000), images)):
        boxes = _boxes(rng, 10)
        labels = rng.choices([1, 1, 4, 4, 4, 10, 11], k=len(boxes))
        lines = [
            (*box, int(label < 11 and rng.random() < 0.85), label)
            for box, label in zip(boxes, labels, strict=True)
        ]
        lines += [
            (x + rng.randint(0, 1), y + 1, w - 1, h - rng.randint(0, 1), 0, 0)
            for x, y, w, h in _boxes(rng, 6)
        ]
        truth[name] = rng.sample(lines, len(lines))
        detections[name] = [
            (
                *box,
                _score(rng, ties),
                rng.choice([0, 2, 4, 11]) if place is None or rng.random() < 0.2 else labels[place],
            )
            for place, box in _found(rng, boxes, rng.choice([0.5, 2, 4]))
        ]
    return truth, detections


def as_folders(folder, truth, detections):
    for name, side, ending in ("annotations", truth, "0,0"), ("results", detections, "-1,-1"):
        (folder / name).mkdir(parents=True)
        for stem, lines in side.items():
            text = "".join(f"{','.join(map(str, line))},{ending}\n" for line in lines)
            (folder / name / f"{stem}.txt").write_text(text)
    return folder / "annotations", folder / "results"
