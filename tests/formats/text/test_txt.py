import pytest

from tests.formats.reading import detections_at, truth_at
from tests.formats.text.folders import lay_out, rows_of
from tests.refusals import refused

CLEAN = "oil can 0.75 10.5 20 30 40\n猫 0.5 1 2 3 4\n"
ROWS = [("a", "oil can", 10.5, 20, 30, 40, 0.75), ("a", "猫", 1, 2, 3, 4, 0.5)]
SAVED = {
    "clean": CLEAN,
    "bom": "\ufeff" + CLEAN,
    "utf-16": CLEAN.encode("utf-16"),
    "crlf": CLEAN.replace("\n", "\r\n"),
    "cr": CLEAN.replace("\n", "\r"),
    "no last line feed": CLEAN.rstrip(),
    "blank lines": "\n" + CLEAN.replace("\n", "\n \n\n"),
    "tabs and padding": " " + CLEAN.replace(" ", " \t").replace("\n", "  \n"),
    "no-break spaces": CLEAN.replace(" ", "\xa0"),
    "decimal commas": CLEAN.replace(".", ","),
    "semicolons": "oil can;0,75;10,5;20;30;40\n;;;;;\n猫;0,5;1;2;3;4\n",
    "commas": "oil can,0.75,10.5,20,30,40\n,,,,,\n猫, 0.5, 1, 2, 3, 4\n",
    "quotes": '"oil can","0.75","10.5","20","30","40"\n"猫" 0.5 1 2 3 4\n',
    "headings": "Export 2024\nClass Score x1 y1 x2 y2\n" + CLEAN,
    "comments": "#model\n" + CLEAN + "# dog 0.5 1 2 3 4\n",
}


@pytest.mark.parametrize("form", SAVED)
def test_files_as_people_save_them(tmp_path, form):
    assert rows_of(detections_at(lay_out(tmp_path, {"a.txt": SAVED[form]}))) == ROWS


def test_stray_files_are_not_images(tmp_path):
    strays = {"classes.txt": "oil can\n猫", "README.roboflow.txt": "Version 2", ".DS_Store": b"\0\1"}
    detections = detections_at(lay_out(tmp_path, {"a.txt": CLEAN, "todo.txt": "relabel", **strays}))
    assert detections.images.keys == ["a"]
    assert ["todo.txt" in warning and "classes" not in warning for warning in detections.source.warnings] == [
        True
    ]


def test_each_file_is_an_image(tmp_path):
    heading = "class x1 y1 x2 y2\n"
    files = {
        "a.v1.TXT": heading + "cat 1 2 3 4",
        "b.jpg.txt": "",
        "day/a.txt": heading,
        "test.txt": "cat 1 2 3 4",
    }
    truth = truth_at(lay_out(tmp_path, files))
    assert (truth.images.keys, truth.image.tolist()) == (["a.v1", "b", "day/a", "test"], [0, 3])
    assert truth.where(0).endswith("a.v1.TXT, line 2")


def test_two_files_for_one_image_are_refused(tmp_path):
    with refused("both for the image 'a'"):
        truth_at(lay_out(tmp_path, {"a.txt": "cat 1 2 3 4", "a.jpg.txt": "cat 1 2 3 4"}))


@pytest.mark.parametrize("text", ["cat 1 2 3 4\ncat 5 6 7 8 Difficult", "cat 1 2 3 4 0\ncat 5 6 7 8 1"])
def test_difficult(tmp_path, text):
    truth = truth_at(lay_out(tmp_path, {"a.txt": text}))
    assert rows_of(truth) == [("a", "cat", 1, 2, 3, 4), ("a", "cat", 5, 6, 7, 8)]
    assert truth.difficult.tolist() == [False, True]


@pytest.mark.parametrize("name", ["route 66", "route 66 sign", '"mark 2.5"', "7up", 'pipe 12"', "#1"])
def test_numbers_in_names(tmp_path, name):
    truth = truth_at(lay_out(tmp_path, {"a.txt": f"{name} 10 20 30 40"}))
    assert rows_of(truth) == [("a", name.strip('"') if name[0] == '"' else name, 10, 20, 30, 40)]


def test_whole_numbers_are_ids_and_take_the_names_beside_them(tmp_path):
    files = {"a.txt": "1 10 20 30 40\n1.0 10 20 30 40\n0e0 10 20 30 40", "classes.txt": "cat\ndog\nfox"}
    truth = truth_at(lay_out(tmp_path, files))
    assert (truth.classes.keys, truth.classes.names) == ([0, 1, 2], ["cat", "dog", "fox"])
    assert truth.label.tolist() == [1, 1, 0]


@pytest.mark.parametrize(
    ("read", "line", "words"),
    [
        (truth_at, "cat 10 20 30", "class left top right bottom"),
        (truth_at, "cat 10,5 20,5 30", "class left top right bottom"),
        (truth_at, "cat 10 20 nan 40", "class left top right bottom"),
        (truth_at, "cat 0.9 10 20 30 40", "give the truth first"),
        (truth_at, "cat,0.9,10,20,30,40", "give the truth first"),
        (truth_at, "cat 10 20 30 40 1", "more numbers"),
        (truth_at, "cat,10,20,30,40,1", "more numbers"),
        (truth_at, "cat 1,234 20 1,300 40", "decimals or thousands"),
        (truth_at, b"caf\xe9 10 20 30 40", "UTF-8"),
        (detections_at, "cat 10 20 30 40", "score is missing"),
        (detections_at, "cat NaN 10 20 30 40", "must be finite"),
        (detections_at, "cat 0.9 10 20 30 40 7", "more numbers"),
    ],
)
def test_a_bad_line_is_named(tmp_path, read, line, words):
    good = b"cat 1 2 3 4\n" if read is truth_at else b"cat 0.5 1 2 3 4\n"
    line = line if isinstance(line, bytes) else line.encode()
    with refused(rf"b\.txt, line 3: .*{words}"):
        read(lay_out(tmp_path, {"a.txt": good * 3, "b.txt": good + b"\r\n" + line}))


def test_a_line_of_nan_is_no_heading(tmp_path):
    with refused(r"line 1.*finite"):
        truth_at(lay_out(tmp_path, {"a.txt": "cat nan nan nan nan\ncat 1 2 3 4"}))


def test_a_score_after_pixel_boxes_is_refused_with_flags_that_work(tmp_path):
    lay_out(tmp_path, {"a.txt": "cat 10 20 30 40 0.5"})
    with refused("--dt-format yolo --dt-boxes xyxy"):
        detections_at(tmp_path)
    assert rows_of(detections_at(tmp_path, format="yolo", boxes="xyxy")) == [
        ("a", "cat", 10, 20, 30, 40, 0.5)
    ]


def test_a_file_that_cannot_be_opened_is_named(tmp_path):
    (lay_out(tmp_path, {"a.txt": CLEAN}) / "b.txt").symlink_to("gone")
    with refused(r"Cannot read .*b\.txt"):
        detections_at(tmp_path)


def test_many_files_keep_their_order(tmp_path):
    files = {f"{index:03}.txt": f"c{index % 7} {index} 0 999 9\n" * (index % 3) for index in range(100)}
    expected = [(f"{i:03}", f"c{i % 7}", i, 0, 999, 9) for i in range(100) for _ in range(i % 3)]
    assert rows_of(truth_at(lay_out(tmp_path, files))) == expected
