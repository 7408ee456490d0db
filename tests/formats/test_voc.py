import math

import numpy as np
import pytest

from boxscore import evaluate
from tests.formats.reading import detections_at, objects, saved, truth_at
from tests.refusals import refused

BOX = "<bndbox><xmin>1</xmin><xmax>3.5</xmax><ymin>2</ymin><ymax>4</ymax></bndbox>"
SIZE = "<size><width>64</width><height>48</height></size>"


def annotation(*things, head=SIZE):
    return f"<annotation>{head}{''.join(f'<object>{thing}</object>' for thing in things)}</annotation>"


def test_fields_are_found_by_name_and_difficult_may_be_absent(tmp_path):
    part = "<part><name>tail</name><bndbox><xmin>9</xmin></bndbox></part>"
    things = f"{part}<name> cat\n</name>{BOX}", f"<name>dog</name><difficult>1</difficult>{BOX}"
    saved(tmp_path / "a.xml", annotation(*things, f"<name>cat</name><difficult/>{BOX}"))
    truth = truth_at(tmp_path)
    assert objects(truth) == [("a", name, 1, 2, 3.5, 4) for name in ("cat", "dog", "cat")]
    assert truth.difficult.tolist() == [False, True, False]


def test_a_file_names_its_image_whatever_it_says_inside(tmp_path):
    saved(tmp_path / "day" / "v1.2.XML", "\ufeff" + annotation(head=f"<filename>old.PNG</filename>{SIZE}"))
    saved(tmp_path / "night" / "v1.2.xml", annotation(head="<size><width>0</width></size>").encode("utf-16"))
    saved(tmp_path / "classes.txt", "cat\n")
    saved(tmp_path / "._a.xml", b"\0\5")
    images = truth_at(tmp_path).images
    assert (images.keys, images.file_names) == (["day/v1.2", "night/v1.2"], ["day/v1.2.PNG", "night/v1.2"])
    np.testing.assert_equal(images.sizes, [[64, 48], [np.nan, np.nan]])


def test_a_root_with_several_splits_needs_an_image_list(tmp_path):
    for name in "ab":
        saved(tmp_path / "Annotations" / f"{name}.xml", annotation())
    assert truth_at(tmp_path).images.keys == ["a", "b"]
    split = saved(tmp_path / "ImageSets" / "Main" / "val.txt", "b\n")
    with refused(r"--image-list.*val\.txt"):
        truth_at(tmp_path)
    assert truth_at(tmp_path, image_list=split).source.format == "voc"


def test_rotated_boxes(tmp_path):
    turned = f"<robndbox><cx>10</cx><cy>20</cy><w>8</w><h>4</h><angle>{math.pi / 2}</angle></robndbox>"
    truth = truth_at(saved(tmp_path / "a.xml", annotation(f"<name>ship</name>{turned}")), iou_type="obb")
    np.testing.assert_allclose(truth.quads, [[[12, 16], [12, 24], [8, 24], [8, 16]]])
    np.testing.assert_allclose(truth.boxes.xyxy, [[8, 16, 12, 24]])


def test_detections_need_scores(tmp_path):
    path = saved(tmp_path / "a.xml", annotation(f"<name>cat</name><confidence>0.5</confidence>{BOX}"))
    assert detections_at(path).score.tolist() == [0.5]
    with refused(r"object 1: there is no score.*swapped"):
        detections_at(saved(path, annotation(f"<name>cat</name>{BOX}")))


@pytest.mark.parametrize(
    ("content", "message"),
    [
        (annotation(f"<name>cat</name>{BOX}", BOX), r"b\.xml, object 2: the class name is missing"),
        (annotation("<name>cat</name>"), "object 1: bndbox is missing"),
        (annotation(f"<name>cat</name>{BOX.replace('3.5', 'NaN')}"), "xmax must be a finite number"),
        (annotation(f"<name>cat</name><difficult>2</difficult>{BOX}"), "difficult must be 0 or 1"),
        (annotation()[:-5], r"b\.xml: this is not valid XML"),
        ("", r"b\.xml: this is not valid XML"),
        ("<project/>", "found <project>"),
    ],
)
def test_bad_input_is_refused_with_its_place(tmp_path, content, message):
    saved(tmp_path / "a.xml", annotation())
    saved(tmp_path / "b.xml", content)
    with refused(message):
        truth_at(tmp_path)


@pytest.mark.parametrize("encoding", ["utf-8", "utf-16"])
def test_entities_are_refused_before_they_grow(tmp_path, encoding):
    entities = "".join(f'<!ENTITY e{level + 1} "{f"&e{level};" * 10}">' for level in range(10))
    text = f'<!DOCTYPE annotation [<!ENTITY e0 "ha">{entities}]><annotation>&e10;</annotation>'
    with refused("declares entities"):
        truth_at(saved(tmp_path / "a.xml", text.encode(encoding)))


def test_difficult_marked_only_where_set_scores_as_the_devkit_does(tmp_path):
    def thing(name, left, difficult=""):
        box = f"<xmin>{left}</xmin><xmax>{left + 9}</xmax><ymin>1</ymin><ymax>10</ymax>"
        return f"<name>{name}</name>{difficult}<bndbox>{box}</bndbox>"

    hard = "<difficult>1</difficult>"
    things = thing("cup", 1), thing("cup", 21, hard), thing("cup", 41), thing("fork", 61, hard)
    saved(tmp_path / "gt" / "a.xml", annotation(*things))
    saved(tmp_path / "dt" / "a.txt", "cup 0.9 21 1 30 10\ncup 0.8 1 1 10 10\n")
    # The hit on the difficult cup is ignored, one of two cups is found, and forks have no AP.
    assert evaluate(tmp_path / "gt", tmp_path / "dt", "voc12").map == 0.5
