"""Spreading kernel calls, which release the GIL, over the CPUs that this process may use."""

import os
from collections import deque
from collections.abc import Callable, Generator, Iterable, Sequence
from concurrent.futures import Future, ThreadPoolExecutor
from itertools import pairwise
from typing import TypeVar

import numpy as np

from boxscore.data.arrays import Offsets
from boxscore.data.errors import InputError

Task = TypeVar("Task")
Answer = TypeVar("Answer")

# Rows in one task: enough to hide the cost of a call, few enough to stay in cache and to let Ctrl-C in.
TASK_ROWS = 1 << 15


def thread_count() -> int:
    """Return `BOXSCORE_THREADS` if it is set, else the number of usable CPUs."""
    if wanted := os.environ.get("BOXSCORE_THREADS"):
        if not wanted.isdecimal() or int(wanted) < 1:
            raise InputError(f"BOXSCORE_THREADS is {wanted!r}; set it to a whole number from 1 up.")
        return int(wanted)
    return len(os.sched_getaffinity(0)) if hasattr(os, "sched_getaffinity") else os.cpu_count() or 1


def in_parallel(work: Callable[[Task], Answer], tasks: Sequence[Task], rows: int = TASK_ROWS) -> list[Answer]:
    """Return `work(task)` for each task, in order. Work on few `rows` is not worth starting threads."""
    threads = min(thread_count(), len(tasks))
    if threads <= 1 or rows < TASK_ROWS:
        return [work(task) for task in tasks]
    # A pool for each call costs microseconds, and is safe to nest and to use after a fork.
    with ThreadPoolExecutor(threads) as pool:
        return list(pool.map(work, tasks))


def streamed(work: Callable[[Task], Answer], tasks: Iterable[Task]) -> Generator[Answer, None, None]:
    """Yield `work(task)` in order, working only a little ahead so that answers do not pile up."""
    threads = thread_count()
    pending: deque[Future[Answer]] = deque()
    with ThreadPoolExecutor(threads) as pool:
        for task in tasks:
            pending.append(pool.submit(work, task))
            if len(pending) > 2 * threads:
                yield pending.popleft().result()
        while pending:
            yield pending.popleft().result()


def spans(starts: Offsets, rows: int = TASK_ROWS) -> list[range]:
    """Cut consecutive groups, given by their offsets, into runs of about `rows` rows."""
    cuts = np.searchsorted(starts, np.arange(rows, starts[-1], rows)).tolist()
    return [range(first, last) for first, last in pairwise(sorted({0, *cuts, len(starts) - 1}))]
