"""The commands `thresholds`, `errors` and `explain`."""

import json

import pytest
from click.testing import CliRunner

import boxscore
from boxscore.cli import main
from tests.analysis.examples import SHAPES, box, tables

COMMANDS = [["thresholds"], ["errors"], ["explain"], ["explain", "--from", "coco", "--to", "ultralytics"]]


def run(*arguments, status=0):
    finished = CliRunner().invoke(
        main, list(map(str, arguments)), env={"COLUMNS": "80"}, catch_exceptions=False
    )
    assert finished.exit_code == status, finished.output
    return finished


def write(folder, classes, objects, detections):
    """Write COCO files with an object, and a detection, for the first few classes."""
    records = [{"image_id": 1, "category_id": n, "bbox": [20 * n, 0, 9, 9]} for n in range(len(classes))]
    truth = {
        "images": [{"id": 1, "file_name": "[/bold]\x1b[2J" + "long" * 30}],
        "categories": [{"id": n, "name": name} for n, name in enumerate(classes)],
        "annotations": [record | {"id": n} for n, record in enumerate(records[:objects])],
    }
    found = [
        record | {"score": 0.5, "category_id": n - n % 2} for n, record in enumerate(records[:detections])
    ]
    for name, content in ("gt", truth), ("dt", found):
        (folder / f"{name}.json").write_text(json.dumps(content))
    return folder / "gt.json", folder / "dt.json"


@pytest.mark.parametrize("command", COMMANDS)
@pytest.mark.parametrize(
    ("classes", "objects", "detections"), [(1200, 1200, 1200), (8, 8, 8), (2, 0, 2), (2, 2, 0)]
)
def test_output_fits_a_terminal_and_names_stay_text(tmp_path, command, classes, objects, detections):
    files = write(
        tmp_path, [f"[red]\x1b[2J rather a long name {n}" for n in range(classes)], objects, detections
    )
    text = run(*command, *files).stdout
    assert len(text.splitlines()) < 150
    assert max(map(len, text.splitlines())) <= 80
    assert not {"\x1b", "…"} & set(text)
    assert json.loads(run(*command, *files, "--json").stdout)["format_version"] == 1


@pytest.mark.parametrize(
    "case",
    [
        "coco100/gt.json coco100/dt_segm.json --iou-type=segm",
        "coco100/gt_keypoints.json coco100/dt_keypoints.json --iou-type=keypoints",
        "dota/labelTxt dota/dt --iou-type=obb",
    ],
)
def test_every_geometry_agrees_with_eval(reference, case):
    truth, detections, flag = case.split()
    scores, thresholds, errors, explanation = (
        json.loads(run(*command, reference / truth, reference / detections, flag, "--json").stdout)
        for command in (["eval"], ["thresholds", "--score=0"], ["errors", "--score=0"], ["explain"])
    )
    tp, fp = (sum(row[key] for row in scores["classes"]) for key in ("tp", "fp"))
    assert thresholds["overall"]["counts"]["tp"] == errors["confusion"]["correct"] == tp
    assert sum(errors["counts"].values()) - errors["counts"]["Miss"] == fp
    assert explanation["scores"][0]["map"] == scores["map"]
    assert "voc12" in [row["name"] for row in explanation["skipped"]]


def test_the_printed_threshold_is_the_saved_one(tmp_path):
    text = run("thresholds", *SHAPES, "--precision", "90%", "-o", tmp_path / "out.json").stdout
    saved = boxscore.read_thresholds(tmp_path / "out.json")
    assert f"Keep scores >= {saved.default} for the most recall at 90% precision" in text


def test_a_goal_out_of_reach_is_said(tmp_path):
    text = run("thresholds", *SHAPES, "--recall", "0.99", "-o", tmp_path / "out.json").stdout
    assert "99% recall is out of reach" in text
    saved = json.loads((tmp_path / "out.json").read_text())
    assert saved["default_status"] == saved["class_statuses"]["star"] == "unreachable"


def test_an_input_is_not_overwritten(tmp_path):
    truth, detections = write(tmp_path, ["cat"], 1, 1)
    assert "one of the inputs" in run("thresholds", truth, detections, "-o", truth, status=2).stderr


def test_subsets_come_from_files(tmp_path):
    (tmp_path / "two.txt").write_text("shapes-21.png\nshapes-22.png\n")
    arguments = "errors", *SHAPES, "--subset", f"busy={tmp_path / 'two.txt'}"
    (subset,) = json.loads(run(*arguments, "--json").stdout)["subsets"]
    assert subset["map"] == boxscore.evaluate(*SHAPES, image_list=tmp_path / "two.txt").map
    assert f"{100 * subset['map']:.1f}" in run(*arguments).stdout.splitlines()[-1]


def test_printed_steps_add_up():
    lines = run("explain", *SHAPES, "--from", "coco", "--to", "voc07").stdout.splitlines()
    *steps, gap = (float(line.split()[-2]) for line in lines[5:] if " +" in line or " -" in line)
    assert len(steps) > 2
    assert sum(steps) == pytest.approx(gap, abs=1e-9)


def test_class_thresholds_that_miss_the_goal_together_say_so():
    objects = [("cat", box(0)), ("dog", box(20))]
    found = [("cat", box(0), 0.9), ("dog", box(50), 0.6), ("dog", box(20), 0.5)]
    result = boxscore.evaluate(*tables(objects, found))
    assert "below 90%, as not every class can" in str(boxscore.thresholds(result, precision=0.9))
    assert "not every class can" not in str(boxscore.thresholds(result, precision=0.5))


def test_printing_in_python_shows_the_warnings_too():
    inputs = tables([], [("cat", box(0), 0.9)])
    result = boxscore.evaluate(*inputs)
    for shown in result, boxscore.thresholds(result), boxscore.errors(result), boxscore.explain(*inputs):
        assert "Warning: `truth` holds no objects" in str(shown)
