"""Inputs that the analyses' tests share."""

from hypothesis import strategies as st

import boxscore
from tests.pages import ROOT
from tests.scenes import scenes

SHAPES = ROOT / "examples/shapes/truth.json", ROOT / "examples/shapes/blurry.json"

flagged_scenes = scenes(
    flags=("iscrowd", "difficult", "ignore"), image_lists=("neg_category_ids", "not_exhaustive_category_ids")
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


def counts_above(truth, detections, protocol, threshold):
    """Return each class's (TP, FP, FN) from a real evaluation of the detections that a threshold keeps."""
    result = boxscore.evaluate(
        truth, [record for record in detections if record["score"] >= threshold], protocol
    )
    return {name: (scores.tp, scores.fp, scores.fn) for name, scores in result.classes.items()}
