"""Objects that were drawn in several parts, or with a brush."""

import base64
import json
import struct
import zlib
from io import BytesIO
from itertools import groupby

import numpy as np
import pytest
from PIL import Image
from pycocotools import mask as coco_masks

from boxscore import Detections, convert, evaluate
from boxscore.geometry.masks import dense
from tests.formats.reading import detections_at, objects, saved, truth_at
from tests.refusals import refused

WIDTH, HEIGHT = 24, 16
TRIANGLE, SQUARE = [1.2, 1.5, 9.7, 2.1, 4.4, 8.8], [12, 9, 17, 9, 17, 14, 12, 14]


# pycocotools' own use of NumPy.
pytestmark = pytest.mark.filterwarnings("ignore:__array__ implementation")


def drawn(*rings):
    return coco_masks.decode(coco_masks.merge(coco_masks.frPyObjects(list(rings), HEIGHT, WIDTH))) > 0


def placed(window, left, top):
    canvas = np.zeros((HEIGHT + 80, WIDTH + 80), bool)
    canvas[40 + top :, 40 + left :][: len(window), : window.shape[1]] = window
    return canvas[40:-40, 40:-40]


def masks(table):
    return np.array([dense(table, row) for row in range(len(table))])


def cvat(folder, *shapes, width=WIDTH, height=HEIGHT):
    image = f'<image name="a.jpg" width="{width}" height="{height}">{"".join(shapes)}</image>'
    return saved(folder / "gt.xml", f"<annotations>{image}</annotations>")


def shape(tag, inside="", label="cat", **fields):
    named = " ".join(f'{name}="{value}"' for name, value in fields.items())
    return f'<{tag} label="{label}" {named}>{inside}</{tag}>'


def box(*corners, **fields):
    return shape("box", **dict(zip(("xtl", "ytl", "xbr", "ybr"), corners, strict=True)), **fields)


def polygon(ring, **fields):
    return shape("polygon", points=";".join(f"{x},{y}" for x, y in np.reshape(ring, (-1, 2))), **fields)


def cvat_mask(window, left, top, /, **fields):
    runs = [0] * int(window[0, 0]) + [len(list(run)) for _, run in groupby(window.ravel())]
    size = {"width": window.shape[1], "height": len(window)}
    return shape("mask", **{"rle": str(runs)[1:-1], "left": left, "top": top} | size | fields)


def png(pixels):
    Image.fromarray(pixels).save(file := BytesIO(), "PNG")
    return base64.b64encode(file.getvalue()).decode()


def labelme(folder, *shapes):
    content = {"shapes": [{"label": "cat"} | each for each in shapes]}
    return saved(folder / "a.json", json.dumps(content | {"imageWidth": WIDTH, "imageHeight": HEIGHT}))


def labelme_mask(window, left, top, **fields):
    points = [[left, top], [left + window.shape[1] - 1, top + len(window) - 1]]
    return {"shape_type": "mask", "points": points, "mask": png(window)} | fields


def packed(values, repeats=True):
    """Write Label Studio's run lengths, with blocks of repeated values or with listed ones."""
    bits = f"{len(values):032b}00111" + "".join(f"{width - 1:04b}" for width in (3, 4, 8, 16))
    if repeats:
        bits += "".join(f"111{len(list(run)) - 1:016b}{value:08b}" for value, run in groupby(values))
    for at in range(0, 0 if repeats else len(values), 7):
        block = values[at : at + 7]
        bits += f"000{len(block) - 1:03b}" + "".join(f"{value:08b}" for value in block)
    return [int(bits[at : at + 8].ljust(8, "0"), 2) for at in range(0, len(bits), 8)]


def studio(folder, *values, width=WIDTH, height=HEIGHT):
    common = {"type": "brushlabels", "original_width": width, "original_height": height}
    results = [common | {"value": {"brushlabels": ["cat"]} | value} for value in values]
    tasks = [{"data": {"image": "a.jpg"}, "annotations": [{"result": results}]}]
    return saved(folder / "gt.json", json.dumps(tasks))


def test_a_group_is_one_object_to_whose_mask_a_box_adds_nothing(tmp_path):
    path = cvat(
        tmp_path,
        box(0, 0, 15, 15, group_id=1),
        box(0, 0, 2, 2, group_id=2),
        polygon(TRIANGLE, group_id=1),
        polygon(SQUARE, group_id=1, inside='<attribute name="difficult">true</attribute>'),
        box(4, 4, 6, 8, group_id=1, rotation=45),
        box(4, 4, 6, 6, group_id=2),
        polygon(SQUARE, group_id=1, label="dog"),
        *[box(1, 1, 3, 3, group_id=0)] * 2,
    )
    truth = truth_at(path, iou_type="segm")
    expected = [
        ("cat", 0, 0, 17, 15),
        ("cat", 0, 0, 6, 6),
        ("dog", 12, 9, 17, 14),
        *[("cat", 1, 1, 3, 3)] * 2,
    ]
    assert [row[1:] for row in objects(truth)] == expected
    assert objects(truth_at(path)) == objects(truth)
    assert truth.difficult.tolist() == [True, False, False, False, False]
    np.testing.assert_equal(dense(truth, 0), drawn(TRIANGLE, SQUARE))
    assert dense(truth, 1).sum() == 8


def test_a_group_ends_with_its_image(tmp_path):
    boxes = "".join(box(1, 1, 3, 3, frame=frame) for frame in (0, 1))
    polygons = polygon(SQUARE, frame=1)
    tracks = "".join(f'<track label="cat" group_id="4">{shapes}</track>' for shapes in (boxes, polygons))
    truth = truth_at(saved(tmp_path / "gt.xml", f"<annotations>{tracks}</annotations>"))
    assert objects(truth) == [("frame_000000", "cat", 1, 1, 3, 3), ("frame_000001", "cat", 1, 1, 17, 14)]


def test_any_part_of_a_detection_may_have_its_score(tmp_path):
    parts = [
        {"shape_type": "rectangle", "points": [[0, 0], [4, 4]], "group_id": 0},
        {"shape_type": "circle", "points": [[5, 5], [5, 7]], "group_id": 0, "score": 0.5},
    ]
    found = detections_at(labelme(tmp_path, *parts))
    assert (objects(found), found.score.tolist()) == ([("a", "cat", 0, 0, 7, 7)], [0.5])
    with refused("shape 1: there is no score"):
        detections_at(labelme(tmp_path, parts[0]))


def test_the_oriented_box_of_a_group_is_its_one_box(tmp_path):
    parts = polygon(TRIANGLE, group_id=1), box(6, 8, 14, 12, rotation=90, group_id=1)
    quads = truth_at(cvat(tmp_path, *parts), iou_type="obb").quads
    np.testing.assert_allclose(quads, [[[12, 6], [12, 14], [8, 14], [8, 6]]])
    with refused("an oriented box has four corners"):
        truth_at(cvat(tmp_path, *parts, parts[1]), iou_type="obb")


def test_another_box_layout_is_refused_for_other_shapes(tmp_path):
    with refused("shape 1: only plain boxes can be read as xywh.*--gt-boxes"):
        truth_at(cvat(tmp_path, polygon(SQUARE)), boxes="xywh")


def random_windows(count):
    """Yield masks with holes and many parts, some of which reach or cross the image's edges."""
    random = np.random.default_rng(0)
    yield np.ones((HEIGHT, WIDTH), bool), 0, 0
    for _ in range(count - 1):
        window = random.random(random.integers(1, 22, 2)) < random.choice([0.05, 0.5, 0.95, 1])
        yield window, *random.integers(-5, 14, 2).tolist()


@pytest.mark.parametrize("tool", ["cvat", "labelme"])
def test_painted_masks_keep_every_pixel_alone_and_in_groups(tmp_path, tool):
    windows = list(random_windows(90))
    write, paint = (cvat, cvat_mask) if tool == "cvat" else (labelme, labelme_mask)
    triangle = (
        polygon
        if tool == "cvat"
        else lambda ring, **more: {"points": np.reshape(ring, (-1, 2)).tolist(), **more}
    )
    shapes = [paint(*window) for window in windows[:30]]
    expected = [placed(*window) for window in windows[:30]]
    for group, pair in enumerate(zip(windows[30::2], windows[31::2], strict=True), 1):
        shapes += [paint(*window, group_id=group) for window in pair]
        shapes += [triangle(TRIANGLE, group_id=group)] * (group % 2)
        expected.append(placed(*pair[0]) | placed(*pair[1]) | (drawn(TRIANGLE) & bool(group % 2)))
    truth = truth_at(write(tmp_path, *shapes, triangle(TRIANGLE)), iou_type="segm")
    np.testing.assert_equal(masks(truth), [*expected, drawn(TRIANGLE)])


def test_label_studio_brushes_and_bitmasks(tmp_path):
    expected = [mask for window in random_windows(12) if (mask := placed(*window)).any()]
    values = []
    for mask in expected:
        rgba = (mask[:, :, None] * [0, 200, 0, 100] + [9, 0, 0, 0]).astype(np.uint8)
        values += [
            {"rle": packed(np.repeat(mask * 255, 4).tolist())},
            {"rle": packed(rgba.ravel().tolist())},
            {"rle": packed(rgba.ravel().tolist(), repeats=False)},
            {"imageDataURL": f"data:image/png;base64,{png(rgba)}"},
        ]
    path = studio(tmp_path, *values, {"rle": packed([0] * 4 * WIDTH * HEIGHT)})
    np.testing.assert_equal(masks(truth_at(path, iou_type="segm")), np.repeat(expected, 4, axis=0))
    truth = truth_at(path)
    boxes = [Image.fromarray(mask).getbbox() for mask in expected]
    np.testing.assert_equal(truth.boxes.xyxy, np.repeat(boxes, 4, axis=0))
    assert "1 of the kind 'brushlabels'" in truth.source.warnings[0]


def test_cvat_masks_whose_size_lacks_the_last_pixel_or_that_are_empty(tmp_path):
    window = np.eye(3, 4, dtype=bool)
    shapes = cvat_mask(window, 2, 1, width=3, height=2), cvat_mask(window, 0, 0, rle=0)
    truth = truth_at(cvat(tmp_path, *shapes), iou_type="segm")
    np.testing.assert_equal(masks(truth), [placed(window, 2, 1), np.zeros((HEIGHT, WIDTH))])


def test_a_missed_painted_mask_costs_its_share_also_after_converting(tmp_path):
    ring = np.pad(np.zeros((4, 4), bool), 2, constant_values=True)
    path = cvat(tmp_path, cvat_mask(ring, 1, 1), cvat_mask(ring, 12, 3))
    found = Detections.from_arrays(images=["a.jpg"], labels=["cat"], scores=[1], masks=[placed(ring, 1, 1)])
    convert(path, tmp_path / "coco.json", "coco", iou_type="segm")
    for truth in path, tmp_path / "coco.json":
        assert evaluate(truth, found, iou_type="segm").map == pytest.approx(51 / 101)


def test_a_huge_image_costs_nothing(tmp_path):
    side = 60_000
    solid = shape("mask", rle=f"0, {side * side}", left=0, top=0, width=side, height=side)
    truth = truth_at(cvat(tmp_path, solid, width=side, height=side), iou_type="segm")
    assert truth.masks.runs.row(0).tolist() == [0, side * side]


@pytest.mark.parametrize(
    ("fields", "message"),
    [
        ({"rle": "1, 2"}, "covers 3 pixels, but its box is 2 x 2"),
        ({"rle": "5, -1"}, "must be counts"),
        ({"rle": "1.5, 2.5"}, "must be counts"),
        ({"rle": "9" * 30}, "must be counts"),
        ({"width": 0}, "the mask is 0 x 2 pixels"),
        ({"width": 1e12}, "at most 1,048,576 pixels a side"),
        ({"left": 1e300}, "must lie within"),
        ({"width": 10**6, "height": 4000, "rle": ",".join(["1000000"] * 4000)}, "more runs than are read"),
    ],
)
def test_bad_cvat_masks(tmp_path, fields, message):
    with refused(f"gt.xml, shape 1: .*{message}"):
        truth_at(cvat(tmp_path, cvat_mask(np.ones((2, 2), bool), 0, 0, **fields)), iou_type="segm")


def test_many_small_shapes_cannot_stand_for_countless_runs(tmp_path):
    dot, zigzag = cvat_mask(np.ones((1, 1), bool), 0, 0, group_id=1), [0, 0, 10**6, 1] * 4
    with refused("shape 1: .*more runs than are read"):
        truth_at(cvat(tmp_path, dot, polygon(zigzag, group_id=1), width=10**6), iou_type="segm")
    line = shape("mask", rle="0, 1000000", left=0, top=0, width=10**6, height=1)
    with refused("shape 3: .*more runs than are read"):
        truth_at(cvat(tmp_path, *[line] * 1000), iou_type="segm")


def claiming(width, height):
    content = base64.b64decode(png(np.ones((2, 2), bool)))
    header = b"IHDR" + struct.pack(">II", width, height) + content[24:29]
    return base64.b64encode(
        content[:12] + header + struct.pack(">I", zlib.crc32(header)) + content[33:]
    ).decode()


@pytest.mark.parametrize(
    ("mask", "message"),
    [
        (None, "needs a PNG"),
        ("no picture", "cannot be read as a PNG"),
        (png(np.ones((2, 2), bool))[:56], "cannot be read as a PNG"),
        (claiming(8000, 8000), "claims 8000 x 8000 pixels"),
        (png(np.ones((9, 9), bool)), "is 9 x 9 pixels, but its points span 2 x 2"),
    ],
    ids=range(5),
)
def test_bad_labelme_masks(tmp_path, mask, message):
    with refused(f"a.json, shape 1: .*{message}"):
        truth_at(labelme(tmp_path, labelme_mask(np.ones((2, 2), bool), 0, 0, mask=mask)), iou_type="segm")


@pytest.mark.parametrize(
    "rle", [[], [300], "text", 10**12, packed([1] * 8), packed([1, 2] * 768, False)[:-9]], ids=range(6)
)
def test_bad_brushes(tmp_path, rle):
    with refused("task 1: the brush's rle does not hold a picture of 24 x 16 pixels"):
        truth_at(studio(tmp_path, {"rle": rle}))
