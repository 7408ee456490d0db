import json
import os
import re
import subprocess
import sys
from dataclasses import replace

import pytest
from click.testing import CliRunner

from boxscore.cli import main
from tests.formats.text.folders import lay_out
from tests.loading.checks.street import coco, street, write, write_clean

TRUTH, FOUND = street()


def check(*arguments):
    return CliRunner().invoke(main, ["check", *map(str, arguments)], catch_exceptions=False)


def test_it_says_what_was_read(tmp_path):
    paths = write_clean(TRUTH, tmp_path / "gt", "coco"), write_clean(FOUND, tmp_path / "dt", "yolo")
    run = check(*paths)
    assert run.exit_code == 0
    for words in "yolo, boxes as cxcywhn", "640x480 (30)", "kind 0 (24)", "No problems found.":
        assert words in run.stdout
    report = json.loads(check(*paths, "--json").stdout)
    assert (report["ok"], report["truth"]["rows"], report["detections"]["rows"]) == (
        True,
        120,
        len(FOUND.image),
    )
    assert sum(report["truth"]["areas"].values()) == 120


def test_it_lists_every_problem(tmp_path):
    records = coco(replace(FOUND, label=FOUND.label + 1).laid_out("xyxy")) * 2
    records += [records[0] | {"image_id": 9041}, records[0] | {"bbox": [1, 1, 1e300, 1]}]
    (tmp_path / "dt.json").write_text(json.dumps(records))
    run = check(write_clean(TRUTH, tmp_path / "gt", "coco"), tmp_path / "dt.json", "--json")
    problems = json.loads(run.stdout)["problems"]
    assert run.exit_code == 2
    assert [problem["fatal"] for problem in problems] == [True] * 4 + [False] * 2
    for words in "9041", "--dt-boxes xyxy", "--class-map -1", "finite", "duplicate", "lacks the classes":
        assert sum(words in problem["message"] for problem in problems) == 1


def test_truth_alone(tmp_path):
    assert check(write_clean(TRUTH, tmp_path / "gt", "txt")).exit_code == 0
    run = check(write(TRUTH.laid_out("xyxy"), tmp_path / "corners", "coco"))
    assert run.exit_code == 2
    assert "--gt-boxes xyxy" in run.stderr


def test_both_sides_unreadable(tmp_path):
    run = check(tmp_path / "here", tmp_path / "there")
    assert (run.exit_code, run.stderr.count("no such file"), run.stdout.strip()) == (2, 2, "2 errors found.")


def test_names_stay_text(tmp_path):
    truth = coco(TRUTH)
    truth["categories"][0]["name"] = "[red]\x1b[2J"
    (tmp_path / "gt.json").write_text(json.dumps(truth))
    assert r"[red]\x1b[2J" in check(tmp_path / "gt.json").stdout


def test_it_fails_wherever_eval_would(tmp_path):
    paths = write_clean(TRUTH, tmp_path / "gt", "coco"), write_clean(FOUND, tmp_path / "dt", "coco")
    assert check(*paths, "--iou-type", "keypoints").exit_code == 2
    assert "zebra" in check(*paths, "--ignore", "zebra").stderr


@pytest.mark.parametrize(("faulty", "places"), [(3, 3), (11, 1)])
@pytest.mark.parametrize("format_name", ["txt", "csv", "voc"])
def test_a_fault_is_listed_once_with_its_count_and_a_few_places(tmp_path, format_name, faulty, places):
    files = {
        "txt": {f"gt/{number}.txt": "cat 1 2 3 4\ncat 1 2 3" for number in range(faulty)},
        "csv": {"gt": "image,class,x1,y1,x2,y2\n" + "a,cat,1,2,3,4\na,cat,1,2,wide,4\n" * faulty},
        "voc": {f"gt/{number}.xml": "<annotation><object/></annotation>" for number in range(faulty)},
    }
    run = check(lay_out(tmp_path, files[format_name]) / "gt", "--gt-format", format_name, "--json")
    (message,) = (problem["message"] for problem in json.loads(run.stdout)["problems"] if problem["fatal"])
    assert (run.exit_code, len(re.findall(r"(?:line|object) \d", message))) == (2, places)
    assert f"{faulty} records have this fault" in message


def test_a_name_that_the_output_cannot_encode_is_spelt_out(tmp_path):
    folder = lay_out(tmp_path, {"a.txt": "猫 1 2 30 40"})
    command, narrow = [sys.executable, "-m", "boxscore", "check", folder], {"PYTHONIOENCODING": "cp1252"}
    assert rb"\u732b" in subprocess.run(command, env=os.environ | narrow, capture_output=True).stdout
