"""Truth that counts pixels from 1, against detections that count them from 0."""

from collections.abc import Iterator
from dataclasses import replace
from typing import Any

import numpy as np

from boxscore._util.arrays import Floats
from boxscore._util.messages import Remedy
from boxscore.engine.scoring import score
from boxscore.loading.checks.chance import FEWEST_TO_REFUSE
from boxscore.loading.checks.problems import Problem, misreading
from boxscore.loading.checks.scene import HIT, Scene
from boxscore.tables.dataset import Dataset
from boxscore.tables.objects import Detections, Truth
from boxscore.tables.shapes import Boxes

# What the frameworks subtract from VOC's left, top, right and bottom.
_OFFSETS = {"1": ((1, 1, 1, 1), "Ultralytics"), "1,1,0,0": ((1, 1, 0, 0), "detectron2")}
_LEAST_COST = 0.01
_SLACK = 0.4


def offset_problems(scene: Scene) -> Iterator[Problem]:
    """VOC's own XML counts from 1, but many tools that write it do not, so the boxes must tell."""
    reading = scene.reading
    if reading.truth.format != "voc" or not scene.protocol.shape.is_box or reading.normalised:
        return
    overlaps, partners = scene.as_read
    rows = np.flatnonzero((overlaps >= HIT) & (scene.objects.label[partners] == scene.best.label))
    if len(rows) < FEWEST_TO_REFUSE:
        return
    differences = scene.objects.boxes[partners[rows]] - scene.best.boxes[rows]
    low, typical, high = np.quantile(differences, [0.25, 0.5, 0.75], axis=0)
    # Twice the standard error of a median, from the quartiles. It must rule out no offset at all.
    if (2 * (high - low) / np.sqrt(len(rows))).max() > 1 - _SLACK:
        return
    for value, (offset, framework) in _OFFSETS.items():
        if np.abs(typical - offset).max() <= _SLACK:
            cost = _score_of(scene, scene.objects.boxes - offset) - _score_of(scene, scene.objects.boxes)
            if cost > _LEAST_COST:
                yield misreading(
                    f"{reading.truth.name} seems to count pixels from 1, as VOC's own XML does, and "
                    f"{reading.detections.name} from 0, as {framework} does: "
                    f"in {len(rows):,} matched pairs, the "
                    f"truth's left, top, right and bottom are typically greater by "
                    f"{', '.join(f'{each:.1f}' for each in typical.round(1) + 0)}. "
                    f"That costs about {100 * cost:.1f} points of mAP.",
                    Remedy("gt_offset", value, "Pass {} to subtract it,"),
                    Remedy("gt_offset", "0", "or {} if the two do count alike."),
                    settled_by="gt_offset",
                )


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
