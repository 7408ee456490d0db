"""Every number in docs/metrics.md is what boxscore computes from the page's own tables."""

import re

import numpy as np
import pytest

import boxscore
from tests.pages import ROOT, blocks

PAGE = ROOT / "docs" / "metrics.md"
TEXT = PAGE.read_text(encoding="utf-8")


def table(first_heading):
    """Return the columns of the page's table that starts with the heading."""
    body = re.search(rf"^\| {first_heading} \|.*\n.*\n((?:\|.*\n)+)", TEXT, re.M)[1]
    rows = [[cell.strip(" `") for cell in line.split("|")[1:-1]] for line in body.splitlines()]
    return [list(column) for column in zip(*rows, strict=True)]


def columns(labels, boxes):
    return {"images": [1] * len(labels), "labels": labels, "boxes": [box.split() for box in boxes]}


def printed(values, digits):
    return [f"{value:.{digits}f}" for value in values]


@pytest.fixture(scope="module")
def example():
    *labelled_boxes, scores = table("detection")[1:]
    truth = boxscore.Truth.from_arrays(**columns(*table("object")[1:]))
    return truth, boxscore.Detections.from_arrays(**columns(*labelled_boxes), scores=scores)


def test_the_code_holds_the_tables_boxes(example):
    names = {}
    exec(*blocks(PAGE, "python"), names)
    for written, coded in zip(example, (names["truth"], names["detections"]), strict=True):
        np.testing.assert_array_equal(written.boxes.values, coded.boxes.values)
        np.testing.assert_array_equal(written.label, coded.label)
    np.testing.assert_array_equal(example[1].score, names["detections"].score)


def test_overlaps(example):
    truth, detections = example
    _, closest, overlaps, *_ = table("rank")
    alone = [boxscore.evaluate(truth, detections.take(np.array([row])), iou=0.01) for row in range(6)]
    names = [*table("object")[0], "none"]
    assert [names[result.verdicts().truth.max()] for result in alone] == closest
    assert printed([np.nansum(result.verdicts().overlap) for result in alone], 2) == overlaps


@pytest.mark.parametrize("protocol", ["coco", "voc12"])
def test_verdicts_and_curve(example, protocol):
    *_, verdicts, _, precisions, recalls = table("rank")
    result = boxscore.evaluate(*example, protocol=protocol)
    cat = result.classes["cat"]
    assert [boxscore.Verdict(code).name for code in result.verdicts().verdict[:6]] == verdicts
    assert (printed(cat.curve().precision, 3), printed(cat.curve().recall, 2)) == (precisions, recalls)
    assert f"{cat.tp} TP, {cat.fp} FP and {cat.fn} FN" in TEXT


def test_average_precisions(example):
    protocols, _, sums, aps = table("protocol")
    results = [boxscore.evaluate(*example, protocol=protocol, iou=0.5) for protocol in protocols]
    assert printed([result.classes["cat"].ap for result in results], 4) == aps
    assert printed([eval(text.replace("\N{MULTIPLICATION SIGN}", "*")) for text in sums], 4) == aps
    assert f"({aps[-1]} + 1) / 2 = {results[-1].map:.4f}" in TEXT


def test_mean_average_precisions(example):
    names, _, values = table("metric")
    metrics = boxscore.evaluate(*example).metrics
    assert printed([metrics[name] for name in names], 4) == values
