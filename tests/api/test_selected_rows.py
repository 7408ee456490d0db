import numpy as np

import boxscore
from boxscore import Verdict


def test_verdicts_line_up_with_a_selection_of_rows():
    boxes = {"images": [1] * 3, "labels": ["cat"] * 3, "boxes": [[x, 0, x + 5, 5] for x in (0, 10, 20)]}
    truth = boxscore.Truth.from_arrays(**boxes).take(np.array([1, 2]))
    detections = boxscore.Detections.from_arrays(**boxes, scores=[0.9, 0.8, 0.7]).take(np.array([2, 0]))
    verdicts = boxscore.evaluate(truth, detections).verdicts()
    assert verdicts.verdict.tolist() == [Verdict.TP, Verdict.FP]
    assert verdicts.truth.tolist() == [1, -1]
    assert verdicts.object_verdict.tolist() == [Verdict.FN, Verdict.TP]
