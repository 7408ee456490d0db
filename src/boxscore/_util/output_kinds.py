"""Outputs that take no `overwrite`: each replaces only an earlier output of its own kind."""

import os
import re
from collections.abc import Callable, Iterator
from contextlib import contextmanager
from pathlib import Path
from typing import Any

from boxscore._util.errors import InputError
from boxscore._util.files import Location, PathLike, check_file, naming_failures, real_path, replacing
from boxscore._util.frozen import frozen

Recogniser = Callable[[Any], bool]
"""Takes a `Path`, or an `Address` if the output is Parquet."""

_END_BYTES = 1 << 15


@frozen
class OutputKind:
    name: str
    """As in `a report that boxscore wrote`."""
    recognises: Recogniser
    """Tells whether a file that is not empty is an output of this kind. In doubt it must say no."""

    def check(self, path: "PathLike | Location") -> None:
        """Refuse a path that may not be written. Call this before slow work; writing checks again."""
        status = check_file(path)
        place = real_path(path) if isinstance(path, str | os.PathLike) else path
        with naming_failures(path):
            # An empty file, as `mktemp` makes, has nothing to lose.
            if status and status.st_size and not self.recognises(place):
                raise InputError(
                    f"{path} exists, and is not recognised as a {self.name} that boxscore wrote. "
                    "Choose another name, or remove the file."
                )

    @contextmanager
    def replacing(self, path: "PathLike | Location") -> Iterator[Path]:
        """Yield a scratch path that takes the place of `path` only if the block completes."""
        self.check(path)
        with replacing(path) as scratch:
            yield scratch

    def write_text(self, path: PathLike, text: str) -> None:
        """Write UTF-8. A lone surrogate, which it cannot hold, is spelled out as on the terminal."""
        with self.replacing(path) as scratch:
            scratch.write_text(text, encoding="utf-8", errors="backslashreplace", newline="")


def starting_with(pattern: str) -> Recogniser:
    """Recognise text by a regular expression that matches at its start."""

    def recognises(path: Path) -> bool:
        with path.open("rb") as file:
            return re.match(pattern.encode(), file.read(_END_BYTES)) is not None

    return recognises


def last_bytes(path: Path) -> bytes:
    with path.open("rb") as file:
        file.seek(max(path.stat().st_size - _END_BYTES, 0))
        return file.read()
