"""Which objects and detections belong to a protocol's subsets."""

from functools import cached_property

import numpy as np

from boxscore._util.arrays import Bools, Floats, Indices
from boxscore._util.errors import InputError
from boxscore._util.ordering import grouped
from boxscore.engine.setup import MatchSetup, Role
from boxscore.protocols.rules import Subset
from boxscore.tables.attributes import values_of


class Subsets:
    def __init__(self, setup: MatchSetup) -> None:
        self._setup = setup
        self._numbers: dict[str, Floats] = {}

    def objects_in(self, subset: Subset) -> Bools:
        inside = np.ones(len(self._setup.dataset.truth), np.bool_)
        for name, low, high in subset.where:
            if name not in self._numbers:
                self._numbers[name] = self._attribute(name)
            inside &= (self._numbers[name] >= low) & (self._numbers[name] <= high)
        return inside

    def detections_in(self, subset: Subset) -> Bools:
        inside = np.ones(len(self._setup.status), np.bool_)
        if subset.detection_heights is not None:
            (low, high), heights = subset.detection_heights, self._setup.geometry.detections.bounds.height
            inside &= (heights >= low) & (heights < high)
        if subset.first_detections is not None:
            inside &= self._places < subset.first_detections
        return inside

    def _attribute(self, name: str) -> Floats:
        """Return each object's value. Without a `height`, that of its box stands in."""
        truth = self._setup.dataset.truth
        values = values_of(truth.attributes[name]) if name in truth.attributes else [None] * len(truth)
        numbers = np.array(
            [value if isinstance(value, int | float) else np.nan for value in values], np.float64
        )
        if name == "height":
            numbers = np.where(np.isnan(numbers), self._setup.geometry.truth.bounds.height, numbers)
        if (lacking := np.isnan(numbers) & (self._setup.objects.role == Role.ORDINARY.value)).any():
            raise InputError(
                f"{truth.where(int(lacking.argmax()))}: {self._setup.protocol.name} needs a number called "
                f"`{name}` for "
                "each object. Give the benchmark's own annotations."
            )
        return numbers

    @cached_property
    def _places(self) -> Indices:
        """Each detection's place among those of its image, as they stand."""
        detections = self._setup.dataset.detections
        order = (
            None
            if detections.source_rows is None
            else np.argsort(detections.source_rows, kind="stable").astype(np.int32)
        )
        by_image, places = (
            grouped(detections.image, len(detections.images), order),
            np.empty(len(detections), np.int32),
        )
        places[by_image.rows] = np.arange(len(detections)) - np.repeat(
            by_image.starts[:-1], np.diff(by_image.starts)
        )
        return places
