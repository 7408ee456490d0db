"""The small files beside a dataset that name its classes and list its images."""

import csv
import re
from itertools import zip_longest
from pathlib import Path

from boxscore._util.errors import InputError
from boxscore.formats.helpers.contents import YAML_SUFFIXES, filled_lines, read_json, read_text, read_yaml
from boxscore.formats.helpers.spelling import WHOLE_NUMBER
from boxscore.tables.keys import as_key
from boxscore.tables.naming import image_key
from boxscore.tables.schema import CLASS_NAMES, plain_name

_WORDNET_ROW = re.compile(r"(n\d{8})\s+(\d{1,9})(?:\s.*)?")
_ID_HEADING = re.compile(r"(?i)\w*(?:id|index)\W+\w*(?:name|label|class)")
_ID_AND_NAME = re.compile(r"(\d{1,9})(\s*[:,;]\s*|\s+)(\D.*)")
_NAME_AND_NUMBER = re.compile(r"(.+?)\s+(-?\d{1,9})")


def read_names(path: Path) -> dict[int, str]:
    """Return the name of each class id.

    The file is a `data.yaml`, JSON (COCO categories, a list or a mapping), a TensorFlow label map,
    a CSV table of ids and names, ImageNet's `map_det.txt`, whose names are WordNet ids, lines such as
    `3: cat`, or else one name a line, counted from 0.
    """
    suffix = path.suffix.lower()
    if suffix in YAML_SUFFIXES:
        names = numbered_names(path, read_yaml(path).get("names"))
    elif suffix == ".json":
        names = _json_names(path)
    elif suffix == ".pbtxt":
        names = _label_map_names(path)
    elif suffix in (".csv", ".tsv"):
        names = _table_names(path)
    else:
        names = _listed_names(filled_lines(path))
    if not names:
        raise InputError(f"{path} names no classes. Give a data.yaml, COCO JSON, or one name a line.")
    return names


def numbered_names(path: Path | str, names: object) -> dict[int, str]:
    """Check a list of names, or a mapping from ids to names, that was found in `path`."""
    entries = (
        names.items() if isinstance(names, dict) else enumerate(names if isinstance(names, list) else ())
    )
    numbered = {}
    for key, name in entries:
        number = int(key) if isinstance(key, str) and re.fullmatch(r"\d{1,18}", key) else as_key(key)
        if not isinstance(number, int) or not isinstance(name, str | int):
            raise InputError(f"{path}: each class needs a whole number and a name; check the entry {key!r}.")
        numbered[number] = str(name)
    return numbered


def _listed_names(lines: list[str]) -> dict[int, str]:
    if len(rows := _matches(_WORDNET_ROW, lines)) == len(lines):
        return {int(row[2]): row[1] for row in rows}
    body = lines[1:] if _ID_HEADING.fullmatch(lines[0]) else lines
    rows = _matches(_ID_AND_NAME, body)
    names = {int(row[1]): row[3].strip("\"'") for row in rows}
    # `30 km/h` and `1 star, 2 star` are names: after a mere space, ids must count up and names differ.
    counting = list(names) in (list(range(first, first + len(rows))) for first in (0, 1))
    marked = all(row[2].strip(" ") for row in rows)
    distinct = len({name.casefold().removesuffix("s") for name in names.values()}) == len(body)
    if len(names) == len(body) and (marked or (counting and distinct and len(body) > 2)):
        return names
    return dict(enumerate(lines))


def _table_names(path: Path) -> dict[int, str]:
    """Read a column of ids and one of names, in either order, below any titles and a header."""
    lines = [line for line in read_text(path).splitlines() if line.strip(',;"\t ')]
    delimiter = max(",;\t", key=lambda mark: sum(mark in line for line in lines))
    try:
        rows = [[cell.strip() for cell in row] for row in csv.reader(lines, delimiter=delimiter)]
    except csv.Error as error:
        raise InputError(f"{path}: this is not valid CSV ({error}). Mend it or export it again.") from None
    if not any(cell for row in rows for cell in row[1:]):
        listed = [row[0] for row in rows]
        return _listed_names(listed[1:] if listed and plain_name(listed[0]) in CLASS_NAMES else listed)

    first = next((at for at, row in enumerate(rows) if any(map(WHOLE_NUMBER.fullmatch, row))), 0)
    columns = list(zip_longest(*rows[first:], fillvalue=""))
    header = dict(enumerate(map(plain_name, rows[first - 1] if first else ())))
    ids = [at for at, cells in enumerate(columns) if all(map(WHOLE_NUMBER.fullmatch, cells))]
    names = [at for at, cells in enumerate(columns) if at not in ids and all(cells)]
    ids = [at for at in ids if header.get(at, "").endswith("id")] or ids
    names = [at for at in names if header.get(at, "").endswith("name")] or (
        [at for at in names if header.get(at) in CLASS_NAMES] or names
    )
    if len(ids) != 1 or len(names) != 1 or len(set(columns[ids[0]])) < len(rows) - first:
        raise InputError(
            f"{path}: each row must hold a class's name and a whole number of its own. "
            "If there are more columns, call these two `id` and `name`."
        )
    return {
        int(re.split("[.,]", key)[0]): name
        for key, name in zip(columns[ids[0]], columns[names[0]], strict=True)
    }


def _matches(pattern: re.Pattern[str], lines: list[str]) -> list[re.Match[str]]:
    return [row for line in lines if (row := pattern.fullmatch(line))]


def _json_names(path: Path) -> dict[int, str]:
    content = read_json(path)
    if isinstance(content, dict):
        content = content.get("categories", content.get("names", content))
    if isinstance(content, list) and all(isinstance(entry, dict) for entry in content):
        content = {str(entry.get("id")): entry.get("name") for entry in content}
    return numbered_names(path, content)


def _label_map_names(path: Path) -> dict[int, str]:
    names: dict[int, str] = {}
    for item in re.split(r"\bitem\s*:?\s*\{", read_text(path))[1:]:
        number = re.search(r"\bid\s*:\s*(\d{1,18})", item)
        name = re.search(r"""\bname\s*:\s*(["'])(.*?)\1""", item)
        if not number or not name:
            raise InputError(f"{path}: item {len(names) + 1} needs an `id` and a `name`.")
        names[int(number[1])] = name[2]
    return names


def read_numbered_image_list(path: Path) -> list[tuple[str, int | None]]:
    """Return each line's image key, and the number after it if every line has one."""
    lines = filled_lines(path)
    if not lines:
        raise InputError(f"{path} lists no images. Give one image name a line.")
    rows = _matches(_NAME_AND_NUMBER, lines)
    if len(rows) == len(lines):
        return [(image_key(row[1]).removeprefix("./"), int(row[2])) for row in rows]
    return [(image_key(line).removeprefix("./"), None) for line in lines]


def read_image_list(path: Path) -> list[str]:
    """Return the image keys of a VOC image set, a Darknet list of paths or ImageNet's `name index`."""
    return list(dict.fromkeys(key for key, _ in read_numbered_image_list(path)))
