"""From two COCO keypoint files to all 10 metrics."""

import json
from dataclasses import replace

import numpy as np

from benchmarks.suites.files import on_files
from benchmarks.workloads import Workload

PEOPLE = Workload("people", classes=1, objects=2.2, detections=20)
WORKLOADS = (PEOPLE,)

POINTS = 17


def write(folder, truth, detections):
    """Put one skeleton into every box, so that a pose is about as good as its box."""
    rng = np.random.default_rng(0)
    skeleton = rng.random((POINTS, 2))

    def pose(record, third_column):
        box = np.array(record["bbox"])
        points = box[:2] + (skeleton + rng.normal(0, 0.02, (POINTS, 2))) * box[2:]
        return np.column_stack([points.round(2), third_column])

    for annotation in truth["annotations"]:
        labelled = rng.random(POINTS) < rng.choice([0, 0.6, 0.9])
        points = pose(annotation, np.full(POINTS, 2)) * labelled[:, None]
        annotation["keypoints"] = points.round().astype(int).ravel().tolist()
        annotation["num_keypoints"] = int(labelled.sum())
    for record in detections:
        record["keypoints"] = pose(record, rng.random(POINTS).round(3)).ravel().tolist()
    (folder / "gt.json").write_text(json.dumps(truth))
    (folder / "dt.json").write_text(json.dumps(detections))


def posed_files(workload):
    folder = workload.derived("keypoints", write)
    return folder / "gt.json", folder / "dt.json"


def contenders(workload):
    return on_files(replace(workload, iou_type="keypoints"), posed_files(workload))
