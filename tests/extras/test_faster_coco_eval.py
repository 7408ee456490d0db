"""The calls of Ultralytics, RT-DETRv2, D-FINE and DEIM, replayed on faster-coco-eval and on its drop-in."""

import copy
import json
import pickle
from importlib import import_module

import faster_coco_eval as theirs
import numpy as np
import pytest
import torch

from boxscore import InputError
from boxscore import faster_coco_eval as ours
from tests.batches import shapes_example

HEIGHT, WIDTH = 360, 480
IOU_TYPES = ["bbox", "segm", "keypoints"]


def scene():
    """The shapes example with masks, poses, tied scores, and LVIS's lists and frequencies."""
    rng = np.random.default_rng(0)
    truth, results = shapes_example()
    places = rng.random((17, 2))
    for record in *truth["annotations"], *results:
        x, y, width, height = record["bbox"]
        record["segmentation"] = [[x, y, x + width, y, x, y + height]]
        record["keypoints"] = np.column_stack([places * (width, height) + (x, y), [2] * 17]).ravel().tolist()
    for record in truth["annotations"]:
        record["num_keypoints"] = 17
    for record in results:
        rle = theirs.mask.frPyObjects(record["segmentation"], HEIGHT, WIDTH)[0]
        record["segmentation"] = rle | {"counts": rle["counts"].decode()}
        record["score"] = round(record["score"], 1)
    truth["annotations"] = [
        each for each in truth["annotations"] if (each["image_id"] + each["category_id"]) % 4
    ]
    for image in truth["images"]:
        labels = rng.permutation(5) + 1
        image |= {
            "neg_category_ids": labels[:2].tolist(),
            "not_exhaustive_category_ids": labels[1:3].tolist(),
        }
    for category, frequency in zip(truth["categories"], "rcfcf", strict=True):
        category["frequency"] = frequency
    return truth, results


TRUTH, RESULTS = scene()
IMAGES = [image["id"] for image in TRUTH["images"]]


def assert_same(evaluator, expected):
    assert list(evaluator.stats_as_dict) == list(expected.stats_as_dict)
    assert evaluator.stats_as_dict == pytest.approx(expected.stats_as_dict, rel=0, abs=1e-15)
    for name in "stats", "all_stats":
        np.testing.assert_allclose(getattr(evaluator, name), getattr(expected, name), 0, 1e-15, strict=True)
    for name in "precision", "recall", "scores":
        np.testing.assert_allclose(evaluator.eval[name], expected.eval[name], 0, 1e-15, strict=True)
    assert 0.05 < evaluator.stats[0] < 1


def at_once(api, truth=TRUTH, results=RESULTS, iou_type="bbox", lvis_style=False, **params):
    """As Ultralytics does. Return the evaluator and its summary."""
    truth, results, lines = api.COCO(copy.deepcopy(truth)), copy.deepcopy(results), []
    evaluator = api.COCOeval_faster(
        truth, truth.loadRes(results), iouType=iou_type, lvis_style=lvis_style, print_function=lines.append
    )
    vars(evaluator.params).update({"imgIds": truth.getImgIds()} | params)
    evaluator.evaluate()
    evaluator.accumulate()
    evaluator.summarize()
    return evaluator, [line for line in lines if line.startswith(" Average")]


def on_both_at_once(*arguments, **options):
    (evaluator, lines), (expected, expected_lines) = (
        at_once(api, *arguments, **options) for api in (ours, theirs)
    )
    assert_same(evaluator, expected)
    assert lines == expected_lines
    return evaluator


@pytest.mark.parametrize("lvis_style", [False, True])
@pytest.mark.parametrize("iou_type", IOU_TYPES)
def test_ultralytics_on_files(iou_type, lvis_style, tmp_path):
    paths = tmp_path / "truth.json", tmp_path / "predictions.json"
    for path, value in zip(paths, (TRUTH, [each | {"file_name": "a.jpg"} for each in RESULTS]), strict=True):
        path.write_text(json.dumps(value))
    on_both_at_once(*paths, iou_type, lvis_style, imgIds=IMAGES[:2:-1])


def test_ultralytics_on_a_truth_that_it_built():
    fields = "image_id", "category_id", "bbox", "area", "iscrowd"
    truth = {
        "images": [{"id": key} for key in IMAGES],
        "categories": [{"id": key} for key in range(1, 8)],
        "annotations": [
            {name: each[name] for name in fields} | {"id": each["image_id"] << 32 | each["id"]}
            for each in TRUTH["annotations"]
        ],
    }
    on_both_at_once(truth)


@pytest.mark.parametrize(
    "options",
    [
        {"maxDets": [300, 2]},
        {"maxDets": [300], "lvis_style": True},
        {"maxDets": [1, 2, 3, 4], "lvis_style": True, "catIds": [5, 2]},
        {"useCats": 0},
        {"areaRng": [[0, 1e10], [0, 2000]], "areaRngLbl": ["all", "tiny"], "iouThrs": np.array([0.5, 0.6])},
    ],
    ids=str,
)
def test_the_summary_follows_the_settings(options):
    on_both_at_once(**options)


def test_lvis_rules_count_and_reach_the_entries():
    evaluator = at_once(ours, lvis_style=True)[0]
    stats = evaluator.stats
    assert stats[0] > at_once(ours)[0].stats[0]
    evaluator.evalImgs = list(evaluator.evalImgs)
    evaluator.accumulate()
    evaluator.summarize()
    assert (evaluator.stats == stats).all()


@pytest.mark.parametrize(
    "segmentation",
    [
        [[1, 1, 8, 1, 1, 5], [6, 3, 8, 3, 8, 5]],
        {"size": [6, 9], "counts": [7, 20, 27]},
        {"size": [6, 9], "counts": "7d0k0"},
    ],
)
def test_any_segmentation_becomes_a_mask(segmentation):
    mask, expected = (api.mask.decode(api.mask.segmToRle(segmentation, 9, 6)) for api in (ours, theirs))
    np.testing.assert_array_equal(mask, expected, strict=True)
    assert mask.any()


def in_batches(api, batches, iou_type="bbox", **params):
    """As D-FINE and DEIM do. They neither sort the gathered entries nor drop those of a repeated image."""
    truth = copy.deepcopy(api.COCO(TRUTH))
    evaluator = api.COCOeval_faster(truth, iouType=iou_type, print_function=str, separate_eval=True)
    vars(evaluator.params).update(params)
    parts = []
    for images in batches:
        results = [dict(each) for each in RESULTS if each["image_id"] in images and each["image_id"] > 1]
        evaluator.cocoDt = truth.loadRes(results) if results else api.COCO()
        evaluator.params.imgIds = list(np.unique(images))
        evaluator.evaluate()
        shape = len(evaluator.params.catIds), len(evaluator.params.areaRng), len(images)
        parts.append(np.array(evaluator._evalImgs_cpp).reshape(shape))
    evaluator.params.imgIds = np.unique(np.concatenate(batches)).tolist()
    evaluator._paramsEval = copy.deepcopy(evaluator.params)
    evaluator._evalImgs_cpp = np.concatenate(pickle.loads(pickle.dumps(parts)), axis=2).ravel().tolist()
    evaluator.accumulate()
    evaluator.summarize()
    return evaluator


BATCHES = [IMAGES[:1], IMAGES[2::2], IMAGES[:0:-2]]


@pytest.mark.parametrize("iou_type", IOU_TYPES)
def test_d_fine(iou_type):
    assert_same(*(in_batches(api, BATCHES, iou_type) for api in (ours, theirs)))


def test_an_image_that_pads_a_rank_counts_once():
    assert_same(in_batches(ours, [*BATCHES, IMAGES[1:3]]), in_batches(theirs, BATCHES))


def predictions_of(images):
    def tensors(records):
        boxes = torch.tensor([each["bbox"] for each in records]).view(-1, 4)
        masks = [ours.mask.decode(each["segmentation"])[None] * np.float32(0.6) for each in records]
        return {
            "boxes": torch.cat([boxes[:, :2], boxes[:, :2] + boxes[:, 2:]], dim=1),
            "masks": torch.from_numpy(np.array(masks)),
            "keypoints": torch.tensor([each["keypoints"] for each in records]).view(-1, 17, 3),
            "labels": torch.tensor([each["category_id"] for each in records]),
            "scores": torch.tensor([each["score"] for each in records]),
        }

    return {image: tensors([each for each in RESULTS if each["image_id"] == image][:9]) for image in images}


def rt_detr(api, batches, iou_types=("bbox",), **options):
    pytorch = import_module(f"{api.__name__}.utils.pytorch")
    evaluator = pytorch.FasterCocoEvaluator(api.COCO(TRUTH), iou_types, **options)
    evaluator.update(predictions_of(IMAGES[-1:]))
    evaluator.cleanup()
    for batch in batches:
        evaluator.update(batch)
    evaluator.synchronize_between_processes()
    evaluator.accumulate()
    evaluator.summarize()
    return evaluator


@pytest.mark.parametrize(("iou_types", "lvis_style"), [(IOU_TYPES, False), (["bbox"], True)])
def test_rt_detr(iou_types, lvis_style):
    batches = [predictions_of([7, 3, 5]), {1: {}}, predictions_of([6, 2, 3, 4])]
    evaluator, expected = (rt_detr(api, batches, iou_types, lvis_style=lvis_style) for api in (ours, theirs))
    for kind in iou_types:
        assert_same(evaluator.coco_eval[kind], expected.coco_eval[kind])
        assert evaluator.stats_as_dict[kind] == pytest.approx(expected.stats_as_dict[kind])


def test_entries_of_other_settings_are_refused():
    evaluator = in_batches(ours, BATCHES)
    evaluator.params.catIds = [1, 2]
    with pytest.raises(InputError, match="`params` has changed"):
        evaluator.accumulate()
    evaluator._evalImgs_cpp = [None]
    with pytest.raises(InputError, match="entries that evaluate"):
        evaluator.accumulate()


class OwnOverlaps(ours.COCOeval_faster):
    def computeIoU(self, *cell):  # noqa: N802
        return super().computeIoU(*cell)


@pytest.mark.parametrize(
    ("call", "missing"),
    [
        (lambda truth: truth.dump, "`COCO.dump`"),
        (lambda truth: truth.loadRes([], min_score=0.1), "`min_score` in loadRes"),
        (lambda truth: ours.COCO(use_deepcopy=True), "`use_deepcopy` in COCO"),
        (lambda truth: ours.COCOeval_faster(iouType="boundary"), "iouType 'boundary'"),
        (lambda truth: ours.COCOeval_faster(extra_calc=True), "`extra_calc` in COCOeval_faster"),
        (lambda truth: ours.COCOeval_faster().extended_metrics, "`COCOeval_faster.extended_metrics`"),
        (lambda truth: at_once(ours, lvis_style=True, useCats=0), "`lvis_style` with `useCats = 0`"),
        (
            lambda truth: OwnOverlaps(truth, ours.COCO(), "bbox", lvis_style=True).run(),
            "`lvis_style` with over",
        ),
    ],
)
def test_what_is_missing_is_named(call, missing):
    with pytest.raises((AttributeError, InputError), match=f"faster-coco-eval has no {missing}"):
        call(ours.COCO(TRUTH))
