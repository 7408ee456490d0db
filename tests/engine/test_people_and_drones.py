"""CrowdHuman, CityPersons and VisDrone from their own files, against their slow twins and in odd cases."""

from dataclasses import replace
from functools import partial

import numpy as np
import pytest

import boxscore
from boxscore import PROTOCOLS, Detections, Metric, Subset, Truth, evaluate
from tests import native_scenes
from tests.native_scenes import SIZE, as_folders, as_odgt, pictures
from tests.oracles import citypersons, crowdhuman, visdrone
from tests.refusals import refused

# Scenes on a coarse grid have duplicates, and the like.
pytestmark = pytest.mark.filterwarnings("ignore::boxscore.InputWarning")
exactly = partial(pytest.approx, abs=1e-12, nan_ok=True)
SEEDS = range(15)
# With 10 or 100 images, some numbers of false positives lie exactly on a point of the miss rate.
IMAGES = 3, 10, 7, 10, 100


@pytest.mark.parametrize("seed", SEEDS)
def test_crowdhuman(seed, tmp_path):
    records, detections = native_scenes.crowdhuman(seed, IMAGES[seed % 5], ties=seed % 3)
    folder = pictures(tmp_path / "images", [record["ID"] for record in records])
    result = evaluate(as_odgt(tmp_path / "gt.odgt", records), detections, "crowdhuman", images=folder)
    assert dict(result.metrics) == exactly(crowdhuman.metrics(records, detections, SIZE))


@pytest.mark.parametrize("seed", SEEDS)
def test_citypersons(seed):
    scene, cap = native_scenes.citypersons(seed, IMAGES[seed % 5], ties=seed % 3), (1000, 3)[seed % 2]
    result = evaluate(*scene, "citypersons", max_dets=cap)
    assert dict(result.metrics) == exactly(citypersons.metrics(*scene, cap))
    assert list(result.classes) == ["pedestrian"]
    assert not any("as regions" in note for note in result.assumptions)


@pytest.mark.parametrize("seed", SEEDS)
def test_visdrone(seed, tmp_path):
    truth, detections = native_scenes.visdrone(seed, ties=seed % 3)
    if seed % 5 == 0:  # Lines of a class that is not scored push the others across a cap.
        first = max(detections, key=lambda name: len(detections[name]))
        detections[first][:0] = [(100 + line, 0, 5, 5, 0.01, 11) for line in range((497, 97)[seed % 2])]
    result = evaluate(
        *as_folders(tmp_path, truth, detections), "visdrone", images=pictures(tmp_path / "images", truth)
    )
    assert dict(result.metrics) == exactly(visdrone.metrics(truth, detections, SIZE))
    assert not any("truth lacks" in warning for warning in result.warnings)


def test_painting_many_overlapping_regions():
    rng = np.random.default_rng(0)
    regions = np.hstack([rng.integers(-3, 60, (40, 2)), rng.integers(0, 12, (40, 2))]).tolist()
    boxes = (np.hstack([rng.integers(-6, 130, (300, 2)), rng.integers(0, 20, (300, 2))]) / 2).tolist()
    truth = Truth.from_arrays(images=[0] * 40, labels=["ignored region"] * 40, boxes=regions, layout="xywh")
    found = Detections.from_arrays(
        images=[0] * 300, labels=["car"] * 300, boxes=boxes, scores=[1] * 300, layout="xywh"
    )
    mask = visdrone.painted([(*box, 0, 0) for box in regions], 100, 100)
    kept = [each["bbox"] for each in visdrone.surviving([[*box, 1, 4] for box in boxes], mask)]
    assert 100 < len(kept) < 250
    assert evaluate(truth, found, "visdrone").tables.detections.boxes.xywh.tolist() == kept


def test_too_many_regions_to_paint_are_refused():
    boxes = [[left, 0, left + 1, 9] for left in range(1001)]
    truth = Truth.from_arrays(images=["a"] * 1001, labels=["ignored region"] * 1001, boxes=boxes)
    with refused("image a has 1,001 ignored regions"):
        evaluate(truth, [], "visdrone")


def person(*box):
    return {"tag": "person", "fbox": box}


def found(*box, image="a", label=1, score=0.9):
    return {"image_id": image, "category_id": label, "bbox": box, "score": score}


def test_clipping_needs_sizes_only_where_a_box_shows_it(tmp_path):
    truth = as_odgt(tmp_path / "gt.odgt", [{"ID": "a", "gtboxes": [person(0, 0, 10, 20)]}])
    assert "no box is clipped" in evaluate(truth, [found(0, 0, 10, 20)], "crowdhuman").assumptions[-1]
    with refused("`detections`: boxes leave their pictures.*--images"):
        evaluate(truth, [found(-20, 0, 30, 20)], "crowdhuman")
    record = {"ID": "a", "width": 40, "height": 32, "dtboxes": [{"box": [-20, 0, 30, 20], "score": 0.9}]}
    assert evaluate(truth, as_odgt(tmp_path / "dt.odgt", [record]), "crowdhuman").metrics["MR"] == 0


def test_fractions_are_clipped_but_have_no_heights_or_pixels():
    one = {"images": [1], "labels": ["pedestrian"], "layout": "xyxyn"}
    truth = Truth.from_arrays(**one, boxes=[[0.8, 0, 1.3, 0.5]], attributes={"vis_ratio": [1]})
    detections = Detections.from_arrays(**one, boxes=[[0.8, 0, 1, 0.5]], scores=[1])
    assert evaluate(truth, detections, "crowdhuman").metrics["MR"] == 0
    for protocol in "citypersons", "visdrone":
        with refused("normalised.*--images"):
            evaluate(truth, detections, protocol)


def test_clipping_does_not_hide_a_misread_layout(tmp_path):
    rng = np.random.default_rng(0)
    boxes = np.hstack([rng.uniform(14, 28, (120, 2)), rng.uniform(3, 6, (120, 2))]).reshape(40, 3, 4).tolist()
    records = [{"ID": f"{at},a", "gtboxes": [person(*box) for box in own]} for at, own in enumerate(boxes)]
    corners = [
        found(x, y, x + w, y + h, image=f"{at},a", score=x / 30)
        for at, own in enumerate(boxes)
        for x, y, w, h in own
    ]
    folder = pictures(tmp_path / "images", [record["ID"] for record in records])
    with refused("seem to hold two corners: with that undone"):
        evaluate(as_odgt(tmp_path / "gt.odgt", records), corners, "crowdhuman", images=folder)


def test_visdrone_lines_may_spell_whole_numbers_as_fractions(tmp_path):
    files = as_folders(tmp_path, {"a": []}, {"a": []})
    (files[0] / "a.txt").write_text("5.0,5.0,20.0,20.0,1.0,4.0,0.0,1.0\n50.0,5.0,20.0,20.0,0.0,4.0,0.0,0.0\n")
    (files[1] / "a.txt").write_text("5.00,5.00,20.00,20.00,0.90,4.00,-1.00,-1.00\n")
    result = evaluate(*files, "visdrone")
    assert (result.classes["car"].tp, result.classes["car"].objects, result.warnings) == (1, 2, ())


def test_visdrone_remarks_on_truth_that_has_lost_its_regions():
    truth = Truth.from_arrays(images=["a"], labels=[1], boxes=[[0, 0, 10, 20]])
    assert (
        "no class called `ignored region`" in evaluate(truth, [found(0, 0, 10, 20)], "visdrone").warnings[0]
    )


def test_one_numbered_class_pairs_with_the_only_one_to_find(tmp_path):
    boxes = [person(0, 0, 10, 20), {"tag": "mask", "fbox": [50, 0, 40, 40]}]
    truth = as_odgt(tmp_path / "gt.odgt", [{"ID": "a", "gtboxes": boxes}])
    result = evaluate(truth, [found(0, 0, 10, 20, label=0), found(60, 0, 10, 20, label=0, score=1)])
    assert result.map == pytest.approx(1)
    assert "has only class 0, which is read as person" in " ".join(result.assumptions)
    with refused("numbers its classes"):
        evaluate(truth, [found(0, 0, 10, 20, label=0), found(60, 0, 10, 20)])
    two = Truth.from_arrays(images=["a"] * 2, labels=["person", "car"], boxes=[[0, 0, 10, 20]] * 2)
    with refused("numbers its classes"):
        evaluate(two, [found(0, 0, 10, 20)])


@pytest.mark.parametrize(
    ("names", "scored"),
    [
        (["pedestrian", "rider"], "pedestrian"),
        (["Person", "rider"], "Person"),
        (["a", "b"], "b"),
        (["a"], "a"),
    ],
)
def test_which_class_is_the_pedestrians(names, scored):
    rows = {"images": [1] * len(names), "labels": range(len(names)), "boxes": [[0, 0, 20, 60]] * len(names)}
    truth = Truth.from_arrays(**rows, names=names, attributes={"vis_ratio": [1] * len(names)})
    result = evaluate(truth, Detections.from_arrays(**rows, scores=[1] * len(names)), "citypersons")
    assert (list(result.classes), result.map) == ([scored], 0)


def test_detections_of_no_scored_class_are_refused():
    truth, detections = native_scenes.citypersons(0)
    from_zero = [each | {"category_id": 0} for each in detections if each["category_id"] == 1]
    with refused("all detections are of ignore region, but citypersons scores only pedestrian.*--class-map"):
        evaluate(truth, from_zero, "citypersons")
    assert (
        evaluate(truth, from_zero, "citypersons", class_map="+1").map
        == evaluate(truth, detections, "citypersons").map
    )


def test_an_object_without_its_visibility_is_named():
    truth, detections = native_scenes.citypersons(0)
    truth["annotations"][4] |= {"category_id": 1, "ignore": 0, "vis_ratio": "most"}
    with refused("annotation 5: citypersons needs a number called `vis_ratio`"):
        evaluate(truth, detections, "citypersons")
    truth["annotations"][4]["ignore"] = 1
    assert "`iscrowd` flag" in " ".join(evaluate(truth, detections, "citypersons").warnings)


def test_pooling_takes_only_the_classes_that_are_scored():
    scene = native_scenes.citypersons(1)
    assert (
        evaluate(*scene, "citypersons", class_agnostic=True).metrics
        == evaluate(*scene, "citypersons").metrics
    )


def test_pooling_remarks_on_classes_that_the_truth_lacks():
    truth = Truth.from_arrays(images=[1], labels=["cat"], boxes=[[0, 0, 9, 9]])

    def pooled(*labels, **options):
        boxes = [[20, 0, 29, 9], [0, 0, 9, 9]]
        detections = Detections.from_arrays(images=[1, 1], labels=labels, boxes=boxes, scores=[0.9, 0.8])
        result = evaluate(truth, detections, "voc12", class_agnostic=True, **options)
        return result.map, ["(kite)" in warning for warning in result.warnings]

    assert pooled("kite", "cat") == (0.5, [True])
    assert pooled("kite", "cat", ignore="kite") == (1, [])
    assert pooled("thing", "thing") == (0.5, [])


def test_an_object_that_cannot_be_found_is_missed_and_blames_no_detection(tmp_path):
    files = as_folders(tmp_path, {"a": [(0, 0, 20, 20, 0, 4)]}, {"a": [(14, 0, 20, 20, 0.9, 4)]})
    counts = boxscore.errors(evaluate(*files, "visdrone")).types.counts
    assert (counts["Miss"], counts["Bkg"], counts["Loc"]) == (1, 1, 0)


def test_a_subset_of_ones_own():
    rows = {"images": [1, 1], "labels": ["car"] * 2, "boxes": [[0, 0, 9, 9], [20, 0, 29, 9]]}
    truth = Truth.from_arrays(**rows, attributes={"distance": [10, 80]})
    near = Detections.from_arrays(images=[1], labels=["car"], boxes=[[0, 0, 9, 9]], scores=[1])
    subsets = Subset("all"), Subset("near", where=(("distance", 0, 30),))
    rules = replace(
        PROTOCOLS["voc12"], area_ranges=subsets, metrics=(Metric("AP"), Metric("AP-near", subset="near"))
    )
    assert evaluate(truth, near, rules).metrics == {"AP": 0.5, "AP-near": 1}
    for wrong in {"where": ("distance", 0, 30)}, {"detection_heights": (9, 1)}, {"first_detections": 0}:
        with refused("subset 'near'|detection cap"):
            replace(rules, area_ranges=(Subset("near", **wrong),))


def test_an_object_of_another_subset_takes_no_detection_from_the_best_overall():
    rows = {"images": [1, 1], "labels": ["car"] * 2, "boxes": [[0, 0, 10, 8], [0, 0, 10, 10]]}
    truth = Truth.from_arrays(**rows, attributes={"distance": [10, 80]})
    detections = Detections.from_arrays(images=[1], labels=["car"], boxes=[[0, 0, 10, 10]], scores=[1])
    near = Subset("near", where=(("distance", 0, 30),))
    rules = replace(PROTOCOLS["voc12"], uncounted_objects="regions", metrics=(Metric("AP"),))
    for subsets in (near,), (near, Subset("all")):
        assert evaluate(truth, detections, replace(rules, area_ranges=subsets)).map == 1
