"""Faults in a part of a set are caught alike by every way in, and bad detectors are not."""

import json
import warnings
from dataclasses import replace

import numpy as np
import pandas as pd
import pytest
from click.testing import CliRunner

import boxscore
from benchmarks.faults.odd import ODD, ordinary
from benchmarks.faults.planted import FAULTS, OF_ORIENTED_BOXES, struck_images
from benchmarks.faults.sets import by_evaluate, by_evaluator, sound_set, verdict
from boxscore import InputWarning
from boxscore.cli import main
from tests.refusals import refused

IMAGES = 120
POSITIONS = np.arange(IMAGES)
# No mend can prove the first three. The last leaves too many hits for a proof from a few dozen images.
ONLY_DOUBTED = "on any image", "lost", "saved twice", "radians as degrees"
SOUND = sound_set(np.random.default_rng(0), IMAGES)


def planted(name, struck=POSITIONS < 40):
    return FAULTS["bbox"][name](SOUND, struck)


def as_coco(scene, name="{:03}.jpg".format):
    def records(rows):
        columns = rows.image.tolist(), rows.label.tolist(), rows.boxes.tolist(), rows.score.tolist()
        keys = "image_id", "category_id", "bbox", "score"
        return [dict(zip(keys, row, strict=True)) for row in zip(*columns, strict=True)]

    truth = {
        "images": [
            {"id": key, "file_name": name(key), "width": width, "height": height}
            for key, (width, height) in enumerate(scene.sizes.tolist())
        ],
        "categories": [{"id": key, "name": f"class {key}"} for key in range(scene.classes)],
        "annotations": [{key: each[key] for key in each if key != "score"} for each in records(scene.truth)],
    }
    return truth, records(scene.found)


def by_check(scene):
    problems = boxscore.check(*as_coco(scene)).problems
    if any(problem.fatal for problem in problems):
        return "refused"
    return "doubted" if any(problem.doubtful for problem in problems) else "scored"


@pytest.mark.parametrize(("iou_type", "name"), [(shape, name) for shape in FAULTS for name in FAULTS[shape]])
def test_a_fault_in_a_part_of_the_set(iou_type, name):
    rng = np.random.default_rng(list(name.encode()))
    scene = sound_set(rng, IMAGES, iou_type=iou_type)
    scene = FAULTS[iou_type][name](scene, struck_images(rng, IMAGES, 0.4, "run"))
    said, message = verdict(by_evaluate, scene)
    assert said == ("doubted" if name in ONLY_DOUBTED else "refused"), message
    if iou_type == "bbox":
        assert by_check(scene) == said
    if iou_type != "segm":  # A loop does not know the images' sizes, which some proofs need.
        assert verdict(by_evaluator, scene)[0] in (said, "doubted")


@pytest.mark.parametrize("name", OF_ORIENTED_BOXES)
def test_wrong_angles_everywhere_are_refused(name):
    scene = sound_set(np.random.default_rng(0), IMAGES, iou_type="obb")
    with refused("the angles here, or else the truth's, seem to"):
        by_evaluate(OF_ORIENTED_BOXES[name](scene, POSITIONS >= 0))


@pytest.mark.parametrize("make", ODD)
def test_an_odd_detector_is_never_refused(make):
    rng = np.random.default_rng(0)
    for images, iou_type in (5, "bbox"), (30, "bbox"), (200, "bbox"), (30, "obb"):
        scene = make(rng, images, iou_type)
        for score in by_evaluate, by_evaluator:
            said, message = verdict(score, scene)
            assert said != "refused", message


def test_sound_data_gets_no_doubt():
    rng = np.random.default_rng(0)
    with warnings.catch_warnings(action="error", category=InputWarning):
        for images in [10, 50, 200] * 6:
            scene = ordinary(rng, images, "bbox")
            assert by_evaluate(scene).doubts == by_evaluator(scene).doubts == ()


@pytest.mark.parametrize(
    ("struck", "part"),
    [
        (POSITIONS < 40, r"images [12] to (39|40) in order of id"),
        (POSITIONS % 4 == 2, r"images 3, 7, 11 and so on in order of id \(the share of one process in 4\)"),
        (SOUND.sizes[:, 0] == 1280, "the images of 1280x720"),
        (POSITIONS**2 % 13 < 4, "the images in the folder left"),
    ],
)
def test_the_message_names_the_part_the_evidence_and_the_remedy(struck, part):
    def name(key):
        return f"{'left' if key**2 % 13 < 4 else 'right'}/{key}.jpg"

    evidence = r"with that undone, \d+ of \d+ confident detections"
    with refused(
        rf"in {part}, the boxes of \d+ images \(\S+jpg.*two corners: {evidence}.*one layout.*--as-is"
    ):
        boxscore.evaluate(*as_coco(planted("corners", struck), name))


def test_a_part_is_named_by_its_attribute():
    struck = POSITIONS**2 % 13 < 4
    metadata = pd.DataFrame({"image": POSITIONS, "camera": np.where(struck, "roof", "gate")})
    with refused(r"in the images whose `camera` is 'roof', .* scaled by about 0\.(49|5)"):
        boxscore.evaluate(*as_coco(planted("half the size", struck)), metadata=metadata)


def test_normalised_targets_against_pixels_in_a_loop():
    truth = replace(SOUND.truth, boxes=SOUND.truth.boxes / np.tile(SOUND.sizes[SOUND.truth.image], 2))
    with refused("^targets: the boxes are read as pixels.*look normalised"):
        by_evaluator(replace(SOUND, truth=truth))


@pytest.fixture
def run(tmp_path):
    def run(command, scene, *flags):
        paths = [tmp_path / "gt.json", tmp_path / "dt.json"]
        for path, content in zip(paths, as_coco(scene), strict=True):
            path.write_text(json.dumps(content))
        paths += paths[1:] * (command == "compare")
        return CliRunner().invoke(main, [command, *map(str, paths), *flags], env={"COLUMNS": "2000"})

    return run


@pytest.mark.parametrize("command", ["eval", "errors", "thresholds", "explain", "compare"])
def test_every_command_refuses_and_puts_doubts_above_the_score(run, command):
    refusal = run(command, planted("corners"))
    assert (refusal.exit_code, refusal.stdout) == (2, "")
    assert refusal.stderr.endswith("To score the input as it is, pass --as-is.\n")
    assert "two corners" in run(command, planted("corners"), "--as-is").stdout.splitlines()[0]
    doubted = run(command, planted("lost"))
    assert doubted.exit_code == 0
    assert "no detections on 40 images" in doubted.stdout.splitlines()[0]


@pytest.mark.parametrize(
    "score",
    [
        by_evaluate,
        by_evaluator,
        lambda scene: boxscore.explain(*as_coco(scene)),
        lambda scene: boxscore.compare(*as_coco(SOUND), as_coco(scene)[1], resamples=20),
    ],
)
def test_a_doubt_is_raised_as_a_warning_at_the_callers_line(score):
    with pytest.warns(
        InputWarning, match="no detections on 40 images.*images 1 to 40 in order of id"
    ) as caught:
        score(planted("lost"))
    assert [each.filename for each in caught] == [score.__code__.co_filename]


def test_as_is_is_recorded(run):
    with pytest.warns(InputWarning, match="two corners"):
        result = boxscore.evaluate(*as_coco(planted("corners")), as_is=True)
    assert result.as_is is result.to_json()["as_is"] is True
    assert "Scored as it is" in str(result)
    assert json.loads(run("eval", planted("corners"), "--as-is", "--json").stdout)["as_is"] is True
    assert boxscore.Evaluator(as_is=True).compute().as_is is True
    assert boxscore.evaluate(*as_coco(SOUND)).to_json()["as_is"] is False


@pytest.mark.parametrize(("corners", "words"), [(True, "two corners"), (False, "the top left corner")])
def test_a_bbox_column_is_settled_by_evidence_and_stated(corners, words):
    def frame(rows):
        boxes = rows.boxes + corners * np.pad(rows.boxes[:, :2], [(0, 0), (2, 0)])
        return pd.DataFrame({"image": rows.image, "class": rows.label, "bbox": boxes.tolist()})

    result = boxscore.evaluate(frame(SOUND.truth), frame(SOUND.found).assign(score=SOUND.found.score))
    assert result.map == pytest.approx(by_evaluate(SOUND).map)
    assert [f"read as {words}" in note for note in result.assumptions] == [True, True]


@pytest.mark.parametrize("score", [by_evaluate, by_evaluator])
def test_one_duplicate_and_a_few_lost_images_show_in_a_large_set(score):
    scene = sound_set(np.random.default_rng(0), 3000, alarms=15)
    found = scene.found[(scene.found.image < 1700) | (scene.found.image > 1711)]
    duplicate, lost = score(replace(scene, found=found + found[[-77]])).doubts
    assert "exact duplicate of an earlier detection (1 of" in duplicate
    assert "no detections on 12 images (1700, 1701, 1702 and 9 more)" in lost
