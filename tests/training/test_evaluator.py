"""However images are split, repeated and merged, `Evaluator` gives `evaluate`'s result."""

import pickle
from dataclasses import replace
from functools import reduce
from itertools import permutations
from unittest.mock import patch

import numpy as np
import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

import boxscore
from boxscore import Detections, Evaluator, Truth
from boxscore.protocols.shapes import SHAPES
from tests.batches import assert_same, class_names, fed, images_of, shapes_example
from tests.pycocotools.libraries import THEIRS, run, scored
from tests.scenes import class_name, scenes

lvis_scenes = scenes(
    flags=("iscrowd", "difficult"),
    image_lists=("neg_category_ids", "not_exhaustive_category_ids"),
    described=True,
)
# A cap that the scenes reach. It spans all images, so no shard can apply it.
CAPPED = replace(boxscore.PROTOCOLS["lvis-fixed"], name="lvis-fixed-3", max_dets_per_class=3)
BOX_PROTOCOLS = [*(each for each in boxscore.PROTOCOLS.values() if each.iou_type == "bbox"), CAPPED]
options = st.fixed_dictionaries(
    {},
    optional={
        "iou": st.just(np.linspace(0.1, 0.9, 17).tolist()),
        "max_dets": st.just(2),
        "class_agnostic": st.just(True),
        "ignore": st.just(class_name(2)),
        "class_iou": st.just({class_name(1): 0.3}),
    },
).filter(lambda chosen: not {"class_agnostic", "class_iou"} <= chosen.keys())  # Refused together.


def sharded(data, images, make):
    """Deal the images, some twice, to evaluators in any batches, and merge those in any order."""
    dealt = data.draw(st.permutations(images + data.draw(st.lists(st.sampled_from(images), max_size=3))))
    shards = [[], [], []]
    for image in dealt:
        shards[data.draw(st.integers(0, 2))].append(image)
    rows = data.draw(st.sampled_from([1, 12, 1000]))
    with patch.dict(SHAPES, {name: replace(shape, pending_rows=rows) for name, shape in SHAPES.items()}):
        evaluators = [fed(make(), shard, data.draw(st.integers(1, 3))) for shard in shards]
    return reduce(Evaluator.merge, pickle.loads(pickle.dumps(evaluators)))


@pytest.mark.parametrize("protocol", BOX_PROTOCOLS, ids=lambda protocol: protocol.name)
@settings(max_examples=15)
@given(lvis_scenes, options, st.data())
def test_any_split_and_merge_equals_one_run(protocol, scene, options, data):
    names = class_names(scene[0])
    if protocol.name == "visdrone":  # Its caps are its own.
        options.pop("max_dets", None)
    if protocol.equal_scores == "truth-order":  # Batches have no order but that of their ids.
        scene[0]["images"].sort(key=lambda image: image["id"])
    merged = sharded(
        data, images_of(*scene), lambda: Evaluator(protocol, names=names, layout="xywh", **options)
    )
    assert_same(merged.compute(), boxscore.evaluate(*scene, protocol, **options))


def test_lvis_frequencies_and_its_remark_on_absent_classes():
    truth, detections = shapes_example()
    for category, frequency in zip(truth["categories"], "rcfrc", strict=True):
        category["frequency"] = frequency
    frequencies = {category["id"]: category["frequency"] for category in truth["categories"]}

    def result():
        evaluator = Evaluator("lvis", names=class_names(truth), frequencies=frequencies, layout="xywh")
        return fed(evaluator, images_of(truth, detections)).compute()

    assert "each target's `neg_category_ids`" in result().warnings[0]
    truth["images"][12]["neg_category_ids"] = [1, 2]
    assert_same(result(), boxscore.evaluate(truth, detections, "lvis"))
    assert result().metrics["APr"] > 0
    assert not result().warnings


def tables_of(images, layout="xyxy"):
    def columns(side):
        samples = [image[side] for image in images]
        ids = [target["image_id"] for _, target in images]
        fields = samples[0].keys() & {"boxes", "masks", "keypoints", "quads", "labels", "scores", "area"}
        rows = {field: [row for sample in samples for row in sample[field]] for field in fields}
        owners = [key for key, sample in zip(ids, samples, strict=True) for _ in sample["labels"]]
        return rows | {"images": owners, "layout": layout} | ({"all_images": ids} if side else {})

    return Truth.from_arrays(**columns(1)), Detections.from_arrays(**columns(0))


@settings(max_examples=40)
@given(scenes(flags=()), st.booleans(), st.sampled_from(["xywh", "cxcywh", "xywhn"]), st.data())
def test_classes_that_nobody_named_and_ids_that_are_text(scene, class_agnostic, layout, data):
    for record in scene[0]["annotations"] + scene[1] if layout.endswith("n") else ():
        record["bbox"] = [value / 512 for value in record["bbox"]]
    images = [
        (pred, target | {"image_id": f"{target['image_id']}.jpg"}) for pred, target in images_of(*scene)
    ]
    result = sharded(data, images, lambda: Evaluator(layout=layout, class_agnostic=class_agnostic)).compute()
    truth, detections = tables_of(images, layout)
    stated = {"gt_boxes": layout, "dt_boxes": layout}  # The scene's numbers are pixels in any layout.
    assert_same(result, boxscore.evaluate(truth, detections, class_agnostic=class_agnostic, **stated))


def test_pooled_ties_do_not_depend_on_which_classes_a_shard_has_objects_of():
    hit, miss = [0, 0, 9, 9], [20, 20, 29, 29]
    pred = {"boxes": [hit, miss], "labels": [2, 1], "scores": [0.5, 0.5]}
    images = [(pred, {"boxes": [hit], "labels": [2], "image_id": 0})]
    result = fed(Evaluator(class_agnostic=True), images).compute()
    assert_same(result, boxscore.evaluate(*tables_of(images), class_agnostic=True))
    assert result.map == 0.5


def random_shapes(rng, iou_type, size, count):
    corners = rng.integers(0, 3, (count, 2))
    boxes = np.hstack([corners, corners + rng.integers(4, 7, (count, 2))]) * 8.0
    if iou_type == "segm":
        masks = np.zeros((count, size, size + 3), bool)
        for mask, (left, top, right, bottom) in zip(masks, boxes.astype(int), strict=True):
            mask[top:bottom, left:right] = True
        return {"masks": masks}
    if iou_type == "keypoints":
        points = np.dstack([boxes[:, None, :2] + rng.normal(20, 2, (count, 17, 2)), np.ones((count, 17))])
        return {"keypoints": points, "boxes": boxes}
    return {"quads": boxes[:, [0, 1, 2, 1, 2, 3, 0, 3]].reshape(-1, 4, 2) + rng.normal(0, 1, (count, 4, 2))}


def random_images(iou_type):
    rng = np.random.default_rng(0)

    def sample(size, count):
        return random_shapes(rng, iou_type, size, count) | {"labels": rng.integers(0, 2, count)}

    return [
        (
            sample(70 + key, found) | {"scores": rng.integers(1, 4, found) / 4},
            sample(70 + key, true) | {"image_id": key},
        )
        for key, (found, true) in enumerate([(9, 4), (0, 2), (3, 0), (8, 5), (0, 0), (12, 3)])
    ]


@pytest.mark.parametrize(("protocol", "iou_type"), [("coco", "segm"), ("coco", "keypoints"), ("dota", "obb")])
@settings(max_examples=10)
@given(st.data())
def test_other_shapes(protocol, iou_type, data):
    images = random_images(iou_type)
    result = sharded(data, images, lambda: Evaluator(protocol, iou_type=iou_type)).compute()
    assert_same(result, boxscore.evaluate(*tables_of(images), protocol, iou_type=iou_type))
    assert 0 < result.map < 1


@pytest.mark.parametrize(("protocol", "iou_type"), [("coco", "keypoints"), ("dota", "obb")])
def test_boxes_may_come_with_some_batches_only(protocol, iou_type):
    images = random_images(iou_type)
    for number, image in enumerate(images):
        for side, sample in enumerate(image):
            sample["boxes"] = [[9, 9, 90, 90]] * len(sample["labels"]) if (number + side) % 3 else None
    whole, *parts = (Evaluator(protocol, iou_type=iou_type, layout="xywh") for _ in range(1 + len(images)))
    apart = [fed(part, [image]) for part, image in zip(parts, images, strict=True)]
    assert_same(fed(whole, images, 1).compute(), reduce(Evaluator.merge, apart).compute())


def test_masks_are_not_kept():
    masks = np.random.default_rng(0).random((4, 1, 300, 300)) < 0.5
    evaluator = Evaluator(iou_type="segm")
    evaluator.update(
        [{"masks": masks, "labels": [0] * 4, "scores": [1] * 4}], [{"masks": masks, "labels": [0] * 4}]
    )
    assert len(pickle.dumps(evaluator)) < 10_000
    assert evaluator.compute().map == 1


BOX = [[0, 0, 10, 10]]
HIT = {"boxes": BOX, "labels": [0], "scores": [0.5]}, {"boxes": BOX, "labels": [0]}
MISS = HIT[0] | {"boxes": [[20, 20, 30, 30]]}, HIT[1]


def test_without_ids_arrival_settles_ties():
    def merged(*images):
        return reduce(Evaluator.merge, [fed(Evaluator("voc12"), [image]) for image in images]).compute().map

    assert (merged(HIT, MISS), merged(MISS, HIT)) == (0.5, 0.25)


def test_copies_with_different_detections_count_once_in_any_order():
    preds = HIT[0], MISS[0], HIT[0] | {"labels": [3]}, {"labels": []}
    results = [
        fed(Evaluator(), [(pred, HIT[1] | {"image_id": 7}) for pred in order], 2).compute()
        for order in permutations(preds)
    ]
    for result in results:
        assert_same(result, results[0])
    assert (results[0].image_count, results[0].totals.detections.sum()) == (1, 1)


@pytest.mark.parametrize("factors", [(-1, 1), (-1, -1)])
def test_inverted_predictions_get_pycocotools_number_and_a_warning(factors):
    truth, detections = shapes_example()
    for record in detections[::3]:
        record["bbox"][2:] = np.multiply(record["bbox"][2:], factors).tolist()
    with pytest.warns(UserWarning, match="read as xywh, have a negative width or height"):
        result = fed(Evaluator(layout="xywh"), images_of(truth, detections)).compute()
    stats = run(scored, THEIRS, truth, detections)[0]["stats"]
    assert np.nan_to_num(list(result.metrics.values()), nan=-1) == pytest.approx(stats, abs=1e-12)


@pytest.mark.parametrize("ids", [False, True])
def test_a_batch_may_come_as_iterators(ids):
    absent = {"boxes": [], "labels": [], "neg_category_ids": HIT[0]["labels"]}
    targets = [target | ({"image_id": key} if ids else {}) for key, target in enumerate([absent, HIT[1]])]
    evaluator = Evaluator("lvis")
    evaluator.update(iter([HIT[0], HIT[0]]), iter(targets))
    assert evaluator.compute().map == 0.5
    with pytest.raises(boxscore.InputError, match="has no `scores`"):
        evaluator.update(iter([HIT[1]]), iter([HIT[1]]))


def with_predicted_boxes(rewrite):
    """Return the example with true corners, and predictions made from their x, y, width and height."""
    images = []
    for pred, target in images_of(*shapes_example()):
        true = np.reshape(target["boxes"], (-1, 4)).astype(float)
        true[:, 2:] += true[:, :2]
        found = np.column_stack(rewrite(*np.reshape(pred["boxes"], (-1, 4)).T))
        images.append((pred | {"boxes": found}, target | {"boxes": true}))
    return images


@pytest.mark.filterwarnings("ignore:Some boxes")
@pytest.mark.parametrize("count", [1, None])
@pytest.mark.parametrize(
    ("rewrite", "sign"),
    [
        (lambda x, y, w, h: (x, y, w, h), "top left corner, width and height"),
        (lambda x, y, w, h: (x + w / 2, y + h / 2, w, h), "the centre, width and height"),
        (lambda x, y, w, h: (x, x + w, y, y + h), "both x before both y"),
        (lambda x, y, w, h: (x, y + h, x + w, y), "Put the top left corner first"),
        (lambda x, y, w, h: (x / 640, y / 640, w / 640, h / 640), "look normalised"),
    ],
)
def test_misread_predictions_are_refused(rewrite, sign, count):
    with pytest.raises(boxscore.InputError, match=f"preds: .*{sign}"):
        fed(Evaluator(), with_predicted_boxes(rewrite)[:count]).compute()


@pytest.mark.filterwarnings("ignore:Some boxes")
@pytest.mark.parametrize(("low", "high"), [(0, 320), (-1, 1)])
def test_an_untrained_models_corners_are_scored(low, high):
    random = np.random.default_rng(0)
    images = with_predicted_boxes(lambda x, *_: random.uniform(low, high, (4, len(x))))
    assert fed(Evaluator(), images).compute().map == pytest.approx(0, abs=0.01)


@pytest.mark.filterwarnings("ignore:Some boxes")
@pytest.mark.parametrize("protocol", ["voc12", "ultralytics"])
@pytest.mark.parametrize("box", [[10, 0, 0, 10], [10, 10, 0, 0]])
def test_elsewhere_they_are_plain_misses(protocol, box):
    inverted = HIT[0] | {"boxes": [box]}, HIT[1]
    assert_same(*(fed(Evaluator(protocol), [first, HIT]).compute() for first in (inverted, MISS)))


def test_computing_and_merging_change_nothing_else():
    truth, detections = shapes_example()
    images = images_of(truth, detections)
    first, second = (
        fed(Evaluator(names=class_names(truth), layout="xywh"), images[part::2]) for part in (0, 1)
    )
    first.compute()
    before = second.compute()
    assert_same(first.merge(second).compute(), boxscore.evaluate(truth, detections))
    assert_same(second.compute(), before)
    first.reset()
    assert_same(fed(first, images[1::2]).compute(), before)


def test_reused_buffers_are_harmless():
    pred, target = ({name: np.array(value, float) for name, value in sample.items()} for sample in HIT)
    evaluator = fed(Evaluator(), [(pred, target)])
    for array in pred.values():
        array += 50
    assert_same(evaluator.compute(), fed(Evaluator(), [HIT]).compute())


def test_no_images():
    evaluator = Evaluator(names=["cat"])
    evaluator.update([], [])
    result = evaluator.merge(Evaluator(names=["cat"])).compute()
    assert np.isnan(result.map)
    assert (result.image_count, list(result.classes)) == (0, ["cat"])


def test_warnings_are_those_of_one_run():
    result = fed(Evaluator(), [(HIT[0] | {"labels": [4]}, HIT[1] | {"difficult": [1]}), HIT]).compute()
    assert "lacks the classes of 1 detection (4)" in result.warnings[0]
    assert "`difficult` flag, set on 1 object" in result.warnings[1]
