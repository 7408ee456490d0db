"""What goes into the report's file. The page at work is tested in tests/extras."""

import base64
import io

import pytest
from PIL import Image

import boxscore
from boxscore.render.report import gallery
from boxscore.render.report.paths import without_folders
from tests.analysis.examples import PICTURES, SHARP, TRUTH, box, outlined, tables
from tests.render.pages import data_of, named, written


def pictures_in(page):
    return {
        image["name"]: image["picture"]
        and Image.open(io.BytesIO(base64.b64decode(image["picture"].split(",")[1])))
        for image in data_of(page)["images"]
    }


def test_a_bad_picture_costs_only_that_picture(tmp_path):
    Image.effect_noise((200, 100), 60).save(tmp_path / "good.png")
    (tmp_path / "cut.png").write_bytes((tmp_path / "good.png").read_bytes()[:3000])
    (tmp_path / "text.png").write_text("no picture")
    page = written(
        named(["cat"], ["good.png", "cut.png", "text.png", "absent.png"]), tmp_path, images=tmp_path
    )
    assert [name for name, picture in pictures_in(page).items() if picture] == ["good.png"]
    assert "No picture could be found or read for cut.png, text.png, absent.png." in page.read_text("utf-8")


def test_a_file_name_cannot_reach_outside_the_folder(tmp_path):
    (tmp_path / "pictures").mkdir()
    for name in "a.png", "b.png", "pictures/c.png":
        Image.new("RGB", (200, 100)).save(tmp_path / name)
    result = named(["cat"], ["../a.png", str(tmp_path / "b.png"), "c.png"])
    pictures = pictures_in(written(result, tmp_path, images=tmp_path / "pictures"))
    assert len(pictures) == 3
    assert [name for name, picture in pictures.items() if picture] == ["c.png"]


def test_a_link_cannot_reach_outside_the_folder(tmp_path):
    pictures, private = tmp_path / "pictures", tmp_path / "private"
    for path in private / "a.png", private / "b.png", pictures / "stored.png":
        path.parent.mkdir(exist_ok=True)
        Image.new("RGB", (200, 100)).save(path)
    (pictures / "file.png").symlink_to(private / "a.png")
    (pictures / "more").symlink_to(private)
    (pictures / "inside.png").symlink_to("stored.png")
    (tmp_path / "shortcut").symlink_to(pictures)
    result = named(["cat"], ["file.png", "more/b.png", "inside.png"])
    page = written(result, tmp_path, images=tmp_path / "shortcut")
    assert [name for name, picture in pictures_in(page).items() if picture] == ["inside.png"]
    assert "not followed, which left out 2 pictures" in page.read_text("utf-8")


def test_inputs_are_named_without_their_folders(tmp_path):
    home = tmp_path / "Secret client"
    for name, text in {
        "set/labels/a.txt": "0 0.5 0.5 0.2 0.2",
        "set/labels/b.txt": "0 0.5 0.5 0.2 0.2",
        "set/classes.txt": "cat",
        "run/found/a.txt": "0 0.5 0.5 0.2 0.2 0.9",
    }.items():
        (home / name).parent.mkdir(parents=True, exist_ok=True)
        (home / name).write_text(text)
    (home / "set/images").mkdir()
    for name in "a.png", "b.png":
        Image.new("RGB", (200, 100)).save(home / "set/images" / name)
    result = boxscore.evaluate(home / "set", home / "run/found")
    assert str(home) in " ".join(result.assumptions)
    assert str(home) in " ".join(result.warnings)
    text = written(result, tmp_path).read_text("utf-8")
    assert "Class names are from classes.txt." in text
    assert "Secret" not in text
    assert tmp_path.name not in text


def test_only_folders_are_cut_from_a_note():
    note = "gone/my run/dt.json, line 2: '/m/01g317' and tv/monitor are not in gone/gt.json."
    assert without_folders([note], ["gone/my run/dt.json", "gone/gt.json"]) == [
        "dt.json, line 2: '/m/01g317' and tv/monitor are not in gt.json."
    ]


def test_the_page_carries_the_licence_of_its_chart_library(tmp_path):
    text = " ".join(written(named(["cat"]), tmp_path).read_text("utf-8").split())
    assert "Copyright (c) 2015-2023, University of Washington Interactive Data Lab" in text
    assert "2. Redistributions in binary form must reproduce the above copyright notice" in text
    assert "EVEN IF ADVISED OF THE POSSIBILITY OF SUCH DAMAGE." in text


def test_no_threshold_is_said_to_be_best_where_nothing_is_right(tmp_path):
    result = boxscore.evaluate(*tables([("cat", box(0))], [("cat", box(50), 0.5)]))
    assert "<b>none</b>. No detection is right." in written(result, tmp_path).read_text("utf-8")


@pytest.mark.parametrize("stated", [(200, 100), (100, 200)])
def test_a_turned_picture_is_shown_as_it_was_labelled(tmp_path, stated):
    exif = Image.Exif()
    exif[0x0112] = 6
    Image.new("RGB", (200, 100)).save(tmp_path / "one.jpg", exif=exif)
    page = written(named(["cat"], ["one.jpg"], stated), tmp_path, images=tmp_path)
    assert pictures_in(page)["one.jpg"].size == stated


def test_a_16_bit_picture_keeps_its_contrast(tmp_path):
    picture = Image.new("I;16", (200, 100), 3000)
    picture.paste(Image.new("I;16", (100, 100), 9000))
    picture.save(tmp_path / "one.png")
    shown = pictures_in(written(named(["cat"]), tmp_path, images=tmp_path))["one.png"].convert("L")
    assert shown.getpixel((20, 50)) > 240 > 15 > shown.getpixel((180, 50))


def test_the_gallery_keeps_the_worst_images_within_its_budget_and_says_so(tmp_path, monkeypatch):
    monkeypatch.setattr(gallery, "MOST_BYTES", 30_000)
    result = boxscore.evaluate(TRUTH, SHARP)
    page = written(result, tmp_path, images=PICTURES)
    counts = {image["name"]: image["fp"] + image["fn"] for image in boxscore.errors(result).images.worst(24)}
    shown = [counts[name] for name in pictures_in(page)]
    assert 0 < len(shown) < 10
    assert shown == list(counts.values())[: len(shown)]
    assert f"The gallery holds {len(shown)} of 24 images" in page.read_text("utf-8")


def test_normalised_boxes_of_unknown_size_fill_a_canvas(tmp_path):
    common = {"images": ["a"], "labels": ["cat"], "layout": "xyxyn"}
    truth = boxscore.Truth.from_arrays(**common, boxes=[[0.1, 0.2, 0.5, 0.6]])
    found = boxscore.Detections.from_arrays(**common, boxes=[[0.6, 0.6, 0.9, 0.9]], scores=[0.5])
    (image,) = data_of(written(boxscore.evaluate(truth, found), tmp_path))["images"]
    assert (image["size"], image["views"][0]["objects"][0]["box"]) == ([1000, 1000], [100, 200, 500, 600])


def first_view(folder, iou_type, without):
    truth, detections = outlined()
    for record in truth["annotations"] + detections:
        del record[without]
    images = data_of(written(boxscore.evaluate(truth, detections, iou_type=iou_type), folder))["images"]
    return images[0]["views"][0]


def test_masks_that_are_scored_as_boxes_are_drawn_as_boxes(tmp_path):
    assert first_view(tmp_path, "bbox", without="bbox")["objects"][0]["box"] == pytest.approx(
        [10, 10, 50, 50], abs=1
    )


def test_polygons_that_are_scored_as_oriented_boxes_are_drawn_so(tmp_path):
    corners = first_view(tmp_path, "obb", without="keypoints")["objects"][0]["corners"]
    assert corners == [20, 10, 50, 20, 40, 50, 10, 40]


def test_scores_outside_0_to_1_lie_on_the_slider(tmp_path):
    result = boxscore.evaluate(*tables([("cat", box(0))], [("cat", box(0), 73.5), ("cat", box(50), -4.2)]))
    (model,) = data_of(written(result, tmp_path))["models"]
    assert (model["thresholds"][0], model["thresholds"][model["best"]], model["thresholds"][-1]) == (
        -5,
        73.5,
        74,
    )


def test_a_result_in_a_notebook():
    shown = named(["<b>cat"])._repr_html_()
    assert "<b>cat" not in shown
    assert "&lt;b&gt;cat" in base64.b64decode(shown.split("base64,")[1].split('"')[0]).decode()
    assert ">25.2</b> mAP" in shown
