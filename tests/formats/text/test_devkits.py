import pytest

from tests.formats.reading import detections_at, truth_at
from tests.formats.text.folders import lay_out, rows_of
from tests.refusals import refused

QUAD = "5 0 10 5 5 10 0 5"


@pytest.mark.parametrize("prefix", ["comp3_det_test_", "comp4_0a-1b_det_val_", "det_test_", "Task2_"])
def test_voc_results(tmp_path, prefix):
    lay_out(
        tmp_path,
        {f"{prefix}oil_can.txt": "000012 0.5 1 2 3 4\nday 1.jpg 0.25 1 2 3 4", f"{prefix}fox.txt": ""},
    )
    expected = [("000012", "oil_can", 1, 2, 3, 4, 0.5), ("day 1", "oil_can", 1, 2, 3, 4, 0.25)]
    assert rows_of(detections_at(tmp_path)) == expected
    assert rows_of(detections_at(tmp_path / f"{prefix}oil_can.txt")) == expected
    assert detections_at(tmp_path).classes.keys == ["fox", "oil_can"]


def test_two_runs_in_one_results_folder_are_refused(tmp_path):
    lay_out(tmp_path, {f"comp3_det_{split}_cat.txt": "a 0.5 1 2 3 4" for split in ("val", "test")})
    with refused("all for the class 'cat'"):
        detections_at(tmp_path)


def test_dota_truth(tmp_path):
    text = f"imagesource:GoogleEarth\ngsd:0.1\n{QUAD} plane 0\n{QUAD} small vehicle 2\n{QUAD} plane\n"
    truth = truth_at(lay_out(tmp_path, {"labelTxt/P1.txt": text, "labelTxt/P2.txt": "gsd:null"}))
    assert rows_of(truth) == [("P1", name, 0, 0, 10, 10) for name in ("plane", "small vehicle", "plane")]
    assert truth.quads[0].tolist() == [[5, 0], [10, 5], [5, 10], [0, 5]]
    assert (truth.difficult.tolist(), truth.images.keys) == ([False, True, False], ["P1", "P2"])


@pytest.mark.parametrize("line", [QUAD, f"{QUAD} plane 0.9", "1 2 3 4 5 6 plane 0", f"{QUAD} 7 plane 0"])
def test_a_bad_dota_line_is_named(tmp_path, line):
    with refused(r"P1\.txt, line 3"):
        truth_at(lay_out(tmp_path, {"P1.txt": f"{QUAD} plane 0\n" * 2 + line}))


def test_dota_results(tmp_path):
    detections = detections_at(lay_out(tmp_path, {"Task1_small-vehicle.txt": f"P1 0.5 {QUAD}"}))
    assert rows_of(detections) == [("P1", "small-vehicle", 0, 0, 10, 10, 0.5)]
    assert detections.quads.shape == (1, 4, 2)


def test_imagenet_results(tmp_path):
    lay_out(tmp_path, {"found.txt": "2 7 0.5 1 2 3 4\n", "val.txt": "b 2\na 1\n", "short.txt": "a 1\n"})
    found = tmp_path / "found.txt"
    assert rows_of(detections_at(found, image_list=tmp_path / "val.txt")) == [("b", "7", 1, 2, 3, 4, 0.5)]
    with refused("--image-list"):
        detections_at(found)
    with refused(r"line 1.*no image with this index"):
        detections_at(found, image_list=tmp_path / "short.txt")
