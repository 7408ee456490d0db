"""What became of each detection and object at one threshold."""

from dataclasses import dataclass, replace
from enum import IntEnum

import numpy as np
from numpy.typing import NDArray

from boxscore._util.arrays import Bools, Floats, Indices
from boxscore.engine.accumulation import Ranking
from boxscore.engine.matching import match_with_partners
from boxscore.engine.outcomes import unpack
from boxscore.engine.setup import set_up_matching
from boxscore.protocols.rules import Protocol
from boxscore.tables.dataset import Dataset


class Verdict(IntEnum):
    FP = 0
    TP = 1
    IGNORED = 2
    FN = 3


@dataclass(frozen=True, eq=False)
class Verdicts:
    """Columns with an entry for each detection, and `object_verdict` with one for each object."""

    verdict: NDArray[np.uint8]
    """`Verdict.TP`, `FP` or `IGNORED`."""
    truth: Indices
    """The row of the object that the detection found or was absorbed by, else -1."""
    overlap: Floats
    """The overlap with that object, else NaN."""
    object_verdict: NDArray[np.uint8]
    """`Verdict.TP`, `FN` or `IGNORED`."""


def at_one_threshold(protocol: Protocol, threshold: int) -> Protocol:
    """Return the rules with only this IoU threshold and the first area range."""
    return replace(
        protocol, iou_thresholds=(protocol.iou_thresholds[threshold],), area_ranges=protocol.area_ranges[:1]
    )


def right_and_wrong(ranking: Ranking, threshold: int) -> tuple[Bools, Bools]:
    """Flag the true and the false positives in the first area range. The rest are ignored."""
    hit, ignored = unpack(ranking.matches.outcomes, 0, threshold)
    inside = ranking.within_class_cap()
    return hit & inside, inside & ~(hit | ignored)


def judge(dataset: Dataset, ranking: Ranking, threshold: int) -> Verdicts:
    """Return the verdicts on the rows of the dataset's tables."""
    # Scoring keeps no partners, which most callers never read, so this one lane is matched again.
    protocol = at_one_threshold(ranking.protocol, threshold)
    matches, partners, overlaps = match_with_partners(set_up_matching(dataset, protocol))
    hit, ignored = unpack(matches.outcomes, 0, 0)
    inside = ranking.within_class_cap()
    verdict = np.where(ignored | ~inside, np.uint8(Verdict.IGNORED), hit)
    truth = np.where(inside, partners[0, 0], np.int32(-1))
    object_verdict = np.where(matches.object_counts[0], np.uint8(Verdict.FN), np.uint8(Verdict.IGNORED))
    object_verdict[truth[hit & inside]] = Verdict.TP
    return Verdicts(verdict, truth, np.where(inside, overlaps[0, 0], np.nan), object_verdict)


def in_source_order(verdicts: Verdicts, dataset: Dataset) -> Verdicts:
    """Renumber verdicts to the rows as they were given. Rows that were left out count as ignored."""
    detection_rows, object_rows = dataset.detections.rows_as_read(), dataset.truth.rows_as_read()
    placed = Verdicts(
        np.full(dataset.detections.rows_read, Verdict.IGNORED, np.uint8),
        np.full(dataset.detections.rows_read, -1, np.int32),
        np.full(dataset.detections.rows_read, np.nan),
        np.full(dataset.truth.rows_read, Verdict.IGNORED, np.uint8),
    )
    placed.verdict[detection_rows] = verdicts.verdict
    placed.truth[detection_rows] = np.append(object_rows, np.int32(-1))[verdicts.truth]
    placed.overlap[detection_rows] = verdicts.overlap
    placed.object_verdict[object_rows] = verdicts.object_verdict
    return placed
