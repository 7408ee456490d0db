"""Where pycocotools has a plain bug, the drop-in gives the right number and warns if the two differ."""

import warnings
from pathlib import Path

import numpy as np
import pytest

from benchmarks import clients
from boxscore import InputError, evaluate
from boxscore.pycocotools import DifferenceWarning
from tests.batches import shapes_example
from tests.pycocotools.libraries import (
    IOU_TYPES,
    OURS,
    THEIRS,
    assert_same,
    evaluator_of,
    numbers,
    on_both,
    run,
    sample,
    saved,
    scored,
)

pytestmark = pytest.mark.filterwarnings("error::boxscore.pycocotools.DifferenceWarning")


def theirs(*arguments):
    return run(scored, THEIRS, *arguments)[0]


@pytest.fixture(params=["files", "dicts", "torchvision", "DETR"])
def score(request, tmp_path):
    def by_route(truth, results, iou_type="bbox"):
        files = saved(tmp_path, truth, results)
        if request.param in ("files", "dicts"):
            return scored(OURS, *(files if request.param == "files" else (truth, results)), iou_type)
        run_batch = clients.detr_batch if request.param == "DETR" else clients.torchvision_batch
        loader = clients.batches(Path(files[0]), results, 7)
        return numbers(clients.training_loop(OURS, OURS.COCO(files[0]), loader, run_batch, iou_type))

    return by_route


@pytest.mark.parametrize(
    ("new_id", "message"), [(lambda key: key - 80, "the id 0"), (lambda key: 1 + key % 7, "ids repeat")]
)
def test_ids_play_no_part(new_id, message, score):
    truth, results = sample()
    expected = theirs(truth, results)
    for record in truth["annotations"]:
        record["id"] = new_id(record["id"])
    assert theirs(truth, results)["stats"][0] != expected["stats"][0]
    with pytest.warns(DifferenceWarning, match=message) as caught:
        assert_same(score(truth, results), expected)
    assert Path(caught[0].filename).name in ("clients.py", "libraries.py")


@pytest.mark.parametrize("iou_type", IOU_TYPES)
def test_optional_fields_may_be_missing(iou_type, score):
    truth, results = sample(iou_type)
    for record in truth["annotations"]:
        rle = THEIRS.COCO.annToRLE(type("", (), {"imgs": {record["image_id"]: truth["images"][0]}}), record)
        record["area"] = int(THEIRS.mask.area(rle)) if iou_type == "segm" else np.prod(record["bbox"][2:])
    expected = theirs(truth, results, iou_type)
    for record in truth["annotations"]:
        del record["area"], record["num_keypoints"], record["id"]
        if not record["iscrowd"]:
            del record["iscrowd"]
    del truth["info"]
    assert_same(score(truth, results, iou_type), expected)


@pytest.mark.parametrize("iou_type", IOU_TYPES)
def test_no_results_score_zero(iou_type, score):
    assert set(score(sample()[0], [], iou_type)["stats"]) == {0}


def test_polygon_results_need_no_box(score):
    truth, results = sample()
    for result in results:
        x, y, width, height = result.pop("bbox")
        result["segmentation"] = [[x, y, x + width, y, x, y + height]]
    compressed = [
        each | {"segmentation": THEIRS.mask.frPyObjects(each["segmentation"], 150, 200)[0]}
        for each in results
    ]
    assert_same(score(truth, results, "segm"), theirs(truth, compressed, "segm"))


@pytest.mark.parametrize(("iou_type", "caps"), [("bbox", [1, 2, 3]), ("keypoints", [3])])
def test_the_headline_uses_the_largest_cap_if_the_usual_one_is_absent(iou_type, caps, capsys):
    expected = theirs(*sample(iou_type), iou_type, {"maxDets": caps})
    with pytest.warns(DifferenceWarning, match="the summary uses 3"):
        stats = scored(OURS, *sample(iou_type), iou_type, {"maxDets": caps})["stats"]
    precision = expected["precision"][..., 0, -1]
    assert (expected["stats"][0], stats[0]) == (-1, precision[precision > -1].mean())
    assert f"maxDets=  3 ] = {stats[0]:.3f}" in capsys.readouterr().out.splitlines()[0]


def test_fewer_than_three_caps_and_thresholds_in_a_list():
    actual = scored(OURS, *sample(), "bbox", {"maxDets": [100], "iouThrs": [0.5]})["stats"]
    expected = theirs(*sample(), "bbox", {"iouThrs": np.array([0.5])})["stats"]
    expected[6:8] = expected[8]
    assert_same(actual, expected)


def test_poses_can_be_pooled():
    truth, results = sample("keypoints")
    with pytest.warns(DifferenceWarning, match="poses are pooled"):
        actual = scored(OURS, truth, results, "keypoints", {"useCats": 0})
    for records in truth["annotations"], results:
        records[:] = [
            each | {"category_id": 1} for each in sorted(records, key=lambda each: each["category_id"])
        ]
    assert_same(actual, theirs(truth, results, "keypoints", {"catIds": [1]}))


@pytest.mark.parametrize("subset", [{"catIds": [4, 7]}, {"imgIds": [5, 14, 21]}])
def test_a_subset_chosen_after_evaluating_is_looked_up_by_id(subset):
    evaluator = evaluator_of(OURS, *sample())
    evaluator.evaluate()
    vars(evaluator.params).update(subset)
    with pytest.warns(DifferenceWarning, match="looked up by value"):
        evaluator.accumulate()
    evaluator.summarize()
    assert_same(numbers(evaluator), theirs(*sample(), "bbox", subset))


@pytest.mark.parametrize("factors", [(-1, 1), (-1, -1)])
@pytest.mark.parametrize(
    ("side", "iou_type"), [("detections", "bbox"), ("detections", "segm"), ("true objects", "bbox")]
)
def test_boxes_of_negative_size_get_pycocotools_number_and_a_warning(factors, side, iou_type, score):
    truth, results = sample()
    for record in (results if side == "detections" else truth["annotations"])[::3]:
        record["bbox"][2:] = np.multiply(record["bbox"][2:], factors).tolist()
        record["area"] = record["bbox"][2] * record["bbox"][3]
    with pytest.warns(UserWarning, match=f"Some {side} have a negative width"):
        assert_same(score(truth, results, iou_type), theirs(truth, results, iou_type))


@pytest.mark.filterwarnings("ignore:Some detections")
@pytest.mark.parametrize(("iou_type", "at"), [("bbox", slice(2, 4)), ("keypoints", slice(0, 2))])
def test_so_do_the_vast_shapes_of_an_untrained_model(iou_type, at, score):
    truth, results = sample(iou_type)
    for result in results[::3]:
        result[iou_type][at] = 3e38, 1e20
    assert_same(score(truth, results, iou_type), theirs(truth, results, iou_type))


def test_a_crowd_flag_in_text_is_read_as_its_number(score):
    truth, results = sample()
    expected = theirs(truth, results)
    for record in truth["annotations"]:
        record["iscrowd"] = str(record["iscrowd"])
    assert_same(score(truth, results), expected)


@pytest.mark.parametrize(
    "misread",
    [
        lambda x, y, width, height: [x, y, x + width, y + height],
        lambda *box: [value / 480 for value in box],
        lambda *box: [value * 3 for value in box],
    ],
    ids=["corners", "fractions", "scaled"],
)
def test_what_evaluate_refuses_as_misread_is_scored_without_a_word(misread):
    truth, results = shapes_example()
    results = [result | {"bbox": misread(*result["bbox"])} for result in results]
    with pytest.raises(InputError, match="as_is=True"):
        evaluate(truth, results)
    with warnings.catch_warnings(action="error"):
        assert on_both(scored, truth, results)["stats"][0] < 0.1
