"""What tools and people commonly do to their files, and options that must not be dropped."""

import json
from dataclasses import replace

import numpy as np
import pytest

from boxscore import check, convert, evaluate, read_detections, read_truth
from tests.formats.reading import saved
from tests.loading.exports import (
    EXPORTS,
    PERFECT,
    Picture,
    Thing,
    album,
    coco_of,
    every_export,
    found_in,
    frame_of,
)
from tests.refusals import refused

ALBUM = album()
FOUND = found_in(ALBUM)


def uploaded(pictures, seed):
    rng = np.random.default_rng(seed)
    return [replace(picture, stem=f"{rng.bytes(4).hex()}-{picture.stem}") for picture in pictures]


@every_export
def test_upload_prefixes_on_either_side_or_both(tmp_path, export):
    first, second = uploaded(ALBUM, 1), uploaded(ALBUM, 2)
    for at, (truth, found) in enumerate([(first, ALBUM), (ALBUM, first), (first, first), (first, second)]):
        assert evaluate(export(tmp_path / str(at), truth), found_in(found)).map == PERFECT


def dragged(order):
    thing = ALBUM[0].things[0]
    turned = Thing(thing.label, [thing.box[at] for at in order])
    return [Picture(ALBUM[0].stem, [turned, *ALBUM[0].things[1:]]), *ALBUM[1:]]


@every_export
def test_a_box_dragged_past_its_edge_in_label_studio(tmp_path, export):
    for at, order in enumerate([(2, 1, 0, 3), (2, 3, 0, 1)]):
        assert evaluate(export(tmp_path / str(at), uploaded(dragged(order), 1)), FOUND).map == PERFECT


def test_label_studios_coco_is_known_without_prefixes():
    truth = coco_of(dragged((0, 3, 2, 1)))
    for record in truth["annotations"]:
        record["area"] = record["bbox"][2] * record["bbox"][3]
    assert evaluate(truth | {"info": {"contributor": "Label Studio"}}, FOUND).map == PERFECT
    with refused("negative width or height"):
        evaluate(truth, FOUND)


def results(ids, names):
    truth = coco_of(ALBUM)
    return truth, [
        each
        | {"score": 0.5, "category_id": ids[each["category_id"]], "category_name": names[each["category_id"]]}
        for each in truth["annotations"]
    ]


@pytest.mark.parametrize(
    ("ids", "names", "words"),
    [
        ([1, 2, 3], ["cat", "dog", "owl"], "pair by `category_name`"),
        ([2, 0, 1], ["cat", "dog", "owl"], "pair by `category_name`"),
        ([0, 1, 2], ["LABEL_0", "LABEL_1", "LABEL_2"], ""),
        ([0, 1, 2], ["cat", "hound", "owl"], "pair by id: hound as dog"),
    ],
)
def test_results_with_class_names(ids, names, words):
    truth, found = results(ids, names)
    for given in found, read_detections(found):
        result = evaluate(truth, given)
        assert result.map == PERFECT
        assert words in " ".join(result.assumptions + result.warnings)


def test_class_maps_beside_stated_names():
    assert evaluate(*results([1, 2, 3], ["owl", "cat", "dog"]), class_map=-1).map == PERFECT
    assert evaluate(*results([1, 2, 3], ["cat", "hound", "owl"]), class_map="hound=dog").map == PERFECT


@pytest.mark.parametrize(
    ("encoding", "name"),
    [("GBK", "甲虫"), ("Shift_JIS", "ねこ"), ("EUC-KR", "개"), ("utf8", "猫"), ("cp1251", "ёж")],
)
def test_xml_in_the_encoding_that_it_declares(tmp_path, encoding, name):
    for format_name in "voc", "cvat":
        path = EXPORTS[format_name](tmp_path / format_name, [Picture("a", [Thing(name, [1, 1, 9, 9])])])
        file = path / "a.xml" if path.is_dir() else path
        saved(file, f'<?xml version="1.0" encoding="{encoding}"?>{file.read_text("utf-8")}'.encode(encoding))
        assert read_truth(path).classes.keys == [name]


@pytest.mark.parametrize(
    ("encoding", "rest", "words"),
    [
        ("GBK", b"\xff", "not valid XML"),
        ("zip", b"", "not valid XML"),
        ("UTF-7", b"+ADw-!ENTITY", "entities"),
    ],
)
def test_faulty_encodings(tmp_path, encoding, rest, words):
    with refused(words):
        read_truth(
            saved(
                tmp_path / "a.xml",
                f"<?xml version='1.0' encoding='{encoding}'?><annotation/>".encode() + rest,
            )
        )


@every_export
def test_a_name_in_two_compositions_is_one_class(tmp_path, export):
    truth, found = album(labels=["caf\u00e9", "cafe\u0301"]), album(labels=["cafe\u0301", "caf\u00e9"])
    result = evaluate(export(tmp_path, truth), found_in(found))
    assert (result.map, len(result.classes)) == (PERFECT, 1)


def tilted(**fields):
    return [Picture("a", [Thing("ship", [150, 75, 250, 125], fields)])]


@every_export
@pytest.mark.parametrize("field", ["angle", "theta"])
def test_an_angle_is_followed_in_every_format(tmp_path, export, field):
    truth = export(tmp_path, tilted(**{field: 90}))
    with refused(f"{field}` holds values.*--gt-angles degrees"):
        read_truth(truth)
    assert read_truth(truth, gt_angles="degrees").boxes.xyxy[0] == pytest.approx([175, 50, 225, 150])
    upright = read_truth(truth, gt_angles="none")
    assert upright.boxes.xyxy[0] == pytest.approx([150, 75, 250, 125])
    assert upright.attributes[field].tolist() == [90]


@pytest.mark.parametrize("format_name", ["cvat", "labelme", "label-studio"])
def test_a_users_own_rotation(tmp_path, format_name):
    truth = EXPORTS[format_name](tmp_path, tilted(rotation=-np.degrees(np.arcsin(0.6)).item()))
    quad = read_truth(truth, gt_angles="degrees-ccw", iou_type="obb").quads[0]
    assert quad == pytest.approx(np.array([[175, 50], [255, 110], [225, 150], [145, 90]]))


def test_cvats_rotation_hides_no_other_angle():
    truth = coco_of(tilted(rotation=0, angle=np.pi / 2), nested=True)
    assert read_truth(truth, gt_angles="radians").boxes.xyxy[0] == pytest.approx([175, 50, 225, 150])


@every_export
def test_a_unit_that_no_field_follows_is_refused(tmp_path, export):
    with refused("no field of numbers.*Leave out --gt-angles"):
        read_truth(export(tmp_path / "a", tilted(angle="front")), gt_angles="degrees")
    assert len(read_truth(export(tmp_path / "b", tilted(angle=0)), gt_angles="degrees")) == 1


def test_a_drawn_turn_takes_no_other_unit(tmp_path):
    box = '<box label="a" xtl="0" ytl="2" xbr="8" ybr="6" rotation="90"/>'
    truth = saved(tmp_path / "a.xml", f'<annotations><image name="a">{box}</image></annotations>')
    assert read_truth(truth, gt_angles="degrees").boxes.xyxy[0] == pytest.approx([2, 0, 6, 8])
    with refused("Leave out --gt-angles"):
        read_truth(truth, gt_angles="radians")


def test_names_that_are_not_needed_are_reported():
    names = ["cat", "dog", "owl"]
    for truth in coco_of(ALBUM), frame_of(ALBUM):
        assert "`names` was not needed" in evaluate(truth, FOUND, names=names).warnings[0]
        assert "`names` was not needed" in read_truth(truth, names=names).source.warnings[0]
    truth, found = (
        each.assign(**{"class": each["class"].map(names.index)}) for each in (frame_of(ALBUM), FOUND)
    )
    for pair in (truth, FOUND), (frame_of(ALBUM), found):
        assert evaluate(*pair, names=names).warnings == ()


def test_voc_keeps_the_attributes_of_classes(tmp_path):
    truth = coco_of(ALBUM)
    truth["categories"] = [each | {"supercategory": "animal"} for each in truth["categories"]]
    convert(truth, tmp_path / "out", "voc")
    assert set(read_truth(tmp_path / "out").attributes["supercategory"]) == {"animal"}


def test_check_goes_on_past_shapes_without_four_corners(tmp_path):
    shapes = [{"label": "a", "points": [[0, 0], [9, 0], [9, 9], [0, 9]][:count]} for count in (3, 4, 3)]
    found = check(saved(tmp_path / "a.json", json.dumps({"shapes": shapes})), iou_type="obb")
    assert "see also shape 3" in found.problems[0].message
    assert found.truth.rows == 1
