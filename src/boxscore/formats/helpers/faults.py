"""The faults of an input's records: raised at the first, or collected for `check`."""

from collections.abc import Callable, Collection, Hashable, Sequence
from itertools import islice

import numpy as np

from boxscore._util.arrays import Bools
from boxscore._util.errors import InputError
from boxscore._util.messages import Message
from boxscore.tables.objects import AnyTable

# A fault in more places than these has one cause, which the first place shows.
MOST_PLACES = 10


class Faults:
    """What readers report faulty records to. If a report returns, the reader goes on without those records.

    A fault that leaves nothing to go on with, such as invalid JSON, is raised as a plain `InputError`.
    """

    def __init__(self, *, collecting: bool) -> None:
        self.collecting = collecting
        # For each kind, the message about its first record, and its places as the keys of a dict.
        self._kinds: dict[Hashable, tuple[str, dict[str, None]]] = {}

    def report(self, kind: Hashable, place: str, message: str) -> None:
        """Report one record. Of the records with an equal `kind`, the first one's message is kept."""
        if not self.collecting:
            raise InputError(message) from None
        self._kinds.setdefault(kind, (message, {}))[1][place] = None

    def report_rows(self, faulty: Bools, where: Callable[[int], str], finding: Callable[[int], str]) -> None:
        """Report all records with one kind of fault, if any is flagged. The functions describe a row."""
        if not len(rows := np.flatnonzero(faulty)):
            return
        first = int(rows[0])
        message = Message(f"{where(first)}:", finding(first))
        if not self.collecting:
            raise InputError(message) from None
        places = [where(row) for row in rows[:MOST_PLACES].tolist()]
        self._kinds[message] = _with_count(message, places, len(rows)), {}

    def messages(self) -> list[str]:
        """Return a message for each kind of fault, in the order that they were met."""
        return [_with_count(message, places, len(places)) for message, places in self._kinds.values()]


RAISE_FIRST = Faults(collecting=False)


def without_faulty(table: AnyTable, faulty: Sequence[Bools]) -> AnyTable:
    """Leave out the rows that any of the arrays flags. The others keep their places in the source."""
    return table.take(~np.any(faulty, axis=0)) if faulty else table


def _with_count(message: str, places: Collection[str], count: int) -> str:
    if count <= 1:
        return message
    if count > MOST_PLACES:
        return Message(message, f"{count:,} records have this fault.")
    first_file = next(iter(places)).rpartition(", ")[0] + ", "
    others = "; ".join(place.removeprefix(first_file) for place in islice(places, 1, None))
    return Message(message, f"{count} records have this fault; see also {others}.")
