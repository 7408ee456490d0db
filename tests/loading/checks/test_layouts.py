from dataclasses import replace

import numpy as np
import pytest

import boxscore
from boxscore import Detections, Truth
from boxscore.cli.flags import with_flags
from tests.loading.checks.street import HEIGHT, coco, random_boxes, street, write, write_clean
from tests.refusals import refused

TRUTH, FOUND = street()
CLEAN = boxscore.evaluate(coco(TRUTH), coco(FOUND))

MISREAD = [
    *(("coco", layout) for layout in ("xyxy", "cxcywh", "xywhn", "xyxyn", "cxcywhn")),
    *(("txt", layout) for layout in ("xywh", "cxcywh")),
    *(("csv", layout) for layout in ("xywh", "cxcywh")),
    *(("yolo", layout) for layout in ("xyxyn", "xywhn")),
]


def test_clean_input_gets_no_remark():
    assert CLEAN.map > 0.5
    assert CLEAN.warnings == ()


@pytest.mark.parametrize(("format_name", "layout"), MISREAD)
@pytest.mark.parametrize("side", ["dt", "gt"])
def test_the_refusal_names_the_flag_that_gives_the_right_number(tmp_path, side, format_name, layout):
    faulty = write((FOUND if side == "dt" else TRUTH).laid_out(layout), tmp_path / "faulty", format_name)
    clean = write_clean(TRUTH, tmp_path / "gt", "coco") if side == "dt" else as_dataset(FOUND)
    inputs = (clean, faulty) if side == "dt" else (faulty, clean)
    stated = {f"{side}_format": format_name}
    with refused(rf"faulty.*Pass --{side}-boxes {layout}\."):
        boxscore.evaluate(*inputs, **stated)
    result = boxscore.evaluate(*inputs, **stated, **{f"{side}_boxes": layout})
    assert result.map == pytest.approx(CLEAN.map, abs=2e-3)
    assert result.warnings == ()


def as_dataset(found):
    return coco(TRUTH) | {"annotations": coco(found)}


def test_a_stated_layout_is_followed():
    result = boxscore.evaluate(coco(TRUTH), coco(FOUND.laid_out("xyxy")), dt_boxes="xywh")
    assert result.map < 0.05
    assert "two corners" in result.warnings[0]


def test_arrays_are_told_their_own_keyword():
    truth = Truth.from_arrays(images=TRUTH.image, labels=TRUTH.label, boxes=TRUTH.numbers, layout="xywh")
    found = Detections.from_arrays(
        images=FOUND.image, labels=FOUND.label, boxes=FOUND.numbers, scores=FOUND.score
    )
    with pytest.raises(boxscore.InputError, match='Pass dt_boxes="xywh"'):
        boxscore.evaluate(truth, found)
    followed = boxscore.evaluate(truth, found, dt_boxes="xywh")
    assert (followed.map, followed.warnings) == (CLEAN.map, ())


def test_corners_show_without_any_hit():
    blind = replace(FOUND, numbers=random_boxes(np.random.default_rng(1), len(FOUND.image)))
    with refused(r"do not fit their image.*--dt-boxes xyxy"):
        boxscore.evaluate(coco(TRUTH), coco(blind.laid_out("xyxy")))


def test_corners_on_both_sides():
    found = boxscore.check(coco(TRUTH.laid_out("xyxy")), coco(FOUND.laid_out("xyxy")))
    messages = " ".join(with_flags(problem.message) for problem in found.problems if problem.fatal)
    assert "--gt-boxes xyxy" in messages
    assert "--dt-boxes xyxy" in messages


@pytest.mark.parametrize("format_name", ["coco", "txt", "csv", "yolo"])
def test_a_flipped_y_axis(tmp_path, format_name):
    numbers = FOUND.numbers.copy()
    numbers[:, 1] = HEIGHT - numbers[:, 1] - numbers[:, 3]
    with refused("upside down"):
        boxscore.evaluate(
            coco(TRUTH), write_clean(replace(FOUND, numbers=numbers), tmp_path / "dt", format_name)
        )


@pytest.mark.parametrize("format_name", ["txt", "csv"])
@pytest.mark.parametrize("order", [[0, 3, 2, 1], [2, 3, 0, 1]])
def test_swapped_corners(tmp_path, format_name, order):
    swapped = replace(FOUND, numbers=FOUND.laid_out("xyxy").numbers[:, order])
    with refused("upside down"):
        boxscore.evaluate(coco(TRUTH), write(swapped, tmp_path / "dt", format_name))


def test_y_before_x():
    with refused("y before x"):
        boxscore.evaluate(coco(TRUTH), coco(replace(FOUND, numbers=FOUND.numbers[:, [1, 0, 3, 2]])))


def test_fractions_on_both_sides(tmp_path):
    folders = [
        write(side.laid_out("xyxyn"), tmp_path / name, "txt") for name, side in (("gt", TRUTH), ("dt", FOUND))
    ]
    formats = {"gt_format": "txt", "dt_format": "txt"}
    result = boxscore.evaluate(*folders, **formats)
    assert result.map == pytest.approx(CLEAN.map, abs=2e-3)
    assert np.isnan(result.metrics["APs"])
    assert "normalised" in result.assumptions[0]
    with refused("normalised"):
        boxscore.evaluate(*folders, protocol="voc12", **formats)


def test_pixels_read_as_fractions():
    found = Detections.from_arrays(
        images=FOUND.image, labels=FOUND.label, boxes=FOUND.numbers, scores=FOUND.score, layout="xywhn"
    )
    with refused("look like pixels"):
        boxscore.evaluate(coco(TRUTH), found)


@pytest.mark.parametrize("format_name", ["coco", "txt", "csv", "yolo"])
def test_swapped_inputs(tmp_path, format_name):
    paths = write_clean(FOUND, tmp_path / "dt", format_name), write_clean(TRUTH, tmp_path / "gt", format_name)
    with refused("first"):
        boxscore.evaluate(*paths)


def test_swapped_inputs_that_both_have_scores(tmp_path):
    certain = write_clean(replace(TRUTH, score=np.ones(len(TRUTH.image))), tmp_path / "gt", "csv")
    found = write_clean(FOUND, tmp_path / "dt", "csv")
    with refused("swapped"):
        boxscore.evaluate(found, certain)
    assert boxscore.evaluate(certain, found).map == CLEAN.map
    assert 0 < boxscore.evaluate(found, certain, gt_format="csv").map < CLEAN.map


def test_checks_go_on_past_the_wrong_unit():
    found = coco(replace(FOUND, label=FOUND.label + 1).laid_out("cxcywhn"))
    first, second = (
        with_flags(problem.message)
        for problem in boxscore.check(coco(TRUTH), found).problems
        if problem.fatal
    )
    assert "--dt-boxes cxcywhn" in first
    assert "--class-map -1" in second


@pytest.mark.parametrize(
    ("order", "wording"), [([1, 0, 3, 2], "y before x"), ([0, 2, 1, 3], "both x before")]
)
@pytest.mark.parametrize(("format_name", "layout"), [("coco", "xyxy"), ("csv", "xyxy"), ("csv", "xyxyn")])
def test_corners_in_another_order(tmp_path, format_name, layout, order, wording):
    mixed = replace(FOUND, numbers=FOUND.laid_out(layout).numbers[:, order])
    with refused(wording):
        boxscore.evaluate(coco(TRUTH), write(mixed, tmp_path / "dt", format_name))
