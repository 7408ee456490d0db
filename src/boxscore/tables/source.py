"""Where a table came from, so that messages can point at a record."""

from collections.abc import Sequence
from typing import NamedTuple

import numpy as np

from boxscore._util.arrays import Indices, Offsets
from boxscore._util.frozen import frozen


class GuessedClass(NamedTuple):
    """A field that was read as the class for want of a better one."""

    field: str
    varies: bool
    """Whether it differs within an image. If not, it may as well describe the images."""
    assumption: str


@frozen
class Source:
    name: str
    """The path as the user gave it, or what `in_memory` calls data that has no file."""
    format: str
    layout: str | None = None
    """The box layout that the numbers were read in, where the user can choose another."""
    unit: str = "record"
    """What one row is called there: record, annotation, line, row, object."""
    files: Sequence[str] = ()
    """For a folder, its files in the order that they were read."""
    file_starts: Offsets | None = None
    """The first row of each of those files."""
    numbers: Indices | None = None
    """Each row's line or record number, from 1, where that is not simply its place in its file."""
    file_per_image: bool = False
    """Whether each image has a file of its own, so that a missing one may be an oversight."""
    lists_images: bool = False
    """Whether it is a list with one entry an image, whose order another such list can follow."""
    names_images: bool = True
    """If not, an image's key is its position in that list."""
    has_classes: bool = True
    guessed_class: GuessedClass | None = None
    usual_split: str | None = None
    """The split that the format means to be scored, unless the user chooses another."""
    has_attributes: bool = False
    """Whether there may be fields that are read only on request."""
    iou_type: str | None = None
    """The shapes that were asked for, where the source may hold others."""
    other_shapes: tuple[str, ...] | None = None
    """The values of `iou_type` that the source has shapes for besides boxes, if the reader has looked."""
    given_options: frozenset[str] = frozenset()
    """The reading options that the user set. Their word outranks evidence against it."""
    assumptions: tuple[str, ...] = ()
    """Choices that the reader made and that the output should state."""
    warnings: tuple[str, ...] = ()

    def where(self, row: int) -> str:
        """Describe the place of a row, as in `dt/porch.txt, line 3`."""
        file, first = self.name, 0
        if self.file_starts is not None:
            index = int(np.searchsorted(self.file_starts, row, side="right")) - 1
            file, first = self.files[index], int(self.file_starts[index])
        number = row - first + 1 if self.numbers is None else self.numbers[row]
        return f"{file}, {self.unit} {number}"
