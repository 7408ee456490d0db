"""The slices in which a second model gains or loses more than in the rest of the set."""

from dataclasses import dataclass, replace
from typing import Any

import numpy as np

from boxscore._util.errors import InputError
from boxscore.analysis.groups import ImageGroups
from boxscore.analysis.outcomes.columns import Outcomes
from boxscore.analysis.slices.contrast import Residuals
from boxscore.analysis.slices.credit import Credit
from boxscore.analysis.slices.search import Search
from boxscore.analysis.slices.slices import conditions_of, title_of, worth_searching
from boxscore.analysis.slices.traits import Traits
from boxscore.engine.result import Result


@dataclass(frozen=True)
class SliceChange:
    conditions: dict[str, Any]
    objects: int
    difference: float
    """B's AP minus A's in the slice, less the same in the rest, class by class."""
    low: float
    high: float

    @property
    def title(self) -> str:
        return title_of(self.conditions)

    def to_json(self) -> dict[str, Any]:
        return vars(self).copy()


def changed_slices(a: Result, b: Result, groups: ImageGroups, confidence: float) -> tuple[SliceChange, ...]:
    """Search the difference in credit as `slices` searches the credit, once for losses and once for gains."""
    if a.dataset is None or b.dataset is None or not a.totals.objects[0].any():
        return ()
    outcomes = Outcomes.of(a, 0, None)
    try:
        traits = worth_searching(Traits(outcomes, None))
    except InputError:  # The files have changed or gone since they were read, and their attributes with them.
        return ()
    of_a, of_b = (Residuals.of(Credit.of(each), groups) for each in (outcomes, Outcomes.of(b, 0, None)))
    # Each model may have background images of its own.
    places = {key: place for place, key in enumerate(b.dataset.images.keys)}
    of_images = np.append(of_b.of_images, 0)[[places.get(key, -1) for key in a.dataset.images.keys]]
    gain = replace(of_a, of_objects=of_b.of_objects - of_a.of_objects, of_images=of_images - of_a.of_images)
    changes = []
    for sign, residuals in (
        (1, gain),
        (-1, replace(gain, of_objects=-gain.of_objects, of_images=-gain.of_images)),
    ):
        for each in Search(residuals, residuals).searched(traits)[0]:
            if each.is_weak:
                contrast = each.contrast
                low, high = sorted(sign * end for end in contrast.interval(confidence))
                changes.append(
                    SliceChange(conditions_of(each), contrast.objects, sign * contrast.difference, low, high)
                )
    total = len(gain.rows)

    def is_the_rest(each: SliceChange, other: SliceChange) -> bool:
        """If a trait parts the set in two, the larger part only mirrors the smaller."""
        is_larger = (each.objects, each.difference) > (other.objects, other.difference)
        return (
            is_larger
            and each.conditions.keys() == other.conditions.keys()
            and each.objects + other.objects == total
        )

    kept = [each for each in changes if not any(is_the_rest(each, other) for other in changes)]
    return tuple(sorted(kept, key=lambda each: -abs(each.difference) * each.objects))
