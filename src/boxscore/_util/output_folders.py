"""Filling a folder whole or not at all. Only what has the names that are written is ever replaced."""

import os
import stat
from collections.abc import Callable, Iterator, Sequence
from contextlib import ExitStack, contextmanager, suppress
from pathlib import Path

from boxscore._util.errors import InputError
from boxscore._util.files import (
    Location,
    PathLike,
    copy_permissions,
    naming_failures,
    output_status,
    real_path,
    scratch_folder,
)
from boxscore._util.messages import Remedy
from boxscore._util.reads import refuse_reads

# macOS leaves one in each folder that it has shown. It stays where it is.
_FINDER_FILE = ".DS_Store"


def check_folder(path: "PathLike | Location") -> bool:
    """Refuse a path where there can be no folder. Return whether there is one already."""
    status = output_status(path)
    if status and not stat.S_ISDIR(status.st_mode):
        raise InputError(f"Cannot write into {path}: it is a file. Name a folder.")
    return status is not None


def exists_already(path: "PathLike | Location") -> InputError:
    return InputError(
        f"{path} exists already.", Remedy("overwrite", True, "Choose another name, or pass {} to replace it.")
    )


def check_contents(
    path: PathLike, is_written: Callable[[str], bool], overwrite: bool, scratch: Path | None = None
) -> None:
    """Refuse a folder that holds an input, or anything but files that may be replaced.

    `is_written` is asked about relative paths, of which those of folders end in `/`.
    """
    files = {}
    with naming_failures(path):
        for name, entry in folder_entries(real_path(path), scratch) if check_folder(path) else ():
            if entry.is_symlink() or not (entry.is_file() or entry.is_dir()) or not is_written(name):
                raise InputError(
                    f"{path} holds {name}, which is not among the files to be written. "
                    "Name a new or empty folder."
                )
            if entry.is_file():
                files[Path(path, name)] = Path(entry).stat()
    refuse_reads(files)
    if files and not overwrite:
        raise exists_already(path)


@contextmanager
def filling(path: PathLike, overwrite: bool) -> Iterator[Path]:
    """Yield a scratch folder, whose files move into the folder `path` only if the block completes."""
    check_folder(path)
    target = real_path(path)
    # An existing folder may be a mount point, into which nothing can be renamed from outside.
    with naming_failures(path), scratch_folder(target if target.exists() else target.parent) as scratch:
        (new := scratch / "new").mkdir()
        yield new
        if target.exists():
            names = dict.fromkeys(name for name, _ in folder_entries(new))
            check_contents(path, names.__contains__, overwrite, scratch)
            move_into(list(names), new, target, scratch)
        else:
            new.rename(target)


@contextmanager
def replacing_together(paths: Sequence[Path], *, as_folders: bool) -> Iterator[list[Path]]:
    """Yield scratch paths for files or folders. If the block completes, all take their places, or none.

    What lies there is replaced whole, so the caller checks that it may be.
    """
    targets = list(map(real_path, paths))
    with naming_failures(paths[0].parent), ExitStack() as scratching:
        folders = [scratching.enter_context(scratch_folder(target.parent)) for target in targets]
        for folder in folders if as_folders else ():
            (folder / "new").mkdir()
        yield [folder / "new" for folder in folders]
        with ExitStack() as undoing:
            for target, folder in zip(targets, folders, strict=True):
                new, old = folder / "new", folder / "old"
                if target.exists():
                    _copy_all_permissions(target, new)
                    undoing.callback(_move_back, old, target)
                    target.rename(old)
                undoing.callback(_move_back, target, new)
                new.rename(target)
            undoing.pop_all()


def _copy_all_permissions(old: Path, new: Path) -> None:
    """Give the new file, or each in the new folder, the permissions of the old file or of the first."""
    if model := min(old.iterdir(), default=None) if old.is_dir() else old:
        for file in new.iterdir() if new.is_dir() else [new]:
            copy_permissions(model, file)
    if old.is_dir() and new.is_dir():
        copy_permissions(old, new)


def folder_entries(
    folder: Path, skipped: Path | None = None, prefix: str = ""
) -> Iterator[tuple[str, os.DirEntry[str]]]:
    """Yield all that lies below a folder, each folder before its contents. Links are not followed."""
    with os.scandir(folder) as listing:
        entries = sorted(listing, key=lambda entry: entry.name)
    for entry in entries:
        if not entry.is_dir(follow_symlinks=False):
            if entry.name != _FINDER_FILE:
                yield prefix + entry.name, entry
        elif Path(entry) != skipped:
            yield f"{prefix}{entry.name}/", entry
            yield from folder_entries(Path(entry), skipped, f"{prefix}{entry.name}/")


def move_into(names: list[str], source: Path, target: Path, scratch: Path) -> None:
    """Move files one by one, and put all back if one fails or the user interrupts."""
    with ExitStack() as undoing:
        # Each undoing is noted before its step, since an interrupt may come between the two.
        for number, name in enumerate(names):
            new, place, old = source / name, target / name, scratch / str(number)
            if not place.exists():
                undoing.callback(_move_back, place, old)
                if name.endswith("/"):
                    place.mkdir()
                else:
                    new.rename(place)
            elif not name.endswith("/"):
                copy_permissions(place, new)
                undoing.callback(_move_back, old, place)
                place.rename(old)
                new.rename(place)
        undoing.pop_all()


def _move_back(source: Path, target: Path) -> None:
    with suppress(FileNotFoundError):
        source.replace(target)
