import gzip

import pytest

from boxscore.formats.options import ReadOptions
from boxscore.formats.recognition import recognise
from tests.formats.reading import saved
from tests.refusals import refused

OPTIONS = ReadOptions(side="truth")
YOLO_ROW = "0 0.5 0.5 0.2 0.2\n"


@pytest.mark.parametrize(
    ("name", "content", "expected"),
    [
        ("a.json", "[]", "coco"),
        (
            "a.JSON.gz",
            gzip.compress(b'{"info": {"data": 1}, "images": [], "annotations": []}', mtime=0),
            "coco",
        ),
        ("a.json", '[{"image_id": 1, "category_id": 1},\n{"image_id": 2}]', "coco"),
        ("a.json", '{"images": [{"id": 1},\n{"id": 2}]}', "coco"),
        ("results", '[{"image_id": 1, "category_id": 1}]'.encode("utf-16"), "coco"),
        ("a.json", '{"image": 1}\r\n{"image": 2}', "jsonl"),
        ("a.ndjson", '{"category_id": 1}', "jsonl"),
        ("a.json", '{"version": "5", "flags": {}, "shapes": []}', "labelme"),
        ("a.json", '[{"id": 1, "annotations": [], "data": {"image": "a.jpg"}}]', "label-studio"),
        ("a.xml", '<?xml version="1.0"?>\n<annotations><version>', "cvat"),
        ("a.xml", '\ufeff<annotation verified="yes">', "voc"),
        ("a.txt", "image\tclass\txmin\tymin\txmax\tymax\n", "csv"),
        ("a.csv", "ImageID,LabelName,XMin\n", "openimages"),
        ("a.json", '[{"segmentation": {"counts": "' + "0" * 5000, "coco"),
        ("a.json", '[{"more": [{"a": 1}], "image_id": 1, "category_id": 1, "bbox": []}]', "coco"),
        (
            "a.json",
            '{"images": [{"labels": [1], "a": "' + "." * 5000 + '"}], "annotations": [{"image_id": 1}]}',
            "coco",
        ),
        ("a.json", '{"images": [{"name": "a", "found": [{"bbox": []}]}]}', "json"),
        ("a.pq", b"PAR1\0", "parquet"),
    ],
    ids=lambda value: str(value)[:40],
)
def test_files(tmp_path, name, content, expected):
    assert recognise(saved(tmp_path / name, content), OPTIONS) == expected


@pytest.mark.parametrize(
    ("name", "content", "message"),
    [
        ("a.json", " \n", "the file is empty"),
        ("a.xlsx", b"PK\x03\x04", "save the sheet as CSV"),
        ("a.jpg", b"\xff\xd8\xff\xe0", "a picture"),
        ("a.json", "version https://git-lfs.github.com/spec/v1\n", "git lfs pull"),
        ("a.pdf", b"%PDF-1.7\xff", "--gt-format"),
    ],
)
def test_files_of_the_wrong_kind(tmp_path, name, content, message):
    with refused(message):
        recognise(saved(tmp_path / name, content), OPTIONS)


def test_stray_files_do_not_decide_a_folder(tmp_path):
    saved(tmp_path / "notes.json", '{"categories": []}')
    saved(tmp_path / "classes.txt", "cat\n")
    saved(tmp_path / "labels" / "a.txt", YOLO_ROW)
    assert recognise(tmp_path, OPTIONS) == "yolo"


def test_folders_that_are_empty_mixed_or_hold_a_whole_set(tmp_path):
    with refused("the folder is empty"):
        recognise(tmp_path, OPTIONS)
    saved(tmp_path / "_annotations.coco.json", '{"images": []}')
    with refused(r"give that file: .*_annotations\.coco\.json"):
        recognise(tmp_path, OPTIONS)
    for name in "abc":
        saved(tmp_path / f"{name}.xml", "<annotation/>")
        saved(tmp_path / f"{name}.txt", YOLO_ROW)
    with refused(r"3 as voc, 3 as yolo.*--gt-format"):
        recognise(tmp_path, OPTIONS)
