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
from boxscore.loading.reading import Input, Reader
from boxscore.protocols.rules import Protocol

__all__ = ["evaluate_on"]


def evaluate_on(
    client: Client | str, reader: Reader, truth: Input, detections: Input, protocol: Protocol
) -> Result:
    """Give what one process would give for the same inputs, less the verdicts."""
    storage = Storage.of(detections, reader.reading.get("dt_format"))
    true = reader.truth(truth)
    with connected(client) as ready:
        return score(ready, plan(ready, reader, true, storage, protocol), protocol)
