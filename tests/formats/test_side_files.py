import json

import pytest

from boxscore.formats.side_files.blacklist import with_blacklist
from boxscore.formats.side_files.hierarchy import expanded
from boxscore.formats.side_files.image_labels import with_image_labels
from boxscore.tables.catalogues import Presence
from tests.formats.reading import detections_at, objects, saved, truth_at
from tests.refusals import refused

BOXES = (
    "ImageID,Source,LabelName,Confidence,XMin,XMax,YMin,YMax,IsGroupOf\n"
    "a,x,dog,1,0,1,0,1,1\nb,x,animal,1,0,1,0,1,0\n"
)


def node(name, *children):
    return {"LabelName": name, "Subcategory": list(children)}


HIERARCHY = node("root", node("animal", node("dog"), node("bird")), node("pet", node("dog")))


@pytest.fixture
def truth(tmp_path):
    return truth_at(saved(tmp_path / "boxes.csv", BOXES))


def facts_of(truth):
    rows = zip(truth.image_labels.image, truth.image_labels.label, truth.image_labels.presence, strict=True)
    return {
        (truth.images.keys[image], truth.classes.name(label), Presence(presence))
        for image, label, presence in rows
    }


def labelled(truth, folder, rows):
    return with_image_labels(truth, saved(folder / "labels.csv", "ImageID,LabelName,Confidence\n" + rows))


def test_open_images_boxes_are_normalised_and_no_detections(truth, tmp_path):
    assert (truth.source.format, truth.boxes.normalised) == ("openimages", True)
    assert truth.crowd.tolist() == [True, False]
    with refused("swapped"):
        detections_at(tmp_path / "boxes.csv")


def test_image_labels_add_images_and_classes(truth, tmp_path):
    truth = labelled(truth, tmp_path, "a,dog,1\nc,bird,0\n")
    assert facts_of(truth) == {("a", "dog", Presence.PRESENT), ("c", "bird", Presence.ABSENT)}
    assert truth.images.keys == ["a", "b", "c"]


@pytest.mark.parametrize(
    ("rows", "message"),
    [
        ("a,dog,0.7\n", "line 2.*human-verified"),
        ("z,dog,1\n", "none of its images"),
        ("a,/m/0bt9lr,1\n", "its classes"),
    ],
)
def test_image_labels_that_do_not_fit(truth, tmp_path, rows, message):
    with refused(message):
        labelled(truth, tmp_path, rows)


def test_objects_and_positive_labels_go_up_and_negative_labels_down(truth, tmp_path):
    path = saved(tmp_path / "hierarchy.json", json.dumps(HIERARCHY))
    once = expanded(labelled(truth, tmp_path, "a,dog,1\nc,animal,0\n"), path)
    assert sorted(row[:2] for row in objects(once)) == [
        ("a", "animal"),
        ("a", "dog"),
        ("a", "pet"),
        ("b", "animal"),
    ]
    assert once.crowd.tolist() == [True, True, True, False]
    assert facts_of(once) == {
        *(("a", name, Presence.PRESENT) for name in ("dog", "animal", "pet")),
        *(("c", name, Presence.ABSENT) for name in ("animal", "dog", "bird")),
    }
    assert objects(expanded(once, path)) == objects(once)


@pytest.mark.parametrize(
    ("content", "message"), [([1], "nested JSON"), (node("root", node("/m/01")), "not those of the truth")]
)
def test_a_hierarchy_that_does_not_fit(truth, tmp_path, content, message):
    with refused(message):
        expanded(truth, saved(tmp_path / "hierarchy.json", json.dumps(content)))


def test_expansion_agrees_with_the_challenge_tool(reference):
    folder = reference / "openimages"

    def read(suffix):
        return with_image_labels(truth_at(folder / f"boxes{suffix}.csv"), folder / f"labels{suffix}.csv")

    theirs = read("_expanded")
    for ours in expanded(read(""), folder / "hierarchy.json"), expanded(theirs, folder / "hierarchy.json"):
        assert sorted(objects(ours)) == sorted(objects(theirs))
        assert facts_of(ours) == facts_of(theirs)


def test_a_blacklist_numbers_images_by_the_image_list(truth, tmp_path):
    blacklist = saved(tmp_path / "blacklist.txt", "7 dog\r\n\r\n9 dog\r\n")
    image_list = saved(tmp_path / "val.txt", "a 3\nb 7\n")
    assert facts_of(with_blacklist(truth, blacklist, image_list)) == {("b", "dog", Presence.BLACKLISTED)}
    with refused(r"no image '7'.*--image-list"):
        with_blacklist(truth, blacklist, None)
