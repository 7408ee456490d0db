"""`--class-map`: rules that renumber a detector's classes, and tables that say which is which."""

import re
from collections.abc import Callable, Mapping, Sequence

from boxscore._util.errors import InputError, unknown_name
from boxscore.tables.catalogues import Classes, Key, key_order
from boxscore.tables.naming import UNKNOWN, as_number, positions_of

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


def find_mapped_classes(table: Mapping[Key, Key], detected: Classes, known: Classes) -> dict[int, int]:
    """Return, by position, the truth's class for each detected one that the table lists by id or name."""
    if not table:
        return {}
    sources, targets = _find(list(table), detected), _find(list(table.values()), known)
    if UNKNOWN in targets:
        wrong = list(table.values())[targets.index(UNKNOWN)]
        raise InputError(f"--class-map: {unknown_name('class of the truth', wrong, known.all_names())}")
    if len(detected) and set(sources) == {UNKNOWN}:
        raise InputError(
            f"--class-map: {unknown_name('detected class', next(iter(table)), detected.all_names())}"
        )
    return {source: target for source, target in zip(sources, targets, strict=True) if source != UNKNOWN}


def _find(keys: list[Key], classes: Classes) -> list[int]:
    by_id = positions_of(list(map(as_number, keys)), list(map(as_number, classes.keys)))
    by_name = positions_of(list(map(str, keys)), classes.all_names())
    return [named if found == UNKNOWN else found for found, named in zip(by_id, by_name, strict=True)]
