"""Which objects and detections belong to a protocol's subsets."""

from collections.abc import Mapping
from functools import cached_property

import numpy as np

from boxscore._util.arrays import Bools, Floats, Indices
from boxscore._util.errors import InputError
from boxscore._util.ordering import grouped
from boxscore.engine.setup import MatchSetup, Role
from boxscore.protocols.rules import Subset
from boxscore.tables.objects import Detections


class Subsets:
    def __init__(self, setup: MatchSetup) -> None:
        self._setup = setup

    def objects_in(self, subset: Subset) -> Bools:
        inside = np.ones(len(self._setup.dataset.truth), np.bool_)
        for name, low, high in subset.where:
            inside &= (self._numbers[name] >= low) & (self._numbers[name] <= high)
        return inside

    def detections_in(self, subset: Subset) -> Bools:
        inside = np.ones(len(self._setup.status), np.bool_)
        if subset.detection_heights is not None:
            low, high = subset.detection_heights
            inside &= (self._heights >= low) & (self._heights < high)
        if subset.first_detections is not None:
            inside &= self._places < subset.first_detections
        return inside

    @cached_property
    def _numbers(self) -> Mapping[str, Floats]:
        return required_numbers(self._setup)

    @cached_property
    def _heights(self) -> Floats:
        return np.ascontiguousarray(self._setup.geometry.detections.bounds.height)

    @cached_property
    def _places(self) -> Indices:
        return places_in_image(self._setup.dataset.detections)


def required_numbers(setup: MatchSetup) -> dict[str, Floats]:
    """Return the objects' attributes that the subsets go by. Without a `height`, the box's stands in."""
    truth, protocol, found = setup.dataset.truth, setup.protocol, {}
    for name in protocol.attributes:
        numbers = truth.attributes.numbers(name, len(truth))
        if name == "height":
            numbers = np.where(np.isnan(numbers), setup.geometry.truth.bounds.height, numbers)
        if (lacking := np.isnan(numbers) & (setup.objects.role == Role.ORDINARY.value)).any():
            raise InputError(
                f"{truth.where(int(lacking.argmax()))}: {protocol.name} needs a number called `{name}` "
                "for each object. Add it, or give the benchmark's own annotations."
            )
        found[name] = numbers
    return found


def places_in_image(detections: Detections) -> Indices:
    """Return each detection's place among those of its image, in the order of their source."""
    if detections.place is not None:
        return detections.place
    rows = detections.source_rows
    is_moved = rows is not None and (rows[1:] < rows[:-1]).any()
    order = np.argsort(detections.rows_as_read()).astype(np.int32) if is_moved else None
    by_image, places = (
        grouped(detections.image, len(detections.images), order),
        np.empty_like(detections.image),
    )
    firsts = by_image.starts[:-1].astype(np.int32).repeat(np.diff(by_image.starts))
    places[by_image.rows] = np.arange(len(detections), dtype=np.int32) - firsts
    return places
