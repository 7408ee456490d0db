"""Telling a format from a path's content."""

from pathlib import Path

from boxscore.data.errors import InputError
from boxscore.formats.options import ReadOptions


def recognise(path: Path, options: ReadOptions) -> str:
    """Return the name of the format that a file or folder is in."""
    if path.suffix.lower() == ".json":
        return "coco"
    raise InputError(f"{path}: cannot tell the format. Name it with {options.flag('format')}.")
