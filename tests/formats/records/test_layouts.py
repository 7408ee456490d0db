"""What the known layouts say beyond their boxes, and what must not be taken for one of them."""

import json
from typing import get_args

import pytest

import boxscore
from boxscore.formats import FormatName
from boxscore.formats.records.layouts import LAYOUTS
from tests.formats.reading import detections_at, objects, saved, truth_at
from tests.formats.records.spellers import as_folder, as_json, as_lines, bdd_label, sagemaker
from tests.refusals import refused

BOX = [10, 20, 40, 60]
MOT_TRUTH, MOT_DETECTIONS = "2,1,10,20,30,40,1,1,1\n", "2,-1,10,20,30,40,1,-1,-1,-1\n"


def test_every_layout_can_be_named():
    assert {layout.name for layout in LAYOUTS} <= set(get_args(FormatName))


def test_bdd100k_leaves_out_lanes_and_marks_what_is_ignored(tmp_path):
    def label(name, **attributes):
        return bdd_label(name, BOX, None) | {"attributes": {"trafficLightColor": "none", **attributes}}

    lane = {"category": "lane", "poly2d": [{"vertices": [[1, 2], [3, 4]]}]}
    labels = [label("car"), lane, label("car", ignored=True), label("car", crowd=True), label("trailer")]
    frames = [{"name": "a.jpg", "attributes": {"weather": "rainy"}, "labels": labels}, {"name": "b.jpg"}]
    truth = boxscore.read_truth(as_json({"frames": frames, "config": {}}, tmp_path / "gt"))
    assert (list(truth.images.keys), truth.classes.all_names()) == (["a", "b"], ["car", "trailer"])
    assert (truth.crowd.tolist(), truth.region.tolist()) == ([0, 1, 1, 0], [0, 0, 0, 1])
    assert truth.images.attributes["weather"].tolist() == ["rainy", None]


def test_bdd100k_as_one_file_an_image(tmp_path):
    content = {"name": "a", "frames": [{"objects": [bdd_label("car", BOX, None), {"category": "area"}]}]}
    assert objects(truth_at(as_folder({"a": json.dumps(content)}, tmp_path, ".json"))) == [("a", "car", *BOX)]


def test_crowdhuman_ignores_masks_and_people_but_not_for_their_heads(tmp_path):
    boxes = [
        {"tag": "person", "fbox": BOX, "head_attr": {"ignore": 1}},
        {"tag": "person", "fbox": BOX, "extra": {"ignore": 1}},
        {"tag": "mask", "fbox": BOX},
    ]
    truth = truth_at(as_lines([{"ID": "1,a", "gtboxes": boxes}], tmp_path / "gt"))
    assert (truth.region.tolist(), truth.ignore) == ([False, True, True], None)


def test_mot_distractors_are_regions_and_vehicles_are_left_out(tmp_path):
    lines = "".join(f"3,{kind},10,20,30,40,{int(kind == 1)},{kind},0.5\n" for kind in (1, 3, 7))
    truth = truth_at(saved(tmp_path / "gt.txt", lines))
    assert (truth.region.tolist(), sorted(truth.images.keys)) == ([False, True], [1, 2, 3])


def test_mot_sequences_stay_apart_at_any_depth(tmp_path):
    files = {"train/A/gt/gt": MOT_TRUTH, "train/B/gt/gt": MOT_TRUTH, "train/A/det/det": MOT_DETECTIONS}
    root = as_folder(files, tmp_path / "MOT", ".txt")
    results = as_folder({"data/A": MOT_DETECTIONS, "data/B": ""}, tmp_path / "tracker", ".txt")
    for detections in root, results:
        assert boxscore.evaluate(root, detections, "voc12").map == 0.5
    assert boxscore.evaluate(root / "train/A", results / "data/A.txt", "voc12").map == 1


def test_visdrone_regions_and_boxes_that_are_not_considered(tmp_path):
    truth = as_folder(
        {"a": "0,0,50,50,0,0,0,0\n60,0,20,20,0,4,0,0\n90,0,20,20,1,4,0,1,\n"}, tmp_path / "gt", ".txt"
    )
    lines = "".join(f"{left},0,20,20,0.{9 - left // 30},4,-1,-1\n" for left in (0, 60, 90))
    result = boxscore.evaluate(truth, as_folder({"a": lines}, tmp_path / "dt", ".txt"), "voc12")
    assert (result.classes["car"].tp, result.classes["car"].fp, result.map) == (1, 0, 1)


@pytest.mark.parametrize(("line", "name"), [(MOT_TRUTH, "mot"), ("10,20,30,40,1,4,0,0\n", "visdrone")])
def test_the_flag_of_truth_is_not_taken_for_a_score(tmp_path, line, name):
    folder = as_folder({"a": line}, tmp_path / "in", ".txt")
    with refused(f"seems to hold truth in the {name} format.*--dt-format {name}"):
        detections_at(folder)
    assert detections_at(folder, format=name).score.tolist() == [1]
    assert boxscore.convert(folder, tmp_path / "out.csv", "csv").table.side == "truth"


@pytest.mark.parametrize(
    ("first", "message"),
    [("2,-1,10,20,30,40,n/a,-1,-1,-1", "score is 'n/a'"), ("Results", "'Results' has 1 value")],
)
def test_a_faulty_first_line_does_not_hide_the_layout(tmp_path, first, message):
    with refused(f"line 1: {message}"):
        detections_at(saved(tmp_path / "det.txt", f"{first}\n{MOT_DETECTIONS * 4}"))


@pytest.mark.parametrize(
    "header", ["ImageId,PredictionString", "Image File Path,kind,scores,xmin,ymin,xmax,ymax"]
)
def test_a_header_alone_holds_no_detections(tmp_path, header):
    assert len(detections_at(saved(tmp_path / "dt.csv", f"{header}\n"))) == 0


def test_retinanet_lists_images_without_objects(tmp_path):
    truth = truth_at(saved(tmp_path / "gt.csv", 'b.jpg,,,,,\n"c,d.jpg",,,,,\na.jpg,10,20,40,60,cat\n'))
    assert (objects(truth), list(truth.images.keys)) == ([("a", "cat", *BOX)], ["b", "c,d", "a"])


def test_a_line_with_a_value_missing_is_refused(tmp_path):
    line = "Car 0 0 1.5 10 20 40 60 1 1 1 2 2 30 0.1\n"
    with refused(r"a.txt, line 21: .* has 14 values, and most lines have 15"):
        truth_at(as_folder({"a": line * 20 + line.replace(" 1.5", "")}, tmp_path, ".txt"))


@pytest.mark.parametrize(
    ("name", "line", "read", "expected"),
    [
        ("comp4_det_test_cat", "a.jpg 0.9 10 20 40 60", detections_at, "voc-results"),
        ("a", "1 0 0 1 0 1 1 0 0.5", truth_at, "yolo"),
        (
            "a",
            " ".join(f"{number:e}" for number in [0, *[0.1, 0.2, 0.3, 0.4] * 3, 0.2, 0.1]),
            truth_at,
            "yolo",
        ),
        ("a", "1 2 40 2 40 50 1 50 plane 0", truth_at, "dota"),
    ],
)
def test_other_text_formats_keep_their_files(tmp_path, name, line, read, expected):
    assert read(as_folder({name: line}, tmp_path, ".txt")).source.format == expected


def test_a_numbered_class_may_stand_before_the_box_or_after_it(tmp_path):
    path = saved(tmp_path / "gt.csv", "a.jpg,0,10,20,40,60\nb.jpg,1,10,20,40,60\n")
    with refused("in order, as in --gt-columns image,xmin,ymin,xmax,ymax,class"):
        truth_at(path)
    assert objects(truth_at(path, columns="image,class,xmin,ymin,xmax,ymax"))[0] == ("a", "0", *BOX)


def test_a_prediction_string_that_fits_two_layouts_or_none(tmp_path):
    path = saved(tmp_path / "dt.csv", f"image_id,PredictionString\na,{'1 ' * 30}\n")
    with refused("fits several.*class,score,xmin,ymin,xmax,ymax or --dt-columns score,left,top,w,h"):
        detections_at(path)
    saved(path, "patientId,prediction_string\na,\nb,10 20 40 60 0.5 cat\n")
    with refused("line 3: prediction_string fits no known layout"):
        detections_at(path)
    assert objects(detections_at(path, columns="xmin,ymin,xmax,ymax,score,class")) == [("b", "cat", *BOX)]


def test_two_sagemaker_jobs_are_both_named(tmp_path):
    record = json.loads(sagemaker({"a": [("cat", BOX, None)]}, tmp_path / "gt").read_text())
    with refused("--gt-columns left=job.annotations.left.* or --gt-columns left=again.annotations.left"):
        truth_at(as_lines([record | {"again": record["job"]}], tmp_path / "gt"))


def test_the_frames_of_a_megadetector_video_are_not_pooled():
    found = [{"category": "1", "conf": 0.5, "bbox": [0, 0, 1, 1], "frame_number": frame} for frame in (0, 20)]
    with refused("frame_number is 20. An earlier row with the same file has another"):
        boxscore.read_detections({"images": [{"file": "a.mp4", "detections": found}]})


def test_ndjson_is_scored_on_val_unless_another_split_is_chosen(tmp_path):
    rows = {"annotations": {"boxes": [[0, 0.5, 0.5, 0.25, 0.25]]}}
    records = [{"file": f"{split}.jpg", "split": split, **rows} for split in ("train", "val")]
    path = as_lines([{"type": "dataset", "class_names": {"0": "cat"}}, *records], tmp_path / "set")
    truth = boxscore.read_truth(path)
    assert (list(truth.images.keys), truth.classes.all_names()) == (["val"], ["cat"])
    assert "class_names.0" not in truth.attributes
    assert list(boxscore.read_truth(path, split="train").images.keys) == ["train"]


@pytest.mark.parametrize(
    "arranged",
    [
        lambda found: [{"image": "a.jpg", "predictions": [found]}],
        lambda found: {"a.jpg": [found]},
        lambda found: [{"image": "a.jpg", **found}],
    ],
)
def test_createml_objects_are_centred_wherever_they_stand(tmp_path, arranged):
    found = {"label": "cat", "confidence": 0.5, "coordinates": {"x": 25, "y": 40, "width": 30, "height": 40}}
    assert objects(detections_at(as_json(arranged(found), tmp_path / "dt"))) == [("a", "cat", *BOX)]


@pytest.mark.parametrize(
    ("line", "expected"),
    [
        ("2,0,10,20,30,40,1,4,0,2", (2, "car")),
        ("2,0,Car,0,0,1,10,20,40,60,1,1,1,2,2,30,1", (2, "Car")),
        ("a.ppm,10,20,40,60,cat,512,256", ("a", "cat")),
    ],
)
def test_whole_numbers_with_a_point_keep_their_layout(tmp_path, line, expected):
    text = ",".join(f"{cell}.0" if cell.isdigit() else cell for cell in line.split(","))
    assert objects(truth_at(saved(tmp_path / "gt.txt", text))) == [(*expected, *BOX)]


def test_a_flag_with_a_decimal_comma_holds(tmp_path):
    truth = truth_at(saved(tmp_path / "gt.txt", "1;1;10,5;20;30;40;0,0;7,0;0,5\n"))
    assert truth.region.tolist() == [True]


@pytest.mark.parametrize("image", ["#1", "my own set/of the cats/on the porch/in the sun"])
def test_any_name_may_start_a_line_without_a_header(tmp_path, image):
    path = saved(tmp_path / "gt.csv", f"#notes\n# b.jpg,1,2,3,4,cat\n{image}.jpg,10,20,40,60,tabby cat\n")
    assert objects(truth_at(path)) == [(image, "tabby cat", *BOX)]


def test_a_spreadsheets_error_is_no_comment(tmp_path):
    lines = "10,20,30,40,1,4,0,0\n" * 4 + "#DIV/0!,20,30,40,1,4,0,0\n"
    with refused("line 5: .*#DIV/0!"):
        truth_at(as_folder({"a": lines}, tmp_path, ".txt"))


def test_json_lines_of_any_length_and_name(tmp_path):
    found = {"box": {"topX": 0, "topY": 0, "bottomX": 0.5, "bottomY": 0.5}, "label": "cat", "score": 0.5}
    path = as_lines([{"filename": f"{name}.jpg", "boxes": [found] * 100} for name in "ab"], tmp_path / "dt")
    detections = detections_at(path.rename(tmp_path / "predictions.txt"))
    assert (detections.source.format, detections.image_counts().tolist()) == ("azure-ml", [100, 100])
