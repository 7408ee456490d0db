"""An attribute arrives at the rows that it belongs to, whatever becomes of them."""

import numpy as np
import pandas as pd
import pytest

import boxscore
from boxscore import Evaluator, evaluate, read_detections, read_truth
from boxscore.tables.attributes import values_of
from tests.formats.reading import saved
from tests.loading.exports import EXPORTS, album, coco_of, every_export, found_in, frame_of

LABELS = ["cat", "dog", "owl"]
KINDS = {"cat": "pet", "dog": "pet", "owl": "bird"}
SEEDS = range(3)


def tagged(seed):
    """Return pictures in no order. Each attribute follows from its row, and some things lack one."""
    rng, pictures = np.random.default_rng(seed), album(8, seed)
    for picture in pictures:
        picture.fields = {"camera": f"of {picture.stem}"}
        for thing in picture.things:
            thing.fields = {"tag": f"{picture.stem} at {thing.box[0]}"}
            thing.fields |= {"width_px": thing.xywh[2]} if thing.xywh[2] % 3 else {}
    return [pictures[at] for at in rng.permutation(len(pictures))]


def assert_in_place(table, *names):
    stems = [table.images.name(image).removesuffix(".jpg") for image in table.image]
    boxes = table.boxes.xywh.round().astype(int).tolist()
    expected = {
        "camera": [f"of {stem}" for stem in stems],
        "weather": [f"over {stem}" for stem in stems],
        "tag": [f"{stem} at {box[0]}" for stem, box in zip(stems, boxes, strict=True)],
        "width_px": [box[2] if box[2] % 3 else None for box in boxes],
        "supercategory": [KINDS.get(table.classes.name(label)) for label in table.label],
    }
    attributes = table.all_attributes()
    for name in names or ("camera", "tag", "width_px"):
        assert values_of(attributes[name]) == expected[name], name


def selection(seed, pictures):
    """Return options that drop a class and some images and rename classes, and the rows that they leave."""
    rng = np.random.default_rng(seed)
    listed, ignored = [pictures[at] for at in rng.permutation(len(pictures))[:5]], LABELS[seed % 3]
    options = {
        "ignore": ignored,
        "image_list": [picture.name for picture in listed],
        "class_map": {f"a {label}": label for label in LABELS},
    }
    return options, sum(thing.label != ignored for picture in listed for thing in picture.things)


def detections_in(pictures, seed):
    found = frame_of(pictures).assign(score=found_in(pictures).score).sample(frac=1, random_state=seed)
    return found.assign(**{"class": "a " + found["class"]}).drop(columns="camera")


@every_export
@pytest.mark.parametrize("seed", SEEDS)
def test_through_pairing_and_selection(tmp_path, export, seed):
    pictures = tagged(seed)
    options, count = selection(seed, pictures)
    metadata = pd.DataFrame([{"image": each.stem, "weather": f"over {each.stem}"} for each in pictures[::-1]])
    tables = evaluate(
        export(tmp_path, pictures), detections_in(pictures, seed), metadata=metadata, **options
    ).tables
    for table in tables.truth, tables.detections:
        assert len(table) == count
        assert_in_place(table, "camera", "tag", "width_px", "weather")


@every_export
@pytest.mark.parametrize("to", ["coco", "voc", "csv", "parquet"])
def test_through_convert(tmp_path, export, to):
    pictures, target = tagged(0), tmp_path / f"out.{to.replace('coco', 'json')}"
    listed = [picture.name for picture in pictures[2:]]
    boxscore.convert(export(tmp_path / "in", pictures), target, to, side="truth", image_list=listed)
    written = read_truth(target)
    assert len(written) == len(found_in(pictures[2:]))
    assert_in_place(written)


@pytest.mark.parametrize("to", ["coco", "csv", "parquet"])
def test_detections_through_convert(tmp_path, to):
    pictures, target = tagged(1), tmp_path / f"out.{to.replace('coco', 'json')}"
    class_map = selection(1, pictures)[0]["class_map"]
    boxscore.convert(detections_in(pictures, 1), target, to, truth=coco_of(pictures), class_map=class_map)
    assert_in_place(evaluate(coco_of(pictures), target).tables.detections)


def test_a_format_that_cannot_hold_them_says_so(tmp_path):
    (warning,) = boxscore.convert(coco_of(tagged(0)), tmp_path / "out", "txt").warnings
    assert "attributes (camera, tag, width_px)" in warning


@pytest.mark.parametrize("seed", SEEDS)
def test_a_supercategory(tmp_path, seed):
    pictures = tagged(seed)
    options, count = selection(seed, pictures)
    coco, frame, found = coco_of(pictures), frame_of(pictures), detections_in(pictures, seed)
    coco["categories"] = [each | {"supercategory": KINDS[each["name"]]} for each in coco["categories"][::-1]]
    frame["supercategory"] = frame["class"].map(KINDS)
    numbered = frame.assign(**{"class": frame["class"].map(LABELS.index)})
    names = saved(tmp_path / "names.txt", "\n".join([*LABELS, "fox"]))
    boxscore.convert(coco, tmp_path / "out.csv", "csv")
    for truth in coco, frame, read_truth(numbered, names=names), tmp_path / "out.csv":
        assert_in_place(evaluate(truth, found, **options).tables.truth, "supercategory")
    pooled = evaluate(coco, found, class_agnostic=True, **options).tables.truth
    kinds = {thing.fields["tag"]: KINDS[thing.label] for picture in pictures for thing in picture.things}
    assert len(pooled) == count
    assert values_of(pooled.attributes["supercategory"]) == [kinds[tag] for tag in pooled.attributes["tag"]]


@pytest.mark.parametrize("seed", SEEDS)
def test_the_other_keys_of_a_batch(seed):
    pictures, evaluator = tagged(seed), Evaluator(names=LABELS, keep=True, ignore=LABELS[seed])
    for picture in pictures:
        things, padding = picture.things, 4 - len(picture.things)
        target = {
            "image_id": picture.stem,
            "boxes": [thing.box for thing in things] + [[-1] * 4] * padding,
            "labels": [LABELS.index(thing.label) for thing in things] + [-1] * padding,
            "tag": [thing.fields["tag"] for thing in things] + [""] * padding,
            "width_px": np.array([thing.fields.get("width_px", np.nan) for thing in things] + [0] * padding),
        }
        evaluator.update(
            [target | {"scores": [0.5] * len(things) + [0] * padding}], [target | picture.fields]
        )
    tables = evaluator.compute().tables
    for table in tables.truth, tables.detections:
        assert len(table) == (found_in(pictures)["class"] != LABELS[seed]).sum()
        assert_in_place(table)


def test_take_by_flags_or_by_positions():
    pictures = tagged(0)
    truth, found = read_truth(coco_of(pictures)), read_detections(frame_of(pictures).assign(score=0.5))
    for table in truth, found:
        wide = table.boxes.width > 60
        for rows in wide, wide.tolist(), pd.Series(wide), np.flatnonzero(wide)[::-1].tolist():
            taken = table.take(rows)
            assert len(taken) == wide.sum()
            assert_in_place(taken)
            assert_in_place(taken.take([-1, 0]))


@pytest.mark.parametrize("export", ["coco", "csv", "cvat"])
def test_a_file_that_has_changed_gives_no_attributes_of_other_rows(tmp_path, export):
    truth = read_truth(EXPORTS[export](tmp_path, tagged(0)))
    EXPORTS[export](tmp_path, tagged(1))
    with pytest.raises(boxscore.InputError, match="has changed since it was read"):
        truth.attributes["tag"]
