"""A few labelled pictures, and the files that tools would make of them."""

import json
from dataclasses import dataclass, field

import numpy as np
import pandas as pd
import pytest

from tests.formats.reading import saved

WIDTH, HEIGHT = 800, 400
CORNERS = ["xmin", "ymin", "xmax", "ymax"]
PERFECT = pytest.approx(1)


@dataclass
class Thing:
    label: str
    box: list
    """Corners."""
    fields: dict = field(default_factory=dict)

    @property
    def xywh(self):
        left, top, right, bottom = self.box
        return [left, top, right - left, bottom - top]


@dataclass
class Picture:
    stem: str
    things: list
    fields: dict = field(default_factory=dict)
    """A `split` among them goes where the format has a place for it."""

    @property
    def name(self):
        return f"{self.stem}.jpg"


def album(count=6, seed=0, labels=("cat", "dog", "owl"), stem="p"):
    """Return pictures with two to four things each, which do not touch and keep to the upper half."""
    rng = np.random.default_rng(seed)

    def thing(column):
        corner = rng.integers(4, 60, 2) + np.array([200 * column, 0])
        return Thing(
            str(rng.choice(labels)), [*corner.tolist(), *(corner + rng.integers(24, 130, 2)).tolist()]
        )

    return [Picture(f"{stem}{at}", list(map(thing, range(rng.integers(2, 5))))) for at in range(count)]


def frame_of(pictures):
    size = {"image_width": WIDTH, "image_height": HEIGHT}
    rows = []
    for picture in pictures:
        own = [
            {"class": each.label, **dict(zip(CORNERS, each.box, strict=True)), **each.fields}
            for each in picture.things
        ]
        rows += ({"image": picture.name, **size, **picture.fields, **row} for row in own or [{}])
    return pd.DataFrame(rows)


def found_in(pictures):
    """Return the detections of a faultless detector."""
    rows = [(picture.name, thing.label, *thing.box) for picture in pictures for thing in picture.things]
    return pd.DataFrame(rows, columns=["image", "class", *CORNERS]).assign(
        score=np.linspace(0.99, 0.01, len(rows))
    )


def labels_of(pictures):
    return sorted({thing.label for picture in pictures for thing in picture.things})


def coco_of(pictures, nested=False):
    labels = labels_of(pictures)
    return {
        "images": [
            {"id": key, "file_name": picture.name, "width": WIDTH, "height": HEIGHT, **picture.fields}
            for key, picture in enumerate(pictures)
        ],
        "categories": [{"id": key, "name": label} for key, label in enumerate(labels)],
        "annotations": [
            {"image_id": key, "category_id": labels.index(thing.label), "bbox": thing.xywh}
            | ({"attributes": thing.fields} if nested else thing.fields)
            for key, picture in enumerate(pictures)
            for thing in picture.things
        ],
    }


def _tags(fields):
    return "".join(f"<{name}>{value}</{name}>" for name, value in fields.items())


def voc(folder, pictures):
    for picture in pictures:
        things = (
            {"name": thing.label, "bndbox": _tags(dict(zip(CORNERS, thing.box, strict=True))), **thing.fields}
            for thing in picture.things
        )
        head = {"filename": picture.name, "size": _tags({"width": WIDTH, "height": HEIGHT}), **picture.fields}
        text = _tags(head) + "".join(_tags({"object": _tags(thing)}) for thing in things)
        saved(folder / f"{picture.stem}.xml", _tags({"annotation": text}))
    return folder


def cvat(folder, pictures):
    def box(thing):
        fields = "".join(
            f'<attribute name="{name}">{value}</attribute>' for name, value in thing.fields.items()
        )
        return '<box label="{}" xtl="{}" ytl="{}" xbr="{}" ybr="{}">{}</box>'.format(
            thing.label, *thing.box, fields
        )

    def image(picture):
        own = {"name": picture.name, "width": WIDTH, "height": HEIGHT, **picture.fields}
        fields = " ".join(f'{name.replace("split", "subset")}="{value}"' for name, value in own.items())
        return f"<image {fields}>{''.join(map(box, picture.things))}</image>"

    return saved(folder / "annotations.xml", _tags({"annotations": "".join(map(image, pictures))}))


def labelme(folder, pictures):
    for picture in pictures:
        shapes = [
            {
                "label": thing.label,
                "shape_type": "rectangle",
                "points": [thing.box[:2], thing.box[2:]],
                **thing.fields,
            }
            for thing in picture.things
        ]
        head = {"imagePath": picture.name, "imageWidth": WIDTH, "imageHeight": HEIGHT, **picture.fields}
        saved(folder / f"{picture.stem}.json", json.dumps(head | {"shapes": shapes}))
    return folder


def label_studio(folder, pictures):
    def results(picture):
        for at, thing in enumerate(picture.things):
            shares = (100 * np.array(thing.xywh) / [WIDTH, HEIGHT, WIDTH, HEIGHT]).tolist()
            region = dict(zip(("x", "y", "width", "height"), shares, strict=True))
            shared = {"id": f"r{at}", "original_width": WIDTH, "original_height": HEIGHT}
            yield shared | {"type": "rectanglelabels", "value": region | {"rectanglelabels": [thing.label]}}
            for name, value in thing.fields.items():
                kind, answer = ("choices", [value]) if isinstance(value, str) else ("number", value)
                yield shared | {"from_name": name, "type": kind, "value": region | {kind: answer}}

    tasks = [
        {
            "data": {"image": picture.name, **picture.fields},
            "annotations": [{"result": list(results(picture))}],
        }
        for picture in pictures
    ]
    return saved(folder / "project.json", json.dumps(tasks))


def txt(folder, pictures):
    for picture in pictures:
        lines = (" ".join(map(str, [thing.label, *thing.box])) for thing in picture.things)
        saved(folder / f"{picture.stem}.txt", "\n".join(lines))
    return folder


def yolo(folder, pictures, labels):
    def line(thing):
        left, top, width, height = np.array(thing.xywh) / [WIDTH, HEIGHT, WIDTH, HEIGHT]
        return f"{labels.index(thing.label)} {left + width / 2} {top + height / 2} {width} {height}"

    for picture in pictures:
        saved(folder / f"{picture.stem}.txt", "\n".join(map(line, picture.things)))
    return folder


# The formats with a place for other fields of objects and images. Each takes a folder and the pictures.
EXPORTS = {
    "coco": lambda folder, pictures: saved(folder / "a.json", json.dumps(coco_of(pictures))),
    "coco, nested": lambda folder, pictures: saved(folder / "a.json", json.dumps(coco_of(pictures, True))),
    "coco dicts": lambda folder, pictures: coco_of(pictures),
    "voc": voc,
    "cvat": cvat,
    "labelme": labelme,
    "label-studio": label_studio,
    "csv": lambda folder, pictures: saved(folder / "a.csv", frame_of(pictures).to_csv(index=False)),
    "jsonl": lambda folder, pictures: saved(
        folder / "a.jsonl", frame_of(pictures).to_json(orient="records", lines=True)
    ),
    "parquet": lambda folder, pictures: saved(folder / "a.parquet", frame_of(pictures).to_parquet()),
    "frame": lambda folder, pictures: frame_of(pictures),
}
every_export = pytest.mark.parametrize("export", EXPORTS.values(), ids=EXPORTS)
