import io

import numpy as np
import pytest
from PIL import Image

from boxscore._util.errors import InputError
from tests.formats.reading import detections_at, truth_at
from tests.formats.text.folders import lay_out, rows_of

BOX = "0.25 0.75 0.5 0.25"
CORNERS = (0, 0.625, 0.5, 0.875)
DIAMOND = "0.25 0.625 0.5 0.75 0.25 0.875 0 0.75"
LABEL = f"1 {BOX}\n"
NAMES = "names: [cat, dog]\n"


def picture():
    Image.new("L", (8, 4)).save(content := io.BytesIO(), "PNG")
    return content.getvalue()


def split(images, labels):
    return {f"{images}/a.png": picture(), f"{images}/empty.png": picture(), f"{labels}/a.txt": LABEL}


ULTRALYTICS = {**split("images/val", "labels/val"), "labels/train/t.txt": LABEL}
ROBOFLOW = {
    **split("valid/images", "valid/labels"),
    "train/labels/t.txt": LABEL,
    "data.yaml": f"train: ../train/images\nval: ../valid/images\n{NAMES}",
}
LISTED = {
    **ULTRALYTICS,
    "val.txt": "./images/val/a.png\n./images/val/empty.png",
    "d.yml": f"val: val.txt\n{NAMES}",
}
DARKNET = {
    **split("obj_data", "obj_data"),
    "obj.data": "classes = 2\nvalid = data/test.txt\nnames = data/obj.names",
    "obj.names": "cat\ndog",
    "test.txt": "data/obj_data/a.png\ndata\\obj_data\\empty.png",
}


@pytest.mark.parametrize(
    ("files", "entry"),
    [
        *[
            ({**ULTRALYTICS, "data.yaml": f"path: /moved\nval: [images/val]\n{NAMES}"}, entry)
            for entry in ("", "data.yaml", "labels", "labels/val")
        ],
        ({**ULTRALYTICS, "sets/d.yaml": f"path: ..\nval: images/val\n{NAMES}"}, "sets/d.yaml"),
        ({**ULTRALYTICS, "labels/val/classes.txt": "cat\ndog"}, ""),
        *[(ROBOFLOW, entry) for entry in ("", "data.yaml", "valid", "valid/labels")],
        *[(LISTED, entry) for entry in ("d.yml", "val.txt")],
        *[(DARKNET, entry) for entry in ("", "obj.data", "test.txt", "obj_data")],
    ],
)
def test_datasets_give_names_sizes_and_backgrounds(tmp_path, files, entry):
    truth = truth_at(lay_out(tmp_path, files) / entry)
    assert rows_of(truth) == [("a", "dog", *CORNERS)]
    assert truth.boxes.normalised
    assert (truth.images.keys, truth.images.sizes.tolist()) == (["a", "empty"], [[8, 4], [8, 4]])


def test_a_dataset_needs_no_pictures(tmp_path):
    truth = truth_at(lay_out(tmp_path, {"labels/val/a.txt": LABEL, "data.yaml": f"val: images/val\n{NAMES}"}))
    assert (rows_of(truth), truth.images.sizes) == ([("a", "dog", *CORNERS)], None)


def test_a_split_of_several_folders(tmp_path):
    files = {f"{name}.txt": LABEL for name in ("labels/day/test", "labels/night/test", "labels/other/b")}
    files |= {"labels/day/classes.txt": "cat\ndog", "data.yaml": f"val: [images/day, images/night]\n{NAMES}"}
    assert truth_at(lay_out(tmp_path, files)).images.keys == ["day/test", "night/test"]


def test_labels_without_a_picture_are_left_out_of_a_described_dataset(tmp_path):
    truth = truth_at(lay_out(tmp_path, {**ROBOFLOW, "valid/labels/lost.txt": LABEL}))
    assert len(truth) == 1
    assert "lost" in truth.source.warnings[0]


@pytest.mark.parametrize(
    ("files", "words"),
    [
        ({"data.yaml": f"val: images/val\n{NAMES}", "labels/train/t.txt": LABEL}, "cannot find 'images/val'"),
        ({"data.yaml": f"val: ../valid/images\n{NAMES}", **split("images", "labels")}, "cannot find"),
        ({"data.yaml": "names: [cat]", "labels/a.txt": LABEL}, "line 1.*names the classes 0 to 0"),
        ({"data.yaml": f"kpt_shape: 17\n{NAMES}", "labels/a.txt": LABEL}, "kpt_shape"),
        ({"a.yaml": NAMES, "b.yaml": NAMES, "a.txt": LABEL}, "several descriptions"),
        ({"a.txt": f"1 {BOX} 0.9"}, "give the truth first"),
        ({"a.txt": LABEL * 3 + "1 25 75 50 25"}, "line 4.*pixels"),
        ({"a.txt": LABEL * 3 + "1 0.5 0.5"}, "line 4.*class cx cy w h"),
        ({"a.txt": LABEL * 3 + f"1 x {BOX}"}, "line 4.*class"),
        ({"a.txt": LABEL * 3 + f"0.5 {BOX}"}, "line 4.*class"),
    ],
)
def test_bad_truth_is_refused(tmp_path, files, words):
    with pytest.raises(InputError, match=words):
        truth_at(lay_out(tmp_path, files))


@pytest.mark.parametrize("shape", [BOX, DIAMOND])
@pytest.mark.parametrize("track", ["", " 17"])
def test_predictions(tmp_path, shape, track):
    lay_out(
        tmp_path, {"labels/a.txt": f"1.0 {shape} 0.875{track}\n1 {BOX} 0.75", "args.yaml": "task: detect"}
    )
    assert rows_of(detections_at(tmp_path)) == [("a", "1", *CORNERS, 0.875), ("a", "1", *CORNERS, 0.75)]


@pytest.mark.parametrize("numbers", [BOX, DIAMOND, f"{BOX} 17"])
def test_predictions_without_scores_are_refused(tmp_path, numbers):
    with pytest.raises(InputError, match="save_conf=True"):
        detections_at(lay_out(tmp_path, {"a.txt": f"1 {numbers}"}))


def test_polygons_become_what_is_measured(tmp_path):
    lay_out(tmp_path, {"a.txt": f"0 {DIAMOND}\n{LABEL}"})
    outlines = [[float(number) for number in DIAMOND.split()], [0, 0.625, 0.5, 0.625, 0.5, 0.875, 0, 0.875]]
    assert rows_of(truth_at(tmp_path)) == [("a", "0", *CORNERS), ("a", "1", *CORNERS)]
    masks = truth_at(tmp_path, iou_type="segm").masks
    assert [masks.points.row(row).tolist() for row in (0, 1)] == outlines
    assert masks.rings.values.tolist() == [8, 8]
    np.testing.assert_array_equal(truth_at(tmp_path, iou_type="obb").quads.reshape(2, 8), outlines)


@pytest.mark.parametrize(
    ("description", "points", "expected"),
    [
        ({}, "0.1 0.2 2 0 0 0", [[0.1, 0.2, 2], [0, 0, 0]]),
        ({"data.yaml": f"kpt_shape: [2, 2]\n{NAMES}"}, "0.1 0.2 -1 -1", [[0.1, 0.2, 2], [-1, -1, 0]]),
    ],
)
def test_poses_keep_their_boxes(tmp_path, description, points, expected):
    truth = truth_at(lay_out(tmp_path / "truth", {"a.txt": f"0 {BOX} {points}", **description}))
    found = detections_at(lay_out(tmp_path / "found", {"a.txt": f"0 {BOX} {points} 0.5"}), truth=truth)
    assert truth.keypoints.tolist() == found.keypoints.tolist() == [expected]
    assert (rows_of(truth)[0][2:], rows_of(found)[0][2:]) == (CORNERS, (*CORNERS, 0.5))


@pytest.mark.parametrize(("ending", "encoding"), [("\r", "utf-8"), ("\r\n", "utf-16"), ("\n", "utf-8-sig")])
@pytest.mark.parametrize(
    ("name", "text"),
    [("data.yaml", "val: v.txt\nnames: [cat]\n"), ("obj.data", "valid = v.txt\nnames = n\n")],
)
def test_descriptions_and_lists_as_editors_save_them(tmp_path, ending, encoding, name, text):
    lay_out(tmp_path, {"labels/a.txt": "0 0.5 0.5 0.5 0.5", "n": "cat"})
    for file, content in (name, text), ("v.txt", "images/a.jpg\nimages/b.jpg\n"):
        (tmp_path / file).write_bytes(content.replace("\n", ending).encode(encoding))
    for path in tmp_path, tmp_path / "v.txt":
        truth = truth_at(path)
        assert (truth.classes.all_names(), list(truth.images.keys)) == (["cat"], ["a", "b"])
