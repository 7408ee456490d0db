"""The pycocotools drop-in, called as scripts and frameworks call it."""

import json
from functools import partial
from importlib import import_module

from benchmarks import clients
from benchmarks.harness import Contender
from benchmarks.workloads import VAL

WORKLOADS = (VAL,)

DROP_IN = "boxscore.pycocotools"
FAST_PEERS = {"ultrafast-pycocotools": "ultrafast_pycocotools", "hotcoco": "hotcoco"}
# Each with the batch size that its own evaluation script uses. No fast peer survives them.
LOOPS = {"torchvision": (clients.torchvision_batch, 1), "DETR": (clients.detr_batch, 2)}


def five_lines(package, truth_path, iou_type, results):
    api = import_module(package) if package in FAST_PEERS.values() else clients.library(package)
    truth = api.COCO(str(truth_path))
    return clients.finished(api.COCOeval(truth, truth.loadRes(results), iou_type)).stats


def loop(package, truth_path, iou_type, run_batch, loader):
    api = clients.library(package)
    return clients.training_loop(api, api.COCO(str(truth_path)), loader, run_batch, iou_type).stats


def results_list(path):
    return json.loads(path.read_bytes())


def results_in_batches(truth_path, results_path, size):
    return clients.batches(truth_path, results_list(results_path), size)


def contenders(workload):
    truth, results = workload.files
    packages = {"boxscore": DROP_IN, **FAST_PEERS, "pycocotools": "pycocotools"}
    for task, prepare in (
        ("from a path", partial(str, results)),
        ("from a list", partial(results_list, results)),
    ):
        for name, package in packages.items():
            run = partial(five_lines, package, truth, workload.iou_type)
            yield Contender(name, run, prepare, task, slow=name == "pycocotools")
    for task, (run_batch, size) in LOOPS.items():
        for name in "boxscore", "pycocotools":
            run = partial(loop, packages[name], truth, workload.iou_type, run_batch)
            yield Contender(name, run, partial(results_in_batches, truth, results, size), task, slow=True)
