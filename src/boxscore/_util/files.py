"""Writing a file whole or not at all, and never over one that the run read."""

import os
import re
import stat
from collections.abc import Iterator
from contextlib import contextmanager, suppress
from pathlib import Path
from typing import TYPE_CHECKING, TypeAlias

from boxscore._util.errors import InputError
from boxscore._util.reads import refuse_reads

if TYPE_CHECKING:
    from boxscore._util.s3 import Address

PathLike = str | os.PathLike[str]
Location: TypeAlias = "Path | Address"


def is_address(path: PathLike) -> bool:
    """Tell a URL from a local path. `Path` leaves only one slash of `s3://`."""
    return re.match(r"(?i)s3:/|[a-z]\w+://", os.fspath(path)) is not None


def located(path: PathLike) -> Location:
    """Return a place where Parquet may lie. Only callers of this function take S3 addresses."""
    if not is_address(path):
        return Path(path)
    from boxscore._util.s3 import Address

    return Address.of(os.fspath(path))


def local_path(path: PathLike) -> Path:
    if not isinstance(place := located(path), Path):
        raise InputError(f"{place}: only Parquet tables are read and written on S3. Give a local path here.")
    return place


def real_path(path: PathLike) -> Path:
    """Follow all links. Unlike `Path.resolve`, this does not raise on a loop of them."""
    return Path(os.path.realpath(path))


@contextmanager
def naming_failures(path: "PathLike | Location") -> Iterator[None]:
    """Turn an `OSError` into an `InputError` that names the output."""
    try:
        yield
    except OSError as error:
        raise InputError(f"Cannot write {path}: {error.strerror or error}.") from None


def output_status(path: "PathLike | Location") -> os.stat_result | None:
    """Return the `stat` of an output's path, or None if nothing is there. Refuse an invalid path."""
    if not isinstance(path, str | os.PathLike):
        return path.stat() if path.exists() else None
    local_path(path)  # This refuses an address that was not `located`.
    # Only the path as given finds a pipe behind `/dev/stdout`, and only the real one finds `absent/../file`.
    for spelling in Path, real_path:
        with naming_failures(path), suppress(FileNotFoundError):
            try:
                return spelling(path).stat()
            except ValueError as error:
                raise InputError(f"Cannot write {os.fspath(path)!r}: {error}. Choose another name.") from None
    return None


def check_file(path: "PathLike | Location") -> os.stat_result | None:
    """Refuse a path where no file may be written. Return the status of the file that is there, if any."""
    if status := output_status(path):
        if not stat.S_ISREG(status.st_mode):
            raise InputError(f"Cannot write {path}: it is a folder or a device. Name a file.")
        refuse_reads({Path(path) if isinstance(path, str | os.PathLike) else path: status})
    return status


@contextmanager
def replacing(path: "PathLike | Location") -> Iterator[Path]:
    """Yield a scratch path that takes the place of `path` only if the block completes.

    This replaces any file but an input. To replace only an earlier output, use an `OutputKind`.
    """
    check_file(path)
    if not isinstance(path, str | os.PathLike):
        from boxscore._util.s3 import uploading

        with naming_failures(path), uploading([path]) as (scratch,):
            yield scratch
        return
    target = real_path(path)
    with naming_failures(path), scratch_folder(target.parent) as folder:
        yield (scratch := folder / target.name)
        if target.exists():
            copy_permissions(target, scratch)
        scratch.replace(target)


@contextmanager
def scratch_folder(parent: Path) -> Iterator[Path]:
    """Yield a hidden folder that only the user can enter, so that no draft of a private file is public."""
    from tempfile import TemporaryDirectory

    parent.mkdir(parents=True, exist_ok=True)
    with TemporaryDirectory(prefix=".boxscore-", dir=parent) as folder:
        yield Path(folder)


def copy_permissions(old: Path, new: Path) -> None:
    """Give a file the mode and access list of another, and its group and owner as far as the user may."""
    from shutil import copystat

    status = old.stat()
    if hasattr(os, "chown"):
        with suppress(OSError):
            os.chown(new, -1, status.st_gid)
            os.chown(new, status.st_uid, -1)
    copystat(old, new)
    os.utime(new)  # The old times were copied too.


def spreadsheet_text(text: str) -> str:
    """Guard a CSV cell that a spreadsheet would otherwise run as a formula."""
    return f"'{text}" if text.lstrip("'").startswith(("=", "+", "-", "@", "\t", "\r")) else text
