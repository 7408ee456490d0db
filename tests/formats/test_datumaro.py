import json

import numpy as np
import pytest

from boxscore import evaluate, read_detections, read_truth
from boxscore.geometry.masks import dense
from boxscore.tables.masks import encode_dense
from tests.formats.reading import objects, saved
from tests.refusals import refused

BOX = {"type": "bbox", "label_id": 1, "bbox": [2, 1, 6, 4], "group": 0, "id": 0}
TRIANGLE = {"type": "polygon", "label_id": 0, "points": [10, 1, 16, 1, 16, 7]}


def item(key, *annotations, **fields):
    return {
        "id": key,
        "annotations": annotations,
        "image": {"path": "/x/y_z.png", "size": [10, 20]},
        **fields,
    }


def subset(path, *items):
    labels = [{"name": name, "parent": ""} for name in ("cat", "dog")]
    return saved(path, json.dumps({"info": {}, "categories": {"label": {"labels": labels}}, "items": items}))


def mask(pixels, **fields):
    rle = {"size": pixels.shape, "counts": encode_dense([pixels]).strings.row(0).tobytes().decode()}
    return {"type": "mask", "label_id": 0, "rle": rle, **fields}


def test_shapes_fields_and_sizes(tmp_path):
    crowd = BOX | {"attributes": {"is_crowd": True, "occluded": True, "rotation": 90.0}}
    oval = {"type": "ellipse", "label_id": 0, "points": [2, 2, 10, 6]}
    others = {"type": "label", "label_id": 0}, {"type": "points", "label_id": 0, "points": [1, 1]}
    path = subset(
        tmp_path / "a.json", item("day/a", crowd, TRIANGLE, oval, *others, attr={"frame": 3}), item("b")
    )
    truth = read_truth(path)
    assert truth.source.format == "datumaro"
    assert (truth.images.all_names(), truth.images.sizes.tolist()) == (["day/a.png", "b.png"], [[20, 10]] * 2)
    assert truth.boxes.xyxy == pytest.approx(np.array([[3, 0, 7, 6], [10, 1, 16, 7], [2, 2, 10, 6]]))
    assert [row[1] for row in objects(truth)] == ["dog", "cat", "cat"]
    assert truth.crowd.tolist() == [True, False, False]
    assert (truth.attributes["occluded"][0], truth.images.attributes["frame"][0]) == (True, 3)
    assert "rotation" not in truth.attributes
    (warning,) = truth.source.warnings
    assert "1 of the kind 'points'." in warning


def test_masks_and_groups(tmp_path):
    first, second = np.zeros((2, 10, 20), np.bool_)
    first[2:5, 3:9], first[3, 4], second[6:, 12:14], second[0, 14] = True, False, True, True
    parts = mask(first, group=1), mask(second, group=1), mask(second), mask(first & second)
    path = subset(tmp_path / "a.json", item("a", *parts, image=None))
    assert objects(read_truth(path)) == [("a", "cat", 3, 0, 15, 10), ("a", "cat", 12, 0, 15, 10)]
    truth = read_truth(path, iou_type="segm")
    np.testing.assert_equal([dense(truth, 0), dense(truth, 1)], [first | second, second])


def test_a_folder_holds_splits(tmp_path):
    subset(tmp_path / "gt/annotations/train.json", item("a", BOX), item("b", BOX))
    subset(tmp_path / "gt/annotations/val.json", item("c", TRIANGLE), item("d", TRIANGLE))
    scored = {"attributes": {"score": 0.5}}
    subset(tmp_path / "dt/annotations/default.json", item("c", TRIANGLE | scored), item("a", BOX | scored))
    with refused("several splits.*--split val"):
        read_truth(tmp_path / "gt")
    assert read_detections(tmp_path / "dt").score.tolist() == [0.5, 0.5]
    result = evaluate(tmp_path / "gt", tmp_path / "dt", "voc12", split="val")
    assert (result.map, result.image_count) == (0.5, 2)
    assert not any("no file" in warning for warning in result.warnings)


@pytest.mark.parametrize(
    ("fault", "words"),
    [
        ({"label_id": 2}, "label_id must be a position"),
        ({"label_id": -1}, "label_id must be a position"),
        ({"bbox": [1, 2, 3]}, "bbox must be four numbers"),
        ({"type": "blob"}, "the type 'blob'"),
        ({"type": "mask", "rle": {"size": [10, 20], "counts": "12"}}, "run"),
        (mask(np.ones((3, 3), np.bool_)), "a mask is 3 x 3 pixels, but its image is 20 x 10"),
    ],
)
def test_a_faulty_annotation_is_named(tmp_path, fault, words):
    with refused(rf"a\.json, annotation 2: .*{words}"):
        read_truth(subset(tmp_path / "a.json", item("a", BOX), item("b", BOX | fault)), iou_type="segm")
