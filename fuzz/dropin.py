"""The drop-in `COCOeval` under odd settings and edits, made before any of its steps."""

import copy
import json
import warnings
from contextlib import redirect_stdout

import numpy as np

from boxscore import InputError
from boxscore.pycocotools import COCO, COCOeval
from fuzz.mutation import FLOATS, damaged_value
from fuzz.samples import DATASET, RECORDS

# Callers edit Python objects, so a value of the wrong kind may fail as it does in pycocotools.
PLAIN_ERRORS = ArithmeticError, AssertionError, AttributeError, LookupError, TypeError, ValueError

# pycocotools takes all ids for text if one is.
_OBJECTS = [
    record
    | {"id": number, "image_id": 2 if record["image_id"] == "b" else 1, "keypoints": [1, 1, 2, 3, 4, 1]}
    for number, record in enumerate(RECORDS, 1)
]
_TRUTH = DATASET | {
    "images": [image | {"id": key} for key, image in enumerate(DATASET["images"], 1)],
    "annotations": _OBJECTS,
}
_SETTINGS = {
    "imgIds": [[], [2], [2, 1, 2, 9], [1.0], np.array([1, 2], np.uint8)],
    "catIds": [[], [2], [2, 1, 2], [-1], (1, 7)],
    "iouThrs": [[], [0], [1, 0.5, 0.5], np.linspace(0, 1, 17), np.linspace(0, 2, 40), [[0.5]], 0.5],
    "recThrs": [[], [0], [1], [0.5, 0.5], [1, 0], np.linspace(0, 1, 3)],
    "maxDets": [[], [0], [1], [3, 1, 1], [-1, 100], [2**40], [1.5, 100], np.array([1, 2, 100])],
    "areaRng": [[], [[0, 1e10]], [[12, 12]] * 5, [[9, 0]], [[0]], [[0, np.inf, 3]], np.ones((4, 2))],
    "areaRngLbl": [[], ["all"] * 5, ["large", "all"]],
    "kpt_oks_sigmas": [[], [0.1], [0, 1], np.ones((2, 2)), np.ones(17)],
    "useCats": [0],
    "useSegm": [0, 1],
    "iouType": ["bbox", "segm", "keypoints", "obb"],
}


def drop_in_edits(rng, folder):
    with redirect_stdout(None), warnings.catch_warnings(action="ignore"):
        evaluator = _evaluator(rng, folder)
        try:
            for step in "evaluate", "accumulate", "summarize":
                for _ in range(rng.choice((0, 0, 1, 1, 2))):
                    rng.choice(_EDITS)(rng, evaluator)
                evaluator = copy.deepcopy(evaluator) if rng.random() < 0.05 else evaluator
                getattr(evaluator, step)()
            arrays = evaluator.stats, evaluator.eval["precision"], evaluator.eval["recall"]
        except PLAIN_ERRORS as error:
            # The checked build reports a kernel's bad index in these words.
            if "on buffer access" in str(error):
                raise
            raise InputError(str(error)) from error
    for values in arrays:
        assert ((values == -1) | (values >= 0)).all()


def _evaluator(rng, folder):
    iou_type, paths = (
        rng.choice(("bbox", "segm", "keypoints")),
        (folder / "truth.json", folder / "found.json"),
    )
    for path, value in zip(paths, (_TRUTH, _OBJECTS), strict=True):
        path.write_text(json.dumps(value))
    truth = COCO(paths[0])
    evaluator = COCOeval(truth, truth.loadRes(rng.choice((paths[1], copy.deepcopy(_OBJECTS)))), iou_type)
    evaluator.params.kpt_oks_sigmas = np.array([0.3, 0.5])
    if rng.random() < 0.3:  # An override makes it go step by step.
        evaluator._prepare = lambda: COCOeval._prepare(evaluator)
    return evaluator


def _setting(rng, evaluator):
    params, name = (
        rng.choice((evaluator.params, evaluator._paramsEval or evaluator.params)),
        rng.choice([*_SETTINGS]),
    )
    if rng.random() < 0.6:
        setattr(params, name, copy.deepcopy(rng.choice(_SETTINGS[name])))
    else:
        setattr(params, name, damaged_value(rng, np.asarray(getattr(params, name)).tolist()))


def _record(rng, evaluator):
    coco = rng.choice((evaluator.cocoGt, evaluator.cocoDt))
    _damage(rng, rng.choice(coco.dataset[rng.choice(("annotations", "annotations", "images", "categories"))]))
    if rng.random() < 0.5:
        coco.createIndex()


def _entry(rng, evaluator):
    entries = evaluator.evalImgs
    if isinstance(entries, list) and entries:
        at = rng.randrange(len(entries))
        if entries[at] and rng.random() < 0.8:
            _damage(rng, entries[at])
        else:
            entries[at] = rng.choice(entries)


def _overlaps(rng, evaluator):
    if cells := [cell for cell, matrix in evaluator.ious.items() if len(matrix)]:
        cell, params = rng.choice(cells), evaluator.params
        evaluator.ious[cell] = _damaged_array(rng, evaluator.ious[cell])
        evaluator.evaluateImg(*cell, rng.choice(params.areaRng), rng.choice((-1, 0, 1, 100)))


def _damage(rng, record):
    name = rng.choice(list(record))
    record[name] = (_damaged_array if isinstance(record[name], np.ndarray) else damaged_value)(
        rng, record[name]
    )


def _damaged_array(rng, array):
    wild = np.full(array.shape, rng.choice(FLOATS))
    return rng.choice(
        (array.T, array[1:], array[..., 1:], np.tile(array, 2), array.ravel(), array[None], wild)
    )


_EDITS = _setting, _setting, _record, _record, _entry, _overlaps
