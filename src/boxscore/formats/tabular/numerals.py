"""Numbers as spreadsheets write them: with decimal commas, thousands marks and percent signs.

Arrow's `decimal_point` option reads neither of the last two, and must be told the mark. Folders of text
files follow the same rule for commas in `text/_tokens.py`, where a comma may also separate two numbers.
"""

import re
from collections.abc import Callable

import pyarrow as pa
import pyarrow.compute as pc

from boxscore._util.arrays import Floats
from boxscore.formats.helpers.arrow import as_floats, is_text

SAMPLE_ROWS = 200

_NO_VALUE = r"(?i)^(|na|n/a|#n/a|null|none|-)$"
_NUMBER = r"(?i)^[+-]?((\d+\.?\d*|\.\d+)(e[+-]?\d+)?|nan|inf|infinity)$"
_GROUPED = {
    ",": r"^[+-]?[1-9]\d{0,2}(,\d{3})+(\.\d*)?$",
    ".": r"^[+-]?[1-9]\d{0,2}(\.\d{3})+(,\d*)?$",
}
_DECIMAL = re.compile(r"[+-]?(?:\d+|\d{1,3}(?:[., ]\d{3})+)([.,])\d+(?:[eE][+-]?\d+)?%?")


def decimal_marks(table: pa.Table) -> set[str]:
    """Return the decimal marks in the first rows. A cell such as `1,234` is ambiguous and does not count."""
    columns = [cells for cells in table.slice(0, SAMPLE_ROWS).columns if is_text(cells)]
    sample = {text.strip() for cells in columns for text in cells.to_pylist() if text}
    matches = (match for text in sample if (match := _DECIMAL.fullmatch(text)))
    return {match[1] for match in matches if not re.match(_GROUPED[match[1]], match[0])}


def numbers_in(
    cells: pa.ChunkedArray, marks: set[str], delimiter: str, refuse: Callable[[pa.ChunkedArray, str], None]
) -> Floats:
    """Return a column's numbers. `refuse(faulty, advice)` must raise if any cell is flagged as faulty."""
    if delimiter not in ("", ",") and not marks and is_text(cells):
        # 1.700 among whole numbers is how a German spreadsheet writes 1700.
        grouped = pc.match_substring_regex(cells, _GROUPED["."])
        whole = pc.match_substring_regex(cells, r"^\d+$")
        if pc.any(whole).as_py() and pc.all(pc.or_(whole, grouped)).as_py():
            refuse(grouped, "The point may mark decimals or thousands. Write numbers as in 1234.5.")
    try:
        if not is_text(cells) or marks != {","}:
            return as_floats(cells)
    except pa.ArrowException:
        if not is_text(cells):
            refuse(cells.is_valid(), "It must be a number.")
    cells = pc.utf8_trim_whitespace(cells)
    if len(marks) != 1:
        refuse(
            pc.match_substring_regex(cells, r"^[+-]?[1-9]\d{0,2},\d{3}$"),
            "The comma may mark decimals or thousands. Write numbers as in 1234.5.",
        )
    thousands = "." if marks == {","} else ","
    if pc.any(pc.match_substring(cells, thousands)).as_py():
        grouped = pc.match_substring_regex(cells, _GROUPED[thousands])
        cells = pc.if_else(grouped, pc.replace_substring(cells, thousands, ""), cells)
    cells = pc.replace_substring(cells, ",", ".")
    try:
        return as_floats(cells)
    except pa.ArrowInvalid:
        pass
    # What a spreadsheet's number formats add: typographic minus signs, spaced thousands, percentages.
    cells = pc.replace_substring(cells, "\N{MINUS SIGN}", "-")
    cells = pc.replace_substring_regex(cells, r"(\d)[\pZ'’](\d{3})", r"\1\2")  # noqa: RUF001
    cells = pc.replace_substring_regex(cells, r"\pZ*%$", "e-2")
    cells = pc.replace_substring_regex(cells, _NO_VALUE, "nan")
    refuse(pc.invert(pc.match_substring_regex(cells, _NUMBER)), "It must be a number such as 12.5.")
    return as_floats(cells)
