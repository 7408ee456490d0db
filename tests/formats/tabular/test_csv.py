import gzip
import subprocess
import sys

import numpy as np
import pytest

from boxscore.formats.tabular import blocks
from tests.formats.reading import detections_at, objects, saved, truth_at
from tests.refusals import refused

CLEAN = (
    "image,class,xmin,ymin,xmax,ymax,score\n"
    "007.jpg,traffic light,1.5,2,1234.5,40,0.9\n"
    "1e5.JPG,猫,5,6,7.25,8,0.85\n"
)
OBJECTS = [("007", "traffic light", 1.5, 2, 1234.5, 40), ("1e5", "猫", 5, 6, 7.25, 8)]
SEMICOLONS = CLEAN.replace(",", ";").replace(".", ",").replace(",jpg", ".jpg").replace(",JPG", ".JPG")

AS_SAVED = {
    "clean": CLEAN,
    "bom": "\ufeff" + CLEAN,
    "crlf": CLEAN.replace("\n", "\r\n"),
    "cr": CLEAN.replace("\n", "\r"),
    "utf-16": CLEAN.replace(",", "\t").encode("utf-16"),
    "tabs": CLEAN.replace(",", "\t"),
    "spaces": CLEAN.replace(",", " , "),
    "no-break space": CLEAN.replace(" ", "\xa0"),
    "semicolons": SEMICOLONS,
    "grouped with dots": SEMICOLONS.replace("1234,5", "1.234,5"),
    "grouped with commas": CLEAN.replace("1234.5", '"1,234.5"'),
    "grouped with spaces": SEMICOLONS.replace("1234,5", "1\u202f234,5"),
    "quoted decimal commas": CLEAN.replace("1.5", '"1,5"').replace("7.25", '"7,25"'),
    "percent": CLEAN.replace("0.9", "90%").replace("0.85", "85 %"),
    "header spelling": CLEAN.replace("image,class,xmin", " File Name ,LABEL,X_Min (px)"),
    "title": "Detections of run 3\n\n" + CLEAN,
    "padded title": "Detections,,,,,,\nExported,2024,,,,,\n,,,,,,\n" + CLEAN,
    "separator hint": "sep=;\n" + SEMICOLONS,
    "empty rows": CLEAN.replace("\n", "\n\n,,,,,,\n   \n"),
    "trailing commas": CLEAN.replace("9\n", "9,\n"),
    "empty columns": CLEAN.replace("\n", ",,\n"),
    "no last newline": CLEAN.rstrip(),
}


@pytest.mark.parametrize("form", AS_SAVED)
def test_a_file_as_people_save_it_gives_the_clean_result(tmp_path, form):
    detections = detections_at(saved(tmp_path / "dt.csv", AS_SAVED[form]))
    assert objects(detections) == OBJECTS
    assert detections.score.tolist() == [0.9, 0.85]


def test_gzip(tmp_path):
    assert objects(detections_at(saved(tmp_path / "dt.CSV.gz", gzip.compress(CLEAN.encode())))) == OBJECTS
    with refused("not a whole gzip file"):
        detections_at(saved(tmp_path / "cut.csv.gz", gzip.compress(CLEAN.encode())[:-12]))


@pytest.mark.parametrize(
    ("header", "row"),
    [
        ("x1,y1,x2,y2", "10,20,40,60"),
        ("XMin,XMax,YMin,YMax", "10,40,20,60"),
        ("left,top,width,height", "10,20,30,40"),
        ("x,y,w,h", "10,20,30,40"),
        ("x_center,y_center,width,height", "25,40,30,40"),
        ("bbox_x,bbox_y,bbox_width,bbox_height,width,height", "10,20,30,40,640,480"),
        ("bbox", '"[10, 20, 30, 40]"'),
        ("xyxy", "[10. 20. 40. 60.]"),
        ("x1,y1,x2,y2,x3,y3,x4,y4", "10,30,30,20,40,50,20,60"),
    ],
)
def test_column_names_give_the_layout(tmp_path, header, row):
    truth = truth_at(saved(tmp_path / "gt.csv", f"image_id,label,{header}\n12,3.0,{row}\n"))
    assert objects(truth) == [(12, "3", 10, 20, 40, 60)]
    assert truth.classes.keys == [3]


def test_rows_without_a_box_list_an_image_or_a_class(tmp_path):
    text = (
        "filename,width,height,class,xmin,ymin,xmax,ymax,difficult\n"
        "a.png,64,48,cat,1,2,3,4,yes\nb.png,32,24\n,,,dog\n"
    )
    truth = truth_at(saved(tmp_path / "gt.csv", text))
    assert objects(truth) == [("a", "cat", 1, 2, 3, 4)]
    assert (truth.images.file_names, truth.classes.keys) == (["a.png", "b.png"], ["cat", "dog"])
    assert truth.images.sizes.tolist() == [[64, 48], [32, 24]]
    assert truth.difficult.tolist() == [True]


def test_a_width_and_height_of_the_box_are_not_the_size_of_the_image(tmp_path):
    text = "image,class,x1,y1,x2,y2,width,height\na,cat,10,20,40,60,30,40\n"
    assert truth_at(saved(tmp_path / "gt.csv", text)).images.sizes is None
    assert truth_at(saved(tmp_path / "gt.csv", text + "empty,,,,,,,\n")).images.sizes is None


def test_the_boxes_show_the_decimal_mark_of_the_other_columns(tmp_path):
    text = 'image,class,x1,y1,x2,y2,image_width,image_height\na,cat,10.5,20,40,60,"1,920",900\n'
    assert truth_at(saved(tmp_path / "gt.csv", text)).images.sizes.tolist() == [[1920, 900]]


def test_ids_and_names_side_by_side(tmp_path):
    text = "image_id,file_name,class,name,x1,y1,x2,y2\n9,a.jpg,0,cat,1,2,3,4\n9,a.jpg,2,dog,1,2,3,4\n"
    truth = truth_at(saved(tmp_path / "gt.csv", text))
    assert (truth.images.keys, truth.images.file_names) == ([9], ["a.jpg"])
    assert (truth.classes.keys, truth.classes.names) == ([0, 2], ["cat", "dog"])


def test_fractions_are_normalised_unless_told_otherwise(tmp_path):
    path = saved(tmp_path / "gt.csv", "image,class,cx,cy,w,h\na,cat,0.5,0.5,0.25,1\n")
    assert truth_at(path).boxes.normalised
    assert not truth_at(path, boxes="cxcywh").boxes.normalised


@pytest.mark.parametrize(
    ("text", "message"),
    [
        ("Title\n\n" + CLEAN.replace("\n1e5", "\n\n1e5").replace("7.25", "wide"), "line 6: xmax is 'wide'"),
        (CLEAN.replace("7.25", ""), "line 3: xmax is empty"),
        (CLEAN.replace("0.85", ""), "line 3: score is empty"),
        (CLEAN.replace("猫", ""), "line 3: the box has no class"),
        (CLEAN.replace("7.25", "7,25"), "line 3: 8 cells under 7 column names"),
        (CLEAN[:-12], "line 3: xmax is empty"),
        (CLEAN.replace("score", "rank"), "no column holds the score.*swapped"),
        (CLEAN.replace("xmax", "far"), "no column holds the boxes"),
        (CLEAN.replace("class", "Image"), "the columns image, Image mean the same"),
        (CLEAN.replace("猫", "é").encode("cp1252"), "not UTF-8"),
        ('image,class,x1,y1,x2,y2,score\na,cat,1,2,"1,234",4,1\n', "decimals or thousands"),
        ("image;class;x1;y1;x2;y2;score\na;b;1;2;30;4;1\na;b;1;2;1.700;4;1\n", "line 3.*point may mark"),
        ("image,class,x,y,w,h,score\na,cat,0.5,0.5,0.2,0.2,1\n", "--dt-boxes cxcywhn or --dt-boxes xywhn"),
        ('image,class,bbox,score\na,cat,"[1,2,3]",1\n', "line 2: bbox .* list of 4 numbers"),
        (
            "image,class_id,name,x1,y1,x2,y2,score\na,1,cat,1,2,3,4,1\na,1,dog,1,2,3,4,1\n",
            "line 3: name is 'dog'",
        ),
    ],
)
def test_bad_input_is_refused_with_its_place(tmp_path, text, message):
    with refused(message):
        detections_at(saved(tmp_path / "dt.csv", text))


def test_a_header_alone_is_a_detector_that_found_nothing(tmp_path):
    for text in CLEAN.partition("\n")[0], CLEAN.partition("\n")[0] + "\n":
        assert len(detections_at(saved(tmp_path / "dt.csv", text))) == 0


def test_a_file_of_many_blocks_keeps_its_rows_together(tmp_path):
    count = 60_000
    rows = "".join(f"image{row // 7},c{row % 11},{row},0,{row + 1},1\n" for row in range(count))
    truth = truth_at(saved(tmp_path / "gt.csv", "image,class,x1,y1,x2,y2\n" + rows))
    assert np.array_equal(truth.image, truth.boxes.values[:, 0] // 7)
    assert objects(truth)[-1] == ("image8571", "c5", count - 1, 0, count, 1)
    assert truth.where(count - 1).endswith(f"line {count + 1}")


@pytest.mark.parametrize("form", [*AS_SAVED, "line break in a cell"])
def test_blocks_may_end_after_any_line(tmp_path, monkeypatch, form):
    monkeypatch.setattr(blocks, "BLOCK_BYTES", 1)
    text = AS_SAVED.get(form) or CLEAN.replace("score", "score,note").replace("0.9", '0.9,"two\nlines"')
    assert objects(detections_at(saved(tmp_path / "dt.csv", text))) == OBJECTS


def test_reading_and_writing_do_not_wait_for_pandas(tmp_path):
    path = saved(tmp_path / "dt.csv", CLEAN + "empty.jpg,,,,,,\n\n")
    script = (
        "import sys, boxscore; path = sys.argv[1];"
        "[boxscore.convert(path, f'{path}.{to}', to) for to in ('csv', 'parquet', 'txt')];"
        "sys.exit('pandas' in sys.modules)"
    )
    assert subprocess.run([sys.executable, "-c", script, path], check=False).returncode == 0


@pytest.mark.parametrize(
    ("names", "images"),
    [
        (["a", "a.jpg", "a.JPG"], [0, 0, 0]),
        (["d\\a.jpg", "d/a.jpg"], [0, 0]),
        (["a.jpg", "a.png", "a"], [0, 1, 2]),
    ],
)
def test_spellings_of_one_image(tmp_path, names, images):
    text = "image,class,x1,y1,x2,y2\n" + "".join(f"{name},cat,1,2,30,40\n" for name in names)
    assert truth_at(saved(tmp_path / "gt.csv", text)).image.tolist() == images


@pytest.mark.parametrize(("column", "advice"), [("video", "Join the two"), ("Model", "rows of one model")])
def test_a_column_that_splits_an_image(tmp_path, column, advice):
    text = f"{column},frame,class,x1,y1,x2,y2,score\na,1,cat,1,2,30,40,0.5\n"
    assert len(detections_at(saved(tmp_path / "dt.csv", text + "b,2,cat,1,2,30,40,0.5"))) == 2
    with refused(f"line 3.*{advice}"):
        detections_at(saved(tmp_path / "dt.csv", text + "b,1,cat,1,2,30,40,0.5"))


def test_an_infinity_does_not_turn_fractions_into_pixels(tmp_path):
    text = "image,class,x1,y1,x2,y2\na,cat,0.1,0.2,0.3,0.4\na,cat,0.1,0.2,inf,0.4\n"
    assert truth_at(saved(tmp_path / "gt.csv", text)).boxes.normalised


@pytest.mark.parametrize("extent", ["bbox_width,bbox_height", "box_w,box_h", "w,h"])
def test_the_size_of_the_box_beside_that_of_the_image(tmp_path, extent):
    truth = truth_at(
        saved(tmp_path / "gt.csv", f"image,width,height,class,x,y,{extent}\na,64,48,cat,1,2,30,40")
    )
    assert (objects(truth), truth.images.sizes.tolist()) == ([("a", "cat", 1, 2, 31, 42)], [[64, 48]])
