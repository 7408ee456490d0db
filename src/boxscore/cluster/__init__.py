"""Scoring Parquet detections on Dask distributed: `evaluate(..., client=client)` ends up here.

The driver reads the truth. Workers read the detections three times: for their outline, to check
and count them, and to score them. Dask schedules, shuffles, spills and retries.
"""

from collections.abc import Iterator
from contextlib import contextmanager

from distributed import Client

from boxscore.cluster.connection import connected
from boxscore.cluster.planning import plan
from boxscore.cluster.run import Run
from boxscore.cluster.scoring import score
from boxscore.cluster.storage import Storage
from boxscore.loading.loader import Loader
from boxscore.protocols.rules import Protocol

__all__ = ["scored_on"]


@contextmanager
def scored_on(
    client: Client | str, loader: Loader, truth: object, detections: object, protocol: Protocol
) -> Iterator[Run]:
    """Yield a run whose result is that of one process, less the verdicts. The cluster lasts for the block."""
    storage = Storage.of(detections, loader.reading.get("dt_format"))
    true = loader.truth(truth)
    with connected(client) as ready:
        yield score(ready, plan(ready, loader, true, storage, protocol), protocol)
