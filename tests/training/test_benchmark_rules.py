"""What a loop must be given for the benchmarks that clip, paint or pick classes."""

import pytest

from boxscore import Evaluator
from tests.refusals import refused

TALL, BESIDE = [0, 0, 20, 60], [40, 0, 60, 60]


def image(boxes, labels, **fields):
    return [{"boxes": boxes, "labels": labels} | fields]


def test_clipping_needs_each_size():
    evaluator, preds = Evaluator("crowdhuman"), image([[80, 0, 100, 50]], [0], scores=[1])
    with refused(r"targets\[0\].*`orig_size`"):
        evaluator.update(preds, image([[80, 0, 150, 50]], [0]))
    evaluator.update(preds, image([[80, 0, 150, 50]], [0], orig_size=[50, 100]))
    assert evaluator.compute().metrics["MR"] == 0


@pytest.mark.parametrize("keep", [False, True])
def test_a_batch_without_visibility_is_refused_and_not_kept(keep):
    evaluator = Evaluator("citypersons", names=["pedestrian", "rider"], keep=keep)
    with refused("`vis_ratio`"):
        evaluator.update(image([TALL], [0], scores=[1]), image([TALL], [0]))
    evaluator.update(image([TALL], [0], scores=[1]), image([TALL, BESIDE], [0, 0], vis_ratio=[1, 0.3]))
    # Class 1 is not taken for the pedestrians in a batch that has none.
    evaluator.update(image([BESIDE], [1], scores=[1]), image([TALL], [1]))
    result = evaluator.compute()
    assert (result.image_count, list(result.classes)) == (2, ["pedestrian"])
    assert (result.metrics["MR-reasonable"], result.metrics["MR-heavy"]) == (0, 1)


@pytest.mark.parametrize("keep", [False, True])
def test_regions_and_others_go_by_their_names(keep):
    with refused("`names`"):
        Evaluator("visdrone")
    evaluator = Evaluator("visdrone", names={0: "ignored region", 4: "car", 11: "others"}, keep=keep)
    preds = image([BESIDE, TALL, TALL], [4, 11, 4], scores=[0.9, 0.1, 0.8])
    evaluator.update(preds, image([BESIDE, TALL], [0, 4]))
    result = evaluator.compute()
    assert (list(result.classes), result.map, result.metrics["AR1"]) == (["car"], 1, 0)
    assert not keep or result.table("detections")["verdict"].to_pylist() == ["ignored", "ignored", "tp"]
