"""In a training loop: batches of 16 images in memory to all 12 metrics."""

import json
from collections import defaultdict
from functools import partial

from benchmarks.evaluators import summary_of
from benchmarks.harness import Contender
from benchmarks.workloads import VAL

WORKLOADS = (VAL,)
BATCH_IMAGES = 16


def coco_batches(files):
    """Return the categories, and for each batch its images with their objects and detections."""
    truth, detections = (json.loads(path.read_bytes()) for path in files)
    objects, found = defaultdict(list), defaultdict(list)
    for record in truth["annotations"]:
        record.pop("segmentation", None)
        objects[record["image_id"]].append(record)
    for record in detections:
        found[record["image_id"]].append(record)
    images = [(image, objects[image["id"]], found[image["id"]]) for image in truth["images"]]
    firsts = range(0, len(images), BATCH_IMAGES)
    return truth["categories"], [images[first : first + BATCH_IMAGES] for first in firsts]


def array_batches(files):
    import numpy as np

    def sample(records, **fields):
        fields |= {"boxes": "bbox", "labels": "category_id"}
        return {name: np.array([record[key] for record in records]) for name, key in fields.items()}

    def target(image, objects):
        return sample(objects, area="area", iscrowd="iscrowd") | {"image_id": image["id"]}

    return [
        ([sample(found, scores="score") for *_, found in batch], [target(*image[:2]) for image in batch])
        for batch in coco_batches(files)[1]
    ]


def tensor_batches(files):
    """Without image ids, which torchmetrics passes over, so that both metrics rank equal scores alike."""
    import torch

    def tensors(sample):
        return {name: torch.from_numpy(array) for name, array in sample.items() if name != "image_id"}

    return [[list(map(tensors, side)) for side in batch] for batch in array_batches(files)]


def hotcoco_batches(files):
    """Detections come as one array a batch, which is hotcoco's fastest input."""
    import numpy as np

    def inputs(batch):
        images, objects, found = zip(*batch, strict=True)
        rows = [[r["image_id"], *r["bbox"], r["score"], r["category_id"]] for each in found for r in each]
        return list(images), [record for each in objects for record in each], np.array(rows, np.float64)

    categories, batches = coco_batches(files)
    return categories, [inputs(batch) for batch in batches]


def boxscore(batches):
    from boxscore import Evaluator

    evaluator = Evaluator(layout="xywh")
    for preds, targets in batches:
        evaluator.update(preds, targets)
    return list(evaluator.compute().metrics.values())


def hotcoco(inputs):
    from hotcoco import StreamingEval

    categories, batches = inputs
    evaluator = StreamingEval(categories)
    for batch in batches:
        evaluator.update(*batch)
    return summary_of(evaluator.finalize())


def through_metric(kind, batches):
    import numpy as np

    # The same grids for both, since torchmetrics' own are rounded to float32.
    ious, recalls = np.linspace(0.5, 0.95, 10).tolist(), np.linspace(0, 1, 101).tolist()
    metric = kind(box_format="xywh", iou_thresholds=ious, rec_thresholds=recalls)
    for preds, targets in batches:
        metric.update(preds, targets)
    return [float("nan") if value == -1 else float(value) for value in list(metric.compute().values())[:12]]


def boxscore_metric(batches):
    from boxscore.integrations.torchmetrics import MeanAveragePrecision

    return through_metric(MeanAveragePrecision, batches)


def torchmetrics(batches):
    from torchmetrics.detection import MeanAveragePrecision

    return through_metric(MeanAveragePrecision, batches)


def contenders(workload):
    from importlib.util import find_spec

    files = workload.files
    yield Contender("boxscore Evaluator", boxscore, partial(array_batches, files), task="arrays")
    yield Contender("hotcoco StreamingEval", hotcoco, partial(hotcoco_batches, files), task="arrays")
    # Both results are float32.
    on_tensors = partial(Contender, prepare=partial(tensor_batches, files), task="tensors", tolerance=1e-7)
    if find_spec("torchmetrics"):
        yield on_tensors("boxscore MeanAveragePrecision", boxscore_metric)
        yield on_tensors("torchmetrics on pycocotools", torchmetrics, slow=True)
