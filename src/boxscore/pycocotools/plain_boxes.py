"""A large results file of bare boxes. Its columns say all that it does, so its bytes need not be held."""

import json
from contextlib import suppress
from pathlib import Path
from typing import Any, Self

from boxscore.data.errors import InputError
from boxscore.formats.coco.document import read_file
from boxscore.pycocotools.annotations import RESULT_FIELDS, table_of
from boxscore.pycocotools.held_file import HeldFile

# Holding a smaller file costs next to nothing.
MIN_BYTES = 1 << 22
_KEYS = ("image_id", "category_id", "bbox", "score")


class PlainBoxes:
    def __init__(self, path: Path) -> None:
        self.name, self._path, self._stamp = str(path), path.absolute(), _stamp(path)
        self.table = table_of(read_file(path, RESULT_FIELDS), "detections")

    @classmethod
    def read(cls, path: Path) -> Self | None:
        """Return None for any other file."""
        if path.stat().st_size < MIN_BYTES:
            return None
        with path.open("rb") as file, suppress(ValueError):
            (first,) = json.loads(file.read(1024).partition(b"}")[0] + b"}]")
            if first.keys() == set(_KEYS):
                plain = cls(path)
                return plain if plain.table.masks is None and plain.table.keypoints is None else None
        return None

    def value(self) -> Any:
        """Return the file's records, or rebuild them if it is no longer the one that was read."""
        with suppress(OSError, InputError):
            file = HeldFile(self._path)
            if _stamp(self._path) == self._stamp:
                return file.value()
        table = self.table
        images = map(table.images.keys.__getitem__, table.image.tolist())
        labels = map(table.classes.keys.__getitem__, table.label.tolist())
        rows = zip(images, labels, table.boxes.values.tolist(), table.score.tolist(), strict=True)
        return [dict(zip(_KEYS, row, strict=True)) for row in rows]


def _stamp(path: Path) -> tuple[int, ...]:
    status = path.stat()
    return status.st_ino, status.st_size, status.st_mtime_ns, status.st_ctime_ns
