"""`COCOeval` gives pycocotools' numbers bit for bit, by every route."""

from copy import deepcopy

import numpy as np
import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

from benchmarks.clients import finished
from boxscore import InputError
from tests.pycocotools.libraries import (
    IOU_TYPES,
    OURS,
    evaluator_of,
    numbers,
    on_both,
    pickled,
    sample,
    saved,
    scored,
)
from tests.scenes import EXACT_CELLS, scenes

PARAMS = {
    "defaults": {},
    "some images": {"imgIds": [21, 3, 3, 8, 77]},
    "some categories": {"catIds": [7, 1, 55]},
    "no images": {"imgIds": []},
    "no categories": {"catIds": []},
    "low caps": {"maxDets": [100, 2, 1, 20]},
    "equal caps": {"maxDets": [100, 20, 100]},
    "many thresholds": {"iouThrs": np.linspace(0, 1, 21)},
    "coarse recalls": {"recThrs": np.array([0, 0.3, 1])},
    "other areas": {"areaRng": [[500, 1e10], [0, 500]], "areaRngLbl": ["large", "all"]},
}


def stepwise(api):
    class Stepwise(api.COCOeval):
        def _prepare(self):
            super()._prepare()

    return Stepwise


def everything(api, truth, results, iou_type, params, in_steps=False):
    evaluator = evaluator_of(api, truth, results, iou_type, **params)
    if in_steps:
        evaluator.__class__ = stepwise(api)
    first = numbers(finished(evaluator))
    details = evaluator.evalImgs, evaluator.ious, vars(evaluator._paramsEval)
    evaluator.accumulate()
    evaluator.summarize()
    return first, details, numbers(evaluator), vars(evaluator.params)


@pytest.mark.parametrize("params", PARAMS)
@pytest.mark.parametrize("iou_type", IOU_TYPES)
@pytest.mark.parametrize("route", ["files", "dicts", "steps"])
def test_every_route_under_any_params(route, iou_type, params, tmp_path):
    inputs = saved(tmp_path, *sample(iou_type)) if route == "files" else sample(iou_type)
    first, *_ = on_both(everything, *inputs, iou_type, PARAMS[params], route == "steps")
    assert params.startswith("no") or 0.05 < first["precision"][first["precision"] > -1].mean() < 0.95


@settings(max_examples=60)
@given(
    scenes(cells=(*EXACT_CELLS, 7.3)),
    st.sampled_from([{}, {"maxDets": [1, 2, 3, 100]}, {"iouThrs": np.array([1, 0.5, 0])}]),
    st.booleans(),
)
def test_ties_and_edges(scene, params, in_steps):
    on_both(everything, *scene, "bbox", params, in_steps)


@pytest.mark.parametrize("iou_type", ["bbox", "segm"])
@pytest.mark.parametrize("categories", [[7, 1, 4], [4, 7], [7, 1, 7]])
@pytest.mark.parametrize("in_steps", [False, True])
def test_pooled_categories(iou_type, categories, in_steps):
    on_both(everything, *sample(iou_type), iou_type, {"useCats": 0, "catIds": categories}, in_steps)


@pytest.mark.parametrize("from_files", [False, True])
@pytest.mark.parametrize(
    ("shapes", "iou_type"),
    [
        (["bbox"], "segm"),
        (["segm"], "bbox"),
        (["keypoints"], "bbox"),
        (["bbox", "segm"], "segm"),
        (["bbox", "keypoints"], "keypoints"),
        (["segm", "keypoints"], "keypoints"),
    ],
)
def test_the_first_record_decides_what_sizes_results(shapes, iou_type, from_files, tmp_path):
    truth, results = sample(shapes[0])
    results = [one | other | {"area": 5} for one, other in zip(results, sample(shapes[-1])[1], strict=True)]
    on_both(scored, *(saved(tmp_path, truth, results) if from_files else (truth, results)), iou_type)


def test_masks_of_which_only_later_ones_have_boxes(tmp_path):
    truth, results = sample("segm")
    results[1:] = [result | {"bbox": [0, 0, 150, 150]} for result in results[1:]]
    on_both(scored, *saved(tmp_path, truth, results), "segm")


@pytest.mark.parametrize("iou_type", IOU_TYPES)
def test_public_sample(reference, iou_type):
    truth = reference / "coco100" / ("gt_keypoints.json" if iou_type == "keypoints" else "gt.json")
    on_both(scored, str(truth), str(truth.with_name(f"dt_{iou_type}.json")), iou_type)


def test_results_as_an_array_and_in_single_precision():
    truth, results = sample()
    rows = [[each["image_id"], *each["bbox"], each["score"], each["category_id"]] for each in results]
    on_both(scored, truth, np.array(rows, np.float32))


def test_text_ids(tmp_path):
    truth, results = sample()
    for record in *truth["annotations"], *results:
        record["image_id"] = f"img{record['image_id']}"
    truth["images"] = [image | {"id": f"img{image['id']}"} for image in truth["images"]]
    assert on_both(scored, *saved(tmp_path, truth, results))["stats"][0] > 0


def test_annotations_of_unlisted_images_and_categories_play_no_part(tmp_path):
    truth, results = sample()
    truth["images"], truth["categories"] = truth["images"][1:], truth["categories"][1:]
    on_both(scored, *saved(tmp_path, truth, results))


def test_the_old_switch_for_masks():
    on_both(scored, *sample("segm"), "bbox", {"useSegm": 1})


@pytest.mark.parametrize("duplicate", [deepcopy, pickled])
@pytest.mark.parametrize("iou_type", IOU_TYPES)
def test_an_evaluator_can_be_copied_at_every_stage(duplicate, iou_type, tmp_path):
    def client(api, truth, results):
        evaluator = evaluator_of(api, truth, results, iou_type)
        for step in "evaluate", "accumulate", "summarize":
            evaluator = duplicate(evaluator)
            getattr(evaluator, step)()
        return numbers(evaluator), evaluator.evalImgs

    on_both(client, *saved(tmp_path, *sample(iou_type)))


def test_the_usual_lines_build_no_dicts_and_no_dense_arrays(tmp_path):
    evaluator = finished(evaluator_of(OURS, *saved(tmp_path, *sample())))
    assert not {"eval", "evalImgs", "ious", "_gts", "_dts"} & set(vars(evaluator))
    assert not any("built" in vars(coco._lazy) for coco in (evaluator.cocoGt, evaluator.cocoDt))


def test_steps_out_of_order_are_refused():
    evaluator = evaluator_of(OURS, *sample())
    with pytest.raises(InputError, match=r"Call evaluate\(\)"):
        evaluator.accumulate()
    finished(evaluator).evaluate()
    with pytest.raises(InputError, match=r"Call accumulate\(\)"):
        evaluator.summarize()


def test_entries_that_do_not_fit_the_params_are_refused():
    evaluator = finished(evaluator_of(OURS, *sample()))
    evaluator.params.iouThrs = np.array([0.5])
    with pytest.raises(InputError, match="a row for each of the 1 `iouThrs`"):
        evaluator.accumulate()
    evaluator.evalImgs.pop()
    with pytest.raises(InputError, match="`evalImgs` has 111 entries"):
        evaluator.accumulate()


@pytest.mark.parametrize(
    ("fault", "message"),
    [
        ({"score": float("nan")}, "record 3: `score` is nan"),
        ({"bbox": [5, 5, float("inf"), 3]}, "record 3: `bbox` is .*inf"),
    ],
)
def test_numbers_that_cannot_be_scored_are_refused(fault, message):
    truth, results = sample()
    results[2] |= fault
    with pytest.raises(InputError, match=message):
        scored(OURS, truth, results)


def test_results_are_paired_by_ids_whatever_file_names_they_carry(tmp_path):
    truth, results = sample()
    results = [result | {"file_name": f"crop-{number}.png"} for number, result in enumerate(results)]
    on_both(scored, truth, results)
    on_both(scored, *saved(tmp_path, truth, results))


def test_poses_that_are_not_finite_are_refused():
    truth, results = sample("keypoints")
    results[2]["keypoints"][3] = np.float32("nan")
    with pytest.raises(InputError, match="record 3: `keypoints`"):
        scored(OURS, truth, results, "keypoints")


@pytest.mark.parametrize("offset", [2**63, 2**100])
@pytest.mark.parametrize("spelling", [int, str])
@pytest.mark.parametrize(("field", "section"), [("image_id", "images"), ("category_id", "categories")])
def test_ids_beyond_64_bits(offset, spelling, field, section, tmp_path):
    truth, results = sample()
    for records, name in (truth[section], "id"), (truth["annotations"], field), (results, field):
        for record in records:
            record[name] = spelling(record[name] + offset)
    assert on_both(scored, truth, results)["stats"][0] > 0
    on_both(scored, *saved(tmp_path, truth, results))
