"""A dataset's look-up tables, and the annotations that they select."""

from collections import defaultdict
from collections.abc import Collection, Iterable, Mapping, Sequence
from operator import is_
from typing import Any, NamedTuple

from boxscore.pycocotools import differences
from boxscore.pycocotools.annotations import Record


class Index(NamedTuple):
    by_id: dict[Any, Record]
    by_image: defaultdict[Any, list[Record]]
    images_by_category: defaultdict[Any, list[Any]]


def by_id(entries: Iterable[Record]) -> dict[Any, Record]:
    return {entry["id"]: entry for entry in entries if "id" in entry}


def index_annotations(records: Sequence[Record], has_categories: bool) -> Index:
    index = Index(by_id(records), defaultdict(list), defaultdict(list))
    for record in records:
        index.by_image[record["image_id"]].append(record)
    for record in records if has_categories else ():
        index.images_by_category[record["category_id"]].append(record["image_id"])
    return index


def on_images(by_image: Mapping[Any, list[Record]], images: Iterable[Any]) -> list[Record]:
    return [record for image in images for record in by_image.get(image, ())]


def of_categories(records: list[Record], categories: Collection[Any]) -> list[Record]:
    wanted = set(categories)
    return [record for record in records if record["category_id"] in wanted] if wanted else records


def current(records: list[Record], anns: Mapping[Any, Record], by_image: Mapping[Any, Any]) -> list[Record]:
    """Swap in the records that a caller has put into `anns`, but none that merely share an id."""
    filed = [anns.get(record.get("id"), record) for record in records]
    if all(map(is_, filed, records)):
        return records
    indexed = {id(record) for listed in by_image.values() for record in listed}
    if any(other is not own and id(other) in indexed for own, other in zip(records, filed, strict=True)):
        differences.warn(differences.REPEATED_IDS)
    return [own if id(other) in indexed else other for own, other in zip(records, filed, strict=True)]
