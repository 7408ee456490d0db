"""Folders of the kinds that break evaluators. The values are from exact fractions and from pycocotools."""

import pytest
from PIL import Image

from boxscore import InputError, evaluate
from tests.formats.text.folders import lay_out

TEXT = {
    "gt/porch.txt": """
        oil can 120 90 171 135
        oil lamp 22 30 55 87
    """,
    "gt/shed.txt": """
        oil can 12 14 53 51
        oil lamp 110 70 171 123
    """,
    "gt/yard.txt": """
        oil can 90 84 155 133
        oil lamp 140 12 167 37
    """,
    "dt/porch.txt": """
        oil can 0.71 124 94 175 139
        oil lamp 0.63 22 32 55 89
        oil lamp 0.77 140 100 183 139
    """,
    "dt/shed.txt": """
        oil can 0.94 13 15 54 52
        oil lamp 0.88 114 73 175 126
    """,
    "dt/yard.txt": """
        oil can 0.82 130 20 169 55
        oil can 0.47 91 85 156 134
        oil can 0.96 140 12 167 37
    """,
}
YOLO = {
    "gt/porch.txt": """
        0 0.5703125 0.7265625 0.203125 0.359375
        1 0.15234375 0.234375 0.21875 0.4609375 0.15234375 0.6875 0.0859375 0.4609375
    """,
    "gt/shed.txt": """
        0 0.12890625 0.2578125 0.1640625 0.296875
        1 0.55078125 0.46875 0.671875 0.6796875 0.55078125 0.890625 0.4296875 0.6796875
    """,
    "gt/yard.txt": """
        0 0.48046875 0.6953125 0.2578125 0.390625
        1 0.6015625 0.09375 0.65625 0.1953125 0.6015625 0.296875 0.546875 0.1953125
    """,
    "dt/porch.txt": """
        0.0 0.5859375 0.7578125 0.203125 0.359375 0.71
        1.0 0.15234375 0.4765625 0.1328125 0.453125 0.63
    """,
    "dt/shed.txt": """
        0.0 0.1328125 0.265625 0.1640625 0.296875 0.94
        1.0 0.56640625 0.703125 0.2421875 0.421875 0.88
    """,
    "dt/yard.txt": """
        0.0 0.5859375 0.21875 0.15625 0.28125 0.82
        0.0 0.484375 0.703125 0.2578125 0.390625 0.47
        1.0 0.5546875 0.6875 0.2421875 0.421875 0.93
    """,
}


def score(folder, files, **options):
    lay_out(folder, files)
    return evaluate(folder / "gt", folder / "dt", **options)


def test_class_names_that_share_a_first_word(tmp_path):
    assert score(tmp_path, TEXT, protocol="voc12").map == pytest.approx(26 / 45)


def test_an_image_without_a_detection_file_is_missed(tmp_path):
    files = {name: text for name, text in TEXT.items() if name != "dt/yard.txt"}
    assert score(tmp_path, files, protocol="voc12").map == pytest.approx(11 / 18)


def test_a_class_that_is_never_detected_scores_zero(tmp_path):
    files = TEXT | {
        "gt/shed.txt": TEXT["gt/shed.txt"] + "oil lamp 10 100 50 150",
        "gt/yard.txt": TEXT["gt/yard.txt"] + "trowel 10 100 50 150",
        "dt/yard.txt": TEXT["dt/yard.txt"].replace("oil can 0.96 140 12 167 37", ""),
    }
    assert score(tmp_path, files, protocol="voc07").map == pytest.approx((9.25 / 11 + 5 / 11 + 0) / 3)


def test_one_file_without_scores_is_named(tmp_path):
    with pytest.raises(InputError, match=r"porch\.txt.*score is missing"):
        score(tmp_path, TEXT | {"dt/porch.txt": "oil can 124 94 175 139"})


@pytest.mark.parametrize("with_sizes", [True, False])
def test_polygon_lines_and_decimal_class_ids(tmp_path, with_sizes):
    for name in "porch", "shed", "yard":
        Image.new("L", (256, 128)).save(tmp_path / f"{name}.png")
    result = score(tmp_path, YOLO, images=tmp_path if with_sizes else None)
    assert result.map == pytest.approx(0.4580445544554455, abs=1e-12)


def test_names_stored_with_detections_yield_only_to_their_own_flag(tmp_path):
    files = {
        "gt/a.txt": "0 10 20 30 40",
        "dt/a.txt": "1 0.5 10 20 30 40",
        "dt/classes.txt": "dog\ncat",
        "truth.names": "cat\ndog",
    }
    assert score(tmp_path, files, names=tmp_path / "truth.names").map == pytest.approx(1)
    files["dt/classes.txt"] = "cat\ndog"
    files["other.names"] = "dog\ncat"
    result = score(tmp_path, files, names=tmp_path / "truth.names", dt_names=tmp_path / "other.names")
    assert result.map == pytest.approx(1)


@pytest.mark.parametrize(
    ("iou_type", "shape", "moved"),
    [
        ("segm", "0.1 0.1 0.9 0.1 0.1 0.9", "0.9 0.9 0.9 0.1 0.1 0.9"),
        ("obb", "0.1 0.2 0.2 0.1 0.9 0.8 0.8 0.9", "0.1 0.8 0.2 0.9 0.9 0.2 0.8 0.1"),
        ("keypoints", "0.5 0.5 0.8 0.8" + " 0.2 0.2 2" * 17, "0.5 0.5 0.8 0.8" + " 0.8 0.8 1" * 17),
    ],
    ids=["segm", "obb", "keypoints"],
)
def test_shapes_are_scored_and_not_their_boxes(tmp_path, iou_type, shape, moved):
    Image.new("L", (256, 128)).save(tmp_path / "a.png")
    files = {"gt/a.txt": f"0 {shape}", "dt/a.txt": f"0 {moved} 0.9\n0 {shape} 0.8"}
    assert score(tmp_path, files, images=tmp_path, iou_type=iou_type).map == pytest.approx(0.5)
    assert score(tmp_path, files, images=tmp_path).map == pytest.approx(1)
