import json

import pytest

from boxscore import InputError, convert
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


@pytest.mark.parametrize("from_file", [False, True])
def test_scoring_reads_only_the_positions_of_detected_points(tmp_path, from_file):
    def read_poses(*poses):
        results = [BARE | {"keypoints": pose} for pose in poses]
        (tmp_path / "dt.json").write_text(json.dumps(results))
        options = ReadOptions(side="detections", iou_type="keypoints", point_scores=False)
        return coco.read_detections(tmp_path / "dt.json" if from_file else results, options)

    table = read_poses([1, 2, 0.5, 3, 4, None], [5, 6, 1, 7, 8, 0])
    assert table.keypoints.tolist() == [[[1, 2], [3, 4]], [[5, 6], [7, 8]]]
    convert(table, tmp_path / "out.json", "coco", iou_type="keypoints")
    assert json.loads((tmp_path / "out.json").read_text())[0]["keypoints"] == [1, 2, 2, 3, 4, 2]
    with pytest.raises(InputError, match=r"record 1: `keypoints` is \[1, 2\], .* 3 for each point"):
        read_poses([1, 2])
    with pytest.raises(InputError, match=r"record 2: `keypoints` has 6 numbers.* the first has 3"):
        read_poses([1, 2, 1], [1, 2, 1, 3, 4, 1])
