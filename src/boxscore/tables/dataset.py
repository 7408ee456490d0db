"""`Dataset`: truth and detections on one numbering of images and classes."""

from dataclasses import replace

from boxscore._util.frozen import frozen
from boxscore.tables.catalogues import Classes, Images
from boxscore.tables.objects import Detections, Truth
from boxscore.tables.scaling import in_common_units

READ_AS_REGIONS = "as regions, in which no detection counts as a false positive."
"""Ends the note on such classes, which a protocol that passes over them takes back."""


@frozen
class Dataset:
    """Tables that share their images, which are in key order, and their classes."""

    truth: Truth
    detections: Detections
    assumptions: tuple[str, ...] = ()
    warnings: tuple[str, ...] = ()

    @property
    def images(self) -> Images:
        return self.truth.images

    @property
    def classes(self) -> Classes:
        return self.truth.classes

    def assuming(self, note: str) -> "Dataset":
        return replace(self, assumptions=(*self.assumptions, note))

    def in_common_units(self) -> "Dataset":
        truth, detections = in_common_units(self.truth, self.detections)
        return replace(self, truth=truth, detections=detections)
