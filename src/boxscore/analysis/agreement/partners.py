"""Who is whose partner. A stands as the truth, and B as the detections."""

from dataclasses import dataclass
from functools import cached_property
from zlib import crc32

import numpy as np
from numpy.typing import NDArray

from boxscore._util.arrays import Bools, Floats, Indices, Rows
from boxscore._util.ordering import grouped
from boxscore.analysis.agreement.assignment import assigned, chosen_of, favourites
from boxscore.analysis.errors.types import NO_ERROR, ErrorType
from boxscore.analysis.outcomes.columns import BACKGROUND_IOU, Side
from boxscore.engine.matching import class_thresholds
from boxscore.engine.setup import MatchSetup, Role, Status
from boxscore.engine.verdicts import Verdict
from boxscore.geometry.base import Outlines
from boxscore.geometry.candidates import Candidates, find_candidates
from boxscore.tables.objects import Table

_MIXER = np.uint64(0x9E3779B97F4A7C15)


@dataclass(frozen=True, eq=False)
class Party:
    """One side's shapes."""

    table: Table
    outlines: Outlines
    scores: Floats | None
    counts: Bools
    """The shapes that need a partner."""
    is_faint: Bools
    """Those a little below the score threshold. They may be a partner, but need none."""

    def marks(self, rows: Rows) -> NDArray[np.uint64]:
        names = np.array([crc32(ascii(name).encode()) for name in self.table.classes.all_names()], np.float64)
        extras = [values[rows] for values in (self.outlines.area, self.scores) if values is not None]
        marks = np.zeros(len(rows), np.uint64)
        for column in (*np.hstack(self.outlines.corners(rows)).T, names[self.table.label[rows]], *extras):
            marks = (marks ^ marks >> np.uint64(29) ^ column.view(np.uint64)) * _MIXER
        return marks

    def without(self, *taken: Indices) -> Bools:
        """Flag the shapes that count, other than these."""
        left = self.counts.copy()
        left[np.concatenate(taken)] = False
        return left


def _party(
    table: Table, outlines: Outlines, scores: Floats | None, takes_part: Bools, score: float | None
) -> Party:
    if scores is None or score is None:
        return Party(table, outlines, scores, takes_part, np.zeros_like(takes_part))
    is_faint = (scores < score) & (scores >= score - abs(score) / 2)
    return Party(table, outlines, scores, takes_part & (scores >= score), takes_part & is_faint)


class Partners:
    """Pairs of one class are made first. What is left may then be a confusion, or a shape that has moved."""

    def __init__(
        self, setup: MatchSetup, scores: tuple[Floats | None, Floats | None], score: float | None
    ) -> None:
        self.setup, dataset, shapes = setup, setup.dataset, setup.geometry
        takes_part = setup.objects.role == Role.ORDINARY.value, setup.status != Status.FILTERED.value
        self.a = a = _party(dataset.truth, shapes.truth, scores[0], takes_part[0], score)
        self.b = b = _party(dataset.detections, shapes.detections, scores[1], takes_part[1], score)
        self.both_scored = a.scores is not None and b.scores is not None
        self._needed = class_thresholds(setup.protocol, dataset.classes.all_names())[:, 0][a.table.label]

        a_reach, b_reach = (side.counts | (side.is_faint & self.both_scored) for side in (a, b))
        self._close = close = self._pairs(a_reach, b_reach)
        a_counts, b_counts = a.counts[close.truth], b.counts[close.detection]
        sure = self._assigned(chosen_of(close, a_counts & b_counts))
        a_free, b_free = a.without(sure.truth) | a.is_faint, b.without(sure.detection) | b.is_faint
        is_free = a_free[close.truth] & b_free[close.detection]
        straddling = self._assigned(chosen_of(close, is_free & (a_counts != b_counts)))
        self.straddling = len(straddling)
        self.matched = Candidates(*map(np.append, vars(sure).values(), vars(straddling).values()))

        # Crowds and ignored regions excuse what lies in them, as they do in an evaluation.
        unmatched = b.without(self.matched.detection)
        self.is_uncounted = ~takes_part[0] & (setup.objects.role != Role.ABSENT.value)
        excused = self._pairs(self.is_uncounted, unmatched)
        within = setup.within_regions(setup.protocol.iou_thresholds[0])
        self.only_a = a.without(self.matched.truth)
        self.only_b = b.without(
            self.matched.detection, excused.detection, *([within.detection] if within else [])
        )

    @cached_property
    def confused(self) -> Candidates:
        """Shapes that would be partners but for their classes."""
        return self._assigned(self._pairs(self.only_a, self.only_b, across_classes=True))

    @cached_property
    def moved(self) -> Candidates:
        """Shapes of one class that overlap too little. Each has at most one such partner."""
        only_a = self.only_a & self.a.without(self.confused.truth)
        pairs = self._pairs(
            only_a, self.only_b & self.b.without(self.confused.detection), floor=BACKGROUND_IOU
        )
        # In a crowd such faint overlaps would tangle everything, so each of A's keeps only its best.
        marks = np.argsort(np.argsort(self.b.marks(pairs.detection))).astype(np.int32)
        return self._assigned(chosen_of(pairs, favourites(pairs.truth, marks, pairs.overlap)))

    def sides(self) -> tuple[Side, Side]:
        """Return the outcome of each of A's rows, and of B's."""
        is_duplicate = self.only_b[self._close.detection] & self.a.counts[self._close.truth]
        duplicates = chosen_of(self._close, np.flatnonzero(is_duplicate)[::-1])
        kinds = (self.moved, ErrorType.Loc), (self.confused, ErrorType.Cls), (self.matched, NO_ERROR)
        of_a = _side(
            self.a,
            self.only_a,
            Verdict.FN,
            ErrorType.Miss,
            [(Candidates(each.truth, each.detection, each.overlap), kind) for each, kind in kinds],
        )
        of_b = _side(self.b, self.only_b, Verdict.FP, ErrorType.Bkg, [(duplicates, ErrorType.Dupe), *kinds])
        return of_a, of_b

    def _assigned(self, pairs: Candidates) -> Candidates:
        return assigned(pairs, self.b.marks, self.a.marks)

    def _pairs(
        self, of_a: Bools, of_b: Bools, *, across_classes: bool = False, floor: float | None = None
    ) -> Candidates:
        setup, truth = self.setup, self.a.table
        pairs = find_candidates(
            setup.dataset,
            setup.geometry,
            setup.protocol,
            detections=setup.by_image,
            truths=grouped(truth.image, len(truth.images), np.flatnonzero(of_a).astype(np.int32)),
            skipped=~of_b,
            regions=setup.objects.region,
            floor=floor or self._needed.min(initial=1),
            across_classes=across_classes,
        )
        return pairs if floor else chosen_of(pairs, pairs.overlap >= self._needed[pairs.truth])


def _side(
    party: Party, is_alone: Bools, verdict: Verdict, error: ErrorType, kinds: list[tuple[Candidates, int]]
) -> Side:
    """In each of `kinds`, this side's rows stand as the detections. The last are the matched ones."""
    rows = len(party.table)
    verdicts = np.where(is_alone, np.uint8(verdict), np.uint8(Verdict.IGNORED))
    errors = np.where(is_alone, np.int8(error), np.int8(NO_ERROR))
    partner, overlap = np.full(rows, -1, np.int32), np.full(rows, np.nan)
    for pairs, kind in kinds:
        own = pairs.detection
        errors[own], partner[own], overlap[own] = kind, pairs.truth, pairs.overlap
    verdicts[kinds[-1][0].detection] = Verdict.TP
    return Side(party.table, party.outlines, verdicts, errors, partner, overlap)
