import numpy as np
import pytest

import boxscore
from boxscore.protocols.settings import configure
from tests.loading.checks.street import coco, street


@pytest.mark.parametrize(
    ("options", "message"),
    [
        ({"class_iou": {"kind 1": 0.9}, "class_agnostic": True}, "there is one class"),
        ({"class_iou": [("kind 1", 0.9)]}, "must map"),
        ({"iou": [[0.5], [0.6, 0.7]]}, "list of numbers"),
        ({"protocol": 3}, "Unknown protocol"),
        ({"image_list": 3}, "`image_list` must be"),
        ({"image_list": []}, "`image_list` must be"),
    ],
)
def test_settings_that_make_no_sense(options, message):
    with pytest.raises(boxscore.InputError, match=message):
        boxscore.evaluate(*map(coco, street(2)), **options)


def test_one_value_or_several():
    assert configure("coco", ignore=3).ignored_classes == ("3",)
    assert configure("coco", iou=np.float64(0.5)).iou_thresholds == (0.5,)
    assert configure("coco", max_dets=np.array([5, 2])).max_dets == (2, 5)
