"""Writing the same boxes in every layout, known or home-made.

A speller gets a mapping from each image to its rows of class, corners and score. The truth's scores are None.
"""

import json
from collections.abc import Callable
from dataclasses import dataclass

import numpy as np
import pandas as pd
import polars as pl
import pyarrow as pa
from pyarrow import parquet

from tests.formats.reading import saved

# Powers of two, so that fractions and percentages of an image are exact.
WIDTH, HEIGHT = 512, 256
SIZE = {"width": WIDTH, "height": HEIGHT}
CORNERS, AZURE_CORNERS = "xmin ymin xmax ymax", "topX topY bottomX bottomY"


@dataclass(frozen=True)
class Speller:
    write: Callable
    format: str | None = None
    """The name that it must be recognised by."""
    sides: tuple[str, ...] = ("gt", "dt")
    image: Callable = lambda number, name: name
    """What the layout can call an image; likewise a class."""
    label: Callable = lambda number, name: name
    columns: str = ""
    """With `{}` around what only detections have."""

    def options(self, side):
        before, _, rest = self.columns.partition("{")
        scores, _, after = rest.partition("}")
        return {f"{side}_columns": before + scores * (side == "dt") + after} if self.columns else {}


def xywh(box):
    return [box[0], box[1], box[2] - box[0], box[3] - box[1]]


def centred(box):
    return [(box[0] + box[2]) / 2, (box[1] + box[3]) / 2, *xywh(box)[2:]]


def four_corners(box):
    return [box[index] for index in (0, 1, 2, 1, 2, 3, 0, 3)]


def fractions(numbers):
    return [number / (WIDTH, HEIGHT)[index % 2] for index, number in enumerate(numbers)]


def named(names, numbers):
    return dict(zip(names.split(), numbers, strict=True))


def scored(score, field="score"):
    return {} if score is None else {field: score}


def has_scores(images):
    return any(score for rows in images.values() for *_, score in rows)


def class_ids(images):
    names = sorted({name for rows in images.values() for name, *_ in rows})
    return {name: number for number, name in enumerate(names)}


def as_json(value, path):
    return saved(path.with_suffix(".json"), json.dumps(value))


def as_lines(records, path):
    return saved(path.with_suffix(".jsonl"), "".join(json.dumps(record) + "\n" for record in records))


def as_csv(records, path):
    return saved(path.with_suffix(".csv"), pd.DataFrame(records).to_csv(index=False))


def as_parquet(records, path):
    parquet.write_table(pa.Table.from_struct_array(pa.array(records)), path := path.with_suffix(".parquet"))
    return path


def as_text(rows, delimiter=","):
    return "".join(delimiter.join(str(cell) for cell in row if cell is not None) + "\n" for row in rows)


def as_folder(texts, path, suffix):
    for name, text in texts.items():
        saved(path / f"{name}{suffix}", text)
    return path


CONTAINERS = {
    "json": as_json,
    "jsonl": as_lines,
    "csv": as_csv,
    "parquet": as_parquet,
    "list": lambda records, path: records,
    "pandas": lambda records, path: pd.DataFrame(records),
    "polars": lambda records, path: pl.from_arrow(pa.Table.from_struct_array(pa.array(records))),
}


def nested(spell, image="image", objects="objects", save=as_json, **others):
    """Return a speller of one record an image, which has a list of its objects."""
    return lambda images, path: save(
        [
            {image: f"{name}.jpg", objects: [spell(*row) for row in rows], **others}
            for name, rows in images.items()
        ],
        path,
    )


def flat(spell, save):
    return lambda images, path: save(
        [spell(image, *row) for image, rows in images.items() for row in rows], path
    )


def file_an_image(spell, text_of, suffix):
    return lambda images, path: as_folder(
        {name: text_of([spell(*row) for row in rows]) for name, rows in images.items()}, path, suffix
    )


def lists_of(rows, boxes="boxes", spell=list):
    scores = [score for *_, score in rows if score]
    fields = {boxes: [spell(box) for _, box, _ in rows], "labels": [name for name, *_ in rows]}
    return fields | ({"scores": scores} if scores else {})


def pipeline_object(name, box, score):
    return {"label": name, "box": named(CORNERS, box), **scored(score)}


def ultralytics_object(name, box, score):
    return {
        "name": name,
        "confidence": score,
        "box": named("x1 y1 x2 y2", box),
        "segments": {"x": [1], "y": [2]},
    }


def supervision_row(image, name, box, score):
    cells = {"confidence": score, "tracker_id": "", "class_name": name, "image_name": f"{image}.jpg"}
    return named("x_min y_min x_max y_max", box) | cells


def hugging_face(images, path):
    ids = class_ids(images)
    records = [
        {
            "image_id": number,
            "image": {"bytes": b"", "path": f"{image}.jpg"},
            **SIZE,
            "objects": {
                "bbox": [xywh(box) for _, box, _ in rows],
                "category": [ids[name] for name, *_ in rows],
            },
        }
        for number, (image, rows) in enumerate(images.items())
    ]
    features = {
        "objects": {"category": {"feature": {"names": list(ids), "_type": "ClassLabel"}, "_type": "List"}}
    }
    metadata = {"huggingface": json.dumps({"info": {"features": features}})}
    path.mkdir()
    parquet.write_table(
        pa.Table.from_pylist(records, metadata=metadata), path / "test-00000-of-00001.parquet"
    )
    return path


def azure(images, path):
    def found(name, box, score):
        return {"box": named(AZURE_CORNERS, fractions(box)), "label": name, "score": score}

    def true(name, box, _):
        return {"label": name, **named(AZURE_CORNERS, fractions(box)), "isCrowd": 0}

    if has_scores(images):
        return nested(found, "filename", "boxes")(images, path)
    details = {"format": "jpg", "width": f"{WIDTH}px", "height": f"{HEIGHT}px"}
    return nested(true, "image_url", "label", as_lines, image_details=details)(images, path)


def bdd_label(name, box, score):
    return {
        "id": "7",
        "category": name,
        "attributes": {"occluded": False},
        "box2d": named("x1 y1 x2 y2", box),
    } | scored(score)


def createml_object(name, box, score):
    return {
        "label": name,
        "coordinates": named("x y width height", centred(box)),
        **scored(score, "confidence"),
    }


def crowdhuman(images, path):
    def spelt(name, box, score):
        parts = {
            "hbox": [0, 0, 1, 1],
            "vbox": [0, 0, 2, 2],
            "head_attr": {"ignore": 1},
            "extra": {"box_id": 0},
        }
        return (
            {"box": xywh(box), "score": score, "tag": 1}
            if score
            else {"tag": name, "fbox": xywh(box), **parts}
        )

    field = "dtboxes" if has_scores(images) else "gtboxes"
    return as_lines(
        [{"ID": image, field: [spelt(*row) for row in rows]} for image, rows in images.items()], path
    )


def prediction_string(spell):
    return lambda images, path: as_csv(
        [
            {"id": image, "PredictionString": " ".join(as_text([spell(*row) for row in rows], " ").split())}
            for image, rows in images.items()
        ],
        path,
    )


def kitti_line(name, box, score):
    return [name, 0.0, 0, -1.57, *box, 1.5, 1.6, 3.9, 2, 1.7, 30, 0.1, score]


def megadetector(images, path):
    ids = class_ids(images)

    def found(name, box, score):
        return {
            "category": str(ids[name]),
            "conf": score,
            "bbox": fractions(xywh(box)),
            "classifications": [["3", 1]],
        }

    header = {
        "info": {"summary_report": "." * 5000},
        "detection_categories": {ids[name]: name for name in ids},
    }
    return nested(
        found, "file", "detections", lambda records, _: as_json(header | {"images": records}, path)
    )(images, path)


def mot_line(frame, _, box, score):
    return [frame, -1, *xywh(box), score, -1, -1, -1] if score else [frame, 3, *xywh(box), 1, 1, 0.5]


def text_file(spell, delimiter=",", suffix=".txt"):
    return flat(spell, lambda rows, path: saved(path.with_suffix(suffix), as_text(rows, delimiter)))


def roboflow(images, path):
    def found(name, box, score):
        return named("x y width height", centred(box)) | {"confidence": score, "class": name}

    return {
        f"{image}.jpg": {"image": SIZE, "predictions": [found(*row) for row in rows]}
        for image, rows in images.items()
    }


def sagemaker(images, path):
    ids = class_ids(images)

    def record(image, rows):
        boxes = [
            {"class_id": ids[name], **named("left top width height", xywh(box))} for name, box, _ in rows
        ]
        metadata = {
            "objects": [{"confidence": score or 0.09} for *_, score in rows],
            "class-map": {ids[name]: name for name, *_ in rows},
        }
        job = {"image_size": [SIZE], "annotations": boxes}
        return {"source-ref": f"s3://bucket/{image}.jpg", "job": job, "job-metadata": metadata}

    return as_lines([record(*entry) for entry in images.items()], path)


def ndjson(field, spell):
    def write(images, path):
        ids = class_ids(images)
        header = {"type": "dataset", "name": "pets", "class_names": {ids[name]: name for name in ids}}
        records = [
            {"type": "image", "file": f"{image}.jpg", **SIZE, "split": "val"}
            | (
                {"annotations": {field: [[ids[name], *fractions(spell(box))] for name, box, _ in rows]}}
                if rows
                else {}
            )
            for image, rows in images.items()
        ]
        return as_lines([header, *records, records[0] | {"file": "other.jpg", "split": "train"}], path)

    return Speller(write, "ultralytics-ndjson", ("gt",))


def visdrone_line(name, box, score):
    return [*xywh(box), score, name, -1, -1] if score else [*xywh(box), 1, name, 0, 2]


def deep(images, path):
    def hit(name, box, score):
        return {"kind": name, "rect": box, **scored(score, "p")}

    return [
        {"in": {"uri": image}, "out": {"hits": [hit(*row) for row in rows]}} for image, rows in images.items()
    ]


def grouped_by_class(images, path):
    def groups(rows):
        names = dict.fromkeys(name for name, *_ in rows)
        return [
            {
                "name": name,
                "instances": [{"xyxy": box, **scored(score)} for own, box, score in rows if own == name],
            }
            for name in names
        ]

    return [{"image": image, "groups": groups(rows)} for image, rows in images.items()]


def by_image(images):
    return {f"{image}.jpg": [pipeline_object(*row) for row in rows] for image, rows in images.items()}


def struct_of_lists(save):
    return lambda images, path: save(
        [
            {"file_name": f"{image}.jpg", "objects": lists_of(rows, "xywh", xywh)}
            for image, rows in images.items()
        ],
        path,
    )


def numbered(number, name):
    return number + 1


def one_word(number, name):
    return name.replace(" ", "_")


def one_class(name):
    return lambda *_: name


TRUTH, DETECTIONS = ("gt",), ("dt",)
LAYOUT_SPELLERS = {
    "azure-ml": Speller(azure, "azure-ml"),
    "bdd100k": Speller(nested(bdd_label, "name", "labels", attributes={"weather": "clear"}), "bdd100k"),
    "createml": Speller(nested(createml_object, "imagefilename", "annotation"), "createml"),
    "crowdhuman": Speller(crowdhuman, "crowdhuman", label=one_class("person")),
    "kaggle": Speller(
        prediction_string(lambda name, box, score: [name, score, *box]), "kaggle", TRUTH, label=one_word
    ),
    "open-images-string": Speller(
        prediction_string(lambda name, box, score: [name, score, *fractions(box)]),
        "kaggle",
        DETECTIONS,
        label=one_word,
    ),
    "one-class-string": Speller(
        prediction_string(lambda _, box, score: [score, *xywh(box)]),
        "kaggle",
        DETECTIONS,
        label=one_class("wheat"),
    ),
    "kitti": Speller(
        file_an_image(kitti_line, lambda rows: as_text(rows, " "), ".txt"), "kitti", label=one_word
    ),
    "kitti-tracking": Speller(
        text_file(lambda frame, *row: [frame, 0, *kitti_line(*row)], " "),
        "kitti",
        image=numbered,
        label=one_word,
    ),
    "megadetector": Speller(megadetector, "megadetector", DETECTIONS),
    "mmdetection": Speller(
        file_an_image(lambda *row: row, lambda rows: json.dumps(lists_of(rows, "bboxes")), ".json"),
        "mmdetection",
        DETECTIONS,
        label=numbered,
    ),
    "mot": Speller(text_file(mot_line), "mot", image=numbered, label=one_class(1)),
    "retinanet": Speller(
        text_file(lambda image, name, box, score: [f"{image}.jpg", *box, name, score], suffix=".csv"),
        "retinanet",
    ),
    "roboflow": Speller(roboflow, "roboflow", DETECTIONS),
    "sagemaker": Speller(sagemaker, "sagemaker"),
    "sku110k": Speller(
        text_file(lambda image, name, box, _: [f"{image}.jpg", *box, name, WIDTH, HEIGHT], suffix=".csv"),
        "sku110k",
        TRUTH,
    ),
    "torchvision": Speller(
        lambda images, path: as_json({image: lists_of(rows) for image, rows in images.items()}, path),
        "torchvision",
    ),
    "ndjson-boxes": ndjson("boxes", centred),
    "ndjson-pose": ndjson("pose", lambda box: [*centred(box), 1, 1]),
    "ndjson-obb": ndjson("obb", four_corners),
    "ndjson-segments": ndjson("segments", lambda box: [*four_corners(box), *box[:2]]),
    "visdrone": Speller(file_an_image(visdrone_line, as_text, ".txt"), "visdrone", label=numbered),
    "visdrone-video": Speller(
        text_file(lambda frame, *row: [frame, 0, *visdrone_line(*row)]), image=numbered, label=numbered
    ),
    "hugging-face": Speller(hugging_face, sides=TRUTH),
    "ultralytics-json": Speller(file_an_image(ultralytics_object, json.dumps, ".json"), sides=DETECTIONS),
    "ultralytics-csv": Speller(
        file_an_image(ultralytics_object, lambda rows: pd.DataFrame(rows).to_csv(index=False), ".csv"),
        sides=DETECTIONS,
    ),
    "supervision-json": Speller(flat(supervision_row, as_json), sides=DETECTIONS),
    "supervision-csv": Speller(flat(supervision_row, as_csv), sides=DETECTIONS),
    **{f"nested-{name}": Speller(nested(pipeline_object, save=save)) for name, save in CONTAINERS.items()},
    **{f"lists-{name}": Speller(struct_of_lists(save)) for name, save in CONTAINERS.items()},
    "by-image": Speller(lambda images, path: by_image(images)),
    "by-image-in-a-document": Speller(
        lambda images, path: as_json({"name": "run", "results": by_image(images)}, path)
    ),
    "grouped-by-class": Speller(grouped_by_class),
    "deep": Speller(deep, columns="image=in.uri,class=out.hits.kind,{score=out.hits.p,}xyxy=out.hits.rect"),
    "arrays": Speller(
        lambda images, path: {
            image: np.array([[*box, name, score or 0] for name, box, score in rows])
            for image, rows in images.items()
        },
        label=numbered,
        columns="xmin,ymin,xmax,ymax,class{,score}",
    ),
    "text-in-order": Speller(
        file_an_image(lambda name, box, score: [*box, name, score], lambda rows: as_text(rows, " "), ".txt"),
        sides=DETECTIONS,
        columns="xmin,ymin,xmax,ymax,class,score",
    ),
}
