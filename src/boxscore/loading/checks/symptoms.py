"""The parts of a set in which the detections lie on no object, far more often than chance would have it."""

import math
from collections.abc import Iterator

import numpy as np

from boxscore._util.arrays import Bools
from boxscore._util.frozen import frozen
from boxscore._util.wording import format_list
from boxscore.loading.checks.chance import FEWEST_TO_REFUSE, distinct, surprise
from boxscore.loading.checks.parts import FEWEST_IMAGES, examples, find_part, find_scattered
from boxscore.loading.checks.problems import Problem, doubt
from boxscore.loading.checks.scene import HIT, Scene

WORTH_A_TRIAL, _WORTH_A_WARNING = math.log(100), math.log(1e6)
# A symptom without a cause must be stark, or every hard clip and every weak detector would be one.
_NEARLY_ALL, _FEW = 0.75, 0.4
FEWEST_FOR_A_WARNING = 8
# Below this overlap a detection is not merely loose.
_FAR = 0.2


@frozen
class Symptom:
    failing: Bools
    """Among the best detections."""
    unexplained: Problem | None = None
    """What to say if no mend proves out."""
    is_marked: bool = True
    """Whether it repays trying every mend."""
    is_dense: bool = True
    """Whether most images of the part fail."""
    classes: str = ""
    """The names of the classes that fail, if the part is those."""


def symptoms(scene: Scene) -> Iterator[Symptom]:
    """Yield the failures of the part that stands out most, then those of the whole set, then of classes."""
    counts, misses = scene.per_image(scene.witnesses), scene.per_image(scene.misses)
    tested, failing = counts > 0, 3 * misses > 2 * counts
    wrong = scene.misses & failing.take(scene.best.image)
    confident, confident_counts = wrong & scene.confident, scene.per_image(scene.confident)
    is_marked = bool(np.count_nonzero(confident_counts[failing]) >= 0.05 * np.count_nonzero(confident_counts))

    def warning(name: str, members: Bools, comparison: str) -> Problem | None:
        if len(distinct(scene.best.boxes[confident & members[scene.best.image]])) < FEWEST_FOR_A_WARNING:
            return None
        return doubt(
            f"{scene.reading.detections.name}: in {name}, the best detections lie on no object in "
            f"{examples(failing & members, scene.images)}{comparison}. Unless the detector really fails "
            "there, check that the detections belong to these images, and are in their pixels."
        )

    part = find_part(failing, tested, scene.images, with_attributes=is_marked)
    if part and part.surprise >= WORTH_A_TRIAL:
        unexplained = None
        if part.surprise >= _WORTH_A_WARNING and part.share >= _NEARLY_ALL and part.share_elsewhere <= _FEW:
            missed = (scene.object_counts - scene.per_image(scene.as_read[0] >= HIT)).clip(0)
            unexplained = warning(
                part.name,
                part.members,
                f", which is {part.share:.0%} of them, against {part.share_elsewhere:.0%} elsewhere. That "
                f"part has {missed[part.members].sum() / missed.sum():.0%} of the objects that are missed",
            )
        yield Symptom(wrong & part.members[scene.best.image], unexplained)

    far = scene.missing(_FAR) & scene.confident
    if is_marked or np.count_nonzero(far & wrong) >= FEWEST_TO_REFUSE:
        count, total, unexplained = int(failing.sum()), int(tested.sum()), None
        # Of a handful of images, a weak detector misses most by chance.
        if count >= _NEARLY_ALL * total and surprise(count, total, 0.5) >= WORTH_A_TRIAL:
            unexplained = warning("the whole set", tested, f" of {total:,}")
        part = find_scattered(scene.per_image(far), confident_counts)
        if part and part.surprise >= _WORTH_A_WARNING and part.share_elsewhere <= _FEW:
            unexplained = unexplained or warning(part.name, part.members, ", far more than by chance")
        yield Symptom(confident, unexplained, is_marked or bool(unexplained), is_dense=2 * count >= total)
    yield from _failing_classes(scene)


def _failing_classes(scene: Scene) -> Iterator[Symptom]:
    """A model that is put together from several may write one's boxes otherwise."""
    label, failing = scene.best.label, scene.confident & scene.misses
    seen, missed = (
        np.bincount(label.compress(flags), minlength=len(scene.classes))
        for flags in (scene.confident, failing)
    )
    has_objects = np.bincount(scene.objects.label, minlength=len(scene.classes)) > 0
    fails = has_objects & (missed >= 2 * FEWEST_IMAGES) & (missed >= 0.6 * seen)
    others = has_objects & ~fails
    if fails.any() and missed[others].sum() < _FEW * seen[others].sum():
        names = format_list([scene.classes.name(label) for label in np.flatnonzero(fails).tolist()])
        yield Symptom(failing & fails[label], is_dense=False, classes=names)
