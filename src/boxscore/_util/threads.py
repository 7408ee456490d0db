"""Spreading kernel calls, which release the GIL, over the CPUs that this process may use.

`ThreadPoolExecutor` is not used, because its caller sleeps while it waits and must be woken for each
result. With it, the `val` benchmark takes 4% to 8% longer and 3 MB more. Here the caller runs tasks too.
"""

import os
from collections.abc import Callable, Generator, Iterable, Sequence
from itertools import pairwise
from operator import call
from queue import Empty, SimpleQueue
from threading import Thread
from typing import Generic, TypeVar, cast

import numpy as np

from boxscore._util.arrays import Offsets
from boxscore._util.errors import InputError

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
    """Return `work(task)` for each task, in order. With few `rows` in all, no thread is started."""
    threads = min(thread_count(), len(tasks)) if rows >= TASK_ROWS else 1
    return list(streamed(work, tasks, threads, ahead=len(tasks)))


def run_both(first: Callable[[], Answer], second: Callable[[], Other], rows: int) -> tuple[Answer, Other]:
    """Run two independent steps at once, so that each fills the CPUs that the other leaves idle."""
    answers = in_parallel(call, [first, second], rows)
    return cast(Answer, answers[0]), cast(Other, answers[1])


def streamed(
    work: Callable[[Task], Answer], tasks: Iterable[Task], threads: int | None = None, ahead: int = 0
) -> Generator[Answer, None, None]:
    """Yield `work(task)` in order, with at most `ahead` tasks pending, or three a thread if that is more."""
    threads = thread_count() if threads is None else threads
    if threads <= 1:
        yield from map(work, tasks)
        return
    queue = _TaskQueue(work)
    # New threads for each call cost microseconds, and are safe to nest and to use after a fork.
    workers = [Thread(target=queue.run_tasks) for _ in range(threads - 1)]
    try:
        for worker in workers:
            worker.start()
        for task in tasks:
            queue.add(task)
            if queue.pending > max(ahead, 3 * threads):
                yield queue.next_answer()
        while queue.pending:
            yield queue.next_answer()
    finally:
        queue.close(len(workers))
        for worker in filter(Thread.is_alive, workers):
            worker.join()


class _TaskQueue(Generic[Task, Answer]):
    """Tasks that the calling thread shares with the workers.

    It uses only `SimpleQueue`, which Ctrl-C cannot leave locked, as it can the lock of a future.
    """

    def __init__(self, work: Callable[[Task], Answer]) -> None:
        self._work = work
        self._waiting: SimpleQueue[tuple[int, Task] | None] = SimpleQueue()
        self._finished: SimpleQueue[tuple[int, Answer | BaseException]] = SimpleQueue()
        self._out_of_order: dict[int, Answer | BaseException] = {}
        self._answered = self.pending = 0

    def add(self, task: Task) -> None:
        self._waiting.put((self._answered + self.pending, task))
        self.pending += 1

    def run_tasks(self) -> None:
        while numbered := self._waiting.get():
            self._run(*numbered, caught=BaseException)

    def next_answer(self) -> Answer:
        """Return the next task's answer or raise its error, so errors too come in the order of the tasks."""
        while self._answered not in self._out_of_order:
            if self._finished.empty() and (numbered := self._take()):
                self._run(*numbered, caught=Exception)
            number, outcome = self._finished.get()
            self._out_of_order[number] = outcome
        outcome = self._out_of_order.pop(self._answered)
        self._answered, self.pending = self._answered + 1, self.pending - 1
        if isinstance(outcome, BaseException):
            raise outcome
        return outcome

    def close(self, workers: int) -> None:
        """Drop the tasks that have not started, and let the other threads end."""
        while self._take():
            pass
        for _ in range(workers):
            self._waiting.put(None)

    def _take(self) -> tuple[int, Task] | None:
        try:
            return self._waiting.get_nowait()
        except Empty:
            return None

    def _run(self, number: int, task: Task, caught: type[BaseException]) -> None:
        try:
            self._finished.put((number, self._work(task)))
        except caught as error:
            self._finished.put((number, error))


def spans(starts: Offsets, rows: int = TASK_ROWS) -> list[range]:
    """Cut consecutive groups, given by their offsets, into runs of about `rows` rows."""
    cuts = np.searchsorted(starts, np.arange(rows, starts[-1], rows)).tolist()
    return [range(first, last) for first, last in pairwise(sorted({0, *cuts, len(starts) - 1}))]
