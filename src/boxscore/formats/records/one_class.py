"""Tables without a column that is called the class."""

from dataclasses import dataclass

import numpy as np
import pyarrow as pa

from boxscore.formats.records.roles import may_be_class
from boxscore.formats.tabular.catalogues import image_column
from boxscore.formats.tabular.sheet import Sheet
from boxscore.tables.naming import as_number


@dataclass(frozen=True)
class ClassColumn:
    name: str
    is_text: bool
    varies: bool
    """Whether it differs within an image. One that does not may as well be the camera or the place."""


def possible_classes(sheet: Sheet, names: list[str]) -> list[ClassColumn]:
    """Return those of the named columns that hold words, or a few whole numbers that vary within images."""
    image, found = sheet.texts(image_column(sheet))[1].astype(np.int64), []
    for name in names:
        kind = sheet.cells(name).type
        if not may_be_class(name, ()) or pa.types.is_boolean(kind) or _starts_with_fractions(sheet, name):
            continue
        values, codes = sheet.texts(name)
        pairs = np.unique((image * len(values) + codes)[codes >= 0], return_counts=True)[0] // max(
            len(values), 1
        )
        varies = bool((np.diff(pairs) == 0).any())
        is_text = any(value[0].isalpha() for value in values) and not {"true", "false"} >= set(
            map(str.lower, values)
        )
        is_code = (
            varies
            and 2 * len(values) <= len(sheet)
            and all(isinstance(as_number(value), int) for value in values)
        )
        if (is_text or is_code) and may_be_class(name, values):
            found.append(ClassColumn(name, is_text, varies))
    return found


def _starts_with_fractions(sheet: Sheet, name: str) -> bool:
    return any(isinstance(value, float) and value % 1 for value in sheet.cells(name).slice(0, 20).to_pylist())
