"""Two ways to build a file's dicts long after it was loaded.

pycocotools reads a file at once, so callers delete or overwrite it afterwards, as with a temporary file.
"""

import json
import re
from contextlib import suppress
from functools import partial
from io import BytesIO
from pathlib import Path
from typing import Any

from boxscore._util.errors import InputError
from boxscore.formats.coco.columns import Columns
from boxscore.formats.coco.document import Document, parse_json, read_file, read_opened
from boxscore.formats.coco.fields import Field
from boxscore.pycocotools.annotations import Record
from boxscore.tables.objects import Detections

# Holding a smaller file costs next to nothing.
MIN_BYTES = 1 << 22
_FIRST_RECORD_BYTES = 1 << 16
_OPENING = re.compile(r"\s*\[\s*(?=\{)")
_KEYS = {"image_id", "category_id", "score", "bbox", "segmentation", "keypoints"}


class HeldFile:
    """Any file, whose bytes are kept in memory."""

    def __init__(self, path: Path) -> None:
        self.name, self._open = str(path), partial(BytesIO, path.read_bytes())

    def document(self, *fields: Field) -> Document:
        return read_opened(self.name, self._open, fields)

    def value(self) -> Any:
        return parse_json(self.name, self._open)


def seems_plain(path: Path) -> bool:
    """Guess from the first record whether a file is a `PlainFile`, so that no other is read twice."""
    if path.stat().st_size < MIN_BYTES:
        return False
    with path.open("rb") as file, suppress(ValueError, RecursionError):
        head = file.read(_FIRST_RECORD_BYTES).decode("latin-1")
        if opening := _OPENING.match(head):
            return _KEYS.issuperset(json.JSONDecoder().raw_decode(head, opening.end())[0])
    return False


class PlainFile:
    """Results with only ids, scores and shapes. If the file has changed, the columns rebuild its dicts.

    Holding these too would make the `dropin` benchmark take a quarter longer, and 170 MB in place of 120.
    """

    def __init__(self, path: Path) -> None:
        self.name, self._path, self._stamp = str(path), path.absolute(), _stamp(path)

    def document(self, *fields: Field) -> Document:
        return read_file(Path(self.name), fields)

    def value(self) -> Any:
        """Return the file's records, or None if it is no longer the one that was read."""
        with suppress(OSError, InputError):
            file = HeldFile(self._path)
            if _stamp(self._path) == self._stamp:
                return file.value()
        return None


def can_rebuild(columns: Columns, table: Detections) -> bool:
    """Whether every record has the fields that `rebuilt_records` gives it, and no others."""
    shapes = {"bbox": table.boxes, "segmentation": table.masks, "keypoints": table.keypoints}
    rebuilt = _KEYS - {field for field, column in shapes.items() if column is None}
    return (
        columns.exhaustive
        and columns.present() == columns.complete == rebuilt
        and (table.masks is None or bool(table.masks.strings.lengths.all()))
        # An id that is too long for 64 bits is read as text.
        and not any(isinstance(key, str) and key.lstrip("-").isdigit() for key in table.classes.keys)
    )


def rebuilt_records(table: Detections) -> list[Record]:
    columns: dict[str, Any] = {
        "image_id": map(table.images.keys.__getitem__, table.image.tolist()),
        "category_id": map(table.classes.keys.__getitem__, table.label.tolist()),
        "score": table.score.tolist(),
    }
    if table.boxes is not None:
        columns["bbox"] = table.boxes.values.tolist()
    if table.keypoints is not None:
        columns["keypoints"] = table.keypoints.reshape(len(table), -1).tolist()
    if (masks := table.masks) is not None:
        columns["segmentation"] = (
            {"size": size, "counts": masks.strings.row(row).tobytes().decode()}
            for row, size in enumerate(masks.sizes.tolist())
        )
    return [dict(zip(columns, row, strict=True)) for row in zip(*columns.values(), strict=True)]


def _stamp(path: Path) -> tuple[int, ...]:
    status = path.stat()
    return status.st_ino, status.st_size, status.st_mtime_ns, status.st_ctime_ns
