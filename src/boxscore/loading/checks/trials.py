"""Trying a mend on detections that lie on no object, and weighing what it achieves against luck."""

from collections.abc import Iterable

import numpy as np

from boxscore._util.arrays import Floats, Indices, Rows, median
from boxscore._util.frozen import frozen
from boxscore.loading.checks.chance import (
    ENOUGH_TO_REFUSE,
    ENOUGH_TO_WARN,
    FEWEST_TO_REFUSE,
    FEWEST_TO_WARN,
    distinct,
    surprise,
)
from boxscore.loading.checks.mends import Mend
from boxscore.loading.checks.scene import HIT, TIGHT, Scene

# How often a mend makes a sound detector's miss fit, at most. A fitted one can pull near misses in.
_LUCK, _LUCK_WHEN_FITTED = 0.04, 0.12
_LEAST_SHARE = 0.22
# A mend that is listed earlier is plainer, and wins if it does this well against the best.
_NEARLY_AS_GOOD = 0.9


@frozen
class Trial:
    mend: Mend
    tried: int
    revived: int
    """How many of those fit an object tightly after the mend."""
    gain: float
    surprise: float
    """0 if the detector's own bias explains as much."""
    independent: int
    """The revived that are no repeats of one box, less those that the mend was fitted to."""

    @property
    def is_proof(self) -> bool:
        return self.surprise >= ENOUGH_TO_REFUSE and self.independent >= FEWEST_TO_REFUSE

    @property
    def is_hint(self) -> bool:
        return self.surprise >= ENOUGH_TO_WARN

    @property
    def evidence(self) -> str:
        return (
            f"with that undone, {self.revived:,} of {self.tried:,} confident detections that lie on no "
            f"object overlap one by {TIGHT:g} or more"
        )


def overlaps_after(
    scene: Scene, mend: Mend, rows: Rows, image: Indices | None = None
) -> tuple[Floats, Floats]:
    """Return some detections' best overlaps after a mend, and the objects, as read, that they then lie on.

    `image` puts them on other images than their own, from among theirs.
    """
    own, boxes, objects = (
        scene.best.image.take(rows),
        scene.best.boxes.take(rows, axis=0),
        scene.objects.boxes,
    )
    image = own if image is None else image
    if mend.side == "truth":
        mended = scene.objects_in(own[np.diff(own, prepend=-1) != 0])[0]
        objects = np.empty_like(objects)
        objects[mended] = mend.move(
            scene.objects.boxes[mended], np.tile(scene.sizes[scene.objects.image[mended]], 2)
        )
    else:
        boxes = mend.move(boxes, np.tile(scene.sizes.take(own, axis=0), 2))
    image = image if mend.images is None else mend.images[image]
    overlaps, partners = scene.overlaps(boxes, image, scene.best.label.take(rows), objects)
    return overlaps, scene.objects.boxes.take(partners, axis=0)


def best_trials(scene: Scene, mends: Iterable[Mend], rows: Rows) -> list[Trial]:
    """Return the trials that are at least a hint and about as good as the best, in the order of the mends."""
    trials = [trial for mend in mends if (trial := _trial(scene, mend, rows)) and trial.is_hint]
    trials = [trial for trial in trials if trial.is_proof] or trials
    enough = _NEARLY_AS_GOOD * max((trial.gain for trial in trials), default=0)
    return [trial for trial in trials if trial.gain >= enough]


def _trial(scene: Scene, mend: Mend, rows: Rows) -> Trial | None:
    after, targets = overlaps_after(scene, mend, rows)
    revived = after >= TIGHT
    count = int(revived.sum())
    if count < max(FEWEST_TO_WARN + mend.fitted, _LEAST_SHARE * len(rows)):
        return None
    boxes, gain = scene.best.boxes[rows], gain_of(after)
    # The same camera gives the same box in every frame, so that many rows are worth only a few.
    unique = len(distinct(targets[revived]))
    independent, trials = unique - mend.fitted, round(len(rows) * unique / count) - mend.fitted
    luck = max(_LUCK_WHEN_FITTED if mend.fitted else _LUCK, 1.5 * _share_on_other_images(scene, mend, rows))
    odds = surprise(independent, trials, luck)
    if mend.images is None and is_mere_bias(scene, mend, rows, gain, boxes[revived], targets[revived]):
        odds = 0
    return Trial(mend, len(rows), count, gain, odds, independent)


def gain_of(overlaps: Floats) -> float:
    return float(np.maximum(overlaps - HIT, 0).sum())


def _share_on_other_images(scene: Scene, mend: Mend, rows: Rows) -> float:
    """Where all images have their objects in one place, a mend fits the wrong image as well."""
    own = scene.best.image[rows]
    other = np.roll(own, len(rows) // 2)
    if not (differs := other != own).any():
        return 0
    return float((overlaps_after(scene, mend, rows, other)[0][differs] >= TIGHT).mean())


def is_mere_bias(scene: Scene, mend: Mend, rows: Rows, gain: float, boxes: Floats, targets: Floats) -> bool:
    """Whether moving each edge by a fixed share of its box does as well, as for boxes that are too tight.

    A centre that is read as a corner is such a move too, so a mend without fitted numbers need only draw.
    """
    bias = median((targets - boxes) / _sides(boxes))
    unbiased = Mend("", "", lambda corners, sizes: corners + bias * _sides(corners))
    return gain < (1.25 if mend.fitted else 0.85) * gain_of(overlaps_after(scene, unbiased, rows)[0])


def _sides(boxes: Floats) -> Floats:
    return np.tile(boxes[:, 2:] - boxes[:, :2], 2)
