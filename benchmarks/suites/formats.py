"""boxscore on other formats against the peers on the same boxes as COCO JSON.

Not every format holds crowds or image sizes, so the crowds become ordinary objects and only the
metrics that need no size are compared.
"""

import json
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


def yolo_line(record):
    x, y, width, height = record["bbox"]
    fractions = (x + width / 2) / WIDTH, (y + height / 2) / HEIGHT, width / WIDTH, height / HEIGHT
    return line(record["category_id"] - 1, *(f"{value:g}" for value in fractions), *scores(record))


def voc_object(record):
    sides = "".join(f"<{tag}>{value}</{tag}>" for tag, value in zip(CORNERS, corners(record), strict=True))
    facts = f"<name>{class_name(record)}</name><difficult>0</difficult>"
    return f"  <object>{facts}<bndbox>{sides}</bndbox></object>\n"


def write_per_image(folder, truth, records, text_of, suffix=".txt", frame="{}"):
    texts = {image["id"]: [] for image in truth["images"]}
    for record in records:
        texts[record["image_id"]].append(text_of(record))
    folder.mkdir()
    for image_id, parts in texts.items():
        (folder / f"{image_id:012d}{suffix}").write_text(frame.format("".join(parts)))


def write_text(text_of, folder, truth, detections):
    write_per_image(folder / "gt", truth, truth["annotations"], text_of)
    write_per_image(folder / "dt", truth, detections, text_of)


def write_voc(folder, truth, detections):
    size = f"<size><width>{WIDTH}</width><height>{HEIGHT}</height></size>"
    frame = f"<annotation>\n  {size}\n{{}}</annotation>\n"
    write_per_image(folder / "gt", truth, truth["annotations"], voc_object, ".xml", frame)
    lines = defaultdict(list)
    for record in detections:
        lines[class_name(record)].append(line(stem(record), record["score"], *corners(record)))
    (folder / "dt").mkdir()
    for name, parts in lines.items():
        (folder / "dt" / f"comp4_det_val_{name}.txt").write_text("".join(parts))


def write_tables(suffix, folder, truth, detections):
    import pyarrow as pa
    from pyarrow import csv, parquet

    def row(record):
        cells = {"image": f"{stem(record)}.jpg", "label": class_name(record)}
        return cells | dict(zip((*CORNERS, "score"), corners(record) + scores(record), strict=False))

    write = {"csv": csv.write_csv, "parquet": parquet.write_table}[suffix]
    for side, records in ("gt", truth["annotations"]), ("dt", detections):
        write(pa.Table.from_pylist([row(record) for record in records]), folder / f"{side}.{suffix}")


def write_coco(folder, truth, detections):
    for annotation in truth["annotations"]:
        annotation["iscrowd"] = 0
    (folder / "gt.json").write_text(json.dumps(truth))


# A table of objects cannot list the images that have none.
TABLE = {"unknown_images": "background"}
FORMATS = {
    "txt": (partial(write_text, txt_line), "", {}),
    "yolo": (partial(write_text, yolo_line), "", {"gt_format": "yolo", "dt_format": "yolo"}),
    "voc": (write_voc, "", {}),
    "csv": (partial(write_tables, "csv"), ".csv", TABLE),
    "parquet": (partial(write_tables, "parquet"), ".parquet", TABLE),
}


def size_free(evaluate, *files, **options):
    metrics = evaluate(*files, **options)
    return [metrics[position] for position in SIZE_FREE_METRICS]


def contenders(workload):
    coco = workload.derived("no-crowds", write_coco) / "gt.json", workload.files[1]
    yield Contender("boxscore, coco", partial(size_free, evaluators.boxscore, *coco))
    for name, (write, suffix, options) in FORMATS.items():
        folder = workload.derived(name, write)
        run = partial(
            size_free, evaluators.boxscore, folder / f"gt{suffix}", folder / f"dt{suffix}", **options
        )
        yield Contender(f"boxscore, {name}", run, tolerance=ROUNDING)
    for name, evaluate in evaluators.FAST_PEERS.items():
        yield Contender(f"{name}, coco", partial(size_free, evaluate, *coco))
