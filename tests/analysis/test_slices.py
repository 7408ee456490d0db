"""Slices, on simulated sets whose weak parts are known."""

import json

import numpy as np
import pandas as pd
import pytest
from PIL import Image

import boxscore
from benchmarks.simulation import ATTRIBUTES, Simulation
from boxscore.analysis.findings import findings
from tests.analysis.examples import SHAPES, outlined
from tests.cli.test_analyses import run


@pytest.fixture
def rng():
    return np.random.default_rng(3)


def night_result(rng, **faults):
    scene = Simulation.drawn(rng, 1000)
    struck = scene.attributes["light"] == "night"
    scene.attributes["headlights"] = struck ^ (rng.random(1000) < 0.05)
    return scene.result(rng, struck, **faults), struck


@pytest.mark.parametrize("faults", [{"lost": 0.2}, {"looseness": 1.4}, {"clutter": 1.5}])
def test_a_planted_slice_comes_first_and_explains_its_lookalike(rng, faults):
    result, struck = night_result(rng, **faults)
    found = boxscore.slices(result)
    (night,) = found.weak
    assert (night.by, night.value, night.images) == ("light", "night", struck.sum())
    assert {"headlights": True} in night.same_as

    subsets = {name: np.flatnonzero(flags).tolist() for name, flags in (("night", struck), ("day", ~struck))}
    at_night, by_day = boxscore.errors(result, subsets=subsets).subsets.values()
    assert night.ap == pytest.approx(at_night.map)
    assert night.low < at_night.map - by_day.map < night.high < 0
    counts = boxscore.thresholds(at_night, score=found.outcomes.score).combined
    assert (night.precision, night.recall) == pytest.approx((counts.precision, counts.recall))
    assert "Weak where light = night" in [
        each.title for each in findings(boxscore.errors(result), slices=found)
    ]


def test_a_loss_in_a_pair_of_traits_is_named_as_the_pair(rng):
    scene = Simulation.drawn(rng, 2000)
    struck = (scene.attributes["lens"] == "wide") & (scene.attributes["season"] == "winter")
    found = boxscore.slices(scene.result(rng, struck, lost=0.4))
    assert [each.conditions for each in found.weak] == [{"season": "winter", "lens": "wide"}]


def test_a_slice_that_only_holds_harder_classes_is_not_weak(rng):
    result = Simulation.drawn(rng, 2000, hard_classes_at_night=True).result(rng)
    by_value = {each.value: each for each in boxscore.slices(result, "light").slices}
    assert by_value["night"].recall < by_value["day"].recall - 0.1
    assert by_value["night"].low < 0 < by_value["night"].high


@pytest.mark.parametrize(("clips", "frames"), [(300, 1), (40, 10)])
def test_chance_seldom_gives_a_weak_slice(rng, clips, frames):
    results = (Simulation.drawn(rng, clips, frames=frames).result(rng) for _ in range(20))
    assert sum(bool(boxscore.slices(result, ATTRIBUTES).weak) for result in results) <= 1


def test_normalised_ap_counts_all_false_positives_against_a_class_of_full_size():
    boxes = [[40 * place, 0, 40 * place + 20, 20] for place in range(5)]
    truth = boxscore.Truth.from_arrays(
        images=[1] * 4, labels=[0] * 4, boxes=boxes[:4], attributes={"kind": list("aabb")}
    )
    found = boxscore.Detections.from_arrays(
        images=[1] * 4,
        labels=[0] * 4,
        boxes=[boxes[0], boxes[4], boxes[1], boxes[2]],
        scores=[0.9, 0.8, 0.7, 0.6],
    )
    slices = boxscore.slices(boxscore.evaluate(truth, found, "voc12"), "kind", score=0).slices
    # Each hit stands for two objects, so the precisions are 2/2 and 4/5 for a, and 2/3 for b.
    assert [(each.value, each.ap, each.recall) for each in slices] == [
        ("b", pytest.approx(1 / 3), 0.5),
        ("a", pytest.approx(0.9), 1),
    ]
    assert np.isnan(slices[0].low)
    assert not slices[0].weak


@pytest.mark.parametrize("protocol", boxscore.PROTOCOLS)
@pytest.mark.parametrize("iou_type", ["bbox", "segm", "keypoints", "obb"])
def test_a_slice_of_all_objects_has_the_results_map(iou_type, protocol):
    truth, detections = outlined()
    truth = truth | {"annotations": [each | {"all": "yes"} for each in truth["annotations"]]}
    result = boxscore.evaluate(truth, detections, protocol, iou_type=iou_type)
    found = boxscore.slices(result, ["all", "folder"])
    # The closing ramp of one protocol starts from the last false positive, which a slice of objects lacks.
    assert [each.ap for each in found.slices] == pytest.approx(
        [result.classes["dog"].ap if protocol == "citypersons" else result.map] * 2,
        abs=0.02 if "ramp" in result.protocol.integration else 1e-9,
    )
    json.dumps(boxscore.slices(result).to_json(), allow_nan=False)


def test_numbers_are_binned_and_gaps_form_a_slice():
    names = [image["file_name"] for image in json.loads(SHAPES[0].read_text())["images"]]
    result = boxscore.evaluate(
        *SHAPES, metadata=pd.DataFrame({"image": names[:20], "speed": range(0, 100, 5)})
    )
    assert {each.value: each.images for each in boxscore.slices(result, "speed").slices} == {
        "below 25": 5,
        "25 to 49": 5,
        "50 to 74": 5,
        "75 or more": 5,
        None: len(names) - 20,
    }
    with pytest.raises(
        boxscore.InputError, match=r"Unknown attribute 'sped'. Did you mean 'speed'.*aspect_ratio"
    ):
        boxscore.slices(result, "sped")
    with pytest.raises(boxscore.InputError, match="`images`"):
        boxscore.slices(result, "brightness")


def test_built_in_traits(tmp_path):
    truth = pd.DataFrame(
        [
            ["x/a", "cat", 0, 10, 20, 90, "pet"],
            ["x/a", "cow", 0, 10, 25, 90, "farm"],
            ["y/b", "cat", 20, 40, 180, 60, "pet"],
        ],
        columns=["image", "class", "xmin", "ymin", "xmax", "ymax", "supercategory"],
    )
    for name, size, grey in ("x/a", (100, 100), 10), ("y/b", (200, 100), 200):
        (tmp_path / name).parent.mkdir()
        Image.new("L", size, grey).save(tmp_path / f"{name}.png")
    result = boxscore.evaluate(truth, truth.assign(score=[0.9, 0.8, 0.7]), images=tmp_path)
    expected = {
        "aspect_ratio": {"tall": 2, "wide": 1},
        "border": {"touching": 2, "inside": 1},
        "overlap": {"heavy": 2, "none": 1},
        "objects": {"below 2": 1, "2 or more": 2},
        "image_size": {"100x100": 2, "200x100": 1},
        "folder": {"x": 2, "y": 1},
        "class_group": {"pet": 2, "farm": 1},
        "brightness": {"below 200": 2, "200 or more": 1},
    }
    for name, counts in expected.items():
        assert {
            each.value: each.objects for each in boxscore.slices(result, name, images=tmp_path).slices
        } == counts


def test_values_stay_text_in_markdown_and_in_a_notebook(tmp_path):
    names = [image["file_name"] for image in json.loads(SHAPES[0].read_text())["images"]]
    pd.DataFrame({"image": names, "note": ["<b>|[x](y) @all", "plain"] * (len(names) // 2)}).to_csv(
        tmp_path / "m.csv", index=False
    )
    printed = run("slices", *SHAPES, "--metadata", tmp_path / "m.csv", "--by", "note", "--markdown").stdout
    assert r"| note = \<b>\|\[x\](y) @&#8203;all |" in printed
    page = boxscore.slices(boxscore.evaluate(*SHAPES, metadata=tmp_path / "m.csv"), "note")._repr_html_()
    assert "note = &lt;b&gt;|" in page
    assert "<img" in page


def test_analyses_show_tables_and_a_chart_in_a_notebook():
    result = boxscore.evaluate(*SHAPES)
    for analysis in (
        boxscore.errors(result),
        boxscore.thresholds(result),
        boxscore.compare(*SHAPES, SHAPES[1], resamples=20),
    ):
        page = analysis._repr_html_()
        assert "<table>" in page
        assert "data:image/svg+xml" in page
