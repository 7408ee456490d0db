"""COCO boxes give pycocotools' precision, recall and scores arrays, bit for bit."""

from copy import deepcopy

import numpy as np
import pytest
from hypothesis import example, given, settings
from hypothesis import strategies as st
from pycocotools.coco import COCO
from pycocotools.cocoeval import COCOeval

import boxscore
from tests.scenes import CLASS_IDS, EXACT_CELLS, class_name, close_calls, scenes

# With cells of 0.1 and 7.3 pixels, rounding decides the overlaps that should lie on a threshold.
coco_scenes = scenes(cells=(*EXACT_CELLS, 0.1, 7.3))
_thresholds = st.sampled_from([0.5, 0.75, 0.25, 1 / 3, 0.6, 0.0, 1.0]) | st.floats(0, 1)
_areas = st.sampled_from([0, 4, 16, 64, 256, 32**2, 96**2, 1e10])
_recalls = st.sampled_from([0, 0.25, 1 / 3, 0.5, 1]) | st.floats(0, 1)
SETTINGS = {
    "iou": st.lists(_thresholds, min_size=1, max_size=4, unique=True)
    | st.sampled_from([16, 17, 33, 70]).map(lambda count: np.linspace(0.05, 0.95, count).tolist()),
    "max_dets": st.lists(st.integers(1, 8), min_size=1, max_size=4, unique=True).map(sorted),
    "area_ranges": st.dictionaries(st.sampled_from("abcde"), st.tuples(_areas, _areas).map(sorted)),
    "recall_grid": st.lists(_recalls, min_size=1, max_size=6).map(sorted),
    "class_agnostic": st.just(True),
    "ignore": st.sampled_from(CLASS_IDS).map(lambda class_id: [class_name(class_id)]),
}


def accumulated(truth, detections, **options):
    """Run pycocotools with the settings that `boxscore.evaluate` would take."""
    dataset = COCO()
    dataset.dataset = deepcopy(truth)
    dataset.createIndex()
    evaluator = COCOeval(dataset, dataset.loadRes(deepcopy(detections)), "bbox")
    params = evaluator.params
    params.iouThrs = np.array(options.get("iou", params.iouThrs))
    params.recThrs = np.array(options.get("recall_grid", params.recThrs))
    params.maxDets = options.get("max_dets", params.maxDets)
    params.imgIds = options.get("image_list", params.imgIds)
    params.useCats = not options.get("class_agnostic")
    params.catIds = [key for key in params.catIds if class_name(key) not in options.get("ignore", ())]
    if "area_ranges" in options:
        params.areaRng[1:] = options["area_ranges"].values()
    evaluator.evaluate()
    evaluator.accumulate()
    return evaluator


def dense_arrays(result):
    """Lay a result out as [threshold, recall, class, area, cap], with -1 where there are no objects."""
    objects = result.ranking.objects[..., None]
    by_cap = [result.ranking.sampled(cap) for cap in result.protocol.max_dets]
    arrays = {
        "precision": [np.where(objects[..., None], each.precision, -1) for each in by_cap],
        "scores": [np.where(objects[..., None], each.score, -1) for each in by_cap],
        "recall": [np.where(objects, each.hits / np.maximum(objects, 1), -1) for each in by_cap],
    }
    return {name: np.moveaxis(np.array(array), (0, 1, 2), (-1, -2, -3)) for name, array in arrays.items()}


def assert_same_as_pycocotools(truth, detections, **options):
    # Scenes on a fine grid would pass for normalised, so the layout is stated.
    result = boxscore.evaluate(truth, detections, gt_boxes="xywh", dt_boxes="xywh", **options)
    evaluator = accumulated(truth, detections, **options)
    for name, array in dense_arrays(result).items():
        np.testing.assert_array_equal(array, evaluator.eval[name], err_msg=name, strict=True)
    # AP is integrated without the dense samples, so it needs a check of its own.
    aps = evaluator.eval["precision"][:, :, :, 0, -1].mean(axis=(0, 1))
    assert_metrics([each.ap for each in result.classes.values()], aps)
    return result, evaluator


def assert_metrics(ours, theirs):
    assert np.nan_to_num(ours, nan=-1).tolist() == pytest.approx(theirs.tolist(), abs=1e-12)


@settings(max_examples=200)
@given(coco_scenes)
@example(close_calls())
def test_default_settings(scene):
    result, evaluator = assert_same_as_pycocotools(*scene)
    evaluator.summarize()
    assert_metrics(list(result.metrics.values()), evaluator.stats)


@pytest.mark.parametrize("name", SETTINGS)
@settings(max_examples=60)
@given(scene=coco_scenes, data=st.data())
def test_one_custom_setting(name, scene, data):
    assert_same_as_pycocotools(*scene, **{name: data.draw(SETTINGS[name])})


@given(coco_scenes, st.fixed_dictionaries({}, optional=SETTINGS), st.data())
def test_mixed_settings_on_a_subset_of_images(scene, options, data):
    image_ids = st.sampled_from([image["id"] for image in scene[0]["images"]])
    subset = data.draw(st.lists(image_ids, min_size=1, unique=True))
    assert_same_as_pycocotools(*scene, image_list=subset, **options)
