"""How often 95% intervals hold the truth: `python -m benchmarks.coverage`.

Test sets are drawn from an endless supply, with two detectors whose mistakes are partly the same.
The truth is their score on a very large set.
"""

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


def coverage(images, classes, trials, resamples):
    """Return the share of intervals that hold the truth: for one mAP, a difference, and a class's."""
    rng = np.random.default_rng(0)
    truth, *models = draw(rng, 10_000 * classes, classes)
    a, b = (boxscore.evaluate(truth, detections) for detections in models)
    covered = []
    for seed in range(trials):
        compared = boxscore.compare(*draw(rng, images, classes), resamples=resamples, seed=seed)
        pairs = (
            (boxscore.interval(compared.a, resamples=resamples, seed=seed).map, a.map),
            (compared.map, b.map - a.map),
            (compared.classes["class 0"], b.classes["class 0"].ap - a.classes["class 0"].ap),
        )
        covered.append([interval.low <= value <= interval.high for interval, value in pairs])
    return np.mean(covered, axis=0)


if __name__ == "__main__":
    print("| images | classes | mAP | difference | the commonest class's difference |\n|--:|--:|--:|--:|--:|")
    for images, classes in (20, 3), (100, 3), (500, 20), (100, 40):
        shares = coverage(images, classes, trials=300, resamples=96)
        print(f"| {images} | {classes} |", *(f"{share:.0%} |" for share in shares), flush=True)
