"""The outcome tables agree with pycocotools, and with the other analyses."""

import json
from collections import Counter

import numpy as np
import pandas as pd
import pyarrow.parquet as pq
import pytest
from hypothesis import given
from hypothesis import strategies as st

import boxscore
from tests.analysis.examples import SHAPES, outlined
from tests.cli.test_analyses import run
from tests.engine.test_against_pycocotools import accumulated
from tests.scenes import CLASS_IDS, class_name, scenes

BOX = ["xmin", "ymin", "xmax", "ymax"]


@pytest.mark.filterwarnings("ignore::boxscore.InputWarning")
@given(
    scenes(),
    st.integers(0, 9),
    st.sampled_from([{}, {"ignore": [class_name(CLASS_IDS[0])]}, {"class_agnostic": True}]),
)
def test_each_verdict_is_that_of_pycocotools(scene, threshold, options):
    truth, detections = scene
    reference = accumulated(truth, detections, **options)
    expected = [("ignored", None)] * len(detections)
    rows = {annotation["id"]: row for row, annotation in enumerate(truth["annotations"])}
    for entry in reference.evalImgs:
        if entry and entry["aRng"] == reference.params.areaRng[0]:
            for number, found, ignored in zip(
                entry["dtIds"], entry["dtMatches"][threshold], entry["dtIgnore"][threshold], strict=True
            ):
                expected[number - 1] = (
                    ("ignored", None) if ignored else ("tp", rows[found]) if found else ("fp", None)
                )
    result = boxscore.evaluate(truth, detections, as_is=True, **options)
    table = result.table("detections", iou=reference.params.iouThrs[threshold]).to_pylist()
    assert [(row["verdict"], row["object"] if row["verdict"] == "tp" else None) for row in table] == expected
    assert [(row["row"], row["score"]) for row in table] == [
        (row, each["score"]) for row, each in enumerate(detections)
    ]


@pytest.mark.parametrize("protocol", boxscore.PROTOCOLS)
@pytest.mark.parametrize("iou_type", ["bbox", "segm", "keypoints", "obb"])
@pytest.mark.parametrize("narrowed", [False, True])
def test_sums_are_those_of_thresholds_and_errors(iou_type, protocol, narrowed):
    truth, detections = outlined()
    ignored = "cat" if protocol == "citypersons" else "dog"  # That scores only class 1.
    options = (
        {"ignore": ignored, "image_list": [image["id"] for image in truth["images"][::2]]} if narrowed else {}
    )
    result = boxscore.evaluate(truth, detections, protocol, iou_type=iou_type, **options)
    counts = boxscore.thresholds(result, score=0.4).combined
    found, objects, images = (
        result.to_frame(kind, score=0.4) for kind in ("detections", "objects", "images")
    )
    assert (len(found), len(objects)) == (len(detections), len(truth["annotations"]))
    assert images[["tp", "fp", "fn"]].sum().tolist() == [counts.tp, counts.fp, counts.fn]
    assert [
        (found.verdict == "tp").sum(),
        (found.verdict == "fp").sum(),
        (objects.verdict == "fn").sum(),
    ] == [counts.tp, counts.fp, counts.fn]
    assert len(boxscore.mistakes(result, types="FP", score=0.4)) == counts.fp
    assert len(boxscore.mistakes(result, types="FN", score=0.4)) == counts.fn

    found, objects = result.to_frame("detections"), result.to_frame("objects")
    assert found[found.score >= 0.4].verdict.value_counts()[["tp", "fp"]].tolist() == [counts.tp, counts.fp]
    errors = Counter(found.error.dropna()) + Counter(objects.error[objects.error == "Miss"])
    assert errors == +Counter(boxscore.errors(result).types.counts)
    hits = found[found.verdict == "tp"]
    assert objects.detection[hits["object"]].tolist() == hits.row.tolist()
    assert objects.image[hits["object"]].tolist() == hits.image.tolist()


def test_rows_that_were_left_out_keep_their_place_and_their_fields():
    truth = pd.DataFrame(
        [
            ["a", "cat", 0, 0, 10, 10, "x"],
            ["empty", *[None] * 6],
            ["a", "dog", 20, 0, 30, 10, "y"],
            ["b", "cat", 0, 0, 9, 9, "z"],
        ],
        columns=["image", "class", *BOX, "verdict"],
    )
    found = pd.DataFrame(
        [["b", "cat", 0.5, 0, 0, 9, 9], ["a", "cup", 0.9, 0, 0, 10, 10], ["a", "dog", 0.8, 20, 0, 30, 10]],
        columns=["image", "class", "score", *BOX],
    )
    result = boxscore.evaluate(truth, found, ignore="dog", image_list=["a", "empty"])
    fields = ["row", "image", "class", "xmax", "verdict", "error"]
    assert result.table("objects").select([*fields, "detection", "attribute_verdict"]).to_pydict() == {
        "row": [0, 2, 3],
        "image": ["a", "a", "b"],
        "class": ["cat", "dog", "cat"],
        "xmax": [10, 30, 9],
        "verdict": ["fn", "ignored", "ignored"],
        "error": ["Cls", None, None],
        "detection": [1, None, None],
        "attribute_verdict": ["x", "y", "z"],
    }
    # The truth does not label cups, so that detection is no false positive.
    assert [tuple(row.values()) for row in result.table("detections").select(fields).to_pylist()] == [
        (0, "b", "cat", 9, "ignored", None),
        (1, "a", "cup", 10, "ignored", "Cls"),
        (2, "a", "dog", 30, "ignored", None),
    ]


def test_a_loop_that_keeps_its_batches_has_tables():
    target = {"boxes": [[0, 0, 10, 10], [20, 0, 30, 10]], "labels": [0, 0], "occluded": [False, True]}
    evaluators = [boxscore.Evaluator(names=["cat"], keep=True) for _ in range(2)]
    for image, evaluator in enumerate(evaluators):
        evaluator.update(
            [{"boxes": [[0, 0, 10, 10]], "labels": [0], "scores": [0.9]}], [target | {"image_id": 9 - image}]
        )
    objects = evaluators[0].merge(evaluators[1]).compute().table("objects")
    assert objects.select(["image", "verdict", "occluded"]).to_pydict() == {
        "image": [9, 9, 8, 8],
        "verdict": ["tp", "fn"] * 2,
        "occluded": [False, True] * 2,
    }


def test_the_command_writes_the_tables_with_a_version(tmp_path):
    result = boxscore.evaluate(*SHAPES)
    for _ in range(2):
        run("eval", *SHAPES, "--tables", tmp_path)
    for kind in "detections", "objects", "images":
        stored = pq.read_table(tmp_path / f"{kind}.parquet")
        assert stored.equals(result.table(kind))
        assert json.loads(stored.schema.metadata[b"boxscore.outcomes"])["format_version"] == 1


def test_without_any_row():
    truth = boxscore.Truth.from_arrays(images=[], labels=[], boxes=np.empty((0, 4)), all_images=["a"])
    result = boxscore.evaluate(truth, [])
    assert [len(result.table(kind)) for kind in ("detections", "objects", "images")] == [0, 0, 1]
    assert len(boxscore.mistakes(result)) == len(boxscore.slices(result).slices) == 0
