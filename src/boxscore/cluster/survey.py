"""Checking and counting every detection, and keeping a sample for the diagnosis."""

from dataclasses import dataclass

import numpy as np

from boxscore._util.arrays import Bools, Offsets
from boxscore.cluster.reading import Columns, PieceReader, columns_of, rows_of
from boxscore.loading.checks.problems import Problem
from boxscore.loading.checks.values import value_problems


@dataclass(frozen=True, eq=False)
class Survey:
    by_image: Offsets
    """Detections of the classes that are kept."""
    by_class: Offsets
    faults: list[Problem]
    """Those of the first piece that has any."""
    sample: Columns


def survey_piece(reader: PieceReader, piece: range, kept_classes: Bools, sampled_images: Bools) -> Survey:
    read, positions = reader.read(piece)
    rows = np.flatnonzero(kept_classes[read.label])
    kept = read if len(rows) == len(read) else read.take(rows)
    sample = rows_of(columns_of(kept, positions[rows]), sampled_images[kept.image])
    return Survey(kept.image_counts(), read.class_counts(), list(value_problems(kept)), sample)


def join_surveys(first: Survey, second: Survey) -> Survey:
    return Survey(
        first.by_image + second.by_image,
        first.by_class + second.by_class,
        first.faults or second.faults,
        {name: np.concatenate([values, second.sample[name]]) for name, values in first.sample.items()},
    )
