"""The whole `boxscore eval --json` process against a peer's whole script, start-up included."""

from functools import partial

from benchmarks import commands
from benchmarks.evaluators import FAST_PEERS
from benchmarks.harness import Contender
from benchmarks.workloads import REAL, SMALL, VAL

WORKLOADS = (SMALL, VAL, *REAL)


def contenders(workload):
    arguments = (*workload.files, workload.iou_type, workload.protocol)
    yield Contender("boxscore", partial(commands.boxscore, *arguments))
    for name, evaluate in FAST_PEERS.items():
        yield Contender(name, partial(commands.peer, evaluate.__name__, *arguments))
