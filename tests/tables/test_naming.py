import pytest

from boxscore.tables.catalogues import Classes, Images, key_order
from boxscore.tables.naming import find_classes, find_images

HASH = "0123456789abcdef0123456789abcdef"
BIG = 2**63 - 1


@pytest.mark.parametrize(
    ("wanted", "known", "positions"),
    [
        (["b", "a", "c"], ["a", "b"], [1, 0, -1]),
        (["2", "001"], [1, 2], [1, 0]),
        ([139, "x"], ["x", "000139"], [1, 0]),
        ([7], ["07", "007"], [-1]),
        (["7", "07"], ["07", "7"], [1, 0]),
        ([BIG, BIG - 1, str(BIG + 1)], [BIG - 1, BIG + 1, BIG], [2, 0, 1]),
        (["a.1", "a.2", "a"], ["a.2.jpg", "a.1.JPG"], [1, 0, -1]),
        (["a.png", "a.jpg"], ["a.jpg", "a.png"], [1, 0]),
        (["a"], ["a.jpg", "a.png"], [-1]),
        (["a.jpeg"], ["a.PNG"], [0]),
        (["a"], ["val/a.jpg", "val/b.jpg"], [0]),
        (["C:\\data\\night\\a.jpg", "/data/day/a.jpg"], ["day/a", "night/a"], [1, 0]),
        (["a"], ["day/a", "night/a"], [-1]),
        (["day/a", "night/a"], ["a"], [-1, -1]),
        (["night/a", "day/b"], ["day/a", "day/b"], [-1, 1]),
        (["night/a"], ["day/a", "night/b"], [-1]),
        (["labels/a"], ["images/a.jpg"], [0]),
        ([f"a_jpg.rf.{HASH}", "b"], ["b.jpg", "a.jpg"], [1, 0]),
        ([f"a_jpg.rf.{HASH}"], [f"a_jpg.rf.{HASH[::-1]}.jpg", f"a_jpg.rf.{HASH}.jpg"], [1]),
        (["a"], [f"a_jpg.rf.{HASH[::-1]}.jpg", f"a_jpg.rf.{HASH}.jpg"], [-1]),
        (["cafe\u0301", "猫"], ["猫.jpg", "caf\u00e9.jpg"], [1, 0]),
        (["A"], ["a"], [-1]),
        (["b", "a"], ["images/3/0a1b2c3d-a.jpg", "images/3/12345678-b.jpg"], [1, 0]),
        (["0a1b2c3d-a", "9f8e7d6c__b"], ["b.jpg", "a.jpg"], [1, 0]),
        (["0a1b2c3d-a", "1a1b2c3d-b"], ["2a1b2c3d-b", "3a1b2c3d-a"], [1, 0]),
        (["my photo (1).jpg"], ["0a1b2c3d-my_photo_1.jpg"], [0]),
        (["b1c66a42-6f7d68ca"], ["0a1b2c3d-b1c66a42-6f7d68ca"], [0]),
        (["a"], ["0a1b2c3d-a", "1a1b2c3d-a"], [-1]),
        (["0a1b2c3d-a", "1a1b2c3d-b"], ["0a1b2c3d-a", "2a1b2c3d-b"], [0, -1]),
        (["20240101-gate"], ["20240102-gate"], [-1]),
        (["aaaa0000-1", "aaaa0000-2"], ["bbbb0000-1", "bbbb0000-2"], [-1, -1]),
        (["night_a", "day_a", "b"], ["set/day/a.png", "set/night/a.png", "set/b.png"], [1, 0, 2]),
        (["cam_2", "day_cam_2"], ["day/cam_2", "cam/2"], [1, 0]),
        (["a_b_c"], ["a/b_c", "a_b/c"], [-1]),
    ],
)
def test_images(wanted, known, positions):
    assert find_images(Images(wanted), Images(known)) == positions


def test_ids_that_find_every_known_image_stand_despite_strays():
    assert find_images(Images([1, 2, 3]), Images([1, 2], ["2.jpg", "3.jpg"])) == [0, 1, -1]


def test_names_win_where_they_find_more():
    assert find_images(Images([2, 3, 4]), Images([1, 2], ["2.jpg", "3.jpg"])) == [0, 1, -1]


def test_ids_and_file_names():
    known = Images([1, 2], ["2.jpg", "1.jpg"])
    assert find_images(Images([1, 2]), known) == [0, 1]
    assert find_images(Images(["1", "2"]), known) == [1, 0]
    assert find_images(Images([1, 2], ["1.jpg", "2.jpg"]), known) == [1, 0]
    assert find_images(Images([1, 2], ["x.jpg", "y.jpg"]), known) == [-1, -1]
    assert find_images(Images([2, 1], ["x.jpg"] * 2), Images([1, 2], ["x.jpg"] * 2)) == [1, 0]


@pytest.mark.parametrize(
    ("wanted", "known", "positions"),
    [
        (Classes(["Potted_Plant", "собака", "犬"]), Classes(["犬", "pottedplant", "Собака"]), [1, 2, 0]),
        (Classes(["a", "A"]), Classes(["A", "a"]), [1, 0]),
        (Classes(["a", "A"]), Classes(["A"]), [-1, 0]),
        (Classes(["caf\u00e9", "cafe\u0301"]), Classes(["x", "cafe\u0301"]), [1, 1]),
        (Classes(["size 1-2"]), Classes(["size 12"]), [-1]),
        (Classes([0, 1], ["dog", "cat"]), Classes([0, 1], ["cat", "dog"]), [1, 0]),
        (Classes(["2", 1]), Classes([1, 2], ["cat", "dog"]), [1, 0]),
        (Classes([0, 1, 2]), Classes([1, 2, 3], ["0", "1", "2"]), [0, 1, 2]),
        (Classes([9, 4], ["crane"] * 2), Classes([4, 9], ["crane"] * 2), [1, 0]),
        (Classes([BIG, BIG - 1]), Classes([BIG - 1, BIG]), [1, 0]),
    ],
)
def test_classes(wanted, known, positions):
    assert find_classes(wanted, known) == positions


def test_ids_sort_by_value_at_any_size():
    assert key_order([BIG, 3, BIG - 1]) == [1, 2, 0]
    assert key_order([BIG + 1, 3, BIG]) == [1, 2, 0]
