"""CVAT, LabelMe, Label Studio and Darknet."""

import json

import numpy as np
import pytest

from boxscore._util.errors import InputError
from boxscore.geometry.quads import corners_of
from tests.formats.reading import detections_at, objects, saved, truth_at

CVAT = """<?xml version="1.0" encoding="utf-8"?>
<annotations><meta><task><labels><label><name>unused</name></label></labels></task></meta>
<image id="0" name="day/a.jpg" width="64" height="48">
  <box label="cat" xtl="1" ytl="2" xbr="3" ybr="4"><attribute name="difficult">true</attribute></box>
  <polygon label="dog" points="0,0;4,0;4,4" group_id="1"/>
  <points label="nose" points="1,1"/>
  <polygon label="dog" points="10,10;14,10;14,14;10,14" group_id="1"/>
</image>
<image id="1" name="b.jpg" width="64" height="48"/></annotations>"""


def test_cvat_images(tmp_path):
    truth = truth_at(saved(tmp_path / "gt.xml", CVAT), iou_type="segm")
    assert objects(truth) == [("day/a", "cat", 1, 2, 3, 4), ("day/a", "dog", 0, 0, 14, 14)]
    assert (truth.images.keys, truth.classes.keys) == (["day/a", "b"], ["unused", "cat", "dog"])
    assert truth.difficult.tolist() == [True, False]
    assert truth.masks.points.row(0).tolist() == [1, 2, 3, 2, 3, 4, 1, 4]
    assert truth.masks.rings.row(1).tolist() == [6, 8]
    assert "1 of the kind 'points'" in truth.source.warnings[0]
    with pytest.raises(InputError, match="shape 2: an oriented box has four corners"):
        truth_at(tmp_path / "gt.xml", iou_type="obb")


def test_cvat_turns_shapes_about_their_centre(tmp_path):
    shapes = (
        '<box label="a" xtl="6" ytl="18" xbr="14" ybr="22" rotation="90"/>'
        '<ellipse label="a" cx="10" cy="20" rx="4" ry="2" rotation="90"/>'
        '<mask label="a" left="8" top="16" width="4" height="8" rle="0, 32"/>'
    )
    path = saved(tmp_path / "gt.xml", f'<annotations><image name="a">{shapes}</image></annotations>')
    np.testing.assert_allclose(truth_at(path).boxes.xyxy, [[8, 16, 12, 24]] * 3)
    with pytest.raises(InputError, match=r"shape 3: a painted mask needs the width and height"):
        truth_at(path, iou_type="segm")


def test_cvat_video(tmp_path):
    box = '<box frame="{}" outside="{}" xtl="1" ytl="2" xbr="3" ybr="4"/>'
    text = (
        "<annotations><meta><task><start_frame>0</start_frame><stop_frame>2</stop_frame></task></meta>"
        f'<track label="car">{box.format(1, 0)}{box.format(2, 1)}</track></annotations>'
    )
    truth = truth_at(saved(tmp_path / "gt.xml", text))
    assert (objects(truth), len(truth.images)) == ([("frame_000001", "car", 1, 2, 3, 4)], 3)
    with pytest.raises(InputError, match="more than 1,000,000 frames"):
        truth_at(saved(tmp_path / "gt.xml", text.replace(">2<", ">99999999999<")))


def test_labelme(tmp_path):
    shapes = [
        {"label": "cat", "shape_type": "rectangle", "points": [[3, 4], [1, 2]]},
        {"label": "ball", "shape_type": "circle", "points": [[10, 10], [13, 14]]},
        {"label": "dog", "points": [[0, 0], [4, 0], [4, 4]], "group_id": 0},
        {"label": "dog", "points": [[5, 5], [9, 5], [9, 9]], "group_id": 0},
        {"label": "lead", "shape_type": "line", "points": [[0, 0], [9, 9]]},
    ]
    content = {"imageData": "A" * 9000, "imagePath": "..\\x\\a.png", "shapes": shapes, "imageWidth": 64}
    saved(tmp_path / "a.json", json.dumps(content))
    truth = truth_at(tmp_path)
    assert objects(truth) == [("a", "cat", 1, 2, 3, 4), ("a", "ball", 5, 5, 15, 15), ("a", "dog", 0, 0, 9, 9)]
    assert truth.images.file_names == ["a.png"]


@pytest.mark.parametrize(
    ("shapes", "message"),
    [
        ([{"label": "cat"}], "shape 1: 'points' is missing"),
        ([{"shape_type": "box", "points": []}], "'box' is not one of"),
        ([7], "not laid out as the labelme format"),
    ],
)
def test_bad_labelme(tmp_path, shapes, message):
    with pytest.raises(InputError, match=message):
        truth_at(saved(tmp_path / "a.json", json.dumps({"shapes": shapes})))


def region(label="cat", score=None, **value):
    value = {"x": 10, "y": 20, "width": 30, "height": 40, "rectanglelabels": [label], **value}
    return {"original_width": 200, "original_height": 100, "from_name": "l", "value": value, "score": score}


def task(image, *annotations, predictions=()):
    return {"data": {"image": image}, "annotations": annotations, "predictions": predictions}


def test_label_studio_truth(tmp_path):
    tasks = [
        task(
            "/data/upload/3/0a1b2c3d-a%20b.jpg", {"result": [region()]}, {"was_cancelled": True, "result": []}
        ),
        task("/data/local-files/?d=set/empty.jpg", {"result": []}),
        task("s3://bucket/unseen.jpg"),
        task(
            "https://example.com/twice.png?key=1",
            {"result": [region("new", rotation=90)], "updated_at": "2024-02"},
            {"result": [region("old")], "updated_at": "2024-01"},
        ),
    ]
    truth = truth_at(saved(tmp_path / "gt.json", json.dumps(tasks)))
    assert (truth.images.keys, truth.classes.keys) == (["a b", "set/empty", "twice"], ["cat", "new"])
    np.testing.assert_allclose(truth.boxes.xyxy, [[20, 20, 80, 60], [-20, 20, 20, 80]])
    unlabelled, contested = truth.source.warnings
    assert "unseen.jpg" in unlabelled
    assert "twice.png" in contested


def test_label_studio_region_with_its_label_apart(tmp_path):
    shape, label = region(rectanglelabels=None), region(rectanglelabels=None, labels=["dog"])
    tasks = [task("a.jpg", {"result": [{"id": "r", **shape}, {"id": "r", **label}]})]
    assert objects(truth_at(saved(tmp_path / "gt.json", json.dumps(tasks)))) == [("a", "dog", 20, 20, 80, 60)]


def test_label_studio_predictions(tmp_path):
    tasks = [task("a.jpg", {"result": [region()]}, predictions=[{"result": [region("dog", 0.5)]}])]
    detections = detections_at(saved(tmp_path / "both.json", json.dumps(tasks)))
    assert (objects(detections), detections.score.tolist()) == ([("a", "dog", 20, 20, 80, 60)], [0.5])
    tasks[0]["predictions"] = []
    with pytest.raises(InputError, match="no task has predictions"):
        detections_at(saved(tmp_path / "both.json", json.dumps(tasks)))


def test_darknet(tmp_path):
    box = {"center_x": 0.5, "center_y": 0.5, "width": 0.5, "height": 0.25}
    found = {"class_id": 0, "name": "cat", "relative_coordinates": box, "confidence": 0.75}
    frames = [{"frame_id": 1, "filename": "data/a.jpg", "objects": [found]}]
    detections = detections_at(saved(tmp_path / "result.json", json.dumps(frames)))
    assert objects(detections) == [("data/a", "cat", 0.25, 0.375, 0.75, 0.625)]
    assert (detections.boxes.normalised, detections.score.tolist()) == (True, [0.75])
    corners = corners_of(detections_at(tmp_path / "result.json", iou_type="obb")).reshape(-1, 4, 2)
    assert corners.tolist() == [[[0.25, 0.375], [0.75, 0.375], [0.75, 0.625], [0.25, 0.625]]]


def test_darknet_frames_of_one_picture_are_reported(tmp_path):
    box = {"center_x": 0.5, "center_y": 0.5, "width": 0.5, "height": 0.25}
    found = [{"name": "cat", "relative_coordinates": box, "confidence": 0.75}]
    frames = [{"frame_id": 1, "filename": f"{name}.jpg", "objects": found} for name in "abac"]
    detections = detections_at(saved(tmp_path / "result.json", json.dumps(frames)))
    assert [row[0] for row in objects(detections)] == list("abac")
    assert detections.source.warnings[0].endswith("all their detections count: a.")


def test_label_studio_box_dragged_past_its_edge(tmp_path):
    tasks = [task("a.jpg", {"result": [region(y=60, height=-40)]})]
    assert objects(truth_at(saved(tmp_path / "gt.json", json.dumps(tasks)))) == [("a", "cat", 20, 20, 80, 60)]


def test_cvat_cuboids_skeletons_and_tags(tmp_path):
    corners = {"tl": (1, 2), "bl": (1, 6), "tr": (5, 2), "br": (5, 6)}
    cuboid = " ".join(
        f'x{corner}{face}="{x + face}" y{corner}{face}="{y - face}"'
        for face in (1, 2)
        for corner, (x, y) in corners.items()
    )
    labels = "<name>nose</name><parent>dog</parent>", "<name>night</name><type>tag</type>", "<name>dog</name>"
    text = (
        f"<annotations><meta><job><labels><label>{'</label><label>'.join(labels)}</label></labels></job></meta>"
        f'<image name="a"><cuboid label="car" {cuboid}/><tag label="night"/>'
        '<skeleton label="dog"><points label="nose" points="1,1"/></skeleton></image></annotations>'
    )
    truth = truth_at(saved(tmp_path / "gt.xml", text))
    assert (objects(truth), truth.classes.keys) == ([("a", "car", 2, 0, 7, 5)], ["dog", "car"])
    assert truth.source.warnings[0].endswith("left out: 1 of the kind 'skeleton'.")


def test_cvat_subsets(tmp_path):
    def project(*images):
        tags = (f'<image name="{name}.jpg" subset="{subset}"/>' for subset, name in images)
        return truth_at(saved(tmp_path / "gt.xml", f"<annotations>{''.join(tags)}</annotations>")).images

    images = project(("Train", "a"), ("Test", "a"), ("Test", "b"), ("", "c"))
    assert images.keys == ["Train/a", "Test/a", "b", "c"]
    assert images.file_names == ["Train/a.jpg", "Test/a.jpg", "b.jpg", "c.jpg"]
    assert images.splits == ["Train", "Test", "Test", ""]
    with pytest.raises(InputError, match="two images are called 'a'"):
        project(("Test", "a"), ("Test", "a"))
    with pytest.raises(InputError, match="two images are called 'Test/a'"):
        project(("Train", "a"), ("Test", "a"), ("Test", "Test/a"))
    for subset, splits in ("val", ["val", "val"]), ("default", None):
        text = CVAT.replace("<task>", f"<task><subset>{subset}</subset>")
        assert truth_at(saved(tmp_path / "gt.xml", text)).images.splits == splits


def test_splits_of_label_studio_and_labelme(tmp_path):
    tasks = [task("a.jpg", {"result": []}) for _ in range(3)]
    tasks[0]["data"]["Split"], tasks[1]["data"]["data_split"] = "train", "val"
    images = truth_at(saved(tmp_path / "gt.json", json.dumps(tasks))).images
    assert (images.keys, images.splits) == (["train/a", "val/a", "a"], ["train", "val", ""])
    saved(tmp_path / "gt" / "a.json", json.dumps({"shapes": [], "subset": "val"}))
    saved(tmp_path / "gt" / "b.json", json.dumps({"shapes": [], "set": ["no", "name"]}))
    assert truth_at(tmp_path / "gt").images.splits == ["val", ""]


def test_labelme_masks_hold_their_last_pixel(tmp_path):
    shapes = [{"label": "cat", "shape_type": "mask", "points": [[1, 2], [3, 4]]}]
    truth = truth_at(saved(tmp_path / "a.json", json.dumps({"shapes": shapes})))
    assert objects(truth) == [("a", "cat", 1, 2, 4, 5)]


def test_cvat_video_groups_are_on_the_tracks(tmp_path):
    track = '<track label="dog" group_id="1"><polygon frame="0" outside="0" points="{}"/></track>'
    text = f"<annotations>{track.format('0,0;4,0;4,4')}{track.format('5,5;9,5;9,9')}</annotations>"
    assert objects(truth_at(saved(tmp_path / "gt.xml", text))) == [("frame_000000", "dog", 0, 0, 9, 9)]


@pytest.mark.parametrize(
    ("prediction", "message"),
    [
        ({"result": [region()], "score": 0.5}, "each region needs its own"),
        (
            {"result": [{"type": "videorectangle", "value": {"sequence": []}}]},
            "'videorectangle' are not read",
        ),
        (
            {"result": [{"type": "vector", "value": {"vertices": [], "closed": True}}]},
            "'vector' are not read",
        ),
        (
            {"result": [region(score=0.5) | {"to_name": name} for name in ("left", "right")]},
            "several pictures",
        ),
    ],
)
def test_label_studio_refusals(tmp_path, prediction, message):
    with pytest.raises(InputError, match=message):
        detections_at(saved(tmp_path / "dt.json", json.dumps([task("a.jpg", predictions=[prediction])])))
