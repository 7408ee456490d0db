import pickle

import numpy as np
import pytest
from pycocotools import mask as theirs

from boxscore._util.errors import InputError
from boxscore.pycocotools import mask as ours
from tests.geometry.samples import random_mask, random_polygon

pytestmark = pytest.mark.filterwarnings("ignore::DeprecationWarning:pycocotools")

SMALL = {"size": [2, 3], "counts": b"231"}


def same(name, *arguments):
    """Call both libraries, and require the same values in the same types and memory order."""
    expected, actual = getattr(theirs, name)(*arguments), getattr(ours, name)(*arguments)
    assert type(actual) is type(expected)
    if isinstance(expected, np.ndarray):
        np.testing.assert_array_equal(actual, expected, strict=True)
        assert actual.flags.f_contiguous == expected.flags.f_contiguous
        assert actual.flags.writeable
    else:
        assert actual == expected
    return actual


@pytest.mark.parametrize("seed", range(40))
def test_functions_of_masks(seed):
    rng = np.random.default_rng(seed)
    height, width = rng.integers(1, 70, 2)
    stack = np.asfortranarray(np.dstack([random_mask(rng, height, width) for _ in range(7)]), np.uint8)
    rles = same("encode", stack)
    assert same("encode", stack[:, :, 0].view(bool)) == same("encode", stack[:, :, 0] * 255) == rles[0]
    for name in "decode", "area", "toBbox":
        same(name, rles)
        same(name, rles[0])
        same(name, {"size": (height, width), "counts": rles[1]["counts"].decode()})
    for count in range(8):
        same("merge", rles[:count])
        same("merge", rles[:count], True)
    same("iou", rles[:4], rles[2:], rng.integers(0, 2, 5).tolist())


@pytest.mark.parametrize("seed", range(20))
def test_polygons_and_boxes(seed):
    rng = np.random.default_rng(seed)
    height, width = rng.integers(1, 300, 2).tolist()
    same("frPyObjects", [random_polygon(rng, height, width) for _ in range(250)], height, width)
    boxes = rng.uniform(-20, 200, (50, 4)).round(seed % 3)
    same("frPyObjects", boxes, height, width)
    same("iou", boxes[:30], boxes[20:].tolist(), rng.random(30) < 0.3)


def test_steep_edges_that_start_far_away():
    rng = np.random.default_rng(0)
    same("frPyObjects", (rng.uniform(-1, 1, (60, 3, 2)) * (60, 20_000)).reshape(60, 6).tolist(), 90, 40)


def test_the_largest_mask():
    side = 65_535
    counts = [5, 2**31, 7, 1, 0, 0, side * side - 2**31 - 13]
    rle = ours.frPyObjects({"size": [side, side], "counts": counts}, side, side)
    assert ours.area(rle) == 2**31 + 1
    assert ours.toBbox(rle).tolist() == [0, 0, 2**31 // side + 1, side]
    assert ours.iou([rle], [rle], [0]) == 1


@pytest.mark.parametrize(
    "call",
    [
        ("frPyObjects", [[1, 1, 4, 1, 4, 3, 1], [1, 1], [], [1, 1, 3, 3]], 5.0, 6.0),
        ("frPyObjects", [np.array([0, 0, 6, 0, 6, 5, 0, 5])], 5, 6),
        ("frPyObjects", [[1, 1, 4, 1, 4, 3]], 0, 0),
        ("frPyObjects", {"size": [2, 3], "counts": [2, 0, 3, 1]}, 9, 9),
        ("frPyObjects", [{"size": (2, 3), "counts": np.array([0, 6])}], 2, 3),
        ("frPyObjects", {"size": [2, 3], "counts": [2.0, 4.0]}, 2, 3),
        ("frPyObjects", {"size": [2, 3], "counts": [2, 4.0]}, 2, 3),
        ("encode", np.zeros((0, 3), np.uint8)),
        ("encode", np.zeros((2, 3, 0), np.uint8)),
        ("area", []),
        ("toBbox", []),
        ("merge", [SMALL, {"size": [3, 2], "counts": "6"}]),
        ("iou", [], [SMALL], [0]),
        ("iou", np.zeros((1, 4)), np.zeros((0, 4)), []),
        ("iou", [[0, 0, 0, 0]], [[0, 0, 0, 0]], [0]),
        ("iou", [SMALL], [{"size": [3, 2], "counts": "06"}, {"size": [3, 2], "counts": "6"}], [0, 0]),
    ],
)
def test_edge_cases(call):
    same(*call)


def test_calls_that_pycocotools_gets_wrong_or_refuses():
    assert ours.area([SMALL] * 300).tolist() == [3] * 300
    assert ours.encode(np.array([[0, 1, 2], [0, 3, 0]], np.uint8)) == SMALL
    assert ours.area(ours.frPyObjects([[1, 1, 3, 2]], 5, 6)).tolist() == [0]
    assert ours.frPyObjects([], 5, 6) == []
    assert ours.decode([]).shape == (0, 0, 0)
    assert ours.toBbox({"size": [2, 3], "counts": "204"}).tolist() == [0, 0, 0, 0]


@pytest.mark.parametrize("counts", ["", "22", "28", "2O5", "23P", "2 4", "2~4", "é", "o" * 20 + "0", None])
@pytest.mark.parametrize("name", ["decode", "area", "toBbox", "merge"])
def test_corrupt_runs_are_refused(name, counts):
    with pytest.raises(InputError, match="Invalid RLE"):
        getattr(ours, name)([SMALL, {"size": [2, 3], "counts": counts}])


@pytest.mark.parametrize(
    ("call", "message"),
    [
        (("decode", [SMALL, {"size": [3, 3], "counts": "9"}]), "same size"),
        (("decode", {"size": [70_000, 70_000], "counts": "0"}), "at most"),
        (("area", {"size": [-2, -3], "counts": "6"}), "at most"),
        (("encode", np.zeros((2, 2))), "uint8 or bool"),
        (("frPyObjects", [[0, 0, np.nan, 1, 2, 2]], 5, 5), "must be numbers"),
        (("frPyObjects", np.zeros((1, 3)), 5, 5), "A box is"),
        (("frPyObjects", SMALL, 2, 3), "compressed already"),
        (("frPyObjects", {"size": [2, 3], "counts": [2, 9]}, 2, 3), "Invalid RLE"),
        (("frPyObjects", {"size": [], "counts": [6]}, 2, 3), "height and width"),
        (("area", {"size": (6,), "counts": "6"}), "height and width"),
        (("iou", [SMALL], [[0, 0, 1, 1]], [0]), "both be masks"),
        (("iou", [[0, 0, 1]], [[0, 0, 1, 1]], [0]), "shape"),
    ],
)
def test_bad_arguments_are_refused(call, message):
    with pytest.raises(InputError, match=message):
        getattr(ours, call[0])(*call[1:])


def test_each_truth_needs_a_crowd_flag():
    with pytest.raises(AssertionError, match="same length"):
        ours.iou([SMALL], [SMALL], [])


def test_functions_can_be_sent_to_workers():
    assert pickle.loads(pickle.dumps(ours.area))(rleObjs=SMALL) == 3
