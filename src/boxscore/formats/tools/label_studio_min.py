"""Label Studio's JSON-MIN, respelt as its full export.

It has a record for each annotation: the task's data, and beside it a list of regions for each control.
"""

from collections import Counter
from collections.abc import Iterable, Iterator
from itertools import groupby
from typing import Any

from boxscore.formats.helpers.fields import Record, without
from boxscore.formats.helpers.rotation import angle_fields
from boxscore.tables.objects import Truth
from boxscore.tables.schema import column_called

_BOOKKEEPING = ("id", "annotator", "annotation_id", "created_at", "updated_at", "lead_time", "agreement")
_SIZE = ("original_width", "original_height")
_PLACE = ("x", "y", "width", "height", "rotation", "radiusX", "radiusY", "points", "rle", "imageDataURL")
# The field that holds each kind of control's value.
_KINDS = {
    **{f"{kind}labels": f"{kind}labels" for kind in ("rectangle", "polygon", "ellipse", "brush", "keypoint")},
    **{kind: kind for kind in ("choices", "number", "rating", "taxonomy", "datetime")},
    "text": "textarea",
}


def as_tasks(entries: Iterable[Any], unplaced: set[str]) -> Iterator[tuple[int, Any]]:
    """Yield each task of either export, with the number of its first entry.

    `unplaced` gets the controls that would change the scoring if their regions were known.
    """
    for _, run in groupby(enumerate(entries, 1), _task_of):
        (number, first), *others = run
        if not _is_short(first):
            yield number, first
            continue
        records = [first, *(record for _, record in others)]
        controls = {name for record in records for name, value in record.items() if _are_results(value)}
        data = without(first, (*_BOOKKEEPING, *controls))
        unplaced.update(filter(_bears_on_scoring, data))
        # A task that nobody annotated is listed too, without an annotation's id.
        versions = [
            _annotation(record) for record in records if record.get("annotation_id", 0) not in (None, "")
        ]
        yield number, {"data": data, "annotations": versions}


def _is_short(entry: object) -> bool:
    if not isinstance(entry, dict) or isinstance(entry.get("data"), dict):
        return False
    return "annotation_id" in entry or "annotations" not in entry


def _task_of(numbered: tuple[int, Any]) -> object:
    number, entry = numbered
    return ("id", entry["id"]) if _is_short(entry) and entry.get("id") is not None else number


def _are_results(value: object) -> bool:
    return isinstance(value, list) and any(isinstance(each, dict) for each in value)


def _bears_on_scoring(name: str) -> bool:
    column = column_called(Truth, name)
    return (column is not None and column.kind == "flag") or bool(angle_fields((name,)))


def _annotation(record: Record) -> Record:
    results = []
    for control, values in record.items():
        # Regions have lost their ids, so the controls that describe one are joined by its place.
        seen: Counter[str] = Counter()
        for value in values if _are_results(values) else ():
            if not isinstance(value, dict):
                continue
            kind = next((kind for field, kind in _KINDS.items() if field in value), "region")
            if place := [value[name] for name in _PLACE if name in value]:
                seen[spelt := repr(place)] += 1
            elif kind == "region" and value.keys().isdisjoint(_SIZE) and "sequence" not in value:
                continue  # A list in the task's own data.
            result = {"id": place and (spelt, seen[spelt]), "from_name": control, "type": kind}
            size = {name: value[name] for name in _SIZE if name in value}
            results.append(result | size | {"value": without(value, _SIZE)})
    return {"result": results, "updated_at": record.get("updated_at")}
