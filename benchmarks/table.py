"""Turning a race's entries into rows of a Markdown table."""

from statistics import median

import numpy as np

COLUMNS = {
    "workload": ":--",
    "contender": ":--",
    "seconds": "--:",
    "range": "--:",
    "speed": "--:",
    "peak MB": "--:",
    "memory": "--:",
    "answer": ":--",
}
LEGEND = (
    "Times are medians. Speed and memory are relative to the fastest peer at the same task. "
    "Each answer is compared with that of the task's first contender."
)


def header():
    return f"{_row(COLUMNS)}\n{_row(COLUMNS.values())}"


def rows(workload_name, entries):
    """Yield each entry's row, and whether its answers agree with the others."""
    for task in dict.fromkeys(entry.contender.task for entry in entries):
        group = [entry for entry in entries if entry.contender.task == task]
        finished = [entry for entry in group if entry.runs]
        label = f"{workload_name}, {task}" if task else workload_name
        peer = min((entry for entry in finished if entry.contender.is_peer), key=_seconds, default=None)
        for entry in group:
            if entry.missing:
                yield _row([label, entry.contender.name, *[""] * 5, f"needs {entry.missing}"]), True
                continue
            verdict, agrees = _verdict(entry, finished[0])
            yield _row([label, entry.contender.name, *_figures(entry, peer), verdict]), agrees


def _row(cells):
    return f"| {' | '.join(cells)} |"


def _seconds(entry):
    return median(run.seconds for run in entry.runs)


def _peak(entry):
    return median(run.peak_bytes for run in entry.runs)


def _figures(entry, peer):
    times = [run.seconds for run in entry.runs]
    return [
        f"{_seconds(entry):.3f}",
        f"{min(times):.3f} to {max(times):.3f}" if len(times) > 1 else "one run",
        f"{_seconds(peer) / _seconds(entry):.2f}x" if peer else "",
        f"{_peak(entry) / 1e6:.0f}",
        f"{_peak(entry) / _peak(peer):.2f}x" if peer else "",
    ]


def _verdict(entry, first):
    expected = first.runs[0].answer
    if expected is None or entry.runs[0].answer is None:
        return "not compared", True
    gap = max(_gap(run.answer, expected) for run in entry.runs)
    if gap > max(entry.contender.tolerance, first.contender.tolerance):
        return f"**differs by {gap:.1e}**", False
    if entry is first:
        return f"{expected[0]:.6f}", True
    return (f"within {gap:.0e}" if gap else "identical"), True


def _gap(answer, expected):
    """Return the largest difference. An undefined value matches only another."""
    if not np.array_equal(np.isnan(answer), np.isnan(expected)):
        return np.inf
    return np.nanmax(np.abs(np.subtract(answer, expected)), initial=0)
