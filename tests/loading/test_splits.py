"""Training and validation images are never pooled unasked."""

from dataclasses import replace

import pandas as pd
import pytest

from boxscore import evaluate, read_truth
from tests.formats.reading import saved
from tests.loading.exports import (
    EXPORTS,
    PERFECT,
    album,
    coco_of,
    found_in,
    frame_of,
    labelme,
    txt,
    voc,
    yolo,
)
from tests.refusals import refused

TRAIN, VAL = album(4, seed=1, stem="t"), album(3, seed=2, stem="v")
LABELS = ["cat", "dog", "owl"]


def marked(pictures, split):
    return [replace(picture, fields={"split": split}) for picture in pictures]


BOTH = marked(TRAIN, "Train") + marked(VAL, "Validation")


def assert_split_is_chosen(truth, **options):
    for found in VAL, TRAIN + VAL:
        result = evaluate(truth, found_in(found), split="val", **options)
        assert (result.map, result.image_count, result.warnings) == (PERFECT, len(VAL), ())
    assert evaluate(truth, found_in(TRAIN + VAL), split="all", **options).image_count == len(BOTH)
    with refused("Unknown split 'test'"):
        evaluate(truth, found_in(VAL), split="test", **options)


@pytest.mark.parametrize("export", [name for name in EXPORTS if name != "voc"])
def test_a_field_of_each_image(tmp_path, export):
    truth = EXPORTS[export](tmp_path, BOTH)
    with refused("Train with 4 images, Validation with 3 images.*--split Validation.*--split all"):
        evaluate(truth, found_in(VAL))
    assert_split_is_chosen(truth)


@pytest.mark.parametrize("export", [name for name in EXPORTS if name != "voc"])
def test_splits_that_are_numbered_from_zero(tmp_path, export):
    truth = EXPORTS[export](tmp_path, marked(TRAIN, 0) + marked(VAL, 1))
    assert evaluate(truth, found_in(TRAIN), split="0").image_count == len(TRAIN)


@pytest.mark.parametrize("export", [voc, labelme, txt])
def test_folders(tmp_path, export):
    export(tmp_path / "train", TRAIN)
    export(tmp_path / "valid", VAL)
    with refused("--split valid"):
        evaluate(tmp_path, found_in(VAL))
    assert_split_is_chosen(tmp_path)


def test_the_lists_of_a_voc_root(tmp_path):
    voc(tmp_path / "Annotations", TRAIN + VAL)
    for name, pictures in ("train", TRAIN), ("val", VAL):
        saved(tmp_path / f"ImageSets/Main/{name}.txt", "\n".join(picture.stem for picture in pictures))
    with refused("--split"):
        evaluate(tmp_path, found_in(VAL))
    assert_split_is_chosen(tmp_path)


def test_a_yolo_dataset_gives_its_validation_split_unless_told(tmp_path):
    for name, pictures in ("train", TRAIN), ("val", VAL):
        yolo(tmp_path / "labels" / name, pictures, LABELS)
    truth = saved(tmp_path / "data.yaml", f"train: images/train\nval: images/val\nnames: {LABELS}\n")
    counts = {split: len(read_truth(truth, split=split).images) for split in (None, "train", "all")}
    assert counts == {None: len(VAL), "train": len(TRAIN), "all": len(BOTH)}


def test_metadata():
    metadata = pd.DataFrame([{"image": picture.name, **picture.fields} for picture in BOTH])
    with refused("several splits"):
        evaluate(coco_of(TRAIN + VAL), found_in(VAL), metadata=metadata)
    assert_split_is_chosen(coco_of(TRAIN + VAL), metadata=metadata)


def test_each_split_counts_its_images_afresh():
    both = marked(album(4, seed=1), "train") + marked(album(3, seed=2), "val")
    assert evaluate(frame_of(both), found_in(both[4:]), split="val").map == PERFECT


@pytest.mark.parametrize("pattern", ["{}/part-0.parquet", "data/{}-00000-of-00001.parquet"])
def test_the_files_of_a_parquet_folder(tmp_path, pattern):
    for name, pictures in ("train", TRAIN), ("validation", VAL):
        saved(tmp_path / pattern.format(name), frame_of(pictures).to_parquet())
    with refused("files of several splits: train, validation"):
        evaluate(tmp_path, found_in(VAL))
    assert evaluate(tmp_path, found_in(TRAIN + VAL), split="all").map == PERFECT
    assert evaluate((tmp_path / pattern.format("validation")), found_in(VAL)).map == PERFECT


@pytest.mark.parametrize("export", [coco_of, frame_of])
def test_the_pictures_own_folders_get_a_warning(export):
    both = [replace(picture, stem=f"{picture.fields['split']}/{picture.stem}", fields={}) for picture in BOTH]
    (warning,) = evaluate(export(both), found_in(both)).warnings
    assert warning.endswith('If those are splits, choose one, as in split="Validation".')
    result = evaluate(export(both), found_in(both), split="val")
    assert (result.map, result.image_count, result.warnings) == (PERFECT, len(VAL), ())


def test_splits_that_only_the_detections_state():
    found = frame_of(BOTH).assign(score=found_in(BOTH).score)
    assert evaluate(coco_of(VAL), found, split="val").map == PERFECT
    for detections in found, found_in(BOTH):
        with refused("`truth` does not say which split"):
            evaluate(coco_of(TRAIN + VAL), detections, split="val")


@pytest.mark.parametrize("rule", ["refuse", "drop", "background"])
def test_detections_of_the_other_split_alone(rule):
    with refused("Choose the split that the detector ran on"):
        evaluate(coco_of(BOTH), found_in(TRAIN), split="val", unknown_images=rule)


def test_a_truth_that_was_read_keeps_its_choice():
    assert evaluate(read_truth(coco_of(BOTH), split="val"), found_in(BOTH)).image_count == len(VAL)
    assert_split_is_chosen(read_truth(coco_of(BOTH), split="all"))
