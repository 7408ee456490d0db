"""Scoring Parquet detections on Dask distributed: `evaluate(..., client=client)` ends up here.

The driver reads the truth. Workers read the detections three times: for their outline, to check
and count them, and to score them. Dask schedules, shuffles, spills and retries.
"""

from distributed import Client

from boxscore.cluster.connection import connected
from boxscore.cluster.planning import plan
from boxscore.cluster.scoring import score
from boxscore.cluster.storage import Storage
from boxscore.engine.result import Result
from boxscore.loading.loader import Loader
from boxscore.protocols.rules import Protocol

__all__ = ["evaluate_on"]


def evaluate_on(
    client: Client | str, loader: Loader, truth: object, detections: object, protocol: Protocol
) -> Result:
    """Give what one process would give for the same inputs, less the verdicts."""
    storage = Storage.of(detections, loader.reading.get("dt_format"))
    true = loader.truth(truth)
    with connected(client) as ready:
        return score(ready, plan(ready, loader, true, storage, protocol), protocol)
