"""The `evalImgs` of a training loop's batches, which are pickled and accumulated but hardly ever read.

A validation set has a million entries, so each is a dict that fills itself when it is first used. With plain
dicts, torchvision's loop in the `dropin` benchmark takes 2.3 times as long and 1.3 GB in place of 0.7, and
3 times as long if ranks exchange the entries. A `Mapping` would need fewer methods, but callers test for
`dict`, and `json` writes nothing else.
"""

from collections.abc import Callable, Sequence
from typing import Any

import numpy as np

from boxscore._util.arrays import Ragged
from boxscore.pycocotools.image_results import CellMatches, Entry


class LazyEntry(dict[str, Any]):
    __slots__ = ("number", "source")
    number: int
    source: CellMatches | None
    """None once the dict is filled."""

    def fill(self) -> None:
        if self.source is not None:
            dict.update(self, self.source.entry(self.number))
            self.source = None

    def __reduce__(self) -> tuple[Any, ...]:
        return (lazy_entry, (self.source, self.number)) if self.source is not None else (dict, (dict(self),))

    def __copy__(self) -> Entry:
        return dict(self)


def lazy_entry(source: CellMatches, number: int) -> Entry:
    # `json` takes a dict without a key for empty, and does not ask it for its items.
    entry = LazyEntry(image_id=None)
    entry.source, entry.number = source, number
    return entry


def _filling(method: Callable[..., Any]) -> Callable[..., Any]:
    def filled(*arguments: Any, **keywords: Any) -> Any:
        for argument in arguments:
            if isinstance(argument, LazyEntry):
                argument.fill()
        return method(*arguments, **keywords)

    return filled


# The methods of `dict` read its storage directly, so each must be wrapped.
_OPERATORS = "contains delitem eq getitem ior iter len ne or repr reversed ror setitem"
_METHODS = "clear copy get items keys pop popitem setdefault update values"
for _name in (*map("__{}__".format, _OPERATORS.split()), *_METHODS.split()):
    setattr(LazyEntry, _name, _filling(getattr(dict, _name)))


class LazyColumns:
    """The columns that accumulation needs of lazy entries, taken without filling them."""

    def __init__(self, sources: Sequence[CellMatches]) -> None:
        counts = [len(source) for source in sources]
        self._first = dict(zip(sources, np.cumsum([0, *counts]).tolist(), strict=False))
        self._columns = list(
            map(Ragged.concatenate, zip(*(source.columns() for source in sources), strict=True))
        )

    @classmethod
    def among(cls, entries: Sequence[Entry | None], thresholds: int) -> "LazyColumns | None":
        """Return None if any entry has been read, or was made in another way."""
        sources: Any = {getattr(entry, "source", None) for entry in entries if entry is not None}
        if sources and all(
            isinstance(source, CellMatches) and source.thresholds == thresholds for source in sources
        ):
            return cls(list(sources))
        return None

    def columns(self, entries: Sequence[Any]) -> list[Ragged]:
        """Return the entries' rows of `CellMatches.columns`."""
        rows = np.array([self._first[entry.source] + entry.number for entry in entries], np.int64)
        return [column[rows] for column in self._columns]
