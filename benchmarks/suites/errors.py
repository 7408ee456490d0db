"""Error analysis of a finished evaluation, at IoU 0.5 and all scores.

The answers are not compared: hotcoco sorts the overlaps with crowd regions into other types, and
fills its confusion matrix from a matching of its own.
"""

from dataclasses import replace
from functools import partial

from benchmarks.harness import Contender
from benchmarks.workloads import CROWDED, MANY_CLASSES, VAL

# With one class nothing can be confused, which spares most of the work.
CROWDED_CLASSES = replace(CROWDED, name="crowded-classes", classes=5)
WORKLOADS = (VAL, CROWDED, CROWDED_CLASSES, MANY_CLASSES)


def boxscore_result(truth, detections):
    from boxscore import evaluate

    return evaluate(truth, detections)


def boxscore_part(name, result):
    from boxscore import errors

    getattr(errors(result, score=0), name)


def hotcoco_evaluator(truth, detections):
    from hotcoco import COCO, COCOeval

    dataset = COCO(str(truth))
    evaluator = COCOeval(dataset, dataset.loadRes(str(detections)), "bbox")
    evaluator.evaluate()
    return evaluator


def hotcoco_part(name, evaluator):
    getattr(evaluator, name)()


def contenders(workload):
    for task, ours, theirs in (
        ("error types and their costs", "costs", "tide_errors"),
        ("confusion matrix", "confusion", "confusion_matrix"),
        ("calibration", "calibration", "calibration"),
    ):
        yield Contender(
            "boxscore", partial(boxscore_part, ours), partial(boxscore_result, *workload.files), task
        )
        yield Contender(
            "hotcoco", partial(hotcoco_part, theirs), partial(hotcoco_evaluator, *workload.files), task
        )
