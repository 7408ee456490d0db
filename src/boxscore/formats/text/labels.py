"""Turning the text of lines, and the names of files, into classes and images."""

import re
from collections.abc import Mapping, Sequence
from pathlib import Path
from typing import TypeVar

import numpy as np

from boxscore._util.arrays import Indices
from boxscore._util.errors import InputError
from boxscore._util.messages import Remedy
from boxscore.formats.options import ReadOptions
from boxscore.formats.side_files.names import read_names
from boxscore.formats.text.lines import NUMBER, Files, Lines
from boxscore.tables.catalogues import Classes, Images, Key
from boxscore.tables.naming import image_key

Item = TypeVar("Item")

_NAMES_FILES = ("classes.txt", "_classes.txt", "obj.names", "classes.names", "_darknet.labels")


def unquoted(text: str) -> str:
    return text[1:-1] if len(text) > 2 and text[0] == text[-1] == '"' else text


def whole_number(text: str) -> int | None:
    """Return the integer that a token such as `3`, `3.0` or `3.0e+00` spells."""
    text = unquoted(text)
    if NUMBER.fullmatch(text) and abs(value := float(text.replace(",", "."))) < 2**53 and value.is_integer():
        return int(value)
    return None


def starts_with_column(text: str) -> bool:
    """Whether a class begins with a number, and is more than a whole one."""
    return bool(NUMBER.fullmatch(re.split(r"[\s;]", text)[0])) and whole_number(text) is None


def ends_in_number(text: str) -> bool:
    """Whether a name's last word is a number, which may then be a column instead."""
    *first, last = re.split(r"[\s;]+|,(?=.*,)|(?<!\d),", text)
    return bool(first and NUMBER.fullmatch(last))


def _numbered(items: Sequence[Item], known: Sequence[Item] = ()) -> tuple[list[Item], Indices]:
    positions = {item: position for position, item in enumerate(known)}
    numbers = np.array([positions.setdefault(item, len(positions)) for item in items], np.int32)
    return list(positions), numbers


def classes_of(
    texts: Sequence[str], text: Indices, names: Mapping[int, str] | None = None
) -> tuple[Classes, Indices]:
    """Return the classes that the texts spell, and each row's position among them."""
    numbers = [whole_number(spelling) for spelling in texts]
    keys: list[Key] = [number for number in numbers if number is not None]
    if len(keys) < len(texts):
        keys, names = [" ".join(unquoted(spelling).split()) for spelling in texts], None
    distinct, positions = _numbered(keys, sorted({*keys, *(names or ())}))
    return Classes(distinct, [names[int(key)] for key in distinct] if names else None), positions[text]


def named_classes(lines: Lines, names_file: Path | None, options: ReadOptions) -> tuple[Classes, Indices]:
    """Return the lines' classes, named by the file stored with them unless the user gave another."""
    ids = [whole_number(text) for text in lines.texts]
    if names_file is None or None in ids or options.has_names:
        return classes_of(lines.texts, lines.text)
    names = read_names(names_file)
    if any(unnamed := [number not in names for number in ids]):
        advice = f"{names_file} names the classes {min(names)} to {max(names)}, but not this one."
        option = "names" if options.side == "truth" else "dt_names"
        lines.refuse(
            lines.with_text(unnamed), advice, Remedy(option, sentence="Give the right file with {}.")
        )
    return classes_of(lines.texts, lines.text, names)


def names_file_in(folder: Path) -> Path | None:
    return next((path for name in _NAMES_FILES if (path := folder / name).is_file()), None)


def images_of_files(files: Files) -> Images:
    """Return an image for each file. `a.jpg.txt` belongs to the image `a`."""
    keys = [image_key(key) for key in files.stems()]
    distinct, positions = _numbered(keys)
    if len(distinct) < len(keys):
        second = int((positions != np.arange(len(keys))).argmax())
        twins = f"{files.names[positions[second]]} and {files.names[second]}"
        raise InputError(f"{files.folder}: {twins} are both for the image {keys[second]!r}. Keep one.")
    return Images(keys)


def images_of_rows(lines: Lines) -> tuple[Images, Indices]:
    """Return the images that the lines begin with, and each row's position among them."""
    keys, positions = _numbered([image_key(unquoted(text)) for text in lines.texts])
    return Images(keys), positions[lines.text]


def text_files(path: Path, options: ReadOptions) -> Files:
    """Return `Files.at(path)`, of which there must be some."""
    files = Files.at(path)
    if not files.names:
        raise InputError(f"{path} holds no .txt files. Check the path of the {options.side}.")
    return files
