"""Ten models against two, each with 1,000 resamples."""

import json
import random
from functools import partial

from benchmarks.harness import Contender
from benchmarks.workloads import VAL

WORKLOADS = (VAL,)
MODELS = 10


def write_models(folder, truth, detections):
    for model in range(MODELS):
        rng = random.Random(model)
        rescored = [
            each | {"score": round(each["score"] * rng.uniform(1 - model / 20, 1), 5)} for each in detections
        ]
        (folder / f"{model}.json").write_text(json.dumps(rescored))


def compare(truth, models):
    import boxscore

    boxscore.compare(truth, *models)


def leaderboard(truth, models):
    import boxscore

    boxscore.leaderboard(truth, models)


def contenders(workload):
    truth, models = workload.files[0], sorted(workload.derived("models", write_models).iterdir())
    yield Contender("boxscore compare, 2 models", partial(compare, truth, models[:2]))
    yield Contender("boxscore leaderboard, 2 models", partial(leaderboard, truth, models[:2]))
    yield Contender(f"boxscore leaderboard, {MODELS} models", partial(leaderboard, truth, models))
