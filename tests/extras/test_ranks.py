"""Two real torch.distributed processes give the single run's result."""

import os
import pickle
import subprocess
import sys
from datetime import timedelta
from functools import reduce
from pathlib import Path

import pytest
import torch
import torch.distributed as dist

import boxscore
from boxscore import faster_coco_eval
from boxscore.integrations.torchmetrics import MeanAveragePrecision
from tests.batches import assert_same, class_names, fed, images_of, shapes_example
from tests.extras.faults import untrained, with_normalised_targets
from tests.extras.test_faster_coco_eval import predictions_of, rt_detr
from tests.pages import ROOT

TRUTH, DETECTIONS = shapes_example()
# Rounded scores tie across the ranks.
DETECTIONS = [record | {"score": round(record["score"], 1)} for record in DETECTIONS]
IMAGES, WITHOUT_IDS = images_of(TRUTH, DETECTIONS), images_of(TRUTH, DETECTIONS, with_ids=False)
SPLITS = {
    "unequal and padded": (IMAGES[::4] + IMAGES[1:2], [image for n, image in enumerate(IMAGES) if n % 4]),
    "first rank empty": ([], IMAGES),
    "second rank empty": (WITHOUT_IDS, []),
    "unequal without ids": (WITHOUT_IDS[:5], WITHOUT_IDS[5:]),
}


def new_metric(**arguments):
    return MeanAveragePrecision(box_format="xywh", class_metrics=True, **arguments)


def run_rank(rank, folder):
    store = dist.FileStore(str(folder / "store"), 2)
    dist.init_process_group("gloo", store=store, rank=rank, world_size=2, timeout=timedelta(minutes=3))
    answers = {}
    for name, split in SPLITS.items():
        evaluators = [None, None]
        evaluator = boxscore.Evaluator(names=class_names(TRUTH), layout="xywh")
        dist.all_gather_object(evaluators, fed(evaluator, split[rank]))
        # Computing midway must leave each rank with only its own images.
        metric = fed(new_metric(), split[rank][:3])
        metric.compute()
        answers[name] = reduce(boxscore.Evaluator.merge, evaluators), fed(metric, split[rank][3:]).compute()
    preds, targets = zip(*IMAGES[rank::2], strict=True)
    answers["step"] = new_metric(dist_sync_on_step=True)(preds, targets)
    with pytest.raises(boxscore.InputError, match="different truth"):
        fed(new_metric(), [(IMAGES[rank][0], IMAGES[rank][1] | {"image_id": 0})]).compute()
    answers["kept"] = fed(new_metric(keep=True), SPLITS["unequal and padded"][rank]).result()
    answers["kept by one"] = fed(new_metric(keep=True), SPLITS["first rank empty"][rank]).result()
    answers["untrained"] = fed(new_metric(), untrained(IMAGES, "random")[rank::2]).compute()
    # Only the second rank is at fault, and the first must not be left waiting.
    misread = with_normalised_targets(IMAGES[1::2]) if rank else IMAGES[::2]
    metric = fed(new_metric(), misread)
    with pytest.raises(boxscore.InputError) as refusal:
        metric.compute()
    metric.as_is = True
    answers["misread"] = str(refusal.value), metric.compute()
    answers["RT-DETR"] = rt_detr(
        faster_coco_eval, [predictions_of([[1, 3, 5], [2, 4, 1]][rank])]
    ).stats_as_dict
    (folder / f"{rank}.pickle").write_bytes(pickle.dumps(answers))
    dist.destroy_process_group()


@pytest.fixture(scope="module")
def ranks(tmp_path_factory):
    folder = tmp_path_factory.mktemp("ranks")
    loopback = {"GLOO_SOCKET_IFNAME": "lo0" if sys.platform == "darwin" else "lo"}
    command = [sys.executable, "-m", "tests.extras.test_ranks", folder]
    processes = [subprocess.Popen([*command, rank], cwd=ROOT, env=os.environ | loopback) for rank in "01"]
    assert [process.wait() for process in processes] == [0, 0]
    return [pickle.loads((folder / f"{rank}.pickle").read_bytes()) for rank in "01"]


@pytest.mark.parametrize("split", SPLITS)
def test_each_rank_gets_the_single_run(ranks, split):
    expected = boxscore.evaluate(TRUTH, DETECTIONS)
    for answers in ranks:
        evaluator, values = answers[split]
        assert_same(evaluator.compute(), expected)
        torch.testing.assert_close(values, fed(new_metric(), IMAGES).compute(), rtol=0, atol=0)
        assert values["map"] == torch.tensor(expected.map)


def test_syncing_on_each_step(ranks):
    for answers in ranks:
        torch.testing.assert_close(answers["step"], fed(new_metric(), IMAGES).compute(), rtol=0, atol=0)


@pytest.mark.parametrize("name", ["kept", "kept by one"])
def test_a_kept_result_holds_the_rows_of_all_ranks(ranks, name):
    expected = boxscore.evaluate(TRUTH, DETECTIONS)
    for answers in ranks:
        assert len(answers[name].tables.detections) == len(DETECTIONS)
        assert answers[name].map == expected.map
        assert boxscore.errors(answers[name]).types.counts == boxscore.errors(expected).types.counts


def test_the_checks_see_all_ranks(ranks):
    misread = IMAGES[::2] + with_normalised_targets(IMAGES[1::2])
    for answers in ranks:
        message, values = answers["misread"]
        assert "the share of one process in 2" in message
        torch.testing.assert_close(values, fed(new_metric(as_is=True), misread).compute(), rtol=0, atol=0)
        assert 0 <= answers["untrained"]["map"] < 0.02


def test_the_faster_coco_eval_evaluator_gathers_all_ranks(ranks):
    expected = rt_detr(faster_coco_eval, [predictions_of([1, 2, 3, 4, 5])]).stats_as_dict
    assert [answers["RT-DETR"] for answers in ranks] == [expected, expected]


if __name__ == "__main__":
    run_rank(int(sys.argv[2]), Path(sys.argv[1]))
