"""The `evalImgs` of a training loop's batches, which are pickled and accumulated but hardly ever read.

A validation set has a million entries. Building them would take longer than all the rest, so each
is a dict that fills itself when it is first used.
"""

from collections.abc import Callable, Sequence
from typing import Any

import numpy as np

from boxscore._util.arrays import Ragged
from boxscore.pycocotools.image_results import Entry, Sheet


class PendingEntry(dict[str, Any]):
    __slots__ = ("number", "sheet")
    number: int
    sheet: Sheet | None
    """None once it is filled, after which only the dict counts."""

    def fill(self) -> None:
        if self.sheet is not None:
            dict.update(self, self.sheet.entry(self.number))
            self.sheet = None

    def __reduce__(self) -> tuple[Any, ...]:
        return (pending_entry, (self.sheet, self.number)) if self.sheet is not None else (dict, (dict(self),))

    def __copy__(self) -> Entry:
        return dict(self)


def pending_entry(sheet: Sheet, number: int) -> Entry:
    # `json` takes a dict without a key for empty, and does not ask it for its items.
    entry = PendingEntry(image_id=None)
    entry.sheet, entry.number = sheet, number
    return entry


def _filling(method: Callable[..., Any]) -> Callable[..., Any]:
    def filled(*arguments: Any, **keywords: Any) -> Any:
        for argument in arguments:
            if isinstance(argument, PendingEntry):
                argument.fill()
        return method(*arguments, **keywords)

    return filled


_OPERATORS = "contains delitem eq getitem ior iter len ne or repr reversed ror setitem"
_METHODS = "clear copy get items keys pop popitem setdefault update values"
for _name in (*map("__{}__".format, _OPERATORS.split()), *_METHODS.split()):
    setattr(PendingEntry, _name, _filling(getattr(dict, _name)))


class Unfilled:
    """What accumulation needs of pending entries, taken from their sheets."""

    def __init__(self, sheets: Sequence[Sheet]) -> None:
        counts = [len(sheet) for sheet in sheets]
        self._first = dict(zip(sheets, np.cumsum([0, *counts]).tolist(), strict=False))
        self._columns = list(
            map(Ragged.concatenate, zip(*(sheet.columns() for sheet in sheets), strict=True))
        )

    @classmethod
    def among(cls, entries: Sequence[Entry | None], thresholds: int) -> "Unfilled | None":
        """Return None if any entry has been read, or was made in another way."""
        sheets: Any = {getattr(entry, "sheet", None) for entry in entries if entry is not None}
        if sheets and all(isinstance(sheet, Sheet) and sheet.thresholds == thresholds for sheet in sheets):
            return cls(list(sheets))
        return None

    def columns(self, entries: Sequence[Any]) -> list[Ragged]:
        """Return the entries' rows of `Sheet.columns`."""
        rows = np.array([self._first[entry.sheet] + entry.number for entry in entries], np.int64)
        return [column[rows] for column in self._columns]
