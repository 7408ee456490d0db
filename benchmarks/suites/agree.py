"""From two files to all that `agree` prints, against a peer's plain evaluation."""

import json
import random
from functools import partial

from benchmarks.evaluators import FAST_PEERS
from benchmarks.harness import Contender
from benchmarks.workloads import REAL, VAL

WORKLOADS = (VAL, *REAL)


def write_sides(folder, truth, detections):
    rng = random.Random(0)
    moved = [
        each | {"bbox": [round(value * rng.uniform(0.98, 1), 3) for value in each["bbox"]]}
        for each in detections
    ]
    (folder / "moved.json").write_text(json.dumps(moved))
    for name, records in (
        ("unscored", detections),
        ("half", detections[: len(detections) // 2]),
        ("half-moved", moved[: len(moved) // 2]),
    ):
        unscored = [{field: value for field, value in each.items() if field != "score"} for each in records]
        (folder / f"{name}.json").write_text(json.dumps(unscored))


def with_boxscore(a, b):
    from boxscore import agree

    agree(a, b).to_json()


def with_peer(evaluate, *files):
    evaluate(*files)


def contenders(workload):
    (truth, detections), folder = workload.files, workload.derived("sides", write_sides)
    sides = {
        "the truth against all detections, without scores": (truth, folder / "unscored.json"),
        "half of them against a moved copy, without scores": (
            folder / "half.json",
            folder / "half-moved.json",
        ),
        "all against a moved copy, with scores": (detections, folder / "moved.json"),
    }
    for name, files in sides.items():
        yield Contender(f"boxscore, {name}", partial(with_boxscore, *files))
    for name, evaluate in FAST_PEERS.items():
        yield Contender(name, partial(with_peer, evaluate, truth, detections))
