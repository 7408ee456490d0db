"""Every output copes with any finite score, and with names that are not valid text."""

import csv
import json
import sys
from pathlib import Path

import pytest

import boxscore
from tests.cli.test_analyses import run
from tests.refusals import refused
from tests.render.pages import data_of, part_of, written

LARGEST = sys.float_info.max
PLOTS = "--plots", "plots", "--plot-format", "svg"

pytestmark = pytest.mark.filterwarnings("error::RuntimeWarning")


@pytest.fixture(autouse=True)
def _in_a_folder(tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)


@pytest.mark.parametrize("end", [1e307, LARGEST])
def test_scores_at_the_ends_of_the_range(end):
    scores = [end, 0.5, -end]
    records = [{"image_id": 1, "category_id": 1, "bbox": [20 * n, 0, 9, 9]} for n in range(3)]
    truth = {"images": [{"id": 1}], "categories": [{"id": 1, "name": "cat"}], "annotations": records[1:]}
    Path("gt.json").write_text(json.dumps(truth))
    Path("dt.json").write_text(json.dumps([r | {"score": s} for r, s in zip(records, scores, strict=True)]))

    run("eval", "gt.json", "dt.json", "--report", "report.html")
    steps = data_of(Path("report.html"))["models"][0]["steps"]
    assert (steps[0], steps[50], steps[-1]) == (-end, 0, end)
    assert part_of(Path("report.html"), "detections/0")["score"].tolist() == scores

    ladder = json.loads(run("thresholds", "gt.json", "dt.json", "--json", *PLOTS).stdout)["ladder"]
    assert [step["threshold"] / end for step in ladder] == pytest.approx([n / 5 for n in range(-5, 5)], 0.01)
    assert "NaN" not in Path("plots/score-sweep.svg").read_text("utf-8")
    assert run("errors", "gt.json", "dt.json").stdout.split()[-2] == f"{end:.3g}"


def test_a_lone_surrogate_in_a_class_name():
    record = {"image_id": 1, "category_id": 1, "bbox": [0, 0, 9, 9]}
    truth = {"images": [{"id": 1}], "categories": [{"id": 1, "name": "a\ud800"}], "annotations": [record]}
    Path("gt.json").write_text(json.dumps(truth))
    Path("dt.json").write_text(json.dumps([record | {"score": 0.5}]))

    run("eval", "gt.json", "dt.json", "--csv", "classes.csv", "--report", "report.html")
    (row,) = csv.DictReader(Path("classes.csv").read_text("utf-8").splitlines())
    assert (row["name"], row["tp"]) == (r"a\ud800", "1")
    run("thresholds", "gt.json", "dt.json", "-o", "thresholds.json")
    assert boxscore.read_thresholds("thresholds.json").classes == {"a\ud800": 0.5}
    for to in "csv", "parquet", "txt":
        assert (
            r"not valid text, in 'a\ud800'" in run("convert", "gt.json", "out", "--to", to, status=2).stderr
        )


@pytest.mark.skipif(sys.platform != "linux", reason="Other systems have no such file names.")
def test_an_image_whose_file_name_is_not_utf8(tmp_path):
    for side, row in ("gt", "cat 0 0 9 9\n"), ("dt", "cat 0.5 20 20 29 29\n"):
        Path(side).mkdir()
        Path(side, "a\udc80.txt").write_text(row)
    assert r"a\udc80" in run("errors", "gt", "dt").stdout
    assert part_of(written(boxscore.evaluate("gt", "dt"), tmp_path), "truth")["names"] == [r"a\udc80"]
    for to in "coco", "voc", "txt":
        boxscore.convert("gt", to, to)
    for to in "csv", "parquet":
        with refused(r"not valid text, in 'a\\udc80'"):
            boxscore.convert("gt", to, to)
