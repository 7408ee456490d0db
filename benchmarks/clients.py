"""The ways in which frameworks call pycocotools, replayed on any library that has its interface."""

import copy
import json
from collections import defaultdict
from importlib import import_module
from types import SimpleNamespace

import numpy as np


def library(package):
    coco, cocoeval = (import_module(f"{package}.{name}") for name in ("coco", "cocoeval"))
    return SimpleNamespace(COCO=coco.COCO, COCOeval=cocoeval.COCOeval, mask=import_module(f"{package}.mask"))


def finished(evaluator):
    evaluator.evaluate()
    evaluator.accumulate()
    evaluator.summarize()
    return evaluator


def batches(truth_path, results, size):
    """Cut results into (image ids, their results), as a data loader would deliver them."""
    by_image = defaultdict(list)
    for result in results:
        by_image[result["image_id"]].append(result)
    images = [image["id"] for image in json.loads(truth_path.read_bytes())["images"]]
    parts = (images[start : start + size] for start in range(0, len(images), size))
    return [(part, [result for image in part for result in by_image[image]]) for part in parts]


def torchvision_batch(evaluator):
    evaluator.evaluate()
    return evaluator.evalImgs


def detr_batch(evaluator):
    """DETR never calls `evaluate`: it runs the steps itself."""
    params = evaluator.params
    assert params.useSegm is None
    params.imgIds, params.catIds = (list(np.unique(ids)) for ids in (params.imgIds, params.catIds))
    params.maxDets = sorted(params.maxDets)
    evaluator.params = params
    evaluator._prepare()
    labels = params.catIds if params.useCats else [-1]
    measure = evaluator.computeOks if params.iouType == "keypoints" else evaluator.computeIoU
    evaluator.ious = {(image, label): measure(image, label) for image in params.imgIds for label in labels}
    match, cap = evaluator.evaluateImg, params.maxDets[-1]
    entries = [
        match(image, label, area, cap)
        for label in labels
        for area in params.areaRng
        for image in params.imgIds
    ]
    evaluator._paramsEval = copy.deepcopy(params)
    return entries


def training_loop(api, truth, loader, run_batch, iou_type="bbox", exchange=lambda gathered: gathered):
    """Evaluate batch by batch, then join and accumulate. `exchange` stands for the other ranks."""
    truth = copy.deepcopy(truth)
    evaluator = api.COCOeval(truth, iouType=iou_type)
    seen, parts = [], []
    for images, results in loader:
        evaluator.cocoDt = api.COCO.loadRes(truth, results) if results else api.COCO()
        evaluator.params.imgIds = list(np.unique(images))
        entries = np.asarray(run_batch(evaluator))
        seen += evaluator.params.imgIds
        parts.append(entries.reshape(-1, len(evaluator.params.areaRng), len(evaluator.params.imgIds)))
    images, firsts = np.unique(seen, return_index=True)
    evaluator.evalImgs = list(exchange(np.concatenate(parts, axis=2))[..., firsts].flatten())
    evaluator.params.imgIds = list(images)
    evaluator._paramsEval = copy.deepcopy(evaluator.params)
    evaluator.accumulate()
    evaluator.summarize()
    return evaluator
