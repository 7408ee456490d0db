import pytest

import boxscore
from boxscore import Detections, Truth
from tests.loading.checks.street import coco, street, write_clean
from tests.refusals import refused

TRUTH, FOUND = street()
CLEAN = boxscore.evaluate(coco(TRUTH), coco(FOUND)).map
STRAY = {"image_id": 9041, "category_id": 0, "bbox": [1, 1, 9, 9], "score": 1}


def one_box_each(truth_images, found_images, truth_label="cat", found_label="cat", names=None):
    def columns(images, label):
        return {"images": images, "labels": [label] * len(images), "boxes": [[0, 0, 9, 9]] * len(images)}

    return (
        Truth.from_arrays(**columns(truth_images, truth_label), names=names),
        Detections.from_arrays(**columns(found_images, found_label), scores=[0.5] * len(found_images)),
    )


@pytest.mark.parametrize("spell", [str, "shed_{}".format, lambda key: 2**63 - 40 + key])
def test_any_kind_of_id(spell):
    truth, found = coco(TRUTH), coco(FOUND)
    for records, field in (truth["images"], "id"), (truth["annotations"], "image_id"), (found, "image_id"):
        for record in records:
            record[field] = spell(record[field])
    assert boxscore.evaluate(truth, found).map == CLEAN


def test_unknown_images():
    inputs = coco(TRUTH), [*coco(FOUND), STRAY]
    with refused(r"9041.*--unknown-images"):
        boxscore.evaluate(*inputs)
    assert boxscore.evaluate(*inputs, unknown_images="drop").map == CLEAN
    assert boxscore.evaluate(*inputs, unknown_images="background").map < CLEAN
    assert boxscore.evaluate(*inputs, image_list=range(30)).map == CLEAN


@pytest.mark.parametrize("rule", [None, "drop"])
def test_no_image_in_common(rule):
    with refused("no image in common"):
        boxscore.evaluate(coco(TRUTH), [STRAY], unknown_images=rule)


@pytest.mark.parametrize("rule", [None, "drop", "background"])
@pytest.mark.parametrize(
    "sides", [(["day/a", "night/a", "b"], ["a", "b"]), (["a", "b"], ["day/a", "night/a", "b"])]
)
def test_a_stem_in_two_folders(sides, rule):
    with refused(r"cannot tell.*day/a, night/a"):
        boxscore.evaluate(*one_box_each(*sides), unknown_images=rule)


def test_renamed_pictures():
    renamed = coco(TRUTH) | {"annotations": coco(FOUND)}
    for image in renamed["images"]:
        image["file_name"] = f"new_{image['file_name']}"
    with refused("--pair-images id"):
        boxscore.evaluate(coco(TRUTH), renamed)
    assert boxscore.evaluate(coco(TRUTH), renamed, pair_images="id").map == CLEAN


def test_ids_that_are_really_stems():
    truth = coco(TRUTH)
    for image in truth["images"]:
        image["file_name"] = f"{29 - image['id']:04}.jpg"
    assert boxscore.evaluate(truth, coco(FOUND)).map == CLEAN
    by_stem = [record | {"image_id": 29 - record["image_id"]} for record in coco(FOUND)]
    with refused("--pair-images name"):
        boxscore.evaluate(truth, by_stem)
    assert boxscore.evaluate(truth, by_stem, pair_images="name").map == CLEAN


def test_pictures_of_another_size():
    resized = coco(TRUTH) | {"annotations": coco(FOUND)}
    resized["images"][3]["height"] = 640
    assert "shot3.jpg is 640 x 640 against 640 x 480" in boxscore.evaluate(coco(TRUTH), resized).warnings[0]


def test_only_listed_images_need_a_size(tmp_path):
    truth = coco(TRUTH)
    del truth["images"][0]["width"]
    found = write_clean(FOUND, tmp_path / "dt", "yolo")
    with refused(r"shot0.*--images"):
        boxscore.evaluate(truth, found)
    assert boxscore.evaluate(truth, found, image_list=[1, 2]).image_count == 2


def test_an_unused_parent_with_its_childs_name():
    inputs = one_box_each(["a"], ["a"], truth_label=1, found_label="cars", names=["cars", "cars"])
    assert boxscore.evaluate(*inputs).classes["cars"].ap == pytest.approx(1)


def test_a_name_that_two_classes_share():
    truth = Truth.from_arrays(images=["a", "a"], labels=[0, 1], boxes=[[0, 0, 9, 9]] * 2, names=["crane"] * 2)
    found = one_box_each(["a"], ["a"], found_label="crane")[1]
    with refused(r"id 0.*id 1.*--class-map"):
        boxscore.evaluate(truth, found)
    assert boxscore.evaluate(truth, found, class_map="crane=1").classes["crane (1)"].ap == pytest.approx(1)


@pytest.mark.parametrize(("labels", "flag"), [(("cat", 0), "--dt-names"), ((0, "cat"), "with --names")])
def test_numbers_against_names(labels, flag):
    names = {"cat": ["cat", "dog"], 0: [0, 1]}[labels[0]]
    truth = Truth.from_arrays(images=["a", "a"], labels=names, boxes=[[0, 0, 9, 9]] * 2)
    with refused(flag):
        boxscore.evaluate(truth, one_box_each(["a"], ["a"], *labels)[1])


def test_a_class_that_the_truth_lacks():
    result = boxscore.evaluate(coco(TRUTH), [*coco(FOUND), STRAY | {"image_id": 0, "category_id": 77}])
    assert result.map == CLEAN
    assert "(77)" in result.warnings[0]


def test_one_id_for_two_file_names():
    truth = Truth.from_arrays(images=["7", "07"], labels=[0, 0], boxes=[[0, 0, 9, 9], [50, 50, 59, 59]])
    found = [
        STRAY | {"image_id": 7, "file_name": name, "bbox": [at, at, 9, 9]}
        for name, at in (("7.jpg", 0), ("07.jpg", 50))
    ]
    assert boxscore.evaluate(truth, found).map == pytest.approx(1)


@pytest.mark.parametrize(
    ("ids", "hint"), [([0, 1, 2], "too low"), ([2, 3, 4], "too high"), ([1, 2, 9], None)]
)
def test_image_ids_that_may_be_one_off(ids, hint):
    columns = {"labels": [0] * 3, "boxes": [[0, 0, 9, 9]] * 3}
    truth = Truth.from_arrays(images=[1, 2, 3], **columns)
    with refused(hint or r"hold no objects\.$"):
        boxscore.evaluate(truth, Detections.from_arrays(images=ids, scores=[1] * 3, **columns))
