"""Finding the files of a folder."""

import os
import re
from collections.abc import Iterator, Sequence
from contextlib import contextmanager, nullcontext
from contextvars import ContextVar
from pathlib import Path

from boxscore._util.errors import InputError
from boxscore._util.files import Location
from boxscore.tables.naming import image_key

_COMPANIONS = re.compile(
    r"readme.*|licen[sc]e|notes?|_?classes|labels|names|train|val|valid|trainval|test", re.IGNORECASE
)
# Hidden files, Office's lock files, and what a zip made on a Mac unpacks beside the data.
_STRAY = (".", "~$", "__MACOSX")

Listing = tuple[list[str], list[str]]
_listings: ContextVar[dict[Location, Listing]] = ContextVar("listings")


@contextmanager
def listing_once() -> Iterator[None]:
    """List each folder only once within the block: recognition and a reader ask for the same ones."""
    token = _listings.set({})
    try:
        yield
    finally:
        _listings.reset(token)


def entries_of(folder: Location) -> Listing:
    """Return the sorted names of the files, and of the folders, directly in a folder, less hidden ones."""
    listings, key = _listings.get({}), folder.absolute()
    if key not in listings:
        files: list[str] = []
        folders: list[str] = []
        with os.scandir(folder) if isinstance(folder, Path) else nullcontext(folder.iterdir()) as entries:
            for entry in entries:
                if not entry.name.startswith(_STRAY):
                    (folders if entry.is_dir() else files).append(entry.name)
        listings[key] = sorted(files), sorted(folders)
    return listings[key]


def files_in(folder: Location, suffixes: Sequence[str]) -> list[str]:
    """Return the sorted relative paths, with `/`, of the files at any depth that end in a suffix.

    Suffixes are given in lower case and match any case. Hidden files and folders are skipped.
    """
    endings = tuple(suffixes)
    found: list[str] = []

    def visit(prefix: str, ancestors: tuple[Location, ...]) -> None:
        here = (folder / prefix).resolve()
        if here in ancestors:  # A link that leads back up.
            return
        files, folders = entries_of(folder / prefix)
        found.extend([prefix + name for name in files if name.lower().endswith(endings)])
        for name in folders:
            visit(f"{prefix}{name}/", (*ancestors, here))

    visit("", ())
    return sorted(found)


def annotation_files(path: Path, suffix: str) -> dict[str, Path]:
    """Return by image key the files of a format that has one an image: a folder's, or the one given."""
    folder, names = (path, files_in(path, [suffix])) if path.is_dir() else (path.parent, [path.name])
    if not names:
        raise InputError(f"{path}: the folder has no {suffix} files. Check the path and the format.")
    files: dict[str, Path] = {}
    for name in names:
        key = image_key(name.rpartition(".")[0] or name)
        if key in files:
            raise InputError(f"{files[key]} and {folder / name} describe the same image. Remove one.")
        files[key] = folder / name
    return files


def picture_name(key: str, stated: str | None) -> str:
    """Return the key with the extension of the name that its file states, which renaming leaves stale."""
    stated = (stated or "").strip()
    return key + stated[len(image_key(stated)) :]


def is_companion(key: str) -> bool:
    """Whether a file's name, less `.txt`, is one that datasets give to files that are not labels."""
    return _COMPANIONS.fullmatch(key.rpartition("/")[2]) is not None
