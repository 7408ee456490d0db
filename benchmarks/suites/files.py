"""From two COCO files to all 12 metrics."""

from functools import partial

from benchmarks import evaluators
from benchmarks.harness import Contender
from benchmarks.workloads import CROWDED, MANY_CLASSES, MASKS, REAL, SMALL, VAL, VAL_LONG_FLOATS, VAL_X10

WORKLOADS = (SMALL, VAL, *REAL, VAL_LONG_FLOATS, CROWDED, MANY_CLASSES, VAL_X10, MASKS)


def on_files(workload, files, task=""):
    """Yield every evaluator that can score the two files by the workload's rules."""
    for name, evaluate in {"boxscore": evaluators.boxscore, **evaluators.FAST_PEERS}.items():
        yield Contender(name, partial(evaluate, *files, workload.iou_type, workload.protocol), task=task)
    if workload.protocol == "coco":
        run = partial(evaluators.pycocotools, *files, workload.iou_type)
        yield Contender("pycocotools", run, task=task, slow=True)


def contenders(workload):
    return on_files(workload, workload.files)
