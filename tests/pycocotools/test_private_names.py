"""Names that pycocotools does not document, and published code uses."""

from importlib import import_module

import numpy as np
import pytest

from tests.pycocotools.libraries import assert_same

PACKAGES = "boxscore.pycocotools", "pycocotools"


@pytest.mark.parametrize(
    ("function", "shapes"),
    [
        ("frBbox", np.array([[1.0, 2, 4.5, 3], [0, 0, 0, 0]])),
        ("frPoly", [[1, 1, 8, 1, 1, 5], [2, 2, 4, 4]]),
        ("frPoly", np.array([[1.0, 1, 8, 1, 1, 5]])),
        ("frUncompressedRLE", [{"size": [6, 9], "counts": [7, 20, 27]}]),
    ],
)
def test_mask_conversions(function, shapes):
    assert_same(*(getattr(import_module(f"{name}._mask"), function)(shapes, 6, 9) for name in PACKAGES))


def test_what_is_array_like():
    values = [], "id", {1}, np.arange(2), 3, np.int64(3), iter([]), None
    assert_same(*(list(map(import_module(f"{name}.coco")._isArrayLike, values)) for name in PACKAGES))


def test_a_star_import_brings_the_modules_too():
    ours, theirs = {}, {}
    for name, names in zip(PACKAGES, (ours, theirs), strict=True):
        exec(f"from {name}.cocoeval import *", names)
    assert ours.keys() == theirs.keys()
    assert {name for name in ours if ours[name] is not theirs[name]} == {"COCOeval", "Params", "maskUtils"}
