"""Quickly drawn sets with attributes, and detectors on them, for the studies of slices and of intervals.

A set may consist of clips, whose frames share their objects and most of the detector's luck with each.
"""

from dataclasses import dataclass

import numpy as np

import boxscore

SIZE = np.array([640.0, 480.0])
ATTRIBUTES = ("light", "camera", "weather", "site", "speed", "season", "lens", "occluded", "pose", "distance")


@dataclass(frozen=True)
class Simulation:
    classes: int
    frames: int
    clip: np.ndarray
    """Of each object, as are the next two."""
    label: np.ndarray
    boxes: np.ndarray
    attributes: dict
    """Of each clip."""
    object_attributes: dict
    drift: np.ndarray
    """Of each object, in pixels a frame."""

    @classmethod
    def drawn(cls, rng, clips, *, frames=1, classes=20, objects=7, hard_classes_at_night=False, drift=1.5):
        attributes = {
            "light": rng.choice(["night", "day"], clips, p=[0.25, 0.75]),
            "camera": rng.choice(list("abcdef"), clips),
            "weather": rng.choice(["clear", "rain", "fog"], clips, p=[0.8, 0.15, 0.05]),
            "site": rng.integers(10, size=clips),
            "speed": rng.gamma(2, 20, clips),
            "season": rng.choice(["spring", "summer", "autumn", "winter"], clips),
            "lens": rng.choice(["wide", "long"], clips),
        }
        clip = np.repeat(np.arange(clips), rng.geometric(1 / (objects + 1), clips) - 1)
        label = _common_first(rng, classes, len(clip))
        if hard_classes_at_night:
            is_hard = rng.random(len(clip)) < np.where(attributes["light"][clip] == "night", 0.85, 0.2)
            label = label // 2 * 2 + is_hard
        of_objects = {
            "occluded": rng.random(len(clip)) < 0.3,
            "pose": rng.choice(["front", "side", "back"], len(clip)),
            "distance": rng.exponential(30, len(clip)),
        }
        moves = rng.normal(0, drift, (len(clip), 2))
        return cls(classes, frames, clip, label, _boxes(rng, len(clip)), attributes, of_objects, moves)

    @property
    def clips(self):
        return len(self.attributes["light"])

    def truth(self):
        rows, images, shifts = self._in_frames(self.clip, self.drift)
        return boxscore.Truth.from_arrays(
            images=images,
            labels=self.label[rows],
            boxes=self.boxes[rows] + shifts,
            attributes={name: values[rows] for name, values in self.object_attributes.items()},
            all_images=range(self.clips * self.frames),
            names=[f"class {label}" for label in range(self.classes)],
        )

    def detections(self, rng, struck=None, *, lost=0.0, looseness=1.0, clutter=0.0):
        """Odd classes are the harder ones. The clips that are `struck` get the three faults."""
        struck = np.zeros(self.clips, bool) if struck is None else struck
        is_struck, is_hard = struck[self.clip], self.label % 2 == 1
        seen = rng.random(len(self.clip)) < np.where(is_hard, 0.7, 0.95) * (1 - lost * is_struck)
        source = np.repeat(np.flatnonzero(seen), 1 + rng.poisson(0.5, seen.sum()))
        error = rng.gamma(3, 0.02, len(source)) * np.where(is_hard, 1.3, 1)[source]
        scores = rng.beta(4, 1.5, len(source)) * np.exp(-3 * error)
        scores[1:][source[1:] == source[:-1]] *= 0.4
        error *= np.where(is_struck, looseness, 1)[source]
        sides = np.tile(self.boxes[source, 2:] - self.boxes[source, :2], 2)
        near = (
            self.boxes[source] + np.clip(rng.normal(size=sides.shape) * error[:, None], -0.45, 0.45) * sides
        )

        faint, bold = (
            np.repeat(np.arange(self.clips), rng.poisson(rate, self.clips)) for rate in (8, clutter * struck)
        )
        strays = np.append(faint, bold)
        clip = np.append(self.clip[source], strays)
        rows, images, shifts = self._in_frames(
            clip, np.vstack([self.drift[source], np.zeros((len(strays), 2))])
        )
        scores = np.concatenate([scores, rng.beta(0.8, 5, len(faint)), rng.beta(4, 3, len(bold))])
        boxes = np.vstack([near, _boxes(rng, len(strays))])[rows] + shifts
        wobble = rng.normal(0, 0.01, (len(rows), 2)) * (boxes[:, 2:] - boxes[:, :2])
        return boxscore.Detections.from_arrays(
            images=images,
            labels=np.append(self.label[source], _common_first(rng, self.classes, len(strays)))[rows],
            boxes=boxes + np.tile(wobble, 2),
            scores=scores[rows] * rng.uniform(0.9, 1, len(rows)),
        )

    def result(self, rng, struck=None, **faults):
        import pyarrow

        columns = {name: values.repeat(self.frames) for name, values in self.attributes.items()}
        metadata = pyarrow.table({"image": np.arange(self.clips * self.frames), **columns})
        return boxscore.evaluate(self.truth(), self.detections(rng, struck, **faults), metadata=metadata)

    def _in_frames(self, clip, drift):
        """Repeat rows for each frame. Return the rows, their images, and how far they have moved."""
        rows, frame = np.divmod(np.arange(len(clip) * self.frames), self.frames)
        return rows, clip[rows] * self.frames + frame, np.tile(drift[rows] * frame[:, None], 2)


def _common_first(rng, classes, count):
    shares = 1 / np.arange(1, classes + 1)
    return rng.choice(classes, count, p=shares / shares.sum())


def _boxes(rng, count):
    sides = np.exp(rng.uniform(np.log(16), np.log(240), (count, 1)) + rng.normal(0, 0.25, (count, 2)))
    corners = rng.random((count, 2)) * (SIZE - np.minimum(sides, SIZE))
    return np.hstack([corners, corners + sides])
