"""VOC's own XML counts pixels from 1, and frameworks subtract that."""

import numpy as np
import pytest

from boxscore import evaluate, read_truth
from tests.loading.exports import CORNERS, PERFECT, Picture, Thing, coco_of, found_in, voc, yolo
from tests.refusals import refused

CONVENTIONS = {"Ultralytics": ("1", [1, 1, 1, 1]), "detectron2": ("1,1,0,0", [1, 1, 0, 0])}


def scattered(count=80):
    """Return pictures whose things are from 12 to 180 pixels across."""
    rng = np.random.default_rng(0)

    def thing(column):
        corner, size = rng.integers(3, 15, 2) + np.array([200 * column, 0]), 12 * 15 ** rng.random()
        return Thing(["cat", "dog"][column % 2], [*corner.tolist(), *(corner + int(size)).tolist()])

    return [Picture(f"p{at}", list(map(thing, range(4)))) for at in range(count)]


PICTURES = scattered()


@pytest.fixture(scope="module")
def truth(tmp_path_factory):
    return read_truth(voc(tmp_path_factory.mktemp("voc"), PICTURES))


def moved(pictures, offset):
    def things(picture):
        return [Thing(thing.label, np.subtract(thing.box, offset).tolist()) for thing in picture.things]

    return [Picture(picture.stem, things(picture)) for picture in pictures]


def detector(offset, error=0, seed=0):
    """Return detections whose edges err by a share of their box's side."""
    found = found_in(PICTURES)
    sides = (found.xmax - found.xmin).to_numpy()[:, None]
    found[CORNERS] += np.random.default_rng(seed).normal(0, error, (len(found), 4)) * sides - offset
    return found


@pytest.mark.parametrize("framework", CONVENTIONS)
@pytest.mark.parametrize(("error", "seed"), [(0, 0), (0.02, 0), (0.04, 1), (0.04, 2), (0.06, 3)])
def test_the_offset_is_refused_and_its_flag_gives_the_right_number(truth, framework, error, seed):
    flag, offset = CONVENTIONS[framework]
    with refused(f"as {framework} does.*Pass --gt-offset {flag} to"):
        evaluate(truth, detector(offset, error, seed))
    settled = evaluate(truth, found := detector(offset, error, seed), gt_offset=flag)
    right = evaluate(coco_of(moved(PICTURES, offset)), found)
    assert (settled.map, settled.warnings) == (pytest.approx(right.map), ())
    assert error or settled.map == PERFECT


@pytest.mark.parametrize("error", [0, 0.02, 0.05, 0.1])
def test_xml_that_counts_from_0_is_scored(truth, error):
    for seed in range(5):
        assert evaluate(truth, detector(0, error, seed)).warnings == ()


@pytest.mark.parametrize("bias", [[1, 1, -1, -1], [-1, -1, 1, 1], [2, 0, 2, 0], [3, 3, 3, 3]])
def test_another_bias_is_the_detectors_own(truth, bias):
    assert evaluate(truth, detector(bias, 0.02)).map < 0.9


def test_predictions_saved_as_yolo_text(tmp_path):
    few = PICTURES[:2]
    for path in yolo(tmp_path / "dt", moved(few, 1), ["cat", "dog"]).iterdir():
        path.write_text(path.read_text().replace("\n", " 0.5\n") + " 0.6")
    (tmp_path / "names.txt").write_text("cat\ndog\n")
    inputs, names = (voc(tmp_path / "gt", few), tmp_path / "dt"), tmp_path / "names.txt"
    with refused("--gt-offset 1 "):
        evaluate(*inputs, dt_format="yolo", dt_names=names)
    assert evaluate(*inputs, dt_format="yolo", dt_names=names, gt_offset=1).map == PERFECT


def test_it_is_scored_where_it_costs_nothing_or_the_user_says_so(truth):
    assert evaluate(truth, detector(1), "voc12").map == PERFECT
    vouched = evaluate(truth, detector(1), gt_offset=0)
    assert vouched.map == evaluate(coco_of(PICTURES), detector(1)).map < 0.9


@pytest.mark.parametrize("value", ["one", [1, 1], float("nan")])
def test_an_offset_that_is_none(truth, value):
    with refused("--gt-offset is one number of pixels, or four"):
        evaluate(truth, detector(0), gt_offset=value)
