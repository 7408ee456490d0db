import json

import numpy as np
import pytest

import boxscore
from benchmarks.coverage import draw
from tests.analysis.examples import SHARP, TRUTH
from tests.cli.test_analyses import run
from tests.refusals import refused


@pytest.fixture(scope="module")
def many_classes():
    return draw(np.random.default_rng(0), 1500, classes=80, skills=(0.8, 0.8))


def test_a_class_that_is_clearly_worse_fails_although_the_mean_is_not(many_classes):
    truth, a, b = many_classes
    assert not boxscore.compare(truth, a, b, resamples=100).is_worse(0.01)
    halved = b.take((b.label != 2) | (np.arange(len(b)) % 3 == 0))
    compared = boxscore.compare(truth, a, halved, resamples=100)
    (failure,) = compared.failures(0.01)
    assert failure.startswith("B's AP of class 2 is at least")
    assert compared.failures(0.4) == []


def test_a_class_without_any_detection_fails_whatever_the_margin(many_classes):
    truth, a, _ = many_classes
    classes = boxscore.evaluate(truth, a).classes.values()
    rarest = min((each for each in classes if each.tp >= 3), key=lambda each: each.tp)
    compared = boxscore.compare(truth, a, a.take(a.label != rarest.id), resamples=20)
    assert rarest.tp < 6
    assert compared.failures(0.99) == [f"B has no detection of {rarest.name}, of which A finds {rarest.tp}."]


def test_a_rare_class_may_go_undetected_by_chance_where_the_models_often_differ():
    def found(images):
        labels = [f"class {image // 6}" for image in images]
        return boxscore.Detections.from_arrays(
            images=images, labels=labels, boxes=boxes[images], scores=np.linspace(0.9, 0.1, len(images))
        )

    corners = np.random.default_rng(0).uniform(0, 500, (120, 2))
    boxes = np.hstack([corners, corners + 20])
    truth = boxscore.Truth.from_arrays(
        images=range(120), labels=[f"class {n // 6}" for n in range(120)], boxes=boxes
    )
    with pytest.warns(boxscore.InputWarning, match="no detections on"):
        compared = boxscore.compare(
            truth, found(np.arange(0, 120, 2)), found(np.arange(7, 120, 2)), resamples=20
        )
    assert (compared.a.classes["class 0"].tp, compared.b.classes["class 0"].detections) == (3, 0)
    assert compared.lost_classes == {}


def test_the_command_names_a_deleted_class(reference, tmp_path):
    folder = reference / "voc100-detr"
    detections = boxscore.read_detections(folder / "layer6.csv.gz")
    chair = detections.classes.all_names().index("chair")
    boxscore.convert(detections.take(detections.label != chair), tmp_path / "b.parquet", to="parquet")
    models = folder / "layer6.csv.gz", tmp_path / "b.parquet", "--class-map", folder / "synonyms.json"
    finished = run(
        "compare", reference / "voc100/gt/voc", *models, "--fail-if-worse", "1%", "--markdown", status=1
    )
    assert "**Failed: B has no detection of chair" in finished.stdout


@pytest.mark.parametrize(
    ("floors", "failed"),
    [
        (["50%", "AP50=0.7", "circle=0.5", "mAP=0.5"], []),
        (["AP50=0.8"], ["AP50"]),
        (["0.9", "hexagon=70%", "circle=0.1"], ["mAP", "hexagon"]),
    ],
)
def test_floors_for_metrics_and_classes(floors, failed):
    flags = [f"--fail-under={floor}" for floor in floors]
    finished = run("eval", TRUTH, SHARP, "--json", *flags, status=int(bool(failed)))
    assert [line.split()[1] for line in finished.stderr.splitlines() if line.startswith("Failed")] == failed
    assert json.loads(finished.stdout)["map"] > 0.5


def test_a_misspelt_floor_does_not_pass():
    assert "circle" in run("eval", TRUTH, SHARP, "--fail-under", "cirlce=0.1", status=2).stderr


def test_too_few_clips_give_no_verdict_and_no_pass():
    compared = boxscore.compare(
        *draw(np.random.default_rng(0), 4, objects=9, frames=30), resamples=20, as_is=True
    )
    assert (compared.groups.count, compared.verdict) == (4, "not shown")
    assert "There are too few images for a verdict." in str(compared)
    with refused("5 groups of images.*--group-by"):
        compared.is_worse()
