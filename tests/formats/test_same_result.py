"""The file format does not change the number."""

import json
from pathlib import Path
from tempfile import TemporaryDirectory
from xml.sax.saxutils import quoteattr

import pandas as pd
import polars as pl
import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

import boxscore
from boxscore.formats import FORMATS, WRITERS
from tests.formats.reading import saved
from tests.formats.records.spellers import HEIGHT, LAYOUT_SPELLERS, WIDTH

IMAGES = ("007", "a.v2", "porch 1", "猫")
CLASSES = ("cat", "traffic light", "ёж", "a&b")
# Formats of one benchmark, which cannot spell these names and are tested on that benchmark's files.
NOT_GENERAL = {"voc-results", "imagenet", "dota"}


@st.composite
def scenes(draw):
    """Draw truth and detections as rows of image, class, corners and score. Many are near hits."""

    def box():
        left, top = (draw(st.integers(16, 400)) / 4 for _ in range(2))
        return [left, top, left + draw(st.integers(20, 500)) / 4, top + draw(st.integers(20, 500)) / 4]

    def row():
        return draw(st.sampled_from(IMAGES)), draw(st.sampled_from(CLASSES)), box()

    truth = [row() for _ in range(draw(st.integers(1, 8)))]
    near = [
        (image, name, [value + draw(st.integers(-8, 8)) / 4 for value in corners])
        for image, name, corners in draw(st.lists(st.sampled_from(truth), min_size=1, max_size=8))
    ]
    found = draw(st.permutations(near + [row() for _ in range(draw(st.integers(0, 4)))]))
    return [(*row, None) for row in truth], [(*row, (rank + 1) / 16) for rank, row in enumerate(found)]


def on(image, rows):
    return [row[1:] for row in rows if row[0] == image]


def records(rows, images=IMAGES):
    """Return a table's rows, and one without a box for each image."""
    size = {"image_width": WIDTH, "image_height": HEIGHT}
    return [
        {"image": f"{image}.jpg", "label": name, **size}
        | dict(zip(("xmin", "ymin", "xmax", "ymax"), corners, strict=True))
        | ({"score": score} if score else {})
        for image, name, corners, score in rows
    ] + [{"image": f"{image}.jpg", **size} for image in images]


def jsonl(rows, path):
    return saved(path, "\n".join(map(json.dumps, records(rows))))


def openimages(rows, path):
    frame = pd.DataFrame(records(rows)).rename(columns={"image": "ImageID", "label": "LabelName"})
    frame[["xmin", "xmax"]] /= WIDTH
    frame[["ymin", "ymax"]] /= HEIGHT
    return saved(path, frame.to_csv())


def cvat(rows, path):
    def box(name, corners, score):
        attribute = f'<attribute name="score">{score}</attribute>' if score else ""
        sides = 'xtl="{}" ytl="{}" xbr="{}" ybr="{}"'.format(*corners)
        return f"<box label={quoteattr(name)} {sides}>{attribute}</box>"

    images = (
        f'<image name="{image}.jpg">{"".join(box(*row) for row in on(image, rows))}</image>'
        for image in IMAGES
    )
    return saved(path, f"<annotations>{''.join(images)}</annotations>")


def labelme(rows, path):
    for image in IMAGES:
        shapes = [
            {"label": name, "shape_type": "rectangle", "points": [corners[2:], corners[:2]], "score": score}
            for name, corners, score in on(image, rows)
        ]
        saved(path / f"{image}.json", json.dumps({"shapes": shapes}))
    return path


def fractions(left, top, right, bottom):
    return left / WIDTH, top / HEIGHT, (right - left) / WIDTH, (bottom - top) / HEIGHT


def label_studio(rows, path):
    def region(name, corners, score):
        value = dict(
            zip(("x", "y", "width", "height"), (100 * part for part in fractions(*corners)), strict=True)
        )
        size = {"original_width": WIDTH, "original_height": HEIGHT}
        return {"value": {**value, "rectanglelabels": [name]}, "score": score, **size}

    field = "predictions" if rows[0][3] else "annotations"
    tasks = [
        {"data": {"image": f"{image}.jpg"}, field: [{"result": [region(*row) for row in on(image, rows)]}]}
        for image in IMAGES
    ]
    return saved(path, json.dumps(tasks))


def datumaro(rows, path):
    def box(name, corners, score):
        left, top, right, bottom = corners
        own = {
            "type": "bbox",
            "label_id": CLASSES.index(name),
            "bbox": [left, top, right - left, bottom - top],
        }
        return own | {"attributes": {"score": score}}

    items = [{"id": image, "annotations": [box(*row) for row in on(image, rows)]} for image in IMAGES]
    labels = [{"name": name} for name in CLASSES]
    return saved(path, json.dumps({"categories": {"label": {"labels": labels}}, "items": items}))


def darknet(rows, path):
    def found(name, corners, score):
        x, y, width, height = fractions(*corners)
        box = {"center_x": x + width / 2, "center_y": y + height / 2, "width": width, "height": height}
        return {"name": name, "relative_coordinates": box, "confidence": score}

    frames = [
        {"frame_id": 1, "filename": f"data/{image}.jpg", "objects": [found(*row) for row in on(image, rows)]}
        for image in IMAGES
    ]
    return saved(path, json.dumps(frames))


def by_convert(to):
    def write(rows, path):
        boxscore.convert(pd.DataFrame(records(rows)), path, to)
        return path

    return write


SPELLERS = {
    **{name: by_convert(name) for name in WRITERS},
    "jsonl": jsonl,
    "json": lambda rows, path: saved(path, json.dumps(records(rows))),
    "openimages": openimages,
    "cvat": cvat,
    "labelme": labelme,
    "label-studio": label_studio,
    "datumaro": datumaro,
    "darknet": darknet,
    "pandas": lambda rows, path: pd.DataFrame(records(rows)),
    "polars": lambda rows, path: pl.DataFrame(records(rows)),
}


def test_every_format_is_covered():
    assert set(FORMATS) - set(SPELLERS) - {each.format for each in LAYOUT_SPELLERS.values()} == NOT_GENERAL


def from_arrays(truth, detections):
    images, labels, boxes, _ = zip(*truth, strict=True)
    true = boxscore.Truth.from_arrays(images=images, labels=labels, boxes=boxes, all_images=IMAGES)
    images, labels, boxes, scores = zip(*detections, strict=True)
    return true, boxscore.Detections.from_arrays(images=images, labels=labels, boxes=boxes, scores=scores)


@pytest.mark.parametrize("format_name", SPELLERS)
@settings(max_examples=8)
@given(scene=scenes(), protocol=st.sampled_from(["coco", "voc12"]))
def test_the_same_boxes_give_the_same_result(format_name, scene, protocol):
    expected = boxscore.evaluate(*from_arrays(*scene), protocol).metrics
    with TemporaryDirectory() as folder:
        suffix = ".csv" if format_name in ("csv", "openimages") else ""
        truth, detections = (
            SPELLERS[format_name](rows, Path(folder, side + suffix))
            for side, rows in zip(("gt", "dt"), scene, strict=True)
        )
        # Frames give the sizes that a pair of normalised files would lack.
        truth_frame, detection_frame = (pd.DataFrame(records(rows)) for rows in scene)
        pairs = [(truth_frame, detections)]
        if format_name != "darknet":
            pairs.append((truth, detection_frame))
        if format_name not in ("darknet", "yolo"):
            pairs.append((truth, detections))
        for pair in pairs:
            metrics = boxscore.evaluate(*pair, protocol).metrics
            assert dict(metrics) == pytest.approx(dict(expected), abs=1e-15, nan_ok=True)


@pytest.mark.parametrize("speller", LAYOUT_SPELLERS.values(), ids=LAYOUT_SPELLERS)
@settings(max_examples=3)
@given(scene=scenes())
def test_the_same_boxes_give_the_same_result_in_any_layout(speller, scene):
    images = {image: speller.image(number, image) for number, image in enumerate(IMAGES)}
    classes = {name: speller.label(number, name) for number, name in enumerate(CLASSES)}
    sides = [[(images[image], classes[name], *rest) for image, name, *rest in rows] for rows in scene]
    frames = [pd.DataFrame(records(rows, images.values())) for rows in sides]
    expected = boxscore.evaluate(*frames).metrics
    with TemporaryDirectory() as folder:
        for position, (side, rows) in enumerate(zip(("gt", "dt"), sides, strict=True)):
            if side not in speller.sides:
                continue
            pair = frames.copy()
            pair[position] = speller.write(
                {image: on(image, rows) for image in images.values()}, Path(folder, side)
            )
            # Some layouts cannot list an image without objects.
            metrics = boxscore.evaluate(*pair, unknown_images="background", **speller.options(side)).metrics
            assert dict(metrics) == pytest.approx(dict(expected), abs=1e-15, nan_ok=True)
            if speller.format:
                read = boxscore.read_truth if side == "gt" else boxscore.read_detections
                assert read(pair[position]).source.format == speller.format
