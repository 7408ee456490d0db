"""Choosing the layout of some records, and finding the fields that it and the user name."""

from collections.abc import Sequence
from dataclasses import replace
from fnmatch import filter as matching

import pyarrow as pa

from boxscore._util.errors import InputError
from boxscore._util.messages import Remedy, either
from boxscore.formats.options import ReadOptions
from boxscore.formats.records import packed
from boxscore.formats.records.advice import fields_with_samples
from boxscore.formats.records.columns import NONE, Columns, meaning_of
from boxscore.formats.records.layouts import LAYOUTS, Layout, layouts_of_lines
from boxscore.formats.records.nesting import innermost, is_list, leaves_of
from boxscore.formats.records.records import Records, Roles
from boxscore.formats.tabular.sheet import origin_of

UNNAMED = Layout(name="", about="")
IN_GIVEN_ORDER = Layout(name="", about="", line=".*")
# How many of a table's lists of records are searched for a layout.
_MOST_LISTS = 8


def variants_of(options: ReadOptions) -> list[Layout]:
    """Return the variants of the layout that the user named as the format, if any."""
    named = [layout for layout in LAYOUTS if layout.name == options.format]
    if named and not (named := [layout for layout in named if layout.side in (None, options.side)]):
        raise InputError(
            f"The {options.format} format cannot hold {options.side}. "
            "Give the truth first and the detections second."
        )
    return named


def _one_of(fitting: Sequence[Layout], name: str, options: ReadOptions) -> Layout | None:
    """Return the layout that fits. One that the user named holds even if it does not seem to."""
    fitting = [layout for layout in fitting if layout.side in (None, options.side)]
    if variants := variants_of(options):
        return next((layout for layout in fitting if layout.name == options.format), variants[0])
    if len(names := dict.fromkeys(layout.name for layout in fitting)) > 1:
        raise InputError(f"{name} fits several layouts.", *either(options.option("format"), names))
    return next(iter(fitting), None)


def layout_of_lines(rows: Sequence[Sequence[str]], name: str, options: ReadOptions) -> Layout | None:
    """Return the layout of text without a header, given the cells of its first lines."""
    fitting = layouts_of_lines(rows)
    if fitting and not variants_of(options):
        # The flag of 1 or 0 in a line of truth would pass for a score.
        likeliest = next((layout for layout in fitting if layout.side == "truth"), fitting[0])
        if likeliest.side not in (None, options.side):
            raise InputError(
                f"{name} seems to hold {likeliest.side} in the {likeliest.name} format. Give the truth first",
                Remedy(options.option("format"), likeliest.name, "or, if the order is right, pass {}."),
            )
    layout = _one_of(fitting, name, options)
    return layout if layout and layout.line else None


def layout_of_fields(table: pa.Table, options: ReadOptions) -> Layout:
    """Return the layout whose marks the table has, at the top or inside any list of records."""
    origin, leaves = origin_of(table), list(leaves_of(table.schema))
    if column := packed.column_in(table):
        return packed.layout_of(table, column, options)
    paths = [leaf.path for leaf in leaves]
    for prefix in list(dict.fromkeys(["", *(leaf.record for leaf in leaves)]))[:_MOST_LISTS]:
        inner = [path.removeprefix(prefix) for path in paths if path.startswith(prefix)]
        fitting = [
            replace(layout, prefix=prefix)
            for layout in LAYOUTS
            if layout.marks and layout.side in (None, options.side)
            if all(matching(inner, mark) for mark in layout.marks)
        ]
        if fitting:
            return _one_of(fitting, origin.name, options) or UNNAMED
    return _one_of([], origin.name, options) or UNNAMED


def stated_roles(records: Records) -> Roles:
    """Return the layout's roles, and the user's, which prevail over all of the same meaning."""
    own = Columns.parse(records.layout.columns)
    given = _in_order(records, records.given.in_order) | dict(records.given.named)
    roles = {} if records.given.in_order else _in_order(records, own.in_order)
    roles |= {role: _found(records, path) for role, path in own.named.items()}
    overruled = set(map(_kind_of, given))
    return {role: path for role, path in roles.items() if _kind_of(role) not in overruled} | given


def _kind_of(role: str) -> str | None:
    return "box" if meaning_of(role) in ("width", "height", "polygon") else meaning_of(role)


def _found(records: Records, pattern: str) -> str:
    """Return the path in these records of one of a layout's fields."""
    if pattern == NONE:
        return pattern
    paths = matching((leaf.path for leaf in records.leaves), records.layout.prefix + pattern)
    return paths[0] if len(paths) == 1 else records.layout.prefix + pattern


def _in_order(records: Records, roles: Sequence[str]) -> Roles:
    """Roles in order are those of a table's columns, or else of the entries of its one column of lists."""
    if not roles:
        return {}
    table = records.table
    lists = [
        leaf.path for leaf in records.leaves if is_list(leaf.type) or pa.types.is_null(innermost(leaf.type))
    ]
    rows = [packed.column_in(table)] if records.layout.is_packed else lists
    if len(rows) == 1 and (records.layout.is_packed or table.num_columns < len(roles)):
        paths = [f"{rows[0]}.{position}" for position in range(len(roles))]
    elif len(paths := table.column_names) < len(roles):
        raise InputError(
            Remedy(records.options.option("columns"), sentence=f"{{}} lists {len(roles)} columns,"),
            f"but those of {records.name} are {fields_with_samples(table)}.",
        )
    return {role: path for role, path in zip(roles, paths, strict=False) if role != NONE}
