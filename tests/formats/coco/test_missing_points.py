import pytest

from boxscore import InputError
from boxscore.formats import coco
from boxscore.formats.options import ReadOptions

BARE = {"image_id": 1, "category_id": 1, "bbox": [0, 0, 4, 4], "score": 0.5}


def read(side, iou_type, **field):
    options = ReadOptions(side=side, iou_type=iou_type)
    return getattr(coco, f"read_{side}")({"annotations": [BARE | field, BARE]}, options)


@pytest.mark.parametrize("side", ["truth", "detections"])
def test_every_record_needs_its_corners(side):
    with pytest.raises(InputError, match="annotation 2: there is no `poly`"):
        read(side, "obb", poly=[0, 0, 4, 0, 4, 4, 0, 4])


def test_only_truth_may_lack_keypoints():
    assert read("truth", "keypoints", keypoints=[1, 2, 2]).keypoints.tolist() == [[[1, 2, 2]], [[0, 0, 0]]]
    with pytest.raises(InputError, match="annotation 2: there is no `keypoints`"):
        read("detections", "keypoints", keypoints=[1, 2, 2])
