"""`--plots` and `--report`."""

import json
import shutil
import subprocess
import sys

import pytest

from boxscore.cli.figures import CHART_NAMES
from tests.analysis.examples import BLURRY, PICTURES, SHARP, TRUTH
from tests.cli.test_analyses import run
from tests.pages import ROOT
from tests.render.pages import data_of

RANKING = ROOT / "examples/rankings/airplanes.csv"
SCORES, ERRORS = "miss-rate score-sweep", "confusion error-types reliability"


@pytest.mark.parametrize(
    ("command", "names"),
    [
        (["eval", TRUTH, SHARP], f"ap-by-class ap-by-iou counts-by-class precision-recall {SCORES} {ERRORS}"),
        (["compare", TRUTH, SHARP, BLURRY], "ap-by-iou differences error-types precision-recall"),
        (["thresholds", TRUTH, SHARP], SCORES),
        (["errors", TRUTH, SHARP], ERRORS),
        (["explain", TRUTH, SHARP], "protocols"),
        (["explain", TRUTH, SHARP, "--from", "coco", "--to", "voc07"], "steps"),
        (["rank", RANKING], "precision-recall"),
    ],
)
def test_each_command_writes_its_charts(tmp_path, command, names):
    finished = run(*command, "--json", "--plots", tmp_path / "new", "--plot-format", "svg")
    assert {path.stem for path in (tmp_path / "new").iterdir()} == set(names.split())
    assert set(names.split()) <= set(CHART_NAMES[command[0]])
    assert "format_version" in json.loads(finished.stdout)


def test_a_foreign_file_of_a_charts_name_is_found_before_the_input_is_read(tmp_path):
    (tmp_path / "confusion.png").write_text("mine")
    (unreadable := tmp_path / "dt.json").write_text("[{")
    assert "confusion.png exists" in run("eval", TRUTH, unreadable, "--plots", tmp_path, status=2).stderr
    run("rank", RANKING, "--plots", tmp_path)


@pytest.mark.parametrize(("flags", "start"), [([], b"\x89PNG"), (["--plot-format", "pdf"], b"%PDF")])
def test_formats(tmp_path, flags, start):
    run("rank", RANKING, "--plots", tmp_path, *flags)
    assert [path.read_bytes()[:4] for path in tmp_path.iterdir()] == [start]


def test_a_report_is_written_even_if_the_gate_fails_and_leaves_the_output_alone(tmp_path):
    command = "eval", TRUTH, SHARP, "--images", PICTURES, "--fail-under", "0.99"
    assert run(*command, "--report", tmp_path / "r.html", status=1).stdout == run(*command, status=1).stdout
    assert {url[:15] for url in data_of(tmp_path / "r.html")["pictures"].values()} == {"data:image/webp"}


def test_a_folder_without_the_pictures_is_warned_of(tmp_path):
    warned = run("eval", TRUTH, SHARP, "--images", tmp_path, "--report", tmp_path / "r.html").stderr
    assert "Warning: No picture was found for any of the 24 images" in warned
    assert "Check the folder given with --images." in warned


def test_inputs_are_never_overwritten(tmp_path):
    truth = shutil.copy(TRUTH, tmp_path / "truth.html")
    assert "one of the inputs" in run("eval", truth, SHARP, "--report", truth, status=2).stderr
    assert "is a file" in run("eval", truth, SHARP, "--plots", truth, status=2).stderr
    assert "end in .html" in run("eval", truth, SHARP, "--report", tmp_path / "a.xml", status=2).stderr
    for folder in tmp_path, tmp_path / "night":
        assert (
            "pictures" in run("eval", truth, SHARP, "--images", tmp_path, "--plots", folder, status=2).stderr
        )
    assert [path.read_bytes() for path in tmp_path.iterdir()] == [TRUTH.read_bytes()]


@pytest.mark.parametrize("flag", ["--plots", "--report"])
def test_without_the_extra_the_message_says_what_to_install(tmp_path, flag):
    script = "import sys; sys.modules['altair'] = None; from boxscore.cli import main; main()"
    command = [sys.executable, "-c", script, "eval", TRUTH, SHARP, flag, tmp_path / "out.html"]
    finished = subprocess.run(command, capture_output=True, text=True)
    assert (finished.returncode, finished.stdout) == (2, "")
    assert 'pip install ".[report]"' in finished.stderr
