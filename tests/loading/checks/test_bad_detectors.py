"""A detector that is merely bad gets its low score."""

from dataclasses import replace

import numpy as np
import pytest

import boxscore
from tests.loading.checks.street import Side, coco, random_boxes, street

SETS = [(1, 60), (2, 60), (5, 30), (40, 6), (600, 1)]


def refusals(truth, found):
    return [problem.message for problem in boxscore.check(coco(truth), coco(found)).problems if problem.fatal]


@pytest.mark.parametrize(("images", "seeds"), SETS)
@pytest.mark.parametrize("largest", [30, 200, 470])
def test_random_boxes(images, seeds, largest):
    for seed in range(seeds):
        rng = np.random.default_rng([seed, images])
        classes, objects, count = (
            int(number) for number in rng.integers(1, [5, 4 * images + 1, 30 * images])
        )
        labels = np.arange(objects) % classes
        truth = Side(np.arange(objects) % images, labels, random_boxes(rng, objects, largest))
        found = Side(
            rng.choice(truth.image, count),
            rng.choice(labels, count),
            random_boxes(rng, count, largest),
            rng.random(count),
        )
        assert refusals(truth, found) == []


@pytest.mark.parametrize(("images", "seeds"), SETS)
@pytest.mark.parametrize("classes", [2, 4])
def test_good_boxes_with_random_or_constant_classes(images, seeds, classes):
    for seed in range(seeds):
        truth, found = street(images, classes, seed)
        for labels in np.random.default_rng(seed + 1000).choice(classes, len(found.label)), found.label * 0:
            assert refusals(truth, replace(found, label=labels)) == []


@pytest.mark.parametrize(("images", "seeds"), SETS)
def test_sloppy_boxes(images, seeds):
    for seed in range(seeds):
        truth, found = street(images, seed=seed, classes=2)
        noise = np.random.default_rng(seed).normal(0, 0.3, found.numbers.shape)
        numbers = np.abs(found.numbers + noise * np.tile(found.numbers[:, 2:], 2))
        assert refusals(truth, replace(found, numbers=numbers)) == []


def test_one_class_taken_for_another():
    truth, found = street()
    confused = replace(found, label=np.where(found.label == 1, 0, found.label))
    result = boxscore.evaluate(coco(truth), coco(confused))
    assert result.classes["kind 1"].ap == 0
    assert result.warnings == ()


def test_nothing_to_find_or_nothing_found():
    truth, found = street()
    assert boxscore.evaluate(coco(truth), []).map == 0
    assert np.isnan(boxscore.evaluate(coco(truth) | {"annotations": []}, coco(found)).map)
