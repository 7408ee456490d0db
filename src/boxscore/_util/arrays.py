"""Names for the array types in use, `Ragged`, and a few array helpers."""

from collections.abc import Sequence
from typing import Any, Self

import numpy as np
from numpy.typing import DTypeLike, NDArray

from boxscore._util import _lookup
from boxscore._util._gather import gather
from boxscore._util.frozen import frozen

Bools = NDArray[np.bool_]
Floats = NDArray[np.float64]
Indices = NDArray[np.int32]
Offsets = NDArray[np.int64]
Rows = NDArray[np.integer[Any]]

_HUGE_PAGE = 1 << 21


def uninitialised(count: int, dtype: DTypeLike) -> NDArray[Any]:
    """Return `np.empty(count, dtype)`, but on whole huge pages if it is large.

    Linux maps those five times as fast as small pages, but NumPy asks for them only from 4 MB on and
    does not align to them. With `np.empty`, the `val` benchmark takes 2% to 4% longer, in 4 MB less.
    """
    size = count * np.dtype(dtype).itemsize
    if size < _HUGE_PAGE // 2:
        return np.empty(count, dtype)
    room = np.empty(size + 2 * _HUGE_PAGE, np.uint8)
    start = -room.ctypes.data % _HUGE_PAGE
    return room[start : start + size].view(dtype)


def offsets_of(lengths: Rows) -> Offsets:
    """Return where each of consecutive rows starts, and where the last one ends."""
    offsets = np.zeros(len(lengths) + 1, np.int64)
    np.cumsum(lengths, out=offsets[1:])
    return offsets


@frozen
class Ragged:
    """Rows of unequal length in one array: row `i` is `values[offsets[i]:offsets[i + 1]]`."""

    values: NDArray[Any]
    offsets: Offsets

    @classmethod
    def from_lengths(cls, values: NDArray[Any], lengths: Rows) -> Self:
        return cls(values, offsets_of(lengths)) if len(values) else cls.empty(len(lengths), values.dtype)

    @classmethod
    def empty(cls, rows: int, dtype: DTypeLike) -> Self:
        return cls(np.empty(0, dtype), np.zeros(rows + 1, np.int64))

    @classmethod
    def concatenate(cls, parts: Sequence["Ragged"]) -> Self:
        values = np.concatenate([part.values for part in parts])
        return cls.from_lengths(values, np.concatenate([part.lengths for part in parts]))

    @property
    def lengths(self) -> Offsets:
        return np.diff(self.offsets)

    @property
    def filled(self) -> Bools:
        """Which rows hold anything."""
        return self.offsets[1:] > self.offsets[:-1] if len(self.values) else np.zeros(len(self), np.bool_)

    def __len__(self) -> int:
        return len(self.offsets) - 1

    def row(self, index: int) -> NDArray[Any]:
        return self.values[self.offsets[index] : self.offsets[index + 1]]

    def __getitem__(self, rows: Rows) -> "Ragged":
        starts = self.offsets[rows]
        lengths = self.offsets[rows + 1] - starts
        offsets = offsets_of(lengths)
        source, size = np.ascontiguousarray(self.values), self.values.itemsize
        values = np.empty(offsets[-1], source.dtype)
        gather(source.view(np.uint8), starts * size, lengths * size, values.view(np.uint8))
        return Ragged(values, offsets)


def looked_up(new_numbers: Indices, numbers: Indices) -> Indices:
    """Return `new_numbers[numbers]`, or `numbers` itself if the mapping changes nothing."""
    if np.array_equal(new_numbers, np.arange(len(new_numbers))):
        return numbers
    found = uninitialised(len(numbers), np.int32)
    _lookup.look_up(np.ascontiguousarray(new_numbers, np.int32), np.ascontiguousarray(numbers), found)
    return found


def cell_numbers(rows: Rows, columns: Rows, width: int) -> Offsets:
    """Return `rows * width + columns` in 64 bits, to which a 64-bit `width` would not widen it in NumPy 1."""
    cells: Offsets = np.multiply(rows, width, dtype=np.int64)
    cells += columns
    return cells


def as_indices(positions: Sequence[int]) -> Indices:
    return np.fromiter(positions, np.int32, len(positions))


def median(values: Floats) -> Any:
    """Return the upper median along the first axis. `np.median` would import `numpy.ma`, in 7 ms."""
    return np.partition(values, len(values) // 2, axis=0)[len(values) // 2]


def sums_by(codes: Rows, weights: Floats | Bools, count: int = 0) -> Floats:
    """Return the sum of the weights for each code. `bincount` alone gives integers where there are none."""
    return np.bincount(codes, weights, count).astype(np.float64, copy=False)
