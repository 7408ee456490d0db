"""Records without a field that is called the class: a lone column of text may be it, or there is only one."""

import re
from dataclasses import dataclass

import numpy as np
import pyarrow as pa

from boxscore._util.arrays import Indices
from boxscore.formats.helpers.spelling import WHOLE_NUMBER
from boxscore.formats.records import advice
from boxscore.formats.records.columns import NONE, meaning_of
from boxscore.formats.records.images import names_pictures
from boxscore.formats.records.nesting import Nest
from boxscore.formats.records.records import Records, Roles
from boxscore.formats.records.spellings import last_step, likely_meaning, side_of
from boxscore.formats.tabular.attributes import SET_ASIDE
from boxscore.formats.tabular.sheet import Sheet
from boxscore.tables.schema import plain_name, split_kind
from boxscore.tables.source import GuessedClass

# Fields that are known to say something else of an object.
_NO_CLASS = re.compile(
    r"occlu|trunc|track|visib|score|video|sequence|model|annotator|labell?er|reviewer|author|comment|^unnamed"
    r"|^(?:ann.*|box|object|instance|row|det.*|region|uu|gu)?(?:id|index)$|^(?:pose|iou|source|notes?)$"
    r"|(?:date|time|timestamp|path|url)$"
)
# From this many rows on, a column whose values all differ holds ids and not classes.
_FEW_ROWS = 16


@dataclass(frozen=True)
class _Candidate:
    path: str
    may_stand_alone: bool
    """Whether it is text, or is called the class. Other numbers are never taken without asking."""
    varies: bool
    """Whether it differs within an image. One that does not may as well be the camera or the place."""


def guessed_class(records: Records, nest: Nest, roles: Roles, image: Indices) -> str | None:
    """Return the path of the one field that can be the class. Pairing checks it against the other side."""
    paths = [path for name, path in roles.items() if _may_be_class(records, nest, name, path)]
    found = [each for path in paths if (each := _candidate(nest, path, image))]
    varying = [each for each in found if each.varies]
    alone = [each for each in varying or found if each.may_stand_alone]
    if len(alone) == 1:
        note = f"`{alone[0].path}` in {records.name} is read as the class."
        records.findings["guessed_class"] = GuessedClass(alone[0].path, alone[0].varies, note)
        records.assumptions.append(note)
        return alone[0].path
    if varying:
        choices = [{"class": path} for path in (*(each.path for each in varying), NONE)]
        raise advice.ambiguous(records, "class, which is `_` if there is only one", choices)
    return None


def _may_be_class(records: Records, nest: Nest, name: str, path: str) -> bool:
    field = nest.fields[path]
    if meaning_of(name) or pa.types.is_boolean(field.cells.type):
        return False
    if field.level < nest.level:
        return likely_meaning(path) == "class" and plain_name(last_step(path)) != "name"
    return (
        likely_meaning(name.replace(SET_ASIDE, "")) in (None, "class")
        and side_of(field.name) in (None, records.options.side)
        and not _NO_CLASS.search(plain_name(last_step(path)))
    )


def _candidate(nest: Nest, path: str, image: Indices) -> _Candidate | None:
    first = nest.fields[path].cells.slice(0, 20)
    if names_pictures(first) or any(isinstance(value, float) and value % 1 for value in first.to_pylist()):
        return None
    values, codes = Sheet(pa.table({"": nest.cells(path)})).texts("")
    stated = codes >= 0
    if any(map(split_kind, values[:100])) or len(values) == stated.sum() >= _FEW_ROWS:
        return None
    some_code = np.zeros(image.max(initial=0) + 2, np.int32)
    some_code[image[stated]] = codes[stated]
    varies = bool((some_code[image] != codes)[stated].any())
    is_text = any(value[0].isalpha() and value.lower() not in ("true", "false") for value in values)
    if is_text or likely_meaning(path) == "class":
        return _Candidate(path, True, varies)
    is_code = varies and 2 * len(values) <= len(codes) and all(map(WHOLE_NUMBER.fullmatch, values))
    return _Candidate(path, False, varies) if is_code else None
