"""What goes into the report's file. The page at work is tested in tests/extras."""

import base64
import io
import json
import re
import shutil
from pathlib import Path

import numpy as np
import pytest
from PIL import Image

import boxscore
from boxscore.render.report import contents
from boxscore.render.report.paths import without_folders
from tests.analysis.examples import BLURRY, PICTURES, SHARP, TRUTH, box, outlined, tables
from tests.render.pages import data_of, named, part_of, written


def pictures_in(page):
    urls = data_of(page)["pictures"]
    return {
        name: (url := urls.get(str(image))) and Image.open(io.BytesIO(base64.b64decode(url.split(",")[1])))
        for image, name in enumerate(part_of(page, "truth")["names"])
    }


def first_box(page):
    truth = part_of(page, "truth")
    return [truth[side][0] * truth["step"] for side in ("left", "top", "width", "height")]


def test_a_bad_picture_costs_only_that_picture(tmp_path):
    Image.effect_noise((200, 100), 60).save(tmp_path / "good.png")
    (tmp_path / "cut.png").write_bytes((tmp_path / "good.png").read_bytes()[:3000])
    (tmp_path / "text.png").write_text("no picture")
    page = written(
        named(["cat"], ["good.png", "cut.png", "text.png", "absent.png"]), tmp_path, images=tmp_path
    )
    assert [name for name, picture in pictures_in(page).items() if picture] == ["good.png"]
    assert "No picture was found for 1 of the 4 images: absent.png." in page.read_text("utf-8")
    assert "The picture cannot be read for cut.png, text.png." in page.read_text("utf-8")


def test_pictures_of_another_shape_are_warned_of_but_smaller_copies_are_not(tmp_path):
    Image.new("RGB", (101, 50)).save(tmp_path / "small.png")
    Image.new("RGB", (100, 100)).save(tmp_path / "square.png")
    message = "1 had another shape than the truth states: square.png is 100 x 100, not 200 x 100"
    with pytest.warns(boxscore.InputWarning, match=message):
        written(named(["cat"], ["small.png", "square.png"]), tmp_path, images=tmp_path)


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
    assert "not followed, which left out file.png, more/b.png" in page.read_text("utf-8")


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
    assert "another shape than" not in page.read_text("utf-8")


def test_a_16_bit_picture_keeps_its_contrast(tmp_path):
    picture = Image.new("I;16", (200, 100), 3000)
    picture.paste(Image.new("I;16", (100, 100), 9000))
    picture.save(tmp_path / "one.png")
    shown = pictures_in(written(named(["cat"]), tmp_path, images=tmp_path))["one.png"].convert("L")
    assert shown.getpixel((20, 50)) > 240 > 15 > shown.getpixel((180, 50))


def test_the_gallery_keeps_the_worst_images_within_its_budget_and_says_so(tmp_path, monkeypatch):
    monkeypatch.setattr(contents, "MOST_PICTURE_BYTES", 30_000)
    result = boxscore.evaluate(TRUTH, SHARP)
    page = written(result, tmp_path, images=PICTURES)
    counts = {image["name"]: image["fp"] + image["fn"] for image in boxscore.errors(result).images.worst(24)}
    shown = sorted((counts[name] for name, picture in pictures_in(page).items() if picture), reverse=True)
    assert 0 < len(shown) < 10
    assert shown == list(counts.values())[: len(shown)]
    assert f"It holds pictures of {len(shown)} of 24 images" in page.read_text("utf-8")


def test_normalised_boxes_of_unknown_size_fill_a_canvas(tmp_path):
    common = {"images": ["a"], "labels": ["cat"], "layout": "xyxyn"}
    truth = boxscore.Truth.from_arrays(**common, boxes=[[0.1, 0.2, 0.5, 0.6]])
    found = boxscore.Detections.from_arrays(**common, boxes=[[0.6, 0.6, 0.9, 0.9]], scores=[0.5])
    page = written(boxscore.evaluate(truth, found), tmp_path)
    assert part_of(page, "truth")["sizes"].tolist() == [1000, 1000]
    assert first_box(page) == pytest.approx([100, 200, 400, 400])


def outlined_report(folder, iou_type, without):
    truth, detections = outlined()
    for record in truth["annotations"] + detections:
        del record[without]
    return written(boxscore.evaluate(truth, detections, iou_type=iou_type), folder)


def test_masks_that_are_scored_as_boxes_are_drawn_as_boxes(tmp_path):
    page = outlined_report(tmp_path, "bbox", without="bbox")
    assert first_box(page) == pytest.approx([10, 10, 40, 40], abs=1)
    assert data_of(page)["block"] == 0


def test_polygons_that_are_scored_as_oriented_boxes_are_drawn_so(tmp_path):
    outlines = part_of(outlined_report(tmp_path, "obb", without="keypoints"), "outlines/0")
    assert outlines["objects"]["0"]["corners"] == [20, 10, 50, 20, 40, 50, 10, 40]


def test_scores_outside_0_to_1_lie_on_the_slider(tmp_path):
    result = boxscore.evaluate(*tables([("cat", box(0))], [("cat", box(0), 73.5), ("cat", box(50), -4.2)]))
    (model,) = data_of(written(result, tmp_path))["models"]
    assert (model["steps"][0], model["best"], model["steps"][-1]) == (-5, 73.5, 74)
    assert 73.5 in model["steps"]


def test_past_the_limit_low_scores_go_first_and_then_the_best_images(tmp_path, monkeypatch):
    result = boxscore.evaluate(TRUTH, SHARP)
    scores, errors = np.sort(result.tables.detections.score)[::-1], boxscore.errors(result)
    monkeypatch.setattr(contents, "MOST_BOXES_IN_A_FILE", 176 + 190)
    page = written(result, tmp_path)
    assert part_of(page, "detections/0")["score"].tolist() == scores[:190].tolist()
    assert f"holds 190 of the 213 detections, none with a score below {scores[189]}" in page.read_text(
        "utf-8"
    )

    monkeypatch.setattr(contents, "MOST_BOXES_IN_A_FILE", 100)
    truth, found = (part_of(written(result, tmp_path), name) for name in ("truth", "detections/0"))
    counts = {image["name"]: image["fp"] + image["fn"] for image in errors.images.worst(24)}
    held = sorted(map(counts.get, truth["names"]), reverse=True)
    assert held == list(counts.values())[: len(held)]
    assert 80 < len(truth["image"]) + len(found["image"]) <= 100
    assert found["score"].min() >= errors.score
    assert f"holds the {len(held)} of 24 images with the most mistakes" in page.read_text("utf-8")


def test_files_that_have_gone_since_they_were_scored_do_not_stop_the_report(tmp_path):
    truth, found = (Path(shutil.copy(each, tmp_path)) for each in (TRUTH, SHARP))
    result = boxscore.evaluate(truth, found)
    truth.unlink()
    found.unlink()
    assert len(part_of(written(result, tmp_path), "detections/0")["score"]) == 213


def test_slices_that_cannot_be_had_do_not_stop_the_report(tmp_path, monkeypatch):
    def refuse(result, **settings):
        raise boxscore.InputError("The reason.")

    monkeypatch.setattr(contents, "slices", refuse)
    text = written(boxscore.evaluate(TRUTH, SHARP), tmp_path).read_text("utf-8")
    assert 'id="slices"' not in text
    assert "There are no slices. The reason." in text


@pytest.mark.parametrize(
    "protocol", [name for name, each in boxscore.PROTOCOLS.items() if each.iou_type == "bbox"]
)
def test_every_protocol_has_a_page_with_its_counts(tmp_path, protocol):
    truth = json.loads(Path(TRUTH).read_bytes())
    for record in truth["annotations"]:
        record["vis_ratio"] = 1
    result = boxscore.evaluate(truth, BLURRY, protocol)
    page = written(result, tmp_path, intervals=boxscore.interval(result, resamples=20))
    kinds = np.bincount(part_of(page, "verdicts/0/0")["kind"], minlength=7)
    assert kinds[:5].tolist() == list(boxscore.errors(result).types.counts.values())[:5]
    assert kinds[6] == sum(each.tp for each in result.classes.values())


def test_a_result_that_a_loop_kept(tmp_path):
    evaluator = boxscore.Evaluator(keep=True)
    truth = {"boxes": np.array([box(0), box(20)]), "labels": np.array([1, 2])}
    evaluator.update([truth | {"scores": np.array([0.4, 0.8])}], [truth])
    assert part_of(written(evaluator.compute(), tmp_path), "detections/0")["score"].tolist() == [0.8, 0.4]


def test_a_comparison_never_says_not_shown(tmp_path):
    text = written(boxscore.compare(TRUTH, SHARP, SHARP, resamples=20), tmp_path).read_text("utf-8")
    assert re.search("<h1>(.*)</h1>", text)[1] == "A and B: no clear difference"
    assert "not shown" not in text


def test_a_result_in_a_notebook():
    shown = named(["<b>cat"])._repr_html_()
    assert "<b>cat" not in shown
    assert "&lt;b&gt;cat" in base64.b64decode(shown.split("base64,")[1].split('"')[0]).decode()
    assert ">25.2</b> mAP" in shown


@pytest.mark.parametrize("models", [1, 2])
def test_the_slices_follow_the_confidence_and_the_groups_of_the_intervals(tmp_path, models):
    def page(**settings):
        if models == 2:
            return written(boxscore.compare(TRUTH, SHARP, BLURRY, resamples=20, **settings), tmp_path)
        result = boxscore.evaluate(TRUTH, BLURRY)
        return written(result, tmp_path, intervals=boxscore.interval(result, resamples=20, **settings))

    text = page(confidence=0.8).read_text("utf-8")
    assert 'id="slices"' in text
    assert set(re.findall(r"\d+% interval", text)) == {"80% interval"}
    text = page(group_by="folder").read_text("utf-8")
    assert 'id="slices"' not in text
    assert "fewer than 5 groups of images hold objects" in text
