from dataclasses import replace

import numpy as np
import pytest

from boxscore.formats.text import txt, yolo
from boxscore.tables.objects import Detections, Truth
from tests.formats.reading import detections_at, truth_at
from tests.formats.text.folders import rows_of
from tests.refusals import refused

NAMES = ["oil can", "no", "mark 2.5", "# 1", "a;b", "猫", "route", "route 66"]
COLUMNS = {
    "images": ["a", "day/a"] * 4,
    "labels": NAMES,
    "boxes": [[index, 2.5, 16, 32] for index in range(8)],
}


def sized(table):
    return replace(table, images=replace(table.images, sizes=np.full((len(table.images), 2), 64.0)))


@pytest.mark.parametrize(("module", "scale"), [(txt, 1), (yolo, 64)])
def test_what_is_written_reads_back(tmp_path, module, scale):
    truth = sized(Truth.from_arrays(**COLUMNS, all_images=["empty"]))
    detections = sized(Detections.from_arrays(**COLUMNS, scores=np.linspace(0.1, 0.9, 8)))
    for table, read in (truth, truth_at), (detections, detections_at):
        module.write(table, tmp_path / read.__name__)
        back = read(tmp_path / read.__name__)
        back = replace(back, boxes=replace(back.boxes, values=back.boxes.values * scale))
        assert sorted(rows_of(back)) == sorted(rows_of(table))
        assert sorted(back.images.keys) == sorted(table.images.keys)


def test_writers_say_what_is_lost(tmp_path):
    truth = sized(Truth.from_arrays(**COLUMNS, crowd=[1] + [0] * 7, difficult=[1] + [0] * 7))
    assert txt.write(truth, tmp_path / "txt") == ["The txt format does not hold crowd flags, image sizes."]
    assert truth_at(tmp_path / "txt").difficult.tolist() == [True] + [False] * 7
    assert "difficult flags" in yolo.write(truth, tmp_path / "yolo")[0]


def test_yolo_needs_sizes(tmp_path):
    with refused("--images"):
        yolo.write(Truth.from_arrays(**COLUMNS), tmp_path / "out")


@pytest.mark.parametrize("module", [txt, yolo])
def test_names_stay_inside_the_folder_and_on_one_line(tmp_path, module):
    truth = Truth.from_arrays(images=["../../up"], labels=["two\nlines"], boxes=[[1, 2, 3, 4]])
    module.write(sized(truth), tmp_path / "deep" / "er" / "out")
    (file,) = tmp_path.rglob("*.txt")
    assert file.is_relative_to(tmp_path / "deep" / "er" / "out")
    assert len(file.read_text().splitlines()) == 1
