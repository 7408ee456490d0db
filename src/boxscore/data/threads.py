"""Spreading kernel calls, which release the GIL, over the CPUs that this process may use."""

import os
from collections import deque
from collections.abc import Callable, Generator, Iterable, Sequence
from concurrent.futures import Future, ThreadPoolExecutor
from itertools import pairwise
from operator import call
from typing import TypeVar, cast

import numpy as np

from boxscore.data.arrays import Offsets
from boxscore.data.errors import InputError

Task = TypeVar("Task")
Answer = TypeVar("Answer")
Other = TypeVar("Other")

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
    threads = min(thread_count(), len(tasks)) if rows >= TASK_ROWS else 1
    return list(streamed(work, tasks, threads, ahead=len(tasks)))


def together(first: Callable[[], Answer], second: Callable[[], Other], rows: int) -> tuple[Answer, Other]:
    """Run two independent steps at once, so that each fills the CPUs that the other leaves idle."""
    answers = in_parallel(call, [first, second], rows)
    return cast(Answer, answers[0]), cast(Other, answers[1])


def streamed(
    work: Callable[[Task], Answer], tasks: Iterable[Task], threads: int | None = None, ahead: int = 0
) -> Generator[Answer, None, None]:
    """Yield `work(task)` in order, by default working only a little ahead so that answers do not pile up."""
    threads = thread_count() if threads is None else threads
    if threads <= 1:
        yield from map(work, tasks)
        return
    pending: deque[tuple[Task, Future[Answer]]] = deque()
    # A pool for each call costs microseconds, and is safe to nest and to use after a fork.
    pool = ThreadPoolExecutor(threads - 1)
    try:
        for task in tasks:
            pending.append((task, pool.submit(work, task)))
            if len(pending) > max(ahead, 3 * threads):
                yield _next_answer(work, pending)
        while pending:
            yield _next_answer(work, pending)
    finally:
        pool.shutdown(cancel_futures=True)


def _next_answer(work: Callable[[Task], Answer], pending: deque[tuple[Task, Future[Answer]]]) -> Answer:
    """Take over tasks that have not started, rather than sleep: waking a thread is slow."""
    for index, (task, future) in enumerate(list(pending) if not pending[0][1].done() else ()):
        if future.cancel():
            own: Future[Answer] = Future()
            try:
                own.set_result(work(task))
            except Exception as error:  # raised in its turn, so that the first fault is the one reported
                own.set_exception(error)
            pending[index] = task, own
        if pending[0][1].done():
            break
    return pending.popleft()[1].result()


def spans(starts: Offsets, rows: int = TASK_ROWS) -> list[range]:
    """Cut consecutive groups, given by their offsets, into runs of about `rows` rows."""
    cuts = np.searchsorted(starts, np.arange(rows, starts[-1], rows)).tolist()
    return [range(first, last) for first, last in pairwise(sorted({0, *cuts, len(starts) - 1}))]
