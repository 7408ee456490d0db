"""In a training loop: batches in memory to all metrics."""

import json
from collections import defaultdict
from functools import partial

from benchmarks.evaluators import summary_of
from benchmarks.harness import Contender
from benchmarks.suites.keypoints import PEOPLE, POINTS, posed_files
from benchmarks.workloads import REAL, VAL

WORKLOADS = (VAL, *REAL, PEOPLE)
BATCH_SIZES = 16, 1


def coco_batches(files, size):
    """Return the categories, and for each batch its images with their objects and detections."""
    truth, detections = (json.loads(path.read_bytes()) for path in files)
    objects, found = defaultdict(list), defaultdict(list)
    for record in truth["annotations"]:
        record.pop("segmentation", None)
        objects[record["image_id"]].append(record)
    for record in detections:
        found[record["image_id"]].append(record)
    images = [(image, objects[image["id"]], found[image["id"]]) for image in truth["images"]]
    firsts = range(0, len(images), size)
    return truth["categories"], [images[first : first + size] for first in firsts]


def array_batches(files, size):
    import numpy as np

    batches = coco_batches(files, size)[1]
    has_poses = any("keypoints" in record for *_, found in batches[0] for record in found)

    def sample(records, **fields):
        fields |= {"boxes": "bbox", "labels": "category_id"}
        arrays = {name: np.array([record[key] for record in records]) for name, key in fields.items()}
        if has_poses:
            arrays["keypoints"] = np.array([record["keypoints"] for record in records]).reshape(-1, POINTS, 3)
        return arrays

    def target(image, objects):
        return sample(objects, area="area", iscrowd="iscrowd") | {"image_id": image["id"]}

    return [
        ([sample(found, scores="score") for *_, found in batch], [target(*image[:2]) for image in batch])
        for batch in batches
    ]


def tensor_batches(files):
    """Without image ids, which torchmetrics passes over, so that both metrics rank equal scores alike."""
    import torch

    def tensors(sample):
        return {name: torch.from_numpy(array) for name, array in sample.items() if name != "image_id"}

    return [[list(map(tensors, side)) for side in batch] for batch in array_batches(files, BATCH_SIZES[0])]


def hotcoco_batches(files, size, iou_type):
    """Boxes come as one array a batch, which is hotcoco's fastest input. It takes poses only as records."""
    import numpy as np

    def inputs(batch):
        images, objects, found = zip(*batch, strict=True)
        records = [record for each in found for record in each]
        rows = np.array([[r["image_id"], *r["bbox"], r["score"], r["category_id"]] for r in records], float)
        given = rows.reshape(-1, 7) if iou_type == "bbox" else records
        return list(images), [record for each in objects for record in each], given

    categories, batches = coco_batches(files, size)
    return categories, [inputs(batch) for batch in batches]


def boxscore(iou_type, batches):
    from boxscore import Evaluator

    evaluator = Evaluator(layout="xywh", iou_type=iou_type)
    for preds, targets in batches:
        evaluator.update(preds, targets)
    return list(evaluator.compute().metrics.values())


def hotcoco(iou_type, inputs):
    from hotcoco import StreamingEval

    categories, batches = inputs
    evaluator = StreamingEval(categories, iou_type)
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

    has_poses = workload.name == PEOPLE.name
    files, iou_type = (posed_files(workload), "keypoints") if has_poses else (workload.files, "bbox")
    for size in BATCH_SIZES:
        task = f"batches of {size}"
        yield Contender(
            "boxscore Evaluator", partial(boxscore, iou_type), partial(array_batches, files, size), task
        )
        prepare = partial(hotcoco_batches, files, size, iou_type)
        yield Contender("hotcoco StreamingEval", partial(hotcoco, iou_type), prepare, task)
    # Both results are float32.
    on_tensors = partial(Contender, prepare=partial(tensor_batches, files), task="tensors", tolerance=1e-7)
    if find_spec("torchmetrics") and not has_poses:
        yield on_tensors("boxscore MeanAveragePrecision", boxscore_metric)
        yield on_tensors("torchmetrics on pycocotools", torchmetrics, slow=True)
