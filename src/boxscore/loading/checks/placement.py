"""Detections that lie in the wrong place: the symptom, its cause, and the verdict.

A part of the set that fails far beyond chance is a symptom. Mends are tried on its failing detections. One
that proves out is refused, and a symptom without one puts the score in doubt.
"""

from dataclasses import replace

import numpy as np

from boxscore._util.arrays import Bools, Floats, Rows, median
from boxscore.loading.checks.bounds import LARGEST_FRACTION, outside
from boxscore.loading.checks.chance import FEWEST_TO_REFUSE, FEWEST_TO_WARN, distinct
from boxscore.loading.checks.mends import Mend, image_mends, layout_mends, turning_mends
from boxscore.loading.checks.parts import examples, find_part
from boxscore.loading.checks.problems import Problem, doubt, misreading
from boxscore.loading.checks.resizing import resizing_mends
from boxscore.loading.checks.scene import HIT, Scene
from boxscore.loading.checks.symptoms import FEWEST_FOR_A_WARNING, WORTH_A_TRIAL, Symptom, symptoms
from boxscore.loading.checks.trials import Trial, best_trials, gain_of, is_mere_bias, overlaps_after
from boxscore.tables.shapes import Boxes

_MOST_TRIED = 400
_CLEARLY_BETTER = 0.1
_LOOSE, _CLOSE = 0.78, 0.85


def placement_problem(scene: Scene) -> tuple[Problem | None, Scene]:
    """Return the worst problem, and the scene with it mended if that can be done."""
    fallback = None
    for symptom in symptoms(scene):
        rows = np.flatnonzero(symptom.failing)
        rows = rows[:: len(rows) // _MOST_TRIED + 1]
        if trial := _best_trial(scene, rows, symptom):
            if trial.is_proof or _brings_all_inside(scene, trial.mend):
                return _verdict(scene, trial, symptom, proven=True)
            if symptom.unexplained or 2 * len(rows) > scene.witnesses.sum():
                fallback = fallback or _verdict(scene, trial, symptom, proven=False)[0]
        fallback = fallback or symptom.unexplained
    return fallback or _some_in_fractions(scene) or _loose_fit(scene), scene


def _box_mends(scene: Scene) -> list[Mend]:
    return [*layout_mends(scene, "detections"), *layout_mends(scene, "truth"), *turning_mends(scene)]


def _best_trial(scene: Scene, rows: Rows, symptom: Symptom) -> Trial | None:
    thorough = symptom.is_marked
    if len(distinct(scene.best.boxes[rows])) < FEWEST_TO_WARN:
        return None
    mends = _box_mends(scene)
    # In a video, a label that one frame lacks is there in the next, so scattered misses prove nothing.
    if symptom.is_dense:
        mends += image_mends(scene)
    trials = best_trials(scene, [*mends, *resizing_mends(scene, rows, thorough=thorough)], rows)
    # Trying two mends at once takes long, which the scattered misses of any real detector do not repay.
    is_stark = thorough and (symptom.is_dense or symptom.unexplained)
    if is_stark and not any(trial.is_proof for trial in trials):
        layouts = (mend for mend in layout_mends(scene, "detections") if "fractions" not in mend.cause)
        twofold = (
            both for mend in layouts for both in resizing_mends(scene, rows, thorough=True, after=mend)
        )
        trials = [trial for trial in best_trials(scene, twofold, rows) if trial.is_proof] or trials
    # Moving the truth one way is like moving the detections the other; the image's edges tell them apart.
    sides = {trial.mend.side: trial for trial in reversed(trials)}
    if len(sides) == 2 and _brought_inside(scene, sides["truth"].mend) > _brought_inside(
        scene, sides["detections"].mend
    ):
        return sides["truth"]
    return next(iter(trials), None)


def _outside(scene: Scene, mend: Mend) -> tuple[int, int]:
    """Count the boxes that do not fit their image, before a mend and after."""
    shapes = scene.objects if mend.side == "truth" else scene.best
    sizes = scene.sizes[shapes.image]
    before, after = shapes.boxes, mend.move(shapes.boxes, np.tile(sizes, 2))
    return int(outside(Boxes(before, True), sizes).sum()), int(outside(Boxes(after, True), sizes).sum())


def _brought_inside(scene: Scene, mend: Mend) -> int:
    before, after = _outside(scene, mend)
    return before - after


def _brings_all_inside(scene: Scene, mend: Mend) -> bool:
    """In a set too small for a proof by overlaps alone, the images' edges can complete it for a layout."""
    if mend.remedy is None or not (scene.images.known_sizes() > 0).all():
        return False
    before, after = _outside(scene, mend)
    return before >= FEWEST_TO_REFUSE and not after


def _verdict(scene: Scene, trial: Trial, symptom: Symptom, *, proven: bool) -> tuple[Problem, Scene]:
    """Name the images that need the mend, which may be more or fewer than those that showed the symptom."""
    mend, best = trial.mend, scene.best
    change = overlaps_after(scene, mend, np.arange(len(best)))[0] - scene.as_read[0]
    better, worse = (scene.per_image(scene.witnesses & (sign * change > _CLEARLY_BETTER)) for sign in (1, -1))
    needy, sound = better > worse, worse > better
    is_whole = sound.sum() <= 0.1 * needy.sum() and not symptom.classes
    if is_whole:
        subject = "the boxes"
    elif symptom.classes:
        subject = f"the boxes of {symptom.classes}"
    else:
        part = find_part(needy, needy | sound, scene.images, with_attributes=True)
        if part and part.surprise >= WORTH_A_TRIAL and needy[part.members].sum() >= 0.6 * needy.sum():
            subject = f"in {part.name}, the boxes of {examples(needy & part.members, scene.images)}"
        else:
            subject = f"the boxes of {examples(needy, scene.images)}"
    source = getattr(scene.reading, mend.side)
    problem = misreading(
        f"{source.name}: {subject} {mend.cause}: {trial.evidence}.",
        mend.remedy if mend.remedy and is_whole and source.format != "batch" else mend.advice,
        proven=proven,
        settled_by=mend.option,
    )
    return problem, _mended(scene, mend, needy | is_whole)


def _mended(scene: Scene, mend: Mend, images: Bools) -> Scene:
    def moved(boxes: Floats, image: Rows) -> Floats:
        return np.where(images[image, None], mend.move(boxes, np.tile(scene.sizes[image], 2)), boxes)

    objects, best = scene.digest.objects, scene.best
    if mend.side == "truth":
        objects = replace(objects, boxes=moved(objects.boxes, objects.image))
    else:
        best = replace(best, boxes=moved(best.boxes, best.image))
    return replace(scene, digest=replace(scene.digest, objects=objects, best=best))


def _some_in_fractions(scene: Scene) -> Problem | None:
    """Where the images' sizes are unknown, fractions cannot be mended, but they show all the same."""
    if (
        np.count_nonzero(scene.misses) < 2
        or min(shapes.boxes[:, 2].min() for shapes in (scene.best, scene.objects)) > LARGEST_FRACTION
    ):
        return None
    is_tiny = []
    for shapes in scene.best, scene.objects:
        reach = np.maximum(shapes.boxes[:, 2], shapes.boxes[:, 3])
        pixels, rows = (
            np.bincount(shapes.image, flags, len(scene.images))
            for flags in (reach > LARGEST_FRACTION, reach > 0)
        )
        is_tiny.append((rows > 0) & (pixels == 0))
    differs = (is_tiny[0] != is_tiny[1]) & (scene.per_image(scene.confident) > 0)
    if scene.reading.normalised or not 2 <= differs.sum() < np.count_nonzero(
        scene.per_image(scene.confident)
    ):
        return None
    source = scene.reading.detections if is_tiny[0][differs].mean() >= 0.5 else scene.reading.truth
    return doubt(
        f"{source.name}: the boxes of {examples(differs, scene.images)} seem to be fractions of the image, "
        "and the others pixels. Write all boxes in one unit."
    )


def _loose_fit(scene: Scene) -> Problem | None:
    """A small fault, or one on large objects, leaves the detections on their objects. That proves nothing."""
    rows = np.flatnonzero(scene.confident)
    rows = rows[:: len(rows) // _MOST_TRIED + 1]
    before = scene.overlaps_of(rows)[0]
    if len(rows) < FEWEST_FOR_A_WARNING or not HIT / 2 <= median(before) < _LOOSE:
        return None
    for mend in (*_box_mends(scene), *resizing_mends(scene, rows, thorough=True)):
        after, targets = overlaps_after(scene, mend, rows)
        if median(after) < max(_CLOSE, median(before) + _CLEARLY_BETTER):
            continue
        close = after >= _CLOSE
        if len(distinct(targets[close])) >= FEWEST_FOR_A_WARNING and not is_mere_bias(
            scene, mend, rows, gain_of(after), scene.best.boxes[rows[close]], targets[close]
        ):
            return doubt(
                f"{getattr(scene.reading, mend.side).name}: the boxes {mend.cause}: with that undone, the "
                f"typical confident detection overlaps an object by {median(after):.2f}, against "
                f"{median(before):.2f}.",
                mend.remedy or mend.advice,
            )
    return None
