"""From two COCO files to the outcome tables, the mistakes or the weak slices, against the 12 numbers alone.

The search for slices gets ten attributes, half of them on the images and half on the objects.
"""

import json
from functools import partial

from benchmarks import evaluators
from benchmarks.harness import Contender
from benchmarks.workloads import VAL, VAL_X10

WORKLOADS = (VAL, VAL_X10)


def write_attributes(folder, truth, _):
    import numpy as np

    rng = np.random.default_rng(0)
    for records, prefix in (truth["images"], "scene"), (truth["annotations"], "object"):
        count = len(records)
        columns = {
            "flag": rng.random(count) < 0.3,
            "kind": rng.choice(["a", "b", "c"], count, p=[0.8, 0.15, 0.05]),
            "source": rng.choice(list("abcdef"), count),
            "site": rng.integers(10, size=count),
            "number": rng.gamma(2, 20, count).round(2),
        }
        for name, values in columns.items():
            for record, value in zip(records, values.tolist(), strict=True):
                record[f"{prefix}_{name}"] = value
    (folder / "gt.json").write_text(json.dumps(truth))


def tables(result):
    for kind in "detections", "objects", "images":
        result.table(kind)


def mistakes(result):
    import boxscore

    return boxscore.mistakes(result).table


def slices(result):
    """Printing counts, since the scores of a slice are computed when they are read."""
    import boxscore

    return str(boxscore.slices(result))


def from_files(analyse, truth, detections):
    import boxscore

    result = boxscore.evaluate(truth, detections)
    analyse(result)
    return list(result.metrics.values())


def contenders(workload):
    truth, detections = workload.files
    described = workload.derived("ten-attributes", write_attributes) / "gt.json"
    yield Contender("boxscore, three tables", partial(from_files, tables, truth, detections))
    yield Contender("boxscore, mistakes", partial(from_files, mistakes, truth, detections))
    yield Contender("boxscore, slices", partial(from_files, slices, described, detections))
    for name, evaluate in evaluators.FAST_PEERS.items():
        yield Contender(name, partial(evaluate, truth, detections))
