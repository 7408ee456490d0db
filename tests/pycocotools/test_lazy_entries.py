"""A batch's `evalImgs` are filled on first use, and no use can tell."""

import copy
import json
from pathlib import Path

import numpy as np
import pytest

from benchmarks import clients
from tests.pycocotools.libraries import OURS, evaluator_of, numbers, on_both, pickled, sample, saved

USES = {
    "item": lambda entry: entry["dtIds"],
    "get": lambda entry: entry.get("image_id"),
    "keys": lambda entry: list(entry),
    "length": len,
    "membership": lambda entry: "gtIgnore" in entry,
    "dict": dict,
    "unpacking": lambda entry: {**entry},
    "union": lambda entry: {"other": 1} | entry,
    "copy": copy.copy,
    "deep copy": copy.deepcopy,
    "pickle": pickled,
    "json": lambda entry: json.dumps(entry, default=lambda value: value.tolist()).count(":"),
    "assignment": lambda entry: (entry.update(maxDet=1), pickled(entry)),
}


@pytest.mark.parametrize("use", USES)
def test_the_first_use_of_an_entry(use):
    def client(api):
        entries = clients.torchvision_batch(evaluator_of(api, *sample(), imgIds=[3]))
        return [USES[use](entry) for entry in entries if entry is not None]

    assert len(on_both(client)) == 12


@pytest.fixture
def loop(tmp_path):
    truth, results = sample()
    path = Path(saved(tmp_path, truth, results)[0])

    def run(api, run_batch=clients.torchvision_batch, **options):
        loader = clients.batches(path, copy.deepcopy(results), 2)
        return clients.training_loop(api, api.COCO(path), loader, run_batch, **options)

    return run


def test_an_edit_of_one_entry_counts(loop):
    def edited(entries):
        next(each for each in entries.flat if each and each["dtMatches"].any())["dtIgnore"][:] = True
        return pickled(entries)

    assert on_both(lambda api: numbers(loop(api, exchange=edited)))["stats"][0] != loop(OURS).stats[0]


def test_entries_count_where_they_stand(loop):
    on_both(lambda api: numbers(loop(api, exchange=lambda entries: entries[::-1, ::-1, ::-1])))


def test_more_thresholds_than_one_word_holds(loop):
    def run_batch(evaluator):
        evaluator.params.iouThrs = np.linspace(0.1, 0.9, 20)
        return clients.torchvision_batch(evaluator)

    on_both(lambda api: numbers(loop(api, run_batch)))


def test_accumulating_fills_none(loop):
    assert {dict.__len__(entry) for entry in loop(OURS).evalImgs if entry is not None} == {1}
