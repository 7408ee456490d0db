"""Planted label mistakes are found, on seeds and a checkpoint that the rule was not tuned on."""

import json

import numpy as np

import boxscore
from benchmarks.label_mistakes import figures


def test_on_real_output(reference):
    truth = json.loads((reference / "voc100/gt/coco.json").read_bytes())
    detections = boxscore.read_detections(reference / "voc100-detr/int8.csv.gz")
    synonyms = reference / "voc100-detr/synonyms.json"
    runs = [figures(truth, detections, seed, class_map=synonyms) for seed in range(100, 115)]
    ap, right_fixes, *plain = np.mean(runs, axis=0)
    assert ap >= 0.75 > max(plain)
    assert right_fixes > 0.85
