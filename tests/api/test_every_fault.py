"""`check` lists each kind of fault once, with its first place and its count, and invents none."""

import json
import re

import numpy as np
import pyarrow as pa
import pytest
from pyarrow import parquet

import boxscore
from tests.formats.text.folders import lay_out
from tests.loading.checks.street import HEIGHT, WIDTH, coco, street, write_clean

TRUTH, FOUND = street()


def records_of(side):
    """Return plain records in the order of their images. A fault replaces a value, or removes it by None."""
    return [
        {"image": f"shot{image}", "label": f"kind{label}", "x": x, "y": y, "w": w, "h": h, "score": score}
        for image, label, (x, y, w, h), score in sorted(side.rows(), key=lambda row: row[0])
    ]


def stated(**fields):
    return {name: value for name, value in fields.items() if value is not None}


def corners(record):
    x, y, w, h = (record[name] for name in "xywh")
    return {"xmin": record.get("left", x), "ymin": record.get("top", y), "xmax": x + w, "ymax": y + h}


def by_image(records):
    groups = {}
    for record in records:
        groups.setdefault(record["image"], []).append(record)
    return groups


def tags(**fields):
    return "".join(f"<{name}>{value}</{name}>" for name, value in stated(**fields).items())


# Each writer returns what `check` is given, and notes in each record the place that a message must name.


def as_dicts(records, path):
    is_truth = path.name == "gt"
    entries = []
    for number, record in enumerate(records, 1):
        record["place"] = f", {'annotation' if is_truth else 'record'} {number}"
        image, label = (int(name[4:]) if name else None for name in (record["image"], record["label"]))
        box = [record.get("left", record["x"]), record["y"], record["w"], record["h"]]
        entries.append(
            stated(
                image_id=image,
                category_id=label,
                bbox=record.get("box", box),
                score=record["score"],
                iscrowd=record.get("flag"),
            )
        )
    categories = [{"id": label, "name": f"kind{label}"} for label in range(5)]
    return coco(TRUTH) | {"categories": categories, "annotations": entries} if is_truth else entries


def as_coco(records, path):
    path.write_text(json.dumps(as_dicts(records, path)))
    return path


def table_rows(records, unit, first=1):
    for number, record in enumerate(records, first):
        record["place"] = f", {unit} {number}"
        extra = {"difficult": record.get("flag", 0)} if "gt" in record else {"score": record["score"]}
        yield {"image": record["image"], "class": record["label"], **corners(record), **extra}


def as_csv(records, path):
    rows = list(table_rows(records, "line", 2))
    lines = [list(rows[0]), *(["" if cell is None else cell for cell in row.values()] for row in rows)]
    path.write_text("\n".join(",".join(map(str, line)) for line in lines))
    return path


def as_jsonl(records, path):
    path.write_text("\n".join(map(json.dumps, table_rows(records, "record"))))
    return path


def as_frame(records, path):
    rows = table_rows(records, "row")
    return pa.Table.from_pylist(
        [{name: cell if cell is None else str(cell) for name, cell in row.items()} for row in rows]
    )


def as_parquet(records, path):
    parquet.write_table(as_frame(records, path), path)
    return path


def text_files(records, path, file_of, line_of):
    files = {}
    for record in records:
        lines = files.setdefault(name := f"{file_of(record)}.txt", [])
        lines.append(" ".join(str(word) for word in line_of(record) if word is not None))
        record["place"] = f"{name}, line {len(lines)}"
    return lay_out(path, {name: "\n".join(lines) for name, lines in files.items()})


def as_txt(records, path):
    def line(record):
        return record["label"], record.get("extra"), record["score"], *corners(record).values()

    return text_files(records, path, lambda record: record["image"], line)


def as_yolo(records, path):
    def line(record):
        x, y, w, h = (record[name] for name in "xywh")
        box = record.get("left", (x + w / 2) / WIDTH), (y + h / 2) / HEIGHT, w / WIDTH, h / HEIGHT
        return record["label"][4:], *box, record["score"]

    text_files(records, path, lambda record: record["image"], line)
    return lay_out(path, {"classes.txt": "\n".join(f"kind{label}" for label in range(5))})


def as_dota(records, path):
    def line(record):
        left, top, right, bottom = corners(record).values()
        quad = left, top, right, top, right, bottom, record["x"], bottom
        if "gt" in record:
            return *quad, record["label"], record.get("extra"), 0
        return record["image"], record.get("extra"), record["score"], *quad

    return text_files(
        records, path, lambda each: each["image"] if "gt" in each else f"Task1_{each['label']}", line
    )


def as_voc_results(records, path):
    def line(record):
        return record["image"], record.get("extra"), record["score"], *corners(record).values()

    return text_files(records, path, lambda record: f"comp3_det_test_{record['label']}", line)


def as_voc(records, path):
    files = {}
    for image, group in by_image(records).items():
        objects = ""
        for number, record in enumerate(group, 1):
            record["place"] = f"{image}.xml, object {number}"
            own = {"name": record["label"], "score": record["score"], "difficult": record.get("flag")}
            objects += tags(object=tags(**own, bndbox=tags(**corners(record))))
        files[f"{image}.xml"] = tags(annotation=objects)
    return lay_out(path, files)


def as_cvat(records, path):
    images, number = "", 0
    for image, group in by_image(records).items():
        images += f'<image name="{image}.jpg">'
        for record in group:
            record["place"] = f", shape {(number := number + 1)}"
            box = dict(zip(("xtl", "ytl", "xbr", "ybr"), corners(record).values(), strict=True))
            own = stated(label=record["label"], score=record["score"], **box)
            images += "<box " + " ".join(f'{name}="{value}"' for name, value in own.items()) + "/>"
        images += "</image>"
    path.write_text(tags(annotations=images))
    return path


def as_labelme(records, path):
    files = {}
    for image, group in by_image(records).items():
        shapes = []
        for number, record in enumerate(group, 1):
            record["place"] = f"{image}.json, shape {number}"
            left, top, right, bottom = corners(record).values()
            own = stated(label=record["label"], score=record["score"])
            shapes.append(own | {"shape_type": "rectangle", "points": [[left, top], [right, bottom]]})
        files[f"{image}.json"] = json.dumps({"shapes": shapes})
    return lay_out(path, files)


def as_label_studio(records, path):
    tasks = []
    for number, (image, group) in enumerate(by_image(records).items(), 1):
        results = []
        for record in group:
            record["place"] = f", task {number}"
            x, y, w, h = np.divide([record[name] for name in "xywh"], [WIDTH / 100, HEIGHT / 100] * 2)
            value = {"x": record.get("left", x), "y": y, "width": w, "height": h}
            value["rectanglelabels"] = [record["label"]]
            size = {"original_width": WIDTH, "original_height": HEIGHT}
            results.append({"value": value, "score": record["score"], **size})
        versions = "annotations" if path.name == "gt" else "predictions"
        tasks.append({"data": {"image": f"{image}.jpg"}, versions: [{"result": results}]})
    path.write_text(json.dumps(tasks))
    return path


def as_darknet(records, path):
    frames = []
    for number, (image, group) in enumerate(by_image(records).items(), 1):
        objects = []
        for record in group:
            record["place"] = f", record {number}"
            x, y, w, h = np.divide([record[name] for name in "xywh"], [WIDTH, HEIGHT] * 2)
            box = {"center_x": record.get("left", x + w / 2), "center_y": y + h / 2, "width": w, "height": h}
            objects.append(stated(name=record["label"], confidence=record["score"], relative_coordinates=box))
        frames.append({"filename": f"{image}.jpg", "objects": objects})
    path.write_text(json.dumps(frames))
    return path


FAULTS = {
    "word": {"left": "abc"},
    "gap": {"top": None},
    "pixels": {"left": 300},
    "short box": {"box": [1, 2, 3]},
    "no box": {"box": None},
    "no class": {"label": None},
    "no image": {"image": None},
    "unlisted class": {"label": "kind77"},
    "unknown image": {"image": "shot777"},
    "negative": {"w": -9},
    "extra": {"extra": 0.25},
    "flag": {"flag": "maybe"},
    "no score": {"score": None},
    "wordy score": {"score": "high"},
}
ONE_SIDE = {"flag": "gt", "no score": "dt", "wordy score": "dt"}
TABLE = "word, gap, no class, no image, negative, flag, no score, wordy score"
TOOL = "word, no class, no score, wordy score"
COCO = "word, no box, no class, no image, negative, flag, no score, wordy score"
# Each format's writer, and for the truth and the detections the faults that it tells apart.
FORMATS = {
    "dicts": (as_dicts, f"{COCO}, unlisted class, unknown image", COCO.replace("word,", "short box,")),
    "coco": (as_coco, f"{COCO}, unlisted class, unknown image", COCO),
    "csv": (as_csv, TABLE, TABLE),
    "jsonl": (as_jsonl, TABLE, TABLE),
    "parquet": (as_parquet, TABLE, TABLE),
    "frame": (as_frame, TABLE, TABLE),
    "txt": (as_txt, "word, extra, negative", "word, extra, negative, no score"),
    "yolo": (
        as_yolo,
        "word, pixels, unlisted class, negative",
        "word, pixels, unlisted class, negative, no score",
    ),
    "dota": (as_dota, "word, extra", "word, extra"),
    "voc-results": (as_voc_results, None, "word, extra, negative"),
    "voc": (as_voc, f"{TOOL}, gap, negative, flag", f"{TOOL}, gap, negative"),
    "cvat": (as_cvat, f"{TOOL}, gap, negative", f"{TOOL}, gap, negative"),
    "labelme": (as_labelme, TOOL, TOOL),
    "label-studio": (as_label_studio, TOOL, TOOL),
    "darknet": (as_darknet, None, f"{TOOL}, negative"),
}


def planted(rng, side, name, kinds):
    """Return a side's records, and for each kind of fault those that have it, each in an image of its own."""
    records = [record | {name: True} for record in records_of(side)]
    groups, faulty = list(by_image(records).values()), []
    images = iter(rng.permutation(len(groups)))
    for kind in kinds:
        if ONE_SIDE.get(kind, name) == name:
            chosen = sorted(next(images) for _ in range(rng.integers(1, 4)))
            faulty.append([groups[image][rng.integers(len(groups[image]))] for image in chosen])
            for record in faulty[-1]:
                record |= FAULTS[kind]
    return records, faulty


def reading_order(record):
    file, _, number = record["place"].rpartition(" ")
    return file, int(number)


@pytest.mark.parametrize("seed", range(3))
@pytest.mark.parametrize("format_name", FORMATS)
def test_planted_faults_are_listed_and_nothing_else(tmp_path, format_name, seed):
    rng, given, expected, options = np.random.default_rng(seed), [], [], {}
    write, truth_kinds, detection_kinds = FORMATS[format_name]
    detection_kinds += ", unknown image"
    for name, side, kinds in ("gt", TRUTH, truth_kinds), ("dt", FOUND, detection_kinds):
        records, faulty = planted(rng, side, name, kinds.split(", ") if kinds else [])
        given.append((write if kinds else as_coco)(records, tmp_path / name))
        expected += faulty
        if kinds and given[-1] == tmp_path / name and not given[-1].is_dir():  # It has no extension.
            options[f"{name}_format"] = format_name

    problems = boxscore.check(*given, "dota" if format_name == "dota" else "coco", **options).problems
    messages = [problem.message for problem in problems]
    assert [problem.fatal for problem in problems] == [True] * len(expected), "\n".join(messages)
    for records in expected:
        first, *others = sorted(records, key=reading_order)
        side = "(gt|`truth`)" if "gt" in first else "(dt|`detections`)"
        opening = rf"({re.escape(str(tmp_path))}/)?{side}/?{re.escape(first['place'])}: "
        (message,) = (message for message in messages if re.match(opening, message))
        assert not others or re.search(
            rf"\b{len(others) + 1} (records have|of \d+ are|detections on)", message
        )
    with pytest.raises(boxscore.InputError):
        boxscore.evaluate(*given, **options)


def errors_of(*given, **options):
    """Return the messages, none of which may be a mere warning."""
    problems = boxscore.check(*given, **options).problems
    assert all(problem.fatal for problem in problems), problems
    return [problem.message for problem in problems]


@pytest.mark.parametrize("write", [as_coco, as_csv, as_txt, as_voc, as_labelme])
@pytest.mark.parametrize("name", ["gt", "dt"])
def test_images_and_classes_with_only_faulty_records_cause_no_other_problem(tmp_path, write, name):
    sides = {"gt": [record | {"gt": True} for record in records_of(TRUTH)], "dt": records_of(FOUND)}
    for record in sides[name]:
        if int(record["image"][4:]) < 12 or record["label"] == "kind3":
            record["left"] = "abc"
    paths = [write(records, tmp_path / side) for side, records in sides.items()]
    format_name = write.__name__.removeprefix("as_")
    (message,) = errors_of(*paths, gt_format=format_name, dt_format=format_name)
    assert "abc" in message


def test_a_misreading_and_duplicates_are_found_among_the_sound_records():
    records = [*coco(FOUND.laid_out("xyxy")), "stray"]
    records.append(records[0])
    found = boxscore.check(coco(TRUTH), records)
    stray, misread, duplicate = (problem.message for problem in found.problems)
    assert f"record {len(records) - 1}: expected an object" in stray
    assert 'dt_boxes="xyxy"' in misread
    assert f"record {len(records)}: an exact duplicate" in duplicate
    assert found.detections.rows == len(records) - 1
    assert "Faulty records are left out" in found.assumptions[-1]


def test_each_faulty_field_of_one_record_is_listed(tmp_path):
    assert len(errors_of(coco(TRUTH), [*coco(FOUND), {"image_id": 1, "bbox": [1], "score": "high"}])) == 3
    (tmp_path / "gt.csv").write_text(
        'image,class,bbox,area\na,cat,"1,2,3,4",5\na,,"1,x,3,4",big\na,cat,"1,2",5'
    )
    places = [message.split(": ")[0][-6:] for message in errors_of(tmp_path / "gt.csv")]
    assert places == ["line 4", "line 3", "line 3", "line 3"]


def test_faults_in_the_lists_of_images_and_categories_spare_the_annotations():
    truth = coco(TRUTH)
    truth["images"][3]["width"] = "wide"
    truth["images"] += [{"id": 4, "file_name": "other.jpg"}, {"file_name": "lost.jpg"}]
    truth["categories"].append({"name": "lost"})
    messages = errors_of(truth, coco(FOUND))
    assert len(messages) == 4
    for words in "image 4: `width`", "image 32: there is no `id`", "the id 4 stands for both", "category 6:":
        assert sum(words in message for message in messages) == 1


def test_a_truth_without_a_list_of_images_keeps_those_of_faulty_annotations():
    records = coco(TRUTH)["annotations"]
    records = [record | {"bbox": "none"} if record["image_id"] == 7 else record for record in records]
    assert len(errors_of({"annotations": records}, coco(FOUND))) == 1


def test_the_first_record_may_have_the_odd_count_of_keypoints():
    truth = coco(TRUTH)
    for row, record in enumerate(truth["annotations"]):
        record["keypoints"] = [1, 2, 2] * (17 if row else 16)
    (message,) = errors_of(truth, iou_type="keypoints")
    assert re.search(r"annotation 1: `keypoints` has 48 numbers.* most have 51\.$", message)


@pytest.mark.parametrize("iou_type", ["bbox", "keypoints"])
def test_a_short_line_among_poses_is_the_only_one_blamed(tmp_path, iou_type):
    lines = ["0 0.5 0.5 0.2 0.2" + " 0.5 0.5 2" * points for points in (16, 17, 17)]
    folder = lay_out(tmp_path, {f"{number}.txt": line for number, line in enumerate(lines)})
    (message,) = errors_of(folder, gt_format="yolo", iou_type=iou_type)
    assert re.search(r"0\.txt, line 1: .* 17 points of 3 numbers each\.$", message)


def test_a_file_that_cannot_be_parsed_is_one_fault(tmp_path):
    detections = write_clean(FOUND, tmp_path / "dt", "coco")
    detections.write_text(detections.read_text()[:-30])
    assert len(errors_of(coco(TRUTH), detections)) == 1

    folder = as_voc(records_of(TRUTH), tmp_path / "gt")
    lay_out(folder, {"shot3.xml": "<annotation>", "shot4.xml": ""})
    (message,) = errors_of(folder, as_csv(records_of(FOUND), tmp_path / "dt.csv"))
    assert re.search(r"shot3\.xml: this is not valid XML.* 2 records have this fault; .*shot4\.xml", message)


def test_a_row_of_totals_below_a_faulty_number_is_no_fault(tmp_path):
    rows = "image,class,x1,y1,x2,y2", "a,cat,1,2,30,40", "a,cat,l,2,30,40", "Total,,2,4,60,80"
    (tmp_path / "gt.csv").write_text("\n".join(rows))
    assert len(errors_of(tmp_path / "gt.csv")) == 1
