"""Each evaluator's fastest documented route from two COCO files to its summary metrics."""

import math
import os
from functools import partial
from pathlib import Path


def boxscore(truth, detections, iou_type="bbox", protocol="coco", **options):
    from boxscore import evaluate

    return list(evaluate(truth, detections, protocol=protocol, iou_type=iou_type, **options).metrics.values())


def ultrafast_pycocotools(truth, detections, iou_type="bbox", protocol="coco"):
    from ultrafast_pycocotools import COCO, COCOeval

    return _coco_api(COCO, partial(COCOeval, lvis_style=protocol == "lvis"), truth, detections, iou_type)


def hotcoco(truth, detections, iou_type="bbox", protocol="coco"):
    from hotcoco import COCO, COCOeval

    return _coco_api(COCO, partial(COCOeval, lvis_style=protocol == "lvis"), truth, detections, iou_type)


def vernier(truth, detections, iou_type="bbox", protocol="coco"):
    from vernier.instance import Bbox, CocoDataset, Evaluator, Keypoints, Segm, evaluate_bbox_grid

    threads = len(os.sched_getaffinity(0))
    results = Path(detections).read_bytes()
    if protocol == "lvis":
        dataset = CocoDataset.from_lvis_json(Path(truth).read_bytes())
        grid = evaluate_bbox_grid(
            dataset, results, parity_mode="strict", max_dets_per_image=300, use_cats=True, num_threads=threads
        )
        return _with_nan(grid.accumulate([300]).summarize_lvis(dataset).stats)
    dataset = CocoDataset.from_json(Path(truth).read_bytes())
    evaluator = Evaluator(
        iou={"bbox": Bbox, "segm": Segm, "keypoints": Keypoints}[iou_type](), parity_mode="strict"
    )
    return _with_nan(evaluator.evaluate(dataset, results, num_threads=threads).stats)


def pycocotools(truth, detections, iou_type="bbox"):
    from pycocotools.coco import COCO
    from pycocotools.cocoeval import COCOeval

    return _coco_api(COCO, COCOeval, truth, detections, iou_type)


FAST_PEERS = {"ultrafast-pycocotools": ultrafast_pycocotools, "hotcoco": hotcoco, "vernier": vernier}


def _coco_api(dataset_type, evaluator_type, truth, detections, iou_type):
    dataset = dataset_type(str(truth))
    evaluator = evaluator_type(dataset, dataset.loadRes(str(detections)), iou_type)
    evaluator.evaluate()
    return summary_of(evaluator)


def summary_of(evaluator):
    """Return the metrics of a `COCOeval` that has done its matching."""
    evaluator.accumulate()
    evaluator.summarize()
    return _with_nan(evaluator.stats)


def _with_nan(stats):
    return [math.nan if value == -1 else float(value) for value in stats]
