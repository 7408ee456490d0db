"""Checking and counting every detection."""

import numpy as np

from boxscore._util.arrays import Bools, Offsets
from boxscore._util.frozen import frozen
from boxscore.cluster.reading import PieceReader
from boxscore.loading.checks.problems import Problem
from boxscore.loading.checks.values import value_problems


@frozen
class Survey:
    by_image: Offsets
    """Detections of the classes that are kept."""
    by_class: Offsets
    by_piece: list[int]
    faults: list[Problem]
    """Those of the first piece that has the gravest."""


def survey_piece(reader: PieceReader, piece: range, kept_classes: Bools) -> Survey:
    read, _ = reader.read(piece)
    rows = np.flatnonzero(kept_classes[read.label])
    kept = read if len(rows) == len(read) else read.take(rows)
    return Survey(kept.image_counts(), read.class_counts(), [len(read)], list(value_problems(kept)))


def _gravity(faults: list[Problem]) -> int:
    """Values that can never be scored outrank those that can on request."""
    return max((1 if fault.overruled_by else 2 for fault in faults), default=0)


def join_surveys(first: Survey, second: Survey) -> Survey:
    return Survey(
        first.by_image + second.by_image,
        first.by_class + second.by_class,
        first.by_piece + second.by_piece,
        max(first.faults, second.faults, key=_gravity),
    )
