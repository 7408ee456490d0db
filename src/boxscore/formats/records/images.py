"""Which image an object is in: a field says so, or the name of its file, or the place of its record."""

import re
from collections import Counter
from collections.abc import Iterator, Mapping
from pathlib import PurePath
from typing import Any

import numpy as np
import pyarrow as pa
import pyarrow.compute as pc

from boxscore._util.wording import format_list
from boxscore.formats.helpers.arrow import first_texts, from_numbers, from_texts, is_text
from boxscore.formats.records import advice
from boxscore.formats.records.columns import NONE, meaning_of
from boxscore.formats.records.nesting import Field, Nest
from boxscore.formats.records.records import Records, Roles
from boxscore.formats.records.spellings import likely_meaning, usual_name
from boxscore.tables.naming import image_key
from boxscore.tables.schema import FRAMES, IMAGE_FILES, plain_name

Fields = Mapping[str, Field]


def image_fields(records: Records, nest: Nest, fields: Fields) -> Roles:
    """Return the fields that name the image: an id, a file or both. There may be none."""
    by_level = [
        {path: field for path, field in fields.items() if field.level == level}
        for level in _levels_by_likelihood(records, nest)
    ]
    for own in by_level:
        if found := {field.name: path for path, field in own.items() if meaning_of(field.name) == "image"}:
            has_files = any(plain_name(name) in ("image", *IMAGE_FILES) for name in found)
            pictures = [
                path for path in own if path not in found.values() and names_pictures(own[path].cells)
            ]
            return found | {"file_name": pictures[0]} if pictures and not has_files else found
    for own in by_level:
        if paths := next(filter(None, _guesses(records, nest, own)), None):
            if len(paths) > 1:
                choices = [{"image": path} for path in ([*paths, NONE] if nest.level else paths)]
                raise advice.ambiguous(records, "image", choices)
            if likely_meaning(paths[0]) != "image":
                records.assumptions.append(f"`{paths[0]}` in {records.name} is read as the image.")
            return {"frame" if usual_name(paths[0]) in FRAMES else "image": paths[0]}
    return {}


def _levels_by_likelihood(records: Records, nest: Nest) -> list[int]:
    """The record around the objects comes first, since only it can name an image that has none."""
    outer = list(reversed(range(nest.level)))
    # What a whole document says of itself, such as its `name`, is seldom about one image.
    header = [outer.pop()] if outer and records.is_document else []
    return [*outer, nest.level, *header]


def _guesses(records: Records, nest: Nest, fields: Fields) -> Iterator[list[str]]:
    """Yield those of one level's fields that may name the image, by ever weaker signs."""
    is_outer = any(field.level < nest.level for field in fields.values())
    pictures = [path for path, field in fields.items() if names_pictures(field.cells)]
    variants = [path for path in fields if likely_meaning(path) == "image"]
    has_outer_records = nest.level > (1 if records.is_document else 0)
    if records.origin.files_are_named or (has_outer_records and not is_outer):
        # A file or a record already stands for the image, and an object's own picture is a crop.
        yield [path for path in variants if usual_name(path) in FRAMES]
        yield pictures if is_outer else []
        return
    names = [path for path, field in fields.items() if is_outer and plain_name(field.name) == "name"]
    yield [path for path in pictures if path in names]
    yield [path for path in pictures if path in variants]
    yield pictures
    yield variants
    yield names
    yield [path for path, field in fields.items() if is_outer and plain_name(field.name) == "id"]
    # To pair by position would be wrong if this is an id and the two sides differ in order.
    yield [path for path, field in fields.items() if is_outer and _may_be_id(field)]


def names_pictures(cells: pa.ChunkedArray) -> bool:
    sample = first_texts(cells, 100)
    return any(sample) and all(image_key(text) != text.replace("\\", "/") for text in sample if text)


def _may_be_id(field: Field) -> bool:
    cells = field.cells
    is_key = is_text(cells) or (
        pa.types.is_integer(cells.type) and re.search("(?i)(id|idx|index)$", field.name)
    )
    return bool(is_key and not meaning_of(field.name) and 1 < len(cells) == pc.count_distinct(cells).as_py())


def with_image(records: Records, nest: Nest, roles: Roles, columns: dict[str, Any]) -> dict[str, Any]:
    """Make sure that the columns tell the images apart."""
    names = [name for name in columns if meaning_of(name) == "image"]
    level = min((nest.fields[roles[name]].level for name in names), default=nest.level - 1)
    records.findings["lists_images"] = level < nest.level and not records.origin.files_are_named
    if not names:
        image = _by_file(records, nest, roles) if records.origin.files_are_named else _by_place(records, nest)
        return columns | {"image": image}
    is_file_of_one = level == 0 < nest.level and len(records.table) == len(records.origin.files)
    if (
        records.origin.files_are_named
        and all(plain_name(name) in FRAMES for name in names)
        and not is_file_of_one
    ):
        frames = columns.pop(names[0])
        return columns | _frames_of_sequences(records, nest, frames)
    if level < nest.level and records.options.side == "detections" and not records.origin.files_are_named:
        name = next(name for name in names if nest.fields[roles[name]].level == level)
        _warn_of_repeats(records, nest.fields[roles[name]].cells)
    return columns


def _by_place(records: Records, nest: Nest) -> pa.Array:
    if not nest.level or (records.is_document and nest.level == 1 and "image" not in records.given.named):
        raise advice.lacking(records, "image")
    records.findings["names_images"] = False
    return from_numbers(nest.rows_at(nest.level - 1))


def _by_file(records: Records, nest: Nest, roles: Roles) -> pa.Array:
    # Records between the file and its objects are groups if they name the class, and else several images.
    classes = (nest.fields[path].level for name, path in roles.items() if meaning_of(name) == "class")
    level = min(classes, default=nest.level) - 1
    if level > 0 and len(np.unique(nest.rows_at(level))) > len(records.table):
        raise advice.lacking(records, "image")
    records.findings["file_per_image"] = True
    return from_texts(_stems(records)).take(_file_of_rows(records, nest))


def _frames_of_sequences(records: Records, nest: Nest, frames: pa.ChunkedArray) -> dict[str, Any]:
    """Each file counts its frames afresh, so an image is called `sequence/frame`."""
    # MOTChallenge names the folder, in which the file is `gt/gt.txt` or `det/det.txt`.
    names = [re.sub(r"(^|/)(gt/gt|det/det|gt|det)$", "", stem) for stem in _stems(records)]
    files = _file_of_rows(records, nest)
    prefixes = from_texts([name and f"{name}/" for name in names]).take(files)
    images = pc.binary_join_element_wise(prefixes, frames.cast(pa.large_string()), from_texts([""])[0])
    return {"image": images, "clip": from_texts(names, empty_is_null=True).take(files)}


def _stems(records: Records) -> list[str]:
    start = len(str(PurePath(records.name, "_"))) - 1
    return [PurePath(file).as_posix()[start:].rpartition(".")[0] for file in records.origin.files]


def _file_of_rows(records: Records, nest: Nest) -> pa.Array:
    assert records.origin.file_starts is not None
    return from_numbers(np.searchsorted(records.origin.file_starts, nest.rows_at(0), side="right") - 1)


def _warn_of_repeats(records: Records, images: pa.ChunkedArray) -> None:
    counts = Counter(map(str, images.drop_null().to_pylist()))
    if repeated := [image_key(image) for image, count in counts.items() if count > 1]:
        records.warnings.append(
            f"{records.name}: several records are of one picture, and all their detections count: "
            f"{format_list(repeated)}."
        )
