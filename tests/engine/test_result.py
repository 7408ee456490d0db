import math
import pickle

import numpy as np
import pytest

import boxscore
from boxscore import Detections, InputError, Truth, Verdict

NEAR, FAR, HARD = [0, 0, 10, 10], [50, 50, 60, 60], [20, 20, 30, 30]


def scored(protocol="voc12", **options):
    truth = Truth.from_arrays(
        images=["a", "a", "b", "b"],
        labels=["dog", "cat", "cat", "cat"],
        boxes=[FAR, NEAR, NEAR, HARD],
        difficult=[0, 0, 0, 1],
    )
    detections = Detections.from_arrays(
        images=["a", "a", "a", "b", "b"],
        labels=["dog", "cat", "cat", "cat", "bird"],
        boxes=[FAR, NEAR, [0, 0, 10, 12], HARD, NEAR],
        scores=[0.5, 0.6, 0.9, 0.8, 0.7],
    )
    return boxscore.evaluate(truth, detections, protocol, **options)


def test_a_class_has_its_counts_and_curve():
    cat = scored().classes["cat"]
    assert (cat.ap, cat.objects, cat.detections, cat.tp, cat.fp, cat.fn) == (0.5, 2, 3, 1, 1, 1)
    curve = cat.curve()
    assert curve.scores.tolist() == [0.9, 0.6]
    assert curve.precision.tolist() == [1, 0.5]
    assert curve.recall.tolist() == [0.5, 0.5]
    assert curve.precision_at([0, 0.5, 0.6]).tolist() == [1, 1, 0]


def test_the_higher_score_wins_the_object_over_the_higher_overlap():
    verdicts = scored().verdicts()
    assert verdicts.verdict.tolist() == [Verdict.TP, Verdict.FP, Verdict.TP, Verdict.IGNORED, Verdict.IGNORED]
    assert verdicts.truth.tolist() == [0, -1, 1, 3, -1]
    np.testing.assert_array_equal(verdicts.overlap, [1, np.nan, 11 / 13, 1, np.nan])
    assert verdicts.object_verdict.tolist() == [Verdict.TP, Verdict.TP, Verdict.FN, Verdict.IGNORED]


def test_verdicts_keep_the_rows_of_the_source_when_some_are_left_out():
    verdicts = scored(ignore="dog", image_list=["a"]).verdicts()
    assert verdicts.verdict.tolist() == [
        Verdict.IGNORED,
        Verdict.FP,
        Verdict.TP,
        Verdict.IGNORED,
        Verdict.IGNORED,
    ]
    assert verdicts.truth.tolist() == [-1, -1, 1, -1, -1]


def test_verdicts_follow_the_threshold():
    result = scored("coco")
    assert result.verdicts(0.9).verdict.tolist()[1:3] == [Verdict.TP, Verdict.FP]
    with pytest.raises(InputError, match="not among"):
        result.verdicts(0.42)


def test_a_class_without_objects_is_undefined_and_left_out_of_the_mean():
    result = scored()
    assert math.isnan(result.classes["bird"].ap)
    assert result.to_dict("val/") == {
        "val/AP": 0.75,
        "val/AP50": 0.75,
        "val/class_AP/cat": 0.5,
        "val/class_AP/dog": 1.0,
    }
    assert result.to_frame().set_index("name")["fp"].to_dict() == {"cat": 1, "dog": 0, "bird": 0}


def test_metrics_are_named_after_the_settings():
    result = scored("coco", iou=[0.3, 0.5], max_dets=[5, 300], area_ranges={"tiny": (0, 100)})
    assert list(result.metrics) == ["AP", "AP50", "AP_tiny", "AR5", "AR300", "AR_tiny"]
    assert "coco (modified)" in str(result)


def test_a_result_survives_pickling():
    assert pickle.loads(pickle.dumps(scored())).to_json() == scored().to_json()


@pytest.mark.parametrize(
    ("options", "message"),
    [
        ({"protocol": "cocco"}, "Did you mean 'coco'"),
        ({"iou": 50}, "from 0 to 1"),
        ({"iou": []}, "from 1 to"),
        ({"iou": "0.5"}, "must be a number"),
        ({"max_dets": [0]}, "whole number"),
        ({"ignore": ["cta"]}, "Unknown class 'cta'"),
        ({"class_iou": {"cow": 0.5}}, "Unknown class 'cow'"),
        ({"area_ranges": {"big": (9, 1)}}, "lower first"),
        ({"iou_type": "mask"}, "Unknown iou_type"),
    ],
)
def test_bad_settings_are_refused(options, message):
    with pytest.raises(InputError, match=message):
        scored(**options)
