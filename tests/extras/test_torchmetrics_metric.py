"""The torchmetrics metric beside torchmetrics' own, which runs on faster-coco-eval here."""

import pickle
from itertools import cycle

import numpy as np
import pytest
import torch
from torchmetrics import MetricCollection, detection
from torchvision.ops import box_convert

import boxscore
from boxscore.integrations.torchmetrics import MeanAveragePrecision
from tests.batches import fed, images_of, shapes_example
from tests.extras.faults import UNTRAINED, untrained, with_normalised_targets

GRIDS = {
    "iou_thresholds": np.linspace(0.5, 0.95, 10).tolist(),
    "rec_thresholds": np.linspace(0, 1, 101).tolist(),
}


def random_images(count=7):
    """Boxes on a coarse grid that read well in every layout, with tied scores, crowds and unstated areas."""
    rng = np.random.default_rng(1)

    def sample(size, labels):
        boxes = np.hstack(
            [
                rng.integers(0, 2, (size, 2)) * 4,
                rng.choice([24, 28, 60, 64, 112, 120], (size, 1)).repeat(2, 1),
            ]
        )
        masks = np.zeros((size, 128, 130), bool)
        for mask, (left, top, right, bottom) in zip(masks, boxes, strict=True):
            mask[top : (top + bottom * 2) // 3, left:right] = True
        return {"boxes": boxes.astype(np.float32), "masks": masks, "labels": rng.choice(labels, size)}

    images = []
    for index in range(count):
        found, true = (0 if index == 2 else 14), rng.integers(1, 7)
        pred = sample(found, [0, 3, 5]) | {"scores": rng.integers(1, 9, found) / 8}
        target = sample(true, [3, 5, 9]) | {"iscrowd": (rng.random(true) < 0.15).astype(int)}
        target |= {"area": rng.choice([0.0, -1.0, 500.0], true)} if index % 2 else {}
        images.append(
            [{name: torch.from_numpy(array) for name, array in each.items()} for each in (pred, target)]
        )
    return images


IMAGES = random_images()
EXAMPLE = images_of(*shapes_example())


def corners(boxes):
    return [[x, y, x + width, y + height] for x, y, width, height in boxes]


def unzipped(images):
    return [pred for pred, _ in images], [target for _, target in images]


def theirs(**arguments):
    return detection.MeanAveragePrecision(**GRIDS | arguments, backend="faster_coco_eval")


def assert_close(values, expected):
    """The keys, their order, and each tensor's shape and type are the same."""
    assert list(values) == list(expected)
    for name, value in values.items():
        if name.endswith("ious"):
            measured = [
                {cell: ious for cell, ious in each.items() if len(ious)} for each in (value, expected[name])
            ]
            torch.testing.assert_close(*measured, rtol=0, atol=1e-7)
        else:
            torch.testing.assert_close(value, expected[name], rtol=0, atol=1e-7, msg=name)


@pytest.mark.parametrize(
    "arguments",
    [
        {},
        {"box_format": "xywh", "class_metrics": True},
        {"box_format": "cxcywh", "max_detection_thresholds": [100, 2, 3]},
        {"iou_type": "segm", "class_metrics": True, "extended_summary": True},
        {"iou_type": ("bbox", "segm")},
        {"average": "micro", "class_metrics": True},
        {"average": "micro", "extended_summary": True},
        {"iou_thresholds": [0.75], "rec_thresholds": [0.0, 0.3, 1.0], "extended_summary": True},
        {"iou_thresholds": [0.3, 0.5]},
    ],
    ids=str,
)
def test_equals_torchmetrics(arguments):
    values = fed(MeanAveragePrecision(**arguments), IMAGES).compute()
    assert_close(values, fed(theirs(**arguments), IMAGES).compute())
    assert 0 < next(iter(values.values())) < 1


@pytest.mark.parametrize("empty_side", [0, 1])
def test_an_empty_side(empty_side):
    image = list(IMAGES[0])
    image[empty_side] = {
        name: torch.tensor([], dtype=value.dtype) for name, value in image[empty_side].items()
    }
    assert_close(fed(MeanAveragePrecision(), [image]).compute(), fed(theirs(), [image]).compute())


@pytest.mark.filterwarnings("ignore:The ``compute`` method")
def test_forward_scores_its_batch_and_reset_forgets():
    metric, reference = MeanAveragePrecision(), theirs()
    for images in IMAGES[:3], IMAGES[3:]:
        assert_close(metric(*unzipped(images)), reference(*unzipped(images)))
    preds, targets = unzipped(IMAGES[:1])
    with pytest.raises(boxscore.InputError, match="has no `scores`"):
        metric(targets, preds)
    assert_close(pickle.loads(pickle.dumps(metric.clone().to("cpu"))).compute(), reference.compute())
    metric.reset()
    assert (metric.compute()["map"], metric.compute()["classes"].tolist()) == (-1, [])


class Model(torch.nn.Module):
    def __init__(self):
        super().__init__()
        self.metric = MeanAveragePrecision(keep=True)

    def forward(self, pictures):
        return pictures + 1


@pytest.mark.filterwarnings("ignore:.*torch.jit")
def test_a_module_that_holds_the_metric_can_be_scripted():
    model = Model()
    model.metric(*unzipped(IMAGES))
    assert torch.jit.script(model)(torch.ones(1)) == 2
    assert torch.jit.script(Model())(torch.ones(1)) == 2


def test_a_collection_keeps_its_metrics_apart():
    arguments = {"xyxy": {}, "xywh": {"box_format": "xywh"}, "masks": {"iou_type": "segm"}}
    collection = MetricCollection({name: MeanAveragePrecision(**each) for name, each in arguments.items()})
    for _ in range(2):
        values = fed(collection, IMAGES, batch_size=2).compute()
        for name, each in arguments.items():
            assert values[f"{name}_map"] == fed(MeanAveragePrecision(**each), IMAGES).compute()["map"]
        collection.reset()
    assert len({values[f"{name}_map"].item() for name in arguments}) == 3


def test_merged_metrics_count_a_repeated_id_once():
    images = [(pred, target | {"image_id": key}) for key, (pred, target) in enumerate(IMAGES)]
    metric = fed(MeanAveragePrecision(), images[3:])
    metric.merge_state(fed(MeanAveragePrecision(), images[:5]))
    with pytest.raises(boxscore.InputError, match="different truth"):
        fed(metric, [(IMAGES[0][0], IMAGES[0][1] | {"image_id": 1})])
    assert_close(metric.compute(), fed(theirs(), IMAGES).compute())


@pytest.mark.parametrize("iou_type", ["bbox", "segm", ("bbox", "segm")])
def test_through_coco_files_and_back(iou_type, tmp_path):
    metric = fed(MeanAveragePrecision(iou_type=iou_type), IMAGES)
    metric.tm_to_coco(str(tmp_path / "run"))
    again = MeanAveragePrecision(box_format="xywh", iou_type=iou_type)
    again.update(*again.coco_to_tm(tmp_path / "run_preds.json", tmp_path / "run_target.json", iou_type))
    assert_close(again.compute(), metric.compute())


def test_float32_grids_move_a_verdict_on_a_threshold():
    """An IoU of exactly 0.6 passes COCO's third threshold, and fails torchmetrics' 0.60000002."""
    target = {"boxes": torch.tensor([[0.0, 0, 10, 10]]), "labels": torch.tensor([0])}
    images = [(target | {"boxes": torch.tensor([[0.0, 0, 10, 6]]), "scores": torch.ones(1)}, target)]
    own = theirs(iou_thresholds=None, rec_thresholds=None)
    alike = MeanAveragePrecision(iou_thresholds=own.iou_thresholds, rec_thresholds=own.rec_thresholds)
    maps = [fed(metric, images).compute()["map"].item() for metric in (MeanAveragePrecision(), own, alike)]
    assert maps == pytest.approx([0.3, 0.2, 0.2])


def test_inverted_predictions_are_scored():
    images = [
        (pred | {"boxes": pred["boxes"][:, order]}, target)
        for (pred, target), order in zip(IMAGES, cycle([[2, 1, 0, 3], [2, 3, 0, 1], [0, 1, 2, 3]]))
    ]
    with pytest.warns(UserWarning, match="negative width or height"):
        assert_close(fed(MeanAveragePrecision(), images).compute(), fed(theirs(), images).compute())


@pytest.mark.filterwarnings("ignore:Some boxes")
def test_predictions_in_another_layout_are_refused():
    images = [(pred, target | {"boxes": corners(target["boxes"])}) for pred, target in EXAMPLE]
    with pytest.raises(boxscore.InputError, match="seem to hold the top left corner, width and height"):
        fed(MeanAveragePrecision(), images).compute()


def test_normalised_targets_are_refused_by_compute_alone():
    metric = MeanAveragePrecision(box_format="xywh")
    assert metric(*unzipped(with_normalised_targets(EXAMPLE)))["map"] == 0
    for score in metric.compute, metric.result:
        with pytest.raises(boxscore.InputError, match=r"targets.*look normalised.*as_is=True"):
            score()


def test_as_is_scores_them_with_a_warning():
    metric = fed(MeanAveragePrecision(box_format="xywh", as_is=True), with_normalised_targets(EXAMPLE))
    with pytest.warns(boxscore.InputWarning) as doubts:
        assert metric.compute()["map"] == 0
    assert "look normalised" in str(doubts[0].message)
    assert metric.result().as_is


@pytest.mark.parametrize("kind", UNTRAINED)
@pytest.mark.parametrize("box_format", ["xyxy", "xywh", "cxcywh"])
def test_an_untrained_model_never_stops_a_run(kind, box_format):
    images = [
        (pred, target | {"boxes": box_convert(torch.tensor(target["boxes"]).view(-1, 4), "xywh", box_format)})
        for pred, target in untrained(EXAMPLE, kind)
    ]
    assert 0 <= fed(MeanAveragePrecision(box_format=box_format), images).compute()["map"] < 0.02


def test_a_kept_result_has_tables_errors_and_a_report(tmp_path):
    images = [(pred, target | {"camera": f"no. {target['image_id']}"}) for pred, target in EXAMPLE]
    metric = fed(MeanAveragePrecision(box_format="xywh", keep=True), images[::-1])
    result, expected = metric.result(), boxscore.evaluate(*shapes_example())
    assert result.map == expected.map
    assert metric.compute()["map"] == torch.tensor(result.map)
    assert boxscore.errors(result).types.counts == boxscore.errors(expected).types.counts
    kept = result.tables.images
    assert list(kept.attributes["camera"]) == [f"no. {key}" for key in kept.keys]
    boxscore.write_report(result, tmp_path / "report.html")
    assert (tmp_path / "report.html").stat().st_size


@pytest.mark.parametrize("average", ["macro", "micro"])
def test_the_result_of_each_kind_of_overlap(average):
    metric = fed(MeanAveragePrecision(iou_type=("bbox", "segm"), average=average, keep=True), IMAGES)
    values = metric.compute()
    for kind, result in ("bbox", metric.result()), ("segm", metric.result("segm")):
        assert values[f"{kind}_map"] == torch.tensor(result.map)
        assert len(result.tables.detections) == sum(len(pred["labels"]) for pred, _ in IMAGES)
    with pytest.raises(boxscore.InputError, match="keeps no boxes"):
        boxscore.errors(fed(MeanAveragePrecision(), IMAGES).result()).types  # noqa: B018
    with pytest.raises(boxscore.InputError, match="`keep`"):
        metric.merge_state(MeanAveragePrecision(iou_type=("bbox", "segm")))


def test_many_detections_are_warned_of():
    with pytest.warns(UserWarning, match="more than 3 detections"):
        fed(MeanAveragePrecision(max_detection_thresholds=[1, 2, 3]), IMAGES)


@pytest.mark.parametrize(
    "arguments",
    [
        {"box_format": "xyxyn"},
        {"iou_type": ("bbox", "keypoints")},
        {"average": "weighted"},
        {"class_metrics": "false"},
        {"max_detection_thresholds": [1, 10]},
        {"iou_thresholds": [50]},
        {"dist_sync_fn": print},
    ],
    ids=lambda arguments: next(iter(arguments)),
)
def test_bad_arguments(arguments):
    with pytest.raises(boxscore.InputError):
        MeanAveragePrecision(**arguments)


@pytest.mark.parametrize(
    "thresholds",
    [{"iou_thresholds": [0.5]}, {"rec_thresholds": [0.0, 1.0]}, {"max_detection_thresholds": [2, 3, 100]}],
    ids=str,
)
def test_thresholds_assigned_later_count(thresholds):
    metric = fed(MeanAveragePrecision(), IMAGES)
    vars(metric).update(thresholds)
    assert_close(metric.compute(), fed(theirs(**thresholds), IMAGES).compute())


def test_boxes_play_no_part_beside_masks():
    odd = [[sample | {"boxes": -sample["boxes"]} for sample in image] for image in IMAGES[:2]]
    bare = [[{key: sample[key] for key in sample.keys() - {"boxes"}} for sample in image] for image in IMAGES]
    metric = fed(fed(MeanAveragePrecision(iou_type="segm"), odd), bare[2:])
    metric.update([], [])
    assert_close(metric.compute(), fed(theirs(iou_type="segm"), IMAGES).compute())
