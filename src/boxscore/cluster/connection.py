"""Reaching a cluster, and waiting for its answers."""

import logging
import os
import sys
from collections.abc import Callable, Iterator, Sequence
from contextlib import contextmanager, redirect_stdout
from typing import Any

import dask
from distributed import Client, KilledWorker, LocalCluster, progress

from boxscore._util.errors import InputError
from boxscore._util.threads import thread_count

LOOPBACK = "127.0.0.1"
# In place of Dask's own, under which malloc maps fresh memory for all but the smallest arrays, and Arrow
# keeps what a shuffle has freed. Dask counts that against a worker's limit.
_WORKER_ENVIRONMENT = {
    "MALLOC_MMAP_THRESHOLD_": 4 << 20,
    "MALLOC_TRIM_THRESHOLD_": 8 << 20,
    "ARROW_DEFAULT_MEMORY_POOL": "system",
    "PYTHONHASHSEED": 1,
}


@contextmanager
def local_cluster(**options: Any) -> Iterator[LocalCluster]:
    """Run a worker process for each CPU, out of reach of other machines and with no dashboard."""
    defaults = {"n_workers": thread_count(), "threads_per_worker": 1, "silence_logs": logging.ERROR}
    with _restoring_worker_variables():
        # malloc reads its variables as a process starts, before `env` takes effect. Dask takes such
        # variables from its configuration alone.
        with dask.config.set({"distributed.nanny.pre-spawn-environ": _WORKER_ENVIRONMENT}):
            cluster = LocalCluster(
                host=LOOPBACK,
                dashboard_address=None,
                # Even without a dashboard, the scheduler would take port 8787 for its health checks.
                scheduler_kwargs={"dashboard_address": f"{LOOPBACK}:0"},
                env={"BOXSCORE_THREADS": "1"},
                # A shuffle's buffers take over a gigabyte otherwise, whatever a worker's limit.
                config={"distributed.p2p.comm.buffer": "32 MiB", "distributed.p2p.storage.buffer": "32 MiB"},
                **defaults | options,
            )
        with cluster:
            yield cluster


@contextmanager
def _restoring_worker_variables() -> Iterator[None]:
    """Dask sets them in this process whenever it starts or restarts a worker, and leaves them there."""
    before = {name: os.environ.get(name) for name in _WORKER_ENVIRONMENT}
    try:
        yield
    finally:
        for name, value in before.items():
            if value is None:
                os.environ.pop(name, None)
            else:
                os.environ[name] = value


@contextmanager
def connected(given: Client | str) -> Iterator[Client]:
    """Yield the caller's client, or one that lasts for the block: to an address, or to a `local` cluster."""
    if isinstance(given, Client):
        yield given
    elif given == "local":
        with local_cluster() as cluster, Client(cluster, set_as_default=False) as client:
            yield client
    else:
        with _client_at(given) as client:
            yield client


def _client_at(address: object) -> Client:
    advice = "Give `local`, or the address that `dask scheduler` printed, such as tcp://host:8786."
    if not isinstance(address, str) or not address:
        raise InputError(f"{address!r:.60} is neither a Dask client nor a scheduler's address. {advice}")
    try:
        return Client(address, set_as_default=False)
    except (OSError, ValueError) as error:
        raise InputError(f"Cannot reach a Dask scheduler at {address} ({error}). {advice}") from None


def shared(value: object) -> Any:
    """Put a value in the graph once, and keep Dask from searching it for tasks."""
    return dask.delayed(value, traverse=False)


def task(function: Callable[..., Any], *arguments: Any) -> Any:
    """Delay a call whose `InputError` is passed on as its answer, so that workers log no traceback."""
    return dask.delayed(_attempt)(function, *arguments)


def _attempt(function: Callable[..., Any], *arguments: Any) -> Any:
    try:
        return function(*_or_raise(arguments))
    except InputError as error:
        return InputError(error.message)


def _or_raise(answers: Sequence[Any]) -> Sequence[Any]:
    for answer in answers:
        if isinstance(answer, InputError):
            raise answer
    return answers


def folded(join: Callable[..., Any], tasks: Sequence[Any], *context: Any) -> Any:
    """Join neighbours, as `join(first, second, *context)`, until one answer is left."""
    if len(tasks) == 1:
        return tasks[0]
    halves = tasks[: len(tasks) // 2], tasks[len(tasks) // 2 :]
    return task(join, *(folded(join, half, *context) for half in halves), *context)


def computed(client: Client, activity: str, tasks: Sequence[Any]) -> Sequence[Any]:
    """Return the tasks' answers, showing progress on a terminal."""
    # The truth travels in the graph, so that Dask can replace a lost worker's share of it. Dask warns of
    # that, and has no argument to turn the warning off.
    with dask.config.set({"distributed.admin.large-graph-warning-threshold": sys.maxsize}):
        futures = client.compute(list(tasks))
    if sys.stderr.isatty():
        with redirect_stdout(sys.stderr):
            print(activity)
            progress(futures, notebook=False, scheduler=client.scheduler.address)
    try:
        return _or_raise(client.gather(futures))
    except KilledWorker:
        raise InputError(
            "Several workers died on the same task, most likely for lack of memory. Give each worker more, "
            "or write the Parquet files in smaller row groups."
        ) from None
