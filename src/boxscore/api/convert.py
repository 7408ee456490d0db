"""`convert`: truth or detections in any format, written in another."""

import os
from collections.abc import Iterator
from contextlib import AbstractContextManager
from dataclasses import dataclass, replace
from importlib import import_module
from itertools import count
from pathlib import Path
from typing import Literal, Unpack, get_args

import numpy as np

from boxscore.api.inputs import Input, Reader, Reading
from boxscore.api.settings import configure
from boxscore.data.catalogues import Classes, Images
from boxscore.data.errors import InputError, unknown_name
from boxscore.data.files import PathLike, replacing, replacing_folder
from boxscore.data.naming import UNKNOWN, find_images
from boxscore.data.selection import only_images
from boxscore.data.tables import Detections, Truth
from boxscore.diagnosis.problems import refuse_fatal
from boxscore.diagnosis.values import value_problems
from boxscore.formats import WRITERS
from boxscore.formats.options import scores_in_truth
from boxscore.protocols import IouType, Protocol

Side = Literal["truth", "detections"]

# The files in the folder of each format that writes one. Only such a folder is ever replaced.
FOLDER_CONTENTS = {"voc": ("*.xml",), "txt": ("*.txt",), "yolo": ("*.txt", "data.yaml")}
# Where a score is just one more number, or lies beside the truth, a file can be read as either side.
TWO_FACED_FORMATS = ("txt", "yolo", "label-studio")
FORMATS_WITH_OTHER_SHAPES = ("coco", "cvat", "labelme", "label-studio", "dota")


@dataclass(frozen=True)
class Conversion:
    table: Truth | Detections
    """What was written."""
    notes: tuple[str, ...]
    """The choices that were made in reading."""
    warnings: tuple[str, ...]
    """What was left out, or what the target format cannot hold."""


def convert(
    source: Input,
    target: PathLike,
    to: str,
    *,
    side: Side | None = None,
    truth: Input = None,
    iou_type: IouType = "bbox",
    unknown_images: str = "refuse",
    overwrite: bool = False,
    **reading: Unpack[Reading],
) -> Conversion:
    """Write truth or detections as `coco`, `voc`, `yolo`, `txt`, `csv` or `parquet`, whole or not at all.

    Args:
        source: Anything that `evaluate` reads.
        target: The file to write; for `voc`, `yolo` and `txt`, the folder.
        to: The format to write.
        side: What the source holds. By default it is detections if it has scores, and else truth.
        truth: Truth whose image ids, class ids and image sizes the detections should take.
        iou_type: The shapes to carry over besides boxes.
        unknown_images: `drop` or `background`, for detections on images that `truth` lacks.
        overwrite: Replace a file, or a folder that holds nothing but files of this format.
        reading: The options for reading that `evaluate` takes.
    """
    for kind, name, valid in (
        ("format to write", to, list(WRITERS)),
        ("side", side or "truth", get_args(Side)),
        ("iou_type", iou_type, get_args(IouType)),
        *(("option", option, list(Reading.__annotations__)) for option in reading),
    ):
        if name not in valid:
            raise unknown_name(kind, name, valid)
    if truth is not None and side == "truth":
        raise InputError("Only detections take their ids from other truth. Leave out --truth.")
    _check_target(Path(target), to, overwrite, [source, truth, *reading.values()])

    reader = Reader(reading, iou_type)
    # Nothing is scored, so nothing is capped.
    protocol = configure("coco", iou_type=iou_type, unknown_images=unknown_images, max_dets=2**31 - 1)
    if truth is None:
        table = _listed_only(_read(reader, source, side or _side_of_options(reading)), reader)
        warnings = table.source.warnings + refuse_fatal(reader.examination(protocol).of_table(table))
    else:
        table, warnings = _numbered_as(reader, source, reader.truth(truth), protocol)
        if to == "coco":
            table = _with_ids_alone(table)
    notes = table.source.assumptions
    if iou_type == "bbox" and table.source.format in FORMATS_WITH_OTHER_SHAPES:
        notes += ("Only boxes were read. --iou-type carries over masks, keypoints or oriented boxes.",)

    writing: AbstractContextManager[Path] = (replacing_folder if to in FOLDER_CONTENTS else replacing)(target)
    with writing as scratch:
        try:
            losses = import_module(f"boxscore.formats.{WRITERS[to]}").write(table, scratch)
        except UnicodeError as error:
            raise InputError(f"{table.source.name} holds a name that is not valid text: {error}.") from None
    return Conversion(table, notes, (*warnings, *losses))


def _check_target(target: Path, to: str, overwrite: bool, inputs: list[object]) -> None:
    if not target.exists():
        return
    place = target.resolve()
    if place == Path.cwd():
        raise InputError(f"{target} is the current folder. Name a new file or folder.")
    if target.is_dir() != (to in FOLDER_CONTENTS):
        wanted, found = ("a folder", "a file") if to in FOLDER_CONTENTS else ("a file", "a folder")
        raise InputError(
            f"The {to} format is written as {wanted}, and {target} is {found}. Choose a new name."
        )
    if target.is_dir() and next(_files_below(target), None) is None:
        return
    for given in (Path(given).resolve() for given in inputs if isinstance(given, str | os.PathLike)):
        if given.is_relative_to(place) or place.is_relative_to(given):
            raise InputError(f"{target} is part of the input. Choose another name for the output.")
    if not overwrite:
        raise InputError(f"{target} exists already. Choose another name, or pass --overwrite to replace it.")
    for file in _files_below(target):
        if not file.is_file() or not any(map(file.match, (*FOLDER_CONTENTS[to], ".DS_Store"))):
            raise InputError(
                f"Replacing {target} would delete {file}, which is no {to} file. Choose a new name."
            )


def _files_below(folder: Path) -> Iterator[Path]:
    return (path for path in folder.rglob("*") if path.is_symlink() or not path.is_dir())


def _side_of_options(reading: Reading) -> Side | None:
    prefixes = {option[:3] for option, value in reading.items() if value is not None} & {"gt_", "dt_"}
    return None if len(prefixes) != 1 else "truth" if "gt_" in prefixes else "detections"


def _read(reader: Reader, source: Input, side: Side | None) -> Truth | Detections:
    if side is None:
        return _read_either(reader, source)
    table = reader.truth(source) if side == "truth" else reader.detections(source)
    refuse_fatal(value_problems(table))
    return table


def _read_either(reader: Reader, source: Input) -> Truth | Detections:
    tables = []
    faults: dict[str, str] = {}
    for side in reversed(get_args(Side)):
        try:
            tables.append(table := _read(reader, source, side))
        except InputError as error:
            faults[side] = str(error)
        else:
            if "detections" in faults and scores_in_truth(table.source.name) in table.source.warnings:
                raise InputError(f"{faults['detections']} To drop the scores, pass --side truth.")
            if len(table) and table.source.format not in TWO_FACED_FORMATS:
                return table
    if not tables:
        if faults["detections"].replace("detections", "truth").replace("--dt-", "--gt-") == faults["truth"]:
            raise InputError(faults["truth"])
        raise InputError(f"As truth: {faults['truth']}\nAs detections: {faults['detections']}")
    if len(filled := [table for table in tables if len(table)]) > 1:
        raise InputError(
            f"{tables[0].source.name} can be read as truth and as detections. "
            "Choose with --side truth or --side detections."
        )
    return (filled or tables)[-1]


def _listed_only(table: Truth | Detections, reader: Reader) -> Truth | Detections:
    if (listed := reader.listed_images()) is None:
        return table
    wanted = np.array(find_images(table.images, Images(listed))) != UNKNOWN
    if not wanted.any():
        raise InputError(f"{table.source.name} has none of the listed images. Check --image-list.")
    kept: list[int] = np.flatnonzero(wanted).tolist()
    return only_images(table, kept)


def _numbered_as(
    reader: Reader, source: Input, truth: Truth, protocol: Protocol
) -> tuple[Truth | Detections, tuple[str, ...]]:
    """Return detections on the truth's images and classes. Classes that it lacks get the next free ids."""
    detections = reader.detections(source, truth)
    if protocol.unknown_images == "background":
        detections = reader.sized(detections)
    dataset, problems = reader.examination(protocol).of_reading(truth, detections)
    warnings = refuse_fatal(problems)
    assert dataset is not None
    classes, known = dataset.classes, len(truth.classes)
    if len(ids := [key for key in truth.classes.keys if isinstance(key, int)]) == known:
        free = count(max(ids, default=0) + 1)
        classes = replace(classes, keys=[*classes.keys[:known], *(next(free) for _ in classes.keys[known:])])
    if classes.all_names() == list(map(str, classes.keys)):
        classes = replace(classes, names=None)
    return replace(dataset.detections, classes=classes), dataset.warnings + warnings


def _with_ids_alone(table: Truth | Detections) -> Truth | Detections:
    """Drop the names of numbered images and classes, so that COCO results are a plain list."""
    if not all(isinstance(key, int) for key in (*table.images.keys, *table.classes.keys)):
        return table
    return replace(table, images=replace(table.images, file_names=None), classes=Classes(table.classes.keys))
