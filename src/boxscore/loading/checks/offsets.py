"""Truth that counts pixels from 1, against detections that count them from 0."""

from collections.abc import Iterator
from dataclasses import replace
from typing import Any

import numpy as np

from boxscore._util.arrays import Floats
from boxscore._util.messages import Remedy
from boxscore.engine.scoring import score
from boxscore.loading.checks.chance import ENOUGH_TO_REFUSE, FEWEST_TO_REFUSE
from boxscore.loading.checks.problems import Problem, misreading
from boxscore.loading.checks.scene import HIT, Scene
from boxscore.tables.dataset import Dataset
from boxscore.tables.objects import Detections, Truth
from boxscore.tables.shapes import Boxes

# What the frameworks subtract from VOC's left, top, right and bottom.
_OFFSETS = {"1": ((1, 1, 1, 1), "Ultralytics"), "1,1,0,0": ((1, 1, 0, 0), "detectron2")}
_LEAST_COST = 0.01
_SLACK = 0.5
# A detector's error grows with a box's side, but stops shrinking at about this many pixels.
_SMALL_SIDE = 16


def offset_problems(scene: Scene) -> Iterator[Problem]:
    """VOC's own XML counts from 1, but many tools that write it do not, so the boxes must tell."""
    reading = scene.reading
    if reading.truth.format != "voc" or not scene.protocol.shape.is_box or reading.normalised:
        return
    overlaps, partners = scene.as_read
    rows = np.flatnonzero((overlaps >= HIT) & (scene.objects.label[partners] == scene.best.label))
    if len(rows) < FEWEST_TO_REFUSE:
        return
    true = scene.objects.boxes[partners[rows]]
    differences = true - scene.best.boxes[rows]
    # One pixel shows in small boxes, and drowns in the errors on large ones.
    weights = 1 / (_SMALL_SIDE + np.tile(true[:, 2:] - true[:, :2], 2))
    typical = np.array(list(map(_weighted_median, differences.T, weights.T)))
    for value, (offset, framework) in _OFFSETS.items():
        moved = np.flatnonzero(offset)
        if np.abs(typical - offset).max() >= _SLACK:
            continue
        if not _are_positive(differences[:, moved], weights[:, moved]):
            continue
        cost = _score_of(scene, scene.objects.boxes - offset) - _score_of(scene, scene.objects.boxes)
        if cost > _LEAST_COST:
            yield misreading(
                f"{reading.truth.name} seems to count pixels from 1, as VOC's own XML does, and "
                f"{reading.detections.name} from 0, as {framework} does: in {len(rows):,} matched pairs, "
                "the truth's left, top, right and bottom are typically greater by "
                f"{', '.join(f'{each:.1f}' for each in typical.round(1) + 0)}. "
                f"That costs about {100 * cost:.1f} points of mAP.",
                Remedy("gt_offset", value, "Pass {} to subtract it,"),
                Remedy("gt_offset", "0", "or {} if the two do count alike."),
                settled_by="gt_offset",
            )


def _weighted_median(values: Floats, weights: Floats) -> float:
    order = np.argsort(values)
    reached = np.cumsum(weights[order])
    return float(values[order[np.searchsorted(reached, reached[-1] / 2)]])


def _are_positive(differences: Floats, weights: Floats) -> bool:
    """Whether all are, or so many that luck cannot explain it: a sign test, by Hoeffding's inequality."""
    lead = max((np.sign(differences) * weights).sum(), 0)
    return bool((differences > 0).all() or lead**2 / 2 >= ENOUGH_TO_REFUSE * (weights**2).sum())


def _score_of(scene: Scene, true_boxes: Floats) -> float:
    """Return the mAP of the best detections alone."""
    objects, best = scene.objects, scene.best
    shared: dict[str, Any] = {"images": scene.images, "classes": scene.classes}
    truth = Truth(
        source=scene.reading.truth,
        image=objects.image,
        label=objects.label,
        boxes=Boxes(true_boxes, True),
        **shared,
    )
    detections = Detections(
        source=scene.reading.detections,
        image=best.image,
        label=best.label,
        boxes=Boxes(best.boxes, True),
        score=best.score,
        **shared,
    )
    names = scene.classes.all_names()
    own = tuple((name, iou) for name, iou in scene.protocol.class_iou if name in names)
    return score(Dataset(truth, detections), replace(scene.protocol, ignored_classes=(), class_iou=own)).map
