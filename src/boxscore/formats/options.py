"""What a reader is told besides the path."""

from dataclasses import KW_ONLY
from pathlib import Path

from boxscore._util.frozen import frozen
from boxscore.formats.helpers.faults import RAISE_FIRST, Faults
from boxscore.protocols.shapes import SHAPES, IouType, Shape, ShapeColumn
from boxscore.tables.objects import Side, Truth

WITHOUT_SCORES = "For boxes that have no scores, use `agree`."
"""Ends each reader's refusal of detections without scores."""


@frozen
class ReadOptions:
    _: KW_ONLY
    side: Side
    prefix: str | None = None
    """`gt` or `dt`, where the user's options for this input are not those of its side."""
    format: str | None = None
    boxes: str | None = None
    """A box layout that overrides the format's own."""
    columns: object = None
    """Which field of a record plays which role, as `Columns.of` takes it."""
    iou_type: IouType = "bbox"
    """The shapes that will be needed. Readers skip the others."""
    point_scores: bool = True
    """Whether the third number of a detected keypoint will be needed. Scoring does without."""
    needs_scores: bool = True
    """Whether COCO results must have scores. Any other format without them can be read as truth."""
    has_names: bool = False
    """Whether the user names this side's classes, so that a file of names beside it is passed over."""
    images: Path | None = None
    """The folder of pictures, for their sizes."""
    image_list: Path | None = None
    split: str | None = None
    """The part of the dataset to read, where each is stored apart. Other readers fill `Images.splits`."""
    angles: str | None = None
    """What a field such as `angle` holds, where the format does not settle it."""
    attributes: bool = False
    """Whether to collect attributes now. A reader that finds them costly leaves them for a second reading."""
    numbers: tuple[str, ...] = ()
    """The attributes that scoring needs, which such a reader may have `ready` after the first."""
    truth: Truth | None = None
    """The truth, when detections are read: it can settle what a column or a file name means."""
    faults: Faults = RAISE_FIRST
    """Where faulty records are reported."""

    @property
    def shape(self) -> Shape:
        return SHAPES[self.iou_type]

    def needs(self, column: ShapeColumn) -> bool:
        """Whether that column holds the shapes that are scored."""
        return self.shape.column == column

    def option(self, name: str) -> str:
        """Return what the user calls one of these fields on this side, such as `dt_boxes` for `boxes`."""
        return f"{self.prefix or ('gt' if self.side == 'truth' else 'dt')}_{name}"


def scores_in_truth(name: object) -> str:
    """Return the warning for truth that carries scores."""
    return f"The scores in {name} play no part. Check that it holds true objects and not detections."
