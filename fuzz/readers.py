"""Targets that go in by the front door: whole files and datasets."""

import json
import math
from functools import partial
from io import BytesIO

import boxscore
from boxscore import formats
from boxscore.formats.coco import pieces
from boxscore.formats.coco.columns import columns_of_dicts
from boxscore.formats.coco.fields import fields_for
from boxscore.formats.helpers.pictures import size_of
from boxscore.formats.options import ReadOptions
from boxscore.formats.side_files.names import read_names
from fuzz.mutation import damaged_bytes, damaged_value, saved
from fuzz.samples import DATASET, JSON_FILES, LINES, NAME_FILES, OTHER_FILES, PICTURES, RECORDS

_SIDES = "truth", "detections"
_SHAPES = "bbox", "segm", "segm", "keypoints", "obb"
_RECORDS_TEXT, _DATASET_TEXT = json.dumps(RECORDS).encode(), json.dumps(DATASET).encode()


def json_pieces(rng, folder):
    """However a list is cut, its columns are those of the same records read as dicts."""
    text = b"[" + damaged_bytes(rng, _RECORDS_TEXT[1:])
    fields = fields_for(rng.choice(_SIDES), rng.choice(_SHAPES))
    usual, pieces.PIECE_BYTES = pieces.PIECE_BYTES, (rng.choice((30, 120, 250, 500)),) * 2
    try:
        outcome = pieces.read_list(partial(BytesIO, text), 0, fields)
    finally:
        pieces.PIECE_BYTES = usual
    if outcome is None:
        return False
    columns, rest = outcome
    try:
        records = json.loads(text[:rest])
    except ValueError:  # Fields that are not needed are skipped unchecked.
        return True
    assert _contents(columns) == _contents(columns_of_dicts(records, fields, "record")), text
    return True


def coco_files(rng, folder):
    truth, detections = _DATASET_TEXT, _RECORDS_TEXT
    if rng.random() < 0.5:
        truth = damaged_bytes(rng, truth)
    else:
        detections = damaged_bytes(rng, detections)
    _evaluate(rng, saved(folder / "gt.json", truth), saved(folder / "dt.json", detections))


def coco_dicts(rng, folder):
    if rng.random() < 0.6:
        _evaluate(rng, damaged_value(rng, DATASET), RECORDS)
    else:
        _evaluate(rng, DATASET, damaged_value(rng, RECORDS))


def text_files(rng, folder):
    format_name, lines = rng.choice(LINES)
    path = saved(folder / "labels" / "a.txt", damaged_bytes(rng, lines))
    _read(rng, path.parent, rng.choice((None, format_name)))


def other_files(rng, folder):
    name = rng.choice(list(OTHER_FILES))
    if name in JSON_FILES and rng.random() < 0.6:
        content = json.dumps(damaged_value(rng, JSON_FILES[name])).encode()
    else:
        content = damaged_bytes(rng, OTHER_FILES[name])
    _read(rng, saved(folder / "other" / name, content), None)


def name_files(rng, folder):
    name = rng.choice(list(NAME_FILES))
    read_names(saved(folder / "names" / name, damaged_bytes(rng, NAME_FILES[name])))


def picture_headers(rng, folder):
    size_of(saved(folder / "pictures" / "a.jpg", damaged_bytes(rng, rng.choice(PICTURES))))


def _evaluate(rng, truth, detections):
    shape = rng.choice(_SHAPES)
    protocol = rng.choice(("coco", "coco", "lvis", "voc12", "openimages")) if shape == "bbox" else "coco"
    sigmas = {"keypoint_sigmas": [0.1, 0.2]} if shape == "keypoints" else {}
    result = boxscore.evaluate(truth, detections, protocol, iou_type=shape, **sigmas)
    assert math.isnan(result.map) or 0 <= result.map <= 1


def _read(rng, path, format_name):
    side = rng.choice(_SIDES)
    options = ReadOptions(side=side, format=format_name, iou_type=rng.choice(("bbox", "bbox", *_SHAPES)))
    getattr(formats, f"read_{side}")(path, options)


def _contents(columns):
    names = "bbox", "area", "score", "attributes.occluded", "attributes.rotation"
    arrays = [columns.numbers(name) for name in names]
    if masks := columns.masks("segmentation"):
        arrays += [masks.sizes, masks.points.values, masks.strings.values, masks.runs.values]
    keys, positions = columns.keys("image_id")
    # As text, NaN equals itself. Adding 0 drops the sign of -0, which `json` takes for an integer.
    return repr([keys, positions.tolist(), *[(array + 0).tolist() for array in arrays if array is not None]])
