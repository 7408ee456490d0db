"""Images of the shapes example as a misread target or an untrained model would give them."""

import numpy as np

SIDE = 480
UNTRAINED = {
    "random": lambda rng: rng.uniform(0, SIDE, (20, 4)),
    "one box": lambda rng: np.tile([80.0, 60, 240, 180], (20, 1)),
    "near zero": lambda rng: rng.normal(0, 0.3, (20, 4)),
    "vast": lambda rng: rng.normal(0, 1e5, (20, 4)),
}


def with_normalised_targets(images):
    """DETR's loader gives targets in fractions of the image, while its predictions are in pixels."""
    return [(pred, target | {"boxes": np.divide(target["boxes"], SIDE)}) for pred, target in images]


def untrained(images, kind):
    rng = np.random.default_rng(0)
    return [
        ({"boxes": UNTRAINED[kind](rng), "labels": rng.integers(1, 6, 20), "scores": rng.random(20)}, target)
        for _, target in images
    ]
