"""A program that uses torchmetrics and torchvision as anyone would, and prints what they give as JSON."""

import json
import sys
from pathlib import Path

import torch
from torchmetrics.detection import MeanAveragePrecision
from torchvision.datasets import CocoDetection, wrap_dataset_for_transforms_v2

EXAMPLE = Path(__file__).parents[2] / "examples" / "shapes"
SETTINGS = [
    {"iou_type": "bbox", "class_metrics": True, "extended_summary": True},
    {"iou_type": "segm", "extended_summary": True},
    {"iou_type": ("bbox", "segm"), "class_metrics": True},
    {"average": "micro", "iou_thresholds": [0.3, 0.5], "max_detection_thresholds": [2, 5, 100]},
    {"backend": "faster_coco_eval", "class_metrics": True, "max_detection_thresholds": [2, 5, 9]},
]


def plain(value):
    if isinstance(value, dict):
        return {str(key): plain(each) for key, each in value.items()}
    return value.tolist() if isinstance(value, torch.Tensor) else value


def with_masks(boxes, **columns):
    y, x = torch.meshgrid(torch.arange(160), torch.arange(200), indexing="ij")
    left, top, right, bottom = boxes.T[..., None, None]
    triangles = (x >= left) & (y >= top) & ((x - left) / (right - left) + (y - top) / (bottom - top) < 1)
    return {"boxes": boxes, "masks": triangles, **columns}


def scene(objects, detections):
    corners = torch.rand(objects, 2) * 40
    boxes = torch.cat([corners, corners + 10 + torch.rand(objects, 1) * 110], dim=1)
    labels, near = torch.randint(3, (objects,)), torch.randint(objects, (detections,))
    found = boxes[near] + torch.rand(detections, 4) * 8 - 4
    return (
        with_masks(found, labels=labels[near], scores=torch.rand(detections)),
        with_masks(boxes, labels=labels, iscrowd=(torch.rand(objects) < 0.15).long()),
    )


def metrics():
    torch.manual_seed(0)
    scenes = [scene(6, detections) for detections in (12, 0, 9, 15)]
    for settings in SETTINGS:
        metric = MeanAveragePrecision(**settings)
        for found, true in scenes:
            metric.update([found], [true])
        yield plain(metric.compute())


def summarised(item):
    import pycocotools.mask

    target = item[1]
    masks = target["masks"].flatten(1).double()
    sums = masks @ torch.arange(masks.shape[1]).double()
    return pycocotools.mask.__name__, [target["boxes"].tolist(), target["labels"].tolist(), sums.tolist()]


def loaded(folder):
    truth = json.loads((EXAMPLE / "truth.json").read_text())
    for record in truth["annotations"]:
        x, y, width, height = record["bbox"]
        record["segmentation"] = [[x, y, x + width, y, x, y + height]]
    (folder / "truth.json").write_text(json.dumps(truth))
    dataset = CocoDetection(EXAMPLE / "images", folder / "truth.json")
    dataset = wrap_dataset_for_transforms_v2(dataset, target_keys=["boxes", "labels", "masks"])
    shown = [index for index, key in enumerate(dataset.ids) if dataset.coco.getAnnIds(key)][:6]
    options = {"num_workers": 1, "multiprocessing_context": "spawn", "collate_fn": summarised}
    return zip(*torch.utils.data.DataLoader(dataset, batch_size=None, sampler=shown, **options), strict=True)


if __name__ == "__main__":
    libraries, items = loaded(Path(sys.argv[1]))
    print(json.dumps({"library": libraries[0], "items": items, "metrics": list(metrics())}))
