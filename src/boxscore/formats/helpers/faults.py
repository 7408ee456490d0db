"""Reporting several faults of one input at once."""

from collections.abc import Sequence

from boxscore._util.arrays import Bools
from boxscore._util.errors import InputError

# More faults than these have one cause, and the first shows it.
MOST_LISTED = 10


def first_of(faults: Sequence[str]) -> InputError:
    """Return the error for the first fault. A few others become its notes, which `check` lists."""
    error = InputError(faults[0])
    for fault in faults[1:] if len(faults) <= MOST_LISTED else ():
        error.add_note(fault)
    return error


def listed_rows(faulty: Bools) -> list[int]:
    """Return the flagged rows that `first_of` would keep."""
    rows: list[int] = faulty.nonzero()[0][: MOST_LISTED + 1].tolist()
    return rows if len(rows) <= MOST_LISTED else rows[:1]
