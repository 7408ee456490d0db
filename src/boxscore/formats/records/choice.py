"""Choosing the layout of some records, and finding the fields that it and the user name."""

from collections.abc import Sequence
from fnmatch import filter as matching

import pyarrow as pa

from boxscore._util.errors import InputError
from boxscore._util.messages import Remedy, either
from boxscore.formats.options import ReadOptions
from boxscore.formats.records import texts
from boxscore.formats.records.advice import fields_with_samples
from boxscore.formats.records.columns import NONE, Columns, meaning_of
from boxscore.formats.records.layouts import LAYOUTS, Layout
from boxscore.formats.records.nesting import innermost, is_list, leaves_of, lengths_of
from boxscore.formats.records.roles import Roles
from boxscore.formats.tabular.sheet import Sheet

UNNAMED = Layout(name="", about="")
IN_GIVEN_ORDER = Layout(name="", about="", line=".*")


def variants_of(options: ReadOptions) -> list[Layout]:
    """Return the variants of the layout that the user named as the format, if any."""
    named = [layout for layout in LAYOUTS if layout.name == options.format]
    if named and not (named := [layout for layout in named if layout.side in (None, options.side)]):
        raise InputError(
            f"The {options.format} format cannot hold {options.side}. "
            f"Give the truth first and the detections second."
        )
    return named


def one_of(fitting: Sequence[Layout], name: str, options: ReadOptions) -> Layout | None:
    """Return the layout that fits. One that the user named holds even if it does not seem to."""
    if variants := variants_of(options):
        return next((layout for layout in fitting if layout in variants), variants[0])
    if len(names := dict.fromkeys(layout.name for layout in fitting)) > 1:
        raise InputError(f"{name} fits several layouts.", *either(options.option("format"), names))
    return next(iter(fitting), None)


def layout_of_fields(table: pa.Table, origin: Sheet, options: ReadOptions) -> Layout:
    paths = [leaf.path for leaf in leaves_of(table.schema)]
    fitting = [
        layout
        for layout in LAYOUTS
        if layout.marks
        and layout.side in (None, options.side)
        and all(matching(paths, mark) for mark in layout.marks)
    ]
    if len(fitting) > 1 and all(layout.packed for layout in fitting) and not columns_given(options).in_order:
        fitting = _by_words(table, origin, fitting, options)
    return one_of(fitting, origin.name, options) or UNNAMED


def _by_words(
    table: pa.Table, origin: Sheet, layouts: Sequence[Layout], options: ReadOptions
) -> list[Layout]:
    column = layouts[0].packed
    words, orders = (
        texts.words_of(table[column]),
        [Columns.parse(layout.columns).in_order for layout in layouts],
    )
    misfits = [texts.misfits(words, len(order), order.index("score")) for order in orders]
    fitting = [layout for layout, faulty in zip(layouts, misfits, strict=True) if not faulty.any()]
    if len(fitting) == 1 or words.null_count == len(words):
        return fitting[:1]
    row = int(min(misfits, key=sum).argmax())
    finding = (
        f"{origin.name}: {column} fits several layouts."
        if fitting
        else f"{origin.where(row)}: {column} fits no known layout."
    )
    orders_to_give = (layout.columns for layout in layouts)
    raise InputError(
        finding,
        *either(options.option("columns"), orders_to_give, "Give the order of an object's words, as in"),
    )


def columns_given(options: ReadOptions) -> Columns:
    return (
        Columns({}) if options.columns is None else Columns.given(options.columns, options.option("columns"))
    )


def unpacked(table: pa.Table, column: str, size: int) -> pa.Table:
    words = texts.words_of(table[column])
    Sheet(table).refuse(lengths_of(words) % size != 0, column, f"It must hold {size} words for each object.")
    return table.set_column(table.column_names.index(column), column, texts.in_groups(words, size))


def stated_roles(table: pa.Table, name: str, layout: Layout, options: ReadOptions) -> Roles:
    """Return the layout's roles, and the user's, which prevail over all of the same meaning."""
    own, given = (
        _in_order(columns.in_order, table, layout, name, options) | dict(columns.named)
        for columns in (Columns.parse(layout.columns), columns_given(options))
    )
    overruled = set(map(meaning_of, given))
    return {role: path for role, path in own.items() if meaning_of(role) not in overruled} | given


def _in_order(
    roles: Sequence[str], table: pa.Table, layout: Layout, name: str, options: ReadOptions
) -> Roles:
    """Roles in order are those of a table's columns, or else of the entries of its one column of lists."""
    lists = [
        field.name
        for field in table.schema
        if is_list(field.type) and not pa.types.is_struct(innermost(field.type))
    ]
    if not roles:
        return {}
    if layout.packed or (len(lists) == 1 and table.num_columns < len(roles)) or lists == table.column_names:
        paths = [f"{layout.packed or lists[0]}.{position}" for position in range(len(roles))]
    elif len(paths := table.column_names) < len(roles):
        raise InputError(
            Remedy(options.option("columns"), sentence=f"{{}} lists {len(roles)} columns,"),
            f"but those of {name} are {fields_with_samples(table)}.",
        )
    return {role: path for role, path in zip(roles, paths, strict=False) if role != NONE}
