"""JSON that Arrow parses in pieces gives what Python's parser gives."""

import json

import pytest

from boxscore.formats.records import json as small
from boxscore.formats.records import json_pieces
from tests.formats.reading import detections_at, objects, saved
from tests.formats.records.spellers import as_folder
from tests.refusals import refused

BY_IMAGE = {
    f"é{image}.jpg": [
        {"label": "ab"[row % 2], "score": row / 8, "xyxy": [row, 1.5, 9, 9 + image], "more": {}}
        for row in range(image % 4)
    ]
    for image in range(60)
}
RECORDS = [{"image": image, "hour": len(image), "found": found} for image, found in BY_IMAGE.items()]
ROWS = [{"image": image, **each} for image, found in BY_IMAGE.items() for each in found]
DOCUMENTS = {
    "rows": ROWS,
    "records": RECORDS,
    "lists": list(BY_IMAGE.values()),
    "mapping": BY_IMAGE,
    "mapping of records": {image: {"found": found} for image, found in BY_IMAGE.items()},
    "document": {"tags": [{"a": 1}], "images": RECORDS, "version": 2},
}


def changed(**fields):
    return [*RECORDS[:33], RECORDS[33] | fields, *RECORDS[34:]]


def contents(path):
    found = detections_at(path, attributes=True)
    attributes = {name: values.tolist() for name, values in found.images.attributes.items()}
    places = [found.where(row) for row in range(len(found))]
    return objects(found), found.score.tolist(), list(found.images.keys), attributes, places


def assert_same_in_pieces(path, monkeypatch, *, needs_python=False):
    expected = contents(path)
    monkeypatch.setattr(small, "SMALL_BYTES", 0)
    for name, value in {"PIECE_BYTES": 500, "SAMPLES": 3, "SAMPLE_BYTES": 300}.items():
        monkeypatch.setattr(json_pieces, name, value)
    if not needs_python:
        monkeypatch.delattr(small, "decoded")
    assert contents(path) == expected


@pytest.mark.parametrize("indent", [None, 1])
@pytest.mark.parametrize("name", DOCUMENTS)
def test_documents(tmp_path, monkeypatch, name, indent):
    text = json.dumps(DOCUMENTS[name], indent=indent, ensure_ascii=bool(indent))
    assert_same_in_pieces(saved(tmp_path / "dt.json", text), monkeypatch)


def test_lines(tmp_path, monkeypatch):
    assert_same_in_pieces(saved(tmp_path / "dt.jsonl", "\r\n\n".join(map(json.dumps, RECORDS))), monkeypatch)


def test_folders(tmp_path, monkeypatch):
    files = {image: json.dumps(found) for image, found in BY_IMAGE.items()}
    assert_same_in_pieces(as_folder(files, tmp_path, ".json"), monkeypatch)


@pytest.mark.parametrize(
    "document",
    [
        changed(image="}, {[.jpg"),
        changed(image="]}, {[.jpg"),
        changed(hour=0.5),
        changed(hour="late"),
        changed(rare=1),
        changed(found=None),
        BY_IMAGE | {"[1].jpg": ROWS[:0]},
        {"a.jpg": [each for found in BY_IMAGE.values() for each in found]},
        {"val": RECORDS, "train": [{"image": "other"}]},
        {"results": BY_IMAGE, "version": 2},
    ],
)
def test_what_the_sample_does_not_show(tmp_path, monkeypatch, document):
    assert_same_in_pieces(saved(tmp_path / "dt.json", json.dumps(document)), monkeypatch, needs_python=True)


@pytest.mark.parametrize(
    "damage",
    [
        lambda text: text[:-1],
        lambda text: text + "[]",
        lambda text: text[:-1] + "}",
        lambda text: text.replace("}, {", "} {", 30),
    ],
)
def test_broken_json_is_refused(tmp_path, monkeypatch, damage):
    monkeypatch.setattr(small, "SMALL_BYTES", 0)
    monkeypatch.setattr(json_pieces, "PIECE_BYTES", 100)
    with refused("not valid JSON"):
        detections_at(saved(tmp_path / "dt.json", damage(json.dumps(RECORDS))))
