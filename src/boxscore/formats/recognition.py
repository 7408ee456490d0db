"""Telling a format from a path's content. This runs before every read, so it looks at little."""

import json
import re
from collections import defaultdict
from collections.abc import Mapping
from pathlib import Path

from boxscore._util.errors import InputError
from boxscore._util.files import Location
from boxscore._util.messages import Remedy
from boxscore._util.wording import format_list
from boxscore.formats.helpers.contents import inner_suffix, read_bytes, refuse_pipe
from boxscore.formats.helpers.folders import files_in
from boxscore.formats.options import ReadOptions

HEAD_BYTES = 4096
VOC_FOLDER = "Annotations"
FOLDER_FORMATS = {".xml": "voc", ".json": "labelme", ".parquet": "parquet"}
TABLE_SUFFIXES = (".csv", ".tsv")
JSON_LINES_SUFFIXES = (".jsonl", ".ndjson", ".odgt", ".manifest")
WHOLE_SET_SUFFIXES = (".json", ".xml", *TABLE_SUFFIXES, *JSON_LINES_SUFFIXES)
_NOT_IN_COCO = frozenset(("xmin", "x_min", "x1", "left", "x", "cx", "xyxy", "xywh", "box"))
_COCO_PARTS = {"info", "licenses", "images", "categories", "annotations"}
_OTHER_PARTS = re.compile(
    r'"(?:items|frames|detections|detection_categories|objects|predictions|labels|b?boxes)"\s*:\s*[\[{]'
    r'|"(?:coordinates|categories)"\s*:\s*\{'
    r'|"images"\s*:\s*\[(?:[^\[\]]|\[[^\[\]{]*\])*\[\s*\{'  # A list of records inside an image.
)
_DATUMARO = re.compile(r'"dm_format_version"|"categories"\s*:\s*\{\s*"(?:label|mask|points)"\s*:\s*\{')
_JSON_MIN = re.compile(r'"(?:(?:polygon|ellipse|brush|bitmask)labels|lead_time)"\s*:|"format"\s*:\s*"rle"')
OTHER_KINDS = {
    b"PK\x03\x04": "a zip archive or a workbook. Unpack it, or save the sheet as CSV",
    b"\xd0\xcf\x11\xe0": "a workbook. Save the sheet as CSV",
    b"\x1f\x8b": "packed with gzip. Unpack it, or end its name in .gz",
    b"\xff\xd8\xff": "a picture. Give the annotations",
    b"\x89PNG": "a picture. Give the annotations",
    b"\x93NUMPY": "a NumPy array. Load it in Python and use Detections.from_arrays",
    b"version https://git-lfs": "a Git LFS pointer. Fetch its content with `git lfs pull`",
}


def recognise(path: Location, options: ReadOptions) -> str:
    """Return the name of the format that a file or folder is in."""
    if not isinstance(path, Path):
        return "parquet"
    if options.columns is not None:
        from boxscore.formats.records.sources import container_of

        refuse_pipe(path)
        return container_of(path, None)
    if format_name := _of_folder(path, options) if path.is_dir() else _of_file(path, options):
        return format_name
    raise InputError(
        f"{path}: cannot tell the format of the {options.side}.",
        Remedy(options.option("format"), sentence="Check the path, or name the format with {}."),
    )


def _of_file(path: Path, options: ReadOptions) -> str | None:
    refuse_pipe(path)
    head = read_bytes(path, HEAD_BYTES)
    suffix = inner_suffix(path)
    if not head.strip() and len(head) < HEAD_BYTES and suffix != ".txt":
        raise InputError(f"{path}: the file is empty. Export the {options.side} again.")
    if format_name := _of_content(path, head):
        return format_name
    for start, kind in OTHER_KINDS.items():
        if head.startswith(start):
            raise InputError(f"{path}: this is {kind}.")
    if suffix == ".json":
        return "coco"
    if suffix in TABLE_SUFFIXES or re.search(rb"(?i)x_?min.*y_?min|\bx1\W.*\by1\b", head):
        is_open_images = re.search(rb"(?i)image.?id", head) and re.search(rb"(?i)\blabel ?name\b", head)
        return "openimages" if is_open_images else "csv"
    return _of_text(path, options)


def _of_content(path: Path, head: bytes) -> str | None:
    """Recognise the formats that announce themselves in their first bytes."""
    if head.startswith(b"PAR1"):
        return "parquet"
    # All the marks are ASCII, so byte order marks and the zeros of UTF-16 can go.
    text = head.replace(b"\0", b"").decode("ascii", "ignore").lstrip()
    if root := text.startswith("<") and re.search(r"<(annotations?)[\s>/]", text):
        return "cvat" if root[1] == "annotations" else "voc"
    if inner_suffix(path) in JSON_LINES_SUFFIXES or is_json_lines(head):
        return "jsonl"
    if not re.match(r'\{\s*"|\[\s*[{\[\]]', text):
        return None
    keys = set(re.findall(r'"(\w+)"\s*:', text))
    if keys & {"from_name", "rectanglelabels", "was_cancelled"} or _JSON_MIN.search(text):
        return "label-studio"
    if _DATUMARO.search(text):
        return "datumaro"
    is_coco = _is_coco_list(text, keys) if text.startswith("[") else _is_coco_dataset(path, text, keys)
    if is_coco and keys & {"category_id", "categories", "images"}:
        return "coco"
    if keys & {"shapes", "imagePath", "imageData"}:
        return "labelme"
    if keys & {"annotations", "predictions"} and re.search(r'"data"\s*:\s*\{', text):
        return "label-studio"
    return "coco" if is_coco else "json"


def is_json_lines(head: bytes) -> bool:
    return re.match(rb"[^\w{]*\{.*\}[ \t\r]*\n\s*\{", head.replace(b"\0", b"")) is not None


def is_coco_result(record: object) -> bool:
    """Whether a record has COCO's two ids, and no box in a field that COCO lacks."""
    return (
        isinstance(record, Mapping)
        and record.keys() >= {"image_id", "category_id"}
        and ("bbox" in record or not record.keys() & _NOT_IN_COCO)
        and not isinstance(record["category_id"], list)
    )


def _is_coco_list(text: str, keys: set[str]) -> bool:
    try:
        return not keys or is_coco_result(json.JSONDecoder().raw_decode(text[1:].lstrip())[0])
    except (ValueError, RecursionError):  # The first record is long, as with a mask, or it is broken.
        is_nested = re.search(r'"\s*:\s*\[\s*\{|"category_id"\s*:\s*\[', text)
        return not is_nested and bool(keys & {"category_id", "segmentation"})


def _is_coco_dataset(path: Path, text: str, keys: set[str]) -> bool:
    """A dataset may start with any of its parts, and other documents have parts of the same names."""
    if keys >= {"image_id", "category_id", "annotations"}:
        return True
    parts = keys & _COCO_PARTS
    if not parts or (parts == {"annotations"} and "bbox" not in keys and keys & _NOT_IN_COCO):
        return False
    if not _OTHER_PARTS.search(text) and not (parts == {"info"} and len(text) > HEAD_BYTES // 4):
        return True
    # This is rare, and only the whole file can tell.
    content = read_bytes(path).replace(b"\0", b"")
    found = {
        key for key in ("annotations", "images", "categories", "image_id") if f'"{key}"'.encode() in content
    }
    return found >= {"annotations", "images"} and len(found) > 2


def _of_folder(folder: Path, options: ReadOptions) -> str | None:
    if any((folder / VOC_FOLDER).rglob("*.xml")):
        return "voc"
    files = _by_suffix(folder)
    if not files:
        raise InputError(f"{folder}: the folder is empty. Check the path of the {options.side}.")
    if any(_of_stored(folder / name) == "datumaro" for name in files[".json"][:3]):
        return "datumaro"
    counts = {
        format_name: len(files[suffix])
        for suffix, format_name in FOLDER_FORMATS.items()
        # A few are tried, since a stray file of notes may come first.
        if any(_of_stored(folder / name) == format_name for name in files[suffix][:3])
    }
    for container in "json", "csv":
        if not counts and _holds_records(folder, files, f".{container}"):
            return container
    # A names file and an image list or two may lie beside annotations of another kind.
    may_be_text = not counts or len(files[".txt"]) > max(2, max(counts.values()) // 2)
    if may_be_text and (text_format := _of_text(folder, options)):
        counts[text_format] = len(files[".txt"])
    if len(counts) > 1:
        found = format_list([f"{count:,} as {format_name}" for format_name, count in counts.items()])
        raise InputError(
            f"{folder}: it holds several formats ({found}).",
            Remedy(options.option("format"), sentence="Choose with {}."),
        )
    if not counts and (whole := [folder / name for kind in WHOLE_SET_SUFFIXES for name in files[kind]]):
        raise InputError(
            f"{folder}: this is not a folder of one annotation file an image. "
            f"If one file holds all the {options.side}, give that file: {format_list(whole, 3)}."
        )
    return next(iter(counts), None)


def _holds_records(folder: Path, files: dict[str, list[str]], suffix: str) -> bool:
    """Whether a folder is one of JSON or CSV files, each with the records of one image or a part of them."""
    if len(names := files[suffix]) <= len(files[".txt"]):
        return False
    heads = [read_bytes(folder / name, HEAD_BYTES) for name in names[:8]]
    # Whole sets in formats of their own, or one table, are not such a folder.
    kinds = {
        _of_content(folder / name, head)
        for name, head in zip(names, heads, strict=False)
        if len(head.strip()) > 2
    }
    return kinds <= {"json", None} and (len(names) > 1 or not re.search(rb"(?i)image|file|path", heads[0]))


def _of_stored(file: Path) -> str | None:
    return _of_content(file, read_bytes(file, HEAD_BYTES))


def _by_suffix(folder: Path) -> defaultdict[str, list[str]]:
    files = defaultdict(list)
    for name in files_in(folder, [""]):
        files["." + name.lower().removesuffix(".gz").rpartition(".")[2]].append(name)
    return files


def _of_text(path: Path, options: ReadOptions) -> str | None:
    from boxscore.formats.records.cells import sample_rows
    from boxscore.formats.records.layouts import layouts_of_lines
    from boxscore.formats.text.recognition import recognise_text

    return "csv" if layouts_of_lines(sample_rows(path, options.side)) else recognise_text(path, options)
