import json
import math

import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

import boxscore
from tests.analysis.examples import SHAPES, box, box_protocols, counts_above, flagged_scenes, ranking, tables

AIRPLANES = [1, 1, 0, 1, 0, 1, 0, 0, 0, 1]


def triple(counts):
    return counts.tp, counts.fp, counts.fn


@pytest.mark.parametrize(
    ("goal", "threshold", "counts"),
    [
        ({}, 0.985, (4, 2, 1)),
        ({"beta": 2}, 0.981, (5, 5, 0)),
        ({"beta": 0.5}, 0.989, (2, 0, 3)),
        ({"precision": 0.75}, 0.987, (3, 1, 2)),
        ({"recall": 0.8}, 0.985, (4, 2, 1)),
        ({"recall": 0.2}, 0.989, (2, 0, 3)),
        ({"score": 0.9865}, 0.9865, (3, 1, 2)),
        ({"score": 2}, 2, (0, 0, 5)),
    ],
)
def test_each_goal_on_a_worked_ranking(goal, threshold, counts):
    choice = boxscore.thresholds(ranking(AIRPLANES, 5), **goal).overall
    assert (choice.threshold, triple(choice.counts)) == (threshold, counts)


def test_shares():
    counts = boxscore.thresholds(ranking(AIRPLANES, 5, images=("a", "b")), score=0.987).overall.counts
    assert (counts.precision, counts.recall, counts.f1, counts.fp_per_image) == (0.75, 0.6, 2 / 3, 0.5)


def test_tied_scores_are_one_cutoff():
    choice = boxscore.thresholds(ranking([1, 0], 1, [0.5, 0.5]), precision=0.9).overall
    assert (choice.status, choice.threshold, choice.counts.precision) == ("unreachable", 0.5, 0.5)


def test_a_recall_out_of_reach_gets_the_closest_threshold():
    choice = boxscore.thresholds(ranking([1, 0, 1, 0], 4), recall=0.6).overall
    assert (choice.status, triple(choice.counts)) == ("unreachable", (2, 1, 2))


@pytest.mark.parametrize(("found", "status"), [(19, "few-objects"), (20, "ok"), (0, "unreachable")])
def test_a_threshold_on_few_objects_is_marked(found, status):
    assert boxscore.thresholds(ranking([1] * found + [0], 100)).overall.status == status


@pytest.mark.parametrize(
    ("scores", "threshold"),
    [([0.87654321, 0.2], 0.876), ([0.87654321, 0.8765], 0.87654), ([-1.23456, -9], -1.24), ([3e-9, 0], 3e-9)],
)
def test_thresholds_have_few_digits(scores, threshold):
    assert boxscore.thresholds(ranking([1, 0], 1, scores)).overall.threshold == threshold


def test_neighbouring_doubles_are_told_apart():
    high = math.nextafter(0.3, 1)
    assert boxscore.thresholds(ranking([1, 0], 1, [high, 0.3])).overall.threshold == high


def test_miss_rate_is_sampled_on_false_positives_over_all_images():
    # Of the nine points, four lie below one false positive in ten images, and two more below two.
    sweep = boxscore.thresholds(ranking([1, 0, 1, 0, 1], 4, images=tuple("abcdefghij"))).overall.sweep
    assert sweep.log_average_miss_rate == pytest.approx((0.75**4 * 0.5**2 * 0.25**3) ** (1 / 9))
    assert boxscore.thresholds(ranking([], 4)).overall.sweep.log_average_miss_rate == 1


@settings(max_examples=60)
@given(flagged_scenes, box_protocols, st.sampled_from([{}, {"precision": 0.6}, {"recall": 0.3}]))
def test_a_threshold_gives_the_counts_that_it_promises(scene, protocol, goal):
    found = boxscore.thresholds(boxscore.evaluate(*scene, protocol), **goal)
    for name, choice in found.classes.items():
        if choice.threshold is not None:
            assert triple(choice.counts) == counts_above(*scene, protocol, choice.threshold)[name]
    if found.overall.threshold is not None:
        real = counts_above(*scene, protocol, found.overall.threshold).values()
        assert triple(found.overall.counts) == tuple(map(sum, zip(*real, strict=True)))
    json.dumps(found.to_json(), allow_nan=False)


def test_the_saved_file_gives_the_combined_counts(tmp_path):
    truth, detections = (json.loads(path.read_text()) for path in SHAPES)
    found = boxscore.thresholds(boxscore.evaluate(truth, detections), precision=0.9)
    found.save(tmp_path / "thresholds.json")

    names = {category["id"]: category["name"] for category in truth["categories"]}
    keeps = boxscore.read_thresholds(tmp_path / "thresholds.json").keeps(
        [names[record["category_id"]] for record in detections], [record["score"] for record in detections]
    )
    kept = [record for record, keep in zip(detections, keeps, strict=True) if keep]
    real = counts_above(truth, kept, "coco", 0).values()
    assert triple(found.combined) == tuple(map(sum, zip(*real, strict=True)))
    assert found.combined.precision >= 0.9


def test_a_class_without_objects_uses_the_overall_threshold():
    objects, detections = [("cat", box(0))], [("cat", box(0), 0.8), ("dog", box(50), 0.3)]
    found = boxscore.thresholds(boxscore.evaluate(*tables(objects, detections)))
    assert (found.classes["dog"].status, found.deployed.of("dog")) == ("no-objects", 0.8)


_HEADER = '{"format": "boxscore-thresholds", "format_version": '


@pytest.mark.parametrize(
    ("text", "message"),
    [
        ("{", "not valid JSON"),
        ("[]", "not a thresholds file"),
        (_HEADER + "2}", "not in version 1"),
        (_HEADER + "1}", "`classes` must map"),
        (_HEADER + '1, "classes": {"cat": "0.5"}}', "'cat' must be a number"),
        (_HEADER + '1, "classes": {}, "default": NaN}', "'default' must be a number"),
    ],
)
def test_bad_files_are_refused(tmp_path, text, message):
    (tmp_path / "bad.json").write_text(text)
    with pytest.raises(boxscore.InputError, match=message):
        boxscore.read_thresholds(tmp_path / "bad.json")


@pytest.mark.parametrize(
    "goal", [{"precision": 90}, {"beta": 0}, {"score": math.nan}, {"recall": 0.5, "beta": 2}, {"iou": 0.9}]
)
def test_bad_goals_are_refused(goal):
    with pytest.raises(boxscore.InputError):
        boxscore.thresholds(ranking([1], 1), **goal)


def test_whole_images_have_true_negatives():
    truth = boxscore.Truth.from_arrays(
        images=[0, 1, 2, 7],
        labels=["cat"] * 4,
        boxes=[[0, 0, 9, 9]] * 4,
        crowd=[0, 0, 0, 1],
        all_images=range(8),
    )
    # Image 1 is flagged although its box is wrong, and image 7 holds only a crowd.
    boxes = [[0, 0, 9, 9], [50, 0, 59, 9], [0, 0, 9, 9], [0, 0, 9, 9], [0, 0, 9, 9]]
    detections = boxscore.Detections.from_arrays(
        images=[0, 1, 3, 4, 7], labels=["cat"] * 5, boxes=boxes, scores=[0.9, 0.8, 0.6, 0.2, 0.9]
    )
    found = boxscore.thresholds(boxscore.evaluate(truth, detections), score=0.5)
    images, best = found.images, found.images_at_best
    assert (images.tp, images.fp, images.fn, images.tn) == (2, 1, 1, 3)
    assert (images.accuracy, images.false_alarm_rate) == (5 / 7, 1 / 4)
    assert (best.threshold, best.accuracy) == (0.8, 6 / 7)
    assert "most accurate, >= 0.8" in str(found)
