"""A COCO document: its records as columns, and whatever stands around them as Python values."""

import json
import re
from collections.abc import Mapping, Sequence
from dataclasses import dataclass
from functools import partial
from io import BytesIO
from pathlib import Path
from typing import Any

from boxscore._util.errors import InputError
from boxscore._util.wording import format_list
from boxscore.formats.coco.columns import Columns, columns_of_dicts
from boxscore.formats.coco.fields import Field
from boxscore.formats.coco.pieces import read_list
from boxscore.formats.helpers.contents import Opener, opener_of, read_from

_OPENING = re.compile(rb"(?:\xef\xbb\xbf)?\s*([\[{])")
_ANNOTATIONS = re.compile(rb'"annotations"\s*:\s*\[')
_IMAGES = re.compile(rb'"images"\s*:\s*\[')
_FIRST_BYTES, _CHUNK_BYTES = 1 << 12, 1 << 16
# Stands in for the records while the rest is parsed. It shows that the list was the top-level one.
_PLACEHOLDER = "\0records"


@dataclass(frozen=True)
class Document:
    name: str
    columns: Columns
    header: Mapping[str, Any] | None
    """The dataset's other entries, or None for a bare list of records."""
    images: Columns | None = None
    """The list of images, if it was asked for. The header may then lack it."""
    content: Any = None
    """The whole document as Python values, if it was read from those."""

    @property
    def unit(self) -> str:
        return "record" if self.header is None else "annotation"


def read_file(path: Path, fields: Sequence[Field], image_fields: Sequence[Field] = ()) -> Document:
    if path.is_dir():
        raise InputError(f"{path} is a folder, but COCO data is one JSON file. Name that file.")
    return read_opened(str(path), opener_of(path), fields, image_fields)


def read_opened(
    name: str, opener: Opener, fields: Sequence[Field], image_fields: Sequence[Field] = ()
) -> Document:
    quickly = _read_in_pieces(name, opener, fields, image_fields)
    return quickly or read_value(name, parse_json(name, opener), fields, image_fields)


def read_value(
    name: str, value: object, fields: Sequence[Field], image_fields: Sequence[Field] = ()
) -> Document:
    """Read a list of records, or a dataset that holds one. With `image_fields`, read its images too."""
    if isinstance(value, list | tuple):
        return Document(name, columns_of_dicts(value, fields, f"{name}, record"), None, content=value)
    if isinstance(value, Mapping) and isinstance(records := value.get("annotations"), list | tuple):
        columns = columns_of_dicts(records, fields, f"{name}, annotation")
        return Document(name, columns, value, _images_of(name, value, image_fields), value)
    found = (
        f"an object with {format_list(value) or 'no keys'}"
        if isinstance(value, Mapping)
        else f"{value!r:.40}"
    )
    raise InputError(
        f"{name} is not COCO: expected a list of results or an object with a list of `annotations`, "
        f"but found {found}."
    )


def _images_of(name: str, header: Mapping[str, Any], fields: Sequence[Field]) -> Columns | None:
    if not fields or not (entries := header.get("images")):
        return None
    if not isinstance(entries, list | tuple):
        raise InputError(f"{name}: `images` must be a list of objects that each have an `id`.")
    return columns_of_dicts(entries, fields, f"{name}, image")


def _read_in_pieces(
    name: str, opener: Opener, fields: Sequence[Field], image_fields: Sequence[Field]
) -> Document | None:
    if not (taken := _take_list(opener, _ANNOTATIONS, fields)):
        return None
    columns, rest = taken
    images = _take_list(partial(BytesIO, rest), _IMAGES, image_fields) if image_fields else None
    try:
        header = json.loads(images[1] if images else rest)
    except (ValueError, RecursionError):
        return None
    if not isinstance(header, dict):
        return Document(name, columns, None)
    if header.get("annotations") != _PLACEHOLDER:
        return None
    if images and header.get("images") == _PLACEHOLDER:
        return Document(name, columns, header, images[0])
    return Document(name, columns, header, _images_of(name, header, image_fields))


def _take_list(
    opener: Opener, key: re.Pattern[bytes], fields: Sequence[Field]
) -> tuple[Columns, bytes] | None:
    """Read the list that is the whole text, or else follows `key`. Also return the text around it."""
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
        file.seek(outcome[1])
        return outcome[0], b"".join(
            [memoryview(head)[:start], json.dumps(_PLACEHOLDER).encode(), file.read()]
        )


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
