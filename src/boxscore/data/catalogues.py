"""The images and classes that the rows of a table refer to by number."""

from collections.abc import Sequence
from contextlib import suppress
from dataclasses import dataclass
from enum import IntEnum
from typing import TypeVar

import numpy as np
from numpy.typing import NDArray

from boxscore.data.arrays import Floats, Indices

Key = int | str
Item = TypeVar("Item")


def key_order(keys: Sequence[Key]) -> list[int]:
    """Return the positions that sort keys: integers by value, then the others as text."""
    kinds = set(map(type, keys))
    if kinds == {int}:
        with suppress(OverflowError):
            return list(np.argsort(np.fromiter(keys, np.int64, len(keys))).tolist())
    if len(kinds) == 1:
        return sorted(range(len(keys)), key=keys.__getitem__)
    return sorted(range(len(keys)), key=lambda index: (isinstance(keys[index], str), keys[index]))


def _picked(items: Sequence[Item] | None, positions: Sequence[int]) -> list[Item] | None:
    return None if items is None else [items[position] for position in positions]


@dataclass(frozen=True, eq=False)
class Images:
    keys: Sequence[Key]
    """What the source calls each image, without repeats: an id, or a path without its extension."""
    file_names: Sequence[str] | None = None
    sizes: Floats | None = None
    """(n, 2) width and height in pixels; NaN where unknown."""

    def __len__(self) -> int:
        return len(self.keys)

    def name(self, index: int) -> str:
        """Return what a person would call the image."""
        return (self.file_names[index] if self.file_names else "") or str(self.keys[index])

    def all_names(self) -> list[str]:
        return [
            name or str(key) for name, key in zip(self.file_names or [""] * len(self), self.keys, strict=True)
        ]

    def known_sizes(self) -> Floats:
        return np.full((len(self), 2), np.nan) if self.sizes is None else self.sizes

    def joined(self, more: "Images") -> "Images":
        file_names = self.all_names() + more.all_names() if self.file_names or more.file_names else None
        return Images(
            [*self.keys, *more.keys], file_names, np.vstack([self.known_sizes(), more.known_sizes()])
        )

    def take(self, positions: Sequence[int]) -> "Images":
        sizes = None if self.sizes is None else self.sizes.take(np.fromiter(positions, np.intp), axis=0)
        return Images([self.keys[index] for index in positions], _picked(self.file_names, positions), sizes)


@dataclass(frozen=True, eq=False)
class Classes:
    keys: Sequence[Key]
    """What the source's rows hold, without repeats: an integer id, or a name."""
    names: Sequence[str] | None = None
    """The name of each key, where a category list or a names file gives one."""
    frequencies: Sequence[str] | None = None
    """LVIS's `r`, `c` or `f` for each class."""

    def __len__(self) -> int:
        return len(self.keys)

    def name(self, index: int) -> str:
        return str(self.keys[index]) if self.names is None else self.names[index]

    def all_names(self) -> list[str]:
        return list(map(str, self.keys) if self.names is None else self.names)

    def take(self, positions: Sequence[int]) -> "Classes":
        keys = [self.keys[index] for index in positions]
        return Classes(keys, _picked(self.names, positions), _picked(self.frequencies, positions))


class Fact(IntEnum):
    """What the annotators established about a class in a whole image."""

    PRESENT = 0
    ABSENT = 1
    NOT_EXHAUSTIVE = 2
    BLACKLISTED = 3


@dataclass(frozen=True, eq=False)
class ImageFacts:
    """One `Fact` a row, about an image and a class."""

    image: Indices
    label: Indices
    fact: NDArray[np.uint8]
