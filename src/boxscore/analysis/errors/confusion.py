"""Which classes are taken for which."""

from collections.abc import Sequence
from dataclasses import dataclass
from typing import Any, Self

import numpy as np

from boxscore._util.arrays import Bools, Indices, Offsets, Rows, cell_numbers
from boxscore._util.threads import run_both
from boxscore.analysis.errors.evidence import Evidence


@dataclass(frozen=True, eq=False)
class Confusion:
    """The cells of a confusion matrix that are not 0. The label `len(names)` stands for the background.

    The diagonal holds the true positives. A class's row sums to TP + FN, and its column to TP + FP.
    A class that the truth does not label has only the objects that were taken for it.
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

        def count(labels: Indices) -> Offsets:
            return np.bincount(labels, minlength=classes)

        def tally() -> list[Offsets]:
            flagged = (
                (detections, evidence.hit & kept),
                (detections, evidence.wrong & kept),
                (truth, evidence.wanted),
            )
            return [count(table.label.compress(flags)) for table, flags in flagged]

        (correct, wrong, wanted), (takers, taken) = run_both(tally, lambda: evidence.mix_ups(kept), len(kept))
        true, taken_for = truth.label[taken], detections.label[takers]
        missed = wanted - correct - count(true)
        false_alarms = wrong - count(taken_for[evidence.wrong[takers]])

        # A cell's number is its place in the dense matrix.
        side, labels = classes + 1, np.arange(classes)
        between, confused = np.unique(cell_numbers(true, taken_for, side), return_counts=True)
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
