"""The measures of information retrieval, as trec_eval defines and names them."""

import math
from collections.abc import Callable, Sequence
from dataclasses import dataclass
from typing import Any

import numpy as np
from numpy.typing import NDArray

from boxscore._util.arrays import Floats, Offsets
from boxscore._util.ordering import Groups, ranked
from boxscore.rankings.items import Items

# A stated total may run to billions. Past this rank, the discounts are integrated instead of summed.
_SUMMED_RANKS = 1 << 20


@dataclass(frozen=True, eq=False)
class _Gains:
    """The items that earn something, list by list and in rank order."""

    lists: int
    owner: Offsets
    rank: Offsets
    gain: NDArray[Any]

    @classmethod
    def of(cls, order: Groups, gains: NDArray[Any]) -> "_Gains":
        places = np.flatnonzero((gains > 0)[order.rows])
        owner = np.searchsorted(order.starts, places, side="right") - 1
        return cls(len(order), owner, places - order.starts[owner] + 1, gains[order.rows[places]])

    def count(self, cutoff: int | Offsets) -> Offsets:
        return np.bincount(self.owner[self.rank <= cutoff], minlength=self.lists)

    def discounted(self, cutoff: float) -> Floats:
        within = self.rank <= cutoff
        terms = self.gain[within] / np.log2(self.rank[within] + 1)
        return np.bincount(self.owner[within], terms, self.lists).astype(np.float64)

    def first_ranks(self) -> Offsets:
        """0 for a list that has none."""
        ranks, firsts = np.zeros(self.lists, np.int64), np.flatnonzero(np.diff(self.owner, prepend=-1))
        ranks[self.owner[firsts]] = self.rank[firsts]
        return ranks


def search_measures(
    items: Items, relevant: Offsets, cutoffs: Sequence[int], ap: Callable[[Groups], Floats]
) -> dict[str, Floats]:
    """Return each list's value of the usual seven measures, then of four more at each of the `cutoffs`.

    Every item has a rank of its own, and a list with nothing relevant scores 0. `ap` integrates a ranking
    by those rules.
    """
    found, surplus = _Gains.of(items.order, items.grade), _ideal_surplus(items)

    def ndcg(cutoff: float) -> Floats:
        ideal = _summed_discounts(np.minimum(relevant, cutoff).astype(np.int64)) + surplus.discounted(cutoff)
        return _share(found.discounted(cutoff), ideal)

    def recall(cutoff: int | Offsets) -> Floats:
        return _share(found.count(cutoff), relevant)

    measures = {
        "map": ap(items.order),
        "ndcg": ndcg(math.inf),
        "ndcg_cut_10": ndcg(10),
        "recip_rank": _share(1, found.first_ranks()),
        "P_10": found.count(10) / 10,
        "recall_100": recall(100),
        "Rprec": recall(relevant[found.owner]),
    }
    for k in cutoffs:
        measures[f"map_cut_{k}"] = ap(items.order.head(k))
        measures[f"ndcg_cut_{k}"] = ndcg(k)
        measures[f"P_{k}"] = found.count(k) / k
        measures[f"recall_{k}"] = recall(k)
    return measures


def _share(part: NDArray[Any] | int, whole: NDArray[Any]) -> Floats:
    shares: Floats = np.divide(part, whole, out=np.zeros(len(whole)), where=whole > 0)
    return shares


def _ideal_surplus(items: Items) -> _Gains:
    """In the best ranking each relevant item earns 1, and those of a higher grade earn this on top."""
    owner, grade = items.run.judgements if items.run else (items.owner, items.grade)
    high = grade > 1
    surplus = grade[high].astype(np.float64) - 1
    return _Gains.of(ranked(owner[high], len(items.names), surplus), surplus)


def _summed_discounts(counts: Offsets) -> Floats:
    """Return the sum of 1 / log2(rank + 1) over the first so many ranks."""
    summed = np.minimum(counts, _SUMMED_RANKS)
    sums = np.append(0, np.cumsum(1 / np.log2(np.arange(summed.max(initial=0)) + 2)))[summed]
    if (far := counts > summed).any():
        # With u = ln(rank + 1), the discount becomes ln(2) e^u / u, which 20 Gauss nodes integrate in full.
        nodes, weights = np.polynomial.legendre.leggauss(20)
        start = math.log(_SUMMED_RANKS + 1.5)
        half = (np.log(counts[far] + 1.5) - start) / 2
        u = start + np.outer(half, nodes + 1)
        sums[far] += math.log(2) * half * ((np.exp(u) / u) @ weights)
    return sums
