"""The functions of `pycocotools.mask`, called on one mask at a time and on batches."""

import json
from dataclasses import replace
from functools import partial
from importlib import import_module

import numpy as np

from benchmarks.harness import Contender
from benchmarks.workloads import HEIGHT, WIDTH, Workload

WORKLOADS = (Workload("mask-calls", images=400, detections=30, iou_type="segm"),)

LIBRARIES = {"boxscore": "boxscore.pycocotools.mask", "pycocotools": "pycocotools.mask"}
# pycocotools' `area` fails on more than 255 masks.
BATCH = 200
DENSE_MASKS = 400


def load(workload, size, source):
    """Return the argument lists of one task's calls, each with `size` masks or, for 0, a bare one."""
    from pycocotools import mask

    truth, detections = (json.loads(path.read_bytes()) for path in workload.files)
    rles = [record["segmentation"] for record in detections]

    def cut(items):
        return [items[start : start + size] for start in range(0, len(items), size)] if size else items

    if source == "polygons":
        polygons = [annotation["segmentation"][0] for annotation in truth["annotations"]]
        return [(part, HEIGHT, WIDTH) for part in cut(polygons)]
    if source.endswith("pairs"):
        shapes = rles if source == "mask pairs" else [record["bbox"] for record in detections]
        return [(part, part[::-1], [0] * len(part)) for part in cut(shapes)]
    if source == "dense":
        return [(mask.decode(part),) for part in cut(rles[:DENSE_MASKS])]
    return [(part,) for part in cut(rles[:DENSE_MASKS] if source == "few masks" else rles)]


def digest(answer):
    if isinstance(answer, list):
        return digest(answer[-1])
    return sum(answer["counts"]) if isinstance(answer, dict) else np.count_nonzero(answer) + answer.flat[-1]


def call(library, function_name, calls):
    function = getattr(import_module(library), function_name)
    for arguments in calls[1:]:
        function(*arguments)
    return [digest(function(*calls[0]))]


# The function, its input, and the fewest masks in a call.
TASKS = {
    "encode": ("encode", "dense", 0),
    "decode": ("decode", "few masks", 0),
    "area": ("area", "masks", 0),
    "toBbox": ("toBbox", "masks", 0),
    "merge": ("merge", "masks", 2),
    "iou of masks": ("iou", "mask pairs", 1),
    "iou of boxes": ("iou", "box pairs", 1),
    "frPyObjects": ("frPyObjects", "polygons", 1),
}


def contenders(workload):
    workload = replace(workload, iou_type="segm")
    for task, (function_name, source, fewest) in TASKS.items():
        for label, size in ("singly", fewest), (f"by {BATCH}", BATCH):
            for name, library in LIBRARIES.items():
                run, prepare = partial(call, library, function_name), partial(load, workload, size, source)
                yield Contender(name, run, prepare, task=f"{task} {label}")
