"""The whole `boxscore rank QRELS RUN --json` process against a script that uses pytrec_eval.

The files are shaped like MS MARCO's passage dev set, with an image for a query and a detection for a passage.
"""

import json
import subprocess
import sys
from dataclasses import dataclass
from functools import partial

import numpy as np

from benchmarks.harness import Contender
from benchmarks.workloads import Workload

PASSAGES = 8_841_823
MEASURES = ("map", "ndcg", "ndcg_cut_10", "recip_rank", "P_10", "recall_100", "Rprec")
PEER = """
import json, sys, pytrec_eval
qrels, run, *measures = sys.argv[1:]
evaluator = pytrec_eval.RelevanceEvaluator(pytrec_eval.parse_qrel(open(qrels)), measures)
queries = evaluator.evaluate(pytrec_eval.parse_run(open(run))).values()
print(json.dumps({"metrics": {name: sum(q[name] for q in queries) / len(queries) for name in measures}}))
"""

WORKLOADS = (Workload("passages", images=6980, detections=1000),)


@dataclass(frozen=True)
class Search(Workload):
    def _write(self, folder):
        rng, depth = np.random.default_rng(self.seed), self.detections
        with (folder / "qrels.txt").open("w") as qrels, (folder / "run.txt").open("w") as run:
            for query in rng.choice(1_102_400, self.images, replace=False).tolist():
                passages = rng.choice(PASSAGES, depth + 1, replace=False).tolist()
                # A relevant passage is usually near the top, and one in seven is never retrieved.
                places = {
                    depth if rng.random() < 1 / 7 else int(depth ** (rng.random() ** 1.5)) - 1
                    for _ in range(1 + (rng.random() < 0.065))
                }
                qrels.writelines(f"{query} 0 {passages[place]} 1\n" for place in places)
                # Four decimals leave ties, and keep their order in the peer's single precision.
                scores = rng.uniform(2, 20) + np.sort(rng.exponential(1.4, depth))[::-1]
                run.writelines(
                    f"{query} Q0 {passages[place]} {place + 1} {score:.4f} synthetic\n"
                    for place, score in enumerate(scores.tolist())
                )


def means(*arguments):
    metrics = json.loads(subprocess.check_output([sys.executable, *arguments]))["metrics"]
    return [metrics[name] for name in MEASURES]


def with_pytrec_eval(*files):
    import pytrec_eval  # noqa: F401 (the harness reports a missing peer by this error)

    return means("-c", PEER, *files, *MEASURES)


def contenders(workload):
    folder = Search(**vars(workload)).folder
    files = folder / "qrels.txt", folder / "run.txt"
    yield Contender("boxscore", partial(means, "-m", "boxscore", "rank", *files, "--json"))
    yield Contender("pytrec_eval", partial(with_pytrec_eval, *files))
