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


def test_a_root_with_several_splits_needs_a_choice(tmp_path):
    for name in "ab":
        saved(tmp_path / "Annotations" / f"{name}.xml", annotation())
    assert truth_at(tmp_path).images.keys == ["a", "b"]
    split = saved(tmp_path / "ImageSets" / "Main" / "val.txt", "b\n")
    with refused(r"--split \(val, or all\).*--image-list.*val\.txt"):
        truth_at(tmp_path)
    assert truth_at(tmp_path, image_list=split).source.format == "voc"


@pytest.fixture
def root(tmp_path):
    for name in "abc":
        saved(tmp_path / "Annotations" / f"{name}.xml", annotation(f"<name>{name}</name>{BOX}"))
    lists = {"Train": "a\n", "val": "c\r\nb.jpg\n", "a_val": "b -1\nc 1\n", "more": "a\nz\n", "test": "y\n"}
    for name, text in lists.items():
        saved(tmp_path / "ImageSets" / "Main" / f"{name}.txt", text)
    return tmp_path


@pytest.mark.parametrize(
    ("split", "keys", "splits", "others"),
    [
        ("val", "bc", ["val", "val"], ["a"]),
        ("val, Train", "abc", ["Train", "val", "val"], []),
        ("a_val", "bc", ["a_val", "a_val"], ["a"]),
        ("more", "az", ["more", "more"], ["b", "c"]),
        ("all", "abc", None, None),
    ],
)
def test_splits_of_a_root(root, split, keys, splits, others):
    truth = truth_at(root, split=split)
    assert (truth.images.keys, truth.images.splits) == (list(keys), splits)
    assert [row[0] for row in objects(truth)] == list(keys.removesuffix("z"))
    assert (None if truth.other_images is None else truth.other_images.keys) == others
    assert bool(truth.source.warnings) == ("z" in keys)


def test_only_the_files_of_a_split_are_read(root):
    saved(root / "Annotations" / "a.xml", "damaged")
    assert len(truth_at(root, split="val")) == 2


@pytest.mark.parametrize(
    ("split", "message"),
    [
        (None, r"--split \(Train, more, test, val, or all\)"),
        ("vall", "Unknown split 'vall'.*Choose from: Train, more, test, val, all"),
        ("../Main/val", "Unknown split"),
        ("test", r"test\.txt: none of its images has a file"),
    ],
)
def test_splits_that_are_refused(root, split, message):
    with refused(message):
        truth_at(root, split=split)


def tags(**values):
    return "".join(f"<{tag}>{value}</{tag}>" for tag, value in values.items())


def custom(**values):
    return tags(attributes="".join(tags(attribute=tags(name=name, value=values[name])) for name in values))


UPRIGHT = tags(bndbox=tags(xmin=6, ymin=18, xmax=14, ymax=22))
TURNED = [12, 16, 12, 24, 8, 24, 8, 16]
NAMED = [f"{axis}_{end}" for end in ("left_top", "right_top", "right_bottom", "left_bottom") for axis in "xy"]


def numbered(points, first=1):
    return tags(**{f"{'xy'[at % 2]}{first + at // 2}": value for at, value in enumerate(points)})


@pytest.mark.parametrize(
    "shape",
    [
        UPRIGHT + custom(rotation=90.0),
        tags(robndbox=tags(**dict(zip(NAMED, TURNED, strict=True))), angle=7),
        tags(rotated_bndbox=tags(rotated_bbox_theta=90) + numbered(TURNED)),
        tags(bndbox=numbered(TURNED, first=0)),
        tags(polygon=numbered(TURNED)),
        tags(bndbox=tags(xmin=8, ymin=16, xmax=12, ymax=24), polygon=numbered(TURNED + TURNED[:2])),
    ],
)
def test_other_ways_to_write_four_corners(tmp_path, shape):
    path = saved(tmp_path / "a.xml", annotation(f"<name>ship</name>{shape}"))
    np.testing.assert_allclose(truth_at(path).boxes.xyxy, [[8, 16, 12, 24]])
    np.testing.assert_allclose(truth_at(path, iou_type="obb").quads.ravel(), TURNED)
    np.testing.assert_allclose(truth_at(path, iou_type="segm").masks.points.row(0), TURNED)


def test_fields_that_do_not_turn_or_end_an_object(tmp_path):
    fields = custom(rotation="left"), custom(rotation=0.0), tags(angle=0), custom(outside=True)
    ended = custom(outside=True, track_id=0)
    path = saved(
        tmp_path / "a.xml", annotation(*(f"<name>a</name>{UPRIGHT}{each}" for each in (*fields, ended)))
    )
    assert objects(truth_at(path)) == [("a", "a", 6, 18, 14, 22)] * 4


def test_rotated_boxes(tmp_path):
    turned = f"<robndbox><cx>10</cx><cy>20</cy><w>8</w><h>4</h><angle>{math.pi / 2}</angle></robndbox>"
    truth = truth_at(saved(tmp_path / "a.xml", annotation(f"<name>ship</name>{turned}")), iou_type="obb")
    np.testing.assert_allclose(truth.quads, [[[12, 16], [12, 24], [8, 24], [8, 16]]])
    np.testing.assert_allclose(truth.boxes.xyxy, [[8, 16, 12, 24]])


@pytest.mark.parametrize(
    ("angles", "angle"), [("degrees", 90), ("degrees-ccw", -90), ("radians", math.pi / 2), ("none", 90)]
)
def test_angles_follow_the_option(tmp_path, angles, angle):
    shapes = (
        UPRIGHT + tags(angle=angle),
        UPRIGHT.replace("</b", tags(theta=angle) + "</b"),
        UPRIGHT + custom(rotation=angle),
        tags(robndbox=tags(cx=10, cy=20, w=8, h=4, angle=angle)),
    )
    path = saved(tmp_path / "a.xml", annotation(*(f"<name>ship</name>{shape}" for shape in shapes)))
    corners = [6, 18, 14, 18, 14, 22, 6, 22] if angles == "none" else [12, 16, 12, 24, 8, 24, 8, 16]
    np.testing.assert_allclose(
        truth_at(path, angles=angles, iou_type="obb").quads.reshape(4, 8), [corners] * 4
    )


def test_the_unit_that_is_suggested_suits_all_the_angles(tmp_path):
    shapes = (f"<name>ship</name>{UPRIGHT}{tags(angle=angle)}" for angle in (3, 80))
    with refused("--gt-angles degrees "):
        truth_at(saved(tmp_path / "a.xml", annotation(*shapes)))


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
        (annotation(f"<name>cat</name>{BOX}{BOX}"), "this has several"),
        (annotation(f"<name>cat</name>{BOX}<angle>30</angle>"), "`angle` holds .* 30.* --gt-angles degrees "),
        (annotation("<name>cat</name>" + BOX.replace("</b", "<theta>1</theta></b")), "`theta` holds .* 1,"),
        (annotation("<name>cat</name><polygon><pt/></polygon>"), "a polygon is read from x1, y1"),
        (annotation(head="<objects><object/></objects>"), "nested deeper"),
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
