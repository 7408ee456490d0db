from itertools import permutations

import numpy as np
import pytest
import shapely

from boxscore import geometry
from boxscore._util.errors import InputError
from boxscore.protocols import benchmarks
from boxscore.tables.objects import Detections, Truth
from tests.geometry.samples import all_overlaps, one_image

DOTA = benchmarks.named("dota")
SQUARE = [(0, 0), (4, 0), (4, 4), (0, 4)]


def overlaps(true, found, **options):
    truth, detections = (
        one_image(Truth, len(true), quads=true),
        one_image(Detections, len(found), quads=found),
    )
    return all_overlaps(truth, detections, DOTA, **options)


@pytest.mark.parametrize("seed", range(4))
@pytest.mark.parametrize("on_grid", [False, True])
@pytest.mark.parametrize("offset", [0, -20_000])
def test_overlap_is_that_of_shapely(seed, on_grid, offset):
    rng = np.random.default_rng(seed)
    # A coarse grid makes shared edges, repeated corners and corners in line.
    quads = (rng.integers(0, 5, (200, 4, 2)) if on_grid else rng.uniform(0, 50, (200, 4, 2))) + offset
    quads = quads[shapely.is_valid(shapely.polygons(quads))][:50]
    shapes = shapely.polygons(quads)
    areas, regions = shapely.area(shapes), rng.random(50) < 0.2
    assert (areas < 0.99 * shapely.area(shapely.convex_hull(shapes))).any()
    shared = shapely.area(shapely.intersection(shapes[:, None], shapes))
    expected = shared / np.where(regions, areas[:, None], areas[:, None] + areas - shared)

    actual = overlaps(quads, quads, regions=regions)
    np.testing.assert_allclose(actual, expected, rtol=0, atol=1e-9)
    pruned = overlaps(quads, quads, regions=regions, floor=0.5)
    np.testing.assert_array_equal(pruned * (pruned >= 0.5), actual * (actual >= 0.5))
    prepared = geometry.prepare(one_image(Truth, 50, quads=quads), one_image(Detections, 0, quads=[]), DOTA)
    np.testing.assert_allclose(prepared.truth.area, areas, rtol=1e-9)
    np.testing.assert_array_equal(prepared.truth.bounds.xyxy, shapely.bounds(shapes))


def test_the_corners_of_a_convex_shape_may_come_in_any_order():
    orders = list(permutations([(0, 1), (7, 0), (9, 5), (2, 4)]))
    assert (overlaps(orders, orders) == 1).all()


def test_shapes_without_area_overlap_nothing():
    flat = [[(1, 1)] * 4, [(0, 0), (1, 1), (3, 3), (2, 2)], [(0, 0), (4, 0), (0, 0), (0, 4)]]
    assert not overlaps([*flat, SQUARE], flat, regions=[0, 1, 0, 1]).any()


def test_upright_boxes_stand_in():
    truth = one_image(Truth, 1, boxes=[[0, 0, 4, 4]])
    diamond = one_image(Detections, 1, quads=[[2, 0, 4, 2, 2, 4, 0, 2]])
    assert all_overlaps(truth, diamond, DOTA) == 0.5


@pytest.mark.parametrize(
    ("quads", "message"),
    [([SQUARE, [(np.nan, 0)] * 4], "row 2: corners must be numbers"), ([[1] * 5] * 2, "must have the shape")],
)
def test_unusable_corners_are_refused(quads, message):
    with pytest.raises(InputError, match=message):
        overlaps(quads, [SQUARE])
