"""What a layout says of certain rows: that they are crowds, regions or no objects at all."""

import re
from typing import Any

import numpy as np
import pyarrow as pa

from boxscore._util.arrays import Bools
from boxscore.formats.helpers.arrow import from_numbers
from boxscore.formats.records.layouts import Layout, RowRule
from boxscore.formats.tabular.sheet import Sheet


def flag_columns(layout: Layout, sheet: Sheet) -> dict[str, Any]:
    """Return the flags that the layout sets, joined with any that the rows have themselves."""
    columns = {}
    for spellings, rows in (("iscrowd", "crowd"), layout.crowds), (("ignoreregion",), layout.regions):
        if (flags := rows_among(sheet, rows)).any():
            own = sheet.find(*spellings)
            flags |= own is not None and sheet.flags(own)
            columns[own or spellings[0]] = from_numbers(flags.view(np.uint8)).cast(pa.bool_())
    return columns


def rows_among(sheet: Sheet, rows: RowRule | None) -> Bools:
    if rows is None or (name := sheet.find(rows.column)) is None:
        return np.zeros(len(sheet), np.bool_)
    values, codes = sheet.texts(name)
    wanted = [re.split("[.,]", value)[0].lower() in rows.values for value in values]
    chosen: Bools = np.array([*wanted, False])[codes]
    return chosen if rows.and_also is None else chosen & rows_among(sheet, rows.and_also)
