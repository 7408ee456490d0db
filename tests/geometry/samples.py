"""Seeded shapes, and ways to measure them, for the tests of geometries."""

import numpy as np

from boxscore import geometry


def random_polygon(rng, height, width):
    """Any outline: concave, self-crossing, partly outside, on or off the grid, or degenerate."""
    corners = rng.integers(3, 12)
    reach = rng.choice([0.1, 0.6, 3])
    points = (rng.uniform(0, 1, 2) + rng.uniform(-reach, reach, (corners, 2))) * (width, height)
    grid = rng.choice([1, 2, 10, 100, 2**30])
    points = np.round(points * grid) / grid
    if rng.random() < 0.2:
        points[1] = points[0]
    return points.ravel().tolist()


def random_mask(rng, height, width):
    """Noise, a block, or all of one value."""
    if rng.random() < 0.5:
        return rng.random((height, width)) < rng.choice([0, 0.03, 0.5, 0.97, 1])
    mask = np.zeros((height, width), bool)
    (top, bottom), (left, right) = (np.sort(rng.integers(0, side + 1, 2)) for side in (height, width))
    mask[top:bottom, left:right] = True
    return mask


def all_overlaps(truth, detections, protocol, regions=None, floor=0.0):
    """Return the (detections, truths) matrix of tables that hold one image."""
    rows, truth_rows = np.indices((len(detections), len(truth)), np.int32).reshape(2, -1)
    regions = np.zeros(len(truth), bool) if regions is None else np.asarray(regions, bool)
    measure = geometry.prepare(truth, detections, protocol).measure
    return measure(rows, truth_rows, regions, floor).reshape(len(detections), len(truth))


def one_image(kind, count, **shapes):
    """Return a `Truth` or `Detections` whose rows share an image and a class."""
    scores = {"scores": np.ones(count)} if "score" in kind.__annotations__ else {}
    return kind.from_arrays(images=[1] * count, labels=[1] * count, **scores, **shapes)
