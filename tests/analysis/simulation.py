"""Test sets drawn from an endless supply, with two detectors whose mistakes are partly the same."""

import numpy as np

import boxscore


def draw(rng, images, classes=3, skills=(0.8, 0.7), objects=3):
    """Return the truth, then detections for each skill. Class `c` is drawn in proportion to 1 / (c + 1)."""
    shares = 1 / np.arange(1, classes + 1)
    shares /= shares.sum()
    image = np.repeat(np.arange(images), rng.poisson(objects, images))
    # Objects of one image tend to share a class and a difficulty, so they are not independent.
    label = np.where(
        rng.random(len(image)) < 0.5,
        rng.choice(classes, images, p=shares)[image],
        rng.choice(classes, len(image), p=shares),
    )
    difficulty = (rng.random(images)[image] + rng.random(len(image))) / 2
    boxes = np.column_stack([rng.uniform(0, 2000, (len(image), 2)), rng.uniform(30, 90, (len(image), 2))])
    names = [f"class {number}" for number in range(classes)]
    truth = boxscore.Truth.from_arrays(
        images=image, labels=label, boxes=boxes, layout="xywh", names=names, all_images=range(images)
    )

    def detect(skill):
        found = difficulty + rng.normal(0, 0.15, len(image)) < skill
        moved = boxes + np.clip(rng.normal(size=boxes.shape) * (1 + 6 * difficulty[:, None]), -25, 25)
        clutter = np.repeat(np.arange(images), rng.poisson(objects, images))
        scores = skill - difficulty + rng.normal(0.4, 0.2, len(image))
        return boxscore.Detections.from_arrays(
            images=np.append(image[found], clutter),
            labels=np.append(label[found], rng.choice(classes, len(clutter), p=shares)),
            boxes=np.vstack([moved[found], np.tile([3000, 3000, 50, 50], (len(clutter), 1))]),
            scores=np.append(scores[found], rng.normal(0.35, 0.2, len(clutter))),
            layout="xywh",
            names=names,
        )

    return truth, *map(detect, skills)
