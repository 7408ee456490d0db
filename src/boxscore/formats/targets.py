"""Writing a table to the file or folder that the user named."""

import os
from collections.abc import Iterator
from contextlib import AbstractContextManager
from importlib import import_module
from pathlib import Path

from boxscore._util.errors import InputError
from boxscore._util.files import replacing, replacing_folder
from boxscore._util.messages import Remedy
from boxscore.formats import WRITERS
from boxscore.tables.objects import Detections, Truth

# The files in the folder of each format that writes one. Only such a folder is ever replaced.
FOLDER_CONTENTS = {"voc": ("*.xml",), "txt": ("*.txt",), "yolo": ("*.txt", "data.yaml")}


def check_target(target: Path, to: str, overwrite: bool, inputs: list[object]) -> None:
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
        raise InputError(
            f"{target} exists already.",
            Remedy("overwrite", True, "Choose another name, or pass {} to replace it."),
        )
    for file in _files_below(target):
        if not file.is_file() or not any(map(file.match, (*FOLDER_CONTENTS[to], ".DS_Store"))):
            raise InputError(
                f"Replacing {target} would delete {file}, which is no {to} file. Choose a new name."
            )


def _files_below(folder: Path) -> Iterator[Path]:
    return (path for path in folder.rglob("*") if path.is_symlink() or not path.is_dir())


def write_table(table: Truth | Detections, target: Path, to: str) -> list[str]:
    """Write the table whole or not at all, and return what the format could not hold."""
    writing: AbstractContextManager[Path] = (replacing_folder if to in FOLDER_CONTENTS else replacing)(target)
    with writing as scratch:
        try:
            losses: list[str] = import_module(f"boxscore.formats.{WRITERS[to]}").write(table, scratch)
        except UnicodeError as error:
            raise InputError(f"{table.source.name} holds a name that is not valid text: {error}.") from None
    return losses
