"""Targets for flat and nested records, and for the samples of frameworks."""

import json
import shutil
from contextlib import contextmanager

import pyarrow as pa

import boxscore
from boxscore.formats.records import json_pieces
from boxscore.formats.records.documents import table_of_document
from fuzz.mutation import damaged_bytes, damaged_value

_BOX, _SIDES = [1, 2, 30, 40], {"x1": 1, "y1": 2, "x2": 30, "y2": 40}
_FOUND = {"label": "cat", "score": 0.5, "box": _SIDES}
_LISTS = {"boxes": [_BOX, _BOX], "labels": [1, 2], "scores": [0.5, 0.25], "iscrowd": [0, 1], "angles": [0, 0]}
_JOB = {"image_size": [{"width": 64, "height": 48}], "annotations": [{"class_id": 0, **_SIDES}]}
_METADATA = {"objects": [{"confidence": 0.5}], "class-map": {"0": "cat"}}
_AZURE = {"label": "a", "topX": 0.1, "topY": 0.1, "bottomX": 0.5, "bottomY": 0.5, "isCrowd": 0}
_LANE = {"category": "lane", "attributes": {"ignored": True, "trafficLightColor": "none"}}
_CENTRE = {"x": 20, "y": 30, "width": 10, "height": 8}
_SHAPED = {"boxes": [0.5] * 4, "pose": [*[0.5] * 6, 2], "obb": [0, 0, 1, 0, 1, 0.5, 0, 0.5]}
# Each with the roles that it needs, if any.
DOCUMENTS = [
    (
        [
            {"image": "a.jpg", "meta": {"split": "val", "width": 9}, "found": [_FOUND] * 2},
            {"image": "b", "found": []},
        ],
        None,
    ),
    ([{"id": 1, **_LISTS}, {"id": 2, **_LISTS}], None),
    ({"a.jpg": [_FOUND], "b.jpg": [], "c.jpg": [_FOUND]}, None),
    ({"name": "run", "results": {"a.jpg": [_FOUND], "b.jpg": []}}, None),
    ([[_FOUND], [], [_FOUND]], None),
    ([{"frame": 1, "kind": kind, "site": "a", "pred_score": 1, "rect": _BOX} for kind in "ab"], None),
    ([{"source-ref": "a.jpg", "job": _JOB, "job-metadata": _METADATA}] * 2, None),
    ([{"image_url": "a.jpg", "image_details": {"width": "9px", "height": "9px"}, "label": [_AZURE]}], None),
    ({"frames": [{"name": "a.jpg", "labels": [_LANE, _LANE | {"box2d": _SIDES, "score": 1}]}]}, None),
    ([{"ID": "a", "gtboxes": [{"tag": "mask", "fbox": _BOX, "extra": {"ignore": 1}}]}], None),
    (
        {
            "detection_categories": {"1": "a"},
            "images": [{"file": "a", "detections": [{"category": "1", "conf": 1, "bbox": [0, 0, 1, 1]}]}],
        },
        None,
    ),
    (
        [
            {"class_names": {"0": "a"}},
            {"file": "a", "split": "val", "annotations": {"segments": [[0, 0, 0, 1, 0.5]]}},
        ],
        None,
    ),
    *(
        ([{"class_names": {"0": "a"}}, {"file": "a", "width": 9, "annotations": {kind: [[0, *shape]]}}], None)
        for kind, shape in _SHAPED.items()
    ),
    ([{"image": "a.jpg", "annotations": [{"label": "a", "coordinates": _CENTRE}]}], None),
    ({"image": {"width": 64}, "predictions": [_CENTRE | {"class": "a", "confidence": 1}]}, None),
    ({"bboxes": [_BOX], "labels": [0], "scores": [0.5]}, None),
    ([{"filename": "a", "boxes": [{"box": _AZURE, "label": "a", "score": 1}]}], None),
    ([{"ID": "a", "width": 9, "height": 9, "dtboxes": [{"box": _BOX, "score": 1, "tag": 1}]}], None),
    ([{"image": "a", "PredictionString": "a 0.5 1 2 3 4"}, {"image": "b", "PredictionString": ""}], None),
    ({"a": [[*_BOX, 0.5, 1]], "b": []}, "xmin,ymin,xmax,ymax,score,class"),
    ([{"u": "a", "o": {"h": [{"k": "a", "p": 1, "r": _BOX}]}}], "image=u,class=o.h.k,score=o.h.p,xyxy=o.h.r"),
]
TEXTS = [
    (
        ".txt",
        b"Car 0 0 1.5 10 20 40 60 1 1 1 2 2 30 0.1 0.5\nDontCare -1 -1 -10 1 2 3 4 -1 -1 -1 -1 -1 -1 -1 1\n",
        None,
    ),
    (".txt", b"2,1,10,20,30,40,1,1,1\n3,2,10,20,30,40,0,7,0.5\n", None),
    (".txt", b"0 1 Car 0 0 1.5 10 20 40 60 1 1 1 2 2 30 0.1 0.5\n", None),
    (".csv", b"a.jpg,1,2,30,40,object,64,48\n", None),
    (".txt", b"2,-1,10,20,30,40,0.5,-1,-1,-1\n", None),
    (".txt", b"10,20,30,40,1,4,0,0\n10,20,30,40,0,0,0,0,\n", None),
    (".txt", b'1 2 30 40 traffic light 0.5\n1 2 30 40 "a b" 1\n', "xmin,ymin,xmax,ymax,class,score"),
    (".csv", b"a.jpg,1,2,30,40,cat,0.5\nb.jpg,,,,,\n", None),
    (".csv", b"id,PredictionString\na,0.5 1 2 3 4\nb,\n", None),
    (".csv", b"image,name,confidence,box\na,cat,0.5,\"{'x1': 1, 'y1': 2, 'x2': 3, 'y2': 4}\"\n", None),
    (".csv", b'frame,boxes,labels,scores\n1,"[[1, 2, 3, 4]]",[1],[0.5]\n2,[],[],[]\n', None),
]


def record_values(rng, folder):
    document, columns = rng.choice(DOCUMENTS)
    for _ in range(rng.choice((1, 1, 3))):
        document = damaged_value(rng, document)
    _read(rng, document if isinstance(document, list | dict) else [document], columns)


def record_files(rng, folder):
    """Read one file, or a folder of a sound and a damaged one."""
    if rng.random() < 0.6:
        suffix, sound, columns = rng.choice(TEXTS)
    else:
        document, columns = rng.choice(DOCUMENTS)
        suffix = rng.choice((".json", ".jsonl")) if isinstance(document, list) else ".json"
        sound = "\n".join(map(json.dumps, document if suffix == ".jsonl" else [document])).encode()
    shutil.rmtree(folder := folder / "records", ignore_errors=True)
    folder.mkdir()
    (folder / f"a{suffix}").write_bytes(sound)
    (path := folder / f"b{suffix}").write_bytes(damaged_bytes(rng, sound))
    _read(rng, rng.choice((path, folder)), columns)


def record_pieces(rng, folder):
    """However JSON is cut, Arrow reads what Python does, or gives up."""
    found = [{"label": "c", "score": 0.5, "box": _BOX}] * 2
    images = [{"image": name, "found": found} for name in "abcd"]
    document = rng.choice((images, {"version": 1, "images": images}, dict.fromkeys("abcd", found)))
    text = damaged_bytes(rng, json.dumps(document).encode())
    try:
        with _small_pieces(rng.choice((30, 120, 250))):
            table = json_pieces.document(text, "dt", ())
    except (ValueError, RecursionError, pa.ArrowException):
        return False
    expected = table_of_document(json.loads(text), "dt", ())
    assert _stated(table.to_pylist()) == _stated(expected.to_pylist()), text
    return True


def samples(rng, folder):
    detr = {"class_labels": [1], "boxes": [[0.5, 0.5, 0.25, 0.25]], "orig_size": [48, 64], "image_id": [1]}
    sides = [rng.choice(([_LISTS], [detr], {1: _LISTS})), rng.choice(([_LISTS], {1: _LISTS}))]
    if rng.random() < 0.3:
        sides[1] = [[{"label": "b", "score": 0.5, "box": {"xmin": 1, "ymin": 2, "xmax": 3, "ymax": 4}}]]
    side = rng.randrange(2)
    sides[side] = damaged_value(rng, sides[side])
    if rng.random() < 0.5:
        boxscore.evaluate(*sides, names=["a", "b", "c"])
    else:
        evaluator = boxscore.Evaluator(names=["a", "b", "c"])
        evaluator.update(*reversed(sides))
        evaluator.compute()


def _read(rng, given, columns):
    side, read = rng.choice((("gt", boxscore.read_truth), ("dt", boxscore.read_detections)))
    table = read(given, **{f"{side}_columns": columns})
    dict(table.attributes.items())


@contextmanager
def _small_pieces(size):
    usual = json_pieces.PIECE_BYTES, json_pieces.SAMPLES, json_pieces.SAMPLE_BYTES
    json_pieces.PIECE_BYTES, json_pieces.SAMPLES, json_pieces.SAMPLE_BYTES = size, 1, 10
    try:
        yield
    finally:
        json_pieces.PIECE_BYTES, json_pieces.SAMPLES, json_pieces.SAMPLE_BYTES = usual


def _stated(value):
    """Leave out what is empty, which the two parsers spell differently."""
    if isinstance(value, dict):
        return {key: stated for key, entry in value.items() if (stated := _stated(entry)) is not None} or None
    if isinstance(value, list):
        return list(map(_stated, value))
    return None if value == "" or value != value else value
