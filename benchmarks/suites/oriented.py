"""Oriented boxes by COCO's rules: boxscore on DOTA's files, hotcoco on its own JSON.

The other peers have no oriented boxes. DOTA's files hold no crowds, so those become ordinary objects.
"""

import json
import math
from collections import defaultdict
from functools import partial

from benchmarks import evaluators
from benchmarks.harness import Contender
from benchmarks.suites.formats import ROUNDING, class_name, line, size_free, stem, write_per_image
from benchmarks.workloads import Workload

WORKLOADS = (Workload("aerial", images=2000, classes=15, objects=60, detections=250, polygons=False),)


def turn(record):
    """Add centre, size and angle. Neighbours point the same way, so a detection fits its object."""
    x, y, width, height = record["bbox"]
    centre = [round(x + width / 2, 3), round(y + height / 2, 3)]
    record["obb"] = [*centre, width, height, round((record["image_id"] + sum(centre) / 200) % 3 - 1.5, 4)]


def corners(record):
    x, y, width, height, angle = record["obb"]
    for across, down in (-1, -1), (1, -1), (1, 1), (-1, 1):
        dx, dy = across * width / 2, down * height / 2
        yield round(x + dx * math.cos(angle) - dy * math.sin(angle), 3)
        yield round(y + dx * math.sin(angle) + dy * math.cos(angle), 3)


def write(folder, truth, detections):
    for annotation in truth["annotations"]:
        turn(annotation)
        annotation["iscrowd"] = 0
    write_per_image(
        folder / "gt",
        truth,
        truth["annotations"],
        lambda record: line(*corners(record), class_name(record), 0),
    )
    lines = defaultdict(list)
    for record in detections:
        turn(record)
        lines[class_name(record)].append(line(stem(record), record["score"], *corners(record)))
    (folder / "dt").mkdir()
    for name, parts in lines.items():
        (folder / "dt" / f"Task1_{name}.txt").write_text("".join(parts))
    (folder / "gt.json").write_text(json.dumps(truth))
    (folder / "dt.json").write_text(json.dumps(detections))


def contenders(workload):
    folder = workload.derived("oriented", write)
    ours = partial(size_free, evaluators.boxscore, folder / "gt", folder / "dt", "obb")
    yield Contender("boxscore", ours, tolerance=ROUNDING)
    yield Contender(
        "hotcoco", partial(size_free, evaluators.hotcoco, folder / "gt.json", folder / "dt.json", "obb")
    )
