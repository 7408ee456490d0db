"""Which classes are taken for which."""

from collections.abc import Sequence
from dataclasses import dataclass
from typing import Any, Self

import numpy as np

from boxscore.analysis.errors.evidence import Evidence
from boxscore.data.arrays import Bools, Indices, Offsets, Rows
from boxscore.data.threads import together
from boxscore.engine.matching import match_candidates
from boxscore.engine.outcomes import unpack
from boxscore.geometry.candidates import Candidates


@dataclass(frozen=True, eq=False)
class Confusion:
    """The cells of a confusion matrix that are not 0. The label `len(names)` stands for the background.

    The diagonal holds the true positives. A class's row sums to TP + FN, and its column to TP + FP.
    """

    names: Sequence[str]
    true: Offsets
    predicted: Offsets
    count: Offsets

    @classmethod
    def of(cls, evidence: Evidence, score: float) -> Self:
        """Count the detections with at least this score."""
        truth, detections = evidence.dataset.truth, evidence.dataset.detections
        classes, kept = len(truth.classes), detections.score >= score
        wrong = evidence.wrong & kept

        def count(labels: Indices) -> Offsets:
            return np.bincount(labels, minlength=classes)

        def tally() -> list[Offsets]:
            flagged = (detections, evidence.hit & kept), (detections, wrong), (truth, evidence.wanted)
            return [count(table.label.compress(flags)) for table, flags in flagged]

        (correct, false_positives, objects), (true, taken_for) = together(
            tally, lambda: _mix_ups(evidence, wrong, kept), len(detections)
        )
        missed, false_alarms = objects - correct - count(true), false_positives - count(taken_for)

        # A cell's number is its place in the dense matrix.
        side, labels = np.int64(classes + 1), np.arange(classes)
        between, confused = np.unique(true * side + taken_for, return_counts=True)
        cells = np.concatenate(
            [between, labels * (side + 1), labels * side + classes, classes * side + labels]
        )
        counts = np.concatenate([confused, correct, missed, false_alarms])
        order = np.argsort(cells)
        order = order[counts[order] > 0]
        return cls(truth.classes.all_names(), cells[order] // side, cells[order] % side, counts[order])

    @property
    def background(self) -> int:
        return len(self.names)

    def matrix(self, labels: Sequence[int] | Rows | None = None) -> Offsets:
        """Return the dense matrix, true classes down and predicted ones across, with the background last.

        With `labels`, only the cells among those classes and the background.
        """
        classes = np.arange(self.background) if labels is None else np.asarray(labels, np.int64)
        chosen = np.append(classes, self.background)
        position = np.full(self.background + 1, -1)
        position[chosen] = np.arange(len(chosen))
        rows, columns = position[self.true], position[self.predicted]
        shown = (rows >= 0) & (columns >= 0)
        dense = np.zeros((len(chosen), len(chosen)), np.int64)
        dense[rows[shown], columns[shown]] = self.count[shown]
        return dense

    def totals(self) -> dict[str, int]:
        """Sum the cells by kind. FP is `confused + background`, and FN is `confused + missed`."""
        on_background, missed = self.true == self.background, self.predicted == self.background
        kinds = {
            "correct": self.true == self.predicted,
            "confused": self._between_classes(),
            "background": on_background,
            "missed": missed,
        }
        return {kind: int(self.count[cells].sum()) for kind, cells in kinds.items()}

    def most_confused(self, limit: int = 10) -> list[tuple[str, str, int]]:
        """Return (true class, predicted class, count) of the largest cells between two classes."""
        cells = np.flatnonzero(self._between_classes())
        cells = cells[np.argsort(-self.count[cells], kind="stable")[:limit]]
        return [
            (self.names[self.true[at]], self.names[self.predicted[at]], int(self.count[at])) for at in cells
        ]

    def busiest(self, limit: int) -> list[int]:
        """Return, in order, the labels of the classes that take part in the most mistakes."""
        wrong, size = self.count * (self.true != self.predicted), self.background + 1
        mistakes = np.bincount(self.true, wrong, size) + np.bincount(self.predicted, wrong, size)
        return sorted(np.argsort(-mistakes[:-1], kind="stable")[:limit].tolist())

    def to_json(self) -> dict[str, Any]:
        names = [*self.names, None]
        cells = zip(self.true.tolist(), self.predicted.tolist(), self.count.tolist(), strict=True)
        listed = [{"true": names[row], "predicted": names[column], "count": n} for row, column, n in cells]
        return {**self.totals(), "cells": listed}

    def _between_classes(self) -> Bools:
        between: Bools = (self.true != self.predicted) & (
            np.maximum(self.true, self.predicted) < self.background
        )
        return between


def _mix_ups(evidence: Evidence, wrong: Bools, kept: Bools) -> tuple[Indices, Indices]:
    """Match false positives to objects of other classes that no kept hit found. Return both sides' labels."""
    truth, detections = evidence.dataset.truth, evidence.dataset.detections
    if len(truth.classes) == 1:
        return truth.label[:0], truth.label[:0]
    unfound = evidence.wanted & ~np.append(kept, False)[evidence.finder]
    pairs = evidence.overlaps(wrong, unfound, evidence.needed.min(initial=1))
    order = np.flatnonzero(detections.label[pairs.detection] != truth.label[pairs.truth])
    order = order[np.argsort(-detections.score[pairs.detection[order]], kind="stable")]
    # The matcher's work grows with the number of detections, so it gets only those that have a pair.
    rows, renumbered = np.unique(pairs.detection[order], return_inverse=True)
    candidates = Candidates(renumbered.astype(np.int32), pairs.truth[order], pairs.overlap[order])
    winners = np.full((1, 1, len(rows)), -1, np.int32)
    outcomes = match_candidates(
        candidates,
        evidence.protocol,
        thresholds=evidence.class_thresholds,
        objects=evidence.objects,
        object_label=truth.label,
        object_counts=unfound[None],
        detection_area=np.full(len(rows), np.nan),
        status=np.zeros(len(rows), np.uint8),
        winners=winners,
    )
    hit = unpack(outcomes, 0, 0)[0]
    return truth.label[candidates.truth[winners[0, 0, hit]]], detections.label[rows[hit]]
