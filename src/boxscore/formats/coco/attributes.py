"""The other scalar fields of COCO's records."""

import json
import re
from collections.abc import Collection, Mapping, Sequence
from functools import partial
from typing import Any

from boxscore.formats.coco.document import Document
from boxscore.formats.coco.fields import NESTED
from boxscore.tables.attributes import Attribute, Attributes, attributes_of

_OF_EVERY_IMAGE = frozenset(("id", "file_name", "width", "height"))
# Skipping to one character is several times as fast as matching a class of them.
_POLYGONS = re.compile(rb'"segmentation"\s*:\s*\[(?:\s*\[\s*[-0-9][^\]]*+\]\s*,?)++\s*\]')


def other_fields(
    records: Sequence[Mapping[str, Any]], known: Collection[str], source: str
) -> dict[str, Attribute]:
    """Return each record's fields but the known ones, with those that it holds in `attributes`."""

    def flat(record: Mapping[str, Any]) -> Mapping[str, Any]:
        inner = record.get("attributes")
        outer = {name: value for name, value in record.items() if name not in known}
        if not isinstance(inner, Mapping):
            return outer
        return {name: value for name, value in inner.items() if f"{NESTED}{name}" not in known} | outer

    if any("attributes" in record for record in records):
        return attributes_of(map(flat, records), source=source)
    return attributes_of(records, known, source)


def of_images(document: Document) -> Attributes:
    """Return the images' attributes. The checks often need them, so the annotations are not read again."""
    if document.images is None or document.header is None:
        return Attributes()
    if document.images.exhaustive and document.images.present() <= _OF_EVERY_IMAGE:
        return Attributes()
    images = document.around or (document.content or document.header)["images"]
    return Attributes(partial(_of_images, images, document.name))


def _of_images(images: bytes | Sequence[Mapping[str, Any]], source: str) -> dict[str, Attribute]:
    return other_fields(
        json.loads(images)["images"] if isinstance(images, bytes) else images, _OF_EVERY_IMAGE, source
    )


def without_polygons(text: bytes) -> Any:
    """Parse a document that is known to be sound. Polygons would take most of the time."""
    return json.loads(_POLYGONS.sub(b'"segmentation":0', text))
