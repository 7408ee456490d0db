"""What a reader is told besides the path."""

from dataclasses import dataclass
from pathlib import Path
from typing import Literal

from boxscore.data.tables import Truth
from boxscore.protocols import IouType


@dataclass(frozen=True, kw_only=True)
class ReadOptions:
    side: Literal["truth", "detections"]
    format: str | None = None
    boxes: str | None = None
    """A box layout that overrides the format's own."""
    iou_type: IouType = "bbox"
    """The shapes that will be needed. Readers skip the others."""
    point_scores: bool = True
    """Whether the third number of a detected keypoint will be needed. Scoring does without."""
    names: Path | None = None
    """A file that names integer classes."""
    names_are_borrowed: bool = False
    """Whether that file was given for the truth, so that names stored with the detections come first."""
    images: Path | None = None
    """The folder of pictures, for their sizes."""
    image_list: Path | None = None
    truth: Truth | None = None
    """The truth, when detections are read: it can settle what a column or a file name means."""

    def flag(self, name: str) -> str:
        """Return this side's spelling of a flag, such as `--dt-boxes` for `boxes`."""
        return f"--{'gt' if self.side == 'truth' else 'dt'}-{name}"


def scores_in_truth(name: object) -> str:
    """Return the warning for truth that carries scores."""
    return f"{name} was read as truth, so its scores play no part. Check that it does not hold detections."
