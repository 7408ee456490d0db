"""Every box protocol but COCO's against its slow, obvious twin."""

import math
from dataclasses import replace
from functools import partial

import numpy as np
import pytest
from hypothesis import example, given
from hypothesis import strategies as st

import boxscore
from boxscore.protocols.benchmarks import LVIS, LVIS_FIXED, PROTOCOLS
from boxscore.tables.catalogues import ImageLabels, Presence
from tests.oracles import imagenet, lvis, openimages, ultralytics, voc
from tests.oracles.common import capped, mean
from tests.scenes import CLASS_IDS, class_name, close_calls, scenes

NAMES = {class_id: class_name(class_id) for class_id in CLASS_IDS}
LVIS_LISTS = ("neg_category_ids", "not_exhaustive_category_ids")
FACTS = {"present": Presence.PRESENT, "absent": Presence.ABSENT, "blacklisted": Presence.BLACKLISTED}

exactly = partial(pytest.approx, abs=1e-12, nan_ok=True)
thresholds = st.sampled_from([0.5, 0.25, 1 / 3, 0.75, 1.0])
caps = st.sampled_from([300, 1, 3, 8])


def as_tables(truth, detections):
    """Convert a scene, with the flags and facts that COCO files cannot hold."""

    def columns(records, **fields):
        fields |= {"images": "image_id", "labels": "category_id", "boxes": "bbox"}
        values = {name: [record.get(key, 0) for record in records] for name, key in fields.items()}
        return values | {"layout": "xywh", "names": NAMES}

    table = boxscore.Truth.from_arrays(
        **columns(truth["annotations"], crowd="iscrowd", difficult="difficult"),
        all_images=[image["id"] for image in truth["images"]],
    )
    rows = [
        (list(table.images.keys).index(image["id"]), list(table.classes.keys).index(class_id), presence)
        for image in truth["images"]
        for field, presence in FACTS.items()
        for class_id in image.get(field, ())
    ]
    image, label, presence = np.array(rows, np.int32).reshape(-1, 3).T.copy()
    table = replace(table, image_labels=ImageLabels(image, label, presence.astype(np.uint8)))
    return table, boxscore.Detections.from_arrays(**columns(detections, scores="score"))


def assert_aps(result, expected):
    assert {name: result.classes[name].ap for name in expected} == exactly(expected)
    assert result.map == exactly(mean(expected.values()))


@pytest.mark.parametrize("edition", ["voc07", "voc12"])
@given(scenes(flags=("iscrowd", "difficult")), thresholds, st.dictionaries(st.just(NAMES[1]), thresholds))
def test_voc(edition, scene, threshold, own_thresholds):
    protocol = replace(
        PROTOCOLS[edition], iou_thresholds=(threshold,), class_iou=tuple(own_thresholds.items())
    )
    expected = voc.class_aps(*scene, edition, dict.fromkeys(NAMES.values(), threshold) | own_thresholds)
    assert_aps(boxscore.evaluate(*as_tables(*scene), protocol=protocol), expected)


@given(scenes(flags=(), image_lists=("blacklisted",)))
@example(close_calls(["blacklisted"]))
def test_imagenet(scene):
    result = boxscore.evaluate(*as_tables(*scene), protocol="imagenet")
    expected = imagenet.class_aps(*scene)
    assert_aps(result, expected)
    defined = [ap for ap in expected.values() if not math.isnan(ap)]
    assert result.metrics["medianAP"] == exactly(np.median(defined) if defined else math.nan)


@given(scenes(image_lists=("present", "absent")))
@example(close_calls(["present", "absent"]))
def test_open_images(scene):
    assert_aps(boxscore.evaluate(*as_tables(*scene), protocol="openimages"), openimages.class_aps(*scene))


@pytest.mark.parametrize("name", ["ultralytics", "ultralytics-8.3"])
@given(scenes(), caps)
def test_ultralytics(name, scene, cap):
    truth, detections = scene
    result = boxscore.evaluate(*as_tables(*scene), protocol=replace(PROTOCOLS[name], max_dets_per_image=cap))
    old = name.endswith("8.3")
    assert_aps(result, ultralytics.class_aps(truth, capped(detections, "image_id", cap), old))


@pytest.mark.parametrize(
    ("protocol", "setting", "capped_by"),
    [(LVIS, "max_dets_per_image", "image_id"), (LVIS_FIXED, "max_dets_per_class", "category_id")],
    ids=["lvis", "lvis-fixed"],
)
@given(scenes(flags=("ignore",), image_lists=LVIS_LISTS), caps)
@example(close_calls(LVIS_LISTS), 300)
def test_lvis(protocol, setting, capped_by, scene, cap):
    truth, detections = scene
    for category, frequency in zip(truth["categories"], "rcf", strict=True):
        category["frequency"] = frequency
    result = boxscore.evaluate(truth, detections, protocol=replace(protocol, **{setting: cap}))
    assert list(result.metrics.values()) == exactly(lvis.metrics(truth, capped(detections, capped_by, cap)))
