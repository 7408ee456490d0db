"""Seeded sets with a sound detector, and the ways to score them."""

import warnings
from dataclasses import dataclass, replace

import numpy as np

import boxscore
from boxscore._util.arrays import Ragged
from boxscore.tables.catalogues import Images
from boxscore.tables.shapes import Masks

SIZES = np.array([(640, 480), (480, 640), (1280, 720), (500, 375), (1024, 1024)], float)


@dataclass(frozen=True)
class Rows:
    image: np.ndarray
    label: np.ndarray
    boxes: np.ndarray
    """Left, top, width and height, before the turn."""
    angle: np.ndarray
    score: np.ndarray

    def __getitem__(self, rows):
        return Rows(*(column[rows] for column in vars(self).values()))

    def __add__(self, other):
        return Rows(*map(np.concatenate, zip(vars(self).values(), vars(other).values(), strict=True)))


@dataclass(frozen=True)
class Set:
    sizes: np.ndarray
    classes: int
    truth: Rows
    found: Rows
    iou_type: str = "bbox"


def jittered(rng, boxes, spread):
    moved = boxes + rng.normal(size=boxes.shape) * spread * np.tile(boxes[:, 2:], 2)
    return np.hstack([moved[:, :2], np.abs(moved[:, 2:]) + 0.1])


def scattered(rng, sizes, smallest=0.03, largest=0.6):
    side = np.exp(rng.uniform(np.log(smallest), np.log(largest), (len(sizes), 1)))
    extent = np.minimum(side * np.exp(rng.normal(0, 0.35, sizes.shape)), 1) * sizes
    return np.hstack([rng.random(sizes.shape) * (sizes - extent), extent])


def objects_of(rng, sizes, classes, objects, iou_type="bbox", **extent):
    image = np.repeat(np.arange(len(sizes)), 1 + rng.poisson(objects - 1, len(sizes)))
    shares = 1 / np.arange(1, classes + 1)
    label = rng.choice(classes, len(image), p=shares / shares.sum())
    boxes, angle = scattered(rng, sizes[image], **extent), np.zeros(len(image))
    if iou_type == "obb":
        boxes[:, 3], angle = boxes[:, 2] / rng.uniform(2, 5, len(image)), rng.uniform(-0.78, 0.78, len(image))
    return Rows(image, label, boxes, angle, np.ones(len(image)))


def detections_of(rng, sizes, classes, truth, recall=0.85, spread=0.05, confusion=0.1, alarms=6.0, cut=0.0):
    """Find most objects, the more surely the more exactly, and add mostly faint false alarms."""
    seen = truth[rng.random(len(truth.image)) < recall]
    error = rng.gamma(2, spread / 2, len(seen.image))
    label = np.where(rng.random(len(error)) < confusion, rng.integers(classes, size=len(error)), seen.label)
    angle = seen.angle + rng.normal(0, 0.04, len(error)) * (seen.angle != 0)
    hits = Rows(
        seen.image,
        label,
        jittered(rng, seen.boxes, error[:, None]),
        angle,
        rng.beta(5, 1.5, len(error)) * np.exp(-2 * error),
    )
    image = rng.integers(len(sizes), size=int(alarms * len(sizes)))
    count = len(image)
    others = Rows(
        image,
        rng.integers(classes, size=count),
        scattered(rng, sizes[image]),
        np.zeros(count),
        rng.beta(0.5, 5, count),
    )
    found = hits + others
    return found[found.score >= cut]


def sound_set(rng, images, classes=12, objects=4, iou_type="bbox", **detector):
    sizes = SIZES[rng.choice(len(SIZES), images, p=[0.5, 0.15, 0.15, 0.15, 0.05])]
    truth = objects_of(rng, sizes, classes, objects, iou_type)
    return Set(sizes, classes, truth, detections_of(rng, sizes, classes, truth, **detector), iou_type)


def _outlines(rows, corners):
    """Return (n, points, 2) outlines, given in fractions of the box and turned about its centre."""
    points = (np.array(corners) - 0.5) * rows.boxes[:, None, 2:] @ [1, 1j] * np.exp(1j * rows.angle)[:, None]
    return np.stack([points.real, points.imag], axis=2) + (rows.boxes[:, :2] + rows.boxes[:, 2:] / 2)[:, None]


def _shapes(rows, iou_type):
    if iou_type == "obb":
        return {"quads": _outlines(rows, [(0, 0), (1, 0), (1, 1), (0, 1)])}
    if iou_type == "segm":
        points, count = _outlines(rows, [(0.3, 0), (1, 0.2), (0.9, 1), (0, 0.8)]).ravel(), len(rows.image)
        rings = Ragged.from_lengths(np.full(count, 8, np.int32), np.ones(count, int))
        return {"masks": Masks.from_polygons(Ragged.from_lengths(points, np.full(count, 8)), rings)}
    return {"boxes": rows.boxes, "layout": "xywh"}


def by_evaluate(scene):
    truth, found, count = scene.truth, scene.found, len(scene.sizes)
    names = [f"class {label}" for label in range(scene.classes)]
    objects = boxscore.Truth.from_arrays(
        images=truth.image,
        labels=truth.label,
        names=names,
        all_images=range(count),
        **_shapes(truth, scene.iou_type),
    )
    detections = boxscore.Detections.from_arrays(
        images=found.image, labels=found.label, scores=found.score, **_shapes(found, scene.iou_type)
    )
    objects = replace(objects, images=Images(list(range(count)), sizes=scene.sizes))
    return boxscore.evaluate(objects, detections, iou_type=scene.iou_type)


def by_evaluator(scene):
    """Boxes and oriented boxes only: a loop's masks are dense."""

    def samples(rows, **more):
        shapes = _shapes(rows, scene.iou_type)
        shapes.pop("layout", None)
        order = np.argsort(rows.image, kind="stable")
        parts = np.split(order, np.searchsorted(rows.image[order], np.arange(1, len(scene.sizes))))
        return [{name: column[part] for name, column in (shapes | more).items()} for part in parts]

    evaluator = boxscore.Evaluator(layout="xywh", iou_type=scene.iou_type)
    truth, found = scene.truth, scene.found
    evaluator.update(
        samples(found, labels=found.label, scores=found.score), samples(truth, labels=truth.label)
    )
    return evaluator.compute()


def verdict(score, scene):
    """Return `refused`, `doubted` or `scored`, and what was said."""
    with warnings.catch_warnings(action="ignore", category=boxscore.InputWarning):
        try:
            doubts = score(scene).doubts
        except boxscore.InputError as error:
            return "refused", str(error)
    return "doubted" if doubts else "scored", " ".join(doubts)
