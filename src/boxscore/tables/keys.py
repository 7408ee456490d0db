"""Turning a column of ids or names into positions in a list of the distinct ones."""

from collections.abc import Sequence

import numpy as np
from numpy.typing import ArrayLike

from boxscore._util._numbering import Numbering
from boxscore._util.arrays import Indices
from boxscore._util.errors import InputError
from boxscore.tables.catalogues import Key


def as_key(value: object) -> Key | None:
    """Return text as it is and a whole number, such as 3 or 3.0, as an integer; else None."""
    if isinstance(value, str):
        return str(value)
    if (
        isinstance(value, int | float | np.integer | np.floating)
        and not isinstance(value, bool)
        and value % 1 == 0
    ):
        return int(value)
    return None


def number_keys(name: str, values: ArrayLike, known: Sequence[Key] = ()) -> tuple[list[Key], Indices]:
    """Return the distinct keys, `known` ones first, and each value's position among them."""
    # NumPy would turn a list that mixes integers and text into text alone.
    column = np.asarray(values, dtype=object if isinstance(values, list | tuple) else None)
    if column.ndim != 1:
        raise InputError(f"`{name}` must have one entry an object, but has the shape {column.shape}.")
    if column.dtype.kind in "iu" and np.can_cast(column.dtype, np.int64):
        numbering = Numbering()
        first_seen = numbering.of_integers(np.ascontiguousarray(column, np.int64))
        distinct = numbering.keys()
    else:
        seen: dict[object, int] = {}
        try:
            first_seen = np.array([seen.setdefault(value, len(seen)) for value in column.tolist()], np.int32)
        except TypeError:
            raise InputError(f"`{name}` must hold whole numbers or text, one an object.") from None
        distinct = list(seen)

    positions: dict[Key, int] = {}
    renumbered = []
    for value in [*known, *distinct]:
        if (key := as_key(value)) is None:
            raise InputError(f"`{name}` must hold whole numbers or text, but holds {value!r}.")
        renumbered.append(positions.setdefault(key, len(positions)))
    return list(positions), np.array(renumbered[len(known) :], np.int32)[first_seen]
