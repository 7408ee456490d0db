"""Rows grouped by image or class, and ranked within each group."""

import numpy as np

from boxscore._util import _ordering
from boxscore._util.arrays import Bools, Floats, Indices, Offsets, offsets_of, uninitialised
from boxscore._util.frozen import frozen
from boxscore._util.threads import in_parallel, spans


@frozen
class Groups:
    """Row numbers in groups: group `i` is `rows[starts[i]:starts[i + 1]]`."""

    rows: Indices
    starts: Offsets

    def __len__(self) -> int:
        return len(self.starts) - 1

    def of(self, group: int) -> Indices:
        return self.rows[self.starts[group] : self.starts[group + 1]]

    def starts_of(self, span: range) -> Offsets:
        """Return the offsets of a run of groups, with the end of the last."""
        return self.starts[span.start : span.stop + 1]

    def where(self, keep: Bools) -> "Groups":
        """Keep the rows whose flag, indexed by row number, is set."""
        kept = np.flatnonzero(keep[self.rows])
        return Groups(self.rows[kept], np.searchsorted(kept, self.starts).astype(np.int64, copy=False))

    def head(self, count: int) -> "Groups":
        """Keep at most the first `count` rows of each group."""
        sizes = np.diff(self.starts)
        if sizes.max(initial=0) <= count:
            return self
        rows = np.concatenate([self.of(group)[:count] for group in range(len(self))])
        return Groups(rows, offsets_of(np.minimum(sizes, count)))


def grouped(labels: Indices, count: int, order: Indices | None = None) -> Groups:
    """Group rows by labels below `count`. `order` lists distinct rows to take, by default all."""
    rows = uninitialised(len(labels if order is None else order), np.int32)
    starts = np.zeros(count + 1, np.int64)
    _ordering.group(labels, rows[:0] if order is None else order, rows, starts)
    return Groups(rows, starts)


def ranked(labels: Indices, count: int, scores: Floats, order: Indices | None = None) -> Groups:
    """Group rows, and sort each group by falling score. Equal scores stay in `order`."""
    groups = grouped(labels, count, order)
    in_parallel(
        lambda span: _ordering.sort_groups(scores, groups.rows, groups.starts_of(span)), spans(groups.starts)
    )
    return groups
