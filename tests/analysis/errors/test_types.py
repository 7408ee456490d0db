import json

import numpy as np
import pytest
from hypothesis import given, settings

import boxscore
from boxscore import ErrorType
from tests.analysis.examples import box, box_protocols, flagged_scenes, tables
from tests.scenes import scenes


def test_one_error_of_each_type():
    objects = [("cat", box(0)), ("cat", box(100)), ("dog", box(200)), ("dog", box(300))]
    detections = [
        ("cat", box(0), 0.9),
        ("cat", box(1), 0.8),
        ("cat", box(106), 0.7),
        ("cat", box(200), 0.6),
        ("cat", box(306), 0.5),
        ("cat", box(400), 0.4),
    ]
    types = boxscore.errors(boxscore.evaluate(*tables(objects, detections))).types
    assert [ErrorType(kind).name for kind in types.detection_type[1:]] == [
        "Dupe",
        "Loc",
        "Cls",
        "Both",
        "Bkg",
    ]
    assert types.related.tolist() == [0, 0, 1, 2, 3, -1]
    assert types.object_type.tolist() == [-1, ErrorType.Loc, ErrorType.Cls, ErrorType.Miss]
    assert types.counts == dict.fromkeys(ErrorType.__members__, 1)


def test_counts_equal_tides(reference):
    folder = reference / "coco100"
    errors = boxscore.errors(boxscore.evaluate(folder / "gt.json", folder / "dt_bbox.json"))
    assert errors.types.counts == json.loads((folder / "expected_tide.json").read_text())["counts"]
    assert errors.costs.base == pytest.approx(errors.result.metrics["AP50"], abs=1e-15)


def test_costs_equal_tides_on_its_base(reference):
    """TIDE also averages over the classes that only have detections, as 0.

    Its repairs put errors ahead of hits of equal score. The sample's duplicate ties with a hit, so
    only the repairs that remove it can be compared.
    """
    folder = reference / "coco100"
    tide = json.loads((folder / "expected_tide.json").read_text())
    exact_grid = np.arange(101) / 100
    result = boxscore.evaluate(folder / "gt.json", folder / "dt_bbox.json", recall_grid=exact_grid)
    costs, scale = boxscore.errors(result).costs, 100 * tide["classes_with_gt"] / tide["classes_in_mean"]
    ours = costs.base, costs.by_type["Dupe"], costs.false_positives
    theirs = tide["AP50"], tide["dAP"]["Dupe"], tide["special"]["FalsePos"]
    assert np.multiply(ours, scale) == pytest.approx(theirs, abs=1e-9)


def iou(first, second):
    (x, y, w, h), (u, v, s, t) = first["bbox"], second["bbox"]
    shared = max(min(x + w, u + s) - max(x, u), 0) * max(min(y + h, v + t) - max(y, v), 0)
    return shared and shared / (w * h + s * t - shared)


def type_by_definition(detection, objects):
    nearby = [
        other for other in objects if other["image_id"] == detection["image_id"] and not other["iscrowd"]
    ]
    own, others = (
        max(
            [iou(detection, o) for o in nearby if (o["category_id"] == detection["category_id"]) == same]
            or [0]
        )
        for same in (True, False)
    )
    tests = {
        "Loc": 0.1 <= own <= 0.5,
        "Cls": others >= 0.5,
        "Dupe": own >= 0.5,
        "Bkg": others <= 0.1,
        "Both": True,
    }
    return ErrorType[next(name for name, holds in tests.items() if holds)]


@given(scenes())
def test_types_follow_their_definition(scene):
    result = boxscore.evaluate(*scene)
    expected = [
        type_by_definition(detection, scene[0]["annotations"]) if verdict == boxscore.Verdict.FP else -1
        for detection, verdict in zip(scene[1], result.verdicts().verdict, strict=True)
    ]
    assert boxscore.errors(result).types.detection_type.tolist() == expected


@settings(max_examples=60)
@given(flagged_scenes, box_protocols)
def test_every_false_positive_and_negative_has_one_type(scene, protocol):
    result = boxscore.evaluate(*scene, protocol)
    errors = boxscore.errors(result)
    assert errors.types.class_counts[: ErrorType.Miss].sum(axis=0).tolist() == [
        c.fp for c in result.classes.values()
    ]
    assert (errors.types.object_type >= 0).sum() == sum(scores.fn for scores in result.classes.values())
    json.dumps(errors.to_json(), allow_nan=False)


def really_repaired(scene, errors, kind):
    """Edit the inputs. Each object moves, with its finder, to a place of its own, so nothing rematches."""
    types, (truth, detections) = errors.types, scene
    places = [[1000 * row, 0, 9, 9] for row in range(len(truth["annotations"]))]
    objects = [record | {"bbox": place} for record, place in zip(truth["annotations"], places, strict=True)]
    edited = []
    for row, (record, error, related) in enumerate(
        zip(detections, types.detection_type, types.related, strict=True)
    ):
        if error == -1 or (error == kind and related >= 0 and types.claimant[related] == row):
            edited.append(record | {key: objects[related][key] for key in ("bbox", "category_id")})
        elif error != kind:
            edited.append(record | {"bbox": [-50, 0, 9, 9]})
    if kind == ErrorType.Miss:
        objects = [record for record, error in zip(objects, types.object_type, strict=True) if error != kind]
    return boxscore.evaluate(truth | {"annotations": objects}, edited, iou=0.5).map


@settings(max_examples=60)
@given(scenes(flags=()))
def test_a_cost_is_the_gain_of_a_real_repair(scene):
    errors = boxscore.errors(boxscore.evaluate(*scene))
    for kind in ErrorType:
        expected = really_repaired(scene, errors, kind)
        assert errors.costs.base + errors.costs.by_type[kind.name] == pytest.approx(expected, nan_ok=True)


def test_another_threshold_gives_what_it_gives_alone():
    inputs = tables([("cat", box(0))], [("cat", box(2), 0.9)])
    assert boxscore.errors(boxscore.evaluate(*inputs)).types.counts["Loc"] == 0
    errors = boxscore.errors(boxscore.evaluate(*inputs), iou=0.75)
    assert (errors.types.counts["Loc"], errors.costs.by_type["Loc"]) == (1, pytest.approx(1))


def test_an_image_may_get_its_size_from_a_false_positives_mask():
    place = {"image_id": 1, "category_id": 1}
    truth = {
        "images": [{"id": 1}],
        "categories": [{"id": 1, "name": "cat"}],
        "annotations": [place | {"id": 1, "segmentation": [[5, 5, 9, 5, 9, 9]]}],
    }
    found = [place | {"score": 1, "segmentation": {"size": [10, 10], "counts": [0, 2, 98]}}]
    counts = boxscore.errors(boxscore.evaluate(truth, found, iou_type="segm")).types.counts
    assert {kind: count for kind, count in counts.items() if count} == {"Bkg": 1, "Miss": 1}


def test_a_hit_keeps_its_object_beside_an_uncounted_one_that_was_taken():
    objects = [("cat", box(0, 12)), ("cat", box(0, 10))]
    inputs = tables(objects, [("cat", box(0, 12), 0.9), ("cat", box(0, 12), 0.8)])
    errors = boxscore.errors(boxscore.evaluate(*inputs, "ultralytics", area_ranges={"all": (0, 110)}))
    assert errors.types.related.tolist() == [-1, 1]
    assert not any(errors.types.counts.values())
