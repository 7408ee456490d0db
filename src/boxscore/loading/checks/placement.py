"""Detections that lie in the wrong place: the symptom, its cause, and the verdict.

A part of the set that fails far beyond chance is a symptom. Mends are tried on its failing detections. One
that proves out is refused, and a symptom without one puts the score in doubt.
"""

import math
from collections.abc import Iterator
from dataclasses import dataclass, replace

import numpy as np

from boxscore._util.arrays import Bools, Floats, Rows
from boxscore.loading.checks.bounds import LARGEST_FRACTION, outside
from boxscore.loading.checks.chance import FEWEST_TO_REFUSE, distinct, surprise
from boxscore.loading.checks.mends import Mend, image_mends, layout_mends, turning_mends
from boxscore.loading.checks.parts import FEWEST_IMAGES, examples, find_part, find_scattered
from boxscore.loading.checks.problems import Problem, doubt, misreading
from boxscore.loading.checks.resizing import resizing_mends
from boxscore.loading.checks.scene import HIT, Scene
from boxscore.loading.checks.trials import Trial, best_trials, gain_of, is_mere_bias, overlaps_after
from boxscore.tables.shapes import Boxes

_MOST_TRIED = 400
_WORTH_A_TRIAL, _WORTH_A_WARNING = math.log(100), math.log(1e6)
# A symptom without a cause must be stark, or every hard clip and every weak detector would be one.
_NEARLY_ALL, _FEW = 0.75, 0.4
_FEWEST_FOR_A_WARNING = 8
_CLEARLY_BETTER = 0.1
_FAR = 0.2
_LOOSE, _CLOSE = 0.78, 0.85


@dataclass(frozen=True, eq=False)
class _Symptom:
    name: str
    failing: Bools
    """Among the best detections."""
    thorough: bool = True
    """Whether it is marked enough to repay trying every mend."""
    unexplained: Problem | None = None
    """What to say if no mend proves out."""
    is_dense: bool = True
    """Whether most images of the part fail."""
    is_class: bool = False


def placement_problem(scene: Scene) -> tuple[Problem | None, Scene]:
    """Return the worst problem, and the scene with it mended if that can be done."""
    fallback = None
    for symptom in _symptoms(scene):
        rows = np.flatnonzero(symptom.failing)
        rows = rows[:: len(rows) // _MOST_TRIED + 1]
        if trial := _best_trial(scene, rows, symptom):
            if trial.is_proof or _brings_all_inside(scene, trial.mend):
                return _verdict(scene, trial, symptom, proven=True)
            if symptom.unexplained or 2 * len(rows) > scene.witnesses.sum():
                fallback = fallback or _verdict(scene, trial, symptom, proven=False)[0]
        fallback = fallback or symptom.unexplained
    return fallback or _some_in_fractions(scene) or _loose_fit(scene), scene


def _symptoms(scene: Scene) -> Iterator[_Symptom]:
    witnesses, misses = scene.witnesses, scene.witnesses & ~scene.hits
    counts, hits = scene.per_image(witnesses), scene.per_image(witnesses & scene.hits)
    tested = counts > 0
    failing = tested & (3 * hits < counts)
    wrong = misses & failing[scene.best.image]
    confident = wrong & scene.confident
    share = failing.sum() / max(tested.sum(), 1)
    has_confident = scene.per_image(scene.confident) > 0
    is_marked = bool((failing & has_confident).sum() >= 0.05 * has_confident.sum())

    def warning(name: str, members: Bools, share: float, comparison: str) -> Problem | None:
        inside = np.flatnonzero(confident & members[scene.best.image])
        if share < _NEARLY_ALL or len(distinct(scene.best.boxes[inside])) < _FEWEST_FOR_A_WARNING:
            return None
        return doubt(
            f"{scene.reading.detections.name}: in {name}, the best detections lie on no object in "
            f"{examples(failing & members, scene.images)}{comparison}. "
            "Unless the detector really fails there, check that the detections belong to these images, "
            "and are in their pixels."
        )

    part = find_part(failing, tested, scene.images, with_attributes=is_marked)
    if part and part.surprise >= _WORTH_A_TRIAL:
        stands_out = part.surprise >= _WORTH_A_WARNING and part.share_elsewhere <= _FEW
        missed = scene.object_counts - scene.per_image(scene.hits).clip(max=scene.object_counts)
        elsewhere = (
            f", which is {part.share:.0%} of them, against {part.share_elsewhere:.0%} elsewhere. "
            f"That part has "
            f"{missed[part.members].sum() / missed.sum():.0%} of the objects that are missed"
        )
        unexplained = warning(part.name, part.members, part.share, elsewhere) if stands_out else None
        yield _Symptom(part.name, wrong & part.members[scene.best.image], unexplained=unexplained)
    if confident.sum() >= 2:
        # Of a handful of images, a weak detector misses most by chance.
        is_stark = surprise(int(failing.sum()), int(tested.sum()), 0.5) >= _WORTH_A_TRIAL
        unexplained = warning("the whole set", tested, share, f" of {tested.sum():,}") if is_stark else None
        far = scene.confident & (scene.as_read[0] < _FAR)
        scattered = find_scattered(scene.per_image(far), scene.per_image(scene.confident))
        if scattered and scattered.surprise >= _WORTH_A_WARNING and scattered.share_elsewhere <= _FEW:
            is_marked = True
            unexplained = unexplained or warning(
                scattered.name, scattered.members, 1, ", far more than by chance"
            )
        yield _Symptom("", confident, is_marked, unexplained, is_dense=bool(share >= 0.5))
    yield from _failing_classes(scene)


def _failing_classes(scene: Scene) -> Iterator[_Symptom]:
    """A model that is put together from several may write one's boxes otherwise."""
    label, count = scene.best.label, len(scene.classes)
    seen = np.bincount(label[scene.confident], minlength=count)
    missed = np.bincount(label[scene.confident & ~scene.hits], minlength=count)
    fails = (missed >= 2 * FEWEST_IMAGES) & (missed >= 0.6 * seen)
    if fails.any() and missed[~fails].sum() < _FEW * seen[~fails].sum():
        names = ", ".join(map(scene.classes.name, np.flatnonzero(fails)[:5].tolist()))
        yield _Symptom(
            f"the detections of {names}",
            scene.confident & ~scene.hits & fails[label],
            is_dense=False,
            is_class=True,
        )


def _box_mends(scene: Scene) -> list[Mend]:
    return [*layout_mends(scene, "detections"), *layout_mends(scene, "truth"), *turning_mends(scene)]


def _best_trial(scene: Scene, rows: Rows, symptom: _Symptom) -> Trial | None:
    thorough = symptom.thorough
    if not len(rows):
        return None
    mends = _box_mends(scene)
    # In a video, a label that one frame lacks is there in the next, so scattered misses prove nothing.
    if symptom.is_dense:
        mends += image_mends(scene)
    trials = best_trials(scene, [*mends, *resizing_mends(scene, rows, thorough=thorough)], rows)
    if thorough and not any(trial.is_proof for trial in trials):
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


def _verdict(scene: Scene, trial: Trial, symptom: _Symptom, *, proven: bool) -> tuple[Problem, Scene]:
    """Name the images that need the mend, which may be more or fewer than those that showed the symptom."""
    mend, best = trial.mend, scene.best
    change = overlaps_after(scene, mend, np.arange(len(best)))[0] - scene.as_read[0]
    better, worse = (scene.per_image(scene.witnesses & (sign * change > _CLEARLY_BETTER)) for sign in (1, -1))
    needy, sound = better > worse, worse > better
    is_whole = sound.sum() <= 0.1 * needy.sum() and not symptom.is_class
    if is_whole:
        subject = "the boxes"
    elif symptom.is_class:
        subject = f"the boxes of {symptom.name}"
    else:
        part = find_part(needy, needy | sound, scene.images, with_attributes=True)
        if part and part.surprise >= _WORTH_A_TRIAL and needy[part.members].sum() >= 0.6 * needy.sum():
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
        f"{source.name}: the boxes of {examples(differs, scene.images)} seem to be fractions of the "
        f"image, and the "
        "others pixels. Write all boxes in one unit."
    )


def _loose_fit(scene: Scene) -> Problem | None:
    """A small fault, or one on large objects, leaves the detections on their objects. That proves nothing."""
    rows = np.flatnonzero(scene.confident)
    rows = rows[:: len(rows) // _MOST_TRIED + 1]
    before = scene.as_read[0][rows]
    if len(rows) < _FEWEST_FOR_A_WARNING or not HIT / 2 <= np.median(before) < _LOOSE:
        return None
    for mend in (*_box_mends(scene), *resizing_mends(scene, rows, thorough=True)):
        after, targets = overlaps_after(scene, mend, rows)
        if np.median(after) < max(_CLOSE, np.median(before) + _CLEARLY_BETTER):
            continue
        close = after >= _CLOSE
        if len(distinct(targets[close])) >= _FEWEST_FOR_A_WARNING and not is_mere_bias(
            scene, mend, rows, gain_of(after), scene.best.boxes[rows[close]], targets[close]
        ):
            return doubt(
                f"{getattr(scene.reading, mend.side).name}: the boxes {mend.cause}: with that undone, "
                f"the typical "
                f"confident detection overlaps an object by {np.median(after):.2f}, "
                f"against {np.median(before):.2f}.",
                mend.remedy or mend.advice,
            )
    return None
