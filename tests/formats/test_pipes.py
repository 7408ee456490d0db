"""A pipe can be read only once, so it gives all its rows or is refused."""

import json
import os
from contextlib import contextmanager, suppress
from pathlib import Path
from threading import Thread

import pytest

import boxscore
from tests.formats.reading import detections_at

pytestmark = pytest.mark.skipif(not Path("/dev/fd").is_dir(), reason="pipes have no paths here")

ROWS = 20_000
HEADER = "image,label,xmin,ymin,xmax,ymax,score\n"
ROW = {"image": "a", "label": "cat", "xmin": 1, "ymin": 2, "xmax": 30, "ymax": 40, "score": 0.5}
RESULT = {"image_id": 1, "category_id": 1, "bbox": [1, 2, 29, 38], "score": 0.5}
BOX = {"center_x": 0.5, "center_y": 0.5, "width": 0.1, "height": 0.1}
FRAME = {"filename": "a.jpg", "objects": [{"name": "cat", "relative_coordinates": BOX, "confidence": 0.5}]}


@contextmanager
def piped(text, encoding="utf-8"):
    reading, writing = os.pipe()

    def write():
        with suppress(BrokenPipeError), os.fdopen(writing, "wb") as file:
            file.write(text.encode(encoding))

    writer = Thread(target=write)
    writer.start()
    try:
        yield Path(f"/dev/fd/{reading}")
    finally:
        os.close(reading)
        writer.join()


TEXTS = {
    "csv": HEADER + "a,cat,1,2,30,40,0.5\n" * ROWS,
    "jsonl": f"{json.dumps(ROW)}\n" * ROWS,
    "coco": json.dumps([RESULT] * ROWS),
    "darknet": json.dumps([FRAME] * ROWS),
}


@pytest.mark.parametrize("encoding", ["utf-8", "utf-16"])
@pytest.mark.parametrize("format_name", TEXTS)
def test_every_row_is_read(format_name, encoding):
    with piped(TEXTS[format_name], encoding) as path:
        assert detections_at(path, format=format_name).score.tolist() == [0.5] * ROWS


def test_uneven_rows_are_read():
    with piped(TEXTS["csv"] + "a,cat,1,2,30,40,0.5,,\n") as path:
        assert len(detections_at(path, format="csv")) == ROWS + 1


def test_a_ranking_keeps_its_first_column():
    with piped("score,relevant\n0.9,0\n0.8,1\n") as path:
        assert boxscore.rank(path).map == 0.5


@pytest.mark.parametrize("format_name", [None, "yolo", "txt", "voc-results", "dota", "parquet"])
def test_the_other_formats_refuse_it(format_name):
    with piped("0 0.5 0.5 0.1 0.1 0.9\n" * ROWS) as path, pytest.raises(boxscore.InputError, match="a pipe"):
        detections_at(path, format=format_name)
