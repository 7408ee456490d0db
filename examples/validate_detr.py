"""Validate DETR on a folder of pictures with COCO truth. Needs torch, transformers and timm.

python examples/validate_detr.py PICTURES TRUTH.json --save detections.json
"""

import argparse
import json
from collections import defaultdict
from pathlib import Path

import torch
from PIL import Image
from transformers import AutoImageProcessor, AutoModelForObjectDetection

import boxscore

MODEL = "facebook/detr-resnet-50"
# The model knows COCO's names, and these are Pascal VOC's for the same classes.
SYNONYMS = {
    "aeroplane": "airplane",
    "diningtable": "dining table",
    "motorbike": "motorcycle",
    "pottedplant": "potted plant",
    "sofa": "couch",
    "tvmonitor": "tv",
}


def targets_of(truth):
    """Return each image's objects by its id."""
    targets = defaultdict(lambda: {"boxes": [], "labels": [], "area": [], "iscrowd": []})
    for record in truth["annotations"]:
        target = targets[record["image_id"]]
        target["boxes"].append(record["bbox"])
        target["labels"].append(record["category_id"])
        target["area"].append(record.get("area", record["bbox"][2] * record["bbox"][3]))
        target["iscrowd"].append(record.get("iscrowd", 0))
    return targets


@torch.inference_mode()
def detect(model, processor, pictures, class_ids):
    """Yield each picture's detections as xywh, in the truth's classes. `class_ids` is -1 for the others."""
    outputs = model(**processor(images=pictures, return_tensors="pt").to(model.device))
    sizes = [(picture.height, picture.width) for picture in pictures]
    # AP needs the weak detections too, so there is no threshold.
    for pred in processor.post_process_object_detection(outputs, threshold=0, target_sizes=sizes):
        pred["boxes"][:, 2:] -= pred["boxes"][:, :2]
        pred["labels"] = class_ids[pred["labels"]]
        yield {field: values[pred["labels"] >= 0] for field, values in pred.items()}


def records_of(image, pred):
    rows = zip(pred["labels"].tolist(), pred["boxes"].tolist(), pred["scores"].tolist(), strict=True)
    return [{"image_id": image["id"], "category_id": c, "bbox": box, "score": s} for c, box, s in rows]


def main():
    parser = argparse.ArgumentParser(description=__doc__.splitlines()[0])
    parser.add_argument("pictures", type=Path, help="the folder of pictures")
    parser.add_argument("truth", type=Path, help="their COCO JSON file")
    parser.add_argument("--batch-size", type=int, default=4)
    parser.add_argument("--save", type=Path, help="write the detections here, as COCO results")
    arguments = parser.parse_args()

    truth = json.loads(arguments.truth.read_bytes())
    targets = targets_of(truth)
    names = {category["id"]: category["name"] for category in truth["categories"]}
    processor = AutoImageProcessor.from_pretrained(MODEL)
    model = AutoModelForObjectDetection.from_pretrained(MODEL).to(
        "cuda" if torch.cuda.is_available() else "cpu"
    )
    ids = {SYNONYMS.get(name, name): key for key, name in names.items()}
    model_names = [model.config.id2label[label] for label in range(model.config.num_labels)]
    class_ids = torch.tensor([ids.get(name, -1) for name in model_names], device=model.device)
    if unknown := sorted(ids.keys() - set(model_names)):
        print(f"The model has no class called {', '.join(unknown)}; these score 0.")

    evaluator = boxscore.Evaluator(names=names, layout="xywh")
    records = []
    for first in range(0, len(truth["images"]), arguments.batch_size):
        images = truth["images"][first : first + arguments.batch_size]
        pictures = [Image.open(arguments.pictures / image["file_name"]).convert("RGB") for image in images]
        preds = list(detect(model, processor, pictures, class_ids))
        evaluator.update(preds, [targets[image["id"]] | {"image_id": image["id"]} for image in images])
        if arguments.save:
            records += [record for pair in zip(images, preds, strict=True) for record in records_of(*pair)]

    if arguments.save:
        arguments.save.write_text(json.dumps(records))
    print(evaluator.compute())


if __name__ == "__main__":
    main()
