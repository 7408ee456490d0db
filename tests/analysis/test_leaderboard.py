import json
import weakref
from dataclasses import replace
from pathlib import Path

import numpy as np
import pytest

import boxscore
from benchmarks.coverage import draw
from boxscore.analysis.bootstrap import Bootstrap
from boxscore.analysis.leaderboard import ranked
from tests.analysis.examples import BLURRY, SHARP, TRUTH
from tests.cli.test_analyses import run
from tests.refusals import refused


def test_two_models_get_the_intervals_of_compare_and_of_interval():
    best, other = boxscore.leaderboard(TRUTH, {"old": BLURRY, "new": SHARP}).models
    compared = boxscore.compare(TRUTH, SHARP, BLURRY)
    own = boxscore.interval(compared.b).map
    assert (best.name, other.name, other.map, other.low, other.high) == (
        "new",
        "old",
        own.value,
        own.low,
        own.high,
    )
    assert (other.against_best.low, other.against_best.high) == pytest.approx(
        (compared.map.low, compared.map.high)
    )
    assert other.metrics == compared.b.metrics


def test_ties_and_the_best_by_class():
    truth, *models = draw(np.random.default_rng(0), 300, skills=(0.5, 0.8, 0.8, 0.8))
    board = boxscore.leaderboard(truth, models, resamples=100)
    assert [model.tied_with_best for model in board.models] == [True, True, True, False]
    assert (board.models[-1].name, board.best.map) == ("model 1", board.models[0].map)
    aps = [boxscore.evaluate(truth, model).classes["class 2"].ap for model in models]
    assert board.best_by_class["class 2"] == f"model {np.argmax(aps) + 1}"


def test_only_the_best_result_stays_in_memory():
    truth, *models = draw(np.random.default_rng(0), 50, skills=(0.5, 0.9, 0.6, 0.7, 0.4))
    rankings, alive = [], []

    def scored(model):
        alive.append(sum(each() is not None for each in rankings))
        result = boxscore.evaluate(truth, model)
        rankings.append(weakref.ref(result.ranking))
        return result

    ranked("abcde", map(scored, models), Bootstrap(20))
    assert alive == [0, 1, 1, 1, 1]


def test_results_stand_for_their_models():
    a, b = (boxscore.evaluate(TRUTH, model, "voc12") for model in (SHARP, BLURRY))
    expected = boxscore.compare(TRUTH, SHARP, BLURRY, "voc12").map
    assert boxscore.compare(a, b).map == boxscore.compare(TRUTH, a, BLURRY).map == expected
    assert [(model.name, model.map) for model in boxscore.leaderboard([b, a]).models] == [
        ("sharp", a.map),
        ("blurry", b.map),
    ]


def test_results_of_a_loop_are_compared_too():
    def result(right):
        evaluator = boxscore.Evaluator()
        for image in range(30):
            target = {"boxes": np.array([[0, 0, 20 + image, 20]]), "labels": np.array([1])}
            found = target | {
                "boxes": target["boxes"] * (1 if image % right else 3),
                "scores": np.array([1 - image / 40]),
            }
            evaluator.update([found], [target])
        return evaluator.compute()

    compared = boxscore.compare(result(30), result(2))
    assert "B is worse than A." in str(compared)
    assert compared.to_json()["images"][0]["name"] == "2"


def test_results_of_another_truth_or_protocol_are_refused():
    a, truth = boxscore.evaluate(TRUTH, SHARP), json.loads(TRUTH.read_text())
    truth["annotations"][0]["bbox"][2] += 3
    with refused("different truths"):
        boxscore.compare(a, boxscore.evaluate(truth, BLURRY))
    with refused("different rules"):
        boxscore.leaderboard([a, boxscore.evaluate(TRUTH, BLURRY, "voc12")])
    with refused("already scored"):
        boxscore.compare(a, a, iou=0.5)
    with refused("or else only results"):
        boxscore.compare(TRUTH, SHARP)
    with refused("as a list"):
        boxscore.leaderboard(TRUTH, SHARP)


def test_a_class_that_no_model_knows_is_refused():
    with refused("circle"):
        boxscore.leaderboard(TRUTH, [SHARP, BLURRY], ignore="cirlce", resamples=20)


def test_real_checkpoints_rank_as_their_single_scores(reference):
    truth, folder = reference / "voc100/gt/voc", reference / "voc100-detr"
    paths, synonyms = sorted(folder.glob("*.csv.gz")), folder / "synonyms.json"
    singles = {
        path.name.split(".")[0]: boxscore.evaluate(truth, path, class_map=synonyms).map for path in paths
    }
    models = json.loads(run("compare", truth, *paths, "--class-map", synonyms, "--json").stdout)["models"]
    assert [(model["name"], model["map"]) for model in models] == sorted(
        singles.items(), key=lambda each: -each[1]
    )


def test_the_command_with_three_models():
    assert "| blurry |" in run("compare", TRUTH, SHARP, BLURRY, SHARP, "--markdown").stdout
    assert "two models" in run("compare", TRUTH, SHARP, BLURRY, SHARP, "--fail-if-worse", status=2).stderr


def test_the_report_holds_names_as_text_and_no_folder(tmp_path):
    model = tmp_path / "private" / "<b>late.json"
    model.parent.mkdir()
    records = json.loads(Path(SHARP).read_bytes())
    model.write_text(json.dumps(records + records))
    page = tmp_path / "board.html"
    board = boxscore.leaderboard(TRUTH, {"<i>sharp": SHARP, "blurry": BLURRY, "twice": model})
    for _ in range(2):  # The second replaces the first.
        boxscore.write_report(board, page)
    text = page.read_text("utf-8")
    assert "<b>&lt;i&gt;sharp leads.</b>" in text
    assert "data:image/svg+xml" in text
    assert "private" in "".join(board.warnings)
    assert "&lt;b&gt;late.json" in text
    assert "private" not in text


def with_kites(count):
    """The sharp model, and some detections of a class that the truth does not label."""
    names = {each["id"]: each["name"] for each in json.loads(TRUTH.read_text())["categories"]}
    records = json.loads(SHARP.read_text())
    rows = records + records[:count]
    return boxscore.Detections.from_arrays(
        images=[each["image_id"] for each in rows],
        labels=[names[each["category_id"]] for each in records] + ["kite"] * count,
        boxes=[each["bbox"] for each in rows],
        scores=[each["score"] for each in records] + [0.01] * count,
        layout="xywh",
    )


@pytest.mark.parametrize(
    ("kites", "opening", "ending"),
    [
        ((2, 2, 2), "The truth", "`class_map`."),
        ((2, 0, 2), "a, c: The truth", "`class_map`."),
        ((2, 3, 4), "a: The truth", "The same goes for every other model, with other details."),
        ((0, 2, 4), "b: The truth", "The same goes for c, with other details."),
    ],
)
def test_a_warning_of_several_models_is_given_once(kites, opening, ending):
    models = dict(zip("abc", map(with_kites, kites), strict=True))
    (warning,) = boxscore.leaderboard(TRUTH, models, resamples=20).warnings
    assert warning.startswith(f"{opening} lacks the classes of 2 detections (kite).")
    assert warning.endswith(ending)
    assert [remedy.option for remedy in warning.remedies] == ["class_map"]


def test_doubts_and_assumptions_are_joined_only_if_just_their_files_differ():
    scored = boxscore.evaluate(TRUTH, SHARP), boxscore.evaluate(TRUTH, BLURRY)
    results = [
        replace(each, assumptions=(f"{path} is read.",), warnings=(doubt,), doubts=(doubt,))
        for each, path, doubt in zip(scored, (SHARP, BLURRY), ("9 are off.", "90 are off."), strict=True)
    ]
    board = ranked("ab", results, Bootstrap(20))
    assert board.warnings == board.doubts == ("a: 9 are off.", "b: 90 are off.")
    assert board.assumptions == (
        f"a: {SHARP} is read. The same goes for every other model, with other details.",
    )
