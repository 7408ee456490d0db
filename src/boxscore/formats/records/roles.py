"""Giving a role to the fields that nobody has named, by their spelling and their place."""

import re
from collections import defaultdict
from collections.abc import Collection
from fnmatch import fnmatchcase

import pyarrow as pa

from boxscore.formats.records import advice
from boxscore.formats.records.columns import meaning_of
from boxscore.formats.records.images import Fields, image_fields
from boxscore.formats.records.nesting import Field, Nest, is_list
from boxscore.formats.records.records import Records, Roles
from boxscore.formats.records.spellings import last_step, likely_meaning, side_of, usual_name
from boxscore.formats.tabular.attributes import SET_ASIDE
from boxscore.tables.objects import Detections, Truth
from boxscore.tables.schema import FRAMES, columns_of, plain_name

OBJECT_MEANINGS = ("class", "angle", *(each.key for each in (*columns_of(Truth), *columns_of(Detections))))
# These count inside a struct too. A flag there, such as CrowdHuman's `head_attr.ignore`, is about a part.
_AT_ANY_DEPTH = ("class", "score", "angle")
_IMAGE_SIDE = re.compile(r"(?:^|image|img|size|details|resolution|meta|metadata|info|video)(width|height)$")


def lists_beside(records: Records, box: Roles, settled: Collection[str | None]) -> list[str]:
    """Return the lists that need an entry for each box, as `scores` does beside `boxes`."""
    parents = {re.sub(r"(\.\d+:?)+$", "", path).rpartition(".")[0] for path in box.values()}
    return [
        leaf.path
        for leaf in records.leaves
        if is_list(leaf.type) and leaf.path.rpartition(".")[0] in parents
        if likely_meaning(leaf.path) in set(OBJECT_MEANINGS).difference(settled, ["area"])
        if not _is_of_other_side(last_step(leaf.path), records, box)
    ]


def _is_of_other_side(name: str, records: Records, box: Roles) -> bool:
    """One table may hold both sides, as `gt_labels` and `pred_labels`. The box says which is being read."""
    box_path = next(iter(box.values()))
    own_side = side_of(last_step(box_path)) or side_of(box_path) or records.options.side
    return side_of(name) not in (None, own_side, records.options.side)


def with_other_fields(
    records: Records, nest: Nest, box: Roles, stated: Roles, settled: Collection[str | None]
) -> Roles:
    """Add a column for each other field of single values. None gets a meaning that is `settled` already."""
    fields = {path: field for path, field in nest.fields.items() if _holds_values(field)}
    if isinstance(class_names := records.layout.names, str):
        fields = {path: field for path, field in fields.items() if not fnmatchcase(path, f"{class_names}.*")}
    own = {path: field for path, field in fields.items() if not _is_of_other_side(field.name, records, box)}
    roles = dict(stated)
    if "image" not in settled:
        roles |= image_fields(records, nest, _unused(own, roles))
    image_level, rest = level_of_images(records, nest, roles), _unused(own, roles)
    for meaning in OBJECT_MEANINGS:
        if meaning not in settled:
            roles |= _object_fields(records, nest, rest, meaning, image_level)
    roles = _image_details(nest, _unused(own, roles), image_level, settled) | roles
    return roles | _attributes(_unused(fields, roles), roles)


def _holds_values(field: Field) -> bool:
    cells = field.cells
    return bool(field.name) and not pa.types.is_nested(cells.type) and not cells.null_count == len(cells) > 0


def _unused(fields: Fields, roles: Roles) -> Fields:
    used = set(roles.values())
    return {path: field for path, field in fields.items() if path not in used}


def level_of_images(records: Records, nest: Nest, roles: Roles) -> int:
    levels = [nest.fields[path].level for name, path in roles.items() if meaning_of(name) == "image"]
    return min(levels, default=0 if records.origin.files_are_named else max(nest.level - 1, 0))


def _object_fields(records: Records, nest: Nest, fields: Fields, meaning: str, image_level: int) -> Roles:
    """Look at the objects, and then at any groups of them within an image."""
    for level in range(nest.level, min(image_level, nest.level - 1), -1):
        names = {path: _own_name(field.name) for path, field in fields.items() if field.level == level}
        if usual := {name: path for path, name in names.items() if meaning_of(name) == meaning}:
            return usual
        variants = defaultdict(list)
        for path, name in names.items():
            # The `name` of something inside an object is not the object's.
            is_own = "." not in name or (meaning in _AT_ANY_DEPTH and usual_name(name) != "name")
            if is_own and likely_meaning(name) == meaning:
                variants[usual_name(name)].append(path)
        if rivals := next((paths for paths in variants.values() if len(paths) > 1), None):
            raise advice.ambiguous(records, meaning, [{meaning: path} for path in rivals])
        if variants:
            return {name: path for name, (path,) in variants.items()}
    return {}


def _image_details(nest: Nest, fields: Fields, image_level: int, settled: Collection[str | None]) -> Roles:
    """Of several fields for one detail, the innermost counts, and then the one with the shortest path."""
    details: Roles = {}
    for path, field in sorted(fields.items(), key=lambda entry: (-entry[1].level, entry[1].name.count("."))):
        name = _detail_called(field, image_level, nest.level)
        if name and (plain_name(name) in FRAMES or meaning_of(name) not in settled):
            details.setdefault(name, path)
    return details


def _detail_called(field: Field, image_level: int, object_level: int) -> str | None:
    """Return the column for a field that gives the image's size or split, its video or a frame of it."""
    plain, is_own = plain_name(field.name), field.level == object_level and "." not in field.name
    if is_own and (plain in FRAMES or plain.endswith(("width", "height"))):
        return field.name  # `tabular` tells a box's width from its image's, and refuses pooled frames.
    if field.level <= image_level and (size := _IMAGE_SIDE.search(plain)):
        return f"image_{size[1]}"
    if meaning_of(last_step(field.name)) == "split":
        return last_step(field.name)
    holds_images = field.level < image_level and len(field.cells) > 1
    return "video" if holds_images and meaning_of(plain) == "image" else None


def _own_name(name: str) -> str:
    """Tools such as Scalabel keep flags in a struct called `attributes`."""
    return name.removeprefix("attributes.")


def _attributes(fields: Fields, roles: Roles) -> Roles:
    """Name the remaining fields so that none can be taken for a role. The innermost keeps a shared name."""
    columns: Roles = {}
    taken = set(map(plain_name, roles))
    for path, field in sorted(fields.items(), key=lambda entry: -entry[1].level):
        name = _own_name(field.name)
        name = SET_ASIDE + name if meaning_of(name) or plain_name(name) in taken else name
        while name in columns:
            name = SET_ASIDE + name
        columns[name] = path
        taken.add(plain_name(name))
    return columns
