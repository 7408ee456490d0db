from dataclasses import replace

import pytest
from hypothesis import given, settings

import boxscore
from boxscore.protocols.rules import Metric
from tests import native_scenes
from tests.analysis.examples import SHAPES, box, box_protocols, flagged_scenes, tables
from tests.refusals import refused
from tests.scenes import close_calls


def test_each_protocol_that_applies_gives_its_own_number():
    explanation = boxscore.explain(*SHAPES)
    assert set(explanation.skipped) == {
        "lvis",
        "lvis-fixed",
        "openimages",
        "dota",
        "crowdhuman",
        "citypersons",
        "visdrone",
    }
    assert {*explanation.scores, *explanation.skipped} == set(boxscore.PROTOCOLS)
    for name, scored in explanation.scores.items():
        assert scored.map == boxscore.evaluate(*SHAPES, name).map
        assert scored.ap50 == pytest.approx(boxscore.evaluate(*SHAPES, name, iou=0.5).map)


def test_normalised_boxes_cannot_be_measured_in_pixels():
    common = {"images": [1], "labels": [1], "boxes": [[0, 0, 0.5, 0.5]], "layout": "xyxyn"}
    inputs = boxscore.Truth.from_arrays(**common), boxscore.Detections.from_arrays(**common, scores=[1])
    assert "normalised" in boxscore.explain(*inputs).skipped["voc12"]
    with refused("normalised"):
        boxscore.explain(*inputs, "coco", "voc12")


@settings(max_examples=50)
@given(flagged_scenes, box_protocols, box_protocols)
def test_steps_are_real_evaluations_that_sum_to_the_gap(scene, start, end):
    walk = boxscore.explain(*scene, start, end, as_is=True).walk
    first, last = (boxscore.evaluate(*scene, name, as_is=True).map for name in (start, end))
    assert walk.gap == pytest.approx(last - first, abs=1e-15, nan_ok=True)
    changes = [step.change for step in walk.steps]
    if all(change == change for change in (walk.gap, *changes)):
        assert sum(changes) == walk.gap
    for step in walk.steps:
        assert step.after.map == pytest.approx(
            boxscore.evaluate(*scene, step.after.protocol, as_is=True).map, abs=0, nan_ok=True
        )
    reached = walk.steps[-1].after if walk.steps else walk.start
    assert replace(reached.protocol, name=end) == walk.end.protocol


def test_the_gap_falls_on_the_rule_that_causes_it():
    # IoU is 48 / 100 between the edges, and 63.8 / 121 in inclusive pixels.
    walk = boxscore.explain(
        *tables([("cat", box(0))], [("cat", box(0, 4.8), 0.9)]), "voc12", "coco", iou=0.5
    ).walk
    assert {step.rules: step.change for step in walk.steps if step.change} == {("pixels",): -1}
    assert ("integration", "recall_grid") in [step.rules for step in walk.steps]


def test_own_protocols_can_be_walked():
    strict = replace(boxscore.PROTOCOLS["coco"], max_dets=(1,))
    explanation = boxscore.explain(*SHAPES, "coco", strict)
    assert [step.rules for step in explanation.walk.steps] == [("max_dets",)]
    assert len(explanation.scores) == 2


def test_a_walk_needs_both_ends():
    with refused("both --from and --to"):
        boxscore.explain(*SHAPES, "coco")


def test_a_benchmark_is_listed_only_for_shapes_that_it_was_made_for():
    common = {"images": [1], "labels": [1], "quads": [[20, 0, 40, 20, 20, 40, 0, 20]]}
    inputs = boxscore.Truth.from_arrays(**common), boxscore.Detections.from_arrays(**common, scores=[1])
    explanation = boxscore.explain(*inputs, iou_type="obb")
    assert list(explanation.scores) == ["coco", "dota", "ultralytics", "ultralytics-8.3"]
    assert 'iou_type="bbox" or iou_type="segm"' in explanation.skipped["lvis"]
    assert "The same oriented boxes under each protocol" in str(explanation)


def test_the_table_of_all_protocols_does_not_advise_another_protocol():
    common = {"images": [1, 1], "labels": [1, 1], "boxes": [box(0), box(20)]}
    truth = boxscore.Truth.from_arrays(**common, difficult=[0, 1])
    detections = boxscore.Detections.from_arrays(**common, scores=[0.9, 0.01])
    assert "difficult" in boxscore.evaluate(truth, detections).warnings[0]
    assert boxscore.explain(truth, detections).warnings == ()


def test_no_warning_advises_the_flag_that_explain_lacks():
    truth, detections = close_calls(["neg_category_ids"])
    truth["images"][0]["neg_category_ids"] = [2]
    (advice,) = boxscore.evaluate(truth, detections).warnings
    (warning,) = boxscore.explain(truth, detections, "coco", "lvis").warnings
    assert advice == f'{warning} Pass protocol="lvis" or protocol="openimages".'


@pytest.fixture
def pile():
    """An image that is past the limit on pairs unless detections are capped."""
    return tables([("cat", box(0))] * 4001, [("cat", box(0), 1 - row / 4001) for row in range(4001)])


def test_a_protocol_without_a_cap_is_skipped_on_too_crowded_an_image(pile):
    explanation = boxscore.explain(*pile, iou_type="obb")
    assert list(explanation.scores) == ["coco", "ultralytics", "ultralytics-8.3"]
    assert "too crowded" in explanation.skipped["dota"]


def test_a_walk_between_two_caps_is_never_without_one(pile):
    for ends in ("coco", "ultralytics"), ("ultralytics", "coco"):
        walk = boxscore.explain(*pile, *ends).walk
        assert sum(step.change for step in walk.steps) == walk.gap != 0


def test_what_no_protocol_can_score_is_refused():
    with refused("Unknown class 'cow'"):
        boxscore.explain(*SHAPES, ignore="cow")


def test_a_headline_that_is_not_the_mean_ap_is_kept():
    ours = replace(boxscore.PROTOCOLS["coco"], metrics=(Metric("AP{area}"),))
    assert boxscore.explain(*SHAPES, "coco", ours).walk.end.map == boxscore.evaluate(*SHAPES).metrics["APs"]


def riders_only():
    truth, detections = native_scenes.citypersons(0, 60)
    return truth, [each for each in detections if each["category_id"] == 2]


def pedestrians_scaled():
    truth, detections = native_scenes.citypersons(0, 60)
    scales = {1: 3, 2: 1}
    return truth, [
        each | {"bbox": [side * scales[each["category_id"]] for side in each["bbox"]]} for each in detections
    ]


@pytest.mark.parametrize("scene", [riders_only, pedestrians_scaled])
def test_what_evaluate_refuses_under_a_protocol_gets_no_number_under_it(scene):
    boxscore.evaluate(*scene(), "coco")
    with refused("only pedestrian|stretched") as refusal:
        boxscore.evaluate(*scene(), "citypersons")
    for ends in ("coco", "citypersons"), ("citypersons", "coco"):
        with refused("only pedestrian|stretched"):
            boxscore.explain(*scene(), *ends)
    assert boxscore.explain(*scene()).skipped["citypersons"] == refusal.value.message
    walk = boxscore.explain(*scene(), "coco", "citypersons", as_is=True).walk
    assert walk.end.map == boxscore.evaluate(*scene(), "citypersons", as_is=True).map


@pytest.mark.filterwarnings("ignore::boxscore.InputWarning")
def test_an_inverted_box_counts_as_it_does_in_evaluate():
    truth = [{"image": "a", "label": "cat", "x1": 0, "y1": 0, "x2": 10, "y2": 10}]
    found = [truth[0] | {"x1": 30, "x2": 20, "score": 0.9}, truth[0] | {"score": 0.8}]
    scores = boxscore.explain(truth, found, as_is=True).scores
    assert scores["voc12"].map == boxscore.evaluate(truth, found, "voc12", as_is=True).map == 0.5
    assert scores["coco"].map == pytest.approx(1)
