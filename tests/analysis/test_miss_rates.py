"""Resamples under miss rates and class weights, and that every analysis knows a lower miss rate is better."""

import json
import re
from dataclasses import replace
from pathlib import Path

import numpy as np
import pytest
from click.testing import CliRunner

import boxscore
from boxscore import PROTOCOLS, evaluate
from boxscore.analysis.findings import findings
from boxscore.analysis.resampler import Resampler
from boxscore.cli import main
from boxscore.render.charts import lines
from tests import native_scenes
from tests.render.pages import written

pytestmark = pytest.mark.filterwarnings("ignore::boxscore.InputWarning")
CROWDHUMAN = PROTOCOLS["crowdhuman"]


def repeated(truth, detections, counts):
    """Copy each image, in the order of ids, so many times."""
    ids = sorted(image["id"] for image in truth["images"])
    copies = {key: range(100 * key, 100 * key + count) for key, count in zip(ids, counts, strict=True)}

    def copied(records, field="image_id"):
        return [record | {field: copy} for record in records for copy in copies[record[field]]]

    return truth | {
        "images": copied(truth["images"], "id"),
        "annotations": copied(truth["annotations"]),
    }, copied(detections)


@pytest.mark.parametrize("seed", range(3))
@pytest.mark.parametrize(
    "protocol",
    ["citypersons", "visdrone", "crowdhuman", replace(CROWDHUMAN, metrics=CROWDHUMAN.metrics[::-1])],
    ids=["citypersons", "visdrone", "crowdhuman", "crowdhuman-MR"],
)
def test_a_resample_is_an_evaluation_of_the_repeated_images(protocol, seed):
    truth, detections = native_scenes.citypersons(seed, 20, ties=False)
    truth["images"] = [image | {"width": 100, "height": 120} for image in truth["images"]]
    result = evaluate(truth, detections, protocol)
    # Groups differ in size, so the number of images differs from one resample to the next.
    groups = np.minimum(np.arange(20, dtype=np.int32), 14)
    counts = np.random.default_rng(seed).integers(0, 4, (15, 3), np.int32)
    resampled = Resampler.of_headline(result, groups).resampled(counts)[:, 0]
    real = [evaluate(*repeated(truth, detections, each[groups]), protocol).map for each in counts.T]
    assert resampled.tolist() == pytest.approx(real, abs=1e-12)


@pytest.fixture(scope="module")
def files(tmp_path_factory):
    """The truth, and models that find nine, six and three in ten."""
    folder = tmp_path_factory.mktemp("models")
    people = [
        {
            "id": row,
            "image_id": row // 5,
            "category_id": 1,
            "bbox": [40 * (row % 5), 0, 25, 60],
            "vis_ratio": 1,
        }
        for row in range(200)
    ]
    contents = {
        "truth": {
            "images": [{"id": image} for image in range(40)],
            "categories": [{"id": 1, "name": "pedestrian"}],
            "annotations": people,
        }
    }
    rng = np.random.default_rng(0)
    luck, scores = rng.permutation(200) / 200, rng.random(200).tolist()
    for name, share in ("good", 0.9), ("fair", 0.6), ("poor", 0.3):
        contents[name] = [
            each | {"score": scores[row]} for row, each in enumerate(people) if luck[row] < share
        ]
    for name, content in contents.items():
        (folder / f"{name}.json").write_text(json.dumps(content))
    return {name: str(folder / f"{name}.json") for name in contents}


def run(files, command, *words, protocol="citypersons"):
    arguments = [
        command,
        files["truth"],
        *(files.get(word, word) for word in words),
        "--protocol",
        protocol,
    ]
    done = CliRunner().invoke(main, arguments)
    return done.exit_code, " ".join(done.output.split())


def test_compare_and_leaderboard(files):
    compared = boxscore.compare(files["truth"], files["poor"], files["good"], "citypersons", resamples=100)
    assert (compared.map.difference, compared.verdict) == (pytest.approx(-0.6), "better")
    assert compared.classes["pedestrian"].verdict == "better"
    models = {name: files[name] for name in ("fair", "good", "poor")}
    board = boxscore.leaderboard(files["truth"], models, "citypersons", resamples=100)
    assert [(each.name, each.tied_with_best) for each in board.models] == [
        ("good", True),
        ("fair", False),
        ("poor", False),
    ]
    assert (board.best.map, board.best_by_class) == (pytest.approx(0.1), {"pedestrian": "good"})


@pytest.mark.parametrize(
    ("words", "protocol", "status"),
    [
        ("compare poor good --fail-if-worse 0", "citypersons", 0),
        ("compare good poor --fail-if-worse 0", "citypersons", 1),
        ("compare good poor --fail-if-worse 0.7", "citypersons", 0),
        ("eval good --fail-under 0.2", "citypersons", 0),
        ("eval poor --fail-under 0.2", "citypersons", 1),
        ("eval good --fail-under MR-all=0.05", "citypersons", 1),
        ("eval good --fail-under MR=0.2", "crowdhuman", 0),
        ("eval poor --fail-under MR=0.2", "crowdhuman", 1),
        ("eval poor --fail-under 0.2", "crowdhuman", 0),
    ],
)
def test_gates(files, words, protocol, status):
    assert run(files, *words.split(), protocol=protocol)[0] == status


def test_the_interval_stands_beside_the_miss_rate(files):
    interval = json.loads(run(files, "eval", "good", "--interval", "--json")[1])["interval"]["map"]
    assert 0.03 < interval["low"] < interval["value"] == pytest.approx(0.1)
    assert interval["value"] < interval["high"] < 0.17
    shown = run(files, "eval", "good", "--interval")[1]
    assert "lower is better" in shown
    assert "Class MR 95% interval AP" in shown
    assert f"pedestrian 10.0 {100 * interval['low']:.1f} to {100 * interval['high']:.1f} 90.0" in shown


def test_a_miss_rate_is_never_called_map(files):
    result = evaluate(files["truth"], files["good"], "citypersons")
    assert "mAP is 90.0" in str(boxscore.slices(result, "size"))
    assert [each.error_type for each in findings(boxscore.errors(result))] == ["Miss"]
    assert "MR 10.00" in str(boxscore.explain(files["truth"], files["good"]))
    walk = boxscore.explain(files["truth"], files["good"], "citypersons", "voc12")
    assert "MR-reasonable gives way to mAP" in str(walk)
    assert walk.walk.steps[0].rules == ("metrics",)


def test_a_leaderboard_of_miss_rates_fits_a_terminal(files):
    models = {"good": files["good"], "again": files["good"], "poor": files["poor"]}
    text = str(boxscore.leaderboard(files["truth"], models, "citypersons", resamples=20))
    assert max(map(len, text.splitlines())) <= 80
    assert re.search(r"(?m)^again +10.00 .* \+0.00 +no clear difference$", text)
    assert "Lower is better." in text


def test_the_report_says_which_way_a_miss_rate_runs(files, tmp_path):
    def page(protocol):
        compared = boxscore.compare(files["truth"], files["good"], files["poor"], protocol, resamples=20)
        return written(compared, tmp_path).read_text("utf-8")

    of_miss_rates, of_both = page("citypersons"), page("crowdhuman")
    assert "; lower is better</p>" in of_miss_rates
    assert "Miss rate and AP in percent" in of_miss_rates
    assert "aria-sort=descending><button>B" in of_miss_rates
    assert "Lower is better for MR." in of_both
    assert "aria-sort=ascending><button>B" in of_both


def test_the_chart_tells_caltechs_miss_rate_from_the_protocols(reference):
    result = evaluate(reference / "crowdhuman/gt.odgt", reference / "crowdhuman/dt.json", "crowdhuman")
    subtitle = lines.miss_rate(boxscore.thresholds(result)).subtitle
    assert subtitle.endswith("by Caltech's rule, and the protocol's MR is 69.1%.")


def test_the_only_class_with_objects_is_not_singled_out(files):
    truth = json.loads(Path(files["truth"]).read_text())
    truth["categories"].append({"id": 2, "name": "rider"})
    (finding,) = findings(boxscore.errors(evaluate(truth, files["good"], "voc12")))
    assert finding.evidence == "20 objects with no detection at any score."
