"""From arrays of labels and scores to AP: a matrix of 20 rows an image, and one short list 1,000 times."""

from functools import partial

import numpy as np

from benchmarks.harness import Contender
from benchmarks.workloads import VAL

WORKLOADS = (VAL,)


def arrays(*shape):
    rng = np.random.default_rng(0)
    relevant = (rng.random(shape) < 0.2).astype(np.int64)
    relevant[0] = 1
    return relevant, 1 / (1 + np.exp(2 - 2 * relevant - rng.normal(size=shape)))


def with_boxscore(calls, inputs):
    from boxscore import average_precision

    return np.ravel([average_precision(*inputs) for _ in range(calls)])


def with_scikit_learn(calls, inputs):
    from sklearn.metrics import average_precision_score

    return np.ravel([average_precision_score(*inputs, average=None) for _ in range(calls)])


def contenders(workload):
    for shape, calls in ((20 * workload.images, workload.classes), 1), ((10,), 1000):
        task = "matrix" if calls == 1 else "short lists"
        for name, run in ("boxscore", with_boxscore), ("scikit-learn", with_scikit_learn):
            yield Contender(name, partial(run, calls), partial(arrays, *shape), task)
