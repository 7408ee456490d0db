"""From three COCO files to a difference with its interval: 1,000 resamples, against hotcoco's 100."""

import json
import random
from functools import partial

from benchmarks.harness import Contender
from benchmarks.workloads import VAL

WORKLOADS = (VAL,)


def write_rival(folder, truth, detections):
    rng = random.Random(0)
    rescored = [record | {"score": round(record["score"] * rng.uniform(0.5, 1), 5)} for record in detections]
    (folder / "dt.json").write_text(json.dumps(rescored))


def with_boxscore(truth, a, b):
    from boxscore import compare

    return [compare(truth, a, b, resamples=1000).map.difference]


def with_hotcoco(truth, *models):
    from hotcoco import COCO, COCOeval, compare

    dataset = COCO(str(truth))
    evaluators = [COCOeval(dataset, dataset.loadRes(str(path)), "bbox") for path in models]
    for evaluator in evaluators:
        evaluator.evaluate()
    return [compare(*evaluators, n_bootstrap=100)["deltas"]["AP"]]


def contenders(workload):
    files = *workload.files, workload.derived("rival", write_rival) / "dt.json"
    yield Contender("boxscore, 1,000 resamples", partial(with_boxscore, *files))
    yield Contender("hotcoco, 100 resamples", partial(with_hotcoco, *files))
