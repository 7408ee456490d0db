"""Finding the files of a folder, and naming the files of a new one."""

import os
import re
from collections.abc import Iterator, Sequence
from contextlib import contextmanager
from contextvars import ContextVar
from pathlib import Path

from boxscore.data.catalogues import Images
from boxscore.data.errors import InputError
from boxscore.data.naming import image_key

# Hidden files, Office's lock files, and what a zip made on a Mac unpacks beside the data.
_STRAY = (".", "~$", "__MACOSX")
_FORBIDDEN_IN_NAMES = re.compile(r'[\x00-\x1f<>:"|?*]|^(?:\.|~(?=\$)|_(?=_MACOSX))')

Listing = tuple[list[str], list[str]]
_listings: ContextVar[dict[Path, Listing]] = ContextVar("listings")


@contextmanager
def listing_once() -> Iterator[None]:
    """List each folder only once within the block: recognition and a reader ask for the same ones."""
    token = _listings.set({})
    try:
        yield
    finally:
        _listings.reset(token)


def entries_of(folder: Path) -> Listing:
    """Return the sorted names of the files, and of the folders, directly in a folder, less hidden ones."""
    listings, key = _listings.get({}), folder.absolute()
    if key not in listings:
        files: list[str] = []
        folders: list[str] = []
        with os.scandir(folder) as entries:
            for entry in entries:
                if not entry.name.startswith(_STRAY):
                    (folders if entry.is_dir() else files).append(entry.name)
        listings[key] = sorted(files), sorted(folders)
    return listings[key]


def files_in(folder: Path, suffixes: Sequence[str]) -> list[str]:
    """Return the sorted relative paths, with `/`, of the files at any depth that end in a suffix.

    Suffixes are given in lower case and match any case. Hidden files and folders are skipped.
    """
    endings = tuple(suffixes)
    found: list[str] = []

    def visit(prefix: str, ancestors: tuple[Path, ...]) -> None:
        here = (folder / prefix).resolve()
        if here in ancestors:  # A link that leads back up.
            return
        files, folders = entries_of(folder / prefix)
        found.extend([prefix + name for name in files if name.lower().endswith(endings)])
        for name in folders:
            visit(f"{prefix}{name}/", (*ancestors, here))

    visit("", ())
    return sorted(found)


def output_path(folder: Path, image_name: str, suffix: str) -> Path:
    """Return the path of an image's file inside `folder`, whatever the name holds. Subfolders are kept."""
    parts = [part for part in image_key(image_name).split("/") if part.strip(". ")] or ["_"]
    *subfolders, stem = (_FORBIDDEN_IN_NAMES.sub("_", part) for part in parts)
    return folder.joinpath(*subfolders, stem + suffix)


def output_paths(folder: Path, images: Images, suffix: str) -> list[Path]:
    """Return a path of its own for each image, and create the folders that they lie in."""
    paths = [output_path(folder, images.name(index), suffix) for index in range(len(images))]
    owners: dict[str, int] = {}
    for index, path in enumerate(paths):
        # Some file systems ignore case.
        if (owner := owners.setdefault(str(path).casefold(), index)) != index:
            raise InputError(
                f"The images {images.name(owner)!r} and {images.name(index)!r} would share the file "
                f"{path.name}. Rename one, or choose a format that is a single file."
            )
    for parent in {folder, *(path.parent for path in paths)}:
        parent.mkdir(parents=True, exist_ok=True)
    return paths
