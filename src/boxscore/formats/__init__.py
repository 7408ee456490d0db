"""Reading and writing files: one module a format, found by name or recognised by content."""

from dataclasses import replace
from importlib import import_module
from pathlib import Path
from types import ModuleType
from typing import Any, Literal, get_args

from boxscore._util.errors import InputError, unknown_name
from boxscore._util.files import Location
from boxscore._util.messages import Remedy
from boxscore.formats.helpers.contents import unreadable
from boxscore.formats.helpers.folders import listing_once
from boxscore.formats.options import ReadOptions
from boxscore.formats.recognition import recognise
from boxscore.tables.objects import Detections, Truth

FormatName = Literal[
    "coco", "voc", "voc-results", "txt", "yolo", "cvat", "labelme", "label-studio", "darknet",
    "openimages", "imagenet", "dota", "datumaro", "csv", "json", "jsonl", "parquet",
    "azure-ml", "bdd100k", "createml", "crowdhuman", "kaggle", "kitti", "megadetector", "mmdetection", "mot",
    "retinanet", "roboflow", "sagemaker", "sku110k", "torchvision", "ultralytics-ndjson", "visdrone",
]  # fmt: skip

# Each module has `read_truth(path, options)`, `read_detections(path, options)` or both. They are
# imported on use, so that nobody waits for a library that their files do not need.
RECORDS = "records.reading"
FORMATS: dict[str, str] = dict.fromkeys(get_args(FormatName), RECORDS) | {
    "coco": "coco",
    "voc": "tools.voc",
    "voc-results": "text.voc_results",
    "txt": "text.txt",
    "yolo": "text.yolo",
    "cvat": "tools.cvat",
    "labelme": "tools.labelme",
    "label-studio": "tools.label_studio",
    "datumaro": "tools.datumaro",
    "imagenet": "text.imagenet",
    "dota": "text.dota",
}
# Each has `write(table, path)`, which returns sentences on what the format could not hold.
WRITERS = {
    "coco": "coco.writing",
    "voc": "tools.voc",
    "yolo": "text.yolo",
    "txt": "text.txt",
    "csv": "tabular.csv",
    "parquet": "tabular.parquet",
}


def module_of(format_name: str) -> ModuleType:
    if format_name not in FORMATS:
        raise unknown_name("format", format_name, FORMATS)
    return import_module(f"{__name__}.{FORMATS[format_name]}")


def read_truth(path: Location, options: ReadOptions) -> Truth:
    truth: Truth = _read(path, options)
    return truth


def read_detections(path: Location, options: ReadOptions) -> Detections:
    detections: Detections = _read(path, options)
    return detections


@listing_once()
def _read(path: Location, options: ReadOptions) -> Any:
    try:
        if not path.exists():
            raise InputError(
                f"{path}: there is no such file or folder. Check the path of the {options.side}."
            )
        format_name = options.format or recognise(path, options)
        if not isinstance(path, Path) and format_name != "parquet":
            raise InputError(
                f"{path}: only Parquet is read from S3.",
                Remedy(options.option("format"), sentence="Leave out {}, or copy the file to this machine."),
            )
        if options.columns is not None and FORMATS.get(format_name) != RECORDS:
            raise InputError(
                f"{path}: the {format_name} format has fields of its own.",
                Remedy(options.option("columns"), sentence="Leave out {}."),
            )
        reader = getattr(module_of(format_name), f"read_{options.side}", None)
        if reader is None:
            raise InputError(
                f"{path}: the {format_name} format cannot hold {options.side}. "
                "Give the truth first and the detections second."
            )
        return reader(path, replace(options, format=format_name))
    except OSError as error:
        raise unreadable(path, error) from None
