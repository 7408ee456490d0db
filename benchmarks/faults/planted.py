"""Faults of a pipeline. Each takes a sound set and flags for the images that it strikes."""

from dataclasses import replace

import numpy as np

from benchmarks.faults.sets import Set


def _changing(side, column, change):
    def plant(scene: Set, struck):
        rows = getattr(scene, side)
        values, chosen = getattr(rows, column).copy(), struck[rows.image]
        values[chosen] = change(values[chosen], scene.sizes[rows.image[chosen]], scene)
        return replace(scene, **{side: replace(rows, **{column: values})})

    return plant


def _boxes(move, side="found"):
    """`move` takes left, top, width and height, then the image's width and height."""
    return _changing(side, "boxes", lambda boxes, sizes, _: np.column_stack(move(*boxes.T, *sizes.T)))


def _labels(change):
    return _changing("found", "label", lambda labels, _, scene: change(labels, scene.classes))


def _angles(change):
    return _changing("found", "angle", lambda angles, *_: change(angles))


def _images(change):
    return _changing("found", "image", lambda images, _, scene: change(images, len(scene.sizes)))


def _letterboxed(x, y, w, h, across, down):
    scale = 512 / np.maximum(across, down)
    return x * scale + (512 - across * scale) / 2, y * scale + (512 - down * scale) / 2, w * scale, h * scale


# These keep a shape's form, so they apply to masks and oriented boxes too.
OF_ANY_SHAPE = {
    "half the size": _boxes(lambda x, y, w, h, *_: (x / 2, y / 2, w / 2, h / 2)),
    "a third larger": _boxes(lambda x, y, w, h, *_: (x * 4 / 3, y * 4 / 3, w * 4 / 3, h * 4 / 3)),
    "letterboxed to 512": _boxes(_letterboxed),
    "short side 800": _boxes(lambda x, y, w, h, *size: [v * 800 / np.minimum(*size) for v in (x, y, w, h)]),
    "a crop's offset": _boxes(lambda x, y, w, h, *_: (x - 120, y - 70, w, h)),
    "upside down": _boxes(lambda x, y, w, h, across, down: (x, down - y - h, w, h)),
    "a flip left undone": _boxes(lambda x, y, w, h, across, down: (across - x - w, y, w, h)),
    "on the previous image": _images(lambda images, count: (images - 1) % count),
    "on any image": _images(lambda images, count: np.random.default_rng(0).permutation(count)[images]),
    "class ids from 1": _labels(lambda labels, count: labels + 1),
    "classes in another order": _labels(lambda labels, count: (labels * 5 + 3) % count),
    "lost": lambda scene, struck: replace(scene, found=scene.found[~struck[scene.found.image]]),
    "saved twice": lambda scene, struck: replace(
        scene, found=scene.found + scene.found[struck[scene.found.image]]
    ),
}
OF_BOXES = {
    "corners": _boxes(lambda x, y, w, h, *_: (x, y, x + w, y + h)),
    "centres": _boxes(lambda x, y, w, h, *_: (x + w / 2, y + h / 2, w, h)),
    "truth in corners": _boxes(lambda x, y, w, h, *_: (x, y, x + w, y + h), "truth"),
    "truth in centres": _boxes(lambda x, y, w, h, *_: (x + w / 2, y + h / 2, w, h), "truth"),
    "y before x": _boxes(lambda x, y, w, h, *_: (y, x, h, w)),
    "corners with y first": _boxes(lambda x, y, w, h, *_: (y, x, y + h, x + w)),
    "per cent": _boxes(
        lambda x, y, w, h, across, down: (100 * x / across, 100 * y / down, 100 * w / across, 100 * h / down)
    ),
    "YOLO's fractions": _boxes(
        lambda x, y, w, h, across, down: ((x + w / 2) / across, (y + h / 2) / down, w / across, h / down)
    ),
    "stretched to 300 x 300": _boxes(
        lambda x, y, w, h, across, down: (300 * x / across, 300 * y / down, 300 * w / across, 300 * h / down)
    ),
    "EXIF rotation": _boxes(lambda x, y, w, h, across, down: (y, across - x - w, h, w)),
    "centres at half the size": _boxes(lambda x, y, w, h, *_: (x / 2 + w / 4, y / 2 + h / 4, w / 2, h / 2)),
}
OF_ORIENTED_BOXES = {
    "angles the other way": _angles(np.negative),
    "angles a quarter turn off": _angles(lambda angles: angles + np.pi / 2),
    "radians as degrees": _angles(np.radians),
}
FAULTS = {"bbox": OF_ANY_SHAPE | OF_BOXES, "segm": OF_ANY_SHAPE, "obb": OF_ANY_SHAPE | OF_ORIENTED_BOXES}


def struck_images(rng, count, share, pattern):
    """Flag a share of the images: a `run` of them, or `scattered` ones."""
    size, struck = max(round(share * count), 1), np.zeros(count, bool)
    first = rng.integers(count - size + 1)
    struck[np.arange(first, first + size) if pattern == "run" else rng.permutation(count)[:size]] = True
    return struck
