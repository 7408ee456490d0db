"""The pair stage: truth and detections on one numbering of images and classes."""

from collections.abc import Collection, Mapping

from boxscore._util.frozen import frozen
from boxscore.loading.class_links import link_classes
from boxscore.loading.image_links import link_images
from boxscore.loading.links import Link
from boxscore.loading.non_objects import region_classes, with_regions
from boxscore.tables.catalogues import Classes, Images, Key
from boxscore.tables.dataset import Dataset
from boxscore.tables.naming import ImagesBy
from boxscore.tables.objects import Detections, Truth
from boxscore.tables.selection import renumbered


@frozen
class Pairing:
    """Which images and classes of two tables are the same."""

    images: Images
    image_link: Link
    images_by: ImagesBy
    classes: Classes
    class_link: Link

    @classmethod
    def of(
        cls,
        truth: Truth,
        detections: Detections,
        unknown_images: str = "refuse",
        images_by: ImagesBy | None = None,
        class_table: Mapping[Key, Key] | None = None,
    ) -> "Pairing":
        """Detections on images that the truth lacks are refused, dropped or background."""
        images = link_images(truth, detections, unknown_images, images_by)
        return cls(*images, *link_classes(truth, detections, class_table or {}))

    def dataset(self, truth: Truth, detections: Detections, ignored_classes: Collection[str] = ()) -> Dataset:
        """Move both tables to the shared catalogues, in the units that they have."""
        images, classes = self.image_link, self.class_link
        truth = renumbered(truth, self.images, images.truth, self.classes, classes.truth)
        if (regions := region_classes(self.classes, ignored_classes)).any():
            # A class that the detector reports too is a class like any other.
            detected = classes.detections[detections.class_counts() > 0]
            regions[detected] = False
            truth = with_regions(truth, regions)
        detections = renumbered(detections, self.images, images.detections, truth.classes, classes.detections)
        steps = truth.source, detections.source, images, classes
        return Dataset(
            truth,
            detections,
            assumptions=tuple(note for step in steps for note in step.assumptions),
            warnings=tuple(note for step in steps for note in step.warnings),
        )


def pair(truth: Truth, detections: Detections, unknown_images: str = "refuse") -> Dataset:
    """Pair two tables. Detections on images that the truth lacks are refused, dropped or background."""
    return Pairing.of(truth, detections, unknown_images).dataset(truth, detections).in_common_units()
