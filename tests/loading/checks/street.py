"""A seeded scene with a decent detector, and ways to write it with and without faults."""

import json
from dataclasses import dataclass, replace

import numpy as np

WIDTH, HEIGHT = 640, 480
FRAME = np.array([WIDTH, HEIGHT, WIDTH, HEIGHT])


@dataclass(frozen=True)
class Side:
    image: np.ndarray
    label: np.ndarray
    numbers: np.ndarray
    """Left, top, width and height, until they are put in another layout."""
    score: np.ndarray | None = None

    def laid_out(self, layout):
        origin, size = np.hsplit(self.numbers, 2)
        parts = {"xywh": (origin, size), "xyxy": (origin, origin + size), "cxcywh": (origin + size / 2, size)}
        numbers = np.hstack(parts[layout.removesuffix("n")])
        return replace(self, numbers=numbers / FRAME if layout.endswith("n") else numbers)

    def rows(self):
        scores = [None] * len(self.image) if self.score is None else self.score.tolist()
        return zip(self.image.tolist(), self.label.tolist(), self.numbers.tolist(), scores, strict=True)


def random_boxes(rng, count, largest=200):
    size = rng.integers(12, largest, (count, 2))
    return np.hstack([np.floor(rng.random((count, 2)) * (FRAME[:2] - size)), size])


def street(images=30, classes=5, seed=0):
    """Return truth and detections with classes from 0: most objects found, and some faint false alarms."""
    rng = np.random.default_rng(seed)
    count = 4 * images
    truth = Side(np.arange(count) % images, rng.permutation(count) % classes, random_boxes(rng, count))
    found = np.flatnonzero(rng.random(count) < 0.9)
    near = truth.numbers[found] + np.round(
        rng.normal(0, 0.03, (len(found), 4)) * np.tile(truth.numbers[found, 2:], 2)
    )
    return truth, Side(
        np.r_[truth.image[found], truth.image],
        np.r_[truth.label[found], rng.integers(0, classes, count)],
        np.vstack([near, random_boxes(rng, count)]),
        np.r_[rng.uniform(0.4, 1, len(found)), rng.uniform(0.001, 0.3, count)],
    )


def coco(side, class_ids=None):
    records = [
        {"image_id": image, "category_id": label, "bbox": box} | ({} if score is None else {"score": score})
        for image, label, box, score in side.rows()
    ]
    if side.score is not None:
        return records
    ids = sorted(set(side.label.tolist())) if class_ids is None else class_ids
    return {
        "images": [
            {"id": image, "file_name": f"shot{image}.jpg", "width": WIDTH, "height": HEIGHT}
            for image in range(side.image.max() + 1)
        ],
        "categories": [{"id": key, "name": f"kind {position}"} for position, key in enumerate(ids)],
        "annotations": records,
    }


def write(side, path, format_name):
    """Write the numbers as they are, under the format's usual headings."""
    if format_name == "coco":
        (path := path.with_suffix(".json")).write_text(json.dumps(coco(side)))
    elif format_name == "csv":
        lines = ["image,class,xmin,ymin,xmax,ymax" + ",score" * (side.score is not None)]
        for image, label, box, score in side.rows():
            lines.append(
                ",".join(map(str, [f"shot{image}.jpg", label, *box, *[score] * (score is not None)]))
            )
        (path := path.with_suffix(".csv")).write_text("\n".join(lines))
    else:
        files = {}
        for image, label, box, score in side.rows():
            scores = [score] * (score is not None)
            numbers = [*scores, *box] if format_name == "txt" else [*box, *scores]
            files.setdefault(image, []).append(" ".join(map(str, [label, *numbers])))
        path.mkdir()
        for image, lines in files.items():
            (path / f"shot{image}.txt").write_text("\n".join(lines))
    return path


OWN_LAYOUT = {"coco": "xywh", "csv": "xyxy", "txt": "xyxy", "yolo": "cxcywhn"}


def write_clean(side, path, format_name):
    return write(side.laid_out(OWN_LAYOUT[format_name]), path, format_name)
