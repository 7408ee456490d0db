"""Finding the fields that hold the boxes."""

import re
from collections import defaultdict
from collections.abc import Sequence
from dataclasses import replace
from functools import partial

import numpy as np
import pyarrow as pa
import pyarrow.compute as pc

from boxscore._util.arrays import offsets_of
from boxscore.formats.helpers.arrow import as_floats, from_numbers
from boxscore.formats.records import advice
from boxscore.formats.records.documents import PARTS
from boxscore.formats.records.nesting import Leaf, innermost, is_list, is_number, lengths_of
from boxscore.formats.records.records import Records, Roles
from boxscore.formats.records.spellings import last_step, likely_meaning, side_of
from boxscore.formats.tabular.box_columns import box_columns_by
from boxscore.tables.objects import Side
from boxscore.tables.schema import BOX_SPELLINGS, CORNERS, POLYGON, plain_name
from boxscore.tables.shapes import BOX_LAYOUTS

_FIRST_COORDINATES = sorted({names[0] for names, _ in BOX_SPELLINGS})
_BOX_LIST = re.compile(rf"({'|'.join(BOX_LAYOUTS)})$|(?:box(?:es)?(?:2d)?|rects?|rectangles?)$")


def box_fields(records: Records, stated: Roles) -> Roles:
    """Return the fields of the box. The user may have named all of them, or only those with odd names."""
    roles = {plain_name(role): role for role in stated}
    if box := box_columns_by(lambda *names: next((roles[name] for name in names if name in roles), None)):
        return {role: stated[role] for role in box.names}
    if POLYGON in roles:
        return {POLYGON: stated[roles[POLYGON]]}
    role_of = {path: role for role, path in stated.items()}
    leaves = [replace(leaf, name=role_of.get(leaf.path, leaf.name)) for leaf in records.leaves]
    found = _candidates(leaves, records.options.side) or _empty_list(records.leaves)
    if len(found) > 1:
        raise advice.ambiguous(records, "boxes", found)
    if not found:
        raise advice.lacking(records, "boxes")
    return found[0]


def _candidates(leaves: Sequence[Leaf], side: Side) -> list[Roles]:
    """Return each set of fields that holds boxes. Of several, those are kept that suit the side."""
    by_record = defaultdict(list)
    for leaf in leaves:
        by_record[leaf.record].append(leaf)
    found = []
    for own in by_record.values():
        meanings = {likely_meaning(leaf.path) for leaf in own}
        for box in _boxes_among(own):
            suits_name = side_of(next(iter(box.values()))) in (None, side)
            suits_score = ("score" in meanings) == (side == "detections")
            found.append(((suits_name, suits_score, "class" in meanings), box))
    best = max((merit for merit, _ in found), default=None)
    return [box for merit, box in found if merit == best]


def _boxes_among(leaves: Sequence[Leaf]) -> list[Roles]:
    """Find the usual names; else those after any one prefix, such as `pred_`; else lists like `rects`."""
    by_name = {plain_name(leaf.name): leaf for leaf in leaves}

    def find(prefix: str, *spellings: str) -> str | None:
        return next((prefix + name for name in spellings if prefix + name in by_name), None)

    if usual := box_columns_by(partial(find, "")):
        return [{by_name[name].name: by_name[name].path for name in usual.names}]
    prefixes = (
        name.removesuffix(end) for name in by_name for end in _FIRST_COORDINATES if name.endswith(end)
    )
    prefixed = {}
    for prefix in dict.fromkeys(prefixes):
        if (box := box_columns_by(partial(find, prefix))) and len(box.names) > 1:
            roles = ("bbox_" + re.sub("^b?box", "", name.removeprefix(prefix)) for name in box.names)
            paths = tuple(by_name[name].path for name in box.names)
            prefixed[paths] = dict(zip(roles, paths, strict=True))
    return list(prefixed.values()) or [
        {match[1] or "bbox": leaf.path}
        for name, leaf in by_name.items()
        if (match := _BOX_LIST.search(name)) and not (is_number(leaf.type) or pa.types.is_boolean(leaf.type))
    ]


def _empty_list(leaves: Sequence[Leaf]) -> list[Roles]:
    """Where no record has an object, return the list that would hold them, unless boxes may lie elsewhere."""
    unknown = [leaf for leaf in leaves if is_number(innermost(leaf.type)) and not likely_meaning(leaf.path)]
    if len(unknown) >= 4 or any(is_list(leaf.type) for leaf in unknown):
        return []
    empty = (leaf.path for leaf in leaves if pa.types.is_null(innermost(leaf.type)))
    return [{"xyxy": f"{path}.xyxy"} for path in empty if plain_name(last_step(path)) in PARTS][:1]


def corners_around(polygons: pa.ChunkedArray) -> dict[str, pa.Array]:
    """Return the columns of the boxes around lists of `x1, y1, x2, y2` and so on. A faulty list has none."""
    lengths, cells = lengths_of(polygons), pc.list_flatten(polygons)
    numbers = as_floats(cells) if is_number(cells.type) else np.full(len(cells), np.nan)
    whole = (lengths > 0) & (lengths % 2 == 0)
    points, starts = numbers[np.repeat(whole, lengths)].reshape(-1, 2), offsets_of(lengths[whole] // 2)[:-1]
    corners = np.full((len(lengths), 4), np.nan)
    corners[whole] = np.hstack([np.minimum.reduceat(points, starts), np.maximum.reduceat(points, starts)])
    return {name: from_numbers(side, ~whole) for name, side in zip(CORNERS[0], corners.T, strict=True)}
