"""How honest intervals, verdicts and the gate are: `python -m benchmarks.coverage`.

Test sets are drawn from an endless supply, with detectors whose mistakes are partly the same.
The truth is their score on a very large set. No option tells which images belong together.
"""

import argparse
import warnings

import numpy as np

import boxscore

# Scenes, classes, images of each scene, and whether those are Roboflow's copies.
SETS = {
    "20 images, 3 classes": (20, 3, 1, False),
    "100 images, 3 classes": (100, 3, 1, False),
    "500 images, 20 classes": (500, 20, 1, False),
    "100 images, 40 classes": (100, 40, 1, False),
    "1,000 images, 80 classes": (1000, 80, 1, False),
    "20 clips of 50 frames, 3 classes": (20, 3, 50, False),
    "40 clips of 10 frames, 10 classes": (40, 10, 10, False),
    "100 images in 3 near copies, 3 classes": (100, 3, 3, False),
    "the same, moved, shuffled and named by Roboflow": (100, 3, 3, True),
}


def draw(rng, scenes, classes=3, skills=(0.8, 0.7), objects=3, *, frames=1, roboflow=False):
    """Return the truth, then detections for each skill. Class `c` is drawn in proportion to 1 / (c + 1)."""
    shares = 1 / np.arange(1, classes + 1)
    shares /= shares.sum()
    scene = np.repeat(np.arange(scenes), rng.poisson(objects, scenes))
    # Objects of one scene tend to share a class and a difficulty, so they are not independent.
    label = np.where(
        rng.random(len(scene)) < 0.5,
        rng.choice(classes, scenes, p=shares)[scene],
        rng.choice(classes, len(scene), p=shares),
    )
    difficulty = (rng.random(scenes)[scene] + rng.random(len(scene))) / 2
    boxes = np.column_stack([rng.uniform(0, 2000, (len(scene), 2)), rng.uniform(30, 90, (len(scene), 2))])
    names = [f"class {number}" for number in range(classes)]
    keys, shifts = _images(rng, scenes, frames, roboflow)

    def in_frames(scene, labels, boxes, scores=None):
        rows, frame = np.divmod(np.arange(len(scene) * frames), frames)
        image = scene[rows] * frames + frame
        columns = {"images": keys[image], "labels": labels[rows], "boxes": boxes[rows] + shifts[image]}
        if scores is not None:
            columns["scores"] = scores[rows]
            if frames > 1:  # A detector flickers a little.
                columns["scores"] += rng.normal(0, 0.03, len(rows))
                columns["boxes"] += rng.normal(0, 0.5, (len(rows), 4))
        return columns | {"layout": "xywh", "names": names}

    def detect(skill):
        found = difficulty + rng.normal(0, 0.15, len(scene)) < skill
        moved = boxes + np.clip(rng.normal(size=boxes.shape) * (1 + 6 * difficulty[:, None]), -25, 25)
        clutter = np.repeat(np.arange(scenes), rng.poisson(objects, scenes))
        scores = skill - difficulty + rng.normal(0.4, 0.2, len(scene))
        columns = in_frames(
            np.append(scene[found], clutter),
            np.append(label[found], rng.choice(classes, len(clutter), p=shares)),
            np.vstack([moved[found], np.tile([3000, 3000, 50, 50], (len(clutter), 1))]),
            np.append(scores[found], rng.normal(0.35, 0.2, len(clutter))),
        )
        return boxscore.Detections.from_arrays(**columns)

    listed = rng.permutation(keys) if roboflow else keys
    return boxscore.Truth.from_arrays(**in_frames(scene, label, boxes), all_images=listed), *map(
        detect, skills
    )


def _images(rng, scenes, frames, roboflow):
    """Return each image's key, and how far the camera has moved in it."""
    scene, frame = np.divmod(np.arange(scenes * frames), frames)
    shifts = np.zeros((len(scene), 4))
    if roboflow:
        shifts[:, :2] = rng.uniform(0, 500, (len(scene), 2))
        return np.array([f"{each}_jpg.rf.{rng.bytes(16).hex()}.jpg" for each in scene]), shifts
    shifts[:, :2] = 2 * frame[:, None]
    return np.arange(len(scene)), shifts


def study(scenes, classes, frames=1, roboflow=False, *, trials, resamples):
    """Return the share of trials with each outcome."""
    rng, kind = np.random.default_rng(0), {"frames": frames, "roboflow": roboflow}
    truth, *models = draw(rng, 3000 * classes, classes, frames=min(frames, 2))
    a, b = (boxscore.evaluate(truth, detections) for detections in models)

    def holds(interval, value):
        return interval.low <= value <= interval.high

    def trial(seed):
        truth, *models = draw(rng, scenes, classes, (0.8, 0.7, 0.8), **kind)
        first, worse, equal = (boxscore.evaluate(truth, detections) for detections in models)
        settings = {"resamples": resamples, "seed": seed}
        unequal, alike = (
            boxscore.compare(first, worse, **settings),
            boxscore.compare(first, equal, **settings),
        )
        commonest = b.classes["class 0"].ap - a.classes["class 0"].ap
        return {
            "mAP covered": holds(boxscore.interval(first, **settings).map, a.map),
            "difference covered": holds(unequal.map, b.map - a.map),
            "commonest class's covered": holds(unequal.classes["class 0"], commonest),
            "false verdict": alike.verdict != "not shown",
            "false gate": alike.is_worse(),
            "loss found": unequal.verdict == "worse",
            "images grouped": unequal.groups.by is not None,
        }

    outcomes = list(map(trial, range(trials)))
    return {name: np.mean([each[name] for each in outcomes]) for name in outcomes[0]}


if __name__ == "__main__":
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--trials", type=int, default=400)
    parser.add_argument("--first", type=int, default=0, help="Begin at this row.")
    arguments = parser.parse_args()
    # A clip in which the detector finds nothing is rightly pointed out.
    warnings.simplefilter("ignore", boxscore.InputWarning)
    for row, (name, settings) in enumerate(list(SETS.items())[arguments.first :]):
        shares = study(*settings, trials=arguments.trials, resamples=1000)
        if not row:
            print("| test set |", *(f"{heading} |" for heading in shares), f"\n|---|{'--:|' * len(shares)}")
        print(f"| {name} |", *(f"{share:.1%} |" for share in shares.values()), flush=True)
