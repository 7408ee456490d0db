"""Recognising the role of a field that nobody has named, by its spelling and its place."""

import re
from collections import defaultdict
from collections.abc import Collection, Mapping, Sequence
from functools import partial

import pyarrow as pa

from boxscore.formats.helpers.arrow import is_text
from boxscore.formats.records.columns import meaning_of
from boxscore.formats.records.nesting import Field, Leaf, Nest
from boxscore.formats.tabular.attributes import SET_ASIDE
from boxscore.formats.tabular.box_columns import box_columns_by
from boxscore.tables.naming import image_key
from boxscore.tables.objects import Side
from boxscore.tables.schema import BOX_SPELLINGS, plain_name, split_kind
from boxscore.tables.shapes import BOX_LAYOUTS

Roles = dict[str, str]
"""The path of the field for each column that is to be made."""

_FIRST_COORDINATES = {names[0] for names, _ in BOX_SPELLINGS}
_BOX_LIST = re.compile(rf".*?({'|'.join(BOX_LAYOUTS)})|.*(?:box(?:es)?(?:2d)?|rects?|rectangles?)")
_OPENING = re.compile(r"^(?:pred(?:icted|ictions?)?|det(?:ected|ections?)?|obj(?:ects?)?|gt|true|target)")
_SYNONYMS = {
    **dict.fromkeys(("url", "uri", "picture", "photo", "img", "frameindex", "framenumber"), "image"),
    "prob": "score",
    "classlabel": "class",
    "tagname": "class_name",
}


def loose_name(path: str) -> str:
    """Return the usual name that a field's is a variant of, as `score` for `pred_scores`; else its own."""
    own = plain_name(path.rpartition(".")[2])
    bare = _OPENING.sub("", own)
    singulars = (bare, re.sub("ies$", "y", bare), bare.removesuffix("s"), bare.removesuffix("es"))
    variants = (_SYNONYMS.get(name, re.sub("(?:idx|index)$", "id", name)) for name in singulars)
    return next(filter(meaning_of, variants), own)


def box_candidates(leaves: Sequence[Leaf], side: Side) -> list[Roles]:
    """Return each set of fields that holds boxes. Of several, those count that suit the side."""
    by_record = defaultdict(list)
    for leaf in leaves:
        by_record[leaf.record].append(leaf)
    found = [(box, own) for own in by_record.values() for box in _boxes_among(own)]
    for meaning, is_wanted in ("score", side == "detections"), ("class", True):
        suited = [(box, own) for box, own in found if _has(meaning, box, own) == is_wanted]
        found = suited or found
    return [box for box, _ in found]


def _has(meaning: str, box: Roles, leaves: Sequence[Leaf]) -> bool:
    return any(meaning_of(loose_name(leaf.path)) == meaning for leaf in leaves)


def _boxes_among(leaves: Sequence[Leaf]) -> list[Roles]:
    """Find the usual names, or else those names after any one prefix, such as `pred_` or `rect.`."""
    by_name = {plain_name(leaf.name): leaf for leaf in leaves}

    def find(prefix: str, *spellings: str) -> str | None:
        return next((prefix + name for name in spellings if prefix + name in by_name), None)

    if usual := box_columns_by(partial(find, "")):
        return [{by_name[name].name: by_name[name].path for name in usual.names}]
    prefixes = dict.fromkeys(
        name.removesuffix(end) for name in by_name for end in _FIRST_COORDINATES if name.endswith(end)
    )
    found = [
        {f"bbox_{re.sub('^b?box', '', name.removeprefix(prefix))}": by_name[name].path for name in box.names}
        for prefix in prefixes
        if (box := box_columns_by(partial(find, prefix))) and len(box.names) > 1
    ]
    distinct = list({frozenset(box.values()): box for box in found}.values())
    lists = (
        (_BOX_LIST.fullmatch(name), leaf) for name, leaf in by_name.items() if _may_hold_lists(leaf.type)
    )
    return distinct or [{match[1] or "bbox": leaf.path} for match, leaf in lists if match]


def _may_hold_lists(kind: pa.DataType) -> bool:
    return not (pa.types.is_integer(kind) or pa.types.is_floating(kind) or pa.types.is_boolean(kind))


def other_columns(nest: Nest, stated: Roles, settled: Collection[str | None]) -> Roles:
    """Name the fields that have no role yet. None may be read as what is `settled` already."""
    fields = {
        path: field
        for path, field in nest.fields.items()
        if path not in stated.values() and field.name and not pa.types.is_nested(field.cells.type)
        if field.cells.null_count < len(field.cells) or not nest.level
    }
    names = {path: _name_of(field, nest.level) for path, field in fields.items()}
    with_files = {
        fields[path].level
        for path, name in names.items()
        if name == fields[path].name and meaning_of(name) == "image"
    }
    names |= {
        path: f"{SET_ASIDE}name"
        for path, field in fields.items()
        if names[path] == "image_name" != field.name and field.level in with_files
    }
    image_levels = [fields[path].level for path, name in names.items() if meaning_of(name) == "image"]
    # An image without objects is named only by the record around them.
    image_level = max((level for level in image_levels if level < nest.level), default=nest.level)
    columns: Roles = {}
    taken = set(map(plain_name, stated))
    for path in sorted(names, key=lambda path: (fields[path].level != image_level, -fields[path].level)):
        name, meaning = names[path], meaning_of(names[path])
        if meaning == "image" and fields[path].level < image_level:
            name = "video"
        elif meaning in settled or (meaning == "image" and fields[path].level > image_level):
            name = SET_ASIDE + fields[path].name
        while nest.level and plain_name(name) in taken:
            name = SET_ASIDE + name
        taken.add(plain_name(name))
        columns[name] = path
    return columns


def _name_of(field: Field, object_level: int) -> str:
    """Outside the objects, `name` or `width` is the image's."""
    name = field.name.removeprefix("attributes.") if object_level else field.name
    if field.level == object_level:
        return name
    if (leaf := plain_name(name.rpartition(".")[2])) in ("width", "height"):
        return f"image_{leaf}"
    return (
        name if meaning_of(name) in (None, "image", "split") and plain_name(name) != "id" else f"image_{name}"
    )


def renamed_for(meaning: str, columns: Roles, nest: Nest) -> Mapping[str, list[str]]:
    """Return the columns that may have a meaning which no usual name has, by the name that they would get."""
    for level in range(nest.level, -1, -1):
        own = {name: path for name, path in columns.items() if nest.fields[path].level == level}
        found = defaultdict(list)
        for name, path in own.items():
            if meaning_of(loose := loose_name(path)) == meaning and (level == nest.level or loose != "name"):
                found[loose].append(name)
        if meaning == "image" and not found:
            found["image"] = [name for name, path in own.items() if _names_pictures(nest.fields[path].cells)][
                :1
            ]
        if any(found.values()):
            return found
    return {}


def _names_pictures(cells: pa.ChunkedArray) -> bool:
    sample = cells.slice(0, 100).drop_null().to_pylist() if is_text(cells) else []
    return bool(sample) and all(image_key(text) != text.replace("\\", "/") for text in sample)


def may_be_class(name: str, values: Collection[str]) -> bool:
    """Rule out the columns that are known to say something else of an object."""
    return (
        meaning_of(name) is None
        and not _NO_CLASS.search(plain_name(name))
        and not any(map(split_kind, values))
    )


_NO_CLASS = re.compile(
    "occlu|trunc|track|visib|pose|iou|score|consider|^(?:ann.*|box|object|instance|row)?(?:id|index)$|^unnamed|^setaside"
    "|video|sequence|model|annotator|author|date|time|comment|note"
)
