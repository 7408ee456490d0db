"""Input within the limits is scored, and input past them refused, under a cap on memory and time."""

import gzip
from dataclasses import replace

import numpy as np
import pytest

from boxscore import Truth, evaluate
from tests.formats.reading import saved
from tests.refusals import refused
from tests.robustness.capped import perfect_pair, refusal, scored

PILE = [{"bbox": [10, 10, 50 + row % 100 / 20, 50 + row // 100 / 20]} for row in range(10_000)]
BOX = {"bbox": [1, 2, 30, 40]}
NESTED = "[" * 100_000 + "]" * 100_000


def test_ten_thousand_objects_spread_over_an_image(tmp_path):
    paths = perfect_pair(
        tmp_path, [{"bbox": [row % 100 * 90, row // 100 * 90, 50, 50]} for row in range(10_000)]
    )
    assert scored(*paths, "--max-dets", "10000")["map"] == 1


def test_ten_thousand_objects_in_a_pile_are_scored_under_a_cap_on_detections(tmp_path):
    result = scored(*perfect_pair(tmp_path, PILE))
    assert result["metrics"]["AR100"] == pytest.approx(0.01)
    assert "drops about 99%" in result["warnings"][0]


def test_too_many_overlapping_pairs(tmp_path):
    message = refusal("eval", *perfect_pair(tmp_path, PILE), "--protocol", "voc12")
    assert "dt.json: image 1 is too crowded" in message


def test_too_many_boxes_in_one_column_of_an_image(tmp_path):
    paths = perfect_pair(tmp_path, [{"bbox": [0, 10 * row, 5, 5]} for row in range(100_000)], side=1_000_000)
    assert "too crowded" in refusal("eval", *paths, "--protocol", "voc12")


def test_ids_at_the_ends_of_64_bits_stay_apart(tmp_path):
    ids = [2**63 - 2, 2**63 - 1, 2**63, 2**63 + 1, -(2**63), 2**64]
    result = scored(*perfect_pair(tmp_path, [BOX | {"image_id": key, "category_id": key} for key in ids]))
    assert {each["name"]: each["ap"] for each in result["classes"]} == {
        f"class {key}": pytest.approx(1) for key in ids
    }


def test_twenty_thousand_classes(tmp_path):
    records = [BOX | {"image_id": key % 5000, "category_id": key} for key in range(20_000)]
    result = scored(*perfect_pair(tmp_path, records))
    assert (len(result["classes"]), result["map"]) == (20_000, pytest.approx(1))


@pytest.mark.parametrize(
    ("polygon", "box"),
    [
        ([-1e9, -1e9, 1e9, -1e9, 0, 1e9], [0, 0, 10_000, 10_000]),
        ([value for row in range(500_000) for value in (row % 2, row / 50)], [0, 0, 1, 10_000]),
    ],
    ids=["far outside", "half a million corners"],
)
def test_large_polygons(polygon, box, tmp_path):
    paths = perfect_pair(tmp_path, [{"bbox": box, "segmentation": [polygon]}])
    assert scored(*paths, "--iou-type", "segm")["map"] == pytest.approx(1)


@pytest.mark.parametrize(
    ("polygon", "side", "limit"),
    [
        ([0, 0, 1e300, 0, 5, 5], 100, "within 1,000,000,000 of zero"),
        ([0, 0, 10_000, 5] * 1000, 10_000, "16,777,216 pixel columns"),
        ([0, 0, 5, 0, 5, 5], 2**16, "4,294,967,295 in all"),
    ],
    ids=["coordinate", "outline", "image"],
)
def test_masks_past_the_limits(polygon, side, limit, tmp_path):
    paths = perfect_pair(tmp_path, [BOX | {"segmentation": [polygon]}], side)
    assert limit in refusal("eval", *paths, "--iou-type", "segm")


@pytest.mark.parametrize(
    ("name", "content"),
    [
        ("gt.json", f'{{"annotations": [{{"image_id": 1, "category_id": 1, "bbox": {NESTED}}}]}}'),
        ("gt.jsonl", f'{{"image": "a", "class": 1, "bbox": {NESTED}}}'),
        ("gt.xml", f"<annotation><object>{'<a>' * 100_000}{'</a>' * 100_000}</object></annotation>"),
        ("data.yaml", "names:\n" + "- " * 100_000),
    ],
    ids=["coco", "jsonl", "xml", "yaml"],
)
def test_deep_nesting(name, content, tmp_path):
    assert name in refusal("check", saved(tmp_path / name, content))


def test_yaml_aliases_that_stand_for_billions_of_values(tmp_path):
    doublings = "".join(f"a{level + 1}: &a{level + 1} [*a{level}, *a{level}]\n" for level in range(40))
    path = saved(tmp_path / "data.yaml", f"a0: &a0 [x]\n{doublings}names: [cat]\npath: *a40\nval: *a40\n")
    assert "aliases" in refusal("check", path)


@pytest.mark.parametrize("format_name", ["coco", "csv", "jsonl", "cvat"])
def test_a_small_file_that_unpacks_to_gigabytes(format_name, tmp_path):
    path = saved(tmp_path / "gt.gz", gzip.compress(b" " * 2**24) * 180)
    assert "200 times its size" in refusal("check", path, "--gt-format", format_name)


def test_a_file_that_needs_more_memory_than_there_is(tmp_path):
    with (path := tmp_path / "gt.xml").open("wb") as file:
        file.truncate(3 << 30)
    assert "not enough memory" in refusal("check", path, "--gt-format", "cvat")


def test_more_rows_than_kernels_can_number():
    truth = Truth.from_arrays(images=[1], labels=[1], boxes=[[0, 0, 1, 1]])
    zeros = np.broadcast_to(np.int32(0), 2**31)
    with refused("2,147,483,647 at most"):
        replace(truth, image=zeros, label=zeros, boxes=None)


def test_an_image_with_too_many_runs_to_cut_is_refused():
    zigzag = [value for turn in range(8) for value in (0, 4 * turn, 2**20, 4 * turn + 2)]
    one = {"image_id": 1, "category_id": 1, "area": 1, "segmentation": [zigzag]}
    truth = {"images": [{"id": 1, "width": 2**20, "height": 64}], "annotations": [one] * 1000}
    with refused("annotation .*runs in all"):
        evaluate(truth, [], "ultralytics", iou_type="segm")
