"""Running one piece of client code on pycocotools and on the drop-in, and seeded data to run it on."""

import json
import pickle
import warnings
from contextlib import redirect_stdout
from copy import deepcopy
from functools import cache
from io import StringIO

import numpy as np

from benchmarks.clients import finished, library
from boxscore.pycocotools import DifferenceWarning

THEIRS, OURS = library("pycocotools"), library("boxscore.pycocotools")
IOU_TYPES = ("bbox", "segm", "keypoints")
HEIGHT, WIDTH = 150, 200


def assert_same(actual, expected, path="result"):
    """Require equal values all the way down; arrays also in type and shape, and dicts in their keys."""
    if isinstance(expected, np.ndarray):
        assert (actual.dtype, actual.shape) == (expected.dtype, expected.shape), path
        assert actual.tobytes() == expected.tobytes(), path
    elif isinstance(expected, dict):
        assert actual.keys() == expected.keys(), path
        for key, value in expected.items():
            assert_same(actual[key], value, f"{path}[{key!r}]")
    elif isinstance(expected, list | tuple):
        assert (type(actual), len(actual)) == (type(expected), len(expected)), path
        for index, value in enumerate(expected):
            assert_same(actual[index], value, f"{path}[{index}]")
    else:
        assert actual == expected, path


def run(client, api, *arguments):
    """Return what a client returns, on copies of its arguments, and the summary lines that it prints."""
    with redirect_stdout(StringIO()) as printed, warnings.catch_warnings():
        warnings.filterwarnings("ignore", category=DeprecationWarning, module="pycocotools")
        result = client(api, *deepcopy(arguments))
    return result, [line for line in printed.getvalue().splitlines() if line.startswith(" Average")]


def on_both(client, *arguments):
    """Require the same result and printed summary from both libraries, and no warning of a difference."""
    with warnings.catch_warnings():
        warnings.simplefilter("error", DifferenceWarning)
        actual = run(client, OURS, *arguments)
    assert_same(actual, run(client, THEIRS, *arguments))
    return actual[0]


def numbers(evaluator):
    names = "precision", "recall", "scores", "counts"
    return {"stats": evaluator.stats} | {name: evaluator.eval[name] for name in names}


def pickled(value):
    return pickle.loads(pickle.dumps(value))


def indexed(api, dataset):
    coco = api.COCO()
    coco.dataset = dataset
    coco.createIndex()
    return coco


def evaluator_of(api, truth, results, iou_type="bbox", **params):
    """Set up an evaluation. The truth is a path or a dataset, the results a path or a list."""
    coco = indexed(api, truth) if isinstance(truth, dict) else api.COCO(truth)
    evaluator = api.COCOeval(coco, coco.loadRes(results), iou_type)
    vars(evaluator.params).update(params)
    return evaluator


def scored(api, truth, results, iou_type="bbox", params=None):
    return numbers(finished(evaluator_of(api, truth, results, iou_type, **params or {})))


def saved(folder, truth, results):
    paths = folder / "truth.json", folder / "results.json"
    for path, value in zip(paths, (truth, results), strict=True):
        path.write_text(json.dumps(value))
    return tuple(map(str, paths))


def sample(iou_type="bbox"):
    """Return a truth with every kind of shape, and results with the one asked for."""
    truth, results = deepcopy(_sample())
    kept = "image_id", "category_id", "score", {"segm": "segmentation"}.get(iou_type, iou_type)
    return truth, [{name: result[name] for name in kept} for result in results]


@cache
def _sample():
    rng = np.random.default_rng(7)
    images, labels, annotations, results = [9, 3, 14, 5, 21, 8, 2], [4, 1, 7], [], []
    # The last two images have no objects, and the first and last no results.
    for image in images[:-1]:
        for _ in range(9):
            box = np.append(rng.uniform(0, 40, 2), rng.choice([12, 32, 60, 105]) * rng.uniform(0.9, 1, 2))
            pose = box[:2] + rng.random((17, 2)) * box[2:]
            place = {"image_id": image, "category_id": int(rng.choice(labels))}
            if image != images[-2]:
                annotations.append(place | _object(rng, box, pose) | {"id": 100 - len(annotations)})
            for _ in range(0 if image == images[0] else rng.integers(0, 5)):
                moved = _shapes(
                    box + rng.normal(0, 0.06, 4) * box[2], pose + rng.normal(0, 0.04 * box[2], (17, 2))
                )
                moved["segmentation"] = _compressed(moved["segmentation"])
                results.append(place | moved | {"score": int(rng.integers(1, 20)) / 20})
    truth = {
        "info": {"year": ""},
        "images": [
            {"id": key, "file_name": f"{key}.png", "height": HEIGHT, "width": WIDTH} for key in images
        ],
        "annotations": [annotations[row] for row in rng.permutation(len(annotations))],
        "categories": [
            {"id": key, "name": name, "supercategory": group}
            for key, name, group in zip([*labels, 9], ["cat", "dog", "car", "bus"], "aavv", strict=True)
        ],
    }
    return truth, [results[row] for row in rng.permutation(len(results))]


def _shapes(box, pose, visibility=(1,) * 17):
    x, y, width, height = box.round(1).tolist()
    return {
        "bbox": [x, y, width, height],
        "segmentation": [[x, y, x + width, y + height / 5, x + width, y + height, x, y + height]],
        "keypoints": np.column_stack([pose.round(1), visibility]).ravel().tolist(),
    }


def _object(rng, box, pose):
    visibility = rng.integers(0, 3, 17) * (rng.random() > 0.15)
    record = _shapes(box, pose, visibility) | {"num_keypoints": int((visibility > 0).sum())}
    record |= {"area": float(0.9 * box[2] * box[3]), "iscrowd": int(rng.random() < 0.15)}
    if record["iscrowd"]:
        left, width = int(box[0]), int(box[2])
        counts = [HEIGHT * columns for columns in (left, width, WIDTH - left - width)]
        record["segmentation"] = {"size": [HEIGHT, WIDTH], "counts": counts}
    return record


def _compressed(polygons):
    rle = THEIRS.mask.frPyObjects(polygons, HEIGHT, WIDTH)[0]
    return rle | {"counts": rle["counts"].decode()}
