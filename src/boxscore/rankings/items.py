"""`Items`: the entries of one or more ranked lists."""

from collections.abc import Mapping, Sequence
from dataclasses import dataclass, field
from typing import Any, Self

import numpy as np
from numpy.typing import NDArray

from boxscore._util.arrays import Bools, Floats, Indices, Offsets
from boxscore._util.ordering import grouped


@dataclass(frozen=True, eq=False, kw_only=True)
class Items:
    """Columns with an entry for each item, in any order."""

    relevant: Bools
    score: Floats
    """Higher comes first."""
    owner: Indices
    """The position in `names` of the list that each item is in."""
    names: Sequence[str]
    kind: str = "list"
    """What one list stands for: `list`, `query` or `class`."""
    scored: bool = True
    """False if the scores only stand in for an order."""
    totals: Mapping[str, int] = field(default_factory=dict)
    """How many relevant items there are in all, where the source says so."""
    warnings: tuple[str, ...] = ()

    def retrieved(self) -> Offsets:
        """Count each list's relevant items."""
        return np.bincount(self.owner.compress(self.relevant), minlength=len(self.names))

    @classmethod
    def of_columns(cls, relevant: Bools, scores: NDArray[Any], names: Sequence[str]) -> Self:
        """Make each column of two (items, classes) matrices a list."""
        return cls(
            relevant=relevant.T.flatten(),
            score=scores.T.astype(np.float64, order="C").ravel(),
            owner=np.repeat(np.arange(len(names), dtype=np.int32), len(scores)),
            names=names,
            kind="class",
        )


def row_order(owner: Indices) -> Floats:
    """Return scores that keep each list's rows in order, and are alike at the same rank of any list."""
    lists = grouped(owner, int(owner.max(initial=0)) + 1)
    scores = np.empty(len(owner))
    scores[lists.rows] = lists.starts[owner[lists.rows]] - np.arange(len(owner))
    return scores
