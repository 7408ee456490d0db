"""Telling a plain table, which `tabular` reads as it is, from records that need flattening."""

import pyarrow as pa

from boxscore.formats.helpers.arrow import first_texts
from boxscore.formats.records.columns import meaning_of
from boxscore.formats.records.nesting import is_list
from boxscore.formats.records.spellings import likely_meaning
from boxscore.formats.tabular.box_columns import box_columns_by
from boxscore.formats.tabular.catalogues import class_column
from boxscore.formats.tabular.sheet import Sheet
from boxscore.tables.objects import Side


def is_plain(table: pa.Table, side: Side) -> bool:
    """Whether a row is one object, and the usual names say all that is needed."""
    sheet = Sheet(table)
    meanings = set(map(meaning_of, sheet.names))
    if not meanings >= {"image", "class", *["score"] * (side == "detections")} or sheet.files_are_named:
        return False
    # These change what a row means, so they must not be passed over under a name such as `box.angle`.
    if {"angle", "split"} & set(map(likely_meaning, sheet.names)) - meanings:
        return False
    if (box := box_columns_by(sheet.find)) is None:
        return False
    cells = sheet.table[box.names[0]]
    is_one_list = len(box.names) == 1
    if pa.types.is_nested(cells.type.value_type if is_one_list and is_list(cells.type) else cells.type):
        return False
    # CSV has lists and dicts as text.
    if any("{" in text for text in first_texts(cells, 20)):
        return False
    return not any(text.startswith("[") for text in first_texts(sheet.table[class_column(sheet)], 1))
