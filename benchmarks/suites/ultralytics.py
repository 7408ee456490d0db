"""Masks, poses and oriented boxes under `ultralytics`, beside `coco` on the same files."""

from dataclasses import replace
from functools import partial

from benchmarks import evaluators
from benchmarks.harness import Contender
from benchmarks.suites import keypoints, oriented
from benchmarks.workloads import MASKS

WORKLOADS = (
    MASKS,
    replace(keypoints.WORKLOADS[0], name="poses", iou_type="keypoints"),
    replace(oriented.WORKLOADS[0], name="oriented", iou_type="obb"),
)


def files_of(workload):
    if workload.iou_type == "obb":
        folder = workload.derived("oriented", oriented.write)
        return folder / "gt", folder / "dt"
    folder = (
        workload.derived("keypoints", keypoints.write)
        if workload.iou_type == "keypoints"
        else workload.folder
    )
    return folder / "gt.json", folder / "dt.json"


def score(*arguments):
    """The two protocols give different numbers, so there is no answer to compare."""
    evaluators.boxscore(*arguments)


def contenders(workload):
    for protocol in "ultralytics", "coco":
        yield Contender(
            f"boxscore, {protocol}", partial(score, *files_of(workload), workload.iou_type, protocol)
        )
