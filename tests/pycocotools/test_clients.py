"""The calls that each framework makes, replayed on both libraries."""

import copy
from pathlib import Path

import numpy as np
import pytest

from benchmarks import clients
from benchmarks.clients import finished
from tests.pycocotools.libraries import (
    HEIGHT,
    IOU_TYPES,
    OURS,
    WIDTH,
    evaluator_of,
    indexed,
    numbers,
    on_both,
    pickled,
    sample,
    saved,
    scored,
)


def test_torchvision_dataset(files):
    def client(api):
        coco = pickled(api.COCO(files[0]))
        items = []
        for key in sorted(coco.imgs.keys()):
            objects = coco.loadAnns(coco.getAnnIds(imgIds=key, iscrowd=None))
            polygons = [each["segmentation"] for each in objects if not each["iscrowd"]]
            masks = [api.mask.decode(api.mask.frPyObjects(each, HEIGHT, WIDTH)) for each in polygons]
            items.append((coco.loadImgs(key)[0]["file_name"], coco.getAnnIds(key), objects, masks))
        return items

    on_both(client)


@pytest.mark.parametrize("run_batch", [clients.torchvision_batch, clients.detr_batch])
@pytest.mark.parametrize("iou_type", IOU_TYPES)
@pytest.mark.parametrize("size", [1, 3])
def test_training_loops(run_batch, iou_type, size, tmp_path):
    truth, results = sample(iou_type)
    files = saved(tmp_path, truth, results)
    loader = clients.batches(Path(files[0]), results, size)
    # A distributed sampler repeats images to fill the last rank.
    loader.append(copy.deepcopy(loader[1]))

    def client(api, loader):
        evaluator = clients.training_loop(api, api.COCO(files[0]), loader, run_batch, iou_type, pickled)
        return numbers(evaluator), evaluator.evalImgs

    assert (on_both(client, loader)[0]["stats"] == scored(OURS, *files, iou_type)["stats"]).all()


def test_older_torchvision_builds_the_index_itself(files):
    def client(api, rows):
        truth, found = api.COCO(files[0]), api.COCO()
        records = truth.loadNumpyAnnotations(rows)
        found.dataset["images"] = list(truth.dataset["images"])
        found.dataset["annotations"] = records
        for number, record in enumerate(records, 1):
            record |= {"id": number, "iscrowd": 0, "area": record["bbox"][2] * record["bbox"][3]}
        found.anns, found.imgs, found.cats = (
            {record["id"]: record for record in records},
            truth.imgs,
            truth.cats,
        )
        found.imgToAnns = {key: [each for each in records if each["image_id"] == key] for key in truth.imgs}
        found.catToImgs = {}
        return records, numbers(finished(api.COCOeval(truth, found, "bbox")))

    rows = [[each["image_id"], *each["bbox"], each["score"], each["category_id"]] for each in sample()[1]]
    assert on_both(client, np.array(rows))[1]["stats"][0] > 0


def test_torchmetrics():
    def client(api, truth, boxes, masks):
        for number, (record, other) in enumerate(zip(boxes, masks, strict=True), 1):
            rle = api.mask.encode(np.asfortranarray(api.mask.decode(other["segmentation"]).astype(bool)))
            record |= {"id": number, "iscrowd": 0, "segmentation": rle | {"size": tuple(rle["size"])}}
            record["area_bbox"] = record["bbox"][2] * record["bbox"][3]
            record["area_segm"] = api.mask.area(record["segmentation"])
        found, true = indexed(api, truth | {"annotations": boxes}), indexed(api, truth)
        answers = []
        for iou_type in "bbox", "segm":
            for record in found.dataset["annotations"]:
                record["area"] = record[f"area_{iou_type}"]
            evaluator = api.COCOeval(true, found, iouType=iou_type)
            evaluator.params.iouThrs = np.linspace(0.5, 0.95, 10, dtype=np.float32).astype(np.float64)
            evaluator.params.recThrs = np.linspace(0, 1, 101, dtype=np.float32).astype(np.float64)
            answers += numbers(finished(evaluator)), evaluator.ious
            for category in true.cats:
                evaluator.params.catIds = [category]
                answers.append(finished(evaluator).stats)
        return answers

    on_both(client, *sample(), sample("segm")[1])


def test_detectron2_overrides_the_summary(files):
    def client(api):
        class MaxDets(api.COCOeval):
            def summarize(self):
                precision = self.eval["precision"][:, :, :, 0, -1]
                self.stats = np.array([precision[precision > -1].mean()])

        truth = api.COCO(files[0])
        evaluator = MaxDets(truth, truth.loadRes(sample()[1]), "bbox")
        evaluator.params.maxDets = [1, 10, 300]
        return numbers(finished(evaluator))

    on_both(client)


@pytest.mark.parametrize("iou_type", IOU_TYPES)
def test_detectron2_takes_the_prepared_dicts_and_assigns_the_arrays(iou_type, tmp_path):
    def client(api, truth, results):
        evaluator = evaluator_of(api, truth, results, iou_type, kpt_oks_sigmas=np.linspace(0.03, 0.1, 17))
        params = evaluator.params
        evaluator._prepare()
        measure = evaluator.computeOks if iou_type == "keypoints" else evaluator.computeIoU
        cells = [(image, category) for image in params.imgIds for category in params.catIds]
        evaluator.ious = {cell: measure(*cell) for cell in cells}
        evaluator._paramsEval = copy.deepcopy(params)
        rng, shape = np.random.default_rng(0), (4, len(params.areaRng), len(params.maxDets))
        evaluator.eval = {"precision": rng.random((10, 101, *shape)), "recall": rng.random((10, *shape))}
        evaluator.summarize()
        return (
            [(evaluator._gts[cell], evaluator._dts[cell]) for cell in cells],
            evaluator.ious,
            evaluator.stats,
        )

    on_both(client, *saved(tmp_path, *sample(iou_type)))


def test_detectron2_sets_the_sigmas():
    on_both(scored, *sample("keypoints"), "keypoints", {"kpt_oks_sigmas": np.full(17, 0.05)})


@pytest.mark.parametrize("use_categories", [0, 1])
def test_mmdetection_subclasses_the_dataset(use_categories, files):
    def client(api):
        class Dataset(api.COCO):
            def __init__(self, annotation_file=None):
                super().__init__(annotation_file=annotation_file)
                self.img_ann_map, self.cat_img_map = self.imgToAnns, self.catToImgs

        truth = Dataset(files[0])
        truth.cats = dict(sorted(truth.cats.items()))
        truth.dataset["categories"] = sorted(truth.dataset["categories"], key=lambda entry: entry["id"])
        evaluator = api.COCOeval(truth, truth.loadRes(files[1]), "bbox")
        params = evaluator.params
        params.catIds, params.imgIds = truth.getCatIds(["dog", "cat"], [], []), truth.getImgIds([], [])
        params.maxDets, params.useCats = [100, 300, 1000], use_categories
        looked_up = truth.getAnnIds([3], [], [], None), truth.loadCats(params.catIds), truth.cat_img_map
        return looked_up, numbers(finished(evaluator))

    on_both(client)


def test_mmdetection_overrides_the_index(files):
    def client(api):
        class Filtered(api.COCO):
            def createIndex(self):  # noqa: N802
                self.dataset["annotations"] = self.dataset["annotations"][::2]
                super().createIndex()

        truth = Filtered(files[0])
        return numbers(finished(api.COCOeval(truth, truth.loadRes(files[1]), "bbox")))

    on_both(client)


def test_mmdetection_evaluates_in_parts(files):
    def client(api):
        class InParts(api.COCOeval):
            def evaluate(self):
                params, self.evalImgs = self.params, []
                for category in params.catIds:
                    worker = copy.deepcopy(self)
                    worker.params.catIds = [category]
                    self.evalImgs += pickled(clients.detr_batch(worker))
                self._paramsEval = copy.deepcopy(params)

        truth = api.COCO(files[0])
        return numbers(finished(InParts(truth, truth.loadRes(files[1]), "bbox")))

    on_both(client)


def test_sahi_reads_the_arrays_and_assigns_the_stats(files):
    def client(api):
        areas = [[0, 1e10], [0, 400], [400, 4000], [4000, 1e10]]
        evaluator = evaluator_of(api, *files, areaRng=areas, maxDets=[500], iouThrs=[0.5])
        evaluator.evaluate()
        evaluator.accumulate()
        evaluator.stats = evaluator.eval["precision"].mean(axis=(0, 1))
        return numbers(evaluator), evaluator.cocoGt.cats, evaluator.cocoGt.getImgIds(catIds=[7])

    on_both(client)


def test_sahi_analyses_errors(files):
    def client(api):
        loaded = evaluator_of(api, *files)
        truth, found = copy.deepcopy(loaded.cocoGt), copy.deepcopy(loaded.cocoDt)
        found.dataset["annotations"] = [
            each for each in found.dataset["annotations"] if each["category_id"] == 4
        ]
        found.createIndex()
        related = truth.getCatIds(supNms=["a"])
        for record in truth.dataset["annotations"]:
            if record["category_id"] in related and record["category_id"] != 4:
                record |= {"ignore": 1, "iscrowd": 1, "category_id": 4}
        evaluator = api.COCOeval(truth, found, "bbox")
        evaluator.params.iouThrs, evaluator.params.maxDets = [0.75, 0.5, 0.1], [100]
        evaluator.evaluate()
        evaluator.accumulate()
        return numbers(evaluator), evaluator.evalImgs, numbers(finished(loaded))

    on_both(client)
