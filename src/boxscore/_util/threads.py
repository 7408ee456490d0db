"""Spreading kernel calls, which release the GIL, over the CPUs that this process may use."""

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
    """Return `work(task)` for each task, in order. Work on few `rows` is not worth starting threads."""
    threads = min(thread_count(), len(tasks)) if rows >= TASK_ROWS else 1
    return list(streamed(work, tasks, threads, ahead=len(tasks)))


def run_both(first: Callable[[], Answer], second: Callable[[], Other], rows: int) -> tuple[Answer, Other]:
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
    queue = _Queue(work)
    # New threads for each call cost microseconds, and are safe to nest and to use after a fork.
    servers = [Thread(target=queue.serve) for _ in range(threads - 1)]
    try:
        for server in servers:
            server.start()
        for task in tasks:
            queue.add(task)
            if queue.unanswered > max(ahead, 3 * threads):
                yield queue.next_answer()
        while queue.unanswered:
            yield queue.next_answer()
    finally:
        queue.close(len(servers))
        for server in filter(Thread.is_alive, servers):
            server.join()


class _Queue(Generic[Task, Answer]):
    """Tasks that the calling thread shares with others. It works rather than waits, since waking is slow.

    It is built on `SimpleQueue` because Ctrl-C can break the locks of a future for each task.
    """

    def __init__(self, work: Callable[[Task], Answer]) -> None:
        self._work = work
        self._waiting: SimpleQueue[tuple[int, Task] | None] = SimpleQueue()
        self._finished: SimpleQueue[tuple[int, Answer | BaseException]] = SimpleQueue()
        self._early: dict[int, Answer | BaseException] = {}
        self._answered = self.unanswered = 0

    def add(self, task: Task) -> None:
        self._waiting.put((self._answered + self.unanswered, task))
        self.unanswered += 1

    def serve(self) -> None:
        while numbered := self._waiting.get():
            self._attempt(*numbered, caught=BaseException)

    def next_answer(self) -> Answer:
        """Return the next answer, or raise its error: the first fault is the one reported."""
        while self._answered not in self._early:
            if self._finished.empty() and (numbered := self._take()):
                self._attempt(*numbered, caught=Exception)
            number, outcome = self._finished.get()
            self._early[number] = outcome
        outcome = self._early.pop(self._answered)
        self._answered, self.unanswered = self._answered + 1, self.unanswered - 1
        if isinstance(outcome, BaseException):
            raise outcome
        return outcome

    def close(self, servers: int) -> None:
        """Drop the tasks that have not started, and let the other threads end."""
        while self._take():
            pass
        for _ in range(servers):
            self._waiting.put(None)

    def _take(self) -> tuple[int, Task] | None:
        try:
            return self._waiting.get_nowait()
        except Empty:
            return None

    def _attempt(self, number: int, task: Task, caught: type[BaseException]) -> None:
        try:
            self._finished.put((number, self._work(task)))
        except caught as error:
            self._finished.put((number, error))


def spans(starts: Offsets, rows: int = TASK_ROWS) -> list[range]:
    """Cut consecutive groups, given by their offsets, into runs of about `rows` rows."""
    cuts = np.searchsorted(starts, np.arange(rows, starts[-1], rows)).tolist()
    return [range(first, last) for first, last in pairwise(sorted({0, *cuts, len(starts) - 1}))]
