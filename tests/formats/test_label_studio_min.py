import json

from boxscore import read_truth
from tests.formats.reading import objects, saved
from tests.refusals import refused

SIZE = {"original_width": 200, "original_height": 100}
PLACE = {"x": 10, "y": 20, "width": 30, "height": 40, "rotation": 0, **SIZE}


def record(task, image, **fields):
    return {"image": image, "id": task, "annotator": 1, "annotation_id": task, "lead_time": 2.5, **fields}


def truth_of(folder, *records):
    return read_truth(saved(folder / "a.json", json.dumps(records)))


def test_annotators_empty_images_and_unannotated_tasks(tmp_path):
    triangle = {"points": [[0, 0], [50, 0], [50, 50]], "polygonlabels": ["dog"], **SIZE}
    truth = truth_of(
        tmp_path,
        record(1, "a.jpg", label=[triangle], updated_at="2024-02", weather="rain"),
        record(1, "a.jpg", label=[triangle | {"polygonlabels": ["old"]}], updated_at="2024-01"),
        record(2, "b.jpg", people=[{"name": "Ann"}]),
        record(3, "c.jpg", annotation_id=None),
    )
    assert (objects(truth), truth.images.keys) == ([("a", "dog", 0, 0, 100, 50)], ["a", "b"])
    assert truth.images.attributes["weather"].tolist() == ["rain", None]
    unlabelled, contested = truth.source.warnings
    assert "c.jpg" in unlabelled
    assert "a.jpg" in contested


def test_the_controls_of_a_region_are_joined_by_its_place(tmp_path):
    labels = [PLACE | {"labels": [name]} for name in ("cat", "dog")]
    truth = truth_of(tmp_path, record(1, "a.jpg", box=[PLACE] * 2, kind=labels, age=[PLACE | {"number": 3}]))
    assert objects(truth) == [("a", name, 20, 20, 80, 60) for name in ("cat", "dog")]
    assert truth.attributes["age"].tolist() == [3, None]


def test_a_flag_that_has_lost_its_region_is_reported(tmp_path):
    truth = truth_of(tmp_path, record(1, "a.jpg", label=[PLACE | {"labels": ["cat"]}], difficult="yes"))
    assert truth.difficult is None
    assert "difficult plays no part" in truth.source.warnings[0]


def test_a_faulty_region_is_named(tmp_path):
    with refused("task 2: x must be a finite number"):
        truth_of(tmp_path, record(1, "a.jpg"), record(2, "b.jpg", label=[PLACE | {"x": "left"}]))


def test_uploads_of_one_name_keep_their_prefixes(tmp_path):
    names = "0a1b2c3d-a", "1a1b2c3d-a", "2a1b2c3d-b"
    truth = truth_of(
        tmp_path, *(record(task, f"/data/upload/1/{name}.jpg") for task, name in enumerate(names))
    )
    assert truth.images.all_names() == ["0a1b2c3d-a.jpg", "1a1b2c3d-a.jpg", "b.jpg"]
