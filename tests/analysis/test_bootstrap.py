import math
import tracemalloc
from dataclasses import replace

import numpy as np
import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

import boxscore
from benchmarks.coverage import draw, study
from boxscore.analysis.bootstrap import Bootstrap, Spread, own_estimates, student_t
from boxscore.analysis.resampler import Resampler
from boxscore.protocols.benchmarks import COCO, PROTOCOLS
from boxscore.protocols.rules import Metric
from boxscore.render.summary import summary
from boxscore.render.terminal import as_text
from tests.scenes import scenes

LVIS_LISTS = ("neg_category_ids", "not_exhaustive_category_ids")


def with_shapes(record):
    x, y, width, height = record["bbox"]
    corners = [x, y, x + width, y, x + width, y + height, x, y + height]
    return record | {"segmentation": [corners], "keypoints": [x, y, 2, x + width, y + height, 2]}


def repeated(truth, detections, counts):
    """Return the scene with each image there as often as `counts` says, by its id."""

    def copies(records, field):
        return [r | {field: 100 * r[field] + copy} for r in records for copy in range(counts[r[field]])]

    objects = [record | {"id": n} for n, record in enumerate(copies(truth["annotations"], "image_id"), 1)]
    return truth | {"images": copies(truth["images"], "id"), "annotations": objects}, copies(
        detections, "image_id"
    )


@pytest.mark.parametrize(
    "options",
    [
        *({"protocol": name} for name in PROTOCOLS),
        {"iou": np.linspace(0.1, 0.9, 20), "max_dets": 2},
        {"class_agnostic": True},
        {"iou_type": "segm"},
        {"iou_type": "keypoints", "keypoint_sigmas": [0.2, 0.2]},
    ],
    ids=lambda options: options.get("protocol") or options.get("iou_type") or next(iter(options)),
)
@settings(max_examples=15)
@given(scenes(cells=(4,), flags=("iscrowd", "ignore"), image_lists=LVIS_LISTS), st.randoms())
def test_a_weighted_resample_equals_evaluating_the_repeated_images(options, scene, random):
    truth, detections = scene
    truth["images"] = [image | {"width": 64, "height": 64} for image in truth["images"]]
    truth["annotations"] = [
        with_shapes(record) | {"num_keypoints": 2, "vis_ratio": 1} for record in truth["annotations"]
    ]
    scores = random.sample(range(1, 100), len(detections))
    detections = [
        with_shapes(r) | {"score": score / 100} for r, score in zip(detections, scores, strict=True)
    ]
    # Repeating an image can make a coincidence look like evidence of another reading.
    options = options | {"gt_boxes": "xywh", "dt_boxes": "xywh", "class_map": 0}
    result = boxscore.evaluate(truth, detections, **options)
    counts = {key: random.randint(0, 3) for key in result.tables.images.keys}
    counts[truth["annotations"][0]["image_id"]] += 1

    model = Resampler.of(result)
    weighted = model.resampled(np.array([[count] for count in counts.values()], np.int32))[0]
    real = boxscore.evaluate(*repeated(truth, detections, counts), **options)
    expected = [real.classes[result.class_list.name(label)].ap for label in model.labels]
    mean_ap = real.map
    if real.lower_is_better():
        mean_ap = np.ma.masked_invalid(expected).mean() if np.isfinite(expected).any() else np.nan
    assert weighted == pytest.approx([mean_ap, *expected], abs=1e-12, nan_ok=True)


def test_a_cap_over_the_whole_set_keeps_the_same_detections():
    truth, detections, _ = draw(np.random.default_rng(0), 30)
    result = boxscore.evaluate(truth, detections, replace(COCO, max_dets_per_class=10))
    doubled = Resampler.of(result).resampled(np.full((30, 1), 2, np.int32))[0, 1:]
    assert doubled == pytest.approx([scores.ap for scores in result.classes.values()])


def test_intervals_cover_the_truth_about_as_often_as_they_claim():
    # Three standard errors of 200 trials to either side of 95%.
    shares = study(40, 3, trials=200, resamples=48)
    assert [share for name, share in shares.items() if "covered" in name] == pytest.approx(
        [0.95] * 3, abs=0.046
    )
    assert shares["images grouped"] == 0


def test_one_models_interval_allows_for_more_bias_than_the_resamples_show():
    # Resamples that all lie a point too high, and so have no spread.
    spread = Spread(np.full(2, 0.5), np.full(2, 0.01), np.zeros(2), np.full(2, 50), np.full(20, 0.51))
    model = Resampler.of(boxscore.evaluate(*draw(np.random.default_rng(0), 5, classes=1)[:2]))
    own, lead = own_estimates(model, spread, Bootstrap())[0], spread.of_differences(0.95)[0]
    assert (own.low, own.high) == pytest.approx((0.4612, 0.5), abs=1e-4)
    assert (lead.low, lead.high) == pytest.approx((0.49, 0.5))


def test_the_seed_alone_decides_the_interval(monkeypatch):
    result = boxscore.evaluate(*draw(np.random.default_rng(0), 1000)[:2])

    def interval(threads, **options):
        monkeypatch.setenv("BOXSCORE_THREADS", threads)
        return boxscore.interval(result, resamples=50, **options).map

    first = interval("1")
    assert first.value == result.map
    assert first == interval("3") != interval("1", seed=1)
    narrower = interval("1", confidence=0.5)
    assert first.low < narrower.low < result.map < narrower.high < first.high


def test_a_class_in_few_images_has_no_interval_but_counts_in_the_mean():
    columns = {"images": range(9), "labels": ["cat"] * 8 + ["dog"], "boxes": [[0, 0, 9, 9]] * 9}
    found = {name: values[:4] for name, values in columns.items()}
    result = boxscore.evaluate(
        boxscore.Truth.from_arrays(**columns),
        boxscore.Detections.from_arrays(**found, scores=[1] * 4),
        "voc12",
    )
    intervals = boxscore.interval(result)
    assert math.isnan(intervals.classes["dog"].low)
    assert "hold dog." in intervals.warnings[0]
    assert "95% interval" in as_text(summary(result, intervals=intervals))
    assert intervals.classes["cat"].low < 0.5 < intervals.classes["cat"].high
    assert intervals.map.low < intervals.map.value == 0.25 < intervals.map.high


def test_memory_does_not_grow_with_resamples_times_classes():
    columns = {"images": np.arange(2000) % 50, "labels": range(2000), "boxes": [[0, 0, 9, 9]] * 2000}
    detections = boxscore.Detections.from_arrays(**columns, scores=np.linspace(0, 1, 2000))
    result = boxscore.evaluate(boxscore.Truth.from_arrays(**columns), detections, "voc12")
    tracemalloc.start()
    estimate = boxscore.interval(result, resamples=3000).map
    peak = tracemalloc.get_traced_memory()[1]
    tracemalloc.stop()
    assert (estimate.low, estimate.high) == (0.88, 1)  # The allowance for classes in one image.
    assert peak < 3000 * 2000 * 8


def test_students_t_against_its_table():
    assert student_t(0.975, np.array([4, 10, 1000.0])) == pytest.approx([2.776, 2.228, 1.962], rel=0.01)


@pytest.mark.parametrize(
    "options", [{"resamples": 1}, {"resamples": 10**9}, {"confidence": 95}, {"seed": -1}]
)
def test_bad_settings(options):
    with pytest.raises(boxscore.InputError, match=next(iter(options))):
        boxscore.compare(*draw(np.random.default_rng(0), 5), **options)


def test_another_headline_than_the_mean_ap_is_refused():
    protocol = replace(COCO, metrics=(Metric("AR", "recall"),))
    with pytest.raises(boxscore.InputError, match="first metric"):
        boxscore.compare(*draw(np.random.default_rng(0), 5), protocol)
