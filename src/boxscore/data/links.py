"""Where the entries of two catalogues stand in the one that they share."""

from collections.abc import Sequence
from dataclasses import dataclass, field

import numpy as np

from boxscore.data.arrays import Indices
from boxscore.data.naming import UNKNOWN


@dataclass(frozen=True, eq=False)
class Link:
    """Each entry's position in the shared catalogue, for either side; `UNKNOWN` if it is left out."""

    truth: Indices
    detections: Indices
    assumptions: list[str] = field(default_factory=list)
    warnings: list[str] = field(default_factory=list)


def as_indices(positions: Sequence[int]) -> Indices:
    return np.fromiter(positions, np.int32, len(positions))


def new_positions(count: int, kept: Sequence[int]) -> Indices:
    """Return where each of `count` entries stands among the `kept` ones, or `UNKNOWN`."""
    positions = np.full(count, UNKNOWN, np.int32)
    positions[as_indices(kept)] = np.arange(len(kept))
    return positions
