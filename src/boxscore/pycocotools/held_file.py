"""A file's bytes, held in memory so that it may change or vanish before they are needed again."""

from io import SEEK_END, SEEK_SET, RawIOBase
from pathlib import Path
from typing import Any

import numpy as np
from numpy.typing import NDArray

from boxscore._util.arrays import uninitialised
from boxscore._util.errors import InputError
from boxscore._util.threads import in_parallel
from boxscore.formats.coco.document import Document, parse_json, read_opened
from boxscore.formats.coco.fields import Field

_TASK_BYTES = 1 << 22


class HeldFile:
    def __init__(self, path: Path) -> None:
        self.name = str(path)
        self._bytes = _contents(path) if path.is_file() else np.frombuffer(path.read_bytes(), np.uint8)

    def document(self, *fields: Field) -> Document:
        return read_opened(self.name, self._open, fields)

    def value(self) -> Any:
        return parse_json(self.name, self._open)

    def _open(self) -> "_Cursor":
        return _Cursor(self._bytes)


def _contents(path: Path) -> NDArray[np.uint8]:
    """Read on all CPUs, in half the time that `read_bytes` takes."""
    contents = uninitialised(path.stat().st_size, np.uint8)

    def fill(start: int) -> None:
        part = contents[start : start + _TASK_BYTES]
        with path.open("rb") as file:
            file.seek(start)
            if file.readinto(part.data) < len(part):
                raise InputError(f"{path} shrank while it was being read. Wait until it has been written.")

    in_parallel(fill, range(0, len(contents), _TASK_BYTES))
    return contents


class _Cursor(RawIOBase):
    """Reads an array like a file. `BytesIO` would copy it first."""

    def __init__(self, contents: NDArray[np.uint8]) -> None:
        self._contents, self._position = contents, 0

    def seek(self, offset: int, whence: int = SEEK_SET) -> int:
        self._position = offset + {SEEK_SET: 0, SEEK_END: len(self._contents)}[whence]
        return self._position

    def read(self, size: int = -1) -> bytes:
        return self._take(len(self._contents) if size < 0 else size).tobytes()

    def readinto(self, buffer: Any) -> int:
        part = self._take(len(buffer))
        np.frombuffer(buffer, np.uint8)[: len(part)] = part
        return len(part)

    def _take(self, size: int) -> NDArray[np.uint8]:
        part = self._contents[self._position : self._position + size]
        self._position += len(part)
        return part
