"""Targets that call one kernel each, cheaply, and check what must hold for any answer."""

import json
import math

import numpy as np

from boxscore.formats.coco._buffer import RecordBuffer
from boxscore.formats.coco._dicts import BadRecordError, read_dicts
from boxscore.formats.coco._json import PADDING, UNUSUAL, JsonReader
from boxscore.formats.coco.fields import fields_for
from boxscore.formats.text._tokens import tokenise
from boxscore.geometry import _quads
from boxscore.pycocotools import mask
from boxscore.tables.masks import encode_dense
from fuzz.mutation import INTEGERS, coordinates, damaged_bytes, damaged_value
from fuzz.samples import LINES, RECORDS, RUN_LENGTHS

_FIELDS = [
    fields_for(side, shape)
    for side in ("truth", "detections")
    for shape in ("bbox", "segm", "keypoints", "obb")
] + [fields_for("detections", "keypoints", point_scores=False)]
_READERS = [(JsonReader(fields), RecordBuffer(fields)) for fields in _FIELDS]
_RECORD_TEXTS = [json.dumps(RECORDS[first : first + 2]).encode() for first in range(len(RECORDS))]
_PAIR = np.zeros(1, np.int32), np.zeros(1, np.int32), np.zeros(1, np.uint8)


def json_records(rng, folder):
    text, (reader, buffer) = damaged_bytes(rng, rng.choice(_RECORD_TEXTS)), rng.choice(_READERS)
    if reader.read(np.frombuffer(text + bytes(PADDING), np.uint8).copy(), len(text), buffer) == UNUSUAL:
        return False
    return _copy_of(buffer)


def dict_records(rng, folder):
    _, buffer = rng.choice(_READERS)
    try:
        read_dicts([rng.choice(RECORDS), damaged_value(rng, rng.choice(RECORDS))], buffer)
    except BadRecordError:
        return False
    return _copy_of(buffer)


def _copy_of(buffer):
    return [stream.copy() for streams in buffer.streams().values() for stream in streams.values()]


def text_lines(rng, folder):
    content = np.frombuffer(damaged_bytes(rng, rng.choice(LINES)[1]) + b"\n", np.uint8).copy()
    ends = np.array([len(content)], np.int64)
    *_, numbers, _ = tokenise(content, ends, rng.random() < 0.6, rng.choice((0, 4, 5, 8, 1 << 30)))
    assert all(map(math.isfinite, numbers.tolist()))


def decimals(rng, folder):
    digits = "0" * rng.choice((0, 0, 25)) + str(rng.getrandbits(rng.choice((10, 53, 60, 64, 90, 2700))))
    point = rng.randrange(len(digits))
    text = f"{digits[:point]}.{digits[point:]}{rng.choice(('', f'e{rng.randint(-330, 30) - point}'))}"
    content = np.frombuffer(f"{text}\n".encode(), np.uint8).copy()
    *_, numbers, _ = tokenise(content, np.array([len(content)], np.int64), False, 1)
    assert numbers.tolist() == [float(text)] * math.isfinite(float(text)), text


def run_length_strings(rng, folder):
    sound = rng.choice(RUN_LENGTHS)
    counts = bytearray(sound["counts"].encode())
    if rng.random() < 0.5:
        counts = damaged_bytes(rng, counts)
    else:  # Runs that trade places often still add up.
        one, other = rng.randrange(len(counts)), rng.randrange(len(counts))
        counts[one], counts[other] = counts[other], counts[one]
    _check_mask({"size": sound["size"], "counts": bytes(counts)})


def run_length_counts(rng, folder):
    height, width = _size(rng)
    ends = sorted(rng.randint(0, height * width) for _ in range(rng.randrange(8)))
    counts = [end - start for start, end in zip([0, *ends], [*ends, height * width], strict=True)]
    if rng.random() < 0.2:
        counts[rng.randrange(len(counts))] = rng.choice(INTEGERS) % 2**32
    _check_mask(mask.frPyObjects({"size": [height, width], "counts": counts}, height, width))


def dense_masks(rng, folder):
    shape = rng.randint(1, 3), rng.randrange(12), rng.randrange(40)
    noise = np.frombuffer(rng.randbytes(math.prod(shape)), np.uint8).reshape(shape)
    stack = np.array(noise < rng.choice((3, 128, 253)), order=rng.choice("CF"))
    counts = encode_dense(stack).strings.row(0).tobytes()
    assert counts == mask.encode(stack[0])["counts"]
    assert (mask.decode({"size": shape[1:], "counts": counts}) == stack[0]).all()


def polygons(rng, folder):
    _check_mask(*mask.frPyObjects([coordinates(rng, rng.randrange(14))], *_size(rng)))


def mask_overlaps(rng, folder):
    pair = mask.frPyObjects([coordinates(rng, 8), coordinates(rng, 6)], *_size(rng))
    first, second, union, shared = mask.area([*pair, mask.merge(pair), mask.merge(pair, True)]).tolist()
    assert first + second == union + shared
    assert mask.iou(pair[:1], pair[1:], [0])[0, 0] == shared / max(union, 1)


def mask_arguments(rng, folder):
    """Arguments of the wrong type raise Python's own errors, as they do in pycocotools."""
    masks = RUN_LENGTHS[:2]
    function, *arguments = rng.choice(
        [
            (mask.area, masks),
            (mask.toBbox, masks),
            (mask.merge, masks, 1),
            (mask.iou, masks, masks, [0, 1]),
            (mask.iou, [[1, 2, 3, 4]], [[1, 2, 3, 4]], [0]),
            (mask.frPyObjects, [[1, 1, 5, 1, 4, 4]], 6, 5),
            (mask.frPyObjects, [{"size": [2, 3], "counts": [1, 2, 3]}], 2, 3),
        ]
    )
    at = rng.randrange(len(arguments))
    arguments[at] = damaged_value(rng, arguments[at])
    try:
        return function(*arguments)
    except (TypeError, ValueError, LookupError, OverflowError, AssertionError) as error:
        if "Out of bounds" in str(error):  # a kernel's own index, in a build that checks them
            raise
        return False


def quadrilaterals(rng, folder):
    corners = coordinates(rng, 16)
    everywhere = np.array([[-1e9, -1e9, 1e9, 1e9]])
    first, second = (
        _quads.QuadColumn(quad, everywhere, _quads.areas_of(quad))
        for quad in (np.array([corners[:8]], float), np.array([corners[8:]], float))
    )
    overlap = first.overlaps(second, *_PAIR, 0)[0]
    probiou = first.overlaps(second, *_PAIR, 0, True)[0]
    _quads.least_rectangles(np.array([corners[:8]], float))
    # Callers refuse other corners, which need only be safe here.
    if all(abs(value) <= 1e9 for value in corners):
        assert 0 <= overlap <= 1 + 1e-9, corners
        assert 0 <= probiou <= 1, corners


def _size(rng):
    if rng.random() < 0.05:
        return rng.choice(((2**20, 4), (2**20, 300), (2**20 + 1, 1), (2**16, 2**16), (0, 0)))
    return rng.randrange(12), rng.randrange(12)


def _check_mask(rle):
    (height, width), area = rle["size"], int(mask.area(rle))
    left, top, across, down = mask.toBbox(rle).tolist()
    assert left + across <= width
    assert top + down <= height
    assert area <= across * down
    if height * width < 1000:
        assert np.count_nonzero(mask.decode(rle)) == area
