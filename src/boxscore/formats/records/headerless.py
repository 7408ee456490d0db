"""Text without a header as a table."""

import re
from collections.abc import Sequence
from pathlib import Path
from typing import Any

import numpy as np
import pyarrow as pa
import pyarrow.compute as pc

from boxscore._util.arrays import offsets_of
from boxscore._util.wording import counted
from boxscore.formats.helpers.arrow import as_bools, as_floats, from_numbers, from_texts
from boxscore.formats.helpers.contents import read_text
from boxscore.formats.helpers.faults import Faults
from boxscore.formats.options import ReadOptions
from boxscore.formats.records import cells
from boxscore.formats.records.columns import Columns
from boxscore.formats.records.layouts import Layout
from boxscore.formats.records.nesting import lengths_of
from boxscore.formats.records.values import column_of
from boxscore.formats.tabular.sheet import file_starts, origin_of, with_origin


def load_cells(path: Path, layout: Layout, options: ReadOptions) -> pa.Table:
    """Return one column, with a list of cells for each line or empty file."""
    given = Columns.of(options).in_order
    roles = given or Columns.parse(layout.columns).in_order
    files = cells.require_files(cells.files_of_side(path, options.side), path)
    contents = [cells.data_lines(read_text(file)) for file in files]
    lines = [line for _, own in contents for line in own or [""]]
    numbers = np.array([number for own, _ in contents for number in own or [1]], np.int32)
    delimiter = cells.delimiter_of(lines[:: len(lines) // 100 + 1])
    table = pa.table({"cells": _split(lines, delimiter, roles, str(path))})
    starts = file_starts(files, [len(own) or 1 for own, _ in contents]) if path.is_dir() else None
    table = with_origin(table, str(path), "line", numbers, delimiter, starts)
    if not given:
        _refuse_uneven(table, lines, layout, options.faults)
    return table


def _refuse_uneven(table: pa.Table, lines: Sequence[str], layout: Layout, faults: Faults) -> None:
    """One value too few or too many would shift the others."""
    filled = as_bools(pc.list_flatten(table["cells"]).is_valid())
    counts = np.diff(offsets_of(filled.view(np.uint8))[offsets_of(lengths_of(table["cells"]))])
    usual = np.bincount(counts[counts > 1], minlength=1).argmax()
    uneven = (counts > 0) & (counts != usual)
    for row in np.flatnonzero(counts == 1).tolist():  # Some layouts list an image without objects so.
        uneven[row] = not re.fullmatch(layout.line, lines[row].replace(",", ".").strip('.;"\t '))
    faults.report_rows(
        uneven,
        origin_of(table).where,
        lambda row: (
            f"{lines[row]!r:.80} has {counted(counts[row], 'value')}, and most lines have {usual}. Mend it."
        ),
    )


def _split(lines: list[str], delimiter: str, roles: Sequence[str], name: str) -> Any:
    texts = from_texts(lines, empty_is_null=True)
    split = (
        pc.ascii_split_whitespace(texts) if delimiter == cells.SPACES else pc.split_pattern(texts, delimiter)
    )
    has_long_names = (
        delimiter == cells.SPACES
        and "class" in roles
        and (pc.max(pc.list_value_length(split)).as_py() or 0) > len(roles)
    )
    if has_long_names or pc.any(pc.match_substring(texts, '"')).as_py():
        rows = [cells.cells_of(line, delimiter) for line in lines]
        return column_of(
            [cells.with_name_joined(row, roles.index("class"), len(roles)) for row in rows]
            if has_long_names
            else rows,
            name,
        )
    entries = pc.ascii_trim_whitespace(split.values)
    is_empty = as_floats(pa.chunked_array([pc.binary_length(entries)])) == 0
    if is_empty.any():
        entries = entries.take(from_numbers(np.arange(len(entries)), is_empty))
    return pa.ListArray.from_arrays(split.offsets, entries)
