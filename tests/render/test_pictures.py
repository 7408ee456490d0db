"""Crops and whole pictures of mistakes."""

import os
import subprocess
import sys
import unicodedata
from contextlib import suppress
from pathlib import Path, PureWindowsPath

import numpy as np
import pytest
from hypothesis import example, given
from hypothesis import strategies as st
from PIL import Image, ImageColor

import boxscore
from boxscore.render.pictures import lettering, scenes
from boxscore.render.pictures.names import file_names
from tests.analysis.examples import PICTURES, SHAPES, outlined
from tests.cli.test_analyses import run
from tests.refusals import refused

SIZE, OBJECT, GREEN = (200, 100), (150, 20, 160, 30), "#00c000"
ORIENTATION = 0x0112


@pytest.fixture(autouse=True)
def _in_a_folder(tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    Path("images").mkdir()


def photo(scale=1):
    """A green square, which is the object, on grey."""
    picture = Image.new("RGB", SIZE, "grey")
    picture.paste(GREEN, OBJECT)
    return picture.resize((SIZE[0] * scale, SIZE[1] * scale), Image.Resampling.NEAREST)


def taken_for_a_dog(names=("a.png",), classes=("cat", "dog"), size=SIZE):
    """In each image, the object is detected exactly but as the other class."""
    images = [
        {"id": key, "file_name": name, "width": size[0], "height": size[1]} for key, name in enumerate(names)
    ]
    records = [{"image_id": image["id"], "category_id": 0, "bbox": [150, 20, 10, 10]} for image in images]
    categories = [{"id": key, "name": name} for key, name in enumerate(classes)]
    truth = {"images": images, "categories": categories, "annotations": records}
    found = [record | {"category_id": 1, "score": 0.9} for record in records]
    return boxscore.mistakes(boxscore.evaluate(truth, found, as_is=True), images="images")


def extent(path, colour):
    """Return the box around a colour in the picture above the caption, or None."""
    with Image.open(path) as picture:
        pixels = np.asarray(picture, int)[: -4 * 22 - 12]
    y, x = np.nonzero(np.abs(pixels - ImageColor.getrgb(colour)).max(axis=2) < 40)
    return np.array([x.min(), y.min(), x.max(), y.max()]) if len(x) else None


def assert_both_sides_surround_the_object(path):
    green = extent(path, GREEN)
    assert (green[2:] - green[:2] > 80).all()
    for pen in scenes.LABELLED, scenes.DETECTED:
        assert extent(path, pen.colour) == pytest.approx(
            green + (pen.width + 2) * np.array([-1, -1, 1, 1]), abs=4
        )


@pytest.mark.parametrize("scale", [1, 3])
def test_a_small_object_is_enlarged_and_both_sides_show_where_they_coincide(scale):
    photo(scale).save("images/a.png")
    (path,) = taken_for_a_dog().save_crops("out")
    assert path == Path("out/dog/Cls/a-detection-0.jpg")
    assert_both_sides_surround_the_object(path)


def test_a_whole_picture_has_both_tags_beside_the_object():
    photo().save("images/a.png")
    (path,) = taken_for_a_dog().save_pictures("out")
    assert path == Path("out/dog/Cls/a.jpg")
    green, labelled, detected = (
        extent(path, colour) for colour in (GREEN, scenes.LABELLED.colour, scenes.DETECTED.colour)
    )
    assert green == pytest.approx(12 + 4.5 * np.array(OBJECT), abs=3)
    assert labelled[1] < green[1] - 20
    assert detected[3] > green[3] + 20


@pytest.mark.parametrize("labelled_as_shown", [True, False])
def test_a_turned_picture_is_drawn_as_it_was_labelled(labelled_as_shown):
    exif = Image.Exif()
    exif[ORIENTATION] = 6
    (photo().rotate(90, expand=True) if labelled_as_shown else photo()).save("images/a.png", exif=exif)
    assert_both_sides_surround_the_object(*taken_for_a_dog().save_crops("out"))


@pytest.mark.parametrize("layout", ["xyxy", "xyxyn"])
def test_without_a_stated_size_the_picture_gives_it(layout):
    photo().save("images/a.png")
    rows = {"images": ["a"], "boxes": [np.divide(OBJECT, SIZE * 2 if "n" in layout else 1)], "layout": layout}
    truth = boxscore.Truth.from_arrays(labels=[0], names=["cat", "dog"], **rows)
    found = boxscore.Detections.from_arrays(labels=[1], scores=[0.9], **rows)
    mistakes = boxscore.mistakes(boxscore.evaluate(truth, found, as_is=True))
    assert_both_sides_surround_the_object(*mistakes.save_crops("out", "images"))
    with refused("takes their pictures.*--images"):
        mistakes.save_crops("out")


def test_a_mask_is_outlined_at_its_own_size_on_a_larger_picture():
    photo(2).save("images/a.png")
    rows = {"images": ["a"], "masks": [np.asarray(photo())[:, :, 0] == 0]}
    truth = boxscore.Truth.from_arrays(labels=[0], names=["cat", "dog"], **rows)
    found = boxscore.Detections.from_arrays(labels=[1], scores=[0.9], **rows)
    mistakes = boxscore.mistakes(boxscore.evaluate(truth, found, iou_type="segm", as_is=True))
    assert_both_sides_surround_the_object(*mistakes.save_crops("out", "images"))


@pytest.mark.parametrize("iou_type", ["bbox", "segm", "keypoints", "obb"])
def test_every_shape_is_drawn_with_the_sides_that_it_has(iou_type):
    Image.new("L", (320, 60)).save("images/1.png")
    mistakes = boxscore.mistakes(boxscore.evaluate(*outlined(), iou_type=iou_type, image_list=[1]), score=0.3)
    files = {path.name: path for path in mistakes.save_crops("crops", "images")}
    assert len(files) == len(mistakes) > 3
    for row in mistakes.table.to_pylist():
        side, label = ("object", "true_class") if row["error"] == "Miss" else ("detection", "detected_class")
        path = files[f"1-{side}-{row[side]}.jpg"]
        assert path.parts[1:3] == (row[label], row["error"])
        for pen, name in (scenes.LABELLED, "object"), (scenes.DETECTED, "detection"):
            assert (extent(path, pen.colour) is None) == (row[name] is None)
    whole = mistakes.save_pictures("whole", "images")
    assert sorted(path.parts[1:3] for path in whole) == sorted({path.parts[1:3] for path in files.values()})


@pytest.mark.parametrize("box", [[-1e14, -1e14, 1e14, 1e14], [900, 900, 950, 950], [5, 5, 5, 5]])
@pytest.mark.parametrize("mode", ["I;16", "F", "P", "CMYK"])
def test_odd_boxes_and_pictures(box, mode):
    Image.new(mode, (1, 1) if mode == "P" else SIZE).save("images/a.tif")
    truth = boxscore.Truth.from_arrays(images=["a"], labels=["cat"], boxes=[OBJECT])
    found = boxscore.Detections.from_arrays(images=["a"], labels=["cat"], boxes=[box], scores=[1e300])
    mistakes = boxscore.mistakes(
        boxscore.evaluate(truth, found, "voc12", as_is=True), types="FP", images="images"
    )
    assert len(mistakes.save_crops("crops")) == len(mistakes.save_pictures("whole")) == 1


def test_unusable_pictures_are_named_and_the_others_drawn():
    photo().save("images/a.png")
    photo().resize((100, 100)).save("images/b.png")
    Path("images/c.png").write_text("damaged")
    said = r"no picture, or several, for d.png\. b.png is 100 x 100 .* at 200 x 100, c.png cannot be read"
    with pytest.warns(boxscore.InputWarning, match=f"Could not draw 3 mistakes.*{said}"):
        assert len(taken_for_a_dog(["a.png", "b.png", "c.png", "d.png"]).save_crops("some")) == 1
    with refused(f"No mistake could be drawn.*{said}"):
        taken_for_a_dog(["b.png", "c.png", "d.png"]).save_crops("none")
    assert sorted(path.name for path in Path().iterdir()) == ["images", "some"]


@given(st.lists(st.text(st.characters() | st.sampled_from("./\\~ aA2\ud800")) | st.sampled_from(["", ".."])))
@example(["a", "A", "a~2", "é", "e\u0301", "nul.txt", "COM1", "con ", "猫" * 200, "x" + "猫" * 200])
def test_any_texts_give_distinct_plain_file_names(texts):
    names = file_names(texts)
    assert len({unicodedata.normalize("NFC", name).lower() for name in names}) == len(texts)
    for name in names:
        assert 0 < len(name.encode()) < 100
        assert name == name.strip(". ") == PureWindowsPath(name).name
        assert set(name).isdisjoint('<>:"|?*\0\n')
        assert name.partition(".")[0].strip().upper() not in ("CON", "NUL", "COM1")


def test_names_stay_inside_the_folder_and_apart():
    for name in "day/a.png", "day_a.png":
        Path("images", name).parent.mkdir(exist_ok=True)
        photo().save(f"images/{name}")
    paths = taken_for_a_dog(["day/a.png", "day_a.png"], ["猫\ud800" * 500, "../.."]).save_pictures("out")
    assert sorted(paths) == sorted(Path("out").rglob("*.jpg"))
    assert [path.as_posix() for path in paths] == ["out/_._._/Cls/day_a.jpg", "out/_._._/Cls/day_a~2.jpg"]


def test_letters_that_no_font_has_are_spelled_out_and_long_text_is_cut(monkeypatch):
    monkeypatch.setattr(lettering, "_wider_fonts", list)
    assert lettering.fitted("猫\n", 400)[0] == r"\u732b\n"
    text, font = lettering.fitted("start" + "x" * 10_000 + "end", 200)
    assert (text[:5], text[-3:], font.getlength(text) <= 200) == ("start", "end", True)


def test_only_earlier_crops_are_replaced_and_the_rest_stay():
    for name in "a.png", "b.png":
        photo().save(f"images/{name}")
    both = taken_for_a_dog(["a.png", "b.png"])
    first, second = both.save_crops("out")
    first.chmod(0o600)
    with pytest.warns(boxscore.InputWarning, match="also holds 1 crop from an earlier run"):
        assert both.first(1).save_crops("out") == [first]
    assert (first.stat().st_mode & 0o777, second.exists()) == (0o600, True)

    with Image.open(second) as edited:
        edited.rotate(1).save(second)
    before = first.stat().st_ino, second.read_bytes()
    with refused("b-detection-1.jpg exists, and is not recognised as a crop"):
        both.save_crops("out")
    assert (first.stat().st_ino, second.read_bytes()) == before


def test_nothing_is_written_among_the_pictures_or_through_a_link():
    photo().save("images/a.png")
    mistakes = taken_for_a_dog()
    with refused("lies in images"):
        mistakes.save_crops("images/out")
    Path("out").mkdir()
    Path("out/dog").symlink_to("../images")
    with refused("dog: it is a file or a link"):
        mistakes.save_crops("out")
    Path("hard/dog/Cls").mkdir(parents=True)
    os.link("images/a.png", "hard/dog/Cls/a.jpg")
    with refused("one of the inputs"):
        mistakes.save_pictures("hard")
    assert list(Path("images").iterdir()) == [Path("images/a.png")]


def test_the_command_draws_the_first_of_the_chosen():
    flags = "--class", "star", "--type", "Miss", "--top", 2, "--crops", "out", "--pictures", "out"
    assert "--images" in run("mistakes", "absent.json", "absent.json", *flags, status=2).stderr
    said = run("mistakes", *SHAPES, "--images", PICTURES, *flags).stderr
    assert said.startswith("Wrote 2 crops to out\n")
    assert "Warning" not in said
    assert {path.parent for path in Path("out").rglob("*.jpg")} == {Path("out/star/Miss")}


def test_a_terminal_shows_progress():
    terminal, stderr = pytest.importorskip("pty").openpty()
    flags = "--images", PICTURES, "--top", "3", "--crops", "out"
    command = sys.executable, "-m", "boxscore", "mistakes", *SHAPES, *flags
    shown = b""
    with subprocess.Popen(
        command, stdout=subprocess.DEVNULL, stderr=stderr, env=os.environ | {"TERM": "xterm"}
    ):
        os.close(stderr)
        with suppress(OSError):  # This is how Linux says that the other end has closed.
            while more := os.read(terminal, 1 << 16):
                shown += more
    os.close(terminal)
    assert b"Drawing crops" in shown
    assert b"3/3" in shown


def test_tags_hide_no_small_object_in_a_crowd():
    boxes = [(x, y, x + 3, y + 3) for x in range(60, 110, 9) for y in range(30, 80, 9)]
    picture = Image.new("RGB", SIZE, "grey")
    for box in boxes:
        picture.paste(GREEN, box)
    picture.save("images/a.png")
    truth = boxscore.Truth.from_arrays(
        images=["a"] * len(boxes), labels=["starling"] * len(boxes), boxes=boxes
    )
    (path,) = boxscore.mistakes(boxscore.evaluate(truth, [])).save_pictures("out", "images")
    with Image.open(path) as drawn:
        centres = [drawn.getpixel((12 + 4.5 * (x + 1.5), 12 + 4.5 * (y + 1.5))) for x, y, _, _ in boxes]
    assert np.abs(np.subtract(centres, ImageColor.getrgb(GREEN))).max() < 40
