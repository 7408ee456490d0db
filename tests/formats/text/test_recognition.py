import numpy as np
import pytest

from boxscore.formats.options import ReadOptions
from boxscore.formats.text.recognition import recognise_text
from tests.formats.reading import detections_at, truth_at
from tests.formats.text.folders import lay_out
from tests.refusals import refused


def random_lines(order):
    generator = np.random.default_rng(0)
    extents = generator.uniform(0.02, 0.6, (200, 2))
    boxes = np.hstack([generator.uniform(extents / 2, 1 - extents / 2), extents, generator.random((200, 1))])
    return "\n".join(f"0 {' '.join(map(str, row))}" for row in boxes[:, order].tolist())


def test_the_boxes_tell_where_the_score_is(tmp_path):
    last = lay_out(tmp_path / "last", {"a.txt": random_lines([0, 1, 2, 3, 4])})
    second = lay_out(tmp_path / "second", {"a.txt": random_lines([4, 0, 1, 2, 3])})
    assert detections_at(last).source.format == "yolo"
    assert detections_at(second, boxes="cxcywhn").source.format == "txt"
    with refused("--dt-format txt --dt-boxes cxcywhn"):
        detections_at(second)


def test_where_both_fit_only_yolo_truth_settles_it(tmp_path):
    lay_out(tmp_path, {"found/a.txt": "0 0.5 0.5 0.4 0.4 0.5", "truth/a.txt": "0 0.5 0.5 0.4 0.4"})
    with refused("either the first or the last"):
        detections_at(tmp_path / "found")
    assert detections_at(tmp_path / "found", truth=truth_at(tmp_path / "truth")).source.format == "yolo"


def test_normalised_corners_are_not_taken_for_yolo(tmp_path):
    lay_out(tmp_path, {"a.txt": "0 0.1 0.1 0.6 0.7\n0 0.7 0.6 0.9 0.95"})
    with refused("--gt-boxes xyxyn"):
        truth_at(tmp_path)
    assert truth_at(tmp_path, boxes="xyxyn").boxes.xyxy[0].tolist() == [0.1, 0.1, 0.6, 0.7]


def test_the_truth_tells_files_of_classes_from_files_of_images(tmp_path):
    lay_out(
        tmp_path,
        {"truth/a.txt": "cat 1 2 3 4", "classes/cat.txt": "a 0.5 1 2 3 4", "images/a.txt": "cat 0.5 1 2 3 4"},
    )
    truth = truth_at(tmp_path / "truth")
    assert detections_at(tmp_path / "classes", truth=truth).source.format == "voc-results"
    assert detections_at(tmp_path / "images", truth=truth).source.format == "txt"


def test_boxes_are_found_among_many_empty_files(tmp_path):
    files = {f"{index:03}.txt": "" for index in range(200)} | {"077.txt": "0 0.5 0.5 0.1 0.1"}
    assert truth_at(lay_out(tmp_path, files)).source.format == "yolo"


@pytest.mark.parametrize("files", [{"a.xml": "<annotation/>"}, {"classes.txt": "cat", "val.txt": "a\nb"}])
def test_other_folders_are_not_claimed(tmp_path, files):
    assert recognise_text(lay_out(tmp_path, files), ReadOptions(side="truth")) is None
