"""The table of a whole document: a list, a mapping by image, or one record that holds all."""

from collections.abc import Container, Mapping, Sequence
from typing import Any

import numpy as np
import pyarrow as pa

from boxscore.formats.helpers.arrow import from_numbers
from boxscore.formats.records.columns import meaning_of
from boxscore.formats.records.values import column_of, records_of
from boxscore.tables.schema import FRAMES, plain_name, split_kind

PARTS = {
    *("images", "items", "frames", "samples", "records", "rows", "data", "results", "info", "metadata"),
    *("annotations", "predictions", "detections", "objects", "instances", "labels", "boxes", "bboxes"),
    *("preds", "dets", "regions", "shapes", "gtboxes", "dtboxes"),
}
"""What documents call their parts. No image has such a name."""
DOCUMENT = b"boxscore.document"
"""Marks in its metadata a table of one record, which holds all the others."""
# A dict of more lists or dicts than this is a mapping by image, whatever its keys.
_MOST_PARTS = 50


def table_of_document(document: Any, name: str, wanted: Container[str]) -> pa.Table:
    """`wanted` are the names of fields that the user has given a role."""
    if not isinstance(document, Mapping):
        return table_of(records_of(document if isinstance(document, list | tuple) else [document], name))
    if is_by_image(document, wanted):
        return table_by_key(list(document), records_of(list(document.values()), name), name)
    mapped = {key: part for key, part in document.items() if _is_mapped(key, part, wanted)}
    table = table_of(records_of([{key: part for key, part in document.items() if key not in mapped}], name))
    for key, part in mapped.items():
        table = with_list(
            table, key, table_of_document(part, name, wanted).to_struct_array().combine_chunks()
        )
    return table.replace_schema_metadata({DOCUMENT: b""})


def is_by_image(document: Mapping[Any, Any], wanted: Container[str]) -> bool:
    if any(isinstance(entry, str | int | float) for entry in document.values()):
        return False
    names = (key for key in document if isinstance(key, str))
    return len(document) > _MOST_PARTS or not any(
        name in wanted or plain_name(name) in PARTS or meaning_of(name) for name in names
    )


def _is_mapped(key: Any, part: Any, wanted: Container[str]) -> bool:
    """Whether a part of a document is a mapping by image, as in `{"results": {"a.jpg": [...]}}`."""
    if plain_name(str(key)) not in PARTS - {"info", "metadata"} or not isinstance(part, Mapping):
        return False
    lists = [entry for entry in part.values() if isinstance(entry, list) and entry]
    return (
        bool(part) and is_by_image(part, wanted) and all(isinstance(each[0], list | dict) for each in lists)
    )


def table_of(records: pa.Array | pa.ChunkedArray) -> pa.Table:
    """Return a row for each struct. Any other record, such as a list of objects, is the field `objects`."""
    if pa.types.is_struct(records.type) and records.type.num_fields:
        return pa.Table.from_arrays(records.flatten(), [field.name for field in records.type])
    return pa.table({"objects": pa.nulls(len(records)) if pa.types.is_struct(records.type) else records})


def table_by_key(keys: Sequence[Any], entries: pa.Array | pa.ChunkedArray, name: str) -> pa.Table:
    """Return a mapping's entries with their keys, which are images unless the entries name those."""
    table = table_of(entries)
    names_images = any(
        meaning_of(field.name) == "image" and plain_name(field.name) not in FRAMES
        for field in table.schema
        if not (pa.types.is_nested(field.type) or pa.types.is_null(field.type))
    )
    if keys and all(split_kind(str(key)) for key in keys):
        column = "split"
    else:
        column = "key" if names_images else "file_name" if "image" in table.column_names else "image"
    table = table.select([position for position, own in enumerate(table.column_names) if own != column])
    cells = column_of(list(keys), name)
    return pa.Table.from_arrays([cells, *table.columns], [column, *table.column_names])


def with_list(header: pa.Table, field: str, records: pa.Array) -> pa.Table:
    """Add a list of records to a table of one row."""
    if header.column_names == ["objects"] and pa.types.is_null(header.schema.types[0]):
        header = header.select([])
    offsets = from_numbers(np.array([0, len(records)], np.int32))
    return header.append_column(field, pa.ListArray.from_arrays(offsets, records))
