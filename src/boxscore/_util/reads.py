"""The record of the files that a run has read, so that no output replaces one."""

import os
from collections.abc import Collection, Iterator, Mapping
from contextlib import contextmanager
from contextvars import ContextVar
from itertools import chain
from pathlib import Path
from typing import TYPE_CHECKING, TypeVar

from boxscore._util.errors import InputError

if TYPE_CHECKING:
    from boxscore._util.files import Location

Place = TypeVar("Place", bound="Location")

_reads: ContextVar[list[Collection["str | Location"]]] = ContextVar("reads")


@contextmanager
def recording_reads() -> Iterator[None]:
    """Make the block one run. A block within another shares its record."""
    token = _reads.set(_reads.get([]))
    try:
        yield
    finally:
        _reads.reset(token)


def note_reads(paths: Collection["str | Location"]) -> None:
    """Add files to the run's record, if there is one. Only the collection is kept, so this costs nothing.

    Call it before handing the files to other threads, which do not inherit the record.
    """
    _reads.get([]).append(paths)


def refuse_reads(places: Mapping[Place, os.stat_result], what: str = "is one of the inputs") -> None:
    """Refuse existing places that the run has read, through whatever link or spelling."""
    by_identity: dict[object, Place] = {
        (status.st_dev, status.st_ino): path for path, status in places.items()
    }
    # An object on S3 has one spelling, and no identity but that. It is read with any folder that holds it.
    by_address: dict[str, Place] = {
        str(each): path for path in places if not isinstance(path, Path) for each in (path, *path.parents)
    }
    for read in map(str, chain.from_iterable(_reads.get([]))) if places else ():
        if place := by_address.get(read):
            raise InputError(f"{place} {what}. Choose another name for the output.")
        try:
            status = os.stat(read)  # noqa: PTH116 (making a Path of each would take as long again)
        except (OSError, ValueError):
            continue
        if place := by_identity.get((status.st_dev, status.st_ino)):
            alias = "" if place.absolute() == Path(read).absolute() else f" (given as {read})"
            raise InputError(f"{place}{alias} {what}. Choose another name for the output.")
