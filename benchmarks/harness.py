"""Timing contenders side by side, each run in a fresh process. Needs Linux, for peak memory.

This module imports nothing heavy: it is loaded in every measured process.
"""

import multiprocessing
import os
import re
import resource
import time
from collections.abc import Callable
from concurrent.futures import ProcessPoolExecutor
from dataclasses import dataclass, field
from pathlib import Path

# NumPy's import starts OpenBLAS threads, which keep a CPU busy for about 0.1 s before they sleep.
SETTLING_SECONDS = 0.25


@dataclass(frozen=True)
class Contender:
    """One way to do a task. Its functions are module-level ones, or `functools.partial`s of them."""

    name: str
    """Starts with `boxscore` unless it is a peer."""
    run: Callable
    """The timed work. It returns a list of numbers that the task's other contenders must match, or None."""
    prepare: Callable | None = None
    """Untimed work, whose result is passed to `run`. Its memory counts."""
    task: str = ""
    """Contenders are compared with those of the same task."""
    slow: bool = False
    """Runs once, and not at all with `--skip-slow`."""
    tolerance: float = 1e-12

    @property
    def is_peer(self):
        return not self.name.startswith("boxscore")


@dataclass(frozen=True)
class Run:
    seconds: float
    peak_bytes: int
    answer: list[float] | None


@dataclass
class Entry:
    contender: Contender
    runs: list[Run] = field(default_factory=list)
    missing: str | None = None
    """The module that kept a peer from running."""


def race(contenders, rehearsals, repeats):
    """Run the contenders in turns, so that a busy spell of the machine hits all alike.

    Each process first runs a rehearsal, the same contender on a tiny workload, which takes
    every import out of the timing, the lazy ones too.
    """
    entries = [Entry(contender) for contender in contenders]
    for turn in range(repeats):
        for entry, rehearsal in zip(entries, rehearsals, strict=True):
            if entry.missing or (turn and entry.contender.slow):
                continue
            try:
                entry.runs.append(_in_fresh_process(entry.contender, rehearsal))
            except ModuleNotFoundError as error:
                if not entry.contender.is_peer:
                    raise
                entry.missing = error.name
    return entries


def _in_fresh_process(contender, rehearsal):
    with ProcessPoolExecutor(1, multiprocessing.get_context("spawn")) as pool:
        return pool.submit(_measure, contender, rehearsal).result()


def _measure(contender, rehearsal):
    # Peers print their summaries, some from native code.
    os.dup2(os.open(os.devnull, os.O_WRONLY), 1)
    _timed(rehearsal)
    time.sleep(SETTLING_SECONDS)
    seconds, answer = _timed(contender)
    return Run(seconds, _peak_bytes(), None if answer is None else [float(value) for value in answer])


def _timed(contender):
    inputs = [contender.prepare()] if contender.prepare else []
    start = time.perf_counter()
    answer = contender.run(*inputs)
    return time.perf_counter() - start, answer


def _peak_bytes():
    """Return the most memory that this process, or a command that it ran, has held."""
    # Our own ru_maxrss would start from the parent's peak. A command's starts from ours, which is small.
    return max(own_peak_bytes(), 1024 * resource.getrusage(resource.RUSAGE_CHILDREN).ru_maxrss)


def own_peak_bytes():
    return 1024 * int(re.search(r"VmHWM:\s*(\d+) kB", Path("/proc/self/status").read_text())[1])
