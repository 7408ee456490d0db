"""Reporting several faults of one input at once."""

from collections.abc import Callable, Sequence

from boxscore.data.arrays import Bools
from boxscore.data.errors import InputError

# More faults than these have one cause, and the first shows it.
MOST_LISTED = 10


def first_of(faults: Sequence[str]) -> InputError:
    """Return the error for the first fault. A few others become its notes, which `check` lists."""
    error = InputError(faults[0])
    for fault in faults[1:] if len(faults) <= MOST_LISTED else ():
        error.add_note(fault)
    return error


def refuse_rows(faulty: Bools, where: Callable[[int], str], fault: Callable[[int], str]) -> None:
    """Raise an error about the flagged rows, if there are any."""
    if not faulty.any():
        return
    rows = faulty.nonzero()[0]
    first, *others = rows[: MOST_LISTED if len(rows) <= MOST_LISTED else 1].tolist()
    more = f" (and {len(rows) - 1:,} more)" if len(rows) > 1 else ""
    raise first_of(
        [f"{where(first)}{more}: {fault(first)}", *(f"{where(row)}: {fault(row)}" for row in others)]
    )
