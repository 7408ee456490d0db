"""Messages name an input without a file so that their sentences hold as they do for a file."""

import pandas as pd
import pytest

import boxscore
from boxscore.pycocotools import COCO

BOX = {"image": "a", "class": "cat", "xyxy": [10, 10, 50, 50]}
FOUND = BOX | {"score": 0.9}
NO_RESULTS = {"images": [], "annotations": []}
ARRAYS = {"images": ["a"], "labels": ["cat"], "boxes": [BOX["xyxy"]]}


def coco():
    truth = COCO()
    truth.dataset = NO_RESULTS
    truth.createIndex()
    return truth


@pytest.mark.parametrize(
    ("call", "opening"),
    [
        (
            lambda: boxscore.evaluate([BOX], {"a": 1}, dt_format="coco"),
            "Cannot read `detections` as COCO. It",
        ),
        (
            lambda: boxscore.evaluate([BOX], [FOUND | {"image": "b"}]),
            "`detections` and `truth` have no image",
        ),
        (
            lambda: boxscore.evaluate(pd.DataFrame([BOX]), pd.DataFrame([FOUND]), split="val"),
            "`truth` does not say which split",
        ),
        (
            lambda: boxscore.evaluate(boxscore.Truth.from_arrays(**ARRAYS), [FOUND], iou_type="keypoints"),
            "`truth` holds no keypoints.",
        ),
        (
            lambda: boxscore.evaluate([BOX], [FOUND], metadata=pd.DataFrame({"image": ["a"]})),
            "`metadata` has no column besides",
        ),
        (
            lambda: boxscore.rank(pd.DataFrame({"cat": [1, 0]}), pd.DataFrame({"cat": [0.5]})),
            "`labels` has 2 rows and `scores` has 1.",
        ),
        (lambda: coco().loadRes(5), "`resFile` must be a list of results"),
    ],
)
def test_a_refusal(call, opening):
    with pytest.raises(boxscore.InputError) as refusal:
        call()
    assert str(refusal.value).startswith(opening)


def test_scores_in_the_truth():
    assert boxscore.evaluate([FOUND], [FOUND]).warnings[0].startswith("The scores in `truth` play no part")
