"""Inputs that the analyses' tests share."""

import numpy as np
from hypothesis import strategies as st

import boxscore
from tests.pages import ROOT
from tests.scenes import scenes

TRUTH, SHARP, BLURRY, PICTURES = (
    ROOT / "examples/shapes" / name for name in ("truth.json", "sharp.json", "blurry.json", "images")
)
SHAPES = TRUTH, BLURRY

flagged_scenes = scenes(
    flags=("iscrowd", "difficult", "ignore"),
    image_lists=("neg_category_ids", "not_exhaustive_category_ids"),
    described=True,
)
box_protocols = st.sampled_from(
    [name for name, rules in boxscore.PROTOCOLS.items() if rules.iou_type == "bbox"]
)


def box(left, width=10):
    return [left, 0, left + width, 10]


def tables(objects, detections, images=("a",)):
    """Build tables from (class, box) objects and (class, box, score) detections, all on the first image."""

    def columns(rows):
        return {
            "images": [images[0]] * len(rows),
            "labels": [row[0] for row in rows],
            "boxes": [row[1] for row in rows],
        }

    return (
        boxscore.Truth.from_arrays(**columns(objects), all_images=images),
        boxscore.Detections.from_arrays(**columns(detections), scores=[row[2] for row in detections]),
    )


def ranking(hits, objects, scores=None, images=("a",)):
    """Evaluate one class whose detections, by falling score, are hits or not."""
    scores = scores or [round(0.99 - rank / 1000, 3) for rank in range(len(hits))]
    places = iter(range(objects))
    found = [
        ("cat", box(20 * next(places) if hit else -50), score)
        for hit, score in zip(hits, scores, strict=True)
    ]
    return boxscore.evaluate(*tables([("cat", box(20 * n)) for n in range(objects)], found, images), "voc12")


def outlined():
    """Return COCO truth and detections in which each record is a box, a tilted quadrilateral and a pose."""
    rng = np.random.default_rng(0)
    tilted = np.array([[10, 0], [40, 10], [30, 40], [0, 30]])

    def record(row, label, blur=0):
        corners = tilted + rng.normal([10 + 60 * (row % 5), 10], blur)
        return {
            "image_id": row // 5,
            "category_id": label,
            "bbox": [*corners.min(axis=0).tolist(), 40, 40],
            "segmentation": [corners.ravel().tolist()],
            "keypoints": np.column_stack([np.resize(corners, (17, 2)), [2] * 17]).ravel().tolist(),
        }

    truth = {
        "images": [{"id": image, "width": 320, "height": 60} for image in range(8)],
        "categories": [{"id": 0, "name": "cat"}, {"id": 1, "name": "dog"}],
        "annotations": [
            record(row, row % 2)
            | {"id": row, "area": 1000, "num_keypoints": 17, "iscrowd": int(row == 7)}
            | {"height": 60, "vis_ratio": 0.5 if row == 9 else 1}
            for row in range(40)
        ],
    }
    rows = rng.integers(40, size=70).tolist()
    return truth, [
        record(row, (row + (rng.random() < 0.2)) % 2, rng.choice([1, 1, 8])) | {"score": rng.random()}
        for row in rows
    ]


def counts_above(truth, detections, protocol, threshold):
    """Return each class's (TP, FP, FN) from a real evaluation of the detections that a threshold keeps."""
    result = boxscore.evaluate(
        truth, [record for record in detections if record["score"] >= threshold], protocol
    )
    return {name: (scores.tp, scores.fp, scores.fn) for name, scores in result.classes.items()}
