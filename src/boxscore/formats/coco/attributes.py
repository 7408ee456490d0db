"""The other scalar fields of COCO's records."""

from collections.abc import Collection, Iterable, Mapping
from typing import Any

from boxscore.tables.attributes import Attribute, attributes_of


def other_fields(records: Iterable[Mapping[str, Any]], known: Collection[str]) -> dict[str, Attribute]:
    """Return each record's fields but the known ones, with those that it holds in `attributes`."""

    def others(record: Mapping[str, Any]) -> dict[str, Any]:
        inner = record.get("attributes")
        outer = {name: value for name, value in record.items() if name not in known}
        if not isinstance(inner, Mapping):
            return outer
        return {name: value for name, value in inner.items() if f"attributes.{name}" not in known} | outer

    return attributes_of(map(others, records))
