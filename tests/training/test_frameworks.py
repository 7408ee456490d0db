"""Each framework's output gives the number of plain dicts, in `evaluate` and in merged evaluators alike."""

import pickle
from collections import UserDict
from types import SimpleNamespace

import numpy as np
import pytest

from boxscore import Evaluator, evaluate
from tests.formats.records.spellers import HEIGHT, WIDTH, centred, fractions, pipeline_object, xywh
from tests.refusals import refused

NAMES = ["cat", "dog"]
TRUTH = [[], [(0, [10, 20, 40, 60], None), (1, [100, 20, 220, 160], None)], [(1, [50, 50, 90, 110], None)]]
FOUND = [
    [],
    [(0, [12, 20, 40, 62], 0.9), (1, [104, 24, 220, 160], 0.5), (1, [300, 20, 340, 60], 0.7)],
    [(1, [50, 56, 90, 110], 0.8)],
]


def columns(rows, spell=list):
    labels, scores = (np.array([row[place] for row in rows]) for place in (0, 2))
    return labels.astype(int), np.array([spell(row[1]) for row in rows], float).reshape(-1, 4), scores


def plain(number, rows, spell=list):
    labels, boxes, scores = columns(rows, spell)
    return {"labels": labels, "boxes": boxes} | ({} if None in scores else {"scores": scores})


def detr(number, rows):
    """The processor's `area` and `size` are those of the resized picture."""
    labels, boxes, _ = columns(rows, lambda box: fractions(centred(box)))
    resized = {"size": np.array([800, 1600]), "area": np.full(len(rows), 1e5), "iscrowd": labels * 0}
    size = np.array([HEIGHT, WIDTH])
    return UserDict(class_labels=labels, boxes=boxes, image_id=np.array([number]), orig_size=size, **resized)


def pipeline(number, rows):
    return [pipeline_object(NAMES[label], box, score) for label, box, score in rows]


class Detections(SimpleNamespace):
    def __len__(self):
        return len(self.xyxy)


def supervision(number, rows, ids=(0, 1)):
    labels, boxes, scores = columns(rows)
    data = {"class_name": np.array(NAMES)[labels]} if rows else {}
    scores = None if None in scores else scores
    return Detections(xyxy=boxes, class_id=np.array(ids)[labels], confidence=scores, mask=None, data=data)


def ultralytics(path):
    def result(number, rows):
        labels, boxes, scores = columns(rows)
        found = SimpleNamespace(xyxy=boxes, cls=labels + 1.0, conf=scores, id=None)
        names = dict(enumerate(["bird", *NAMES]))
        return SimpleNamespace(
            boxes=found, obb=None, names=names, orig_shape=(HEIGHT, WIDTH), path=path.format(number)
        )

    return result


def sides(target, prediction):
    return [
        [spell(*entry) for entry in enumerate(side)] for spell, side in ((target, TRUTH), (prediction, FOUND))
    ]


@pytest.mark.parametrize(
    ("target", "prediction", "options"),
    [
        (detr, plain, {}),
        (detr, plain, {"gt_boxes": "cxcywhn"}),
        (detr, pipeline, {"names": {"0": "cat", "1": "dog"}}),
        (detr, ultralytics("photo-{}a.jpg"), {}),
        (lambda *entry: plain(*entry) | {"file_name": f"{entry[0]}a.jpg"}, ultralytics("image{}.jpg"), {}),
        (plain, ultralytics("clip.mp4"), {}),
        (pipeline, pipeline, {}),
        (supervision, lambda *entry: supervision(*entry, ids=(1, 0)), {}),
        (lambda *entry: plain(*entry, xywh), plain, {"gt_boxes": "xywh"}),
        (lambda *entry: plain(*entry) | {"angle": 30}, plain, {}),
    ],
)
def test_the_same_result(target, prediction, options):
    expected = pytest.approx(dict(evaluate(*sides(plain, plain)).metrics), nan_ok=True)
    targets, preds = sides(target, prediction)
    options = {"names": NAMES} | options
    assert dict(evaluate(targets, preds, **options).metrics) == expected
    merged = Evaluator(**options)
    for one_target, one_prediction in zip(targets, preds, strict=True):
        (evaluator := Evaluator(**options)).update([one_prediction], [one_target])
        merged.merge(pickle.loads(pickle.dumps(evaluator)))
    assert dict(merged.compute().metrics) == expected


@pytest.mark.parametrize("field", [None, "image_id", "img_id", "id", "name", "file_name"])
def test_samples_that_name_their_image_pair_by_it(field):
    targets, preds = sides(plain, plain)
    expected = evaluate(targets, preds).map
    targets, preds = (dict(zip("abc", side, strict=True)) for side in (targets, preds))
    preds = dict(reversed(preds.items()))
    if field is None:
        (evaluator := Evaluator()).update(preds, targets)
        assert evaluator.compute().map == expected
    else:
        targets, preds = ([each | {field: key} for key, each in side.items()] for side in (targets, preds))
    assert evaluate(targets, preds).map == expected


def test_angles_are_followed_or_refused():
    target = {"boxes": [[0, 20, 60, 40]], "labels": [0]}
    prediction = {"boxes": [[20, 0, 40, 60]], "labels": [0], "scores": [0.9], "angles": [90]}
    with refused("`angles` holds values such as 90"):
        evaluate([target], [prediction])
    assert evaluate([target], [prediction], "voc12", dt_angles="degrees").map == 1
    with refused("preds: `angles` may turn the boxes"):
        Evaluator().update([prediction], [target])


def test_a_loop_does_not_pair_numbers_that_the_sides_name_otherwise():
    targets, preds = sides(supervision, lambda *entry: supervision(*entry, ids=(1, 0)))
    with refused("Label 0 is 'dog' in `preds`, but 'cat' in `targets`"):
        Evaluator().update(preds, targets)
