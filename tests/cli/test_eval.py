import csv
import json
import subprocess
import sys

import pytest
from click.testing import CliRunner

from boxscore.cli import main

BOX = [10, 10, 20, 20]


@pytest.fixture
def run(tmp_path, monkeypatch):
    """Run `eval` on one object a class, of which all but the last are found."""
    monkeypatch.chdir(tmp_path)

    def run(*flags, names=("cat", "dog")):
        records = [{"image_id": 1, "category_id": n, "bbox": BOX} for n in range(len(names))]
        categories = [{"id": n, "name": name} for n, name in enumerate(names)]
        truth = {"images": [{"id": 1}], "categories": categories, "annotations": records}
        (tmp_path / "gt.json").write_text(json.dumps(truth))
        (tmp_path / "dt.json").write_text(json.dumps([record | {"score": 0.01} for record in records[:-1]]))
        return CliRunner().invoke(main, ["eval", "gt.json", "dt.json", *flags], env={"COLUMNS": "80"})

    return run


def test_the_terminal_states_the_rules_and_the_scores(run):
    assert [line.rstrip() for line in run("--protocol", "voc12").stdout.splitlines()] == [
        "voc12: boxes, IoU >= 0.5, all-point AP, inclusive pixels, difficult ignored",
        "1 image, 2 objects (coco xywh), 1 detection (coco xywh)",
        "",
        "mAP 50.00%",
        "",
        "Class     AP  Objects  Dets  TP  FP  FN",
        "───────────────────────────────────────",
        "cat    100.0        1     1   1   0   0",
        "dog      0.0        1     0   0   0   1",
        "",
        "Scores in percent. TP, FP and FN at IoU 0.5, for all scores.",
    ]


def test_json_is_alone_on_standard_output(run):
    printed = json.loads(run("--json", "--iou", "0.5:0.25:0.75", "--fail-under", "0.9").stdout)
    assert printed["format_version"] == 1
    assert printed["protocol"]["iou_thresholds"] == [0.5, 0.75]
    assert printed["map"] == pytest.approx(0.5)
    assert printed["metrics"]["APl"] is None
    assert [entry["name"] for entry in printed["classes"]] == ["cat", "dog"]


@pytest.mark.parametrize(("gate", "status"), [("0.4", 0), ("40%", 0), ("0.6", 1), ("40", 2), ("nan", 2)])
def test_the_gate_sets_the_exit_status(run, gate, status):
    assert run("--fail-under", gate).exit_code == status


def test_an_undefined_score_fails_the_gate(run):
    assert run("--ignore", "cat", "--ignore", "dog", "--fail-under", "0").exit_code == 1


def test_many_long_class_names_stay_readable(run):
    names = [f"{'very long name ' * 4}{n}" for n in range(1200)]
    lines = run(names=names).stdout.splitlines()
    assert len(lines) < 110
    assert max(map(len, lines)) <= 80
    assert any("1,170 more" in line for line in lines)
    assert len(run("--all-classes", names=names).stdout.splitlines()) > 1200


def test_names_stay_text(run, tmp_path):
    printed = run("--csv", "classes.csv", names=["[bold]x\x1b[2J", "=1+1"]).stdout
    assert "[bold]x\\x1b[2J" in printed
    rows = list(csv.DictReader((tmp_path / "classes.csv").open(encoding="utf-8")))
    assert (rows[1]["name"], rows[1]["ap"], rows[1]["fn"]) == ("'=1+1", "0.0", "1")


def test_an_input_is_never_overwritten(run, tmp_path):
    assert run("--csv", "./dt.json").exit_code == 2
    assert len(json.loads((tmp_path / "dt.json").read_text())) == 1


@pytest.mark.parametrize(
    "flags", [["--iou", "0.5:0.07:0.95"], ["--class-iou", "cat"], ["--names", "absent.txt"]]
)
def test_a_refusal_writes_nothing(run, tmp_path, flags):
    refused = run("--csv", "classes.csv", *flags)
    assert (refused.exit_code, refused.stdout) == (2, "")
    assert flags[0] in refused.stderr
    assert sorted(path.name for path in tmp_path.iterdir()) == ["dt.json", "gt.json"]


def test_json_output_loads_no_heavy_library(run):
    run()
    script = (
        "import sys; from boxscore.cli import main;"
        "main(['eval', 'gt.json', 'dt.json', '--json'], standalone_mode=False);"
        "assert not {'rich', 'pyarrow', 'PIL', 'yaml', 'altair'} & set(sys.modules)"
    )
    subprocess.run([sys.executable, "-c", script], check=True, capture_output=True)


@pytest.mark.parametrize("flag", ["--resamples=1000", "--confidence=90%", "--seed=1"])
def test_a_setting_for_intervals_asks_for_them(run, flag):
    assert "interval" in json.loads(run("--json", flag).stdout)
    assert "interval" not in json.loads(run("--json").stdout)
