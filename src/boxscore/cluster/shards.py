"""The truth cut into shards. Of `n` shards, image `i` is number `i // n` in shard `i % n`."""

from collections.abc import Iterator
from dataclasses import replace

import numpy as np

from boxscore._util.arrays import Indices
from boxscore._util.frozen import frozen
from boxscore._util.ordering import grouped
from boxscore.cluster.reading import Columns, columns_of, with_columns
from boxscore.engine.scoring import image_places, select_classes
from boxscore.protocols.rules import Protocol
from boxscore.tables.attributes import NO_ATTRIBUTES, Attributes
from boxscore.tables.catalogues import ImageLabels, Images
from boxscore.tables.dataset import Dataset
from boxscore.tables.objects import Detections, Truth
from boxscore.tables.scaling import in_pixels, is_normalised
from boxscore.tables.source import Source


@frozen
class ImageShard:
    images: Indices
    """Each image's position in the whole set."""
    places: Indices
    """Where each ranks among equal scores."""
    truth: Truth
    blank: Detections
    """No rows, but the kind of shapes that the detections are read as."""

    def dataset(self, columns: Columns, protocol: Protocol) -> Dataset:
        """Return the tables as they are scored, given the detections that were sent here."""
        detections = with_columns(self.blank, columns)
        if not is_normalised(self.truth):
            detections = in_pixels(detections)
        return select_classes(Dataset(self.truth, detections), protocol)


def shards_of(dataset: Dataset, count: int, protocol: Protocol) -> list[ImageShard]:
    """Cut paired tables. Their sources stay behind, since those have an entry for every row."""
    truth, blank = dataset.truth, _blank(dataset.detections)
    objects, sizes, shards = grouped(truth.image % count, count), truth.images.known_sizes(), []
    places = image_places(truth.images, protocol)
    needed = {name: truth.attributes.numbers(name, len(truth)) for name in protocol.attributes}
    for shard, image_labels in enumerate(_image_labels_by_shard(truth.image_labels, count)):
        members = np.arange(shard, len(truth.images), count, dtype=np.int32)
        images, own = Images(range(len(members)), sizes=sizes[members]), truth.take(objects.of(shard))
        source = Source(truth.source.name, truth.source.format)
        attributes = Attributes.of({name: values[objects.of(shard)] for name, values in needed.items()})
        own = replace(own, attributes=attributes, other_images=None, classes=blank.classes, as_read=None)
        own = replace(own, source=source, images=images, image=own.image // count, image_labels=image_labels)
        shards.append(ImageShard(members, places[members], own, replace(blank, images=images)))
    return shards


def _blank(paired: Detections) -> Detections:
    empty = paired.take(np.arange(0))
    blank = with_columns(empty, columns_of(empty, np.arange(0)))
    assert blank.boxes is not None
    # Pairing may have turned the fractions into pixels, which the workers have yet to do.
    normalised = is_normalised(paired) or str(paired.source.layout).endswith("n")
    source = Source(paired.source.name, paired.source.format)
    # Attributes would take their whole source along to the workers.
    classes = replace(paired.classes, attributes=NO_ATTRIBUTES)
    return replace(blank, source=source, classes=classes, boxes=replace(blank.boxes, normalised=normalised))


def _image_labels_by_shard(image_labels: ImageLabels | None, count: int) -> Iterator[ImageLabels | None]:
    if image_labels is None:
        yield from [None] * count
        return
    for rows in map(grouped(image_labels.image % count, count).of, range(count)):
        yield ImageLabels(
            image_labels.image[rows] // count, image_labels.label[rows], image_labels.presence[rows]
        )
