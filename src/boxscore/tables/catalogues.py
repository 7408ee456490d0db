"""The images and classes that the rows of a table refer to by number."""

from collections.abc import Sequence
from contextlib import suppress
from enum import IntEnum
from typing import TypeVar

import numpy as np
from numpy.typing import NDArray

from boxscore._util.arrays import Floats, Indices
from boxscore._util.frozen import frozen
from boxscore.tables.attributes import NO_ATTRIBUTES, Attributes, concatenated

Key = int | str
UNKNOWN = -1
"""In place of a position: not found, or left out."""
ONE_CLASS = "object"
"""The class of a source that names none."""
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


@frozen
class Images:
    keys: Sequence[Key]
    """What the source calls each image, without repeats: an id, or a path without its extension."""
    file_names: Sequence[str] | None = None
    sizes: Floats | None = None
    """(n, 2) width and height in pixels; NaN where unknown."""
    attributes: Attributes = NO_ATTRIBUTES
    splits: Sequence[str] | None = None
    """The part of the dataset, such as `train`, that the source puts each image in; empty for none."""
    listed_at: Indices | None = None
    """Each image's position in the truth's source, once they are sorted by key."""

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
        both = self, more
        return Images(
            [*self.keys, *more.keys],
            self.all_names() + more.all_names() if self.file_names or more.file_names else None,
            np.vstack([part.known_sizes() for part in both]),
            concatenated([part.attributes for part in both], [len(self), len(more)]),
            self.splits and [*self.splits, *(more.splits or [""] * len(more))],
        )

    def take(self, positions: Sequence[int]) -> "Images":
        sizes = None if self.sizes is None else self.sizes.take(np.fromiter(positions, np.intp), axis=0)
        keys, file_names = [self.keys[index] for index in positions], _picked(self.file_names, positions)
        listed_at = None if self.listed_at is None else self.listed_at.take(np.fromiter(positions, np.intp))
        return Images(
            keys,
            file_names,
            sizes,
            self.attributes.take(positions),
            _picked(self.splits, positions),
            listed_at,
        )


@frozen
class Classes:
    keys: Sequence[Key]
    """What the source's rows hold, without repeats: an integer id, or a name."""
    names: Sequence[str] | None = None
    """The name of each key, where a category list or a names file gives one."""
    frequencies: Sequence[str] | None = None
    """LVIS's `r`, `c` or `f` for each class."""
    attributes: Attributes = NO_ATTRIBUTES
    unlabelled: Sequence[bool] | None = None
    """Which classes the truth does not label, so that a detection of one is neither right nor wrong."""

    def __len__(self) -> int:
        return len(self.keys)

    def name(self, index: int) -> str:
        return str(self.keys[index]) if self.names is None else self.names[index]

    def all_names(self) -> list[str]:
        return list(map(str, self.keys) if self.names is None else self.names)

    def take(self, positions: Sequence[int]) -> "Classes":
        keys = [self.keys[index] for index in positions]
        names, frequencies = _picked(self.names, positions), _picked(self.frequencies, positions)
        return Classes(
            keys, names, frequencies, self.attributes.take(positions), _picked(self.unlabelled, positions)
        )

    def extended(self, keys: Sequence[Key], names: Sequence[str], *, unlabelled: bool = False) -> "Classes":
        """Return the catalogue with more classes at its end."""
        flags = [*(self.unlabelled or [False] * len(self)), *[unlabelled] * len(keys)]
        return Classes(
            [*self.keys, *keys],
            None if self.names is None else [*self.names, *names],
            self.frequencies and [*self.frequencies, *[""] * len(keys)],
            self.attributes.take([*range(len(self)), *[-1] * len(keys)]),
            flags if any(flags) else None,
        )


class Presence(IntEnum):
    """What the annotators established about a class in a whole image."""

    PRESENT = 0
    ABSENT = 1
    NOT_EXHAUSTIVE = 2
    BLACKLISTED = 3


@frozen
class ImageLabels:
    """One `Presence` a row, about an image and a class."""

    image: Indices
    label: Indices
    presence: NDArray[np.uint8]
