"""Class maps: rules that renumber a detector's classes, and tables that say which is which."""

import re
from collections.abc import Callable, Mapping, Sequence

from boxscore.tables.catalogues import UNKNOWN, Classes, Key, key_order
from boxscore.tables.naming import as_number, loose_name, positions_of

COCO_IDS = [number for number in range(1, 91) if number not in (12, 26, 29, 30, 45, 66, 68, 69, 71, 83)]

# The ways in which detectors commonly number classes, with what each means. The plainest come first.
COMMON_RULES = {
    "+1": "be one too low",
    "-1": "be one too high",
    "coco80-91": "run from 0 to 79, where the truth has COCO's 1 to 90",
    "-1,coco80-91": "run from 1 to 80, where the truth has COCO's 1 to 90",
    "coco91-80": "be COCO's 1 to 90, where 0 to 79 is expected",
    "positions": "count the truth's classes from 0",
    "-1,positions": "count the truth's classes from 1",
}

_STEP = r"\s*(?:[+-]?[0-9]{1,18}|coco80-91|coco91-80|positions)\s*"


def is_rule(text: str) -> bool:
    """Whether the text is a shift or a named renumbering, or several of them with commas between."""
    return re.fullmatch(f"{_STEP}(?:,{_STEP})*", text) is not None


def _step(name: str, known: Classes) -> Callable[[Key], Key | None]:
    if name == "coco91-80":
        return dict[Key, Key](zip(COCO_IDS, range(len(COCO_IDS)), strict=True)).get
    if name == "coco80-91":
        return dict[Key, Key](enumerate(COCO_IDS)).get
    if name == "positions":
        return dict[Key, Key](enumerate(known.take(key_order(known.keys)).keys)).get
    return lambda key: key + int(name) if isinstance(key, int) else None


def by_rule(rule: str, keys: Sequence[Key], known: Classes) -> list[Key | None]:
    """Return each id's new value, or None where the rule has none for it."""
    ids: list[Key | None] = list(map(as_number, keys))
    for name in rule.split(","):
        step = _step(name.strip(), known)
        ids = [None if key is None else step(key) for key in ids]
    return ids


def with_ids(classes: Classes, ids: Sequence[Key]) -> Classes:
    """Return the classes that the ids stand for. A name stays with its id, not with the rows."""
    if classes.names is None:
        return Classes(ids)
    names = dict(zip(map(as_number, classes.keys), classes.names, strict=True))
    return Classes(ids, [names.get(key, str(key)) for key in ids])


def mapped_classes(table: Mapping[Key, Key], detected: Classes) -> dict[int, Key]:
    """Return, by position, what the table makes of each detected class that it lists by id or name."""
    sources = find_by_id_or_name(list(table), detected)
    return {
        source: target for source, target in zip(sources, table.values(), strict=True) if source != UNKNOWN
    }


def idle_entries(table: Mapping[Key, Key], known: Classes, detected: Sequence[Classes]) -> list[str]:
    """Return the entries that name no class of any model, and none of the truth.

    One map serves several models and splits, each of which lacks some classes.
    """
    found = [
        find_by_id_or_name(list(table.values()), known),
        *(find_by_id_or_name(list(table), each) for each in detected),
    ]
    return [
        f"{source}={target}"
        for (source, target), *places in zip(table.items(), *found, strict=True)
        if max(places) == UNKNOWN
    ]


def find_by_id_or_name(keys: list[Key], classes: Classes) -> list[int]:
    if not keys:
        return []
    by_id = positions_of(list(map(as_number, keys)), list(map(as_number, classes.keys)))
    by_name = positions_of(list(map(str, keys)), classes.all_names(), loose_name)
    return [named if found == UNKNOWN else found for found, named in zip(by_id, by_name, strict=True)]
