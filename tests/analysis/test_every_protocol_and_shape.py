"""Each analysis agrees with the plain evaluation, under every protocol and for every kind of shape."""

import json

import numpy as np
import pytest

import boxscore
from tests.analysis.examples import outlined


@pytest.mark.parametrize("protocol", boxscore.PROTOCOLS)
@pytest.mark.parametrize("iou_type", ["bbox", "segm", "keypoints", "obb"])
def test_the_analyses_agree_with_the_evaluation(iou_type, protocol):
    truth, detections = outlined()
    result = boxscore.evaluate(truth, detections, protocol, iou_type=iou_type)
    tp, fp, fn = np.sum([(each.tp, each.fp, each.fn) for each in result.classes.values()], axis=0)
    assert min(tp, fp, fn) > 0

    found, errors = boxscore.thresholds(result, score=0), boxscore.errors(result, score=0)
    assert (found.combined.tp, found.combined.fp, found.combined.fn) == (tp, fp, fn)
    cells = errors.confusion.totals()
    assert (cells["confused"] > 0) == (protocol != "citypersons")  # That has one class.
    assert (cells["correct"], cells["confused"] + cells["background"]) == (tp, fp)
    assert [
        np.count_nonzero(each >= 0) for each in (errors.types.detection_type, errors.types.object_type)
    ] == [fp, fn]

    compared = boxscore.compare(truth, detections, detections[::3], protocol, iou_type=iou_type, resamples=20)
    assert compared.map.a == result.map
    assert compared.map.low < compared.map.difference < compared.map.high

    explained = boxscore.explain(truth, detections, "coco", protocol, iou_type=iou_type)
    assert explained.walk.end.map == result.map
    assert sum(step.change for step in explained.walk.steps) == explained.walk.gap

    for analysis in found, errors, compared, explained:
        json.dumps(analysis.to_json(), allow_nan=False)
        assert "nan" not in str(analysis)
    assert all(
        ("IoU" in str(each)) == (iou_type != "keypoints") for each in (result, found, errors, compared)
    )
