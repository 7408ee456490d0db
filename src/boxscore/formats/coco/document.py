"""A COCO document: its records as columns, and whatever stands around them as Python values."""

import json
import re
from collections.abc import Callable, Iterable, Mapping, Sequence
from dataclasses import field, replace
from functools import partial
from io import BytesIO
from itertools import compress
from pathlib import Path
from typing import Any

import numpy as np

from boxscore._util.arrays import Bools, Indices
from boxscore._util.errors import InputError
from boxscore._util.frozen import frozen
from boxscore._util.wording import format_list
from boxscore.formats.coco.columns import Columns, columns_of_dicts, faulty_fields
from boxscore.formats.coco.fields import Field, with_turned_boxes
from boxscore.formats.coco.pieces import read_list
from boxscore.formats.helpers.contents import Opener, opener_of, read_from
from boxscore.formats.helpers.faults import RAISE_FIRST, Faults
from boxscore.protocols.shapes import IouType
from boxscore.tables.source import Source

_OPENING = re.compile(rb"(?:\xef\xbb\xbf)?\s*([\[{])")
_ANNOTATIONS = re.compile(rb'"annotations"\s*:\s*\[')
_IMAGES = re.compile(rb'"images"\s*:\s*\[')
_FIRST_BYTES, _CHUNK_BYTES = 1 << 12, 1 << 16
_SHAPE_FIELDS: dict[str, IouType] = {
    "segmentation": "segm",
    "keypoints": "keypoints",
    "poly": "obb",
    "rbox": "obb",
}
_FILLED_SHAPE = re.compile(rf'"({"|".join(_SHAPE_FIELDS)})"\s*:\s*[\[{{]\s*[^\s\]}}]'.encode())
# How much of a list is searched for those fields.
_FIRST_RECORDS, _OPENING_BYTES = 16, 1 << 14
# Stands in for the records while the rest is parsed. It shows that the list was the top-level one.
_PLACEHOLDER = "\0records"


@frozen
class Document:
    name: str
    columns: Columns
    header: Mapping[str, Any] | None
    """The dataset's other entries, or None for a bare list of records."""
    images: Columns | None = None
    """The list of images, if it was asked for. The header may then lack it."""
    content: Any = None
    """The whole document as Python values, if it was read from those."""
    faults: Faults = RAISE_FIRST
    skipped: Sequence[Any] = ()
    """The records that could not be read. Neither `columns` nor `content` has them."""
    numbers: Indices | None = None
    """Each row's place in the list, from 1, if records were skipped."""
    faulty: list[Bools] = field(default_factory=list)
    """The rows that `refuse` has reported, for each kind of fault."""
    other_shapes: tuple[IouType, ...] = ()
    """What the first records hold besides boxes, whether or not that was read."""
    around: bytes = b""
    """The text without its annotations, if the images were read from that."""

    @property
    def unit(self) -> str:
        return "record" if self.header is None else "annotation"

    def source(self, layout: str | None = None) -> Source:
        return Source(self.name, "coco", layout, self.unit, numbers=self.numbers)

    def refuse(self, faulty: Bools, finding: Callable[[int], str]) -> None:
        """Report the flagged rows, if there are any."""
        if faulty.any():
            self.faults.report_rows(faulty, self.source().where, finding)
            self.faulty.append(faulty)


def read_file(
    path: Path, fields: Sequence[Field], image_fields: Sequence[Field] = (), faults: Faults = RAISE_FIRST
) -> Document:
    if path.is_dir():
        raise InputError(f"{path} is a folder, but COCO data is one JSON file. Name that file.")
    return read_opened(str(path), opener_of(path), fields, image_fields, faults)


def read_opened(
    name: str,
    opener: Opener,
    fields: Sequence[Field],
    image_fields: Sequence[Field] = (),
    faults: Faults = RAISE_FIRST,
) -> Document:
    if document := _read_in_pieces(name, opener, fields, image_fields, faults):
        return document
    if turned := with_turned_boxes(fields):
        document = _read_in_pieces(name, opener, turned, image_fields, faults)
        if document and (boxes := document.columns.lists("bbox")) and (boxes.lengths == 5).all():
            return document
    return read_value(name, parse_json(name, opener), fields, image_fields, faults)


def read_value(
    name: str,
    value: object,
    fields: Sequence[Field],
    image_fields: Sequence[Field] = (),
    faults: Faults = RAISE_FIRST,
) -> Document:
    """Read a list of records, or a dataset that holds one. With `image_fields`, read its images too."""
    if isinstance(value, list | tuple):
        return _read_records(name, value, "record", fields, faults)
    if isinstance(value, Mapping) and isinstance(records := value.get("annotations"), list | tuple):
        document = _read_records(name, records, "annotation", fields, faults)
        images, entries = _read_images(name, value, image_fields, faults)
        content = {**value, "annotations": document.content, "images": entries}
        return replace(document, header=value, images=images, content=content)
    found = (
        f"an object with {format_list(value) or 'no keys'}"
        if isinstance(value, Mapping)
        else f"{value!r:.40}"
    )
    raise InputError(
        f"Cannot read {name} as COCO. It must be a list of results or an object with a list of "
        f"`annotations`, but is {found}."
    )


def _read_records(
    name: str, records: Sequence[Any], unit: str, fields: Sequence[Field], faults: Faults
) -> Document:
    place = f"{name}, {unit}"
    if _starts_with_five_numbers(records):
        fields = with_turned_boxes(fields) or fields
    try:
        columns = columns_of_dicts(records, fields, place)
    except InputError:
        if not faults.collecting:
            raise
    else:
        first = records[:_FIRST_RECORDS]
        shapes = _shapes_in(key for key in _SHAPE_FIELDS if any(_is_filled(each.get(key)) for each in first))
        return Document(name, columns, None, content=records, faults=faults, other_shapes=shapes)
    faulty = np.any(list(faulty_fields(records, fields, place, faults).values()), axis=0)
    return replace(
        _read_records(name, list(compress(records, ~faulty)), unit, fields, RAISE_FIRST),
        faults=faults,
        skipped=list(compress(records, faulty)),
        numbers=np.flatnonzero(~faulty).astype(np.int32) + 1,
    )


def _is_filled(value: object) -> bool:
    return len(value) > 0 if isinstance(value, list | tuple | Mapping) else bool(getattr(value, "ndim", 0))


def _shapes_in(fields: Iterable[str]) -> tuple[IouType, ...]:
    return tuple(dict.fromkeys(_SHAPE_FIELDS[name] for name in fields))


def _starts_with_five_numbers(records: Sequence[Any]) -> bool:
    """Two records are checked, so that one faulty box is blamed and not all the others."""
    boxes = [record.get("bbox") if isinstance(record, Mapping) else None for record in records[:2]]
    return bool(boxes) and all(
        len(box) == 5 if isinstance(box, list | tuple) else getattr(box, "shape", None) == (5,)
        for box in boxes
    )


def _read_images(
    name: str, header: Mapping[str, Any], fields: Sequence[Field], faults: Faults
) -> tuple[Columns | None, Any]:
    """Return the images as columns, and the entries that those were read from."""
    if not (entries := header.get("images")) or not fields:
        return None, entries
    if not isinstance(entries, list | tuple):
        raise InputError(f"{name}: `images` must be a list of objects that each have an `id`.")
    place = f"{name}, image"
    try:
        return columns_of_dicts(entries, fields, place), entries
    except InputError:
        if not faults.collecting:
            raise
    # An image loses only its faulty fields, or else its annotations would be reported as well.
    faulty = faulty_fields(entries, fields, place, faults)
    entries = [
        {key: value for key, value in entries[row].items() if key not in faulty or not faulty[key][row]}
        for row in np.flatnonzero(~faulty["id"]).tolist()
    ]
    return columns_of_dicts(entries, fields, place), entries


def _read_in_pieces(
    name: str, opener: Opener, fields: Sequence[Field], image_fields: Sequence[Field], faults: Faults
) -> Document | None:
    if not (taken := _read_list_in(opener, _ANNOTATIONS, fields)):
        return None
    columns, rest, opening = taken
    shapes = _shapes_in(map(bytes.decode, _FILLED_SHAPE.findall(opening)))
    document = partial(Document, name, columns, faults=faults, other_shapes=shapes)
    images = _read_list_in(partial(BytesIO, rest), _IMAGES, image_fields) if image_fields else None
    try:
        header = json.loads(images[1] if images else rest)
    except (ValueError, RecursionError):
        return None
    if not isinstance(header, dict):
        return document(None)
    if header.get("annotations") != _PLACEHOLDER:
        return None
    if images and header.get("images") == _PLACEHOLDER:
        return document(header, images[0], around=rest)
    return document(header, _read_images(name, header, image_fields, faults)[0])


def _read_list_in(
    opener: Opener, key: re.Pattern[bytes], fields: Sequence[Field]
) -> tuple[Columns, bytes, bytes] | None:
    """Read the list that is the whole text or follows `key`. Add the text around it, and its opening."""
    with opener() as file:
        head = bytearray(file.read(_FIRST_BYTES))
        if not (opening := _OPENING.match(head)):
            return None
        start, searched = opening.start(1), 0
        while opening[1] != b"[":
            if found := key.search(head, searched):
                start = found.end() - 1
                break
            searched = max(len(head) - 256, 0)
            if not (chunk := file.read(_CHUNK_BYTES)):
                return None
            head += chunk
        if not (outcome := read_list(opener, start, fields)):
            return None
        file.seek(start)
        first = file.read(min(outcome[1] - start, _OPENING_BYTES))
        file.seek(outcome[1])
        around = b"".join([memoryview(head)[:start], json.dumps(_PLACEHOLDER).encode(), file.read()])
        return outcome[0], around, first


def parse_json(path: str, opener: Opener) -> object:
    text = read_from(opener)
    if not text.strip():
        raise InputError(f"{path} is empty. A results file without detections holds `[]`.")
    try:
        return json.loads(text)
    except json.JSONDecodeError as error:
        body = error.doc.rstrip()
        opens = body.lstrip().startswith(("[", "{"))
        cut_short = opens and (error.pos >= len(body) or not body.endswith(("]", "}")))
        advice = "It seems to be cut short; write or copy it again." if cut_short else "Correct it there."
        place = f"line {error.lineno}, column {error.colno}"
        raise InputError(f"{path}, {place}: this is not valid JSON ({error.msg}). {advice}") from None
    except UnicodeDecodeError as error:
        raise InputError(
            f"{path} is not JSON text: byte {error.start} is not UTF-8. Save it as UTF-8."
        ) from None
    except (ValueError, RecursionError) as error:
        raise InputError(f"{path} is not COCO JSON: {error}.") from None
