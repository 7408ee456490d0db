"""boxscore on other formats against the peers on the same boxes as COCO JSON.

Not every format holds crowds or image sizes, so the crowds become ordinary objects and only the
metrics that need no size are compared. The annotation tools give the truth, against text folders of
detections; Darknet and the other records give the detections, against COCO truth.
`check` and `convert` have no peer.
"""

import json
import tempfile
from collections import defaultdict
from functools import partial

from benchmarks import evaluators
from benchmarks.harness import Contender
from benchmarks.workloads import HEIGHT, VAL, WIDTH

WORKLOADS = (VAL,)

SIZE_FREE_METRICS = (0, 1, 2, 6, 7, 8)
# Corners and fractions are rounded when written, which can move an overlap across a threshold.
ROUNDING = 1e-4
CORNERS = ("xmin", "ymin", "xmax", "ymax")


def stem(record):
    return f"{record['image_id']:012d}"


def class_name(record):
    return f"class_{record['category_id']}"


def corners(record):
    x, y, width, height = record["bbox"]
    return [round(value, 3) for value in (x, y, x + width, y + height)]


def scores(record):
    return [record["score"]] if "score" in record else []


def line(*fields):
    return " ".join(map(str, fields)) + "\n"


def txt_line(record):
    return line(class_name(record), *scores(record), *corners(record))


def fractions(record):
    x, y, width, height = record["bbox"]
    return (x + width / 2) / WIDTH, (y + height / 2) / HEIGHT, width / WIDTH, height / HEIGHT


def yolo_line(record):
    return line(record["category_id"] - 1, *(f"{value:g}" for value in fractions(record)), *scores(record))


def voc_object(record):
    sides = "".join(f"<{tag}>{value}</{tag}>" for tag, value in zip(CORNERS, corners(record), strict=True))
    facts = f"<name>{class_name(record)}</name><difficult>0</difficult>"
    return f"  <object>{facts}<bndbox>{sides}</bndbox></object>\n"


def cvat_box(record):
    sides = 'xtl="{}" ytl="{}" xbr="{}" ybr="{}"'.format(*corners(record))
    return f'  <box label="{class_name(record)}" occluded="0" {sides} z_order="0"></box>\n'


def labelme_shape(record):
    points = [corners(record)[:2], corners(record)[2:]]
    return {"label": class_name(record), "points": points, "group_id": None, "shape_type": "rectangle"}


def label_studio_region(record):
    x, y, width, height = record["bbox"]
    across, down = 100 / WIDTH, 100 / HEIGHT
    value = {"x": x * across, "y": y * down, "width": width * across, "height": height * down, "rotation": 0}
    size = {"original_width": WIDTH, "original_height": HEIGHT}
    return {"from_name": "label", **size, "value": value | {"rectanglelabels": [class_name(record)]}}


def darknet_object(record):
    box = zip(("center_x", "center_y", "width", "height"), fractions(record), strict=True)
    return {
        "class_id": record["category_id"] - 1,
        "name": class_name(record),
        "relative_coordinates": {name: round(value, 6) for name, value in box},
        "confidence": record["score"],
    }


def by_image(truth, records, spelled):
    """Return each image's stem with its records, spelled in some format."""
    parts = {stem({"image_id": image["id"]}): [] for image in truth["images"]}
    for record in records:
        parts[stem(record)].append(spelled(record))
    return parts.items()


def write_per_image(folder, truth, records, spelled, suffix=".txt", joined="".join):
    folder.mkdir()
    for name, parts in by_image(truth, records, spelled):
        (folder / f"{name}{suffix}").write_text(joined(parts))


def write_text(text_of, folder, truth, detections):
    write_per_image(folder / "gt", truth, truth["annotations"], text_of)
    write_per_image(folder / "dt", truth, detections, text_of)


def write_voc(folder, truth, detections):
    size = f"<size><width>{WIDTH}</width><height>{HEIGHT}</height></size>"

    def annotation(objects):
        return f"<annotation>\n  {size}\n{''.join(objects)}</annotation>\n"

    write_per_image(folder / "gt", truth, truth["annotations"], voc_object, ".xml", annotation)
    lines = defaultdict(list)
    for record in detections:
        lines[class_name(record)].append(line(stem(record), record["score"], *corners(record)))
    (folder / "dt").mkdir()
    for name, parts in lines.items():
        (folder / "dt" / f"comp4_det_val_{name}.txt").write_text("".join(parts))


def write_cvat(folder, truth, detections):
    images = (
        f'<image name="{name}.jpg" width="{WIDTH}" height="{HEIGHT}">\n{"".join(boxes)}</image>\n'
        for name, boxes in by_image(truth, truth["annotations"], cvat_box)
    )
    (folder / "gt").write_text(f"<annotations>\n{''.join(images)}</annotations>\n")


def write_labelme(folder, truth, detections):
    def content(shapes):
        return json.dumps({"shapes": shapes, "imageHeight": HEIGHT, "imageWidth": WIDTH}, indent=2)

    write_per_image(folder / "gt", truth, truth["annotations"], labelme_shape, ".json", content)


def write_label_studio(folder, truth, detections):
    tasks = [
        {"annotations": [{"result": regions}], "data": {"image": f"/data/upload/1/0a1b2c3d-{name}.jpg"}}
        for name, regions in by_image(truth, truth["annotations"], label_studio_region)
    ]
    (folder / "gt").write_text(json.dumps(tasks))


def write_darknet(folder, truth, detections):
    frames = [
        {"frame_id": number, "filename": f"data/{name}.jpg", "objects": objects}
        for number, (name, objects) in enumerate(by_image(truth, detections, darknet_object), 1)
    ]
    (folder / "dt").write_text(json.dumps(frames))


def write_tables(suffix, folder, truth, detections):
    import pyarrow as pa
    from pyarrow import csv, parquet

    def row(record):
        cells = {"image": f"{stem(record)}.jpg", "label": class_name(record)}
        return cells | dict(zip((*CORNERS, "score"), corners(record) + scores(record), strict=False))

    def write_json_lines(table, path):
        path.write_text("".join(json.dumps(record) + "\n" for record in table.to_pylist()))

    write = {"csv": csv.write_csv, "jsonl": write_json_lines, "parquet": parquet.write_table}[suffix]
    for side, records in ("gt", truth["annotations"]), ("dt", detections):
        write(pa.Table.from_pylist([row(record) for record in records]), folder / f"{side}.{suffix}")


def nested_object(record):
    return {"label": class_name(record), "score": record["score"], "xywh": record["bbox"]}


def nested_records(truth, detections):
    images = by_image(truth, detections, nested_object)
    return [{"image": f"{name}.jpg", "detections": objects} for name, objects in images]


def write_nested_json(folder, truth, detections):
    (folder / "dt.json").write_text(json.dumps(nested_records(truth, detections)))


def write_json_by_image(folder, truth, detections):
    (folder / "dt.json").write_text(json.dumps(dict(by_image(truth, detections, nested_object))))


def write_json_files(folder, truth, detections):
    write_per_image(folder / "dt", truth, detections, nested_object, ".json", json.dumps)


def write_nested_parquet(folder, truth, detections):
    import pyarrow as pa
    from pyarrow import parquet

    parquet.write_table(pa.Table.from_pylist(nested_records(truth, detections)), folder / "dt.parquet")


def write_csv_files(folder, truth, detections):
    def row(record):
        return txt_line(record).replace(" ", ",")

    def content(rows):
        return f"class,score,{','.join(CORNERS)}\n{''.join(rows)}"

    write_per_image(folder / "dt", truth, detections, row, ".csv", content)


def write_visdrone(folder, truth, detections):
    def row(record):
        return line(*record["bbox"], record["score"], record["category_id"], -1, -1).replace(" ", ",")

    write_per_image(folder / "dt", truth, detections, row)


def loaded(path):
    return json.loads(path.read_text())


def torchvision_dicts(path):
    import numpy as np

    def sample(objects):
        return {
            "boxes": np.array([corners({"bbox": each["xywh"]}) for each in objects]),
            "labels": np.array([int(each["label"].removeprefix("class_")) for each in objects]),
            "scores": np.array([each["score"] for each in objects]),
        }

    return {record["image"]: sample(record["detections"]) for record in loaded(path)}


def write_coco(folder, truth, detections):
    for annotation in truth["annotations"]:
        annotation["iscrowd"] = 0
    (folder / "gt.json").write_text(json.dumps(truth))


# A table of objects cannot list the images that have none.
TABLE = {"unknown_images": "background"}
FORMATS = {
    "txt": (partial(write_text, txt_line), {}),
    "yolo": (partial(write_text, yolo_line), {"gt_format": "yolo", "dt_format": "yolo"}),
    "voc": (write_voc, {}),
    "cvat": (write_cvat, {}),
    "labelme": (write_labelme, {}),
    "label-studio": (write_label_studio, {}),
    "darknet": (write_darknet, {}),
    "nested-json": (write_nested_json, {}),
    "json-by-image": (write_json_by_image, {}),
    "json-files": (write_json_files, {}),
    "nested-parquet": (write_nested_parquet, {}),
    "csv-files": (write_csv_files, {}),
    "visdrone": (write_visdrone, {}),
    **{suffix: (partial(write_tables, suffix), TABLE) for suffix in ("csv", "jsonl", "parquet")},
}


def size_free(evaluate, *files, **options):
    metrics = evaluate(*files, **options)
    return [metrics[position] for position in SIZE_FREE_METRICS]


def inputs(workload, name):
    """Return the truth, the detections and the options. A side that a format lacks comes from elsewhere."""
    write, options = FORMATS[name]
    folder = workload.derived(name, write)
    truth = next(folder.glob("gt*"), None) or workload.derived("no-crowds", write_coco) / "gt.json"
    return truth, next(folder.glob("dt*"), None) or inputs(workload, "txt")[1], options


def check(*files):
    import boxscore

    assert boxscore.check(*files).ok


def convert(truth, detections, to):
    import boxscore

    with tempfile.TemporaryDirectory(dir=truth.parent) as folder:
        boxscore.convert(detections, f"{folder}/out", to, truth=truth)


def contenders(workload):
    coco = workload.derived("no-crowds", write_coco) / "gt.json", workload.files[1]
    yield Contender("boxscore, coco", partial(size_free, evaluators.boxscore, *coco))
    for name in FORMATS:
        *files, options = inputs(workload, name)
        run = partial(size_free, evaluators.boxscore, *files, **options)
        yield Contender(f"boxscore, {name}", run, tolerance=ROUNDING)
    run, nested = partial(size_free, evaluators.boxscore, coco[0]), inputs(workload, "nested-json")[1]
    for name, prepare in ("lists of dicts", loaded), ("torchvision's dicts", torchvision_dicts):
        yield Contender(f"boxscore, {name}", run, partial(prepare, nested), tolerance=ROUNDING)
    for name, evaluate in evaluators.FAST_PEERS.items():
        yield Contender(f"{name}, coco", partial(size_free, evaluate, *coco))
    yield Contender("boxscore", partial(check, *coco), task="check")
    for to in "coco", "csv", "parquet", "txt", "voc", "yolo":
        yield Contender("boxscore", partial(convert, *coco, to), task=f"convert to {to}")
