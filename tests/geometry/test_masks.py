from dataclasses import replace

import numpy as np
import pytest
from pycocotools import mask as reference

from boxscore import evaluate, geometry
from boxscore._util.arrays import Ragged
from boxscore._util.errors import InputError
from boxscore.geometry.masks import dense, outlines
from boxscore.protocols import benchmarks
from boxscore.tables.catalogues import Images
from boxscore.tables.masks import encode_dense
from boxscore.tables.objects import Detections, Truth
from boxscore.tables.shapes import Masks
from tests.geometry.samples import all_overlaps, one_image, random_mask, random_polygon

pytestmark = pytest.mark.filterwarnings("ignore::DeprecationWarning:pycocotools")

SEGM = benchmarks.named("coco", "segm")
RECTANGLE = [[1, 1, 4, 1, 4, 3, 1, 3]]


def ragged(rows, dtype):
    return Ragged.from_lengths(np.array([x for row in rows for x in row], dtype), np.array([*map(len, rows)]))


def column(segmentation):
    """Return the `Masks` of one COCO `segmentation`."""
    if isinstance(segmentation, list):
        points = [number for ring in segmentation for number in ring]
        return Masks.from_polygons(ragged([points], float), ragged([[*map(len, segmentation)]], np.int32))
    counts = segmentation["counts"]
    masks = Masks.from_strings(np.array([segmentation["size"]], np.int32), Ragged.empty(1, np.uint8))
    if isinstance(counts, bytes):
        return replace(masks, strings=ragged([counts], np.uint8))
    return replace(masks, runs=ragged([counts], np.uint32))


def table(kind, segmentations, size=(5, 6), **columns):
    masks = Masks.concatenate([column(segmentation) for segmentation in segmentations])
    sizes = None if size is None else np.array([size[::-1]], float)
    return replace(one_image(kind, len(masks), masks=masks, **columns), images=Images([1], sizes=sizes))


def random_segmentations(rng, size, count):
    """Return segmentations in all three forms, and the same as pycocotools compresses them."""
    pairs = []
    for form in rng.integers(0, 4, count):
        mask = random_mask(rng, *size)
        rle = segmentation = reference.encode(np.asfortranarray(mask))
        if form == 1:
            flips = np.flatnonzero(np.diff(mask.ravel("F"), prepend=False))
            segmentation = {"size": size, "counts": np.diff([0, *flips, mask.size]).tolist()}
        elif form > 1:
            segmentation = [random_polygon(rng, *size) for _ in range(rng.integers(1, 6))]
            rle = reference.merge(reference.frPyObjects(segmentation, *size))
        pairs.append((segmentation, rle))
    return map(list, zip(*pairs, strict=True))


@pytest.mark.parametrize("seed", range(30))
def test_masks_are_those_of_pycocotools(seed):
    rng = np.random.default_rng(seed)
    size = rng.integers(1, 90, 2).tolist()
    true, true_rles = random_segmentations(rng, size, 12)
    found, found_rles = random_segmentations(rng, size, 15)
    # Polygons with a stated area are drawn late.
    truth = table(Truth, true, size, area=rng.choice([np.nan, 1], 12))
    detections = table(Detections, found, size)
    crowds = rng.random(12) < 0.3

    expected = reference.iou(found_rles, true_rles, crowds)
    np.testing.assert_array_equal(all_overlaps(truth, detections, SEGM, crowds), expected)
    floor = rng.choice(expected.ravel())
    pruned = all_overlaps(truth, detections, SEGM, crowds, floor)
    np.testing.assert_array_equal(pruned * (pruned >= floor), expected * (expected >= floor))

    np.testing.assert_array_equal(outlines(detections).bounds.xywh, reference.toBbox(found_rles))
    np.testing.assert_array_equal(outlines(truth).area, reference.area(true_rles))
    np.testing.assert_array_equal(dense(truth, 3), reference.decode(true_rles[3]))


def test_a_detection_with_only_a_box_gets_that_rectangle():
    truth = table(Truth, [RECTANGLE])
    boxes = replace(one_image(Detections, 2, boxes=[[1, 1, 4, 3], [1, 1, 2.6, 3]]), images=truth.images)
    assert all_overlaps(truth, boxes, SEGM).tolist() == [[1], [4 / 6]]
    mixed = table(Detections, [[], RECTANGLE], boxes=[[1, 1, 2, 3], [0, 0, 1, 1]])
    assert all_overlaps(truth, mixed, SEGM).tolist() == [[2 / 6], [1]]


def test_a_detection_needs_a_mask_or_a_box():
    with pytest.raises(InputError, match="row 2: there is no mask"):
        geometry.prepare(table(Truth, [RECTANGLE]), table(Detections, [RECTANGLE, []]), SEGM)


def test_an_empty_mask_with_a_box_is_a_false_positive_under_lvis():
    truth = table(Truth, [RECTANGLE])
    detections = table(Detections, [{"size": [5, 6], "counts": [30]}, RECTANGLE], boxes=[[1, 1, 4, 3]] * 2)
    assert evaluate(truth, detections, "lvis", iou_type="segm").map == pytest.approx(0.5)


@pytest.mark.parametrize(("rule", "expected"), [("box", 20), ("shape", 6)])
def test_what_sizes_a_detection(rule, expected):
    detections = table(Detections, [RECTANGLE], boxes=[[0, 0, 4, 5]])
    prepared = geometry.prepare(table(Truth, [RECTANGLE]), detections, replace(SEGM, detection_area=rule))
    assert prepared.detections.area.tolist() == [expected]


def test_degenerate_polygons_cover_nothing():
    shapes = [[[]], [[1]], [[1, 1]], [[0, 0, 5, 4]], [[0, 0, 2, 2, 4, 4]], [[0, 0, 5, 4], *RECTANGLE]]
    assert outlines(table(Truth, shapes)).area.tolist() == [0, 0, 0, 0, 0, 6]
    assert all_overlaps(table(Truth, shapes), table(Detections, shapes), SEGM).sum() == 1


def test_a_polygon_far_larger_than_its_image_costs_nothing_extra():
    around = [-1e9, -1e9, 1e9, -1e9, 0, 1e9] * 1001
    beside = [-1e9, -1e9, -5, 1e9, -9, 0]
    assert outlines(table(Truth, [[around], [beside]])).area.tolist() == [30, 0]


def test_polygons_borrow_the_size_of_run_length_masks():
    detections = table(Detections, [{"size": [5, 6], "counts": b"6230009"}], None)
    assert all_overlaps(table(Truth, [RECTANGLE], None), detections, SEGM) == 1


@pytest.mark.parametrize(
    ("segmentation", "message"),
    [
        ({"size": [5, 6], "counts": b"623"}, "corrupt"),
        ({"size": [5, 6], "counts": b""}, "corrupt"),
        ({"size": [5, 6], "counts": [6, 2**32 - 1, 25]}, "corrupt"),
        ({"size": [6, 5], "counts": [30]}, r"5 x 6 pixels, but image 1 is 6 x 5.*\[height, width\]"),
        ({"size": [0, 0], "counts": [30]}, "Resize masks"),
        ([[0, 0, np.nan, 1, 2, 2]], "must be numbers"),
        ([[0, 0, 2e9, 1, 2, 2]], "within 1,000,000,000"),
    ],
)
def test_bad_masks_are_named(segmentation, message):
    with pytest.raises(InputError, match=f"`detections`, row 2: .*{message}"):
        geometry.prepare(table(Truth, [RECTANGLE]), table(Detections, [RECTANGLE, segmentation]), SEGM)


@pytest.mark.parametrize(
    ("polygons", "size", "message"),
    [
        (RECTANGLE, None, "no known size"),
        (RECTANGLE, (70_000, 70_000), "4,294,967,295 in all"),
        ([[0, 0, 1e6, 0, 1e6, 4]] * 9, (5, 1_000_000), "16,777,216 pixel columns"),
        ([], (5, 6), "holds no masks"),
    ],
)
def test_truth_that_cannot_be_drawn_is_refused(polygons, size, message):
    with pytest.raises(InputError, match=message):
        geometry.prepare(table(Truth, [polygons], size), table(Detections, [RECTANGLE], size), SEGM)


def test_damaged_strings_are_refused_or_give_a_whole_mask():
    rng = np.random.default_rng(0)
    rle = reference.encode(np.asfortranarray(rng.random((30, 40)) < 0.05))
    refused = 0
    for _ in range(300):
        text = bytearray(rle["counts"])
        text[rng.integers(len(text))] = rng.integers(256)
        try:
            assert dense(table(Truth, [rle | {"counts": bytes(text)}], (30, 40)), 0).shape == (30, 40)
        except InputError:
            refused += 1
    assert refused > 280


@pytest.mark.parametrize("dtype", [bool, np.uint8, np.int64, np.float32])
@pytest.mark.parametrize("axes", [(0, 1, 2), (0, 2, 1), (2, 1, 0), (1, 2, 0)])
def test_dense_masks_in_any_memory_order(dtype, axes):
    rng = np.random.default_rng(0)
    for height, width in (1, 1), (1, 40), (40, 1), (37, 53):
        stack = np.stack([random_mask(rng, height, width) for _ in range(12)])
        values = stack * rng.integers(1, 256, stack.shape) if np.issubdtype(dtype, np.integer) else stack
        masks = encode_dense(np.array(values.transpose(axes), dtype, order="C").transpose(np.argsort(axes)))
        expected = reference.encode(np.asfortranarray(stack.transpose(1, 2, 0)))
        assert [masks.strings.row(row).tobytes() for row in range(12)] == [rle["counts"] for rle in expected]
        assert masks.sizes.tolist() == [[height, width]] * 12


def test_dense_masks_of_several_sizes_or_none():
    assert encode_dense([np.ones((2, 3), bool), [[0], [1]]]).sizes.tolist() == [[2, 3], [2, 1]]
    assert len(encode_dense([])) == len(encode_dense(np.zeros((0, 4, 4), bool))) == 0


@pytest.mark.parametrize(
    ("masks", "message"), [(np.ones((4, 4), bool), "shape"), (np.full((1, 2, 2), 0.3), "Threshold")]
)
def test_dense_masks_that_are_not_masks(masks, message):
    with pytest.raises(InputError, match=message):
        encode_dense(masks)
