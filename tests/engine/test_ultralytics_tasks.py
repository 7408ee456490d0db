"""Masks, poses and oriented boxes under Ultralytics' rules, from its files, against slow oracles."""

import json
from dataclasses import replace
from functools import partial

import numpy as np
import pytest
from click.testing import CliRunner
from PIL import Image
from pycocotools import mask as coco_mask

import boxscore
from boxscore.cli import main
from boxscore.engine.scoring import prepared
from boxscore.geometry import _quads, masks
from boxscore.protocols.benchmarks import COCO_KEYPOINTS, named
from tests.geometry.samples import all_overlaps, one_image, random_mask
from tests.oracles import ultralytics as oracle
from tests.refusals import refused

pytestmark = pytest.mark.filterwarnings("ignore:__array__ implementation")  # in pycocotools

SIZE = WIDTH, HEIGHT = 128, 64
CLASSES = [{"id": 0, "name": "cat"}, {"id": 1, "name": "dog"}]
IMAGES = range(4)
both_releases = pytest.mark.parametrize("name", ["ultralytics", "ultralytics-8.3"])
both_files = pytest.mark.parametrize("saved", ["predictions.json", "run"])


def scene(rng, make_object, detect):
    """Records with a `row` of text. An object has up to three detections, most of them of its class."""
    objects = [
        {"id": place, "image_id": place // 4, "category_id": int(rng.integers(2)), "iscrowd": 0}
        | make_object()
        for place in range(4 * len(IMAGES))
    ]
    detections = [
        each
        | {"category_id": each["category_id"] ^ (rng.random() < 0.1), "score": rng.random()}
        | detect(each)
        for each in objects
        for _ in range(rng.integers(4))
    ]
    return objects, detections


def write(folder, objects, detections, settings=""):
    for part in "images/val", "labels/val", "run":
        (folder / part).mkdir(parents=True)
    (folder / "data.yaml").write_text(f"val: images/val\nnames: [cat, dog]\n{settings}")
    for image in IMAGES:
        Image.new("1", SIZE).save(folder / f"images/val/{image}.png")
        for part, records in ("labels/val", objects), ("run", detections):
            rows = (
                [each["category_id"], *each["row"], *[each.get("score")] * (part == "run")]
                for each in records
                if each["image_id"] == image
            )
            (folder / part / f"{image}.txt").write_text(
                "".join(" ".join(map(str, row)) + "\n" for row in rows)
            )
    saved = [
        {"image_id": each["image_id"], "file_name": f"{each['image_id']}.png", "score": each["score"]}
        | {"category_id": each["category_id"] + 1, **each["json"]}
        for each in detections
    ]
    (folder / "predictions.json").write_text(json.dumps(saved))


def assert_agrees(result, objects, detections, measure):
    truth = {"annotations": objects, "categories": CLASSES}
    rules = result.protocol
    expected = oracle.class_aps(truth, detections, rules.name.endswith("8.3"), measure, rules.iou_thresholds)
    assert {name: scores.ap for name, scores in result.classes.items()} == pytest.approx(expected, abs=1e-12)
    assert 0.02 < result.map < 0.99


def outlined(points):
    runs = coco_mask.frPyObjects([points.ravel().tolist()], HEIGHT, WIDTH)[0]
    return {
        "points": points,
        "row": (points / SIZE).ravel().tolist(),
        "mask": coco_mask.decode(runs).astype(bool),
        "json": {"segmentation": runs | {"counts": runs["counts"].decode()}},
    }


def masks_scene(rng):
    def blob():
        angles = np.linspace(0, 2 * np.pi, 7)[:-1]
        ring = rng.uniform(5, 25) * rng.uniform(0.8, 1, (6, 1)) * np.c_[np.cos(angles), np.sin(angles)]
        return outlined(ring + rng.uniform((45, 25), (80, 40)))

    return scene(rng, blob, lambda each: outlined(each["points"] + rng.normal(0, 0.7, (6, 2))))


def poses_scene(rng, points, numbers):
    def posed(box, pose):
        scaled = pose / (*SIZE, 1)[:numbers]
        row = [*(box[:2] + box[2:] / 2) / SIZE, *box[2:] / SIZE, *scaled.ravel()]
        saved = {"bbox": box.tolist(), "keypoints": pose.ravel().tolist()}
        return {"bbox": box, "pose": pose, "row": list(map(float, row)), "json": saved}

    def body():
        box = rng.uniform((10, 5, 15, 15), (80, 25, 40, 35))
        pose = np.c_[box[:2] + rng.random((points, 2)) * box[2:], rng.integers(1, 3, points)]
        pose[rng.random(points) < rng.choice([0, 0.2, 1], p=[0.5, 0.35, 0.15])] = 0 if numbers == 3 else -1
        pose[0, :2] *= rng.random() < 0.8  # With two numbers, this point still counts.
        return posed(box, pose[:, :numbers])

    def detect(each):
        pose = each["pose"] + rng.normal(0, rng.uniform(0.3, 2), (points, numbers))
        return posed(each["bbox"], pose)

    return scene(rng, body, detect)


def oriented(corners):
    saved = {"poly": corners.ravel().tolist()}
    row = (corners / SIZE).ravel().tolist()
    return {"corners": corners, "gaussian": oracle.gaussian(corners), "row": row, "json": saved}


def rectangle(centre, sides, angle):
    return centre + np.array([[-1, -1], [1, -1], [1, 1], [-1, 1]]) * sides / 2 @ oracle.turn(angle).T


def oriented_scene(rng):
    def quadrilateral():
        corners = rectangle(rng.uniform((30, 25), (100, 40)), rng.uniform(8, 30, 2), rng.uniform(0, np.pi))
        return oriented(corners + rng.normal(0, 1, (4, 2)))

    def detect(each):
        _, centre, sides, angle = oracle.enclosing_rectangles(each["corners"])[0]
        moved = centre + rng.normal(0, rng.choice([1, 8]), 2)
        return oriented(rectangle(moved, sides * rng.uniform(0.8, 1.2, 2), angle + rng.normal(0, 0.2)))

    return scene(rng, quadrilateral, detect)


@both_releases
@both_files
@pytest.mark.parametrize("seed", range(2))
def test_masks(name, saved, seed, tmp_path):
    objects, detections = masks_scene(np.random.default_rng(seed))
    write(tmp_path, objects, detections)
    result = boxscore.evaluate(tmp_path / "data.yaml", tmp_path / saved, name, iou_type="segm")
    for first in range(0, len(objects), 4):
        together = objects[first : first + 4]
        cut = oracle.painted([each["mask"] for each in together], fill=saved == "run")
        for each, mask in zip(together, cut, strict=True):
            each["mask"] = mask
    assert_agrees(result, objects, detections, oracle.mask_iou)
    assert any("can only be approached" in note for note in result.assumptions)
    assert any("predictions.json" in warning for warning in result.warnings) == (saved == "run")


@pytest.mark.parametrize("fill", [False, True])
def test_cut_and_filled_masks_are_right_to_the_pixel(fill):
    rng = np.random.default_rng(0)
    for _ in range(150):
        height, width = rng.integers(1, 12, 2)
        drawn = [random_mask(rng, height, width) for _ in range(rng.integers(1, 5))]
        truth = one_image(boxscore.Truth, len(drawn), masks=drawn)
        nothing = one_image(boxscore.Detections, 1, masks=drawn[:1]).take([])
        cut = masks.reshaped(truth, nothing, np.ones(len(drawn), bool), cuts=True, fills=np.array([fill]))
        for row, expected in enumerate(oracle.painted(drawn, fill)):
            assert (masks.dense(cut, row) == expected).all()
        assert cut.area.tolist() == [mask.sum() for mask in drawn]


def test_runs_of_no_length_neither_open_nor_close_a_hole():
    ring = {"size": [5, 5], "counts": [0, 0, 6, 1, 0, 2, 2, 1, 0, 0, 1, 1, 2, 3, 6, 0]}
    one = {"image_id": 1, "category_id": 1}
    truth = {"images": [{"id": 1, "width": 5, "height": 5}], "annotations": [one | {"segmentation": ring}]}
    square = [one | {"segmentation": [[1, 1, 4, 1, 4, 4, 1, 4]], "score": 1}]
    assert boxscore.evaluate(truth, square, "ultralytics", iou_type="segm").map == pytest.approx(0.995)


@pytest.fixture
def plate():
    """A plate that two halves of a pizza cover wholly, on a table."""
    drawn = np.zeros((4, 20, 20), bool)
    drawn[0], drawn[1, 2:18, 2:18], drawn[2, 2:10, 2:18], drawn[3, 10:18, 2:18] = True, True, True, True
    rows = {"images": [1] * 4, "labels": ["table", "plate", "pizza", "pizza"]}
    found = [drawn[0] & ~drawn[1], *drawn[1:]]
    return rows | {"masks": drawn}, boxscore.Detections.from_arrays(**rows, masks=found, scores=[1] * 4)


def class_aps(truth, detections, protocol="ultralytics", **options):
    result = boxscore.evaluate(boxscore.Truth.from_arrays(**truth), detections, protocol, **options)
    return {name: round(scores.ap, 3) for name, scores in result.classes.items() if scores.objects}


def test_a_covered_object_is_a_miss_and_no_fault_of_the_file(plate):
    assert class_aps(*plate, iou_type="segm") == {"table": 0.995, "plate": 0, "pizza": 0.995}


def test_a_blank_true_mask_is_still_refused(plate):
    plate[0]["masks"][1] = False
    with refused("row 2: the mask has no pixel"):
        class_aps(*plate, iou_type="segm")


def test_an_ignored_class_still_cuts_but_a_crowd_does_not(plate):
    assert class_aps(*plate, iou_type="segm", ignore=["plate", "pizza"]) == {"table": 0.995}
    assert class_aps(plate[0] | {"crowd": [0, 0, 1, 1]}, plate[1], iou_type="segm")["plate"] == 0.995


def test_the_cut_can_be_turned_off_and_leaves_boxes_alone(plate):
    uncut = replace(boxscore.PROTOCOLS["ultralytics"], shared_pixels="all")
    assert class_aps(*plate, uncut, iou_type="segm") == {"table": 0, "plate": 0.995, "pizza": 0.995}
    assert set(class_aps(*plate).values()) == {0.995}


OWN_SIGMAS = [0.05, 0.1, 0.15, 0.2]
SKELETONS = {
    "people": (17, 3, "", COCO_KEYPOINTS.keypoint_sigmas),
    "17 pairs": (17, 2, "", [1 / 17] * 17),
    "pairs that make triples": (12, 2, "", [1 / 12] * 12),
    "hands": (21, 3, "kpt_oks_sigmas: null", [1 / 21] * 21),
    "own": (4, 3, f"kpt_oks_sigmas: {OWN_SIGMAS}", OWN_SIGMAS),
}


def write_poses(folder, points, numbers, settings):
    records = poses_scene(np.random.default_rng(points), points, numbers)
    write(folder, *records, f"kpt_shape: [{points}, {numbers}]\n{settings}")
    return records


@both_releases
@both_files
@pytest.mark.parametrize("skeleton", SKELETONS)
def test_poses(name, saved, skeleton, tmp_path):
    *description, sigmas = SKELETONS[skeleton]
    objects, detections = write_poses(tmp_path, *description)
    result = boxscore.evaluate(tmp_path / "data.yaml", tmp_path / saved, name, iou_type="keypoints")
    assert_agrees(result, objects, detections, partial(oracle.oks, sigmas=sigmas))
    assert any("sigmas" in note for note in result.assumptions)
    assert str(result).startswith(f"{name}: keypoints")


@pytest.mark.parametrize(
    ("protocol", "given", "warns"),
    [("coco", None, True), ("voc12", None, True), ("ultralytics", 0.2, True), ("coco", 0.1, False)],
)
def test_stated_sigmas_are_never_passed_over_in_silence(protocol, given, warns, tmp_path):
    write_poses(tmp_path, 17, 3, f"kpt_oks_sigmas: {[0.1] * 17}")
    sigmas = given and [given] * 17
    result = boxscore.evaluate(
        tmp_path / "labels/val", tmp_path / "run", protocol, iou_type="keypoints", keypoint_sigmas=sigmas
    )
    offered = [each.remedies[0].value for each in result.warnings if "kpt_oks_sigmas" in each]
    assert offered == [[0.1] * 17] * warns


def test_stated_sigmas_are_offered_where_cocos_do_not_fit_and_missed_in_a_conversion(tmp_path):
    write_poses(tmp_path, *SKELETONS["own"][:3])
    with refused("--keypoint-sigmas 0.05,0.1,0.15,0.2"):
        boxscore.evaluate(tmp_path / "data.yaml", tmp_path / "run", iou_type="keypoints")
    done = boxscore.convert(tmp_path / "data.yaml", tmp_path / "gt.json", "coco", iou_type="keypoints")
    assert "sigmas" in done.warnings[-1]


@pytest.mark.parametrize(
    "stated", ["[1, 1]", "1111", "[1, 1, 1, 0]", "[1, 1, 1, nan]", "[1, 1, 1, a]", "[[1]]"]
)
def test_bad_stated_sigmas_are_refused_where_poses_are_scored(stated, tmp_path):
    write_poses(tmp_path, 4, 3, f"kpt_oks_sigmas: {stated}")
    inputs = tmp_path / "data.yaml", tmp_path / "run", "ultralytics"
    assert boxscore.evaluate(*inputs).map > 0
    with refused("data.yaml: `kpt_oks_sigmas` is .* 4 positive numbers"):
        boxscore.evaluate(*inputs, iou_type="keypoints")


def test_pairs_of_numbers_need_their_truth(tmp_path):
    write_poses(tmp_path, 12, 2, "")
    truth, saved = tmp_path / "data.yaml", tmp_path / "predictions.json"
    done = boxscore.convert(saved, tmp_path / "dt.json", "coco", truth=truth, iou_type="keypoints")
    assert done.table.keypoints.shape[1:] == (12, 3)
    alone = boxscore.read_detections(saved, iou_type="keypoints")
    with refused("24 numbers for the truth's 12 keypoints"):
        boxscore.evaluate(truth, alone, "ultralytics", iou_type="keypoints")


@both_releases
@both_files
@pytest.mark.parametrize("iou", [None, [0.02, 0.1]])
def test_oriented_boxes(name, saved, iou, tmp_path):
    objects, detections = oriented_scene(np.random.default_rng(0))
    write(tmp_path, objects, detections)
    result = boxscore.evaluate(tmp_path / "data.yaml", tmp_path / saved, name, iou_type="obb", iou=iou)
    assert_agrees(result, objects, detections, oracle.probiou)
    assert "ProbIoU >=" in str(result)


def test_the_least_rectangle_of_any_four_corners():
    corners = np.random.default_rng(0).integers(0, 6, (200, 4, 2)).astype(float)
    rectangles = _quads.least_rectangles(corners.reshape(-1, 8)).reshape(-1, 4, 2)
    # Every direction is tried, a tenth of a degree apart.
    turns = np.array([oracle.turn(angle) for angle in np.linspace(0, np.pi / 2, 900)])
    for given, found in zip(corners, rectangles, strict=True):
        sides = found[[1, 3]] - found[0]
        area = np.prod(np.linalg.norm(sides, axis=1))
        assert area - 1e-9 <= np.ptp(given @ turns, axis=1).prod(axis=1).min() <= area + 0.1
        along = (given - found[0]) @ sides.T
        assert ((along > -1e-9) & (along < (sides**2).sum(axis=1) + 1e-9)).all()
        assert sides[0] @ sides[1] == pytest.approx(0, abs=1e-9)


@pytest.mark.parametrize("floor", [0, 0.001, 0.05, 0.1, 0.3, 0.5])
def test_the_search_finds_every_pair_although_the_upright_boxes_are_apart(floor):
    rng = np.random.default_rng(0)
    true, found = (
        [rectangle(rng.uniform(0, 99, 2), rng.uniform(2, 30, 2), rng.choice([0, 0, 1])) for _ in range(40)]
        for _ in range(2)
    )
    truth, detections = (
        one_image(boxscore.Truth, 40, quads=true),
        one_image(boxscore.Detections, 40, quads=found),
    )
    setup = prepared(boxscore.evaluate(truth, detections, iou_type="obb").tables, named("ultralytics", "obb"))
    true, found = (list(map(oriented, side)) for side in (true, found))
    expected = np.array([[max(oracle.probiou(a, b), 0) for b in true] for a in found])
    pairs = setup.candidates(floor)
    assert len(pairs) == (expected >= floor).sum()
    assert pairs.overlap == pytest.approx(expected[pairs.detection, pairs.truth], abs=1e-12)
    a, b = detections.boxes.xyxy[pairs.detection], truth.boxes.xyxy[pairs.truth]
    assert (np.minimum(a[:, 2:], b[:, 2:]) < np.maximum(a[:, :2], b[:, :2])).any() == (floor <= 0.1)


def test_probiou_of_equal_shapes_of_lines_and_against_a_region():
    square, line, inner = [0, 0, 8, 0, 8, 8, 0, 8], [0, 0, 8, 8, 8, 8, 0, 0], [1, 1, 2, 1, 2, 2, 1, 2]
    truth = one_image(boxscore.Truth, 3, quads=[square, line, square])
    detections = one_image(boxscore.Detections, 3, quads=[square, line, inner])
    overlaps = all_overlaps(truth, detections, named("ultralytics", "obb"), regions=[0, 0, 1])
    assert overlaps.diagonal() == pytest.approx([1 - 2e-7**0.5, 0, 1])


def test_right_angles_need_the_pictures_sizes():
    shape = {"quads": [[0.2, 0, 0.4, 0.2, 0.2, 0.4, 0, 0.2]], "layout": "xyxyn"}
    inputs = (one_image(kind, 1, **shape) for kind in (boxscore.Truth, boxscore.Detections))
    with refused("normalised.*--images"):
        boxscore.evaluate(*inputs, "ultralytics", iou_type="obb")


TASKS = {
    "segm": (masks_scene, "", "masks", "mask", {"shared_pixels"}),
    "keypoints": (
        partial(poses_scene, points=17, numbers=3),
        f"kpt_shape: [17, 3]\nkpt_oks_sigmas: {[0.05] * 17}",
        "keypoints",
        "pose",
        {"keypoint_sigmas", "oks_box_share", "empty_poses"},
    ),
    "obb": (oriented_scene, "", "quads", "corners", {"least_rectangles", "oriented_overlap"}),
}


@pytest.fixture(params=TASKS)
def task(request, tmp_path):
    make, settings, *_ = TASKS[request.param]
    records = make(np.random.default_rng(2))
    write(tmp_path, *records, settings)
    return request.param, (tmp_path / "data.yaml", tmp_path / "predictions.json"), records


def test_explain_shows_each_rule_of_the_task_and_no_other(task):
    iou_type, files, _ = task
    ends = {name: boxscore.evaluate(*files, name, iou_type=iou_type).map for name in ("coco", "ultralytics")}
    of_others = set().union(*(rules for name, (*_, rules) in TASKS.items() if name != iou_type))
    for start, end in ("coco", "ultralytics"), ("ultralytics", "coco"):
        walk = boxscore.explain(*files, start, end, iou_type=iou_type).walk
        assert (walk.start.map, walk.steps[-1].after.map) == (ends[start], ends[end])
        assert {step.rules[0] for step in walk.steps if not step.idle} >= TASKS[iou_type][-1]
        assert of_others.isdisjoint(step.rules[0] for step in walk.steps)
    assert boxscore.explain(*files, iou_type=iou_type).scores["ultralytics"].map == ends["ultralytics"]


def test_explain_lends_coco_the_sigmas_of_another_skeleton(tmp_path):
    write_poses(tmp_path, *SKELETONS["own"][:3])
    files = tmp_path / "data.yaml", tmp_path / "run"
    explanation = boxscore.explain(*files, "coco", "ultralytics", iou_type="keypoints")
    lent = boxscore.evaluate(*files, iou_type="keypoints", keypoint_sigmas=OWN_SIGMAS)
    assert explanation.walk.start.map == lent.map
    assert "Under coco, the sigmas are the dataset's" in str(explanation)
    assert boxscore.explain(*files, iou_type="keypoints").scores["coco"].map == lent.map


def test_a_loop_and_the_analyses_follow_the_same_rules(task):
    iou_type, files, records = task
    _, _, column, field, _ = TASKS[iou_type]
    result = boxscore.evaluate(*files, "ultralytics", iou_type=iou_type)
    sigmas = [0.05] * 17 if iou_type == "keypoints" else None
    evaluator = boxscore.Evaluator("ultralytics", iou_type=iou_type, layout="xywh", keypoint_sigmas=sigmas)
    keys = {"labels": "category_id", column: field, "boxes": "bbox", "scores": "score"}
    for image in IMAGES:
        true, found = (
            {
                name: [each[key] for each in side if each["image_id"] == image]
                for name, key in keys.items()
                if key in side[0]
            }
            for side in records
        )
        evaluator.update([found], [true])
    assert evaluator.compute().map == pytest.approx(result.map, abs=1e-12)
    verdicts = result.table("objects")["verdict"].to_pylist()
    assert verdicts.count("tp") == sum(scores.tp for scores in result.classes.values())


def test_a_loop_takes_any_one_skeleton():
    def batch(points, moved=0.0):
        pose = {"labels": [0], "boxes": [[0, 0, 10, 10]], "keypoints": np.ones((1, points, 3))}
        return [pose | {"scores": [1], "keypoints": pose["keypoints"] + [moved, 0, 0]}], [pose]

    evaluator, other = (boxscore.Evaluator("ultralytics", iou_type="keypoints") for _ in range(2))
    evaluator.update(*batch(4, moved=3))  # exp(-9 / (8 * 53 / 16)) is 0.71.
    other.update(*batch(5))
    for mix in partial(evaluator.update, *batch(5)), partial(evaluator.merge, other):
        with refused("4 keypoints and others 5"):
            mix()
    assert evaluator.compute().map == pytest.approx(0.995 / 2)


def offered(result):
    notes = [note for note in result.assumptions if "upright boxes are scored" in note]
    return [remedy.value for note in notes for remedy in note.remedies]


def test_boxes_scored_by_default_name_the_other_shapes(task):
    iou_type, (truth, saved), _ = task
    assert offered(boxscore.evaluate(truth, saved)) == [iou_type]
    assert offered(boxscore.evaluate(truth, json.loads(saved.read_text()))) == [iou_type]
    from_text = offered(boxscore.evaluate(truth, saved.with_name("run")))
    assert from_text == ["segm"] * (iou_type == "obb") + [iou_type]
    assert offered(boxscore.explain(truth, saved, "coco", "ultralytics").dataset) == [iou_type]
    assert offered(boxscore.evaluate(truth, saved, iou_type="bbox")) == []


POLYGON = {"segmentation": [[1, 1, 9, 1, 9, 9]]}


@pytest.mark.parametrize(
    ("true", "found", "expected"),
    [(POLYGON, {}, []), (POLYGON, {"segmentation": []}, []), ({}, POLYGON, []), (POLYGON, POLYGON, ["segm"])],
)
def test_no_shapes_are_offered_that_could_not_be_scored(true, found, expected, tmp_path):
    box = {"image_id": 1, "category_id": 1, "bbox": [1, 1, 8, 8]}
    values = {"annotations": [box | true], "images": [{"id": 1}]}, [box | found | {"score": 1}]
    files = tmp_path / "gt.json", tmp_path / "dt.json"
    for file, value in zip(files, values, strict=True):
        file.write_text(json.dumps(value))
    assert offered(boxscore.evaluate(*values)) == offered(boxscore.evaluate(*files)) == expected


def test_the_command_names_the_flag(task):
    iou_type, files, _ = task
    printed = CliRunner().invoke(main, ["eval", *map(str, files)]).stdout
    assert f"pass --iou-type {iou_type}." in " ".join(printed.split())
    assert f'iou_type="{iou_type}"' in str(boxscore.evaluate(*files))
