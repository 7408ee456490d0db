"""An option is followed or refused, and a table is read once and scored often."""

from dataclasses import replace

import numpy as np
import pytest

from boxscore import PROTOCOLS, Detections, InputError, Metric, evaluate, read_detections, read_truth
from tests.loading.exports import CORNERS, PERFECT, album, coco_of, every_export, found_in
from tests.refusals import refused

ALBUM = album()
TRUTH, FOUND = coco_of(ALBUM), found_in(ALBUM)


def arrays(layout):
    corners = FOUND[CORNERS].to_numpy(float)
    origin, size = corners[:, :2], corners[:, 2:] - corners[:, :2]
    boxes = np.hstack([origin if layout == "xywh" else origin + size / 2, size])
    return Detections.from_arrays(images=FOUND.image, labels=FOUND["class"], scores=FOUND.score, boxes=boxes)


@pytest.mark.parametrize("layout", ["xywh", "cxcywh"])
def test_a_layout_is_followed_for_a_table_from_arrays(layout):
    with pytest.raises(InputError, match=f'Pass dt_boxes="{layout}"'):
        evaluate(TRUTH, arrays(layout))
    result = evaluate(TRUTH, arrays(layout), dt_boxes=layout)
    assert (result.map, result.warnings) == (PERFECT, ())


@pytest.mark.parametrize(
    ("found", "options", "message"),
    [
        (FOUND, {"class_agnostic": "false"}, "must be True or False"),
        (FOUND, {"as_is": "no"}, "must be True or False"),
        (FOUND, {"gt_format": "yollo"}, "Did you mean 'yolo'"),
        (FOUND, {"gt_format": "voc"}, "Leave out --gt-format"),
        (FOUND, {"dt_format": "yolo"}, "Leave out --dt-format"),
        (FOUND, {"keypoint_sigmas": [0.1]}, "is for poses"),
        (FOUND, {"class_map": "+1"}, "renumbers ids"),
        (FOUND, {"pair_images": "id"}, "Their names do fit: pass --pair-images name"),
        (arrays("xywh"), {"dt_format": "coco"}, "Leave out --dt-format"),
        (arrays("xywh"), {"dt_angles": "degrees"}, "Leave out --dt-angles"),
    ],
)
def test_what_cannot_be_followed_is_refused(found, options, message):
    with refused(message):
        evaluate(TRUTH, found, **options)


def test_a_misspelt_keyword():
    with pytest.raises(TypeError, match="Did you mean 'dt_boxes'"):
        evaluate(TRUTH, FOUND, dt_box="xywh")


@pytest.mark.parametrize(
    "protocol", [name for name in PROTOCOLS if name not in ("dota", "crowdhuman", "citypersons")]
)
def test_ap50_is_there_with_one_threshold(protocol):
    result = evaluate(TRUTH, FOUND[::2], protocol, iou=0.5)
    assert result.metrics["AP50"] == result.map == evaluate(TRUTH, FOUND[::2], protocol).metrics["AP50"]


def test_the_headline_is_the_first_metric_or_the_thresholds_are_refused():
    protocol = replace(PROTOCOLS["coco"], metrics=(Metric("AP50", iou=0.5), Metric("AR", "recall")))
    result = evaluate(TRUTH, FOUND[::2], protocol, iou=0.5)
    assert result.map == evaluate(TRUTH, FOUND[::2]).metrics["AP50"] != result.metrics["AR"]
    with refused("must include 0.5"):
        evaluate(TRUTH, FOUND, protocol, iou=0.6)


def test_a_measure_that_does_not_exist():
    with refused("Unknown measure 'precision'"):
        Metric("P", "precision")


@every_export
def test_tables_that_were_read_score_as_their_sources(tmp_path, export):
    source = export(tmp_path, ALBUM)
    truth, found = read_truth(source), read_detections(FOUND[::2])
    for options in {}, {"ignore": "cat"}, {"protocol": "voc07", "image_list": ["p1", "p2"]}, {}:
        assert (
            evaluate(truth, found, **options).to_json() == evaluate(source, FOUND[::2], **options).to_json()
        )


@pytest.mark.parametrize(
    ("read", "options", "message"),
    [
        (read_truth, {"dt_boxes": "xyxy"}, "--dt-boxes does not apply to the truth alone"),
        (read_detections, {"gt_offset": 1}, "--gt-offset does not apply to the detections alone"),
        (read_detections, {"class_map": {0: 1}}, "--class-map does not apply"),
        (read_detections, {"class_map": "positions"}, "give it together with the truth"),
        (read_truth, {"as_is": True}, "where you score"),
    ],
)
def test_reading_one_side_refuses_what_needs_the_other(read, options, message):
    with refused(message):
        read(FOUND.assign(**{"class": 0}), **options)


@pytest.mark.parametrize("rows", [[True], [99], [0.0], 3, [[0]]])
def test_take_refuses_what_is_neither_flags_nor_positions(rows):
    with refused("`take` needs 21 flags"):
        read_truth(TRUTH).take(rows)
