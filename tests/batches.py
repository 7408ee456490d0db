"""COCO data as a training loop holds it, and what it means for two results to be the same."""

import json

import numpy as np

from tests.pages import ROOT

OBJECT_FIELDS = {"iscrowd", "area", "difficult", "height", "vis_ratio"}


def shapes_example():
    folder = ROOT / "examples/shapes"
    return [json.loads((folder / name).read_bytes()) for name in ("truth.json", "sharp.json")]


def class_names(truth):
    return {category["id"]: category["name"] for category in truth["categories"]}


def images_of(truth, detections, with_ids=True):
    """Return (pred, target) for each image, as lists with xywh boxes."""

    def sample(records, image, **fields):
        own = [record for record in records if record["image_id"] == image["id"]]
        fields |= {"boxes": "bbox", "labels": "category_id"}
        return {name: [record[key] for record in own] for name, key in fields.items()}

    flags = {name: name for name in OBJECT_FIELDS & truth["annotations"][0].keys()}
    return [
        (
            sample(detections, image, scores="score"),
            sample(truth["annotations"], image, **flags)
            | {name: ids for name, ids in image.items() if name.endswith("_category_ids")}
            | ({"orig_size": [image["height"], image["width"]]} if "width" in image else {})
            | ({"image_id": image["id"]} if with_ids else {}),
        )
        for image in truth["images"]
    ]


def fed(evaluator, images, batch_size=4):
    for first in range(0, len(images), batch_size):
        batch = images[first : first + batch_size]
        evaluator.update([pred for pred, _ in batch], [target for _, target in batch])
    return evaluator


def assert_same(result, expected):
    """Every number is equal to the last bit, down to the order of the detections on each curve."""
    assert result.to_json()["metrics"] == expected.to_json()["metrics"]
    assert result.to_json()["classes"] == expected.to_json()["classes"]
    assert (result.protocol, result.image_count) == (expected.protocol, expected.image_count)
    np.testing.assert_equal(vars(result.totals), vars(expected.totals))
    for name, scores in expected.classes.items():
        np.testing.assert_equal(vars(result.classes[name].curve()), vars(scores.curve()))
