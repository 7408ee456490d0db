"""`Items`: the entries of one or more ranked lists."""

from collections.abc import Mapping, Sequence
from dataclasses import dataclass, field
from functools import cached_property
from typing import Any, Self

import numpy as np
from numpy.typing import NDArray

from boxscore._util.arrays import Bools, Floats, Indices, Offsets, Ragged
from boxscore._util.ordering import Groups, grouped, ranked
from boxscore.engine.cutoffs import Cutoffs, cutoffs_of_each
from boxscore.rankings.documents import break_ties

MOST_ITEMS = HIGHEST_GRADE = 2**31 - 1


@dataclass(frozen=True, eq=False)
class Run:
    """What else is known of items that are a search system's run, graded by qrels."""

    order: Groups
    """The rows of each judged query, ranked. The other queries' rows are in no list."""
    unjudged: int
    """How many such other queries there are."""
    judgements: tuple[Indices, Indices]
    """The list and the grade of every judged document, retrieved or not."""


@dataclass(frozen=True, eq=False, kw_only=True)
class Items:
    """Columns with an entry for each item, in any order."""

    grade: NDArray[np.integer[Any]]
    """0 for an item that is not relevant. The others gain so much in nDCG."""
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
    documents: Ragged | None = None
    """The items' ids, by which ties are broken."""
    run: Run | None = None
    warnings: tuple[str, ...] = ()

    @property
    def is_run(self) -> bool:
        """trec_eval's rules hold for all numbers of a run, and for other items only in `metrics`."""
        return self.run is not None

    @cached_property
    def relevant(self) -> Bools:
        return self.grade > 0

    @cached_property
    def order(self) -> Groups:
        """Each list's rows by falling score. Ties go by falling id, or else by rising grade.

        So the order of the rows never matters, and a tie is never settled in a system's favour.
        """
        if self.run:
            return self.run.order
        by_grade = np.argsort(self.grade, kind="stable").astype(np.int32)
        order = ranked(self.owner, len(self.names), self.score, by_grade)
        if self.documents is not None:
            break_ties(order, self.score, self.documents)
        return order

    @cached_property
    def cutoffs(self) -> list[Cutoffs]:
        """Each list's cutoffs. They take more memory than the items, so they are made on request."""
        return list(cutoffs_of_each(self.order, self.score, self.relevant))

    def retrieved(self) -> Offsets:
        """Count each list's relevant items."""
        return np.bincount(self.owner.compress(self.relevant), minlength=len(self.names))

    @classmethod
    def of_columns(cls, relevant: Bools, scores: NDArray[Any], names: Sequence[str]) -> Self:
        """Make each column of two (items, classes) matrices a list."""
        return cls(
            grade=relevant.T.flatten().view(np.uint8),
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
