"""Document ids, which are compared as bytes and only within a query."""

import numpy as np

from boxscore._util.arrays import Floats, Indices, Ragged, uninitialised
from boxscore._util.ordering import Groups, grouped
from boxscore._util.threads import in_parallel, spans
from boxscore.rankings import _documents


def earlier_rows(owner: Indices, queries: int, documents: Ragged) -> Indices:
    """Return for each row the last one before it with the same query and document, or -1."""
    groups, earlier = grouped(owner, queries), uninitialised(len(owner), np.int32)
    in_parallel(
        lambda span: _documents.find_earlier(
            documents.values, documents.offsets, groups.rows, groups.starts_of(span), earlier
        ),
        spans(groups.starts),
    )
    return earlier


def break_ties(order: Groups, scores: Floats, documents: Ragged) -> None:
    """Apply trec_eval's rule to lists that are ranked by score: of equals, the greater id comes first."""
    in_parallel(
        lambda span: _documents.break_ties(
            documents.values, documents.offsets, scores, order.rows, order.starts_of(span)
        ),
        spans(order.starts),
    )


def id_of(documents: Ragged, row: int) -> str:
    return documents.row(row).tobytes().decode(errors="replace")
