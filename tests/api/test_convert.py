import json
from dataclasses import replace
from pathlib import Path

import numpy as np
import pytest
from click.testing import CliRunner
from pycocotools.coco import COCO

import boxscore
from boxscore.cli import main
from boxscore.formats import WRITERS
from tests.formats.reading import detections_at, objects, saved, truth_at
from tests.loading.checks.street import coco, street
from tests.refusals import refused

EXAMPLE = Path(__file__).parents[2] / "examples" / "shapes"
NAMES = {"coco": "out.json", "csv": "out.csv", "parquet": "out.parquet"}
BOXES = "image,class,x1,y1,x2,y2,image_width,image_height\na.jpg,cat,8,8,24,16,64,32\n"
SCORED = "image,class,x1,y1,x2,y2,score\na.jpg,cat,8,8,24,16,0.5\n"


def dataset(file_names, class_names, **fields):
    images = [
        {"id": 7 + n, "file_name": name, "width": 64, "height": 32} for n, name in enumerate(file_names)
    ]
    categories = [{"id": 3 + n, "name": name} for n, name in enumerate(class_names)]
    annotation = {"id": 1, "image_id": 7, "category_id": 3, "bbox": [0.1, 0.2, 8.7, 4.3], **fields}
    return {"images": images, "categories": categories, "annotations": [annotation]}


def converted(source, folder, to, **options):
    boxscore.convert(source, target := folder / NAMES.get(to, "out"), to, **options)
    return target


@pytest.mark.parametrize("to", ["coco", "csv", "parquet"])
def test_a_single_file_keeps_everything_about_boxes(tmp_path, to):
    source = dataset(["007.jpg", "empty.png"], ["=cat", "unused"], iscrowd=1, area=11.5)
    truth = truth_at(converted(source, tmp_path, to))
    assert (list(truth.images.keys), list(truth.images.file_names)) == ([7, 8], ["007.jpg", "empty.png"])
    assert (list(truth.classes.keys), list(truth.classes.names)) == ([3, 4], ["=cat", "unused"])
    assert truth.images.sizes.tolist() == [[64, 32]] * 2
    assert truth.boxes.xywh.tolist() == [[0.1, 0.2, 8.7, 4.3]]
    assert (truth.crowd.tolist(), truth.area.tolist()) == ([True], [11.5])


@pytest.mark.parametrize("name", ["out.json.gz", "out.csv.gz", "out.tsv"])
def test_the_extension_chooses_gzip_or_tabs(tmp_path, name):
    boxscore.convert(saved(tmp_path / "in.csv", SCORED), tmp_path / name, "coco" if "json" in name else "csv")
    assert (tmp_path / name).read_bytes().startswith(b"\x1f\x8b" if name.endswith("gz") else b'"image"\t')
    assert objects(detections_at(tmp_path / name))[0][1:] == ("cat", 8, 8, 24, 16)


@pytest.mark.parametrize("objects", [0, 1])
def test_a_csv_holds_each_line_once(tmp_path, objects):
    source = dataset(["a.jpg"], ["cat"])
    del source["annotations"][objects:]
    _, *rows = converted(source, tmp_path, "csv").read_text().splitlines()
    assert len(rows) == (1 if objects else 2)  # Without an object, the image and the class get a row each.


def test_no_csv_cell_is_a_formula(tmp_path):
    text = converted(dataset(["@a.jpg"], ["=1+1"]), tmp_path, "csv").read_text()
    assert '''"'@a.jpg",3,"'=1+1"''' in text


@pytest.mark.parametrize("to", ["voc", "txt", "yolo"])
def test_names_stay_text_and_inside_the_folder(tmp_path, to):
    target = converted(dataset(["../../up.jpg", "/root.jpg"], ["<a> & b"]), tmp_path / "deep" / "er", to)
    assert all(file.is_relative_to(target) for file in tmp_path.rglob("*") if file.is_file())
    truth = truth_at(target)
    assert (sorted(truth.images.keys), objects(truth)[0][:2]) == (["root", "up"], ("up", "<a> & b"))


def test_losses_are_reported(tmp_path):
    done = boxscore.convert(dataset(["a.jpg"], ["cat", "dog"], iscrowd=1), tmp_path / "out", "voc")
    assert "does not hold crowd flags" in done.warnings[0]
    assert done.warnings[1].endswith("no objects: dog.")
    assert "Only boxes were read" in done.notes[-1]


@pytest.mark.parametrize(
    ("iou_type", "field", "value"),
    [
        ("segm", "segmentation", [[1, 1, 9, 1, 9, 9], [2, 2, 3, 2, 3, 3, 2, 3]]),
        ("segm", "segmentation", {"size": [32, 64], "counts": [8, 2040]}),
        ("segm", "segmentation", {"size": [32, 64], "counts": "8ho1"}),
        ("keypoints", "keypoints", [1, 2, 2, 0, 0, 0]),
    ],
)
def test_coco_keeps_other_shapes(tmp_path, iou_type, field, value):
    target = converted(dataset(["a.jpg"], ["cat"], **{field: value}), tmp_path, "coco", iou_type=iou_type)
    assert json.loads(target.read_text())["annotations"][0][field] == value


def test_detections_take_the_ids_of_the_truth_for_pycocotools(tmp_path):
    truth = saved(
        tmp_path / "gt.json", json.dumps({"info": {}, **dataset(["z.jpg", "a.jpg"], ["dog", "cat"])})
    )
    source = saved(tmp_path / "dt.csv", SCORED + "z.jpg,bird,1,1,2,2,0.25\n")
    results = COCO(truth).loadRes(str(converted(source, tmp_path, "coco", truth=truth))).dataset
    found = [(row["image_id"], row["category_id"], row["bbox"]) for row in results["annotations"]]
    assert found == [(8, 4, [8, 8, 16, 8]), (7, 5, [1, 1, 1, 1])]


def test_an_image_list_narrows_the_output(tmp_path):
    source = dataset(["a.jpg", "b.jpg"], ["cat"])
    truth = truth_at(converted(source, tmp_path, "csv", image_list=["b"]))
    assert (len(truth), truth.images.file_names) == (0, ["b.jpg"])


def test_scores_are_never_dropped_in_silence(tmp_path):
    source = saved(tmp_path / "dt.csv", SCORED + "a.jpg,cat,1,1,2,2,\n")
    with refused("line 3: score is empty"):
        converted(source, tmp_path, "coco")
    assert (
        f"The scores in {source} play no part"
        in boxscore.convert(source, tmp_path / "a", "txt", side="truth").warnings[0]
    )


def test_a_file_with_both_sides_needs_a_choice(tmp_path):
    value = {"x": 0, "y": 0, "width": 50, "height": 50, "rectanglelabels": ["cat"]}
    versions = [{"result": [{"original_width": 8, "original_height": 8, "value": value, "score": 1}]}]
    tasks = [{"data": {"image": "a.jpg"}, "annotations": versions, "predictions": versions}]
    source = saved(tmp_path / "tasks.json", json.dumps(tasks))
    with refused("--side truth or --side detections"):
        converted(source, tmp_path, "csv")
    assert detections_at(converted(source, tmp_path, "csv", side="detections")).score.tolist() == [1]


@pytest.mark.parametrize("to", WRITERS)
def test_nothing_is_overwritten_unasked(tmp_path, to):
    target = converted(dataset(["a.jpg"], ["old"]), tmp_path, to)
    source = saved(tmp_path / "in.csv", BOXES)
    with refused("--overwrite"):
        converted(source, tmp_path, to)
    with refused("`overwrite` must be True or False"):
        converted(source, tmp_path, to, overwrite="false")
    with refused("one of the inputs"):
        converted(target, tmp_path, to, overwrite=True)
    assert truth_at(target).classes.all_names() == ["old"]
    converted(source, tmp_path, to, overwrite=True)
    assert truth_at(target).classes.all_names() == ["cat"]
    assert set(tmp_path.iterdir()) == {source, target}


def test_a_folder_with_other_files_is_never_replaced(tmp_path):
    picture = saved(tmp_path / "out" / "images" / "a.jpg", b"")
    with refused(r"holds images/a\.jpg"):
        converted(saved(tmp_path / "in.csv", BOXES), tmp_path, "yolo", overwrite=True)
    assert picture.exists()


def test_a_failure_leaves_the_old_output_and_nothing_else(tmp_path):
    old = saved(tmp_path / "out" / "old.txt", "kept")
    truth = boxscore.Truth.from_arrays(images=["a"], labels=["cat"], boxes=np.ones((1, 4)))
    with refused("--images"):
        converted(truth, tmp_path, "yolo", overwrite=True)
    assert set(tmp_path.rglob("*")) == {old, old.parent}


def test_the_command(tmp_path):
    arguments = ["convert", str(EXAMPLE / "sharp.json"), str(tmp_path / "out.csv"), "--to", "csv"]
    first, second = (CliRunner().invoke(main, arguments) for _ in range(2))
    assert (first.exit_code, second.exit_code) == (0, 2)
    assert "detections" in first.stdout
    scores = [boxscore.evaluate(EXAMPLE / "truth.json", path).map for path in arguments[1:3]]
    assert scores[0] == scores[1] > 0


def test_detections_with_their_own_numbering_keep_their_names(tmp_path):
    detections = detections_at(converted(dataset(["a.jpg"], ["cat"], score=0.5), tmp_path, "coco"))
    assert (detections.images.name(0), detections.classes.name(0)) == ("a.jpg", "cat")


def test_mask_results_without_boxes(tmp_path):
    mask = {"size": [32, 64], "counts": "8ho1"}
    results = [{"image_id": 1, "category_id": 2, "score": 0.5, "segmentation": mask}]
    assert json.loads(converted(results, tmp_path, "coco", iou_type="segm").read_text()) == results


@pytest.mark.parametrize(
    ("name", "fault", "mended_by"),
    [
        ("--class-map", lambda side: replace(side, label=side.label + 1), {"class_map": -1}),
        ("--dt-boxes xyxy", lambda side: side.laid_out("xyxy"), {"dt_boxes": "xyxy"}),
    ],
)
def test_misread_detections_are_not_written(tmp_path, name, fault, mended_by):
    (truth, found), target = street(), tmp_path / "out.json"
    with refused(name):
        boxscore.convert(coco(fault(found)), target, "coco", truth=coco(truth))
    assert not target.exists()
    assert boxscore.convert(coco(fault(found)), target, "coco", truth=coco(truth), **mended_by).warnings == ()
    assert boxscore.evaluate(coco(truth), target).map == boxscore.evaluate(coco(truth), coco(found)).map


def test_misread_truth_is_not_written(tmp_path):
    with refused("--gt-boxes xyxy"):
        boxscore.convert(coco(street()[0].laid_out("xyxy")), tmp_path / "out", "voc")


def test_a_pose_that_is_stated_to_have_no_points_stays_so(tmp_path):
    source = dataset(["a.jpg"], ["cat"], keypoints=[1, 2, 2], num_keypoints=0)
    written = json.loads(converted(source, tmp_path, "coco", iou_type="keypoints").read_text())
    assert written["annotations"][0]["num_keypoints"] == 0
