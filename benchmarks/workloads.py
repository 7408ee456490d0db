"""Seeded COCO files that are, or look like, a detector's output, written once and then cached.

Synthetic detections are not just jittered truth. As with a real detector there are duplicates, class
confusions and a long tail of low-scoring boxes on the background.
"""

import csv
import gzip
import json
import os
import tempfile
import zlib
from collections import defaultdict
from dataclasses import dataclass, field
from itertools import cycle
from pathlib import Path

import numpy as np

WIDTH, HEIGHT = 640, 480
CACHE = Path(os.environ.get("BOXSCORE_BENCH_DATA") or Path(__file__).parent / "data").resolve()

REFERENCE = Path(os.environ.get("BOXSCORE_REFERENCE") or CACHE / "reference")


@dataclass(frozen=True)
class Workload:
    name: str = field(repr=False)
    images: int = 5000
    classes: int = 80
    objects: float = 7.4
    """The mean for an image."""
    detections: int = 100
    """The number for each image."""
    long_floats: bool = False
    """Print float32 values in full, as `tensor.tolist()` gives them."""
    polygons: bool = True
    iou_type: str = "bbox"
    protocol: str = "coco"
    seed: int = 0

    @property
    def folder(self):
        fingerprint = zlib.crc32(repr(self).encode())
        return _cached(CACHE / f"{self.name}-{fingerprint:08x}", self._write)

    @property
    def files(self):
        """The paths of the truth and the detections."""
        return self.folder / "gt.json", self.folder / "dt.json"

    def derived(self, name, write):
        """Return a cached folder that `write(folder, truth, detections)` fills from the parsed files."""
        return _cached(
            self.folder / name,
            lambda folder: write(folder, *(json.loads(path.read_bytes()) for path in self.files)),
        )

    def _write(self, folder):
        images, annotations = [], []
        # Image by image, because the largest list would take gigabytes as Python objects.
        with (folder / "dt.json").open("w") as file:
            for image, objects, detections in _scenes(self):
                file.write((", " if images else "[") + json.dumps(detections)[1:-1])
                images.append(image)
                annotations += [record | {"id": n} for n, record in enumerate(objects, len(annotations) + 1)]
            file.write("]")
        categories = [{"id": n, "name": f"class_{n}"} for n in range(1, self.classes + 1)]
        truth = {"info": {}, "images": images, "annotations": annotations, "categories": categories}
        if self.protocol == "lvis":
            _federate(np.random.default_rng(self.seed), truth)
        (folder / "gt.json").write_text(json.dumps(truth))


SMALL = Workload("small", images=100, classes=20)
VAL = Workload("val")
VAL_LONG_FLOATS = Workload("val-long-floats", long_floats=True)
VAL_X10 = Workload("val-x10", images=50_000)
CROWDED = Workload("crowded", images=2000, classes=1, objects=150, detections=300, polygons=False)
MANY_CLASSES = Workload("many-classes", classes=1200, objects=12, detections=300, polygons=False)
MASKS = Workload("masks", detections=30, iou_type="segm")
LVIS = Workload("lvis", classes=1200, objects=12, detections=300, protocol="lvis")


@dataclass(frozen=True)
class Real(Workload):
    """DETR's output on 100 PASCAL VOC images, repeated with a small jitter, in full float32 digits."""

    checkpoint: str = "layer6"

    def _write(self, folder):
        truth = json.loads((REFERENCE / "voc100/gt/coco.json").read_bytes())
        synonyms = json.loads((REFERENCE / "voc100-detr/synonyms.json").read_bytes())
        with gzip.open(REFERENCE / f"voc100-detr/{self.checkpoint}.csv.gz", "rt") as file:
            rows = list(csv.DictReader(file))
        labels = {each["name"]: each["id"] for each in truth["categories"]}
        found, objects = defaultdict(list), defaultdict(list)
        for row in rows:
            label = labels.setdefault(synonyms.get(row["label"], row["label"]), max(labels.values()) + 1)
            left, top, right, bottom = (float(row[name]) for name in ("xmin", "ymin", "xmax", "ymax"))
            found[Path(row["image"]).stem].append(
                [label, left, top, right - left, bottom - top, float(row["score"])]
            )
        for record in truth["annotations"]:
            objects[record["image_id"]].append(record)

        rng, images, annotations, detections = np.random.default_rng(self.seed), [], [], []
        for image_id, image in zip(range(1, self.images + 1), cycle(truth["images"])):
            images.append(image | {"id": image_id, "file_name": f"{image_id:012d}.jpg"})
            annotations += [
                each | {"image_id": image_id, "id": n}
                for n, each in enumerate(objects[image["id"]], len(annotations) + 1)
            ]
            own = np.array(found[Path(image["file_name"]).stem])
            jittered = (own[:, 1:] * (1 - rng.uniform(0, 0.02, (len(own), 5)))).astype(np.float32).tolist()
            for label, (*box, score) in zip(own[:, 0].astype(int).tolist(), jittered, strict=True):
                detections.append({"image_id": image_id, "category_id": label, "bbox": box, "score": score})
        categories = [{"id": label, "name": name} for name, label in labels.items()]
        (folder / "gt.json").write_text(
            json.dumps({"info": {}, "images": images, "annotations": annotations, "categories": categories})
        )
        (folder / "dt.json").write_text(json.dumps(detections))


REAL = (Real("real"),) if REFERENCE.is_dir() else ()
"""It needs the public data that `BOXSCORE_REFERENCE` names."""


def _cached(folder, write):
    if not folder.exists():
        folder.parent.mkdir(parents=True, exist_ok=True)
        # An interrupted run must not leave half a workload for the next.
        with tempfile.TemporaryDirectory(dir=folder.parent) as scratch:
            draft = Path(scratch, "draft")
            draft.mkdir()
            write(draft)
            draft.rename(folder)
    return folder


def _scenes(workload):
    """Yield each image's record, annotations and detections."""
    rng = np.random.default_rng(workload.seed)
    prior = 1 / np.arange(1, workload.classes + 1)
    prior /= prior.sum()
    crowded = workload.objects > 50
    largest = 60 if crowded else 400
    for image_id in rng.choice(workload.images * 100, workload.images, replace=False).tolist():
        count = rng.poisson(workload.objects) if crowded else rng.geometric(1 / (workload.objects + 1)) - 1
        boxes = _random_boxes(rng, count, largest).round(2)
        labels = rng.choice(rng.choice(workload.classes, 4, p=prior), count)
        objects = [
            _annotation(rng, workload, image_id, box, label)
            for box, label in zip(boxes.tolist(), labels.tolist(), strict=True)
        ]
        found = _detect(rng, workload, boxes, labels, prior, largest)
        detections = [_detection(workload, image_id, *row) for row in zip(*found, strict=True)]
        image = {"id": image_id, "file_name": f"{image_id:012d}.jpg", "width": WIDTH, "height": HEIGHT}
        yield image, objects, detections


def _random_boxes(rng, count, largest):
    side = np.exp(rng.uniform(np.log(8), np.log(largest), (count, 1)))
    size = np.minimum(side * np.exp(rng.normal(0, 0.3, (count, 2))), (WIDTH, HEIGHT))
    return np.hstack([rng.random((count, 2)) * ((WIDTH, HEIGHT) - size), size])


def _outline(box, points):
    angle = np.linspace(0, 2 * np.pi, points, endpoint=False)
    radius = 0.45 + 0.05 * np.cos(5 * angle)
    x = box[0] + box[2] * (0.5 + radius * np.cos(angle))
    y = box[1] + box[3] * (0.5 + radius * np.sin(angle))
    return np.column_stack([x, y]).ravel().round(2).tolist()


def _annotation(rng, workload, image_id, box, label):
    outline = {"segmentation": [_outline(box, rng.integers(8, 48))]} if workload.polygons else {}
    return outline | {
        "area": box[2] * box[3] * 0.64,
        "iscrowd": int(rng.random() < 0.012),
        "image_id": image_id,
        "bbox": box,
        "category_id": label + 1,
    }


def _detection(workload, image_id, box, label, score):
    record = {"image_id": image_id, "category_id": label + 1, "bbox": box, "score": score}
    if workload.iou_type == "segm":
        from pycocotools import mask

        runs = mask.frPyObjects([_outline(box, 20)], HEIGHT, WIDTH)[0]
        record["segmentation"] = {"size": runs["size"], "counts": runs["counts"].decode()}
    return record


def _detect(rng, workload, boxes, labels, prior, largest):
    """Return lists of one image's detected boxes, labels and scores, best score first."""
    source = np.repeat(np.arange(len(boxes)), rng.poisson(3, len(boxes)))
    hits, count = len(source), workload.detections
    error = rng.exponential(0.09, hits)
    near = boxes[source] + rng.normal(size=(hits, 4)) * error[:, None] * np.tile(boxes[source, 2:], 2)
    near[:, 2:] = np.abs(near[:, 2:]) + 0.5
    confused = rng.random(hits) < 0.2
    near_labels = np.where(confused, rng.choice(workload.classes, hits, p=prior), labels[source])
    repeated = np.r_[False, source[1:] == source[:-1]][:hits]
    near_scores = rng.beta(4, 1.5, hits) * np.exp(-3 * error) * np.where(repeated | confused, 0.35, 1)

    stray_labels = rng.choice(workload.classes, count, p=prior)
    if len(labels):
        stray_labels = np.where(rng.random(count) < 0.5, rng.choice(labels, count), stray_labels)
    scores = np.r_[near_scores, 0.001 + 0.999 * rng.beta(0.4, 12, count)]
    best = np.argsort(-scores)[:count]
    found, scores = np.vstack([near, _random_boxes(rng, count, largest)])[best], scores[best]
    if workload.long_floats:
        found, scores = found.astype(np.float32), scores.astype(np.float32)
    else:
        found, scores = found.round(3), scores.round(5)
    return found.tolist(), np.r_[near_labels, stray_labels][best].tolist(), scores.tolist()


def _federate(rng, truth):
    """Add what LVIS knows of each image and class, and take away the crowds that it lacks."""
    present = {image["id"]: set() for image in truth["images"]}
    for annotation in truth["annotations"]:
        del annotation["iscrowd"]
        present[annotation["image_id"]].add(annotation["category_id"])
    classes = len(truth["categories"])
    for image in truth["images"]:
        here = present[image["id"]]
        image["neg_category_ids"] = sorted(set(rng.integers(1, classes + 1, 10).tolist()) - here)
        image["not_exhaustive_category_ids"] = [label for label in sorted(here) if rng.random() < 0.1]
    for position, category in enumerate(truth["categories"]):
        category["frequency"] = "fcr"[3 * position // classes]
