"""Shapes that are wrong although the boxes around them are right."""

from collections.abc import Callable, Iterator

import numpy as np

from boxscore._util.arrays import Bools, Floats
from boxscore.geometry.quads import overlaps_of_pairs
from boxscore.loading.checks.chance import ENOUGH_TO_REFUSE, ENOUGH_TO_WARN, distinct, surprise
from boxscore.loading.checks.parts import examples, find_part
from boxscore.loading.checks.problems import Problem, doubt, misreading
from boxscore.loading.checks.scene import HIT, TIGHT, Scene

_MOST_TRIED, _FEWEST = 400, 8
# A detector that has no idea of the angle gets it right about this often, under any mend.
_LUCK = 0.3
_NEARLY_ALL = 0.8
# A wrong angle leaves the upright boxes around the two shapes overlapping.
_NEAR = 0.25

_ANGLE_MENDS: dict[str, Callable[[Floats], Floats]] = {
    "have the opposite sign": lambda angles: -angles,
    "be a quarter turn off, as when the width and the height are swapped": lambda angles: angles + np.pi / 2,
    "be radians that were taken for degrees": np.degrees,
    "be radians that were taken for degrees, with the opposite sign": lambda angles: -np.degrees(angles),
}


def outline_problems(scene: Scene) -> Iterator[Problem]:
    if scene.protocol.shape.is_box or min(scene.protocol.iou_thresholds) > HIT:
        return
    if problem := (scene.best.quads.size and _wrong_angles(scene)) or _unmatched_shapes(scene):
        yield problem


def _wrong_angles(scene: Scene) -> Problem | None:
    rows = np.flatnonzero(scene.confident & ~scene.best.matched & (scene.as_read[0] >= _NEAR))
    rows = rows[:: len(rows) // _MOST_TRIED + 1]
    if len(rows) < _FEWEST:
        return None
    best = scene.best.take(rows)
    objects, owner = scene.objects_in(best.image)

    def overlaps(quads: Floats) -> Floats:
        highest = np.zeros(len(rows))
        np.maximum.at(highest, owner, overlaps_of_pairs(quads[owner], scene.objects.quads[objects]))
        return highest

    failing = overlaps(best.quads) < HIT
    points = best.quads.reshape(-1, 4, 2) @ np.array([1, 1j])
    centres = points.mean(axis=1, keepdims=True)
    # The edge that was level before the turn is not known, so it is taken to be the most level one.
    angles = (np.angle(points[:, 1] - points[:, 0]) + np.pi / 4) % (np.pi / 2) - np.pi / 4

    def trial(mend: Callable[[Floats], Floats]) -> tuple[float, Bools]:
        turned = centres + (points - centres) * np.exp(1j * (mend(angles) - angles))[:, None]
        revived = failing & (overlaps(np.stack([turned.real, turned.imag], axis=2).reshape(-1, 8)) >= TIGHT)
        unique = len(distinct(best.boxes[revived]))
        return surprise(unique, round(failing.sum() * unique / max(revived.sum(), 1)), _LUCK), revived

    trials = {cause: trial(mend) for cause, mend in _ANGLE_MENDS.items()}
    cause = max(trials, key=lambda cause: trials[cause][0])
    odds, revived = trials[cause]
    if odds < ENOUGH_TO_WARN:
        return None
    images = np.bincount(best.image[revived], minlength=len(scene.images)) > 0
    return misreading(
        f"{scene.reading.detections.name}: the angles here, or else the truth's, seem to {cause}: with that "
        f"undone, {revived.sum():,} of {failing.sum():,} confident detections that lie on no object overlap "
        f"one by {TIGHT:g} or more, in {examples(images, scene.images)}. Give both sides one convention.",
        proven=odds >= ENOUGH_TO_REFUSE,
    )


def _unmatched_shapes(scene: Scene) -> Problem | None:
    placed, rows = np.zeros(len(scene.best), np.bool_), np.flatnonzero(scene.confident)
    overlaps, partners = scene.overlaps_of(rows)
    placed[rows] = (overlaps >= TIGHT) & (scene.objects.label[partners] == scene.best.label[rows])
    counts, matched = scene.per_image(placed), scene.per_image(placed & scene.best.matched)
    failing = 3 * matched < counts
    part = find_part(failing, counts > 0, scene.images)
    if failing.sum() >= max(_FEWEST, _NEARLY_ALL * np.count_nonzero(counts)):
        name = "the whole set"
    elif (
        part
        and part.surprise >= ENOUGH_TO_REFUSE
        and part.share >= _NEARLY_ALL
        and part.share_elsewhere < 0.3
    ):
        name, failing = part.name, failing & part.members
    else:
        return None
    return doubt(
        f"{scene.reading.detections.name}: in {name}, confident detections lie where objects of their class "
        f"do, yet their shapes do not match, in {examples(failing, scene.images)}. Unless the detector is "
        "that poor at shapes, check the order of points, the angles, and whether masks are stored by rows or "
        "by columns."
    )
