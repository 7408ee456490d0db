"""How well planted label mistakes are found.

A fifth of the images get one fault each. Images are ranked by their most suspect label, and the figure is
the AP of that ranking. DETR's real output is used where `BOXSCORE_REFERENCE` names the folder of public data.
"""

import argparse
import json
import os
import warnings
from pathlib import Path

import numpy as np

import boxscore
from benchmarks.workloads import Workload
from boxscore.analysis.errors.label_mistakes import KINDS

SHARE = 0.2
CHECKPOINTS = "layer6", "layer5", "layer4", "int8", "layer2", "layer1"
COLUMNS = "detector", "mAP", "by suspicion", "standard error", "right fix", "by top FP", "by FP + FN"


def moved(box, size, rng):
    """Return a box moved and cut to its image, at an IoU of 0.2 to 0.45 with where it was."""
    corner, sides = np.array(box[:2]), np.array(box[2:])
    while True:
        start = corner + rng.uniform(-0.8, 0.8, 2) * sides
        start, end = np.clip(start, 0, size), np.clip(start + sides, 0, size)
        shared = (np.minimum(end, corner + sides) - np.maximum(start, corner)).clip(0).prod()
        if 0.2 <= shared / (sides.prod() + (end - start).prod() - shared) <= 0.45:
            return [*start.tolist(), *(end - start).tolist()]


def planted(truth, seed):
    """Return a copy of COCO truth with faults, and the kind of fault by image id. Crowds stay as they are."""
    rng = np.random.default_rng(seed)
    sizes = {image["id"]: (image["width"], image["height"]) for image in truth["images"]}
    classes = [category["id"] for category in truth["categories"]]
    objects, by_image = [dict(record) for record in truth["annotations"]], {}
    for record in objects:
        if not record.get("iscrowd") and min(record["bbox"][2:]) > 0:
            by_image.setdefault(record["image_id"], []).append(record)
    faults, removed = {}, set()
    for turn, image in enumerate(rng.permutation(list(by_image))[: round(SHARE * len(sizes))].tolist(), seed):
        record = by_image[image][rng.integers(len(by_image[image]))]
        faults[image] = ("wrong-class", "unlabelled", "misplaced")[turn % 3]
        if faults[image] == "wrong-class":
            record["category_id"] = int(rng.choice([key for key in classes if key != record["category_id"]]))
        elif faults[image] == "unlabelled":
            removed.add(record["id"])
        else:
            record["bbox"] = moved(record["bbox"], sizes[image], rng)
    return truth | {"annotations": [record for record in objects if record["id"] not in removed]}, faults


def figures(truth, detections, seed, **options):
    """Return the AP by suspicion, the share of right fixes, and the AP by two plain rules."""
    noisy, faults = planted(truth, seed)
    result = boxscore.evaluate(noisy, detections, **options)
    errors, found = boxscore.errors(result), result.tables.detections
    suspects, keys = errors.label_mistakes, result.tables.images.keys

    def ap(images, values):
        highest = np.zeros(len(keys))
        np.maximum.at(highest, images, values)
        return boxscore.average_precision([key in faults for key in keys], highest)

    # Suspects come by falling suspicion, so an image's first is its most suspect.
    images, first = np.unique(found.image[suspects.rows], return_index=True)
    kinds = {keys[image]: KINDS[kind] for image, kind in zip(images, suspects.kinds[first], strict=True)}
    is_false = suspects.evidence.wrong
    return (
        ap(images, suspects.suspicion[first]),
        np.mean([kinds.get(image) == kind for image, kind in faults.items()]),
        ap(found.image[is_false], found.score[is_false]),
        ap(np.arange(len(keys)), errors.images.fp + errors.images.fn),
    )


def print_row(name, map, runs):
    by_suspicion, right, *plain = np.mean(runs, axis=0)
    error = np.std([run[0] for run in runs], ddof=1) / len(runs) ** 0.5
    cells = f"{100 * map:.1f}", f"{by_suspicion:.3f}", f"{error:.3f}", f"{right:.0%}"
    print(f"| {' | '.join([name, *cells, *(f'{ap:.3f}' for ap in plain)])} |", flush=True)


def main():
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--seed", type=int, default=100, help="the first; the rule was tuned on 0 to 17")
    parser.add_argument("--runs", type=int, default=50, help="for each checkpoint; a fifth as many synthetic")
    given = parser.parse_args()
    seeds = range(given.seed, given.seed + max(given.runs, 2))
    warnings.simplefilter("ignore", boxscore.InputWarning)
    print(f"| {' | '.join(COLUMNS)} |\n|---{'|--:' * (len(COLUMNS) - 1)}|")

    if reference := os.environ.get("BOXSCORE_REFERENCE"):
        truth = json.loads(Path(reference, "voc100/gt/coco.json").read_bytes())
        synonyms = Path(reference, "voc100-detr/synonyms.json")
        for name in CHECKPOINTS:
            detections = boxscore.read_detections(Path(reference, f"voc100-detr/{name}.csv.gz"))
            runs = [figures(truth, detections, seed, class_map=synonyms) for seed in seeds]
            print_row(f"DETR, {name}", boxscore.evaluate(truth, detections, class_map=synonyms).map, runs)

    maps, runs = [], []
    for seed in seeds[: max(len(seeds) // 5, 2)]:
        truth, detections = Workload("noise", images=500, seed=seed).files
        maps.append(boxscore.evaluate(truth, detections).map)
        runs.append(figures(json.loads(truth.read_bytes()), detections, seed))
    print_row("synthetic", np.mean(maps), runs)


if __name__ == "__main__":
    main()
