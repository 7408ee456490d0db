import json
import math
from dataclasses import astuple

import numpy as np
import pytest

import boxscore
from benchmarks.coverage import draw
from boxscore import Detections, Truth
from tests.analysis.examples import BLURRY, SHARP, TRUTH

BOX = [0, 0, 10, 10]


def cats(images):
    return Truth.from_arrays(images=images, labels=["cat"] * len(images), boxes=[BOX] * len(images))


def found(images, labels=None, scores=None):
    count = len(images)
    return Detections.from_arrays(
        images=images, labels=labels or ["cat"] * count, boxes=[BOX] * count, scores=scores or [0.5] * count
    )


def test_swapping_the_models_mirrors_everything():
    forth, back = boxscore.compare(TRUTH, SHARP, BLURRY), boxscore.compare(TRUTH, BLURRY, SHARP)
    assert (forth.verdict, back.verdict) == ("worse", "better")
    assert forth.map.difference == boxscore.evaluate(TRUTH, BLURRY).map - boxscore.evaluate(TRUTH, SHARP).map
    assert (forth.map.low, forth.map.high) == pytest.approx((-back.map.high, -back.map.low))
    assert {name: each.b for name, each in forth.classes.items()} == {
        name: each.ap for name, each in forth.b.classes.items()
    }
    assert [(each.name, each.change) for each in forth.images] == [(e.name, -e.change) for e in back.images]


def test_both_models_see_the_same_draws():
    compared = boxscore.compare(TRUTH, SHARP, SHARP)
    assert (compared.map.low, compared.map.high, compared.verdict, compared.images) == (0, 0, "not shown", ())
    assert not compared.is_worse()


def test_equal_skill_is_not_shown_to_differ():
    compared = boxscore.compare(*draw(np.random.default_rng(0), 200, skills=(0.8, 0.8)), resamples=100)
    assert compared.map.difference != 0
    assert compared.verdict == "not shown"


def test_each_model_adds_images_and_classes_of_its_own():
    images = list(range(10, 20))
    a = found([*images, 1, 10], ["cat"] * 11 + ["ant"], [0.5] * 10 + [0.9, 0.9])
    b = found([*images, 2, 2, 30, 11], ["cat"] * 13 + ["bee"], [0.5] * 10 + [0.9] * 4)
    compared = boxscore.compare(cats(images), a, b, "voc12", unknown_images="background", ignore="ant")
    assert list(compared.classes) == ["cat"]
    assert (compared.map.a, compared.map.b) == pytest.approx((10 / 11, 10 / 13))
    assert [(each.name, astuple(each.a), astuple(each.b)) for each in compared.images] == [
        ("2", (0, 0, 0), (0, 2, 0)),
        ("1", (0, 1, 0), (0, 0, 0)),
        ("30", (0, 0, 0), (0, 1, 0)),
    ]
    assert any(warning.startswith("B: ") and "bee" in warning for warning in compared.warnings)


def test_a_model_without_detections_is_worse():
    compared = boxscore.compare(TRUTH, SHARP, [])
    assert compared.verdict == "worse"
    assert all(each.b.tp == each.b.fp == 0 for each in compared.images)
    assert "B none" in str(compared)
    assert compared.to_json()["score_thresholds"]["b"] is None


@pytest.mark.parametrize(
    "truth", [cats([1, 2]), Truth.from_arrays(images=[], labels=[], boxes=[], all_images=[1])]
)
def test_too_few_images_give_no_interval_and_no_passed_gate(truth):
    compared = boxscore.compare(truth, found([1]), found([1]))
    assert math.isnan(compared.map.low)
    assert "no interval" in str(compared)
    json.dumps(compared.to_json(), allow_nan=False)
    with pytest.raises(boxscore.InputError, match="at least 5 images"):
        compared.is_worse()


def test_a_class_threshold_may_name_a_class_that_only_one_model_reports():
    a, b = found([1]), found([1, 1], ["cat", "bee"])
    compared = boxscore.compare(cats([1]), a, b, class_iou={"bee": 0.9})
    assert compared.a.protocol == compared.b.protocol
    assert "own IoU for bee=0.9" in str(compared)
