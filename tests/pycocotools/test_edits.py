"""Whatever a caller edits, assigns or overrides counts, at the moment when it would in pycocotools."""

import copy
from pathlib import Path

import numpy as np
import pytest

from benchmarks.clients import finished
from boxscore.pycocotools.files import PlainFile
from tests.pycocotools.libraries import OURS, evaluator_of, numbers, on_both, run, sample, saved, scored


def shift(records):
    for record in list(records)[::2]:
        record["bbox"] = [value + 3 for value in record["bbox"]]


def replace_by_id(evaluator):
    anns = evaluator.cocoGt.anns
    anns.update({key: record | {"bbox": [0, 0, 50, 50]} for key, record in list(anns.items())[::2]})


def drop_and_index(evaluator):
    del evaluator.cocoDt.dataset["annotations"][::3]
    evaluator.cocoDt.createIndex()


def assign_and_index(evaluator):
    truth = sample()[0]
    evaluator.cocoGt.dataset = truth | {"annotations": truth["annotations"][::2]}
    evaluator.cocoGt.createIndex()


def narrow_the_lookup(evaluator):
    original = evaluator.cocoDt.getAnnIds
    evaluator.cocoDt.getAnnIds = lambda **filters: original(**filters)[::2]


def halve_overlaps(evaluator):
    original = evaluator.computeIoU
    evaluator.computeIoU = lambda image, category: np.multiply(original(image, category), 0.8)


def honour_only_own_ignore(evaluator):
    def prepare(original=evaluator._prepare):
        original()
        for records in evaluator._gts.values():
            for record in records:
                record["ignore"] = record["id"] % 4 == 0

    evaluator._prepare = prepare


def rescore_entries(evaluator):
    for entry in filter(None, evaluator.evalImgs):
        entry["dtScores"] = [score * entry["image_id"] for score in entry["dtScores"]]


def ignore_in_place(evaluator):
    for entry in filter(None, evaluator.evalImgs[::3]):
        entry["dtIgnore"][:, :1] = True


def rematch_by_own_overlaps(evaluator):
    params = evaluator.params
    evaluator.ious = {cell: np.sqrt(matrix) for cell, matrix in evaluator.ious.items()}
    evaluator.evalImgs = [
        evaluator.evaluateImg(image, category, area, 3)
        for category in params.catIds
        for area in params.areaRng
        for image in params.imgIds
    ]


EDITS = {
    "dataset": ("evaluate", lambda evaluator: shift(evaluator.cocoGt.dataset["annotations"])),
    "anns": ("evaluate", lambda evaluator: shift(evaluator.cocoDt.anns.values())),
    "loadAnns": ("evaluate", lambda evaluator: shift(evaluator.cocoDt.loadAnns(range(1, 40)))),
    "imgToAnns": ("evaluate", lambda evaluator: evaluator.cocoDt.imgToAnns[3].clear()),
    "a shallow copy": ("evaluate", lambda evaluator: shift(copy.copy(evaluator.cocoGt).anns.values())),
    "replaced records": ("evaluate", replace_by_id),
    "dropped records": ("evaluate", drop_and_index),
    "assigned dataset": ("evaluate", assign_and_index),
    "emptied by __init__": ("evaluate", lambda evaluator: evaluator.cocoDt.__init__()),
    "getAnnIds": ("evaluate", narrow_the_lookup),
    "computeIoU": ("evaluate", halve_overlaps),
    "_prepare": ("evaluate", honour_only_own_ignore),
    "one cap": ("evaluate", lambda evaluator: evaluator.params.maxDets.__setitem__(0, 2)),
    "one area": ("evaluate", lambda evaluator: evaluator.params.areaRng[1].__setitem__(1, 200)),
    "entries": ("accumulate", rescore_entries),
    "an entry's array": ("accumulate", ignore_in_place),
    "ious": ("accumulate", rematch_by_own_overlaps),
    "recalls": ("accumulate", lambda evaluator: evaluator.params.recThrs.__imul__(0.5)),
    "fewer recalls": ("accumulate", lambda evaluator: vars(evaluator.params).update(recThrs=[0, 0.5, 1])),
    "the first images": ("accumulate", lambda evaluator: evaluator.params.imgIds.__delitem__(slice(3, None))),
    "a copy's entries": ("accumulate", lambda evaluator: rescore_entries(copy.copy(evaluator))),
    "a copy's eval": ("summarize", lambda evaluator: copy.copy(evaluator).eval["precision"][0].fill(0)),
    "eval": ("summarize", lambda evaluator: evaluator.eval["precision"][:, :, 0].fill(-1)),
}
TOO_LATE = {
    "no new index": ("evaluate", lambda evaluator: evaluator.cocoDt.dataset["annotations"].clear()),
    "annotations": ("accumulate", lambda evaluator: shift(evaluator.cocoDt.anns.values())),
    "overlaps": ("accumulate", lambda evaluator: evaluator.ious.clear()),
    "entries": ("summarize", rescore_entries),
}


def edited(api, truth, results, before, edit):
    evaluator = evaluator_of(api, truth, results)
    for step in "evaluate", "accumulate", "summarize":
        if step == before:
            edit(evaluator)
        getattr(evaluator, step)()
    return numbers(evaluator)


@pytest.mark.parametrize("name", EDITS)
def test_an_edit_counts(name, files):
    assert (on_both(edited, *files, *EDITS[name])["stats"] != scored(OURS, *files)["stats"]).any()


@pytest.mark.parametrize("name", TOO_LATE)
def test_an_edit_that_comes_too_late_does_not(name, files):
    assert (on_both(edited, *files, *TOO_LATE[name])["stats"] == scored(OURS, *files)["stats"]).all()


def test_details_describe_the_annotations_as_they_were_evaluated(files):
    def client(api):
        evaluator = evaluator_of(api, *files)
        evaluator.evaluate()
        shift(evaluator.cocoDt.anns.values())
        evaluator.params.areaRng, evaluator.params.imgIds = [], [3]
        cells = {
            cell: [record["id"] for record in records] for cell, records in evaluator._dts.items() if records
        }
        return evaluator.evalImgs, evaluator.ious, cells

    on_both(client)


@pytest.mark.parametrize("name", ["eval", "evalImgs", "ious", "_gts", "_dts"])
def test_a_shallow_copy_shares_what_is_unread_until_the_next_run(name, files):
    def client(api):
        evaluator = finished(evaluator_of(api, *files))
        copied = copy.copy(evaluator)
        before = getattr(copied, name) is getattr(evaluator, name)
        return before, getattr(copied, name) is getattr(finished(evaluator), name)

    assert on_both(client) == (True, False)


def test_a_second_run_sees_what_changed_since_the_first(files):
    def client(api):
        evaluator = finished(evaluator_of(api, *files))
        first = numbers(evaluator), evaluator.evalImgs, evaluator.ious
        shift(evaluator.cocoGt.anns.values())
        return first, numbers(finished(evaluator)), evaluator.evalImgs, evaluator.ious

    on_both(client)


def test_the_callers_own_results_stay_live_after_loading(files):
    def client(api, results):
        evaluator = evaluator_of(api, files[0], results)
        for result in results[::2]:
            result["bbox"][2] *= 1.4
            result["score"] /= 2
        results[1]["area"] = 1e6
        results.clear()
        return numbers(finished(evaluator))

    on_both(client, sample()[1])


def test_a_patched_class(files, monkeypatch):
    def client(api):
        original = api.COCOeval.evaluateImg
        monkeypatch.setattr(api.COCOeval, "evaluateImg", lambda *arguments: original(*arguments[:-1], 1))
        return scored(api, *files)

    assert on_both(client)["stats"][6] == run(scored, OURS, *files)[0]["stats"][8]


@pytest.mark.parametrize("spoil", [Path.unlink, lambda path: path.write_text("[]")])
def test_files_may_change_or_vanish_once_loaded(spoil, tmp_path):
    def client(api):
        files = saved(tmp_path, *sample("segm"))
        evaluator = evaluator_of(api, *files, "segm")
        for path in files:
            spoil(Path(path))
        boxes = [record["bbox"] for record in evaluator.cocoDt.anns.values()]
        return numbers(finished(evaluator)), boxes, list(evaluator.cocoGt.anns)

    on_both(client)


@pytest.mark.parametrize(
    "spoil", [Path.unlink, lambda path: path.write_text(path.read_text().replace("0.5", "0.75")), Path.exists]
)
@pytest.mark.parametrize(
    ("iou_type", "last"),
    [
        ("bbox", {}),
        ("bbox", {"track_id": 7}),
        ("bbox", {"keypoints": None}),
        ("bbox", {"keypoints": []}),
        ("segm", {"bbox": []}),
        ("bbox", {"file_name": "last.jpg"}),
        ("bbox", {"category_id": 2**70}),
        ("keypoints", {"num_keypoints": 3}),
        ("bbox", {"keypoints": [1, 2, 2]}),
        ("bbox", {"segmentation": [[0, 0, 9, 0, 0, 9]]}),
        ("segm", {}),
        ("keypoints", {}),
    ],
)
def test_so_may_large_files_of_bare_shapes_which_are_not_held(spoil, iou_type, last, tmp_path, monkeypatch):
    monkeypatch.setattr("boxscore.pycocotools.files.MIN_BYTES", 0)

    def client(api, truth, results):
        results[-1] |= last
        files = saved(tmp_path, truth, results)
        evaluator = evaluator_of(api, *files, iou_type)
        spoil(Path(files[1]))
        return numbers(finished(evaluator)), evaluator.cocoDt.dataset

    on_both(client, *sample(iou_type))


@pytest.mark.parametrize("iou_type", ["bbox", "segm", "keypoints"])
def test_bare_shapes_are_really_not_held(iou_type, tmp_path, monkeypatch):
    monkeypatch.setattr("boxscore.pycocotools.files.MIN_BYTES", 0)
    truth, results = saved(tmp_path, *sample(iou_type))
    assert isinstance(OURS.COCO(truth).loadRes(results)._lazy._file, PlainFile)


def test_a_patched_overlap_function(files, monkeypatch):
    def client(api):
        original = api.mask.iou
        monkeypatch.setattr(api.mask, "iou", lambda *arguments: np.multiply(original(*arguments), 0.8))
        return scored(api, *files)

    plain = scored(OURS, *files)
    assert on_both(client)["stats"][0] < plain["stats"][0]
