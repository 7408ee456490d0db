import pytest

from boxscore._util.errors import InputError
from boxscore.formats.side_files.names import read_image_list, read_names


@pytest.mark.parametrize(
    ("file", "text", "names"),
    [
        ("obj.names", "\ufeffoil can \r\n猫\r\n\r\n", {0: "oil can", 1: "猫"}),
        ("colon.txt", "3: cat\n1: oil can", {3: "cat", 1: "oil can"}),
        ("names.csv", 'id,name\n1,cat\n2,"dog"', {1: "cat", 2: "dog"}),
        ("retinanet.csv", "dog,1\ncat,0\n", {0: "cat", 1: "dog"}),
        ("quoted.csv", '"id","name"\n"1","can, oil"\n', {1: "can, oil"}),
        ("sheet.csv", "Classes;\n;\nname;id;\ncat;1,0;\n;\ndog;2,0;", {1: "cat", 2: "dog"}),
        ("frame.tsv", "\tgroup\tclass_id\tlabel\n0\tpet\t3\tcat\n1\tpet\t4\tdog", {3: "cat", 4: "dog"}),
        ("column.csv", "name\ncat\ndog", {0: "cat", 1: "dog"}),
        ("spaced.txt", "0 cat\n1 dog\n2 oil can", {0: "cat", 1: "dog", 2: "oil can"}),
        ("stars.txt", "1 star\n2 star\n3 star", {0: "1 star", 1: "2 star", 2: "3 star"}),
        ("signs.txt", "30 km/h\n50 zone\n60 end", {0: "30 km/h", 1: "50 zone", 2: "60 end"}),
        ("data.yaml", "names: [no, 007]", {0: "no", 1: "007"}),
        ("data.yml", "names:\n  3: cat\n  1: dog", {3: "cat", 1: "dog"}),
        ("coco.json", '{"categories": [{"id": 7, "name": "cat"}]}', {7: "cat"}),
        ("names.json", '["cat", "dog"]', {0: "cat", 1: "dog"}),
        ("map_det.txt", "n02672831 1 accordion\nn02691156 2 air plane", {1: "n02672831", 2: "n02691156"}),
        ("map.pbtxt", 'item {\n display_name: "Cat"\n name: "/m/cat"\n id: 3\n}', {3: "/m/cat"}),
    ],
)
def test_names(tmp_path, file, text, names):
    (tmp_path / file).write_bytes(text.encode())
    assert read_names(tmp_path / file) == names


@pytest.mark.parametrize(
    ("file", "content"),
    [
        ("a.txt", b"\n"),
        ("a.txt", b"caf\xe9"),
        ("a.yaml", b"names: [a"),
        ("a.yaml", b"nc: 3"),
        ("a.yaml", b"names: {cat: 0}"),
        ("a.csv", b""),
        ("a.csv", b"/m/01,cat\n/m/02,dog"),
        ("a.csv", b"1,pet,cat\n2,pet,dog"),
        ("a.csv", b"1,cat\n1,dog"),
        ("a.json", b"{"),
        ("a.pbtxt", b"item { id: 1 }"),
    ],
)
def test_bad_names_are_refused(tmp_path, file, content):
    (tmp_path / file).write_bytes(content)
    with pytest.raises(InputError, match=file):
        read_names(tmp_path / file)


@pytest.mark.parametrize(
    ("text", "keys"),
    [
        ("a\nb.1\n\n", ["a", "b.1"]),
        ("a -1\nb  1\n", ["a", "b"]),
        ("./images/day 1.jpg\r\ndata\\b.PNG", ["images/day 1", "data/b"]),
    ],
)
def test_image_lists(tmp_path, text, keys):
    (tmp_path / "val.txt").write_text(text)
    assert read_image_list(tmp_path / "val.txt") == keys
