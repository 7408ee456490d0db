"""Targets that score odd but well-formed scenes by every protocol, and run the analyses on them."""

import json
import math

import numpy as np

import boxscore
from boxscore.engine._painting import Canvas
from boxscore.geometry.masks import dense, reshaped
from boxscore.protocols.benchmarks import shapes_of
from boxscore.pycocotools import mask
from fuzz.mutation import FLOATS, VALUES, coordinates, damaged_bytes, damaged_value, saved

_SIDE = 12
_NAMES = "pedestrian", "ignored regions", "others", "car"
_SHAPES = "bbox", "bbox", "segm", "keypoints", "obb"
_ANALYSES = [
    lambda result: boxscore.errors(result).to_json(),
    lambda result: boxscore.slices(result).to_json(),
    lambda result: boxscore.thresholds(result).to_json(),
    lambda result: boxscore.interval(result, resamples=20).to_json(),
    lambda result: [result.table(kind) for kind in ("detections", "objects", "images")],
]


def painted_regions(rng, folder):
    """The kernel counts the pixels that a picture of the regions has."""
    lefts_tops = np.array([rng.choices(range(_SIDE), k=2) for _ in range(rng.randint(1, 5))])
    regions = np.hstack([lefts_tops, lefts_tops + [rng.choices(range(1, 9), k=2) for _ in lefts_tops]])
    picture = np.zeros((2 * _SIDE, 2 * _SIDE), np.bool_)
    for left, top, right, bottom in regions:
        picture[top:bottom, left:right] = True
    boxes, inside = np.array(coordinates(rng, 12), float).reshape(3, 4), np.zeros(3, np.uint8)
    starts = np.array([[0, 0, len(regions)], [0, 0, 3]], np.int64)
    Canvas().mark_half_inside(
        regions.astype(float), starts[0], boxes, np.arange(3, dtype=np.int32), starts[1], inside
    )
    for box, is_inside in zip(boxes.tolist(), inside, strict=True):
        if all(abs(value) <= 1e15 for value in box):  # Callers refuse others, which need only be safe here.
            x, y, width, height = (max(math.floor(value + 0.5), 1) for value in box)
            covered = int(picture[y : y + height, x : x + width].sum())
            assert is_inside == (2 * covered >= width * height), (regions, box)


def cut_masks(rng, folder):
    """Cutting and filling runs gives what painting pictures does."""
    from scipy.ndimage import binary_fill_holes

    shape = rng.randint(1, 5), rng.randint(1, 9), rng.randint(1, 9)
    noise = np.frombuffer(rng.randbytes(math.prod(shape)), np.uint8).reshape(shape)
    pictures = noise < np.reshape(rng.choices((0, 30, 128, 200, 256), k=len(noise)), (-1, 1, 1))
    records = [
        {"image_id": 1, "category_id": 1, "segmentation": mask.encode(np.asfortranarray(each, np.uint8))}
        for each in pictures
    ]
    images = [{"id": 1, "height": shape[1], "width": shape[2]}]
    truth = boxscore.read_truth({"images": images, "annotations": records}, iou_type="segm")
    cuts, fills = rng.random() < 0.7, rng.random() < 0.5
    changed = reshaped(truth, truth, np.ones(len(truth), np.bool_), cuts=cuts, fills=np.array([fills]))
    covered = np.zeros(shape[1:], np.bool_)
    for row in sorted(range(len(truth)), key=lambda row: (pictures[row].sum(), -row)):
        expected = pictures[row] & ~covered
        assert (dense(changed, row) == (binary_fill_holes(expected) if fills else expected)).all(), pictures
        covered |= pictures[row] & cuts


def protocols(rng, folder):
    name = rng.choice((*boxscore.PROTOCOLS, "crowdhuman", "citypersons", "visdrone", *["ultralytics"] * 3))
    shape = rng.choice(shapes_of(name) if rng.random() < 0.8 else _SHAPES)
    result = boxscore.evaluate(*_scene(rng, shape), name, **_options(rng, shape))
    json.dumps(result.to_json(), allow_nan=False)
    assert all(math.isnan(value) or 0 <= value <= 1 + 1e-9 for value in result.metrics.values())
    rng.choice(_ANALYSES)(result)


def agreement(rng, folder):
    truth, found = _scene(rng, shape := rng.choice(_SHAPES))
    sides = rng.choice(((truth, found), (truth, truth), (truth | {"annotations": found}, found)))
    options = _options(rng, shape) | {"iou": rng.choice((1e-9, 0.5, 1))}
    agreed = boxscore.agree(*sides, score=rng.choice((None, None, 0.3)), **options)
    json.dumps(agreed.to_json(), allow_nan=False)
    assert agreed.table("detections")["verdict"].to_pylist().count("tp") == agreed.tp
    assert agreed.table("objects")["verdict"].to_pylist().count("fn") == agreed.fn


def misread_scenes(rng, folder):
    """Enough images fail for the checks to look for a cause."""
    objects = [
        {"image_id": image, "category_id": rng.randint(1, 3), "bbox": rng.choices(range(5, 100), k=4)}
        for image in range(40)
        for _ in range(rng.randrange(4))
    ]
    scale, shift = rng.choice((1, 1, 0.5, 2, 1e-3, 1e9)), rng.choice((0, 0, 80, -1e12))
    order, first = rng.choice(((0, 1, 2, 3), (1, 0, 3, 2))), rng.choice((0, 0, 20))
    step, labels = rng.choice((0, 0, 1)), rng.choice(((1, 2, 3), (2, 3, 1)))
    found = [each | {"score": rng.choice((0.9, rng.random()))} for each in objects * rng.randint(1, 2)]
    for each in (each for each in found if each["image_id"] >= first):
        each["bbox"] = [each["bbox"][at] * scale + shift * (at < 2) for at in order]
        each["image_id"], each["category_id"] = (
            (each["image_id"] + step) % 40,
            labels[each["category_id"] - 1],
        )
    sizes = {"width": rng.choice((1, 200, 2**31 - 1)), "height": 200} if rng.random() < 0.8 else {}
    truth = {"images": [{"id": image} | sizes for image in range(40)], "annotations": objects}
    boxscore.check(truth, damaged_value(rng, found) if rng.random() < 0.2 else found).to_json()


_PERSON = {"tag": "person", "fbox": [1, 2, 30, 60], "extra": {"ignore": 0}, "head_attr": {}}
_WALKER = {"image_id": 1, "category_id": 1, "bbox": [1, 2, 30, 60], "ignore": 0, "height": 60}
_BENCHMARKS = {
    "crowdhuman": {
        "gt.odgt": {"ID": "a,1", "gtboxes": [_PERSON, _PERSON | {"tag": "mask"}]},
        "dt.odgt": {
            "ID": "a,1",
            "width": 64,
            "height": 48,
            "dtboxes": [{"box": [-1, 2, 30, 60], "score": 1}],
        },
    },
    "citypersons": {
        "gt.json": {
            "categories": [{"id": 1, "name": "pedestrian"}, {"id": 0, "name": "ignore region"}],
            "images": [{"id": 1, "im_name": "a.png", "width": 64, "height": 99}],
            "annotations": [_WALKER | {"vis_ratio": 0.7}, _WALKER | {"vis_ratio": 1, "ignore": 1}],
        },
        "dt.json": [_WALKER | {"score": 0.5}],
    },
    "visdrone": {
        "gt/a.txt": b"1,2,30,40,1,4,0,0\n20,20,30,40,0,0,0,0\n25,9,30,40,0,0,0,0\n5,5,9,9,0,11,0,1\n",
        "dt/a.txt": b"1,2,30,40,0.5,4,-1,-1\n22,22,9.5,9,0.25,1,-1,-1\n",
    },
}


def benchmark_files(rng, folder):
    name = rng.choice(list(_BENCHMARKS))
    damaged = rng.choice(list(_BENCHMARKS[name]))
    paths = []
    for file, sound in _BENCHMARKS[name].items():
        content = sound if isinstance(sound, bytes) else json.dumps(sound).encode()
        if file == damaged:
            by_bytes = content is sound or rng.random() < 0.3
            content = (
                damaged_bytes(rng, content) if by_bytes else json.dumps(damaged_value(rng, sound)).encode()
            )
        saved(folder / name / file, content)
        paths.append(folder / name / file.partition("/")[0])
    rng.choice(_ANALYSES)(boxscore.evaluate(*paths, name))


_ROWS = [{"image": f"{name}.jpg", "class": "cat", "xyxy": [1, 2, 30, 40], "score": 1} for name in "abc"]
_METADATA = [{"image": name, "camera": "door", "lux": 1.5, "night": True, "split": "val"} for name in "ab"]
_METADATA_CSV = b"image,camera,lux,night,size\na.jpg,door,1.5,true,1\nb.jpg,,20,false,2\nd.jpg,yard,,,\n"


def metadata(rng, folder):
    if rng.random() < 0.5:
        path = saved(folder / "metadata.csv", damaged_bytes(rng, _METADATA_CSV))
    else:
        path = saved(folder / "metadata.json", json.dumps(damaged_value(rng, _METADATA)).encode())
    result = boxscore.evaluate(_ROWS, _ROWS[:2], metadata=path)
    boxscore.slices(result, by=list(result.tables.truth.images.attributes) or None).to_json()
    result.table("images")


def _options(rng, shape):
    sigmas = {"keypoint_sigmas": [0.1, 0.2]} if shape == "keypoints" else {}
    return {"iou_type": shape, "as_is": rng.random() < 0.8} | sigmas


def _scene(rng, shape):
    """Return a truth and detections, of which some repeat its shapes."""
    objects = [
        _record(rng, shape) | {"iscrowd": int(rng.random() < 0.15), "ignore": int(rng.random() < 0.1)}
        for _ in range(rng.choice((0, 1, 3, 8, 20)))
    ]
    found = [
        (rng.choice(objects) if objects and rng.random() < 0.6 else _record(rng, shape))
        | {"score": rng.choice((0, 0.3, 0.5, 1, rng.random()))}
        for _ in range(rng.choice((0, 1, 3, 8, 20)))
    ]
    truth = {
        "images": [{"id": key, "width": _SIDE, "height": _SIDE, "neg_category_ids": []} for key in range(3)],
        "categories": [{"id": key, "name": name, "frequency": "f"} for key, name in enumerate(_NAMES, 1)],
        "annotations": objects,
    }
    return truth, found


def _record(rng, shape):
    numbers = [byte % _SIDE * rng.choice((1, 1, 0.5, 8)) for byte in rng.randbytes(8)]
    if rng.random() < 0.04:
        numbers[rng.randrange(8)] = rng.choice(FLOATS)
    shapes = {
        "segm": {"segmentation": [numbers]},
        "keypoints": {"keypoints": [*numbers[:2], rng.randrange(3), *numbers[2:4], rng.randrange(3)]},
        "obb": {"poly": numbers},
    }
    return shapes.get(shape, {}) | {
        "image_id": rng.choice((0, 0, 1)),
        "category_id": rng.choice((1, 1, 1, 2, 3, 4)),
        "bbox": numbers[:4],
        "vis_ratio": rng.random(),
        "note": rng.choice(VALUES),
    }
