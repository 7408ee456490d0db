"""Calibration, the worst images, label mistakes and subsets."""

import json
import math

import pytest

import boxscore
from tests.analysis.examples import SHAPES, box, ranking, tables


def test_calibration():
    table = boxscore.errors(ranking([1, 1, 0, 1, 0], 3, [1, 0.9, 0.8, 0.5, 0.1]), bins=2).calibration
    assert table.count.tolist() == [1, 4]
    assert table.mean_score.tolist() == pytest.approx([0.1, 0.8])
    assert table.precision.tolist() == [0, 0.75]
    assert table.ece == pytest.approx((0.1 + 4 * 0.05) / 5)


@pytest.mark.parametrize("bins", [7, 10, 100, 1000])
def test_a_score_on_an_edge_lies_in_the_bin_above_it(bins):
    edges = [step / bins for step in range(bins, -1, -1)]
    scores = edges + [math.nextafter(edge, 0) for edge in edges[:-1]]
    table = boxscore.errors(ranking([0] * len(scores), 1, scores), bins=bins).calibration
    assert table.count.tolist() == [2] * (bins - 1) + [3]


def test_scores_that_are_no_probabilities_have_no_calibration():
    errors = boxscore.errors(ranking([1, 0], 1, [7.5, -2]))
    assert errors.calibration is None
    assert "outside 0 to 1" in str(errors)


def test_worst_images():
    truth = boxscore.Truth.from_arrays(
        images=list("abbcc"), labels=[0] * 5, boxes=[box(0), box(0), box(50), box(0), box(50)]
    )
    found = boxscore.Detections.from_arrays(
        images=list("abc"), labels=[0] * 3, boxes=[box(0), box(0), box(99)], scores=[1] * 3
    )
    worst = boxscore.errors(boxscore.evaluate(truth, found)).images.worst()
    assert [(row["name"], row["tp"], row["fp"], row["fn"]) for row in worst] == [
        ("c", 0, 1, 2),
        ("b", 1, 0, 1),
    ]


def test_label_mistakes_rank_by_suspicion():
    objects = [("cat", box(0)), ("dog", box(100)), ("cat", box(200))]
    detections = [
        ("cat", box(0), 0.6),
        ("dog", box(0), 0.99),
        ("cat", box(100), 0.9),
        ("cat", box(206), 0.7),
        ("cat", box(300), 0.8),
        ("cat", box(400), 0.5),
    ]
    mistakes = boxscore.errors(boxscore.evaluate(*tables(objects, detections))).label_mistakes.likeliest()
    assert [(found.kind, found.labelled, found.score) for found in mistakes] == [
        ("wrong-class", "dog", 0.9),
        ("unlabelled", None, 0.8),
        ("misplaced", "cat", 0.7),
        ("unlabelled", None, 0.5),
        ("wrong-class", "cat", 0.99),  # The detector also finds it as labelled.
    ]
    first = mistakes[0]
    assert (first.suspicion, first.fix) == (pytest.approx(0.9**0.5), "Change its class to cat.")
    assert first.detected_box == first.labelled_box == tuple(box(100))


@pytest.mark.parametrize(
    "options", [{}, {"ignore": "star", "class_iou": {"star": 0.9}}, {"class_agnostic": True}]
)
def test_a_subset_scores_as_its_images_alone(options):
    names = [image["file_name"] for image in json.loads(SHAPES[0].read_text())["images"][:7]]
    result = boxscore.evaluate(*SHAPES, **options)
    subset = boxscore.errors(result, subsets={"first": names}).subsets["first"]
    assert subset.map == boxscore.evaluate(*SHAPES, image_list=names, **options).map != result.map


@pytest.mark.parametrize(
    ("options", "message"),
    [
        ({"subsets": {"night": ["nowhere.png"]}}, "Subset 'night'.*nowhere"),
        ({"subsets": {"night": []}}, "lists no images"),
        ({"subsets": {"night": "absent.txt"}}, "absent.txt"),
        ({"bins": 2.5}, "whole number"),
        ({"bins": 10**9}, "at most 1,000"),
        ({"background_iou": 0}, "above 0"),
    ],
)
def test_bad_options_are_refused(options, message):
    with pytest.raises(boxscore.InputError, match=message):
        boxscore.errors(boxscore.evaluate(*SHAPES), **options)
