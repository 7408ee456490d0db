"""From records to a plain table: one object a row, under the usual names."""

from collections import Counter
from dataclasses import dataclass, replace
from pathlib import PurePath
from typing import Any

import numpy as np
import pyarrow as pa
import pyarrow.compute as pc

from boxscore._util.arrays import Bools, offsets_of
from boxscore._util.errors import InputError
from boxscore._util.messages import Remedy
from boxscore._util.wording import format_list
from boxscore.formats.helpers.arrow import as_floats, from_numbers, from_texts, is_text
from boxscore.formats.options import ReadOptions
from boxscore.formats.records import advice, roles
from boxscore.formats.records.choice import columns_given
from boxscore.formats.records.columns import NONE, meaning_of
from boxscore.formats.records.layouts import Layout, Rows
from boxscore.formats.records.nesting import Field, Nest, innermost, is_list, leaves_of, lengths_of
from boxscore.formats.records.one_class import possible_classes
from boxscore.formats.records.roles import Roles
from boxscore.formats.tabular.box_columns import box_columns_by
from boxscore.formats.tabular.sheet import Sheet
from boxscore.tables.catalogues import ONE_CLASS
from boxscore.tables.naming import image_key
from boxscore.tables.schema import BOX_LISTS, POLYGON, plain_name
from boxscore.tables.shapes import BOX_LAYOUTS

_LISTS = (*BOX_LAYOUTS, *BOX_LISTS, POLYGON)


@dataclass(frozen=True)
class Flat:
    table: pa.Table
    class_field: str | None
    """The path of the field that holds the class."""
    source: dict[str, Any]
    """What was learnt on the way, as fields of a `Source`."""
    assumptions: list[str]
    warnings: list[str]


class Flattening:
    def __init__(
        self, table: pa.Table, origin: Sheet, layout: Layout, stated: Roles, options: ReadOptions
    ) -> None:
        self._table, self._origin, self._layout, self._options = table, origin, layout, options
        self._leaves = list(leaves_of(table.schema))
        self._absent = {meaning_of(role) for role, path in stated.items() if path == NONE}
        self._stated = {role: path for role, path in stated.items() if path != NONE}
        self._source: dict[str, Any] = {"has_attributes": True}
        self._assumptions: list[str] = []
        self._warnings: list[str] = []

    def flat(self) -> Flat:
        box = self._box()
        nest = self._nest = Nest(self._table, self._origin.where, self._wanted(box))
        paths = self._reached(box | self._stated)
        paths |= self._others(paths)
        level = min(
            (nest.fields[path].level for name, path in paths.items() if meaning_of(name) == "image"),
            default=0,
        )
        columns = {
            name: nest.cells(path) for name, path in paths.items() if self._is_needed(name, path, level)
        }
        columns = self._with_image(_with_boxes_of_polygons(columns), paths, level)
        if self._options.side == "detections" and "score" not in map(meaning_of, columns):
            if nest.filled.any():
                raise self._lacking("score", paths)
            columns["score"] = pa.nulls(len(nest.filled))
        class_field = next((path for name, path in paths.items() if meaning_of(name) == "class"), None)
        if class_field is None:
            columns["class"] = self._class_cells(columns, paths)
        table = self._origin.as_origin_of(
            pa.table(self._marked(columns)), nest.rows_at(0), self._record_numbers(level)
        )
        return Flat(table, class_field, self._source, self._assumptions, self._warnings)

    def _lacking(self, meaning: str, known: Roles) -> InputError:
        return advice.lacking(self._table, self._origin.name, meaning, known, self._options)

    def _box(self) -> Roles:
        """Return the fields of the box. The user may have named all of them, or only those with odd names."""
        stated = {plain_name(role): role for role in self._stated}
        if box := box_columns_by(
            lambda *names: next((stated[name] for name in names if name in stated), None)
        ):
            return {role: self._stated[role] for role in box.names}
        if POLYGON in stated:
            return {POLYGON: self._stated[stated[POLYGON]]}
        roles_of = {path: role for role, path in self._stated.items()}
        leaves = [
            replace(leaf, path=leaf.record + roles_of[leaf.path]) if leaf.path in roles_of else leaf
            for leaf in self._leaves
        ]
        originals = {leaf.path: original.path for leaf, original in zip(leaves, self._leaves, strict=True)}
        found = [
            {role: originals[path] for role, path in box.items()}
            for box in roles.box_candidates(leaves, self._options.side)
        ]
        if len(found) > 1:
            raise advice.ambiguous(self._origin.name, "boxes", found, self._options)
        # Where no record has an object, nothing shows what one would be like.
        empty = [
            leaf.path
            for leaf in self._leaves
            if is_list(leaf.type) and pa.types.is_null(innermost(leaf.type))
        ]
        if not found and (
            len(empty) != 1 or any(leaf.record and leaf.record not in empty[0] for leaf in self._leaves)
        ):
            raise self._lacking("boxes", self._stated)
        return found[0] if found else {"xyxy": f"{empty[0]}.xyxy"}

    def _wanted(self, box: Roles) -> list[str]:
        """Return the paths that need a value for each box. So do lists such as `scores` beside it."""
        parents = {path.rpartition(".")[0] for path in box.values()}
        beside = (
            leaf.path
            for leaf in self._leaves
            if is_list(leaf.type) and leaf.path.rpartition(".")[0] in parents
        )
        own = (path for path in beside if meaning_of(roles.loose_name(path)) in ("class", "score"))
        return [*box.values(), *self._stated.values(), *own]

    def _reached(self, stated: Roles) -> Roles:
        """Open the records down to these fields. A layout's may be missing, but not the user's."""
        given, reached = columns_given(self._options), {}
        for role, path in stated.items():
            lists = int(plain_name(role) in _LISTS)
            if self._nest.reach(path, lists, deepen=meaning_of(role) in ("box", POLYGON)):
                reached[role] = path
            elif role in (*given.named, *given.in_order):
                what = f"a field `{path}`" if role in given.named else f"the column for {role}"
                raise InputError(
                    Remedy(self._options.option("columns"), sentence="{} names"),
                    f"{what}, which {self._origin.name} lacks. "
                    f"It has {advice.fields_with_samples(self._table)}.",
                )
        for path, field in list(self._nest.fields.items()):
            if is_list(field.cells.type) and not any(
                f"{each}.".startswith(f"{path}.") for each in reached.values()
            ):
                self._nest.unwrap(path)
        return reached

    def _others(self, stated: Roles) -> Roles:
        """Name the other fields, and find the image, the class and the score if they go by unusual names."""
        settled = {*map(meaning_of, stated), *self._absent} - {None}
        columns = roles.other_columns(self._nest, stated, settled)
        for meaning in ("image", "class", "score")[: 2 + (self._options.side == "detections")]:
            if meaning in settled or meaning in map(meaning_of, columns):
                continue
            for name, (first, *rivals) in roles.renamed_for(meaning, columns, self._nest).items():
                if rivals:
                    choices = [{meaning: columns[each]} for each in (first, *rivals)]
                    raise advice.ambiguous(self._origin.name, meaning, choices, self._options)
                columns[name] = columns.pop(first)
        return columns

    def _is_needed(self, name: str, path: str, image_level: int) -> bool:
        """Outer attributes are repeated for each object only on request, and a header's never."""
        field: Field = self._nest.fields[path]
        if meaning_of(name) or name in self._stated or field.level == self._nest.level:
            return True
        return name == "video" or (
            self._options.attributes and (field.level >= image_level or len(self._table) > 1)
        )

    def _record_numbers(self, image_level: int) -> Any:
        """A document that is one record is counted by its images."""
        is_document = len(self._table) == 1 and not self._origin.files and self._nest.level
        return self._nest.rows_at(max(image_level, 1)) + 1 if is_document else None

    def _with_image(self, columns: dict[str, Any], paths: Roles, level: int) -> dict[str, Any]:
        nest, origin = self._nest, self._origin
        name = next((name for name in columns if meaning_of(name) == "image"), None)
        self._source["lists_images"] = level < nest.level and not origin.files
        if name and level < nest.level and self._options.side == "detections":
            self._warn_of_repeats(nest.fields[paths[name]].cells)
        for side in "image_width", "image_height":
            if side in columns and is_text(columns[side]):
                columns[side] = pc.replace_substring(columns[side], "px", "")
        if origin.file_starts is not None and (name is None or (name == "frame" and self._layout.line)):
            stems = [
                PurePath(file).relative_to(origin.name).as_posix().rpartition(".")[0] for file in origin.files
            ]
            file = from_numbers(np.searchsorted(origin.file_starts, nest.rows_at(0), side="right") - 1)
            if name is None:
                self._source["file_per_image"] = True
                return columns | {"image": from_texts(stems).take(file)}
            sequences = from_texts([f"{stem.partition('/')[0]}/" for stem in stems]).take(file)
            parts = sequences, columns.pop(name).cast(pa.large_string()), from_texts([""])[0]
            return columns | {"image": pc.binary_join_element_wise(*parts), "clip": sequences}
        if name is None:
            if not nest.level:
                raise self._lacking("image", paths)
            self._source["names_images"] = False
            columns["image"] = from_numbers(nest.rows_at(nest.level - 1))
        return columns

    def _warn_of_repeats(self, images: pa.ChunkedArray) -> None:
        counts = Counter(images.drop_null().to_pylist())
        if repeated := [image_key(str(image)) for image, count in counts.items() if count > 1]:
            self._warnings.append(
                f"{self._origin.name}: several records are of one picture, and all their detections count: "
                f"{format_list(repeated)}."
            )

    def _class_cells(self, columns: dict[str, Any], paths: Roles) -> Any:
        """Return a lone column of text, or else the one class of a set that names none."""
        own = [
            name
            for name, path in paths.items()
            if self._nest.fields[path].level == self._nest.level and name in columns
        ]
        sheet = Sheet(pa.table(columns))
        possible = [] if "class" in self._absent or self._layout.line else possible_classes(sheet, own)
        words, varying = (
            [each for each in possible if getattr(each, trait)] for trait in ("is_text", "varies")
        )
        if len(words) == 1 and (words[0].varies or not varying):
            if words[0].varies:
                self._assumptions.append(
                    f"`{paths[words[0].name]}` in {self._origin.name} is read as the class."
                )
            else:
                self._source["guessed_class"] = paths[words[0].name]
            return columns[words[0].name]
        if varying:
            choices = [*({"class": paths[each.name]} for each in varying[:5]), {"class": NONE}]
            raise advice.ambiguous(
                self._origin.name, "class, which is `_` if there is only one", choices, self._options
            )
        self._source["has_classes"] = False
        boxes = [
            sheet.cells(name)
            for name in columns
            if meaning_of(name) == "box" and plain_name(name) not in ("width", "height")
        ]
        return from_texts([ONE_CLASS]).take(from_numbers(np.zeros(len(sheet), np.int8), _is_empty(boxes[0])))

    def _marked(self, columns: dict[str, Any]) -> dict[str, Any]:
        """Apply what the layout says of certain rows. One that is no object only lists its image."""
        layout, sheet = self._layout, Sheet(pa.table(columns))
        for name, rows in ("iscrowd", layout.crowds), ("ignore_region", layout.regions):
            if rows and self._options.side == "truth":
                flags = _chosen(sheet, rows) | (name in columns and sheet.flags(name))
                columns[name] = from_numbers(flags.view(np.uint8))
        bare = ~self._nest.filled | (layout.skipped is not None and _chosen(sheet, layout.skipped))
        if bare.any():
            kept = from_numbers(np.arange(len(bare)), bare)
            cleared = ("class", "box") if layout.skipped else ("class",)
            columns |= {
                name: cells.take(kept) for name, cells in columns.items() if meaning_of(name) in cleared
            }
        return columns


def _is_empty(cells: pa.ChunkedArray) -> Bools:
    if is_list(cells.type):
        return np.equal(lengths_of(cells), 0)
    return (
        ~(as_floats(pc.match_substring_regex(cells, r"\d")) > 0)
        if is_text(cells)
        else np.isnan(as_floats(cells))
    )


def _chosen(sheet: Sheet, rows: Rows) -> Bools:
    name = next((name for name in sheet.names if plain_name(name).endswith(rows.field)), None)
    values, codes = sheet.texts(name) if name else ([], np.full(len(sheet), -1))
    chosen: Bools = np.array([value.removesuffix(".0") in rows.values for value in (*values, "")])[codes]
    return chosen if rows.and_also is None else chosen & _chosen(sheet, rows.and_also)


def _with_boxes_of_polygons(columns: dict[str, Any]) -> dict[str, Any]:
    if (polygons := columns.pop(POLYGON, None)) is None or "box" in map(meaning_of, columns):
        return columns
    lengths, numbers = lengths_of(polygons), as_floats(pc.list_flatten(polygons))
    whole = (lengths > 0) & (lengths % 2 == 0)
    points, starts = numbers[np.repeat(whole, lengths)].reshape(-1, 2), offsets_of(lengths[whole] // 2)[:-1]
    corners = np.full((len(lengths), 4), np.nan)
    corners[whole] = np.hstack([np.minimum.reduceat(points, starts), np.maximum.reduceat(points, starts)])
    return columns | {
        name: from_numbers(side, ~whole)
        for name, side in zip(("xmin", "ymin", "xmax", "ymax"), corners.T, strict=True)
    }
