"""The scores of plain ranked lists: search results, or a classifier's scores for each class."""

import math
from collections.abc import Callable, Mapping
from dataclasses import dataclass, field, replace
from functools import cached_property, partial
from typing import Any, Literal

import numpy as np

from boxscore._util.arrays import Floats, Offsets
from boxscore._util.errors import InputError
from boxscore._util.wording import counted
from boxscore.engine import cutoffs
from boxscore.engine.curves import Curve
from boxscore.engine.cutoffs import Cutoff
from boxscore.engine.result import defined
from boxscore.protocols.rules import Protocol
from boxscore.rankings.items import Items

FORMAT_VERSION = 1

Method = Literal["step", "all-point", "11-point", "101-point"]


def _sampled(steps: int) -> Protocol:
    # Dividing gives exact tenths: a recall of 3/10 reaches 0.3, where it would miss 3 * 0.1.
    grid = tuple(step / steps for step in range(steps + 1))
    return Protocol(name=f"{steps + 1}-point", integration="sampled", recall_grid=grid)


METHODS: Mapping[str, Protocol] = {
    "step": Protocol(name="step", integration="step"),
    "all-point": Protocol(name="all-point", integration="all-point"),
    "11-point": _sampled(10),
    "101-point": _sampled(100),
}


@dataclass(frozen=True)
class TopK:
    """The first `k` items, and any that tie with the last of them. A run has no ties."""

    precision: float
    """The relevant among them over their number, or over `k` if the list is shorter."""
    recall: float
    ap: float
    """The AP of the list cut off there, out of all relevant items."""
    ap_of_reachable: float
    """The same out of as many relevant items as the cut list has room for, so that 1 can be reached."""

    def to_json(self) -> dict[str, float | None]:
        return {name: defined(value) for name, value in vars(self).items()}


@dataclass(frozen=True, eq=False)
class CutoffTable:
    """Columns with an entry for each cutoff. Items with equal scores share one."""

    rank: Offsets
    """How many items are accepted."""
    score: Floats
    """NaN if the list has no scores."""
    tp: Offsets
    precision: Floats
    interpolated: Floats
    """The highest precision at this cutoff or a later one."""
    recall: Floats
    recall_change: Floats

    def to_json(self) -> list[dict[str, Any]]:
        columns = vars(self)
        rows = zip(*(column.tolist() for column in columns.values()), strict=True)
        return [dict(zip(columns, map(defined, row), strict=True)) for row in rows]


@dataclass(frozen=True, eq=False)
class Classifier:
    """A ranking as a yes-or-no decision. Relevant items that were never retrieved are false negatives."""

    make_curve: Callable[[], Curve] = field(repr=False)
    scored: bool = field(repr=False)

    @cached_property
    def curve(self) -> Curve:
        return self.make_curve()

    def at(self, threshold: float) -> Cutoff:
        """Accept the items that score `threshold` or more."""
        if not self.scored:
            raise InputError("A threshold needs scores, and this ranking has none. Cut it at a rank with k.")
        return cutoffs.at_threshold(self.curve, threshold)

    @property
    def best_f1(self) -> Cutoff:
        return self._shown(cutoffs.best_f1(self.curve))

    @property
    def best_accuracy(self) -> Cutoff:
        return self._shown(cutoffs.best_accuracy(self.curve))

    @property
    def table(self) -> CutoffTable:
        """Precision, recall and the change in recall at each cutoff."""
        curve = self.curve
        scores = curve.scores if self.scored else np.full(len(curve.scores), np.nan)
        change = np.diff(curve.tp, prepend=0) / (curve.objects or np.nan)
        return CutoffTable(
            curve.tp + curve.fp, scores, curve.tp, curve.precision, curve.interpolated, curve.recall, change
        )

    def _shown(self, cutoff: Cutoff) -> Cutoff:
        return cutoff if self.scored else replace(cutoff, threshold=math.nan)

    def _cutoffs_json(self, threshold: float | None) -> dict[str, Any]:
        return {
            "at_threshold": None if threshold is None else self.at(threshold).to_json(),
            "best_f1": self.best_f1.to_json(),
            "best_accuracy": self.best_accuracy.to_json(),
        }


@dataclass(frozen=True, eq=False)
class RankedList(Classifier):
    """One query or class. Its AP is NaN if nothing is relevant to it, or 0 in a run."""

    name: str
    items: int
    relevant: int
    """Those never retrieved included."""
    ap: float
    ap_by_method: Mapping[str, float] = field(repr=False)
    top_k: TopK | None = field(repr=False)
    metrics: Mapping[str, float] = field(repr=False)
    """trec_eval's measures, under its names."""


@dataclass(frozen=True)
class QueryCounts:
    """How many lists there are, and how many of them are special."""

    scored: int
    without_run: int
    """Among the scored: nothing was retrieved."""
    nothing_relevant: int
    """Among the scored: there is nothing to find."""
    without_judgements: int
    """In a run but not in its qrels, and so left out."""


@dataclass(frozen=True, eq=False, kw_only=True, repr=False)
class Rankings:
    """One or more ranked lists.

    Means are over the lists that have relevant items; NaN if none has. Those in `metrics`, and all those
    of a run, are over every list.
    """

    lists: Mapping[str, RankedList]
    method: str
    map_by_method: Mapping[str, float]
    metrics: Mapping[str, float]
    """The means of trec_eval's measures, under its names."""
    k: int | None
    """The first cutoff that was asked for."""
    top_k: TopK | None
    """The means at `k`."""
    threshold: float | None
    warnings: tuple[str, ...]
    items: Items

    @property
    def map(self) -> float:
        """The mean AP by the chosen method; for a single list, its AP."""
        return self.map_by_method[self.method]

    @property
    def queries(self) -> QueryCounts:
        lists = self.lists.values()
        return QueryCounts(
            scored=len(lists),
            without_run=sum(not each.items for each in lists),
            nothing_relevant=sum(not each.relevant for each in lists),
            without_judgements=self.items.run.unjudged if self.items.run else 0,
        )

    @property
    def shows_matrices(self) -> bool:
        """Whether output has confusion matrices. A run's scores rank, so it has them only for a threshold."""
        return not self.items.is_run or self.threshold is not None

    @cached_property
    def overall(self) -> Classifier:
        """All items as one list, under one threshold. For a single list, that list."""
        if len(self.lists) == 1:
            return next(iter(self.lists.values()))
        relevant = sum(each.relevant for each in self.lists.values())
        items = self.items
        scores = items.score[items.order.rows] if items.is_run else items.score
        pooled = cutoffs.cutoffs_of(scores, items.score.compress(items.relevant))
        return Classifier(partial(Curve, *pooled, relevant), self.items.scored)

    def to_json(self, *, tables: bool = False) -> dict[str, Any]:
        """Return the object that `boxscore rank` prints as JSON; with `tables`, each list's cutoffs too."""
        return {
            "format_version": FORMAT_VERSION,
            "method": self.method,
            "map": defined(self.map),
            "map_by_method": {method: defined(ap) for method, ap in self.map_by_method.items()},
            "metrics": {name: defined(value) for name, value in self.metrics.items()},
            "queries": dict(vars(self.queries)),
            "k": self.k,
            "top_k": self.top_k and self.top_k.to_json(),
            "threshold": self.threshold,
            **(self.overall._cutoffs_json(self.threshold) if self.shows_matrices else {}),
            "lists": [self._list_json(each, tables) for each in self.lists.values()],
            "warnings": list(self.warnings),
        }

    def _list_json(self, ranking: RankedList, tables: bool) -> dict[str, Any]:
        # For a run's thousands of queries these would mostly repeat `metrics`.
        other_aps = {
            "ap_by_method": {method: defined(ap) for method, ap in ranking.ap_by_method.items()},
            "top_k": ranking.top_k and ranking.top_k.to_json(),
        }
        return {
            "name": ranking.name,
            "items": ranking.items,
            "relevant": ranking.relevant,
            "ap": defined(ranking.ap),
            **({} if self.items.is_run else other_aps),
            "metrics": dict(ranking.metrics),
            **(ranking._cutoffs_json(self.threshold) if self.shows_matrices else {}),
            **({"cutoffs": ranking.table.to_json()} if tables else {}),
        }

    def __repr__(self) -> str:
        return f"<Rankings: {self.method} mAP {self.map:.4f} of {counted(len(self.lists), 'list')}>"

    def __str__(self) -> str:
        from boxscore.render.rankings import rankings_summary
        from boxscore.render.terminal import as_text

        return as_text(rankings_summary(self), self.warnings)
