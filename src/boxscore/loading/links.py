"""Where the entries of two catalogues stand in the one that they share."""

from dataclasses import field

from boxscore._util.arrays import Indices
from boxscore._util.frozen import frozen


@frozen
class Link:
    """Each entry's position in the shared catalogue, for either side; `UNKNOWN` if it is left out."""

    truth: Indices
    detections: Indices
    assumptions: list[str] = field(default_factory=list)
    warnings: list[str] = field(default_factory=list)
