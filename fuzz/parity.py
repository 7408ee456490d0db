"""Tiny evaluations, which must give pycocotools' precision, recall and scores bit for bit."""

from contextlib import redirect_stdout

import numpy as np

import boxscore
from tests.engine.test_against_pycocotools import accumulated, dense_arrays
from tests.scenes import EXACT_CELLS, class_name


def evaluation(rng, folder):
    cell, images, classes = rng.choice((*EXACT_CELLS, 0.1, 7.3)), rng.randint(1, 2), rng.choice((1, 1, 1, 2))

    def record():
        box = [rng.randrange(2), rng.randrange(2), *rng.choices((0, 2, 3, 4, 4, 5, 6, 6), k=2)]
        place = {"image_id": rng.randrange(images), "category_id": rng.randrange(classes)}
        return place | {"bbox": [side * cell for side in box]}

    annotations = [record() for _ in range(rng.randint(1, 4))]
    for number, annotation in enumerate(annotations, 1):
        area = annotation["bbox"][2] * annotation["bbox"][3] * rng.choice((1, 1, 0.5))
        annotation |= {"id": number, "area": area, "iscrowd": int(rng.random() < 0.2)}
    truth = {
        "images": [{"id": key} for key in range(images)],
        "categories": [{"id": key, "name": class_name(key)} for key in range(classes)],
        "annotations": annotations,
    }
    detections = [
        record() | {"score": rng.choice((0.5, 0.9, rng.random()))} for _ in range(rng.randint(1, 6))
    ]
    # COCO's own settings cost pycocotools many times as much, so most cases get a few of each kind.
    options = {
        "iou": sorted(rng.sample((0.0, 0.25, 1 / 3, 0.5, 0.6, 0.75, 1.0), 2)),
        "max_dets": [rng.choice((1, 2, 3, 100))],
        "recall_grid": [0, 0.25, 1 / 3, 0.5, 2 / 3, 1],
        "area_ranges": {"some": (4 * cell**2, 16 * cell**2)} if rng.random() < 0.3 else {},
    }
    if rng.random() < 0.01:
        options = {}
    result = boxscore.evaluate(truth, detections, gt_boxes="xywh", dt_boxes="xywh", **options)
    with redirect_stdout(None):
        expected = accumulated(truth, detections, **options).eval
    for name, array in dense_arrays(result).items():
        assert np.array_equal(array, expected[name]), name
    aps = np.nan_to_num([each.ap for each in result.classes.values()], nan=-1)
    assert np.abs(aps - expected["precision"][:, :, :, 0, -1].mean(axis=(0, 1))).max() < 1e-12
